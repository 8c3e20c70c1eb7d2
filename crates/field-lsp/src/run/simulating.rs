//! The run's own thread: it steps at a window's pace, and tells the server what it finds.

use std::path::Path;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TryRecvError};
use field_frame::{Gpu, Target};
use field_scene::{Error, Loader, Notice, Result, Simulation, Stepper, Unsaved};
use lsp_types::MessageType;

use super::watch::{Watch, is_open};
use super::{News, REFRESH_EVERY};

const FRAME: Duration = Duration::from_micros(1_000_000 / 60);

/// The run's ties to the server.
pub(super) struct Link {
    /// What the loader reads.
    pub(super) unsaved: Unsaved,
    pub(super) news: Sender<News>,
    /// The run ends when its sender is dropped.
    pub(super) stop: Receiver<()>,
}

struct Running<'a> {
    simulation: Simulation,
    stepper: Stepper,
    /// Nobody sees the picture, but the draws' lines have values and faults too.
    picture: Option<Target>,
    watch: Watch,
    gpu: Gpu,
    link: &'a Link,
}

pub(super) fn run(scene: &Path, loader: &Loader, link: &Link) {
    let ending = match Running::start(scene, loader, link) {
        Ok(running) => running.and_then(|mut it| it.go_on().err()).map(|why| ("Had to stop", why)),
        Err(why) => Some(("Cannot run", why)),
    };
    if let Some((what, why)) = ending {
        link.tell(News::Failed(format!("{what} {}: {}", scene.display(), brief(&why))));
    }
}

/// An editor shows a message in a line or two, so this leaves out the excerpts.
fn brief(error: &Error) -> String {
    let all = error.to_diagnostics();
    let parts = all.iter().take(2).map(|found| match (Path::new(found.file()).file_name(), found.line()) {
        (Some(file), Some(line)) => format!("{}:{line}: {}", file.display(), found.message()),
        _ => found.message().to_owned(),
    });
    Vec::from_iter(parts).join("; ")
}

impl Link {
    fn is_stopped(&self) -> bool {
        self.stop.try_recv() == Err(TryRecvError::Disconnected)
    }

    fn tell(&self, news: News) {
        // If the server has stopped listening, `stop` says so next.
        let _ = self.news.send(news);
    }
}

impl<'a> Running<'a> {
    /// `None` if it was stopped first.
    fn start(scene: &Path, loader: &Loader, link: &'a Link) -> Result<Option<Self>> {
        let mut loaded = loader.load(scene)?;
        // The check has shown the notices, and the watch will give the notes.
        loaded.take_notices();
        loaded.inspect_what_fits(|source| is_open(source, &link.unsaved));
        if link.is_stopped() {
            return Ok(None);
        }
        let mut gpu = Gpu::builder().without_warm_up().build()?;
        // SAFETY: the caller of `serve` has promised this for each scene that the user runs.
        let mut simulation = unsafe { loaded.start(&mut gpu) }?;
        let (stepper, watch) =
            (Stepper::new(&simulation, &mut gpu, u64::MAX)?, Watch::new(&simulation, link.unsaved.clone()));
        let device = &gpu.device().properties().name;
        link.tell(News::Message(MessageType::INFO, format!("Running {} on {device}", scene.display())));
        for notice in simulation.take_notices() {
            match notice {
                Notice::Remark { .. } => link.tell(News::Message(MessageType::WARNING, notice.to_string())),
                other => link.tell(News::Log(other.to_string())),
            }
        }
        Ok(Some(Self { simulation, stepper, picture: None, watch, gpu, link }))
    }

    fn go_on(&mut self) -> Result<()> {
        let (mut next_frame, mut next_refresh) = (Instant::now(), Instant::now());
        while self.link.stop.recv_deadline(next_frame) == Err(RecvTimeoutError::Timeout) {
            next_frame = Instant::now().max(next_frame + FRAME);
            self.follow_scene_file()?;
            self.step_a_frame(next_refresh)?;
            if Instant::now() >= next_refresh {
                self.report()?;
                next_refresh = Instant::now() + REFRESH_EVERY;
            }
        }
        Ok(())
    }

    fn follow_scene_file(&mut self) -> Result<()> {
        let Some(reload) = self.simulation.follow_file(&mut self.gpu, |_| Ok(()))? else { return Ok(()) };
        self.picture = None;
        self.link.tell(match reload.lost.is_empty() {
            true => News::Log(reload.to_string()),
            false => News::Message(MessageType::WARNING, reload.to_string()),
        });
        self.watch.follow(&mut self.simulation, reload.errors.is_none())
    }

    /// A slow scene runs fewer steps, so that the editor still hears from it by `deadline`.
    fn step_a_frame(&mut self, deadline: Instant) -> Result<()> {
        let Self { simulation, stepper, gpu, link, .. } = self;
        let goal = stepper.done() + u64::from(simulation.outline().steps_per_frame());
        while stepper.submit(simulation, gpu, goal - stepper.done(), || link.is_stopped())?
            && stepper.done() < goal
            && Instant::now() < deadline
        {}
        Ok(())
    }

    fn report(&mut self) -> Result<()> {
        self.draw()?;
        self.link.tell(News::State(self.watch.state(&self.simulation, &mut self.gpu)?));
        for notice in self.simulation.take_notices() {
            self.link.tell(News::Log(notice.to_string()));
        }
        // This comes last, so that the faults that it clears can come back before the next report.
        self.watch.follow(&mut self.simulation, false)
    }

    fn draw(&mut self) -> Result<()> {
        if !self.simulation.outline().has_draws() {
            return Ok(());
        }
        let picture = match &mut self.picture {
            Some(picture) => picture,
            none => none.insert(self.simulation.outline().new_target(&self.gpu)?),
        };
        self.simulation.redraw(&mut self.gpu, picture)
    }
}
