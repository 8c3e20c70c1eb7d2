//! A kernel or a draw that lacks only its device.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use field_core::{Error, Instrument, Result};
use field_guard::Guard;
use field_inspect::{Inspector, Sources};
use field_program::Prepared;

use crate::guarding::GuardChoice;
use crate::pipeline::Blueprint;
use crate::program::Current;
use crate::steps::Joined;
use crate::{Gpu, Program};

/// A [`Kernel`](crate::Kernel) or a [`Draw`](crate::Draw) that has been compiled and checked without a device. Building
/// it compiles no GLSL again.
#[must_use]
pub struct PreparedProgram<K> {
    pub(crate) blueprint: Blueprint,
    pub(crate) code: PreparedCode,
    pub(crate) kind: PhantomData<K>,
}

pub(crate) enum PreparedCode {
    Spirv(Arc<Prepared>),
    #[cfg(feature = "glsl")]
    Glsl(Box<field_slot::PreparedShader>),
}

impl<K> PreparedProgram<K> {
    /// The stages, with their reflection and what there is to bind.
    pub fn prepared(&self) -> Arc<Prepared> {
        match &self.code {
            PreparedCode::Spirv(prepared) => prepared.clone(),
            #[cfg(feature = "glsl")]
            PreparedCode::Glsl(shader) => shader.modules().prepared().clone(),
        }
    }

    /// The same with the slots, the files and the reports. A program made from SPIR-V has none.
    #[cfg(feature = "glsl")]
    pub fn modules(&self) -> Option<field_slot::Modules> {
        if let PreparedCode::Glsl(shader) = &self.code { Some(shader.modules()) } else { None }
    }

    /// Gives it an instrument that it was compiled for before there was a device, from the instrument's `glsl_for`.
    pub fn with(mut self, instrument: &(impl Instrument + ?Sized)) -> Self {
        self.blueprint.joined.push(Joined::new(instrument));
        self
    }

    /// As [`ProgramBuilder::guard`](crate::ProgramBuilder::guard).
    pub fn guard(mut self, guard: &Guard) -> Self {
        self.blueprint.guard = Some(GuardChoice { guard: guard.clone(), is_required: true });
        self
    }

    /// Guards each version of it that can be guarded, and leaves the others as they are.
    /// [`Program::why_unguarded`] tells them apart.
    pub fn guard_if_possible(mut self, guard: &Guard) -> Self {
        self.blueprint.guard = Some(GuardChoice { guard: guard.clone(), is_required: false });
        self
    }

    /// As [`ProgramBuilder::inspect`](crate::ProgramBuilder::inspect).
    pub fn inspect(mut self, inspector: &Inspector) -> Self {
        self.blueprint.inspector = Some(inspector.clone());
        self
    }

    /// Checks that the device can run it, and makes its pipeline.
    pub fn build(self, gpu: &Gpu) -> Result<Program<K>> {
        self.check_device(gpu)?;
        let name = self.blueprint.name.clone();
        #[cfg(feature = "glsl")]
        let mut live = None;
        let current = match self.code {
            PreparedCode::Spirv(code) => {
                // SAFETY: the caller of `spirv` vouched for the code, and that of `pass` for each pass.
                Current::new(unsafe {
                    self.blueprint.build(gpu.device(), &code, code.constants(), Sources::default())
                }?)
            }
            #[cfg(feature = "glsl")]
            PreparedCode::Glsl(shader) => {
                let (part, current) = crate::live::LivePart::start(*shader, self.blueprint, gpu)?;
                live = Some(part);
                current
            }
        };
        Ok(Program {
            name,
            current,
            runs: Default::default(),
            #[cfg(feature = "glsl")]
            live,
            kind: PhantomData,
        })
    }

    fn check_device(&self, gpu: &Gpu) -> Result<()> {
        let (Blueprint { name, joined, guard, inspector, .. }, device) = (&self.blueprint, gpu.device());
        if self.prepared().stages().len() > 1 && !gpu.can_draw() {
            let device = &device.properties().name;
            return Err(Error::Unsupported(format!("{name} cannot be drawn: {device} only computes")));
        }
        guard.iter().try_for_each(|choice| choice.guard.device().require_same(device, "the guard"))?;
        inspector.iter().try_for_each(|it| it.device().require_same(device, "the inspector"))?;
        for (index, one) in joined.iter().enumerate() {
            one.instrument.device().require_same(device, &one.name)?;
            if joined[..index].iter().any(|other| other.name == one.name) {
                return Err(Error::Invalid(format!("{name} was given two instruments named {}", one.name)));
            }
        }
        Ok(())
    }
}

impl<K> fmt::Debug for PreparedProgram<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedProgram").field("name", &self.blueprint.name).finish_non_exhaustive()
    }
}
