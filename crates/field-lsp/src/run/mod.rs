//! A scene that runs on a thread of its own, and the newest that it has told of itself.

mod faults;
mod figures;
mod simulating;
mod watch;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use field_inspect::FileFigures;
use field_scene::{Fault, Loader, Unsaved};
use lsp_types::{Diagnostic, MessageType, Position};

use crate::diagnostics::convert;
use crate::documents::FileId;

pub(crate) const REFRESH_EVERY: Duration = Duration::from_millis(200);

pub(crate) enum News {
    /// For the user to see at once.
    Message(MessageType, String),
    Log(String),
    State(State),
    /// The run is over, or never began.
    Failed(String),
}

#[derive(Default)]
pub(crate) struct State {
    faults: Vec<Fault>,
    figures: BTreeMap<FileId, FileFigures>,
    /// Why a file has no figures.
    remarks: Vec<field_diagnostic::Diagnostic>,
}

/// Dropping it ends the run, without waiting for that.
pub(crate) struct Run {
    scene: PathBuf,
    pub(crate) state: State,
    news: Receiver<News>,
    _stop: Sender<()>,
    thread: JoinHandle<()>,
}

pub(crate) struct Stopped(JoinHandle<()>);

impl Run {
    /// It begins once the `last` run has let go of its device's memory.
    pub(crate) fn start(
        scene: PathBuf,
        loader: Loader,
        unsaved: Unsaved,
        last: Option<Stopped>,
    ) -> io::Result<Self> {
        // With no room for news, a run rests while its editor is suspended.
        let ((tell, news), (_stop, stop)) = (crossbeam_channel::bounded(0), crossbeam_channel::bounded(0));
        let own_scene = scene.clone();
        let thread = crate::spawn("field-lsp run", move || {
            // A panic there has been told already.
            let _ = last.map(|Stopped(thread)| thread.join());
            simulating::run(&own_scene, &loader, &simulating::Link { unsaved, news: tell, stop });
        })?;
        Ok(Self { scene, state: State::default(), news, _stop, thread })
    }

    pub(crate) fn stop(self) -> Stopped {
        Stopped(self.thread)
    }

    pub(crate) fn scene(&self) -> &Path {
        &self.scene
    }

    pub(crate) fn news(&self) -> Receiver<News> {
        self.news.clone()
    }

    /// At their places in the texts that `loader` reads now.
    pub(crate) fn diagnostics(&self, loader: &Loader) -> Vec<(FileId, Diagnostic)> {
        let remarks = self.state.remarks.iter().map(|remark| {
            let file = Some(Path::new(remark.file())).filter(|it| it.is_absolute()).unwrap_or(&self.scene);
            (FileId::of(file), convert(remark, &loader.text_of(file).unwrap_or_default()))
        });
        self.state
            .faults
            .iter()
            .filter_map(|it| faults::place(it, &self.scene, loader))
            .chain(remarks)
            .collect()
    }

    /// What to write at the ends of the lines of a file, which now has this text.
    pub(crate) fn hints(&self, file: &FileId, text: &str) -> Vec<(Position, String)> {
        self.state.figures.get(file).map_or(Vec::new(), |figures| figures::hints(figures, text))
    }

    /// Markdown with the histograms for this byte of that text.
    pub(crate) fn cards(&self, file: &FileId, text: &str, offset: usize) -> Option<String> {
        figures::cards(self.state.figures.get(file)?, text, offset)
    }
}
