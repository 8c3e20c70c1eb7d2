//! Many steps' snapshots as one.

use crate::StatsSnapshot;

/// Snapshots of 1, 2, 4… steps, largest first, that merge like the digits of a binary counter. A value thus passes
/// through few merges however long the run is, and the total does not depend on when anyone looked at it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Accumulator(pub(crate) Vec<StatsSnapshot>);

impl Accumulator {
    pub(crate) fn add(&mut self, mut carry: StatsSnapshot) {
        while let Some(mut older) = self.0.pop_if(|older| older.steps <= carry.steps) {
            older.merge(&carry);
            carry = older;
        }
        self.0.push(carry);
    }

    pub(crate) fn total(&self) -> Option<StatsSnapshot> {
        let (newest, older) = self.0.split_last()?;
        let mut total = newest.clone();
        older.iter().rev().for_each(|part| total.merge(part));
        total.step = newest.step;
        Some(total)
    }
}
