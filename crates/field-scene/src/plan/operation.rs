//! What a scene does, as data. `run/executor.rs` records it, and warnings and checkpoints read it.

use super::ProgramPlan;
use crate::file::{DrawSize, Entry, Half, KeyPlace, Loop, Operand, Role, SceneFile, Size, Stored};

#[derive(Debug)]
pub(crate) enum Operation {
    Sequence(Vec<Operation>),
    /// Its body as often as the loop says, with the loop's swaps before each iteration.
    Repeat(Loop, Box<Operation>),
    Dispatch(Dispatch),
    /// A sort, a scan, a reduction or the rebuilding of a grid.
    Primitive {
        /// Among the scene's passes that need no shader.
        index: usize,
        /// The half that it fills from other elements than its own.
        result: Option<Half>,
    },
    Draw {
        program: usize,
        count: DrawSize,
        /// The image that it goes into, in place of the picture.
        into: Option<usize>,
    },
    /// Fills the picture with a colour.
    Background([f32; 3]),
    /// Fills a buffer or an image, or one of its halves, with zeros.
    Zero(Half),
    /// Copies one half of a ping-pong over the other.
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

    /// Each ping-pong that a loop of a step swaps, with that loop's first program.
    pub(super) swaps: Vec<(Stored, usize)>,
}

impl Script {
    pub(super) fn lower(file: &SceneFile, programs: &[ProgramPlan]) -> Self {
        let is_setup = |entry: &&Entry| match **entry {
            Entry::Pass(program) => matches!(programs[program].spec.role, Role::Pass { once: true, .. }),
            Entry::Primitive(index) => file.primitives[index].is_setup,
            Entry::Loop(ref looping, _) => looping.is_setup,
        };
        let lowering = Lowering { file, programs };
        let setup = file.entries.iter().filter(is_setup).map(|entry| lowering.entry(entry, &[])).collect();
        let passes =
            file.entries.iter().filter(|entry| !is_setup(entry)).map(|entry| lowering.entry(entry, &[]));
        let mut step: Vec<_> = passes.chain([Operation::EndPasses]).collect();
        let mut picture = vec![Operation::Background(file.picture.background)];
        for (program, plan) in programs.iter().enumerate() {
            if let Role::Draw { count, .. } = plan.spec.role {
                let into = plan.spec.target_image();
                if into.is_some() { &mut step } else { &mut picture }.push(Operation::Draw {
                    program,
                    count,
                    into,
                });
            }
        }
        let reset = file.stored().flat_map(|(of, _, is_ping_pong)| {
            [false, true]
                .into_iter()
                .take(1 + usize::from(is_ping_pong))
                .map(move |previous| Operation::Zero(Half { of, previous }))
        });
        let [reset, setup, step, picture] = [reset.collect(), setup, step, picture].map(Operation::Sequence);
        let loops = step.loops();
        let swaps = loops.iter().flat_map(|(looping, body)| {
            looping.swap.iter().filter_map(|&stored| Some((stored, body.programs().next()?)))
        });
        let swaps = swaps.collect();
        Self { reset, setup, step, picture, swaps }
    }

    pub(super) fn is_swapped(&self, stored: Stored) -> bool {
        self.swaps.iter().any(|&(swapped, _)| swapped == stored)
    }

    /// Those of the setup and of a step, in the order of the scene file.
    pub(crate) fn dispatches(&self) -> Vec<&Dispatch> {
        self.dispatches_in_loops().into_iter().map(|(dispatch, _)| dispatch).collect()
    }

    /// The same, each with the loops around it, from the outermost.
    pub(crate) fn dispatches_in_loops(&self) -> Vec<(&Dispatch, Vec<&Loop>)> {
        let mut all = Vec::new();
        for operations in [&self.setup, &self.step] {
            operations.visit(&mut Vec::new(), &mut |operation, around| match operation {
                Operation::Dispatch(dispatch) => all.push((dispatch, around.to_vec())),
                // A checkpoint's identity and the warnings must learn of any other operation that a scene file can ask
                // for, so this names them all. They take draws from their programs and primitives from the file,
                // and the rest follow from the buffers, the loops and the dispatches.
                Operation::Draw { .. }
                | Operation::Primitive { .. }
                | Operation::Background(_)
                | Operation::Sequence(_)
                | Operation::Repeat(..)
                | Operation::Zero(_)
                | Operation::Mirror { .. }
                | Operation::MergeHalves { .. }
                | Operation::EndSetupPass
                | Operation::EndPasses => {}
            });
        }
        all.sort_by_key(|(dispatch, _)| dispatch.program);
        all
    }

    /// Those of the setup and then of a step, each with its body.
    pub(crate) fn loops(&self) -> Vec<(&Loop, &Operation)> {
        [self.setup.loops(), self.step.loops()].concat()
    }
}

struct Lowering<'a> {
    file: &'a SceneFile,
    programs: &'a [ProgramPlan],
}

impl Lowering<'_> {
    /// `swapped` are the ping-pongs that the loops around it swap.
    fn entry(&self, entry: &Entry, swapped: &[Stored]) -> Operation {
        match *entry {
            Entry::Pass(program) => self.pass(program, swapped),
            Entry::Primitive(index) => self.primitive(index, swapped),
            Entry::Loop(ref looping, ref entries) => {
                let swapped = [swapped, &looping.swap].concat();
                let zeros = looping.clear.iter().copied().map(Operation::Zero);
                let body = zeros.chain(entries.iter().map(|entry| self.entry(entry, &swapped))).collect();
                let repeat = Operation::Repeat(looping.clone(), Operation::Sequence(body).into());
                let mirrors = looping.swap.iter().filter(|_| looping.is_setup);
                let mirrors = mirrors.map(|&of| Operation::Mirror { of, from_previous: false });
                Operation::Sequence([repeat].into_iter().chain(mirrors).collect())
            }
        }
    }

    /// In the setup, what it writes to a ping-pong ends up in both halves, as for any pass.
    fn primitive(&self, index: usize, swapped: &[Stored]) -> Operation {
        let spec = &self.file.primitives[index];
        let written = spec
            .written()
            .into_iter()
            .map(Operand::half)
            .filter(|half| spec.is_setup && !swapped.contains(&half.of));
        let mirrors = written.map(|Half { of, previous }| Operation::Mirror { of, from_previous: previous });
        let primitive = Operation::Primitive { index, result: spec.result().map(Operand::half) };
        Operation::Sequence([primitive].into_iter().chain(mirrors).collect())
    }

    /// What a setup pass writes to a ping-pong ends up in both halves, unless it writes both halves of an image itself.
    /// For one that is being swapped, that waits for the end of the loop.
    fn pass(&self, program: usize, swapped: &[Stored]) -> Operation {
        let plan = &self.programs[program];
        let Role::Pass { size, ref size_place, once } = plan.spec.role else {
            return Operation::Sequence(Vec::new());
        };
        let dispatch =
            Operation::Dispatch(Dispatch { program, size, place: size_place.clone(), is_setup: once });
        if !once {
            return dispatch;
        }
        let unswapped = || self.file.stored().map(|(of, ..)| of).filter(|of| !swapped.contains(of));
        let merges = || {
            unswapped().filter_map(|of| match of {
                Stored::Buffer(buffer) if plan.may_change(of, true) && plan.may_change(of, false) => {
                    Some(Operation::MergeHalves { buffer })
                }
                _ => None,
            })
        };
        let one = unswapped().filter(|&of| plan.may_change(of, true) != plan.may_change(of, false));
        let mirrors = one.map(|of| Operation::Mirror { of, from_previous: plan.may_change(of, true) });
        Operation::Sequence(
            merges()
                .chain([dispatch])
                .chain(merges())
                .chain([Operation::EndSetupPass])
                .chain(mirrors)
                .collect(),
        )
    }
}

impl Operation {
    /// Itself and all the operations within it, in order.
    pub(crate) fn all(&self) -> Vec<&Self> {
        let mut all = Vec::new();
        self.visit(&mut Vec::new(), &mut |operation, _| all.push(operation));
        all
    }

    /// The index of each program that it can run.
    pub(crate) fn programs(&self) -> impl Iterator<Item = usize> {
        self.all().into_iter().filter_map(Self::program)
    }

    /// Whether it can run such a program. Unlike [`programs`](Self::programs), it allocates nothing.
    pub(super) fn has_program(&self, is_wanted: &impl Fn(usize) -> bool) -> bool {
        match self {
            Self::Sequence(parts) => parts.iter().any(|part| part.has_program(is_wanted)),
            Self::Repeat(_, body) => body.has_program(is_wanted),
            _ => self.program().is_some_and(is_wanted),
        }
    }

    /// The index of each pass without a shader that it can run.
    pub(crate) fn primitives(&self) -> impl Iterator<Item = usize> {
        self.all()
            .into_iter()
            .filter_map(|it| if let Self::Primitive { index, .. } = *it { Some(index) } else { None })
    }

    /// That of a dispatch or a draw.
    pub(crate) fn program(&self) -> Option<usize> {
        match *self {
            Self::Dispatch(Dispatch { program, .. }) | Self::Draw { program, .. } => Some(program),
            _ => None,
        }
    }

    fn loops(&self) -> Vec<(&Loop, &Self)> {
        let all = self.all().into_iter();
        all.filter_map(
            |it| if let Self::Repeat(looping, body) = it { Some((looping, &**body)) } else { None },
        )
        .collect()
    }

    fn visit<'a>(&'a self, around: &mut Vec<&'a Loop>, look: &mut dyn FnMut(&'a Self, &[&'a Loop])) {
        look(self, around);
        match self {
            Self::Sequence(parts) => parts.iter().for_each(|part| part.visit(around, look)),
            Self::Repeat(looping, body) => {
                around.push(looping);
                body.visit(around, look);
                around.pop();
            }
            _ => {}
        }
    }
}
