//! What a scene does, as data. `run/executor.rs` records it, and warnings and checkpoints read it.

use super::ProgramPlan;
use crate::file::{DrawSize, KeyPlace, Role, SceneFile, Size, Stored};

#[derive(Debug)]
pub(crate) enum Operation {
    Sequence(Vec<Operation>),
    Dispatch(Dispatch),
    Draw {
        program: usize,
        count: DrawSize,
        /// The image that it goes into, in place of the picture.
        into: Option<usize>,
    },
    /// Fills the picture with a colour.
    Background([f32; 3]),
    /// Zeroes a buffer or an image, with both of its halves.
    Clear(Stored),
    /// Copies one half of a ping-pong, as step 0 names it, over the other.
    Mirror {
        of: Stored,
        from_previous: bool,
    },
    /// Gives both halves each word that either has changed since they were last merged.
    MergeHalves {
        buffer: usize,
    },
    /// Lets the instruments act on what a setup pass asked of them.
    EndSetupPass,
    /// Lets them act on what a step's passes asked of them. Only draws can follow.
    EndPasses,
}

#[derive(Debug)]
pub(crate) struct Dispatch {
    /// An index into the scene's programs.
    pub(crate) program: usize,
    pub(crate) size: Size,
    /// Of its size.
    pub(crate) place: KeyPlace,
    pub(crate) is_setup: bool,
}

/// The operations of each occasion.
#[derive(Debug)]
pub(crate) struct Script {
    /// Before the buffers get their `init`, and after.
    pub(crate) reset: Operation,
    pub(crate) setup: Operation,
    pub(crate) step: Operation,
    pub(crate) picture: Operation,
}

impl Script {
    pub(super) fn lower(file: &SceneFile, programs: &[ProgramPlan]) -> Self {
        let (mut setup, mut step, mut into_images) = (Vec::new(), Vec::new(), Vec::new());
        let mut picture = vec![Operation::Background(file.picture.background)];
        for (program, plan) in programs.iter().enumerate() {
            match plan.spec.role {
                Role::Pass { size, ref size_place, once } => {
                    let dispatch = Operation::Dispatch(Dispatch {
                        program,
                        size,
                        place: size_place.clone(),
                        is_setup: once,
                    });
                    if once { setup.push(setup_pass(dispatch, plan, file)) } else { step.push(dispatch) }
                }
                Role::Draw { count, .. } => {
                    let into = plan.spec.target_image();
                    if into.is_some() { &mut into_images } else { &mut picture }.push(Operation::Draw {
                        program,
                        count,
                        into,
                    });
                }
            }
        }
        step.push(Operation::EndPasses);
        step.extend(into_images);
        let reset = file.stored().map(|(stored, ..)| Operation::Clear(stored)).collect();
        let [reset, setup, step, picture] = [reset, setup, step, picture].map(Operation::Sequence);
        Self { reset, setup, step, picture }
    }

    /// Those of the setup and of a step, in the order of the scene file.
    pub(crate) fn dispatches(&self) -> Vec<&Dispatch> {
        let mut all: Vec<_> = self.setup.dispatches().chain(self.step.dispatches()).collect();
        all.sort_by_key(|dispatch| dispatch.program);
        all
    }
}

/// What a setup pass writes to a ping-pong ends up in both halves, unless it writes both halves of an image itself.
fn setup_pass(dispatch: Operation, plan: &ProgramPlan, file: &SceneFile) -> Operation {
    let merges = || {
        let both = (0..file.buffers.len()).filter(|&it| {
            plan.may_change(Stored::Buffer(it), true) && plan.may_change(Stored::Buffer(it), false)
        });
        both.map(|buffer| Operation::MergeHalves { buffer })
    };
    let one = file.stored().filter(|&(of, ..)| plan.may_change(of, true) != plan.may_change(of, false));
    let mirrors = one.map(|(of, ..)| Operation::Mirror { of, from_previous: plan.may_change(of, true) });
    Operation::Sequence(
        merges().chain([dispatch]).chain(merges()).chain([Operation::EndSetupPass]).chain(mirrors).collect(),
    )
}

impl Operation {
    /// The operations within it that hold no others, in order.
    pub(crate) fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Sequence(parts) => parts.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    /// What a checkpoint's identity and the warnings know of it. They must learn of any other operation that a scene
    /// file can ask for, so this match names them all.
    pub(crate) fn dispatches(&self) -> impl Iterator<Item = &Dispatch> {
        self.leaves().into_iter().filter_map(|leaf| match leaf {
            Self::Dispatch(dispatch) => Some(dispatch),
            // The identity takes those that go into images from their programs.
            Self::Draw { .. } | Self::Background(_) => None,
            // These follow from the buffers and the dispatches.
            Self::Sequence(_)
            | Self::Clear(_)
            | Self::Mirror { .. }
            | Self::MergeHalves { .. }
            | Self::EndSetupPass
            | Self::EndPasses => None,
        })
    }

    /// The index of each program that it runs.
    pub(crate) fn programs(&self) -> impl Iterator<Item = usize> {
        self.leaves().into_iter().filter_map(|leaf| match *leaf {
            Self::Dispatch(Dispatch { program, .. }) | Self::Draw { program, .. } => Some(program),
            _ => None,
        })
    }
}
