//! Iterations within a step, and the splitting of a long run of them into several submissions.

use field_core::{Error, Result};

use super::Frame;

use crate::queue::Semaphores;
use crate::steps::Phase;

impl Frame<'_> {
    /// Calls `iterate` this many times, to record the iterations of a solver within one step or setup.
    ///
    /// However many there are, no submission gets long: between two iterations it may submit what has been recorded,
    /// and wait for a free frame. Repeats can be nested.
    ///
    /// # Errors
    /// The first of `iterate`'s, or that of a submission, which ends the device.
    pub fn repeat(&mut self, count: u32, iterate: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.try_repeat(count, iterate)
    }

    /// As [`repeat`](Self::repeat), with errors of your own type.
    pub fn try_repeat<E: From<Error>>(
        &mut self,
        count: u32,
        mut iterate: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let (outer, mut submitted) = (self.iteration, 0);
        let outcome = (0..count).try_for_each(|iteration| {
            if self.gpu.slot().stopwatch.repeated.is_full(iteration - submitted, count - iteration) {
                self.submit_so_far()?;
                submitted = iteration;
            }
            self.gpu.slot().stopwatch.repeated.add_iteration();
            self.iteration = Some(iteration);
            iterate(self)
        });
        self.iteration = outer;
        outcome
    }

    /// Calls `record` only in the steps 0, `interval`, 2 × `interval` and so on.
    pub fn every(&mut self, interval: u64, record: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.step().is_multiple_of(interval) { record(self) } else { Ok(()) }
    }

    /// Counts from 0 in the nearest [`repeat`](Self::repeat). Outside any, it is 0.
    pub fn iteration(&self) -> u32 {
        self.iteration.unwrap_or(0)
    }

    /// The step stays open, and is counted with the submission in which it ends.
    fn submit_so_far(&mut self) -> Result<()> {
        let recorder = self.recorder.take()?;
        let is_in_step = matches!(self.gpu.steps.phase, Phase::Step | Phase::Ended);
        let (step, ended) =
            (recorder.step(), (self.gpu.steps() - u64::from(is_in_step)).max(self.first_step));
        self.gpu.slot().stopwatch.stop(&recorder, self.is_timed.then_some((0, ended - self.first_step)));
        // SAFETY: there are no semaphores.
        let next = unsafe { self.gpu.end(recorder, Semaphores::default()) }.and_then(|()| self.gpu.begin());
        // Half a step can be neither finished nor taken back.
        let mut next = next.inspect_err(|error| self.gpu.device().fail(error))?;
        next.set_step(step);
        let times_passes = self.gpu.times_passes;
        self.gpu.slot().stopwatch.start(&next, times_passes);
        (self.recorder, self.first_step) = (next.into(), ended);
        Ok(())
    }
}
