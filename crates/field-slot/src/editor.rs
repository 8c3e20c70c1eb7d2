//! The handle to a whole live shader.

use std::fmt;
use std::sync::Arc;

use field_core::{Error, Result};
use field_glsl::FileRead;

use crate::state::{Reload, Shared};
use crate::watch::differ;
use crate::{Modules, Report, Slot};

/// The slots and the reloads of one live shader. Clones are handles to the same shader, for any thread.
#[derive(Clone)]
pub struct Editor(pub(crate) Arc<Shared>);

impl Editor {
    /// The slot of this name.
    ///
    /// # Errors
    /// [`Error::Binding`], which lists the slots, if there is none.
    pub fn slot(&self, name: &str) -> Result<Slot> {
        let stages = self.0.state.lock().newest().stages.clone();
        stages.index_of(name).map(|_| self.handle(name)).ok_or_else(|| stages.no_such_slot(name))
    }

    /// All slots, in order of appearance. A reload may change the list.
    pub fn slots(&self) -> Vec<Slot> {
        self.0.state.lock().newest().stages.slots.iter().map(|name| self.handle(name)).collect()
    }

    /// The last code that worked, which is what the next step runs, whatever its files hold by now.
    pub fn modules(&self) -> Modules {
        Modules::unfit_to_run(self.0.state.lock().newest())
    }

    /// The code of the pipeline in use. A newer one may be waiting for the next step, which can still refuse it.
    #[doc(hidden)]
    pub fn modules_in_use(&self) -> Modules {
        Modules::unfit_to_run(&self.0.state.lock().running)
    }

    /// The report of the last reload, or of the first compile. Each slot has its own.
    pub fn report(&self) -> Report {
        self.0.state.lock().report.clone()
    }

    /// Reads and compiles the shader's files again, as a save does when they are watched. It returns at once.
    pub fn reload(&self) {
        self.0.state.lock().reload = Reload::Asked;
        crate::crew::wake();
    }

    /// Has a new pipeline made of the code that runs, because the function that makes them would now make another. It
    /// returns at once.
    #[doc(hidden)]
    pub fn remake(&self) {
        self.0.state.lock().remakes.asked += 1;
        crate::crew::wake();
    }

    /// Whether a reload or a slot is still being compiled.
    pub fn is_pending(&self) -> bool {
        !self.0.state.lock().is_settled()
    }

    /// Waits until no reload and no slot is being compiled, and returns the shader's [`report`](Self::report).
    ///
    /// The owner of the pipeline can still refuse it at the next step, and the report then says why.
    ///
    /// # Errors
    /// [`Error::Shader`] with that report, if it has errors. [`Error::Invalid`] if the shader was dropped first.
    pub fn wait(&self) -> Result<Report> {
        let mut state = self.0.state.lock();
        self.0.settled.wait_while(&mut state, |state| !state.is_settled() && !state.closed);
        if !state.is_settled() {
            return Err(Error::Invalid(format!("{} has been dropped", state.running.stages.name)));
        }
        state.report.clone().into_result()
    }

    pub(crate) fn handle(&self, name: &str) -> Slot {
        Slot { shared: self.0.clone(), name: name.into() }
    }
}

/// What a shader would have to read again to agree with some files.
#[derive(Default, PartialEq)]
struct Lag {
    is_in_shader: bool,
    /// The slots that follow one of the files, each with that file, and those that include one.
    following: Vec<(String, FileRead)>,
    including: Vec<String>,
}

impl Editor {
    /// Whether it has other contents of any of these files, which another shader has just read.
    pub(crate) fn lags_behind(&self, news: &[FileRead]) -> bool {
        self.lag(news) != Lag::default()
    }

    /// Asks for what a save of those files would, without waiting for the watch to notice.
    pub(crate) fn catch_up_with(&self, news: &[FileRead]) {
        let lag = self.lag(news);
        if lag.is_in_shader {
            self.0.state.lock().reload = Reload::Asked;
        }
        lag.including.iter().for_each(|slot| self.handle(slot).bind_again());
        lag.following.iter().for_each(|(slot, file)| self.handle(slot).follow(file.path()));
    }

    fn lag(&self, news: &[FileRead]) -> Lag {
        let is_old = |own: &&FileRead| news.iter().any(|new| differ(own, new));
        let (state, mut lag) = (self.0.state.lock(), Lag::default());
        let build = state.newest();
        let mut shader_files = state.files.iter().chain(&build.stages.files);
        lag.is_in_shader = build.stages.sources.is_watched && shader_files.any(|file| is_old(&file));
        for (name, slot) in &state.slots {
            let in_use = build.slot(name).and_then(|lowered| lowered.edit.file.as_ref());
            lag.following.extend(
                slot.followed.iter().chain(in_use).find(is_old).map(|file| (name.clone(), file.clone())),
            );
            lag.including.extend(
                slot.includes.iter().chain(build.slot_includes(name)).find(is_old).map(|_| name.clone()),
            );
        }
        lag
    }
}

impl fmt::Debug for Editor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Editor").field(&self.slots()).finish()
    }
}
