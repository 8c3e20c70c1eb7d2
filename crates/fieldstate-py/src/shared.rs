//! How Python's threads take turns with one scene.
//!
//! The lock is taken only without the GIL, and no Python code runs while it is held. So neither waits for the other, and a
//! signal handler or a warning's handler may use the scene.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use field_scene::Notice;
use parking_lot::Mutex;
use pyo3::Python;

use crate::errors::{Failure, Result};
use crate::process::{self, AtWork, PATIENCE};
use crate::running::{Need, Running};

struct State {
    running: Mutex<Option<Running>>,
    /// It has a lock of its own, which is never held for long.
    news: Mutex<Vec<Notice>>,
}

pub(crate) struct Shared(ManuallyDrop<Arc<State>>);

impl State {
    fn run<T>(&self, running: &mut Running, job: impl FnOnce(&mut Running) -> Result<T>) -> Result<T> {
        let outcome = job(running);
        self.news.lock().append(&mut running.news);
        outcome
    }
}

impl Shared {
    pub(crate) fn new(mut running: Running) -> Self {
        let news = std::mem::take(&mut running.news).into();
        Self(ManuallyDrop::new(Arc::new(State { running: Some(running).into(), news })))
    }

    /// A job whose need is not met soon goes to another thread. One that Ctrl-C interrupts is either never begun,
    /// or finished there.
    pub(crate) fn call<T: Send + 'static>(
        &self,
        py: Python<'_>,
        need: Need,
        job: impl FnOnce(&mut Running) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let at_work = AtWork::begin()?;
        let job = match py.detach(move || (self.call_briefly(need, job), at_work).0) {
            Ok(outcome) => return outcome,
            Err(job) => job,
        };
        let state = Arc::clone(&self.0);
        process::apart(py, move |is_abandoned| {
            let mut running = state.running.lock();
            let running = running.as_mut().ok_or(Failure::Closed)?;
            if !is_abandoned.load(SeqCst) {
                running.meet(need, None)?;
            }
            // Nobody is left to see this error.
            if is_abandoned.load(SeqCst) { Err(Failure::Closed) } else { state.run(running, job) }
        })
    }

    /// Gives the job back if its need is not met in time.
    fn call_briefly<T, J: FnOnce(&mut Running) -> Result<T>>(
        &self,
        need: Need,
        job: J,
    ) -> Result<Result<T>, J> {
        if let Need::Thread = need {
            return Err(job);
        }
        let Some(mut running) = self.0.running.try_lock_for(PATIENCE) else { return Err(job) };
        let Some(running) = running.as_mut() else { return Ok(Err(Failure::Closed)) };
        match running.meet(need, Some(PATIENCE)) {
            Ok(true) => Ok(self.0.run(running, job)),
            Ok(false) => Err(job),
            Err(error) => Ok(Err(error)),
        }
    }

    pub(crate) fn take_news(&self) -> Vec<Notice> {
        if process::is_forked() { Vec::new() } else { std::mem::take(&mut self.0.news.lock()) }
    }

    /// In a forked process there is nothing of its own to close.
    pub(crate) fn close(&self, py: Python<'_>) -> Result<()> {
        if process::is_forked() || self.is_closed() {
            return Ok(());
        }
        let state = Arc::clone(&self.0);
        let close = move || {
            let running = state.running.lock().take();
            let last_news = running.map(Running::close).unwrap_or_default();
            state.news.lock().extend(last_news);
            Ok(())
        };
        // The GIL keeps the interpreter from ending meanwhile.
        if process::is_exiting() { close() } else { process::apart(py, move |_| close()) }
    }

    /// One that is in use is not.
    pub(crate) fn is_closed(&self) -> bool {
        self.0.running.try_lock().is_some_and(|running| running.is_none())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if !process::is_forked() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}
