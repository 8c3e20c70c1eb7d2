//! Puts a scene on a device, and brings it to step 0.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use field_frame::Gpu;
use field_guard::Guard;
use field_inspect::Inspector;
use field_memory::Image;

use super::buffers::{self, SceneBuffer};
use super::editing::Heard;
use super::executor::{self, Executor};
use super::halves::Halves;
use super::primitives::Primitives;
use super::programs::{self, World};
use super::series::Series;
use super::{Resumption, Simulation, images};
use crate::file::Stored;
use crate::instruments::SceneGrid;
use crate::{Error, Notice, Outline, Result, Scene};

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
    #[doc(hidden)]
    pub fn allocate(mut self, gpu: &Gpu) -> Result<Allocated> {
        let (buffers, resumption) =
            (buffers::allocate(&self.outline, gpu, |_| None)?, self.resumption.take());
        let images = images::allocate(&self.outline, gpu, |_| None)?;
        let guard = self.loader.guard.unwrap_or_default().quiet().build(gpu);
        let inspector = Inspector::of(gpu, self.loader.resolved.selection.clone());
        inspector.follow(self.loader.targets.followed);
        Ok(Allocated(self.build_around(buffers, images, (guard, inspector), gpu)?, resumption))
    }

    pub(super) fn build_around(
        self,
        buffers: Vec<SceneBuffer>,
        images: Vec<Halves<Image>>,
        (guard, inspector): (Guard, Inspector),
        gpu: &Gpu,
    ) -> Result<Simulation> {
        let Self { outline, values, unbuilt, loader, notices, .. } = self;
        let world = Arc::new(World { buffers, images, values });
        let instruments = outline.file.instruments.build(gpu)?;
        let programs = programs::build(
            &outline,
            unbuilt,
            &world,
            &instruments,
            (loader.guard.map(|_| &guard), &inspector),
            gpu,
        )?;
        if loader.watches_grids {
            instruments.of::<SceneGrid>().for_each(SceneGrid::start_watching);
        }
        let (setup, step) = (&outline.script.setup, &outline.script.step);
        let feeding = outline
            .file
            .instruments
            .0
            .iter()
            .map(|it| [setup, step].map(|part| outline.records_into(part, it.name())));
        let mut simulation = Simulation {
            claim: None,
            primitives: Primitives::new(&outline, gpu)?,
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
            inspector,
            programs,
            setup_snapshots: None,
            setup_inspection: None,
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

    /// Runs the setup passes, or restores the checkpoint. It fails while another simulation is on this `Gpu`.
    ///
    /// # Safety
    /// A shader that runs without the guard, because that was turned off or could not be applied, touches only the
    /// scene's buffers, within their bounds. That goes for what is later typed into its slots or saved to its files too.
    pub unsafe fn start(self, gpu: &mut Gpu) -> Result<Simulation> {
        let Self(mut simulation, resumption) = self;
        let in_use = "this `Gpu` already runs a simulation, whose steps it counts; drop that one first, or make another `Gpu`";
        simulation.claim = Some(gpu.claim_steps().ok_or_else(|| Error::invalid(in_use))?);
        match resumption {
            Some(mut from) => simulation.resume(&mut from, gpu).map_err(Error::in_resuming)?,
            None => simulation.reset(gpu)?,
        }
        Ok(simulation)
    }
}

impl Simulation {
    /// Goes back to step 0: the buffers and images get their first contents and the setup passes run. Slots and knobs stay as they
    /// are.
    pub fn reset(&mut self, gpu: &mut Gpu) -> Result<()> {
        if self.is_resumed || self.has_stepped {
            // A reset that cannot be done must leave the state as it is.
            self.outline.check_init_files()?;
        }
        gpu.wait()?;
        self.collect_rows(gpu)?;
        self.guard.reset();
        self.start_afresh(gpu)
    }

    pub(super) fn start_afresh(&mut self, gpu: &mut Gpu) -> Result<()> {
        let (outline, world) = (self.outline.clone(), self.world.clone());
        self.hold_snapshots(false);
        self.inspector.reset();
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
        self.keep_setup_inspection(gpu)
    }

    pub(super) fn write_initial(&mut self, gpu: &mut Gpu, is_wanted: impl Fn(Stored) -> bool) -> Result<()> {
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
}

impl fmt::Debug for Allocated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Allocated").field(&self.0).finish()
    }
}
