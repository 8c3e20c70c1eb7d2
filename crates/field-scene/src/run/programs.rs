//! A scene's passes and draws as pipelines, with their bindings.

use std::sync::Arc;

use field_core::{Diagnostic, Instrument};
use field_frame::{Draw, Gpu, Kernel, PreparedProgram, Program};
use field_guard::Guard;
use field_memory::Image;
use field_push::{BufferRef, ImageRef, Target, Type};
use field_slot::Editor;

use super::buffers::SceneBuffer;
use super::halves::Halves;
use crate::instruments::Instruments;
use crate::plan::{Binding, Evaluated, Expression, ProgramPlan, Resources, Unbuilt, Values, sole_array};
use crate::{Outline, Result, parallel};

/// What bindings read.
pub(super) struct World {
    pub(super) values: Values,
    pub(super) buffers: Vec<SceneBuffer>,
    pub(super) images: Vec<Halves<Image>>,
}

impl Resources for World {
    fn buffer(&self, index: usize, previous: bool, step: u64, seen_as: &Type) -> BufferRef {
        let buffer = BufferRef::from(self.buffers[index].halves.at(previous, step));
        // The plan has judged this view. Naming its stride makes a reloaded shader keep to it.
        match sole_array(seen_as) {
            Some((_, stride)) => buffer.with_stride(stride),
            None => buffer,
        }
    }

    fn image(&self, index: usize, previous: bool, step: u64, _: &Type) -> ImageRef {
        self.images[index].at(previous, step).into()
    }
}

pub(super) enum Runnable {
    Kernel(Kernel),
    Draw(Draw),
}

impl Runnable {
    pub(super) fn editor(&self) -> Option<&Editor> {
        match self {
            Self::Kernel(kernel) => kernel.editor(),
            Self::Draw(draw) => draw.editor(),
        }
    }

    pub(super) fn why_unguarded(&self) -> Option<Diagnostic> {
        match self {
            Self::Kernel(kernel) => kernel.why_unguarded(),
            Self::Draw(draw) => draw.why_unguarded(),
        }
    }
}

/// An expression with all that it needs, for a closure to own.
#[derive(Clone)]
struct OwnedValue {
    expression: Arc<Expression>,
    world: Arc<World>,
    step: u64,
}

impl field_push::Value for OwnedValue {
    fn write(&self, to: Target<'_>) -> field_push::Result<()> {
        let (values, resources) = (&self.world.values, &*self.world);
        Evaluated { expression: &self.expression, values, resources, step: self.step }.write(to)
    }
}

pub(super) fn build(
    outline: &Outline,
    unbuilt: Vec<Unbuilt>,
    world: &Arc<World>,
    instruments: &Instruments,
    guard: Option<&Guard>,
    gpu: &Gpu,
) -> Result<Vec<Runnable>> {
    let instruments = instruments.0.iter().map(|running| running.instrument()).collect();
    let maker = Maker { outline, world, instruments, guard, gpu };
    let built = parallel::map(outline.programs.iter().zip(unbuilt).collect(), 1, |(plan, code)| match code {
        Unbuilt::Kernel(kernel) => maker.program(kernel, plan).map(Runnable::Kernel),
        Unbuilt::Draw(draw) => maker.program(draw, plan).map(Runnable::Draw),
    });
    built.into_iter().collect()
}

struct Maker<'a> {
    outline: &'a Outline,
    world: &'a Arc<World>,
    instruments: Vec<&'a dyn Instrument>,
    guard: Option<&'a Guard>,
    gpu: &'a Gpu,
}

impl Maker<'_> {
    fn program<K>(&self, code: PreparedProgram<K>, plan: &ProgramPlan) -> Result<Program<K>> {
        let code = self.instruments.iter().copied().fold(code, PreparedProgram::with);
        let code = self.guard.into_iter().fold(code, PreparedProgram::guard_if_possible);
        let mut program = code.build(self.gpu).map_err(|error| plan.spec.place.blame(error))?;
        let value_of = |binding: &Binding| OwnedValue {
            expression: binding.expression.clone(),
            world: self.world.clone(),
            step: 0,
        };
        // A closure is not asked until its first pass, so each is tried as a value first.
        for binding in &plan.bindings {
            program.bind(&binding.member, value_of(binding)).map_err(|error| binding.place.blame(error))?;
        }
        program
            .with_bindings(|bindings| bindings.check_complete())
            .map_err(|error| plan.spec.place.blame(error))?;
        for binding in plan.bindings.iter().filter(|binding| binding.expression.varies(&self.outline.file)) {
            let value = value_of(binding);
            program
                .bind_with(&binding.member, move |step| OwnedValue { step, ..value.clone() })
                .map_err(|error| binding.place.blame(error))?;
        }
        Ok(program)
    }
}
