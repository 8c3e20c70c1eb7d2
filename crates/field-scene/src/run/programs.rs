//! A scene's passes and draws as pipelines, with their bindings.

use std::sync::Arc;

use field_core::{Diagnostic, Instrument};
use field_frame::{Draw, Gpu, Grid, Kernel, PreparedProgram, Program, Run};
use field_guard::Guard;
use field_inspect::Inspector;
use field_memory::Image;
use field_push::{BufferRef, ImageRef, Target, Type};
use field_slot::Editor;

use super::buffers::SceneBuffer;
use super::halves::{Halves, Turns};
use crate::file::Stored;
use crate::instruments::Instruments;
use crate::plan::{Binding, Evaluated, Expression, ProgramPlan, Resources, Unbuilt, Values, sole_array};
use crate::{Outline, Result, parallel};

/// What bindings read.
pub(super) struct World {
    pub(super) values: Values,
    pub(super) buffers: Vec<SceneBuffer>,
    pub(super) images: Vec<Halves<Image>>,
}

impl World {
    pub(super) fn turns(&self, stored: Stored) -> &dyn Turns {
        match stored {
            Stored::Buffer(index) => &self.buffers[index].halves,
            Stored::Image(index) => &self.images[index],
        }
    }
}

impl Resources for World {
    fn buffer(&self, index: usize, previous: bool, seen_as: &Type) -> BufferRef {
        let buffer = BufferRef::from(self.buffers[index].halves.at(previous));
        // The plan has judged this view. Naming its stride makes a reloaded shader keep to it.
        match sole_array(seen_as) {
            Some((_, stride)) => buffer.with_stride(stride),
            None => buffer,
        }
    }

    fn image(&self, index: usize, previous: bool, _: &Type) -> ImageRef {
        self.images[index].at(previous).into()
    }
}

pub(super) enum Runnable {
    Kernel(Kernel),
    Draw(Draw),
}

/// Gives `Runnable` these methods of either kind of program.
macro_rules! forward {
    ($(fn $method:ident($this:ident: $receiver:ty $(, $argument:ident: $kind:ty)*) -> $result:ty;)*) => {
        impl Runnable {$(
            pub(super) fn $method($this: $receiver $(, $argument: $kind)*) -> $result {
                match $this {
                    Self::Kernel(kernel) => kernel.$method($($argument),*),
                    Self::Draw(draw) => draw.$method($($argument),*),
                }
            }
        )*}
    };
}

forward! {
    fn editor(self: &Self) -> Option<&Editor>;
    fn why_unguarded(self: &Self) -> Option<Diagnostic>;
    fn pipelines_replaced(self: &Self) -> u64;
    fn serial(self: &Self) -> u64;
    fn set_serial(self: &mut Self, serial: u64) -> ();
    fn follow_selection(self: &mut Self) -> ();
    fn rehearse(self: &mut Self, step: u64, grid: Option<&Grid>) -> field_core::Result<()>;
}

/// An expression with all that it needs, for a closure to own.
struct OwnedValue {
    /// One count to keep, since a closure makes a value for every pass.
    owned: Arc<(Arc<Expression>, Arc<World>)>,
    run: Run,
}

impl field_push::Value for OwnedValue {
    fn write(&self, to: Target<'_>) -> field_push::Result<()> {
        let (expression, world) = &*self.owned;
        Evaluated { expression, values: &world.values, resources: &**world, run: self.run }.write(to)
    }
}

pub(super) fn build(
    outline: &Outline,
    unbuilt: Vec<Unbuilt>,
    world: &Arc<World>,
    instruments: &Instruments,
    (guard, inspector): (Option<&Guard>, &Inspector),
    gpu: &Gpu,
) -> Result<Vec<Runnable>> {
    let instruments = instruments.0.iter().map(|running| running.instrument()).collect();
    let maker = Maker { outline, world, instruments, guard, inspector, gpu };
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
    inspector: &'a Inspector,
    gpu: &'a Gpu,
}

impl Maker<'_> {
    fn program<K>(&self, code: PreparedProgram<K>, plan: &ProgramPlan) -> Result<Program<K>> {
        let code = self.instruments.iter().copied().fold(code, PreparedProgram::with);
        let code = self.guard.into_iter().fold(code, PreparedProgram::guard_if_possible);
        let mut program =
            code.inspect(self.inspector).build(self.gpu).map_err(|error| plan.spec.place.blame(error))?;
        let value_of = |binding: &Binding| OwnedValue {
            owned: (binding.expression.clone(), self.world.clone()).into(),
            run: Run::default(),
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
                .bind_with_run(&binding.member, move |run| OwnedValue { run, owned: value.owned.clone() })
                .map_err(|error| binding.place.blame(error))?;
        }
        Ok(program)
    }
}
