//! A scene on a device.

mod buffers;
mod checkpoint;
mod contents;
mod editing;
mod executor;
mod faults;
mod halves;
mod images;
mod measuring;
mod merger;
mod programs;
mod slots;
mod stepper;
mod transfer;
mod unseen_draws;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use field_frame::{Frame, Gpu, Picture, Target};
use field_guard::Guard;
use field_slot::Modules;

pub(crate) use checkpoint::Resumption;
pub use contents::Lane;
pub(crate) use slots::stored_text;
pub use stepper::{Speed, Stepper};

use self::editing::Heard;
use self::executor::Executor;
use self::programs::{Runnable, World};
use crate::instruments::Instruments;
use crate::{Notice, Outline, Result, Scene, Snapshots};

/// A scene that is running on a [`Gpu`]. It counts its steps with that `Gpu`'s counter, so give each simulation its own,
/// and pass the same one to every call.
pub struct Simulation {
    outline: Arc<Outline>,
    world: Arc<World>,
    instruments: Instruments,
    /// Even a run without checks has one, which keeps the faults of its checkpoint.
    guard: Guard,
    /// In the order of the outline's programs.
    programs: Vec<Runnable>,
    /// The code that each setup pass ran, by program. It takes a save with the others, but does not run again.
    set_up_with: HashMap<usize, Modules>,
    /// What the setup passes recorded, if any do.
    setup_snapshots: Option<Snapshots>,
    /// By instrument: whether setup passes record into it, and whether steps do.
    feeding: Vec<[bool; 2]>,
    notices: Vec<Notice>,
    heard: Heard,
    /// Whether the state comes from a checkpoint, and not from step 0.
    is_resumed: bool,
    /// Whether the stats have heard which smoothed values the draws ask for.
    draws_had_asked: bool,
    /// Whether there has been a step since the start or the checkpoint.
    has_stepped: bool,
    /// Whether a step or the setup has run only in part.
    is_torn: bool,
}

/// A scene that has its buffers and pipelines, and of which nothing has run yet.
pub struct Allocated(Simulation, Option<Resumption>);

impl Scene {
    /// Puts the scene on a device, and runs its setup passes or restores its checkpoint.
    ///
    /// # Safety
    /// As for [`Allocated::start`].
    pub unsafe fn start(self, gpu: &mut Gpu) -> Result<Simulation> {
        // SAFETY: the caller's promise.
        unsafe { self.allocate(gpu)?.start(gpu) }
    }

    /// The first half of [`start`](Self::start), which finds out whether the device can run the scene.
    pub fn allocate(self, gpu: &Gpu) -> Result<Allocated> {
        let Self { outline, values, unbuilt, guard: checks, resumption, notices } = self;
        let buffers = buffers::allocate(&outline, gpu)?;
        let images =
            outline.images().iter().map(|spec| images::allocate(spec, gpu)).collect::<Result<_>>()?;
        let world = Arc::new(World { buffers, images, values });
        let instruments = outline.file.instruments.build(gpu)?;
        let guard = checks.unwrap_or_default().quiet().build(gpu);
        let programs = programs::build(&outline, unbuilt, &world, &instruments, checks.map(|_| &guard), gpu)?;
        let (setup, step) = (&outline.script.setup, &outline.script.step);
        let feeding = outline
            .file
            .instruments
            .0
            .iter()
            .map(|it| [setup, step].map(|part| outline.records_into(part, it.name())));
        let simulation = Simulation {
            set_up_with: setup
                .programs()
                .map(|pass| (pass, outline.programs[pass].modules.clone()))
                .collect(),
            feeding: feeding.collect(),
            heard: Heard::new(&outline),
            outline,
            world,
            instruments,
            guard,
            programs,
            setup_snapshots: None,
            notices,
            is_resumed: false,
            draws_had_asked: false,
            has_stepped: false,
            is_torn: false,
        };
        Ok(Allocated(simulation, resumption))
    }
}

impl Allocated {
    /// What the scene consists of.
    pub fn outline(&self) -> &Outline {
        &self.0.outline
    }

    /// Runs the setup passes, or restores the checkpoint.
    ///
    /// # Safety
    /// A shader that runs without the guard, because that was turned off or could not be applied, touches only the
    /// scene's buffers, within their bounds. That goes for what is later typed into its slots or saved to its files too.
    pub unsafe fn start(self, gpu: &mut Gpu) -> Result<Simulation> {
        let Self(mut simulation, resumption) = self;
        match resumption {
            Some(mut from) => simulation.resume(&mut from, gpu).map_err(crate::Error::in_resuming)?,
            None => simulation.reset(gpu)?,
        }
        Ok(simulation)
    }
}

impl Simulation {
    /// What the scene consists of.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The simulated seconds at the start of a step. The steps done so far are [`Gpu::steps`].
    pub fn time(&self, step: u64) -> f64 {
        self.world.values.clock().time(step)
    }

    /// Whether an error has left the state between two passes of a step, or of the setup.
    pub fn is_torn(&self) -> bool {
        self.is_torn
    }

    /// Whether the state is that of the checkpoint it was resumed from, or a sound later one.
    pub fn continues_checkpoint(&self) -> bool {
        self.is_resumed && !self.is_torn
    }

    /// Runs this many steps, and waits for them. A [`Stepper`] does the same in pieces.
    pub fn step(&mut self, gpu: &mut Gpu, steps: u64) -> Result<()> {
        let mut stepper = Stepper::new(self, gpu, steps)?;
        while stepper.submit(self, gpu, u64::MAX, || false)? {}
        stepper.finish(gpu)
    }

    /// Draws the newest step, and waits for the picture.
    pub fn picture(&mut self, gpu: &mut Gpu) -> Result<Picture> {
        let mut target = self.outline.new_target(gpu)?;
        self.redraw(gpu, &mut target)?;
        Ok(target.read(gpu)?)
    }

    /// Goes back to step 0: the buffers and images get their first contents and the setup passes run. Slots and knobs stay as they
    /// are.
    pub fn reset(&mut self, gpu: &mut Gpu) -> Result<()> {
        let (outline, world) = (self.outline.clone(), self.world.clone());
        if self.is_resumed || self.has_stepped {
            // A reset that cannot be done must leave the state as it is.
            outline.check_init_files()?;
        }
        (self.is_resumed, self.has_stepped, self.is_torn) = (false, false, true);
        let (memory, mut frame) = (gpu.memory().clone(), gpu.frame()?);
        memory.record_transfers(frame.recorder())?;
        self.executor().run(&outline.script.reset, &mut frame)?;
        frame.submit()?;
        gpu.wait()?;
        self.write_initial(gpu)?;
        world.values.restart_clock();
        self.instruments.0.iter().try_for_each(|instrument| instrument.reset())?;
        self.guard.clear();
        gpu.set_steps(0);

        let mut mergers = executor::mergers_for(&outline.script.setup, &outline, &world, gpu)?;
        let mut frame = gpu.frame()?;
        Executor { mergers: Some(&mut mergers), ..self.executor() }.run(&outline.script.setup, &mut frame)?;
        frame.submit()?;
        gpu.wait()?;
        self.is_torn = false;
        for (&pass, modules) in &mut self.set_up_with {
            self.programs[pass].editor().into_iter().for_each(|editor| *modules = editor.modules_in_use());
        }
        // Step 0 is about to replace what the setup recorded.
        let has_recorded = self.feeding.iter().any(|[by_setup, _]| *by_setup);
        self.setup_snapshots = has_recorded.then(|| self.instruments.read(gpu)).transpose()?;
        Ok(())
    }

    fn write_initial(&mut self, gpu: &mut Gpu) -> Result<()> {
        let buffers = || self.world.buffers.iter().zip(self.outline.buffers());
        let address_of = |name: &str| {
            buffers()
                .find(|(_, spec)| spec.name == name)
                .map_or(0, |(it, _)| it.halves.at(false, 0).address())
        };
        let mut warnings = Vec::new();
        for (buffer, spec) in buffers() {
            warnings.extend(buffer.fill(gpu, |take| spec.read_init(address_of, take))?);
        }
        for (halves, spec) in self.world.images.iter().zip(self.outline.images()) {
            warnings.extend(images::upload(halves.distinct(), gpu, |take| spec.read_init(take))?);
        }
        self.notices.extend(warnings.into_iter().map(Notice::from));
        Ok(())
    }

    /// Records one step into a frame of your own.
    pub fn record_step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        self.notices.extend(self.world.values.check_step(frame.step())?.map(Notice::from));
        let mut executor = self.executor();
        let (recorded, has_dispatched) =
            (executor.run(&executor.outline.script.step, frame), executor.has_dispatched);
        self.is_torn = recorded.is_err() && (self.is_torn || has_dispatched);
        self.has_stepped |= recorded.is_ok();
        recorded
    }

    /// Records the picture of the newest step into a frame of your own. The target can have any size.
    pub fn record_draws(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        self.world.values.set_picture_size(target.size());
        self.draws_had_asked |= self.has_stepped;
        let mut executor = Executor { target: Some(target), ..self.executor() };
        let drawn = executor.run(&executor.outline.script.picture, frame);
        // Passes see the scene's own size, so that a window cannot change what they compute.
        self.world.values.set_picture_size(self.outline.file.picture.size);
        // A frame knows which instruments passes feed only once it has seen them run.
        for (running, &[by_setup, by_steps]) in self.instruments.0.iter().zip(&self.feeding) {
            if !self.has_stepped && (by_steps || (by_setup && frame.step() == 0)) {
                running.instrument().discard_step();
            }
        }
        drawn
    }

    /// Submits the picture in a frame of its own, where it belongs to no step.
    pub fn redraw(&mut self, gpu: &mut Gpu, target: &mut Target) -> Result<()> {
        let mut frame = gpu.frame()?;
        self.record_draws(&mut frame, target)?;
        Ok(frame.submit()?)
    }

    fn executor(&mut self) -> Executor<'_> {
        let Self { outline, world, instruments, programs, .. } = self;
        Executor { outline, world, instruments, programs, target: None, mergers: None, has_dispatched: false }
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("name", &self.outline.name()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Allocated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Allocated").field(&self.0).finish()
    }
}
