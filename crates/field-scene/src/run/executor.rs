//! Records a tree of operations into a frame. Nothing else dispatches or draws for a scene.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use field_frame::{Folded, Frame, Gpu, Grid, Groups, Living, Target, Threads, Vertices};

use super::merger::Merger;
use super::programs::{Runnable, World};
use crate::file::{DrawSize, Size, Stored};
use crate::instruments::{Instruments, ScenePool};
use crate::plan::{Dispatch, Operation};
use crate::{Error, Outline, Result};

pub(super) struct Executor<'a> {
    pub(super) outline: &'a Outline,
    pub(super) world: &'a World,
    pub(super) instruments: &'a Instruments,
    pub(super) programs: &'a mut [Runnable],
    /// What only some operations need.
    pub(super) target: Option<&'a mut Target>,
    pub(super) mergers: Option<&'a mut HashMap<usize, Merger>>,
    /// Whether any part of a step has been recorded.
    pub(super) has_dispatched: bool,
}

impl Executor<'_> {
    pub(super) fn run(&mut self, operation: &Operation, frame: &mut Frame<'_>) -> Result<()> {
        let World { buffers, images, .. } = self.world;
        match *operation {
            Operation::Sequence(ref parts) => parts.iter().try_for_each(|part| self.run(part, frame))?,
            Operation::Dispatch(ref dispatch) => self.dispatch(dispatch, frame)?,
            Operation::Draw { program, count, into } => self.draw(program, count, into, frame)?,
            Operation::Background([red, green, blue]) => {
                frame.clear(self.target.as_mut().ok_or_else(misplaced)?, [red, green, blue, 1.0])?;
            }
            Operation::Clear(Stored::Buffer(index)) => buffers[index].record_clear(frame.recorder()),
            Operation::Clear(Stored::Image(index)) => images[index]
                .distinct()
                .iter()
                .try_for_each(|half| half.record_clear(frame.recorder(), [0.0; 4]))?,
            Operation::Mirror { of: Stored::Buffer(index), from_previous } => {
                buffers[index].record_mirror(from_previous, frame.recorder())
            }
            Operation::Mirror { of: Stored::Image(index), from_previous } => images[index]
                .to_mirror(from_previous)
                .map_or(Ok(()), |(from, to)| to.record_copy_from(frame.recorder(), from))?,
            Operation::MergeHalves { buffer } => {
                self.mergers
                    .as_mut()
                    .and_then(|mergers| mergers.get_mut(&buffer))
                    .ok_or_else(misplaced)?
                    .record(frame)?;
            }
            Operation::EndPasses => {
                frame.end_step()?;
                self.has_dispatched = true;
                self.instruments.0.iter().try_for_each(|it| it.after_step(frame.recorder()))?
            }
            Operation::EndSetupPass => {
                self.instruments.0.iter().try_for_each(|it| it.after_setup_pass(frame.recorder()))?
            }
        }
        Ok(())
    }

    fn dispatch(&mut self, dispatch: &Dispatch, frame: &mut Frame<'_>) -> Result<()> {
        let grid: Grid = match dispatch.size {
            Size::Threads(axes) => Threads(axes).into(),
            Size::Groups(axes) => Groups(axes).into(),
            Size::Folded(threads) => Folded(threads).into(),
            Size::Living { pool, .. } => Living(self.pool(pool)?).into(),
        };
        let Runnable::Kernel(kernel) = &mut self.programs[dispatch.program] else { return Err(misplaced()) };
        // SAFETY: every bound buffer is alive and has a stride that fits. The guard keeps a shader within them, or
        // else whoever started the scene has promised it.
        unsafe { if dispatch.is_setup { frame.setup(kernel, grid) } else { frame.dispatch(kernel, grid) } }
            .map_err(|error| dispatch.place.blame(error))?;
        self.has_dispatched = true;
        Ok(())
    }

    fn draw(
        &mut self,
        program: usize,
        count: DrawSize,
        into: Option<usize>,
        frame: &mut Frame<'_>,
    ) -> Result<()> {
        let vertices = match count.over {
            Some(pool) => Vertices(count.vertices).for_each(self.pool(pool)?),
            None => Vertices(count.vertices).instances(count.instances),
        };
        // The step that the passes began is the frame's newest.
        let image = into.map(|index| self.world.images[index].newest_after(frame.step()));
        let mut image = image.map(Target::of).transpose()?;
        let (Runnable::Draw(draw), Some(target)) =
            (&mut self.programs[program], image.as_mut().or(self.target.as_deref_mut()))
        else {
            return Err(misplaced());
        };
        // SAFETY: as for a dispatch.
        unsafe { frame.draw(draw, target, vertices) }
            .map_err(|error| self.outline.programs[program].spec.place.blame(error))
    }

    fn pool(&self, index: usize) -> Result<&field_pool::Pool> {
        Ok(&self.instruments.get::<ScenePool>(index).ok_or_else(misplaced)?.pool)
    }
}

/// A merger for each buffer whose halves these operations merge. Each takes the memory of one more half.
pub(super) fn mergers_for(
    operations: &Operation,
    outline: &Outline,
    world: &World,
    gpu: &Gpu,
) -> Result<HashMap<usize, Merger>> {
    let mut mergers = HashMap::new();
    for leaf in operations.leaves() {
        if let Operation::MergeHalves { buffer } = *leaf
            && let Entry::Vacant(entry) = mergers.entry(buffer)
        {
            entry.insert(
                Merger::new(&world.buffers[buffer], gpu)
                    .map_err(|error| outline.buffers()[buffer].place.blame(error))?,
            );
        }
    }
    Ok(mergers)
}

fn misplaced() -> Error {
    Error::invalid("a fault in Fieldstate itself: an operation lacks what it runs on")
}
