//! A scene on a device. A [`Runner`] records steps and draws into frames that its caller submits, so the same one
//! serves a headless run and a window.

mod binding;
mod buffers;
mod checkpoint;
mod identity;
mod instruments;
mod live;
mod merger;
mod plan;
mod pools;
mod programs;
mod stride;

use std::sync::Arc;

use anyhow::{Context, Result};
use field_checkpoint::Array;
use field_core::{Instrument, Submit};
use field_frame::{Draw, Frame, Gpu, Kernel, Target, Vertices};
use field_slot::Editor;

pub(crate) use instruments::{Instruments, Readings, STATS, Snapshots};
pub(crate) use live::Knob;
pub(crate) use plan::Plan;

use self::live::Live;
use self::merger::Merger;
use self::programs::{Maker, World};
use crate::scene::{Place, Scene, suggest};

pub(crate) struct Runner {
    plan: Plan,
    world: Arc<World>,
    instruments: Instruments,
    /// In the order of the scene's passes and draws.
    kernels: Vec<Kernel>,
    draws: Vec<Draw>,
}

impl Runner {
    /// Allocates and compiles. Follow it with [`start`](Self::start) or [`resume`](Self::resume).
    pub(crate) fn new(plan: Plan, gpu: &Gpu) -> Result<Self> {
        let scene = &*plan.scene;
        let buffers = buffers::allocate(&scene.buffers, &plan.strides, gpu)?;
        let world = Arc::new(World { live: Live::new(scene, &plan.knob_limits), buffers });
        let instruments = Instruments::new(&plan, gpu)?;
        let maker = Maker { scene, world: &world, instruments: &instruments, gpu };
        let kernels = scene.passes.iter().zip(&plan.passes).map(|(pass, plan)| maker.kernel(pass, plan));
        let kernels = kernels.collect::<Result<_>>()?;
        let draws = scene.draws.iter().zip(&plan.draws).map(|(draw, plan)| maker.draw(draw, plan));
        let draws = draws.collect::<Result<_>>()?;
        Ok(Self { plan, world, instruments, kernels, draws })
    }

    pub(crate) fn scene(&self) -> &Scene {
        &self.plan.scene
    }

    pub(crate) fn instruments(&self) -> &Instruments {
        &self.instruments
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
        let memory = gpu.memory().clone();
        gpu.submit_and_wait(&mut |recorder| {
            memory.record_transfers(recorder)?;
            stored.iter().for_each(|buffer| buffer.record_clear(recorder));
            Ok(())
        })?;
        stored.iter().zip(&scene.buffers).try_for_each(|(buffer, spec)| buffer.write_initial(spec))?;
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
        self.instruments.note_setup(gpu)
    }

    /// Records one step.
    pub(crate) fn step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        for (pass, kernel) in
            self.plan.scene.passes.iter().zip(&mut self.kernels).filter(|(pass, _)| !pass.once)
        {
            // SAFETY: every bound buffer is alive and has a stride that fits. That a shader stays within them is its
            // author's promise: running a scene is running its code.
            unsafe { frame.dispatch(kernel, programs::grid(pass.size, &self.instruments)) }
                .map_err(|error| at(&pass.size_place, error))?;
        }
        frame.end_step()?;
        self.instruments.pools.iter().try_for_each(|pool| pool.ask_for_counters(frame.recorder()))
    }

    /// Records the picture of the newest step.
    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        self.world.live.set_picture_size(target.size());
        let drawn = self.record_draws(frame, target);
        // Passes see the scene's own size, so that a window cannot change what they compute.
        self.world.live.set_picture_size(self.plan.scene.picture.size);
        drawn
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

    /// The newest contents of a buffer, with one row an element.
    pub(crate) fn read(&self, buffer: &str, gpu: &mut Gpu) -> Result<Array> {
        let index = self.scene().buffer_index(buffer)?;
        self.world.buffers[index].read(&self.scene().buffers[index], gpu)
    }
}

/// A failed device is no fault of the line that happened to notice.
fn at(place: &Place, error: field_core::Error) -> anyhow::Error {
    match error {
        field_core::Error::DeviceLost | field_core::Error::Timeout => error.into(),
        _ => place.error(error),
    }
}
