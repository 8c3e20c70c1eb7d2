//! Which slot of a snapshot ring holds what. It knows nothing of Vulkan.

use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Claim {
    pub(crate) slot: usize,
    pub(crate) sequence: u64,
    pub(crate) tick: u64,
    pub(crate) step: u64,
}

#[derive(Default)]
pub(crate) struct Slots {
    claims: VecDeque<Claim>,
    /// Those of the claims that are not given up until they are released, oldest first.
    held: VecDeque<Claim>,
    unused: Vec<usize>,
    count: usize,
    sequence: u64,
}

impl Slots {
    pub(crate) fn add(&mut self, count: usize) {
        self.claims.reserve(count);
        self.unused.extend(self.count..self.count + count);
        self.count += count;
    }

    /// Takes an unused slot, or else the oldest whose loss never leaves a poller without a tick's last snapshot.
    /// Claims after sequence number `keep_after` are not given up.
    pub(crate) fn claim(&mut self, tick: u64, step: u64, finished: u64, keep_after: u64) -> Option<Claim> {
        let slot = self.unused.pop().or_else(|| {
            let next_ticks = self.claims.iter().skip(1).map(|next| next.tick).chain([tick]);
            let mut held = self.held.iter().peekable();
            let spare = |(old, next): (&Claim, u64)| {
                held.next_if_eq(&old).is_none()
                    && old.sequence <= keep_after
                    && (next == old.tick || next <= finished)
            };
            let index = self.claims.iter().zip(next_ticks).position(spare)?;
            self.claims.remove(index).map(|old| old.slot)
        })?;
        self.sequence += 1;
        let claim = Claim { slot, sequence: self.sequence, tick, step };
        self.claims.push_back(claim);
        Some(claim)
    }

    pub(crate) fn hold_last(&mut self) {
        self.held.extend(self.claims.back());
    }

    /// The oldest held claim, if it has finished and is of this step or an earlier one.
    pub(crate) fn release(&mut self, finished: u64, last_step: u64) -> Option<Claim> {
        self.held.pop_front_if(|claim| claim.tick <= finished && claim.step <= last_step)
    }

    pub(crate) fn last_sequence(&self) -> u64 {
        self.sequence
    }

    /// The finished claims after sequence number `after`, oldest first.
    pub(crate) fn finished(&self, finished: u64, after: u64) -> impl DoubleEndedIterator<Item = Claim> {
        let end = self.claims.partition_point(|claim| claim.tick <= finished);
        let start = self.claims.partition_point(|claim| claim.sequence <= after);
        self.claims.range(start.min(end)..end).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(slots: &Slots, finished: u64) -> Vec<u64> {
        slots.finished(finished, 0).map(|claim| claim.step).collect()
    }

    #[test]
    fn a_full_ring_keeps_the_last_step_of_each_tick() {
        let mut slots = Slots::default();
        slots.add(3);
        for step in 0..20 {
            assert!(slots.claim(1 + step / 10, step, 0, u64::MAX).is_some());
        }
        assert_eq!(
            (steps(&slots, 0), steps(&slots, 1), steps(&slots, 2)),
            (vec![], vec![9], vec![9, 18, 19])
        );
    }

    #[test]
    fn the_newest_finished_snapshot_is_never_given_up() {
        let mut slots = Slots::default();
        slots.add(2);
        assert!(slots.claim(1, 0, 0, u64::MAX).is_some() && slots.claim(2, 1, 1, u64::MAX).is_some());
        assert_eq!(slots.claim(3, 2, 1, u64::MAX), None);
        assert!(slots.claim(3, 2, 2, u64::MAX).is_some());
        assert_eq!(steps(&slots, 3), [1, 2]);
    }

    #[test]
    fn a_held_claim_stays_until_it_is_released() {
        let mut slots = Slots::default();
        slots.add(3);
        for step in 0..9 {
            assert!(slots.claim(1, step, 0, u64::MAX).is_some());
            if step == 2 {
                slots.hold_last();
            }
        }
        assert_eq!(steps(&slots, 1), [2, 7, 8]);
        assert_eq!(
            [(0, 2), (1, 1), (1, 2), (1, 9)].map(|(finished, step)| slots.release(finished, step).is_some()),
            [false, false, true, false]
        );
    }

    #[test]
    fn unread_claims_are_kept_when_asked() {
        let mut slots = Slots::default();
        slots.add(2);
        assert!(slots.claim(1, 0, 0, 0).is_some() && slots.claim(1, 1, 0, 0).is_some());
        assert_eq!(slots.claim(2, 2, 1, 0), None);
        assert!(slots.claim(2, 2, 1, 1).is_some());
    }
}
