//! What a live shader is made of.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use field_core::{Error, Result};
use field_glsl::{Compiler, Source, Stage};
use field_memory::Memory;
use field_program::{Purpose, Recipe};

use crate::bind::{BindFailure, bind};
use crate::stages::{Amendment, Sources, Stages, name_of};
use crate::state::{SlotState, State};
use crate::{Group, Live, Modules, SlotSource, Timing};

/// The stages of one pipeline, with what they are compiled with and the first text of their slots.
#[derive(Clone, Debug)]
#[must_use]
pub struct Shader {
    sources: Sources,
    slots: BTreeMap<String, SlotSource>,
}

/// A shader that has been compiled without a device, and is not compiled again to start.
#[derive(Debug)]
pub struct PreparedShader(State);

impl Shader {
    /// A compute shader.
    pub fn compute(source: Source) -> Self {
        Self::new(vec![(Stage::Compute, source)])
    }

    /// A vertex and a fragment shader. A slot name that both use is one slot.
    pub fn graphics(vertex: Source, fragment: Source) -> Self {
        Self::new(vec![(Stage::Vertex, vertex), (Stage::Fragment, fragment)])
    }

    fn new(stages: Vec<(Stage, Source)>) -> Self {
        let recipe = Recipe::new(&name_of(&stages), Purpose::Own);
        Self {
            sources: Sources {
                stages,
                compiler: Compiler::new(),
                recipe,
                amendments: Vec::new(),
                is_watched: false,
            },
            slots: BTreeMap::new(),
        }
    }

    /// Sets the properties, macros and includes to compile with.
    pub fn compiler(mut self, compiler: Compiler) -> Self {
        self.sources.compiler = compiler;
        self
    }

    /// Sets the passes and checks that each version of the shader goes through. By default it is for [`Purpose::Own`].
    pub fn recipe(mut self, recipe: Recipe) -> Self {
        self.sources.recipe = recipe;
        self
    }

    /// Changes each version of each stage before the recipe sees it.
    #[doc(hidden)]
    pub fn amend(mut self, amendment: Amendment) -> Self {
        self.sources.amendments.push(amendment);
        self
    }

    /// Gives a slot its text for the first compile. Slots without one start blank, and return zero.
    pub fn slot(mut self, name: impl Into<String>, source: impl Into<SlotSource>) -> Self {
        self.slots.insert(name.into(), source.into());
        self
    }

    /// Reloads the shader whenever one of its files or includes is saved.
    pub fn watch(mut self) -> Self {
        self.sources.is_watched = true;
        self
    }

    /// Compiles the stages with their slots, on this thread and without a device.
    ///
    /// # Errors
    /// [`Error::Shader`] with the diagnostics, if a stage or a slot has an error. [`Error::Binding`] for a slot that
    /// the shader does not have.
    pub fn check(&self) -> Result<Modules> {
        self.prepare().map(|checked| checked.modules())
    }

    /// As [`check`](Self::check), for a shader that is to be started later.
    pub fn prepare(&self) -> Result<PreparedShader> {
        let start = Instant::now();
        let stages = Stages::read(&Arc::new(self.sources.clone())).0.map_err(|report| report.into_error())?;
        let mut slots: BTreeMap<_, _> =
            stages.slots.iter().map(|name| (name.clone(), SlotState::new(name))).collect();
        for (name, source) in &self.slots {
            let slot = slots.get_mut(name).ok_or_else(|| stages.no_such_slot(name))?;
            let (mut edit, read) = slot.wanted.next(source.clone());
            edit.is_empty_file = !read.is_empty() && edit.text.trim().is_empty();
            slot.want(Arc::new(edit), read);
        }
        let edits = slots.iter().map(|(name, slot)| (name.clone(), slot.wanted.clone())).collect();
        let mut timing = Timing::default();
        let build = match bind(&stages, &edits, None, &mut |_| Ok(()), &mut timing) {
            Ok(bound) => bound.build,
            Err(BindFailure::Shader(report) | BindFailure::Slot(report)) => {
                return Err(Error::Shader(report.diagnostics));
            }
        };
        slots
            .iter_mut()
            .for_each(|(name, slot)| slot.includes = build.slot_includes(name).cloned().collect());
        let mut state = State::new(build, slots);
        timing.total = start.elapsed();
        state.report.replace_with(state.running.shader_report(), timing);
        state.settle(&edits, BTreeMap::new(), timing);
        Ok(PreparedShader(state))
    }

    /// Compiles the shader and makes its first pipeline, on this thread. Later pipelines are made by the same
    /// function on a background thread, and it may refuse one with an error.
    ///
    /// # Errors
    /// As [`check`](Self::check), or what `make` returns.
    pub fn start<P: Send + 'static>(
        self,
        memory: &Memory,
        make: impl FnMut(&Modules) -> Result<P> + Send + 'static,
    ) -> Result<(Live<P>, P)> {
        self.prepare()?.start(memory, make)
    }
}

impl PreparedShader {
    /// Its code.
    pub fn modules(&self) -> Modules {
        Modules::unfit_to_run(&self.0.running)
    }

    /// As [`Shader::start`]. A file that has been saved since it was checked is reloaded as any save is.
    pub fn start<P: Send + 'static>(
        self,
        memory: &Memory,
        make: impl FnMut(&Modules) -> Result<P> + Send + 'static,
    ) -> Result<(Live<P>, P)> {
        self.start_in(&Group::default(), memory, make)
    }

    /// As [`start`](Self::start), among shaders that take a save together. Poll it with [`Live::poll_group`].
    #[doc(hidden)]
    pub fn start_in<P: Send + 'static>(
        self,
        group: &Group<P>,
        memory: &Memory,
        make: impl FnMut(&Modules) -> Result<P> + Send + 'static,
    ) -> Result<(Live<P>, P)> {
        Live::start(self.0, group, memory, make)
    }
}
