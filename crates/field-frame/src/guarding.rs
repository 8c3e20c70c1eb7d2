//! A program's guard, and what a pass must meet to need no `unsafe`.

use field_core::{Diagnostic, Error, Recorder, Result};
use field_guard::{Block, Guard, GuardedImage, GuardedPass, GuardedProgram, Shaders, Texts};
use field_memory::{BoundImage, Memory};
use field_push::{BindingKind, Given, Resolved};
use field_spirv::Module;

use crate::pipeline::Blueprint;

/// The guard that a program has been given.
#[derive(Clone)]
pub(crate) struct GuardChoice {
    pub(crate) guard: Guard,
    /// Whether code that cannot be guarded is refused. Otherwise it runs as it is.
    pub(crate) is_required: bool,
}

/// What became of one version of a program.
pub(crate) enum Guarding {
    NotAsked,
    Impossible(Diagnostic),
    Guarded(Box<Checks>),
}

pub(crate) struct Checks {
    pub(crate) program: GuardedProgram,
    /// Kept so that a pass allocates nothing.
    blocks: Vec<Block>,
    images: Vec<GuardedImage>,
}

impl GuardChoice {
    pub(crate) fn apply(
        &self,
        blueprint: &Blueprint,
        stages: Vec<&Module>,
        constants: &[(u32, u32)],
        texts: Texts,
    ) -> Result<Guarding> {
        let shaders = Shaders::from_modules(&blueprint.name, stages);
        let shaders = shaders.drawing_into_image(blueprint.target_format.is_some());
        match self.guard.program(shaders.constants(constants).texts(texts)) {
            Ok(program) => {
                Ok(Guarding::Guarded(Checks { program, blocks: Vec::new(), images: Vec::new() }.into()))
            }
            Err(Error::Shader(why)) if !self.is_required && !why.is_empty() => {
                Ok(Guarding::Impossible(why[0].clone()))
            }
            Err(error) => Err(error),
        }
    }
}

impl Guarding {
    pub(crate) fn program(&self) -> Option<&GuardedProgram> {
        if let Self::Guarded(checks) = self { Some(&checks.program) } else { None }
    }

    /// Fails unless the checks cover all that a pass with these bindings can touch.
    pub(crate) fn vouch_for(
        &self,
        name: &str,
        resolved: &Resolved<'_>,
        is_indirect: bool,
        memory: &Memory,
    ) -> Result<()> {
        let refusal = |why: &str| Err(Error::Invalid(format!("{name} cannot run as guarded: {why}")));
        match self {
            Self::NotAsked => return refusal("it has no guard; give it one with the builder's `guard`"),
            Self::Impossible(why) => return Err(why.clone().into()),
            Self::Guarded(_) if is_indirect => {
                return refusal("nothing checks the size that `Indirect` reads from a buffer");
            }
            Self::Guarded(_) => {}
        }
        // A shader takes a block's length from its descriptor, and anyone can make up a `BufferRef` or an `ImageRef`.
        for (slot, given) in resolved.descriptors() {
            let (bound, kind) = match given {
                Given::Buffer(bound) => {
                    let live = memory.buffer_at(bound.address()).filter(|live| !live.is_private);
                    if live.is_some_and(|live| live.handle == bound.handle() && bound.size() <= live.bytes) {
                        continue;
                    }
                    (bound.name(), "a `Buffer`")
                }
                Given::Image(bound) if BoundImage::of(bound).is_none() => (&**bound.name(), "an `Image`"),
                _ => continue,
            };
            return refusal(&format!(
                "{} `{}` is bound to {bound:?}, which is not {kind} of this device",
                slot.kind(),
                slot.name()
            ));
        }
        Ok(())
    }

    /// Returns the push constants to record.
    pub(crate) fn before_pass<'a, 'pass>(
        &'a mut self,
        recorder: &Recorder,
        resolved: &Resolved<'a>,
        describe_pass: impl FnOnce() -> GuardedPass<'pass>,
    ) -> Result<&'a [u8]> {
        let Self::Guarded(checks) = self else { return Ok(resolved.push_bytes()) };
        let Checks { program, blocks, images } = &mut **checks;
        blocks.clear();
        blocks.extend(resolved.storage().map(|(block, buffer)| Block {
            set: block.set(),
            binding: block.binding(),
            address: buffer.address(),
        }));
        images.clear();
        images.extend(resolved.descriptors().filter_map(|(slot, given)| {
            let Given::Image(bound) = given else { return None };
            let (name, size) = (bound.name().clone(), BoundImage::of(bound)?.size());
            Some(GuardedImage {
                set: slot.set(),
                binding: slot.binding(),
                name,
                view: bound.view(BindingKind::StorageImage),
                size,
            })
        }));
        program.before_pass(recorder, describe_pass().blocks(blocks).images(images))
    }

    pub(crate) fn after_pass(&self, recorder: &Recorder) -> Result<()> {
        self.program().map_or(Ok(()), |program| program.after_pass(recorder))
    }
}

/// The guards of the frames in flight. One that the user has let go of still tells of the last frames' faults.
#[derive(Default)]
pub(crate) struct GuardsInFlight(Vec<(Guard, u64)>);

impl GuardsInFlight {
    pub(crate) fn add(&mut self, guard: &Guard, tick: u64) {
        match self.0.iter_mut().find(|(known, _)| known == guard) {
            Some((_, last_tick)) => *last_tick = tick,
            None => self.0.push((guard.clone(), tick)),
        }
    }

    pub(crate) fn finish(&mut self, finished: u64) {
        self.0.iter().for_each(|(guard, _)| guard.poll());
        self.0.retain(|&(_, last_tick)| last_tick > finished);
    }
}
