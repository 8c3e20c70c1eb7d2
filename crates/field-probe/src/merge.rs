//! Two snapshots as one.

use field_core::{Error, Result};

use crate::ProbeSnapshot;

/// Two samples that are all of their calls stay whole up to this size.
const LARGEST_SAMPLE: usize = 1 << 16;

impl ProbeSnapshot {
    /// Adds another snapshot's calls, from any step, device or machine. Counts and extremes stay exact, and the sample
    /// stays a uniform draw of them all. The same two snapshots always give the same one.
    ///
    /// # Errors
    /// If their values have different numbers of components.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.dimensions, other.dimensions);
        if ours != theirs && ours.min(theirs) > 0 {
            return Err(Error::Invalid(format!(
                "values of {ours} components cannot be merged with values of {theirs}"
            )));
        }
        self.samples = draw_from_both([self, other]);
        self.exact_min = lane_by_lane(&self.exact_min, &other.exact_min, f64::min);
        self.exact_max = lane_by_lane(&self.exact_max, &other.exact_max, f64::max);
        for (own, added) in [
            (&mut self.invocation_count, other.invocation_count),
            (&mut self.accepted_count, other.accepted_count),
            (&mut self.finite_count, other.finite_count),
            (&mut self.nan_count, other.nan_count),
            (&mut self.inf_count, other.inf_count),
            (&mut self.non_zero_count, other.non_zero_count),
            (&mut self.type_mismatch_count, other.type_mismatch_count),
        ] {
            *own = own.saturating_add(added);
        }
        self.first_non_finite = self.first_non_finite.into_iter().chain(other.first_non_finite).min();
        (self.dimensions, self.step) = (ours.max(theirs), self.step.max(other.step));
        Ok(())
    }
}

/// A snapshot without finite values has no extremes.
fn lane_by_lane(ours: &[f64], theirs: &[f64], choose: fn(f64, f64) -> f64) -> Vec<f64> {
    let lane = |lane| ours.get(lane).into_iter().chain(theirs.get(lane)).copied().reduce(choose);
    (0..).map_while(lane).collect()
}

/// Each draw is from a side with the chance of its share of the calls that are left. One side can win every draw, so there
/// are no more of them than the smaller sample has, unless that is all its calls.
fn draw_from_both(sides: [&ProbeSnapshot; 2]) -> Vec<[f64; 4]> {
    let (mut samples, mut calls) = (sides.map(|it| it.samples.clone()), sides.map(|it| it.finite_count));
    let partial = sides.iter().filter(|it| (it.samples.len() as u64) < it.finite_count);
    let whole = samples[0].len() + samples[1].len();
    let size = partial.map(|it| it.samples.len()).min().unwrap_or(LARGEST_SAMPLE);
    if size >= whole {
        return samples.concat();
    }

    let numbers = samples.iter().flatten().map(|sample| sample[0].to_bits()).chain(calls);
    let mut random = fastrand::Rng::with_seed(
        numbers.fold(0, |seed, number| fastrand::Rng::with_seed(seed ^ number).u64(..)),
    );
    let draw = |_| {
        let side = usize::from(random.u128(..u128::from(calls[0]) + u128::from(calls[1])) >= calls[0].into());
        calls[side] -= 1;
        samples[side].swap_remove(random.usize(..samples[side].len()))
    };
    (0..size).map(draw).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout;
    use crate::recording::Remembering;

    /// Of `calls` values, of which the sample has `first`, `first + 1` and so on.
    fn snapshot(calls: u64, first: u32, sampled: u32) -> ProbeSnapshot {
        let empty =
            ProbeSnapshot::decode("p", 0, &[0; layout::SAMPLE], Remembering { epoch: 1, inherited: None });
        let samples = (first..first + sampled).map(|value| [value.into(), 0.0, 0.0, 0.0]).collect();
        let (exact_min, exact_max) = (vec![first.into()], vec![(first + sampled - 1).into()]);
        ProbeSnapshot { dimensions: 1, finite_count: calls, exact_min, exact_max, samples, ..empty }
    }

    #[test]
    fn each_side_has_its_share_of_the_sample() {
        let mut merged = snapshot(900_000, 0, 4_000);
        merged.merge(&snapshot(100_000, 10_000, 5_000)).unwrap();
        let mut values: Vec<_> = merged.scalar_values().collect();
        // 400 are expected, with a standard deviation of 19.
        assert!(values.iter().filter(|&&value| value >= 10_000.0).count().abs_diff(400) < 80);
        values.sort_by(f64::total_cmp);
        values.dedup();
        assert_eq!((values.len(), merged.finite_count()), (4_000, 1_000_000));
        assert_eq!((merged.exact_min(), merged.exact_max()), (&[0.0][..], &[14_999.0][..]));
    }

    #[test]
    fn whole_samples_stay_whole_and_other_shapes_are_refused() {
        let mut merged = snapshot(2, 0, 2);
        merged.merge(&snapshot(1, 7, 1)).unwrap();
        assert!(merged.scalar_values().eq([0.0, 1.0, 7.0]));
        (0..20).for_each(|_| merged.merge(&merged.clone()).unwrap());
        assert_eq!((merged.finite_count(), merged.samples().len()), (3 << 20, LARGEST_SAMPLE));
        assert!(merged.merge(&ProbeSnapshot { dimensions: 3, ..snapshot(1, 0, 1) }).is_err());
    }
}
