//! The slots and reloads of a program that was made from GLSL.

use field_core::{Error, Result};
use field_glsl::Compiler;
use field_push::Bindings;
use field_slot::{Editor, Live, Shader, Slot, SlotSource};

use crate::grid::Demand;
use crate::pipeline::{Pipeline, Recipe};
use crate::steps::{Joined, Phase, Steps};
use crate::{Gpu, Grid, Program};

/// The specialization constants of instruments count up from here, two to each.
const FIRST_INSTRUMENT_CONSTANT: u32 = 1000;

type Built = (Pipeline, Bindings);

#[derive(Default)]
pub(crate) struct GlslOptions {
    pub(crate) compiler: Compiler,
    pub(crate) slots: Vec<(String, SlotSource)>,
    pub(crate) watch: bool,
}

pub(crate) struct LivePart {
    live: Live<Built>,
    /// The step in which edits were last taken.
    polled_in: u64,
    demand: Demand,
}

impl GlslOptions {
    pub(crate) fn start(self, shader: Shader, recipe: Recipe, gpu: &Gpu) -> Result<(LivePart, Built)> {
        let mut compiler = self.compiler;
        for (id, Joined { instrument, name }) in (FIRST_INSTRUMENT_CONSTANT..).step_by(2).zip(&recipe.joined)
        {
            compiler = compiler.property(&**name, instrument.glsl(id));
        }
        let shader = if self.watch { shader.watch() } else { shader }.compiler(compiler);
        let shader = self.slots.into_iter().fold(shader, |shader, (name, source)| shader.slot(name, source));
        let device = gpu.device().clone();
        let (live, built) = shader
            .start(gpu.memory(), move |modules| {
                let code: Vec<_> = modules.stages().map(|(_, words)| words).collect();
                // SAFETY: the code comes from glslang.
                let (pipeline, mut bindings) = unsafe { recipe.build(&device, &code, modules.constants()) }?;
                bindings.set_slot_names(modules.slots());
                Ok((pipeline, bindings))
            })
            .map_err(advised)?;
        Ok((LivePart { live, polled_in: 0, demand: Demand::default() }, built))
    }

    pub(crate) fn require_no_slots(&self, program: &str) -> Result<()> {
        self.slots.first().map_or(Ok(()), |(slot, _)| Err(no_slots(program, slot)))
    }
}

fn advised(error: Error) -> Error {
    match error {
        Error::Shader(text) if text.contains("unknown property") => Error::Shader(format!(
            "{text}\nA probe, stats or a pool becomes a property through the builder's `with`."
        )),
        other => other,
    }
}

fn no_slots(program: &str, slot: &str) -> Error {
    Error::Binding(format!("{program} was made from SPIR-V, so it has no slot `{}`", slot.escape_debug()))
}

impl<K> Program<K> {
    /// The slot `{{ stack.auto.NAME }}`. What it is set to takes effect between steps.
    pub fn slot(&self, name: &str) -> Result<Slot> {
        self.editor().ok_or_else(|| no_slots(&self.name, name))?.slot(name)
    }

    /// The handle that lists the slots, reloads the shader and has its report. A program made from SPIR-V has none.
    ///
    /// After a reload, bindings follow their names. One that they or the sizes of its dispatches no longer fit is
    /// refused, and the report says why.
    pub fn editor(&self) -> Option<&Editor> {
        self.live.as_ref().map(|part| part.live.editor())
    }

    /// Takes a new pipeline or new numbers before a pass in `phase`, unless it has already run in that step.
    /// `grid` is the size of the dispatch that follows. A pipeline that would make a pass fail is refused.
    pub(crate) fn take_edits(&mut self, steps: &Steps, phase: Phase, grid: Option<&Grid>) -> Result<()> {
        let Some(part) = &mut self.live else { return Ok(()) };
        let (step, under_way) = steps.joined_by(phase);
        if under_way && part.polled_in == step {
            return Ok(());
        }
        part.live.poll(|(pipeline, bindings)| {
            let (device, mut demand) = (&pipeline.layout.device, part.demand);
            // A size that the old pipeline cannot run either is no fault of the edit.
            if let Some(grid) =
                grid.filter(|grid| grid.launch(&self.name, self.pipeline.group, device).is_ok())
            {
                demand.note(grid);
            }
            demand.check(pipeline.group, device)?;
            self.bindings.move_onto_if(bindings, |moved| pipeline.layout.check(moved))?;
            self.pipeline = pipeline;
            Ok(())
        })?;
        part.polled_in = step;
        Ok(())
    }

    /// Remembers the size of a dispatch, which later edits must fit: a step may run the kernel at several.
    pub(crate) fn note_dispatch(&mut self, grid: &Grid) {
        if let Some(part) = &mut self.live {
            part.demand.note(grid);
        }
    }
}
