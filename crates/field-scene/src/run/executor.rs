//! Records a tree of operations into a frame. Nothing else dispatches or draws for a scene.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use field_frame::{Folded, Frame, Gpu, Grid, Groups, Living, Target, Threads, Vertices};

use super::merger::Merger;
use super::primitives::{Job, Primitives};
use super::programs::{Runnable, World};
use crate::file::{DrawSize, Half, Loop, Size, Stored};
use crate::instruments::{Instruments, ScenePool};
use crate::plan::{Dispatch, Operation, Schedule};
use crate::{Error, Outline, Result};

pub(super) struct Executor<'a> {
    pub(super) outline: &'a Outline,
    pub(super) world: &'a World,
    pub(super) instruments: &'a Instruments,
    pub(super) programs: &'a mut [Runnable],
    pub(super) primitives: &'a mut Primitives,
    pub(super) schedule: Schedule<'a>,
    /// By image. Each keeps the depth of a step's draws into it.
    pub(super) image_targets: &'a mut HashMap<usize, Target>,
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
            Operation::Primitive { index, .. } => self.primitive(index, frame)?,
            Operation::Draw { program, count, into } => self.draw(program, count, into, frame)?,
            Operation::Background([red, green, blue]) => {
                frame.clear(self.target.as_mut().ok_or_else(misplaced)?, [red, green, blue, 1.0])?;
            }
            Operation::Repeat(ref looping, ref body) => self.repeat(looping, body, frame)?,
            Operation::Zero(half) => self.zero(half, frame)?,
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
                self.image_targets.values_mut().for_each(Target::clear_depth);
                self.has_dispatched = true;
                self.instruments.0.iter().try_for_each(|it| it.after_step(frame.recorder()))?
            }
            Operation::EndSetupPass => {
                self.instruments.0.iter().try_for_each(|it| it.after_setup_pass(frame.recorder()))?
            }
        }
        Ok(())
    }

    /// Records the passes of one step, with the turns of its ping-pongs.
    pub(super) fn step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        let (outline, world) = (self.outline, self.world);
        let ping_pongs =
            || outline.file.stored().filter(|&(.., is_ping_pong)| is_ping_pong).map(|(stored, ..)| stored);
        for stored in ping_pongs() {
            world.turns(stored).begin_step();
            if self.schedule.turns_at_start(outline, stored) {
                world.turns(stored).turn();
            }
        }
        let recorded = self.run(&outline.script.step, frame);
        ping_pongs().for_each(|stored| world.turns(stored).end_step(self.has_dispatched));
        recorded
    }

    /// The setup writes by the plain name, as a step does, but step 0 is to go on from `.previous`.
    pub(super) fn set_up(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        let (outline, world) = (self.outline, self.world);
        let turn_all = || outline.file.stored().for_each(|(stored, ..)| world.turns(stored).turn());
        turn_all();
        let recorded = self.run(&outline.script.setup, frame);
        turn_all();
        recorded
    }

    /// Fails now for what the device would refuse only once a pass or a draw is due.
    pub(super) fn rehearse(&mut self) -> Result<()> {
        for dispatch in self.outline.script.dispatches() {
            let grid = self.grid(dispatch.size)?;
            self.programs[dispatch.program]
                .rehearse(0, Some(&grid))
                .map_err(|error| dispatch.place.blame(error))?;
        }
        let programs = self.programs.iter_mut().zip(&self.outline.programs);
        programs
            .filter(|(program, _)| matches!(program, Runnable::Draw(_)))
            .try_for_each(|(draw, plan)| draw.rehearse(0, None).map_err(|error| plan.spec.place.blame(error)))
    }

    fn repeat(&mut self, looping: &Loop, body: &Operation, frame: &mut Frame<'_>) -> Result<()> {
        let iterations = self.schedule.iterations(looping);
        if iterations == 0 {
            return Ok(());
        }
        let is_renewed = |stored: &&Stored| self.schedule.renews(body, **stored) == Some(true);
        let swapped: Vec<_> =
            looping.swap.iter().filter(is_renewed).map(|&stored| self.world.turns(stored)).collect();
        let mut iterate = |frame: &mut Frame<'_>| {
            swapped.iter().for_each(|halves| halves.turn());
            self.run(body, frame)
        };
        if looping.repeat.is_some() {
            frame.try_repeat(iterations, |frame| iterate(frame))
        } else {
            iterate(frame)
        }
    }

    fn zero(&mut self, Half { of, previous }: Half, frame: &mut Frame<'_>) -> Result<()> {
        if !previous {
            self.world.turns(of).turn_if_held();
        }
        match of {
            Stored::Buffer(index) => frame.zero(self.world.buffers[index].halves.at(previous))?,
            Stored::Image(index) => {
                self.world.images[index].at(previous).record_clear(frame.recorder(), [0.0; 4])?
            }
        }
        self.has_dispatched = true;
        Ok(())
    }

    fn part_halves_for(&self, program: usize) {
        self.schedule
            .needing_two_halves(&self.outline.script, program)
            .for_each(|stored| self.world.turns(stored).turn_if_held());
    }

    fn grid(&self, size: Size) -> Result<Grid> {
        Ok(match size {
            Size::Threads(axes) => Threads(axes).into(),
            Size::Groups(axes) => Groups(axes).into(),
            Size::Folded(threads) => Folded(threads).into(),
            Size::Living { pool, .. } => Living(self.pool(pool)?).into(),
        })
    }

    fn dispatch(&mut self, dispatch: &Dispatch, frame: &mut Frame<'_>) -> Result<()> {
        let grid = self.grid(dispatch.size)?;
        self.part_halves_for(dispatch.program);
        let Runnable::Kernel(kernel) = &mut self.programs[dispatch.program] else { return Err(misplaced()) };
        // SAFETY: every bound buffer is alive and has a stride that fits. The guard keeps a shader within them, or
        // else whoever started the scene has promised it.
        unsafe { if dispatch.is_setup { frame.setup(kernel, grid) } else { frame.dispatch(kernel, grid) } }
            .map_err(|error| dispatch.place.blame(error))?;
        self.has_dispatched = true;
        Ok(())
    }

    fn primitive(&mut self, index: usize, frame: &mut Frame<'_>) -> Result<()> {
        let (outline, world) = (self.outline, self.world);
        let spec = &outline.file.primitives[index];
        if let Some(result) = spec.result().filter(|result| result.buffer == spec.source.buffer) {
            world.turns(result.half().of).turn_if_held();
        }
        let job = Job { spec, reading: outline.readings[index], world, instruments: self.instruments };
        let record = |recorder: &_| self.primitives.record(job, recorder);
        if spec.is_setup { frame.setup_pass(&spec.title, record) } else { frame.pass(&spec.title, record) }
            .map_err(|error| spec.place.blame(error))?;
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
        self.part_halves_for(program);
        let target =
            match into.map(|index| (self.image_targets.entry(index), self.world.images[index].newest())) {
                Some((Entry::Vacant(entry), image)) => Some(entry.insert(Target::of(image)?)),
                Some((Entry::Occupied(entry), image)) => {
                    let target = entry.into_mut();
                    target.switch_to(image)?;
                    Some(target)
                }
                None => self.target.as_deref_mut(),
            };
        let (Runnable::Draw(draw), Some(target)) = (&mut self.programs[program], target) else {
            return Err(misplaced());
        };
        // A picture must not depend on how many have been drawn.
        draw.set_serial(frame.recorder().step());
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
    for leaf in operations.all() {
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
