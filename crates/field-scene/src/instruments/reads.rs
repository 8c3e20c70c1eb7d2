//! The reads of an instrument that sends its figures only when it is asked, as a pool and a grid do.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::num::NonZero;

use field_core::Recorder;

use crate::Result;

/// Figures that are on their way from the device.
pub(super) trait Read {
    type Figures: Clone;

    fn step(&self) -> u64;
    fn poll(&self) -> field_core::Result<Option<Self::Figures>>;
}

pub(super) struct Reads<R: Read> {
    /// One at a time, so the figures are asked for only as often as they are shown.
    pending: RefCell<Option<R>>,
    latest: RefCell<Option<(u64, R::Figures)>>,
    holds_every: Cell<Option<NonZero<u64>>>,
    held: RefCell<VecDeque<R>>,
}

impl<R: Read> Default for Reads<R> {
    fn default() -> Self {
        Self {
            pending: None.into(),
            latest: None.into(),
            holds_every: None.into(),
            held: VecDeque::new().into(),
        }
    }
}

impl<R: Read> Reads<R> {
    pub(super) fn forget(&self) {
        self.pending.take();
        self.latest.take();
    }

    /// The newest figures that have arrived, with their step. A failed device is left for the next frame to report.
    pub(super) fn latest(&self) -> Option<(u64, R::Figures)> {
        let mut pending = self.pending.borrow_mut();
        if let Some((step, Ok(Some(figures)))) = pending.as_ref().map(|read| (read.step(), read.poll())) {
            self.latest.replace(Some((step, figures)));
            *pending = None;
        }
        self.latest.borrow().clone()
    }

    pub(super) fn hold_every(&self, interval: Option<NonZero<u64>>) {
        self.holds_every.set(interval);
    }

    /// The held figures of this step if they have arrived. Those of earlier steps are dropped.
    pub(super) fn take_held(&self, step: u64) -> Result<Option<R::Figures>> {
        let mut found = None;
        while let Some(read) = self.held.borrow_mut().pop_front_if(|read| read.step() <= step) {
            found = read.poll()?.filter(|_| read.step() == step);
        }
        Ok(found)
    }

    pub(super) fn after_step(
        &self,
        recorder: &Recorder,
        ask: impl Fn() -> field_core::Result<R>,
    ) -> Result<()> {
        let mut pending = self.pending.borrow_mut();
        if pending.is_none() {
            *pending = Some(ask()?);
        }
        if field_core::ends_interval(recorder.step(), self.holds_every.get()) {
            self.held.borrow_mut().push_back(ask()?);
        }
        Ok(())
    }
}
