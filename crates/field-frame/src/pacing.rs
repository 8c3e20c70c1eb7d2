//! Estimates how long a submission's repeated passes will take, so that a long repeat is split before a desktop takes
//! the device for hung.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// In nanoseconds. Desktops give up after two seconds, which leaves room for passes that suddenly slow down.
const LONGEST_SUBMISSION: u64 = 50_000_000;
/// Each iteration counts as this much more, which bounds the commands of one submission.
const AN_ITERATION: u64 = LONGEST_SUBMISSION / 16_384;
/// Fewer iterations than this are not worth a submission of their own, unless there is no other way.
const FEW_ITERATIONS: u32 = 256;
/// A program may make up a new name for every pass.
const MOST_NAMES: usize = 256;

/// The most that one run of a pipeline was last seen to take. Until then, one run fills a submission.
#[derive(Clone)]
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

/// The costs of the passes that have no pipeline of ours to keep them in, by name.
#[derive(Default)]
pub(crate) struct NamedCosts(VecDeque<(Arc<str>, RunCost)>);

impl NamedCosts {
    /// Both are shared, so a name that has been seen allocates nothing.
    pub(crate) fn of(&mut self, name: &str) -> (Arc<str>, RunCost) {
        if let Some(known) = self.0.iter().find(|(known, _)| **known == *name) {
            return known.clone();
        }
        let new = (Arc::from(name), RunCost::unknown(0));
        self.0.truncate(MOST_NAMES - 1);
        self.0.push_front(new.clone());
        new
    }
}

/// What the repeats of one submission hold.
#[derive(Default)]
pub(crate) struct RepeatedRuns {
    /// Each pipeline's cost, and how often it runs.
    runs: Vec<(Arc<AtomicU64>, u64)>,
    /// The time of all the runs of the pipeline that takes longest. Its cost covers those that ran beside it.
    longest: u64,
    iterations: u64,
}

impl RepeatedRuns {
    pub(crate) fn add_iteration(&mut self) {
        self.iterations += 1;
    }

    pub(crate) fn add_run(&mut self, cost: &mut RunCost, invocations: u64) {
        if invocations / 2 > cost.invocations {
            *cost = RunCost::unknown(invocations);
        }
        let place = self.runs.iter().position(|(known, _)| Arc::ptr_eq(known, &cost.nanoseconds));
        let place = place.unwrap_or_else(|| {
            self.runs.push((cost.nanoseconds.clone(), 0));
            self.runs.len() - 1
        });
        self.runs[place].1 += 1;
        self.longest = self.longest.max(self.runs[place].1.saturating_mul(cost.nanoseconds.load(Relaxed)));
    }

    /// Whether to submit now, when a repeat has put `held` iterations into this submission and has `left` to go.
    ///
    /// The last two submissions are made alike, since the device would idle after a short one while a long one is recorded.
    pub(crate) fn is_full(&self, held: u32, left: u32) -> bool {
        let time = self.longest.saturating_add(self.iterations * AN_ITERATION);
        let is_half_way = left >= FEW_ITERATIONS && held.abs_diff(left) <= 1;
        time >= if is_half_way { LONGEST_SUBMISSION / 2 } else { LONGEST_SUBMISSION }
    }

    /// There is no telling which pass took the time, so each is charged with all of it.
    pub(crate) fn charge(&mut self, took: Duration) {
        self.runs.drain(..).for_each(|(cost, runs)| cost.store(took.as_nanos() as u64 / runs, Relaxed));
        (self.longest, self.iterations) = (0, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The iterations of each submission, on a device that takes this long for one.
    fn submissions(cost: &mut RunCost, count: u32, invocations: u64, each: Duration) -> Vec<u32> {
        let (mut runs, mut parts, mut held) = (RepeatedRuns::default(), Vec::new(), 0);
        for done in 0..=count {
            if done == count || runs.is_full(held, count - done) {
                runs.charge(each * held);
                parts.push(std::mem::take(&mut held));
            }
            runs.add_iteration();
            runs.add_run(cost, invocations);
            held += 1;
        }
        parts
    }

    #[test]
    fn submissions_are_short_once_a_cost_is_known_and_single_until_then() {
        let (cost, [quick, slow]) = (&mut RunCost::unknown(0), [2, 20_000].map(Duration::from_micros));
        assert_eq!(submissions(cost, 9000, 100, quick), [1, 8999]);
        assert_eq!(submissions(cost, 12_000, 201, quick), [6000, 6000]);
        assert_eq!(submissions(cost, 22_000, 100, quick), [9900, 6050, 6050]);
        assert_eq!(submissions(cost, 8, 202, slow), [1, 3, 3, 1]);
    }
}
