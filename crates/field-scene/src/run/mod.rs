//! A scene on a device.

mod buffers;
mod checkpoint;
mod contents;
mod editing;
mod executor;
mod faults;
mod halves;
mod images;
mod inspecting;
mod measuring;
mod merger;
mod primitives;
mod programs;
mod reload;
mod series;
mod slots;
mod start;
mod steering;
mod stepper;
mod transfer;
mod unseen_draws;
mod viewing;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use field_frame::{Frame, Gpu, Picture, StepClaim, Target};
use field_guard::Guard;
use field_inspect::{Inspection, Inspector};
use field_slot::Modules;

pub(crate) use checkpoint::Resumption;
pub use contents::Lane;
pub use reload::Reload;
pub(crate) use slots::stored_text;
pub use start::Allocated;
pub use stepper::{Speed, Stepper};
pub use viewing::AskedLines;

use self::editing::Heard;
use self::executor::Executor;
use self::primitives::Primitives;
use self::programs::{Runnable, World};
use self::reload::Watcher;
use self::series::Series;
use crate::instruments::Instruments;
use crate::plan::{Schedule, Writes};
use crate::{Loader, Notice, Outline, Result, Snapshots};

/// A scene that is running on a [`Gpu`]. It counts its steps with that `Gpu`'s counter, so a `Gpu` runs one at a time.
/// Pass the same one to every call.
pub struct Simulation {
    /// It has one once it has been started.
    claim: Option<StepClaim>,
    outline: Arc<Outline>,
    world: Arc<World>,
    instruments: Instruments,
    /// Even a run without checks has one, which keeps the faults of its checkpoint.
    guard: Guard,
    inspector: Inspector,
    /// In the order of the outline's programs.
    programs: Vec<Runnable>,
    /// What each writes, with how often its pipeline had been replaced when that was found.
    writes: Vec<Writes>,
    writes_found_at: Vec<u64>,
    primitives: Primitives,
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
    setup_inspection: Option<Inspection>,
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

    /// Records one step into a frame of your own. A long `repeat` makes that several submissions.
    pub fn record_step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        let step = frame.step();
        self.notices.extend(self.world.values.check_step(step)?.map(Notice::from));
        self.follow_edited_writes();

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
        let Self { outline, world, instruments, programs, primitives, writes, counts, image_targets, .. } =
            self;
        counts.clear();
        counts.extend(world.values.knobs.iter().map(|knob| knob.get().round() as u32));
        let schedule = Schedule { step, counts, writes };
        Executor {
            outline,
            world,
            instruments,
            programs,
            primitives,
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
