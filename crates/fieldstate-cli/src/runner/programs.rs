//! A scene's passes and draws as pipelines, with their bindings and slots.

use std::sync::Arc;

use anyhow::Result;
use field_frame::{Draw, Folded, Gpu, Grid, Groups, Kernel, Living, Program, ProgramBuilder, Threads};
use field_push::Target;
use field_slot::Compiler;

use super::binding::{Evaluated, Expression};
use super::buffers::Stored;
use super::instruments::Instruments;
use super::live::Live;
use super::plan::{Binding, ProgramPlan};
use crate::scene::{DrawSpec, Inputs, PassSpec, Scene, Size};

/// What bindings read.
pub(super) struct World {
    pub(super) live: Live,
    pub(super) buffers: Vec<Stored>,
}

/// An expression with all that it needs, for a closure to own.
#[derive(Clone)]
struct Bound {
    expression: Arc<Expression>,
    world: Arc<World>,
    step: u64,
}

impl field_push::Value for Bound {
    fn write(&self, to: Target<'_>) -> field_push::Result<()> {
        let World { live, buffers } = &*self.world;
        Evaluated { expression: &self.expression, live, buffers, step: self.step }.write(to)
    }
}

pub(super) struct Maker<'a> {
    pub(super) scene: &'a Scene,
    pub(super) world: &'a Arc<World>,
    pub(super) instruments: &'a Instruments,
    pub(super) compiler: &'a Compiler,
    pub(super) gpu: &'a Gpu,
}

impl Maker<'_> {
    pub(super) fn kernel(&self, pass: &PassSpec, plan: &ProgramPlan) -> Result<Kernel> {
        self.program(Kernel::glsl(pass.shader.clone()), &pass.inputs, plan)
    }

    pub(super) fn draw(&self, draw: &DrawSpec, plan: &ProgramPlan) -> Result<Draw> {
        let builder =
            Draw::glsl(draw.vertex.clone(), draw.fragment.clone()).blend(draw.blend).topology(draw.topology);
        self.program(builder, &draw.inputs, plan)
    }

    fn program<K>(
        &self,
        builder: ProgramBuilder<K>,
        inputs: &Inputs,
        plan: &ProgramPlan,
    ) -> Result<Program<K>> {
        let builder =
            self.instruments.all().fold(builder.compiler(self.compiler.clone()), ProgramBuilder::with);
        let builder =
            plan.slots.iter().fold(builder, |builder, (name, source)| builder.slot(name, source.clone()));
        let mut program = builder.watch().build(self.gpu).map_err(|error| inputs.place.error(error))?;
        for Binding { member, place, expression } in &plan.bindings {
            let bound = Bound { expression: expression.clone(), world: self.world.clone(), step: 0 };
            let outcome = if expression.varies(self.scene) {
                program.bind_with(member, move |step| Bound { step, ..bound.clone() })
            } else {
                program.bind(member, bound)
            };
            outcome.map_err(|error| place.error(error))?;
        }
        Ok(program)
    }
}

pub(super) fn grid(size: Size, instruments: &Instruments) -> Grid {
    match size {
        Size::Threads(axes) => Threads(axes).into(),
        Size::Groups(axes) => Groups(axes).into(),
        Size::Folded(threads) => Folded(threads).into(),
        Size::Living(pool) => Living(&instruments.pools[pool].pool).into(),
    }
}
