//! A scene on a device. A [`Runner`] records steps and draws into frames that its caller submits, so the same one
//! serves a headless run and a window.

mod addresses;
mod binding;
mod buffers;
mod checkpoint;
mod clock;
mod effects;
mod identity;
mod instruments;
mod live;
mod merger;
mod plan;
mod planner;
mod pools;
mod programs;
mod slots;
mod stats;
mod stride;
mod transfer;
mod unseen_draws;

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use field_core::{Instrument, Submit};
use field_frame::{Draw, Frame, Gpu, Kernel, Target, Vertices};
use field_slot::Editor;

pub(crate) use buffers::size_text;
pub(crate) use instruments::{Instruments, Readings, STATS, Snapshots};
pub(crate) use live::Knob;
pub(crate) use plan::Plan;
pub(crate) use stats::stats_in;
pub(crate) use unseen_draws::UnseenDraws;

use self::live::Live;
use self::merger::Merger;
use self::programs::{Maker, World};
use crate::scene::{Place, Scene, suggest};
use crate::terminal;

pub(crate) struct Runner {
    plan: Plan,
    world: Arc<World>,
    instruments: Instruments,
    /// In the order of the scene's passes and draws.
    kernels: Vec<Kernel>,
    draws: Vec<Draw>,
    /// Whether the state comes from a checkpoint, and not from step 0.
    is_resumed: bool,
    /// Whether the stats have heard which smoothed values the draws ask for.
    draws_had_asked: bool,
    /// Whether there has been a step since the start or the checkpoint.
    has_stepped: bool,
    /// Whether a step or the setup has run only in part.
    is_torn: bool,
}

impl Runner {
    /// Allocates and compiles. Follow it with [`start`](Self::start) or [`resume`](Self::resume).
    pub(crate) fn new(plan: Plan, gpu: &Gpu) -> Result<Self> {
        let scene = &*plan.scene;
        let buffers = buffers::allocate(&scene.buffers, &plan.strides, gpu)?;
        let world = Arc::new(World { live: Live::new(scene, plan.clock, &plan.limits), buffers });
        let instruments = Instruments::new(&plan, gpu)?;
        let maker = Maker { scene, world: &world, instruments: &instruments, compiler: &plan.compiler, gpu };
        let kernels = scene.passes.iter().zip(&plan.passes).map(|(pass, plan)| maker.kernel(pass, plan));
        let kernels = kernels.collect::<Result<_>>()?;
        let draws = scene.draws.iter().zip(&plan.draws).map(|(draw, plan)| maker.draw(draw, plan));
        let draws = draws.collect::<Result<_>>()?;
        Ok(Self {
            plan,
            world,
            instruments,
            kernels,
            draws,
            is_resumed: false,
            draws_had_asked: false,
            has_stepped: false,
            is_torn: false,
        })
    }

    pub(crate) fn scene(&self) -> &Scene {
        &self.plan.scene
    }

    pub(crate) fn instruments(&self) -> &Instruments {
        &self.instruments
    }

    /// The simulated seconds at the start of a step.
    pub(crate) fn time(&self, step: u64) -> f64 {
        self.world.live.clock().time(step)
    }

    /// Whether an error has left the state between two passes of a step, or of the setup.
    pub(crate) fn is_torn(&self) -> bool {
        self.is_torn
    }

    /// Whether the state is that of the checkpoint it was resumed from, or a sound later one.
    pub(crate) fn continues_checkpoint(&self) -> bool {
        self.is_resumed && !self.is_torn
    }

    pub(crate) fn knobs(&self) -> &[Knob] {
        &self.world.live.knobs
    }

    /// The error suggests the nearest name.
    pub(crate) fn knob(&self, name: &str) -> Result<&Knob> {
        self.knobs().iter().find(|knob| knob.spec.name == name).with_context(|| {
            format!(
                "there is no knob `{name}`{}",
                suggest(name, self.knobs().iter().map(|knob| &*knob.spec.name))
            )
        })
    }

    /// The slots and reload reports of each pass and draw, under names such as `pass2` and `draw1`.
    pub(crate) fn editors(&self) -> impl Iterator<Item = (String, &Editor)> {
        let passes =
            (1..).zip(&self.kernels).map(|(number, kernel)| (format!("pass{number}"), kernel.editor()));
        let draws = (1..).zip(&self.draws).map(|(number, draw)| (format!("draw{number}"), draw.editor()));
        passes.chain(draws).filter_map(|(name, editor)| Some((name, editor?)))
    }

    /// Goes to step 0, or back to it: the buffers get their first contents and the setup passes run. Slots and knobs
    /// stay as they are.
    pub(crate) fn start(&mut self, gpu: &mut Gpu) -> Result<()> {
        let (scene, stored) = (&self.plan.scene, &self.world.buffers);
        if self.is_resumed || self.has_stepped {
            // A reset that cannot be done must leave the state as it is.
            scene.buffers.iter().try_for_each(|spec| spec.read_init(|_| Ok(())).map(drop))?;
        }
        (self.is_resumed, self.has_stepped, self.is_torn) = (false, false, true);
        let memory = gpu.memory().clone();
        gpu.submit_and_wait(&mut |recorder| {
            memory.record_transfers(recorder)?;
            stored.iter().for_each(|buffer| buffer.record_clear(recorder));
            Ok(())
        })?;
        stored.iter().zip(&scene.buffers).try_for_each(|(buffer, spec)| buffer.write_initial(spec, gpu))?;
        self.world.live.restart_clock();
        self.instruments.reset()?;
        gpu.set_steps(0);

        let mut mergers = Vec::new();
        for (index, (buffer, spec)) in stored.iter().zip(&scene.buffers).enumerate() {
            let mut passes = scene.passes.iter().zip(&self.plan.passes);
            if passes.any(|(pass, plan)| pass.once && plan.binds_both_halves(index)) {
                mergers.push((index, Merger::new(buffer, gpu).map_err(|error| spec.place.error(error))?));
            }
        }

        let mut frame = gpu.frame()?;
        let passes = scene.passes.iter().zip(&self.plan.passes).zip(&mut self.kernels);
        for ((pass, plan), kernel) in passes.filter(|((pass, _), _)| pass.once) {
            let mut merge = |frame: &mut Frame<'_>| {
                let mut needed = mergers.iter_mut().filter(|(index, _)| plan.binds_both_halves(*index));
                needed.try_for_each(|(_, merger)| merger.record(frame))
            };
            merge(&mut frame)?;
            // SAFETY: as in `step`.
            unsafe { frame.setup(kernel, programs::grid(pass.size, &self.instruments)) }
                .map_err(|error| at(&pass.size_place, error))?;
            merge(&mut frame)?;
            // The next setup pass is to see this one's births.
            self.instruments.pools.iter().try_for_each(|pool| pool.pool.end_step(frame.recorder()))?;
            for (index, buffer) in stored.iter().enumerate() {
                if plan.binds(index, true) != plan.binds(index, false) {
                    buffer.record_mirror(plan.binds(index, true), frame.recorder());
                }
            }
        }
        frame.submit()?;
        gpu.wait()?;
        self.is_torn = false;
        self.instruments.note_setup(gpu)
    }

    /// Records one step.
    pub(crate) fn step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        self.world.live.check_step(frame.step())?.iter().for_each(terminal::say);
        for (pass, kernel) in
            self.plan.scene.passes.iter().zip(&mut self.kernels).filter(|(pass, _)| !pass.once)
        {
            // SAFETY: every bound buffer is alive and has a stride that fits. That a shader stays within them is its
            // author's promise: running a scene is running its code.
            unsafe { frame.dispatch(kernel, programs::grid(pass.size, &self.instruments)) }
                .map_err(|error| at(&pass.size_place, error))?;
            self.is_torn = true;
        }
        (self.has_stepped, self.is_torn) = (true, false);
        frame.end_step()?;
        self.instruments.pools.iter().try_for_each(|pool| pool.ask_for_counters(frame.recorder()))
    }

    /// Records the picture of the newest step.
    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        self.world.live.set_picture_size(target.size());
        self.draws_had_asked |= self.has_stepped;
        let drawn = self.record_draws(frame, target);
        // Passes see the scene's own size, so that a window cannot change what they compute.
        self.world.live.set_picture_size(self.plan.scene.picture.size);
        // A frame knows which instruments passes feed only once it has seen them run.
        if !self.has_stepped {
            self.instruments.discard_draws(frame.step());
        }
        drawn
    }

    /// Submits the picture in a frame of its own, where it belongs to no step.
    pub(crate) fn redraw(&mut self, gpu: &mut Gpu, target: &mut Target) -> Result<()> {
        let mut frame = gpu.frame()?;
        self.draw(&mut frame, target)?;
        Ok(frame.submit()?)
    }

    /// Of the scene's size.
    pub(crate) fn new_target(&self, gpu: &Gpu) -> Result<Target> {
        let picture = &self.scene().picture;
        Target::new(gpu, picture.size).map_err(|error| match &picture.place {
            Some(place) => place.error(error),
            None => error.into(),
        })
    }

    fn record_draws(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        let scene = &self.plan.scene;
        let [red, green, blue] = scene.picture.background;
        frame.clear(target, [red, green, blue, 1.0])?;
        for (spec, draw) in scene.draws.iter().zip(&mut self.draws) {
            let count = match spec.over {
                Some(pool) => Vertices(spec.vertices).for_each(&self.instruments.pools[pool].pool),
                None => Vertices(spec.vertices).instances(spec.instances),
            };
            // SAFETY: as in `step`.
            unsafe { frame.draw(draw, target, count) }.map_err(|error| at(&spec.inputs.place, error))?;
        }
        Ok(())
    }

    /// The newest contents of a buffer as a `.npy` file, with one row an element.
    pub(crate) fn write_buffer(&self, buffer: &str, gpu: &mut Gpu, out: &mut dyn Write) -> Result<()> {
        let index = self.scene().buffer_index(buffer)?;
        self.world.buffers[index].write_newest(&self.scene().buffers[index], gpu, out)
    }
}

/// A failed device is no fault of the line that happened to notice.
fn at(place: &Place, error: field_core::Error) -> anyhow::Error {
    match error {
        field_core::Error::DeviceLost | field_core::Error::Timeout => error.into(),
        _ => place.error(error),
    }
}
