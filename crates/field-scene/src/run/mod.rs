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
mod reload;
mod series;
mod slots;
mod steering;
mod stepper;
mod transfer;
mod unseen_draws;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use field_frame::{Frame, Gpu, Picture, Target};
use field_guard::Guard;
use field_memory::Image;
use field_slot::Modules;

pub(crate) use checkpoint::Resumption;
pub use contents::Lane;
pub use reload::Reload;
pub(crate) use slots::stored_text;
pub use stepper::{Speed, Stepper};

use self::buffers::SceneBuffer;
use self::editing::Heard;
use self::executor::Executor;
use self::halves::Halves;
use self::programs::{Runnable, World};
use self::reload::Watcher;
use self::series::Series;
use crate::file::Stored;
use crate::instruments::Instruments;
use crate::plan::{Schedule, Writes};
use crate::{Loader, Notice, Outline, Result, Scene, Snapshots};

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
    /// What each writes, with how often its pipeline had been replaced when that was found.
    writes: Vec<Writes>,
    writes_found_at: Vec<u64>,
    /// Kept so that a step allocates nothing.
    counts: Vec<u32>,
    image_targets: HashMap<usize, Target>,
    series: Series,
    /// For reloading the scene file, and the thread that does so once it is asked to.
    loader: Loader,
    watcher: Option<Watcher>,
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
    pub fn allocate(mut self, gpu: &Gpu) -> Result<Allocated> {
        let (buffers, resumption) =
            (buffers::allocate(&self.outline, gpu, |_| None)?, self.resumption.take());
        let images = images::allocate(&self.outline, gpu, |_| None)?;
        let guard = self.loader.guard.unwrap_or_default().quiet().build(gpu);
        Ok(Allocated(self.build_around(buffers, images, guard, gpu)?, resumption))
    }

    fn build_around(
        self,
        buffers: Vec<SceneBuffer>,
        images: Vec<Halves<Image>>,
        guard: Guard,
        gpu: &Gpu,
    ) -> Result<Simulation> {
        let Self { outline, values, unbuilt, loader, notices, .. } = self;
        let world = Arc::new(World { buffers, images, values });
        let instruments = outline.file.instruments.build(gpu)?;
        let programs =
            programs::build(&outline, unbuilt, &world, &instruments, loader.guard.map(|_| &guard), gpu)?;
        let (setup, step) = (&outline.script.setup, &outline.script.step);
        let feeding = outline
            .file
            .instruments
            .0
            .iter()
            .map(|it| [setup, step].map(|part| outline.records_into(part, it.name())));
        let mut simulation = Simulation {
            set_up_with: setup
                .programs()
                .map(|pass| (pass, outline.programs[pass].modules.clone()))
                .collect(),
            feeding: feeding.collect(),
            heard: Heard::new(&outline),
            writes: outline.programs.iter().map(|plan| plan.writes.clone()).collect(),
            writes_found_at: vec![0; programs.len()],
            counts: Vec::new(),
            image_targets: HashMap::new(),
            series: Series::default(),
            loader,
            watcher: None,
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
        simulation.executor(0).rehearse()?;
        Ok(simulation)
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
        if self.is_resumed || self.has_stepped {
            // A reset that cannot be done must leave the state as it is.
            self.outline.check_init_files()?;
        }
        gpu.wait()?;
        self.collect_rows(gpu)?;
        self.guard.clear();
        self.start_afresh(gpu)
    }

    fn start_afresh(&mut self, gpu: &mut Gpu) -> Result<()> {
        let (outline, world) = (self.outline.clone(), self.world.clone());
        self.hold_snapshots(false);
        self.programs.iter_mut().for_each(|program| program.set_serial(0));
        (self.is_resumed, self.has_stepped, self.is_torn) = (false, false, true);
        let (memory, mut frame) = (gpu.memory().clone(), gpu.frame()?);
        memory.record_transfers(frame.recorder())?;
        self.executor(0).run(&outline.script.reset, &mut frame)?;
        frame.submit()?;
        gpu.wait()?;
        self.write_initial(gpu, |_| true)?;
        world.values.restart_clock();
        self.instruments.0.iter().try_for_each(|instrument| instrument.reset())?;
        gpu.set_steps(0);

        let mut mergers = executor::mergers_for(&outline.script.setup, &outline, &world, gpu)?;
        let mut frame = gpu.frame()?;
        Executor { mergers: Some(&mut mergers), ..self.executor(0) }.set_up(&mut frame)?;
        frame.submit()?;
        gpu.wait()?;
        self.is_torn = false;
        self.hold_snapshots(true);
        for (&pass, modules) in &mut self.set_up_with {
            self.programs[pass].editor().into_iter().for_each(|editor| *modules = editor.modules_in_use());
        }
        // Step 0 is about to replace what the setup recorded.
        let has_recorded = self.feeding.iter().any(|[by_setup, _]| *by_setup);
        self.setup_snapshots = has_recorded.then(|| self.instruments.read(gpu)).transpose()?;
        Ok(())
    }

    fn write_initial(&mut self, gpu: &mut Gpu, is_wanted: impl Fn(Stored) -> bool) -> Result<()> {
        let buffers = || self.world.buffers.iter().zip(self.outline.buffers());
        let address_of = |name: &str| {
            buffers().find(|(_, spec)| spec.name == name).map_or(0, |(it, _)| it.halves.newest().address())
        };
        let mut warnings = Vec::new();
        for (_, (buffer, spec)) in
            buffers().enumerate().filter(|&(index, _)| is_wanted(Stored::Buffer(index)))
        {
            warnings.extend(buffer.fill(gpu, |take| spec.read_init(address_of, take))?);
        }
        let images = self.world.images.iter().zip(self.outline.images()).enumerate();
        for (_, (halves, spec)) in images.filter(|&(index, _)| is_wanted(Stored::Image(index))) {
            warnings.extend(images::upload(halves.distinct(), gpu, |take| spec.read_init(take))?);
        }
        self.notices.extend(warnings.into_iter().map(Notice::from));
        Ok(())
    }

    /// Records one step into a frame of your own. A long `repeat` makes that several submissions.
    pub fn record_step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        let step = frame.step();
        self.notices.extend(self.world.values.check_step(step)?.map(Notice::from));
        if self.outline.script.step_has_loops {
            self.follow_edited_writes();
        }
        let mut executor = self.executor(step);
        let (recorded, has_dispatched) = (executor.step(frame), executor.has_dispatched);
        self.is_torn = recorded.is_err() && (self.is_torn || has_dispatched);
        self.has_stepped |= recorded.is_ok();
        recorded.map(|()| self.expect_row(step))
    }

    /// An edit can make a pass write a ping-pong that it only read, or the reverse.
    fn follow_edited_writes(&mut self) {
        for (index, (program, found_at)) in self.programs.iter().zip(&mut self.writes_found_at).enumerate() {
            let replaced = program.pipelines_replaced();
            if let Some(editor) =
                program.editor().filter(|_| std::mem::replace(found_at, replaced) != replaced)
            {
                let (Outline { programs, file, .. }, code) = (&*self.outline, editor.modules_in_use());
                self.writes[index] =
                    programs[index].writes_with(index, code.prepared(), file, &self.world.values);
            }
        }
    }

    /// Records the picture of the newest step into a frame of your own. The target can have any size.
    pub fn record_draws(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        self.world.values.set_picture_size(target.size());
        self.draws_had_asked |= self.has_stepped;
        let mut executor = Executor { target: Some(target), ..self.executor(0) };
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

    fn executor(&mut self, step: u64) -> Executor<'_> {
        let Self { outline, world, instruments, programs, writes, counts, image_targets, .. } = self;
        counts.clear();
        counts.extend(world.values.knobs.iter().map(|knob| knob.get().round() as u32));
        let schedule = Schedule { step, counts, writes };
        Executor {
            outline,
            world,
            instruments,
            programs,
            schedule,
            image_targets,
            target: None,
            mergers: None,
            has_dispatched: false,
        }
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
