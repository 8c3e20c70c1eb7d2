//! The ranks that a sketch pins down. They are evenly spaced in the bulk, and toward each end each gap is a fixed part
//! of the tail beyond it, so that a far quantile is as good, for its tail, as a near one.

use crate::layout::MOST_TARGETS;

/// In the default sketch a gap is at most this part of its tail. Other sizes are coarser or finer in proportion.
const GAP_IN_TAIL: f64 = 0.07;
/// Beyond this tail the gaps shrink no further.
const FARTHEST_TAIL: f64 = 4e-6;

#[derive(Clone, Debug)]
pub(crate) struct Targets {
    /// Where the lower half lie, in units of 2⁻³² of the values. The upper half mirror them.
    pub(crate) shares: Vec<u32>,
}

impl Targets {
    /// `count` is even.
    pub(crate) fn new(count: u32) -> Self {
        let gap_in_tail = GAP_IN_TAIL * MOST_TARGETS as f64 / f64::from(count);
        let mut share = 0.0_f64;
        let shares = (0..count / 2).rev().map(|left| {
            let own = share;
            let even_gap = (0.5 - share) / (f64::from(left) + 0.5);
            share += (gap_in_tail * share.max(FARTHEST_TAIL)).min(even_gap);
            (own * 2.0_f64.powi(32)) as u32
        });
        Self { shares: shares.collect() }
    }

    /// Each target's index among so many sorted values, which are at least one. Few values each get their own.
    pub(crate) fn ranks(&self, values: u64) -> impl Iterator<Item = u64> {
        let count = 2 * self.shares.len() as u64;
        (0..count).map(move |target| {
            let Some(spare) = values.checked_sub(count) else { return target.min(values - 1) };
            let from_end = target.min(count - 1 - target);
            let skipped = ((u128::from(spare) * u128::from(self.shares[from_end as usize])) >> 32) as u64;
            if from_end == target { from_end + skipped } else { values - 1 - (from_end + skipped) }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gaps(targets: u32, values: u64) -> Vec<(u64, u64)> {
        let ranks: Vec<_> = Targets::new(targets).ranks(values).collect();
        assert_eq!([ranks[0], ranks[ranks.len() - 1]], [0, values - 1]);
        ranks.windows(2).map(|pair| (pair[0], pair[1] - pair[0])).collect()
    }

    #[test]
    fn gaps_are_within_the_manuals_bounds_for_any_number_of_values() {
        for values in std::iter::successors(Some(769), |values| Some(values + values / 50)).take(900) {
            let far_tail = values as f64 * 1e-5;
            for (rank, gap) in gaps(768, values) {
                let tail = (rank.min(values - 1 - (rank + gap)) as f64).max(far_tail);
                assert!(gap as f64 <= 0.0021 * values as f64 + 2.0, "{gap} at {rank} of {values}");
                assert!(
                    tail > 10.0 * far_tail || gap as f64 <= 0.1 * tail + 2.0,
                    "{gap} at {rank} of {values}"
                );
            }
        }
    }

    #[test]
    fn a_smaller_sketch_is_coarser_in_proportion() {
        for targets in [48, 96, 192, 384, 1536] {
            let widest = gaps(targets, 1 << 24).iter().map(|gap| gap.1).max().unwrap();
            assert!(widest as f64 <= 0.0028 * 768.0 / f64::from(targets) * f64::from(1 << 24), "{targets}");
        }
    }
}
