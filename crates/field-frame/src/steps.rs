//! The step counter, and which instruments have passes that wait for their step to end.

use std::sync::{Arc, Weak};

use field_core::{Instrument, Recorder, Result};

use crate::timing::Stopwatch;

/// What the passes being recorded belong to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Phase {
    /// No step: a draw here shows the last step again.
    #[default]
    Between,
    Setup,
    Step,
    /// The step takes no more dispatches, but draws still belong to it.
    Ended,
}

/// An instrument as a shader holds it.
#[derive(Clone)]
pub(crate) struct Joined {
    pub(crate) instrument: Arc<dyn Instrument>,
    pub(crate) name: Arc<str>,
}

impl Joined {
    pub(crate) fn new(instrument: &(impl Instrument + ?Sized)) -> Self {
        Self { instrument: instrument.share(), name: instrument.name().into() }
    }
}

/// The use of a [`Gpu`](crate::Gpu)'s step counter by one simulation, until this is dropped.
#[derive(Debug)]
pub struct StepClaim {
    _held: Arc<()>,
}

#[derive(Default)]
pub(crate) struct StepCounter {
    count: u64,
    claim: Weak<()>,
    pub(crate) phase: Phase,
    /// How many steps and setups have begun. Unlike `count`, it cannot be set back.
    begun: u64,
    /// How many steps, setups and redraws have been closed.
    pub(crate) closed: u64,
    open: Vec<Joined>,
    /// The addresses of the instruments that dispatches recorded into, in this step or else the last.
    dispatched: Vec<u64>,
}

impl StepCounter {
    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn set_count(&mut self, count: u64) {
        self.count = count;
    }

    pub(crate) fn claim(&mut self) -> Option<StepClaim> {
        (self.claim.strong_count() == 0).then(|| {
            let held = Arc::new(());
            self.claim = Arc::downgrade(&held);
            StepClaim { _held: held }
        })
    }

    /// The step whose results a draw or a read sees.
    pub(crate) fn newest(&self) -> u64 {
        self.count.saturating_sub(1)
    }

    /// Names the step that a pass in `phase` would join, and says whether that step is already under way.
    #[cfg(feature = "glsl")]
    pub(crate) fn joined_by(&self, phase: Phase) -> (u64, bool) {
        let under_way = phase == self.phase && matches!(phase, Phase::Step | Phase::Ended);
        (self.begun + u64::from(phase != self.phase), under_way)
    }

    /// Enters `phase`, which is a setup or a new step. The last one must have been closed.
    pub(crate) fn enter(&mut self, phase: Phase, recorder: &mut Recorder) {
        self.phase = phase;
        self.begun += 1;
        self.dispatched.clear();
        recorder.set_step(self.count);
        if phase != Phase::Setup {
            self.count = self.count.saturating_add(1);
        }
    }

    /// Takes back the step or setup that `enter` began, because its first pass could not be recorded.
    pub(crate) fn abandon(&mut self, recorder: &mut Recorder) {
        self.phase = Phase::Between;
        self.count = recorder.step();
        recorder.set_step(self.newest());
        self.open.drain(..).for_each(|joined| joined.instrument.discard_step());
    }

    pub(crate) fn join(&mut self, joined: &Joined, by_dispatch: bool) {
        let address = joined.instrument.address();
        if !self.open.iter().any(|open| open.instrument.address() == address) {
            self.open.push(joined.clone());
        }
        if by_dispatch && !self.dispatched.contains(&address) {
            self.dispatched.push(address);
        }
    }

    pub(crate) fn close(&mut self, recorder: &Recorder, stopwatch: &mut Stopwatch) -> Result<()> {
        let is_redraw = std::mem::take(&mut self.phase) == Phase::Between;
        let mut outcome = Ok(());
        self.closed += 1;
        for Joined { instrument, name } in self.open.drain(..) {
            // A redraw alone must not replace what the simulation recorded.
            if is_redraw && self.dispatched.contains(&instrument.address()) {
                instrument.discard_step();
            } else {
                outcome = outcome.and(instrument.end_step(recorder));
                stopwatch.lap(recorder, &name);
            }
        }
        outcome
    }
}
