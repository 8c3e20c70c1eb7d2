//! What a run writes as it goes. Other threads do the writing, and the simulation waits if they fall behind.

mod crew;
mod ffmpeg;
mod numbered_files;
mod series;
mod video;
mod worker;

use std::collections::VecDeque;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use field_frame::{Gpu, Picture, PictureReadback, Target};
use field_scene::{Outline, Reload, Row, Simulation};

use self::crew::Crew;
use self::numbered_files::NumberedFiles;
use self::series::SeriesFile;
use self::worker::Worker;
use super::files;
use super::intervals::{is_numbered, numbered};
use super::lineage::Lineage;
use super::plots::Plots;
use crate::args::{Periodic, Run};

/// Of the rows of one submission each.
const WAITING_BATCHES: usize = 4;

pub(crate) struct Journal<'a> {
    options: &'a Run,
    crew: Crew,
    numbered_files: NumberedFiles,
    series: Option<Worker<Vec<Row>, Plots>>,
    video: Option<Worker<Arc<Picture>>>,
    target: Option<Target>,
    /// Each with the steps done when it was drawn.
    pictures: VecDeque<(u64, PictureReadback)>,
    /// The steps done at the last look.
    steps: u64,
    /// How often each kind has been written, in the order of `Periodic::ALL`.
    counts: [u64; Periodic::ALL.len()],
    lineage: Lineage,
}

/// What the outputs at the end need to know of it.
#[derive(Default)]
pub(crate) struct Closed {
    pub(super) plots: Option<Plots>,
    pub(super) written: Vec<String>,
    pub(super) failures: Vec<String>,
    pub(super) lineage: Lineage,
}

impl<'a> Journal<'a> {
    /// Fails if something could not be written, and then has changed no file.
    pub(super) fn open(
        options: &'a Run,
        lineage: Lineage,
        simulation: &mut Simulation,
        gpu: &Gpu,
    ) -> Result<Self> {
        let (scene, resumed) = (simulation.outline(), options.resume.is_some().then(|| gpu.steps()));
        // Beside a checkpoint that is there, the user may have meant to resume.
        let may_have_checkpoint =
            options.checkpoint.as_deref().is_some_and(|path| path.is_file() || is_numbered(path));
        let keeps_old = resumed.is_some() || may_have_checkpoint;
        let video = options
            .video
            .as_ref()
            .map(|name| video::start(name, scene.picture_size(), options.fps, keeps_old));
        let video = video.transpose()?;
        let series = options.series.as_ref().map(|path| {
            let quantiles = &options.quantiles;
            let mut file = SeriesFile::open(path, scene.columns(quantiles), quantiles, resumed, keeps_old)?;
            file.tell_of_gap(options.interval(Periodic::Series).map_or(1, NonZero::get));
            Worker::start(WAITING_BATCHES, move |mut batches| {
                batches.try_for_each(|rows: Vec<Row>| file.add(&rows)).and_then(|()| file.finish())
            })
        });
        let series = series.transpose()?;
        let draws = [Periodic::Png, Periodic::Video].into_iter().any(|kind| options.interval(kind).is_some());
        if draws && scene.pictures_change_the_state() {
            crate::terminal::say(
                "note: this scene's draws change its state, so each picture counts, as it does in a window",
            );
        }
        simulation.keep_rows(options.interval(Periodic::Series));
        Ok(Self {
            options,
            crew: Crew::new(),
            numbered_files: NumberedFiles::new(keeps_old),
            series,
            video,
            target: None,
            pictures: VecDeque::new(),
            steps: gpu.steps(),
            counts: Default::default(),
            lineage,
        })
    }

    /// How many steps can run before [`follow`](Self::follow) must be called.
    pub(crate) fn steps_until_due(&self, scene: &Outline, steps: u64) -> u64 {
        // Rows are kept for us, unless they need a picture.
        let needs_a_stop = |kind| kind != Periodic::Series || scene.measures_the_picture();
        let intervals = Periodic::ALL
            .into_iter()
            .filter_map(|kind| self.options.interval(kind).filter(|_| needs_a_stop(kind)));
        intervals.map(|interval| interval.get() - steps % interval).min().unwrap_or(u64::MAX)
    }

    /// Writes what is due, and passes on what has arrived. Call it after each submission.
    pub(crate) fn follow(&mut self, simulation: &mut Simulation, gpu: &mut Gpu) -> Result<()> {
        let (options, steps) = (self.options, gpu.steps());
        let has_moved = std::mem::replace(&mut self.steps, steps) != steps && steps > 0;
        let is_due = |kind| has_moved && self::is_due(options, kind, steps);
        if is_due(Periodic::Save) {
            for (name, path) in options.save.iter().filter(|(_, path)| is_numbered(path)) {
                self.crew.stream(self.numbered_files.make_way(path, steps)?, false, &mut |out| {
                    files::save(simulation, gpu, name, path, out)
                })?;
            }
            self.counts[Periodic::Save as usize] += 1;
        }
        let is_wanted = is_due(Periodic::Png) || is_due(Periodic::Video);
        if is_wanted || (is_due(Periodic::Series) && simulation.outline().measures_the_picture()) {
            self.draw(simulation, gpu, is_wanted)?;
        }
        self.pass_on(simulation, gpu)?;
        match &options.checkpoint {
            Some(path) if is_due(Periodic::Checkpoint) => self.write_checkpoint(path, simulation, gpu),
            _ => Ok(()),
        }
    }

    /// Takes a saved scene file, unless the run's outputs could not be had from it.
    pub(crate) fn follow_file(
        &mut self,
        simulation: &mut Simulation,
        gpu: &mut Gpu,
    ) -> Result<Option<Reload>> {
        let size = simulation.outline().picture_size();
        let check = |scene: &Outline| {
            let keeps_size = self.video.is_none() || scene.picture_size() == size;
            ensure!(keeps_size, "--video: the picture's size cannot change within a video");
            files::check_names(self.options, scene).map(drop)
        };
        let reload = simulation.follow_file(gpu, |scene| check(scene).map_err(|why| format!("{why:#}")))?;
        if reload.as_ref().is_some_and(|reload| !reload.lost.is_empty()) {
            self.lineage = Lineage::default();
        }
        Ok(reload)
    }

    /// The simulation is going back to step 0. The files so far are finished first, since their names will come again.
    pub(crate) fn start_again(&mut self, gpu: &mut Gpu) -> Result<()> {
        (self.steps, self.lineage) = (0, Lineage::default());
        gpu.wait()?;
        self.pass_on_pictures()?;
        self.numbered_files.keeps_old = true;
        self.crew.catch_up()
    }

    /// Writes all that is under way, as far as the device still gives it.
    pub(crate) fn close(mut self, simulation: &mut Simulation, gpu: &mut Gpu) -> Closed {
        let mut closed = Closed { lineage: self.lineage.clone(), ..Closed::default() };
        // A lost device is reported by the run.
        let passed = if gpu.wait().is_ok() { self.pass_on(simulation, gpu) } else { Ok(()) };
        simulation.keep_rows(None);
        let video = self.video.as_mut().map_or(Ok(None), Worker::finish);
        let series = self.series.as_mut().map_or(Ok(None), Worker::finish);
        let files = self.crew.finish();
        let options = self.options;
        let mut tell = |kind: Periodic, path: Option<&Path>, unit: &str, is_whole: bool| {
            let count = self.counts[kind as usize];
            match path.map(Path::display).filter(|_| is_whole) {
                Some(path) if count == 0 && kind != Periodic::Series => crate::terminal::say(format_args!(
                    "warning: no step of this run was due for --{}, so {path} was not written",
                    kind.name()
                )),
                Some(path) => closed
                    .written
                    .push(format!("{path} ({count} {unit}{})", if count == 1 { "" } else { "s" })),
                None => {}
            }
        };
        let are_files_whole = matches!(files, Ok(true));
        for path in options.save.iter().map(|(_, path)| &**path).filter(|path| is_numbered(path)) {
            tell(Periodic::Save, Some(path), "file", are_files_whole);
        }
        tell(Periodic::Png, options.png.as_deref().filter(|path| is_numbered(path)), "file", are_files_whole);
        let checkpoints = options.checkpoint.as_deref().filter(|path| is_numbered(path));
        let has_some = self.counts[Periodic::Checkpoint as usize] > 0;
        tell(Periodic::Checkpoint, checkpoints.filter(|_| has_some), "file", are_files_whole);
        tell(Periodic::Video, options.video.as_deref(), "frame", matches!(video, Ok(Some(()))));
        tell(Periodic::Series, options.series.as_deref(), "row", matches!(series, Ok(Some(_))));
        if !are_files_whole {
            closed.lineage.forget_written();
        }
        let outcomes = [passed, files.map(drop), video.map(drop), series.map(|plots| closed.plots = plots)];
        closed
            .failures
            .extend(outcomes.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")));
        closed
    }

    fn draw(&mut self, simulation: &mut Simulation, gpu: &mut Gpu, is_wanted: bool) -> Result<()> {
        let target = super::target_for(simulation.outline(), self.target.take(), gpu)?;
        let target = self.target.insert(target);
        let mut frame = gpu.frame()?;
        frame.leave_untimed();
        simulation.record_draws(&mut frame, target)?;
        if is_wanted {
            self.pictures.push_back((self.steps, target.read_async(frame.recorder())?));
        }
        Ok(frame.submit()?)
    }

    fn pass_on(&mut self, simulation: &mut Simulation, gpu: &Gpu) -> Result<()> {
        if let Some(series) = &mut self.series {
            let rows = simulation.take_rows(gpu)?;
            self.counts[Periodic::Series as usize] += rows.len() as u64;
            if !rows.is_empty() {
                series.send(rows)?;
            }
        }
        self.pass_on_pictures()
    }

    fn pass_on_pictures(&mut self) -> Result<()> {
        while let Some(&(steps, ref pending)) = self.pictures.front()
            && let Some(picture) = pending.poll()?.map(Arc::new)
        {
            self.pictures.pop_front();
            if let Some(path) =
                self.options.png.as_ref().filter(|_| is_due(self.options, Periodic::Png, steps))
            {
                self.crew.write_png(self.numbered_files.make_way(path, steps)?, picture.clone())?;
                self.counts[Periodic::Png as usize] += 1;
            }
            if let Some(video) = self.video.as_mut().filter(|_| is_due(self.options, Periodic::Video, steps))
            {
                video.send(picture)?;
                self.counts[Periodic::Video as usize] += 1;
            }
        }
        Ok(())
    }

    /// The rows and the files up to here are written first, so that a run which is killed resumes without a gap.
    fn write_checkpoint(&mut self, path: &Path, simulation: &mut Simulation, gpu: &mut Gpu) -> Result<()> {
        gpu.wait()?;
        self.pass_on(simulation, gpu)?;
        self.series.iter_mut().try_for_each(Worker::catch_up)?;
        self.crew.catch_up()?;
        let path = numbered(path, self.steps);
        let keeps_old = !self.lineage.includes(&path);
        self.crew.stream(path.clone(), keeps_old, &mut |out| simulation.export_checkpoint(gpu, out))?;
        self.lineage.add(&path);
        self.counts[Periodic::Checkpoint as usize] += 1;

        Ok(())
    }
}

fn is_due(options: &Run, kind: Periodic, steps: u64) -> bool {
    options.interval(kind).is_some_and(|interval| steps % interval == 0)
}
