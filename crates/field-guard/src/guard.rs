//! The handle that programs share, and that the host asks for faults.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use field_core::{Device, Diagnostics, Error, Result, Severity, Submit};
use field_memory::Memory;
use field_spirv::Module;
use parking_lot::Mutex;

use crate::buffers::{Buffers, Rest};
use crate::inbox::Inbox;
use crate::ledger::Ledger;
use crate::lines::Edit;
use crate::prints::Printer;
use crate::rewrite::{Delivery, Draft, Options};
use crate::shadows::Shadows;
use crate::{Fault, GuardedProgram, Prints, Shaders, Texts};

/// Which checks a [`Guard`] makes beyond those of bounds, stored NaNs and assertions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct GuardBuilder {
    pub(crate) origins: bool,
    pub(crate) races: bool,
    is_quiet: bool,
}

/// Collects the faults and the prints of any number of programs. Clones share everything.
///
/// Unless it is [`quiet`](GuardBuilder::quiet), it writes each new fault and each print to standard error.
#[derive(Clone)]
pub struct Guard(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) settings: GuardBuilder,
    pub(crate) state: Mutex<State>,
    pub(crate) memory: Memory,
}

pub(crate) struct State {
    pub(crate) buffers: Buffers,
    pub(crate) shadows: Shadows,
    pub(crate) inboxes: Vec<Inbox>,
    pub(crate) inboxes_made: u64,
    pub(crate) printer: Printer,
    /// The step of the last pass, and how many programs have run in it.
    pub(crate) turns: (u64, u32),
    ledger: Ledger,
}

impl GuardBuilder {
    /// Also finds the operation in which each stored NaN was born, and reports a stored Inf that an operation made.
    pub fn origins(self, origins: bool) -> Self {
        Self { origins, ..self }
    }

    /// Also finds two invocations of one dispatch that race on a buffer or on shared memory.
    pub fn races(self, races: bool) -> Self {
        Self { races, ..self }
    }

    /// Writes nothing to standard error. Ask [`Guard::take_new_faults`] and [`Guard::take_prints`] instead.
    pub fn quiet(self) -> Self {
        Self { is_quiet: true, ..self }
    }

    /// The stages with these checks, for a look at their code without a device. They cannot run.
    #[doc(hidden)]
    pub fn preview(self, stages: &[&Module], instrument_ids: &[u32]) -> Result<Vec<Vec<u32>>> {
        let options =
            Options { origins: self.origins, races: self.races, instrument_ids, ..Options::default() };
        let draft = Draft::new(stages, options)?;
        let delivery = Delivery::Push { offset: draft.push_bytes() };
        Ok(draft.finish(delivery)?.1)
    }

    /// Makes the guard. It takes memory only once it has programs.
    pub fn build(self, memory: &impl AsRef<Memory>) -> Guard {
        let memory = memory.as_ref().clone();
        let state = State {
            buffers: Buffers::new(&memory),
            shadows: Shadows::default(),
            inboxes: Vec::new(),
            inboxes_made: 0,
            printer: Printer::default(),
            turns: (0, 0),
            ledger: Ledger::default(),
        };
        Guard(Arc::new(Shared { settings: self, state: state.into(), memory }))
    }
}

impl Guard {
    /// A guard of bounds, stored NaNs and assertions.
    pub fn new(memory: &impl AsRef<Memory>) -> Self {
        Self::builder().build(memory)
    }

    /// For more checks.
    pub fn builder() -> GuardBuilder {
        GuardBuilder::default()
    }

    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        self.0.memory.device()
    }

    /// Adds the checks to the shaders of a pipeline that you make yourself. It can run on any thread.
    ///
    /// # Errors
    /// [`Error::Shader`] with the reason and its line, if they cannot be guarded.
    pub fn program(&self, shaders: Shaders<'_>) -> Result<GuardedProgram> {
        GuardedProgram::new(self, shaders)
    }

    /// Takes in the news of the submissions that have finished, as every other call does too. It never waits.
    pub fn poll(&self) {
        self.with_news(|_| ());
    }

    /// The faults of the submissions that have finished, the earliest first. It never waits.
    pub fn faults(&self) -> Vec<Fault> {
        self.with_news(|state| state.ledger.all())
    }

    /// Waits for all submitted work, and returns the faults.
    pub fn read(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Vec<Fault>> {
        queue.submit_and_wait(&mut |recorder| self.device().require_same(recorder.device(), "this guard"))?;
        let mut state = self.0.state.lock();
        self.0.collect(&mut state).map(|()| state.ledger.all())
    }

    /// Waits for all submitted work, and fails with the faults if there are any.
    pub fn check(&self, queue: &mut (impl Submit + ?Sized)) -> Result<()> {
        let errors =
            self.read(queue)?.into_iter().map(|fault| fault.to_diagnostic().with_severity(Severity::Error));
        let errors: Diagnostics = errors.collect();
        if errors.is_empty() { Ok(()) } else { Err(Error::Shader(errors)) }
    }

    /// The faults that have arrived since the last call, for a quiet guard. It never waits.
    pub fn take_new_faults(&self) -> Vec<Fault> {
        self.with_news(|state| state.ledger.take_new())
    }

    /// The prints that have arrived since the last call, for a quiet guard. It never waits.
    pub fn take_prints(&self) -> Prints {
        self.with_news(|state| std::mem::take(&mut state.printer.arrived))
    }

    /// Forgets the faults of all the passes recorded so far. One that happens again is then new.
    pub fn reset(&self) {
        self.with_news(|state| (state.inboxes, state.ledger, state.printer.printed) = Default::default());
    }

    /// Adds the faults of an earlier run. [`Fault::found_in`] brings their lines up to date.
    pub fn restore(&self, faults: impl IntoIterator<Item = Fault>) {
        let mut state = self.0.state.lock();
        faults.into_iter().for_each(|fault| state.ledger.add(fault));
    }

    /// Tells it that a program's texts have changed. Faults move with their lines, and those of an edited line go.
    #[doc(hidden)]
    pub fn follow_edit(&self, old: &Texts, new: &Texts) {
        let state = &mut *self.0.state.lock();
        for edit in Edit::between(old, new) {
            state.ledger.follow(&edit);
            state.inboxes.iter_mut().for_each(|inbox| inbox.follow(&edit));
            state.printer.printed = 0;
        }
    }

    /// Runs `work`, which makes programs to replace those so far. If it fails, the faults are as they were before it.
    #[doc(hidden)]
    pub fn try_replacing<T, E>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let (ledger, inboxes_made) = self.with_news(|state| (state.ledger.clone(), state.inboxes_made));
        work().inspect_err(|_| {
            let mut state = self.0.state.lock();
            state.inboxes.retain(|inbox| inbox.id <= inboxes_made);
            state.ledger = ledger;
        })
    }

    /// Lets shaders reach a buffer that you allocated yourself. Those of `field-memory` are known already.
    ///
    /// # Safety
    /// These bytes are a buffer of this device. It stays alive until [`remove_buffer`](Self::remove_buffer) has been
    /// called and the passes recorded before that have finished.
    pub unsafe fn add_buffer(&self, name: &str, address: u64, bytes: u64) {
        self.0.state.lock().buffers.set_foreign(address, Some(Rest { name: name.into(), bytes }));
    }

    /// Keeps later passes out of the buffer that was added at this address.
    pub fn remove_buffer(&self, address: u64) {
        self.0.state.lock().buffers.set_foreign(address, None);
    }

    /// A device that has failed brings no news, and says so at every other call.
    fn with_news<T>(&self, look: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.0.state.lock();
        let _ = self.0.collect(&mut state);
        look(&mut state)
    }
}

impl Shared {
    fn collect(&self, state: &mut State) -> Result<()> {
        let device = self.memory.device();
        let polled = device.poll();
        let finished = device.finished_tick();
        state.inboxes.iter_mut().try_for_each(|inbox| inbox.collect(finished, &mut state.ledger))?;
        state.inboxes.retain(|inbox| !inbox.is_spent());
        let printed = state.printer.collect();
        if !self.settings.is_quiet {
            let prints = Some(std::mem::take(&mut state.printer.arrived)).filter(|prints| !prints.is_empty());
            let faults = state.ledger.take_new().into_iter().map(|fault| fault.to_string());
            for text in prints.iter().map(Prints::to_string).chain(faults) {
                let _ = writeln!(std::io::stderr(), "{text}");
            }
        }
        polled.and(printed)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let _ = self.collect(&mut self.state.lock());
    }
}

impl PartialEq for Guard {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Guard").field(&self.0.settings).finish()
    }
}
