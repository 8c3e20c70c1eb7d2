//! The thread that notices a save of the scene file, and loads the new scene.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::file::read_scene;
use crate::{Loader, Result, Scene};

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How many looks a text must stay the same for. A file that is missing or empty is most likely being saved.
const LOOKS_OF_A_SAVE: u32 = 1;
const LOOKS_OF_A_HOLLOW_SAVE: u32 = 8;
/// What mends a scene may be a shader, or a file that is not there yet, so a broken one is tried again. The pause is
/// this many times as long as the try, and no shorter than the next.
const PAUSE_OVER_TRY: u32 = 4;
const SHORTEST_PAUSE: Duration = Duration::from_millis(300);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

pub(in crate::run) struct Watcher {
    loaded: Receiver<Result<Scene>>,
    /// The text that was last loaded or refused. It is `None` if the file could not be read.
    pub(super) known: Arc<Mutex<Option<String>>>,
    /// Dropping the sender ends the thread.
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Watcher {
    /// `name` is what the scene was loaded by, and `text` what its file at `path` held then.
    pub(super) fn start(loader: Loader, name: PathBuf, path: PathBuf, text: &str) -> io::Result<Self> {
        let ((stop, stopped), (results, loaded)) = (mpsc::channel(), mpsc::channel());
        let known = Arc::new(Mutex::new(Some(text.to_owned())));
        let watch = Watch { loader, name, path, known: known.clone(), results };
        let builder = std::thread::Builder::new().name("field-scene".into()).stack_size(STACK_BYTES);
        Ok(Self { loaded, known, running: Some((stop, builder.spawn(move || watch.run(&stopped))?)) })
    }

    /// The outcome of the newest save, if there has been one since the last call.
    pub(super) fn take(&self) -> Option<Result<Scene>> {
        self.loaded.try_iter().last()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic there has been reported by its hook.
            let _ = thread.join();
        }
    }
}

struct Watch {
    loader: Loader,
    name: PathBuf,
    path: PathBuf,
    known: Arc<Mutex<Option<String>>>,
    results: Sender<Result<Scene>>,
}

impl Watch {
    fn run(&self, stopped: &Receiver<()>) {
        let (mut seen, mut still_looks) = (None, 0);
        // The error that was last told, and when to try again.
        let mut broken: Option<(String, Instant)> = None;
        while stopped.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
            // Read under the lock, so that a save of the knobs is never taken for the user's.
            let mut known = self.known.lock();
            let text = read_scene(&self.path, &self.loader.unsaved).ok();
            still_looks = if text == seen { still_looks + 1 } else { 0 }.min(LOOKS_OF_A_HOLLOW_SAVE);
            seen = text;
            let is_hollow = seen.as_ref().is_none_or(String::is_empty);
            let is_new = seen != *known;
            let is_settled = still_looks >= if is_hollow { LOOKS_OF_A_HOLLOW_SAVE } else { LOOKS_OF_A_SAVE };
            if !is_settled || !(is_new || broken.as_ref().is_some_and(|(_, retry)| Instant::now() >= *retry))
            {
                continue;
            }
            known.clone_from(&seen);
            drop(known);

            let started = Instant::now();
            let loaded = self.loader.load_again(&self.name);
            let told = broken.take().filter(|_| !is_new).map(|(error, _)| error);
            let pause = (PAUSE_OVER_TRY * started.elapsed()).max(SHORTEST_PAUSE);
            broken = loaded.as_ref().err().map(|error| (error.to_string(), Instant::now() + pause));
            let is_old_news = told.is_some() && told.as_ref() == broken.as_ref().map(|(error, _)| error);
            if !is_old_news && self.results.send(loaded).is_err() {
                return;
            }
        }
    }
}
