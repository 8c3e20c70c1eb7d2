//! Records a tree of operations into a frame. Nothing else dispatches or draws for a scene.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use field_frame::{Folded, Frame, Gpu, Grid, Groups, Living, Target, Threads, Vertices};

use super::merger::Merger;
use super::programs::{Runnable, World};
use crate::file::{DrawSize, Size};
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
    /// Whether any pass has been recorded.
    pub(super) has_dispatched: bool,
}

impl Executor<'_> {
    pub(super) fn run(&mut self, operation: &Operation, frame: &mut Frame<'_>) -> Result<()> {
        let buffers = &self.world.buffers;
        match *operation {
            Operation::Sequence(ref parts) => parts.iter().try_for_each(|part| self.run(part, frame))?,
            Operation::Dispatch(ref dispatch) => self.dispatch(dispatch, frame)?,
            Operation::Draw { program, count } => self.draw(program, count, frame)?,
            Operation::Background([red, green, blue]) => {
                frame.clear(self.target.as_mut().ok_or_else(misplaced)?, [red, green, blue, 1.0])?;
            }
            Operation::Clear { buffer } => buffers[buffer].record_clear(frame.recorder()),
            Operation::Mirror { buffer, from_previous } => {
                buffers[buffer].record_mirror(from_previous, frame.recorder())
            }
            Operation::MergeHalves { buffer } => {
                self.mergers
                    .as_mut()
                    .and_then(|mergers| mergers.get_mut(&buffer))
                    .ok_or_else(misplaced)?
                    .record(frame)?;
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

    fn draw(&mut self, program: usize, count: DrawSize, frame: &mut Frame<'_>) -> Result<()> {
        let vertices = match count.over {
            Some(pool) => Vertices(count.vertices).for_each(self.pool(pool)?),
            None => Vertices(count.vertices).instances(count.instances),
        };
        let (Runnable::Draw(draw), Some(target)) = (&mut self.programs[program], &mut self.target) else {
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
