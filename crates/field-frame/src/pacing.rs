//! Estimates how long a submission's repeated passes will take, so that a long repeat is split before a desktop takes
//! the device for hung.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// In nanoseconds. Desktops give up after two seconds, which leaves room for passes that suddenly slow down.
pub(crate) const LONGEST_SUBMISSION: u64 = 50_000_000;
/// Each iteration counts as this much more, which bounds the commands of one submission.
pub(crate) const AN_ITERATION: u64 = LONGEST_SUBMISSION / 4096;

/// The most that one run of a pipeline was last seen to take. Until then, one run fills a submission.
pub(crate) struct RunCost {
    nanoseconds: Arc<AtomicU64>,
    /// The size that this holds for.
    invocations: u64,
}

impl RunCost {
    pub(crate) fn unknown(invocations: u64) -> Self {
        Self { nanoseconds: Arc::new(LONGEST_SUBMISSION.into()), invocations }
    }
}

/// How often each pipeline runs within the repeats of one submission.
#[derive(Default)]
pub(crate) struct RepeatedRuns(Vec<(Arc<AtomicU64>, u64)>);

impl RepeatedRuns {
    /// Counts a run, and returns its estimate in nanoseconds.
    pub(crate) fn add(&mut self, cost: &mut RunCost, invocations: u64) -> u64 {
        if invocations / 2 > cost.invocations {
            *cost = RunCost::unknown(invocations);
        }
        match self.0.iter_mut().find(|(known, _)| Arc::ptr_eq(known, &cost.nanoseconds)) {
            Some((_, runs)) => *runs += 1,
            None => self.0.push((cost.nanoseconds.clone(), 1)),
        }
        cost.nanoseconds.load(Relaxed)
    }

    /// There is no telling which pass took the time, so each is charged with all of it.
    pub(crate) fn charge(&mut self, took: Duration) {
        self.0.drain(..).for_each(|(cost, runs)| cost.store(took.as_nanos() as u64 / runs, Relaxed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_is_learnt_and_a_much_larger_dispatch_forgets_it() {
        let (mut runs, mut cost) = (RepeatedRuns::default(), RunCost::unknown(0));
        assert_eq!([(); 4].map(|()| runs.add(&mut cost, 100)), [LONGEST_SUBMISSION; 4]);
        runs.charge(Duration::from_micros(8));
        assert_eq!([100, 201, 202].map(|size| runs.add(&mut cost, size)), [2000, 2000, LONGEST_SUBMISSION]);
    }
}
