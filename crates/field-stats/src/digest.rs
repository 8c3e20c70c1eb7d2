//! A distribution as points on its sorted values, joined by straight lines. `_sketch.glsl` gives the same answers.

use std::sync::LazyLock;

use crate::targets::Targets;

/// The sorted value at an index.
pub(crate) type Knot = (u64, f32);

/// Neither index nor value ever falls. Unless it is empty, it runs from (0, min) to (count − 1, max).
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Vec<Knot>", into = "Vec<Knot>")
)]
pub(crate) struct Digest(Vec<Knot>);

/// A merged digest keeps the knots around this many ranks, which are twice as close as those of a step's sketch.
const MERGED_TARGETS: u32 = 1536;
static MERGED: LazyLock<Targets> = LazyLock::new(|| Targets::new(MERGED_TARGETS));

impl TryFrom<Vec<Knot>> for Digest {
    type Error = &'static str;

    fn try_from(mut knots: Vec<Knot>) -> Result<Self, Self::Error> {
        knots.dedup();
        let is_valid = knots.first().is_none_or(|first| first.0 == 0)
            && knots.iter().all(|&(index, value)| index < u64::MAX && value.is_finite())
            && knots.is_sorted_by(|a, b| a.0 <= b.0 && a.1 <= b.1);
        if is_valid {
            Ok(Self(knots))
        } else {
            Err("the knots of a sketch must be finite, in order and start at 0")
        }
    }
}

impl From<Digest> for Vec<Knot> {
    fn from(digest: Digest) -> Self {
        digest.0
    }
}

impl Digest {
    pub(crate) fn knots(&self) -> &[Knot] {
        &self.0
    }

    pub(crate) fn count(&self) -> u64 {
        self.0.last().map_or(0, |last| last.0 + 1)
    }

    /// `q` is between 0 and 1, or NaN.
    pub(crate) fn quantile(&self, q: f64) -> Option<f64> {
        self.0.last().filter(|_| !q.is_nan()).map(|last| self.value_at(q * last.0 as f64))
    }

    fn value_at(&self, place: f64) -> f64 {
        let next = self.0.partition_point(|knot| (knot.0 as f64) < place).min(self.0.len() - 1);
        let ((from, low), (to, high)) = (self.0[next.saturating_sub(1)], self.0[next]);
        let (low, high) = (f64::from(low), f64::from(high));
        if place >= to as f64 {
            high
        } else {
            (low + (high - low) * (place - from as f64) / (to - from) as f64).clamp(low, high)
        }
    }

    pub(crate) fn count_up_to(&self, value: f64) -> u64 {
        self.count_before(self.0.partition_point(|knot| f64::from(knot.1) <= value), value)
    }

    /// How many values are at most `value`, which lies before knot `next` and not before the one before it.
    fn count_before(&self, next: usize, value: f64) -> u64 {
        let Some(&(from, low)) = next.checked_sub(1).map(|before| &self.0[before]) else { return 0 };
        let Some(&(to, high)) = self.0.get(next) else { return from + 1 };
        let share = (value - f64::from(low)) / (f64::from(high) - f64::from(low));
        (from + 1).saturating_add((share * (to - from) as f64) as u64).min(to)
    }

    /// The counts below and up to `value`. `next` is the first knot that is not below it, and moves past it.
    fn pass(&self, next: &mut usize, value: f32) -> (u64, u64) {
        let equal = self.0[*next..].iter().take_while(|knot| knot.1 == value).count();
        let below = (equal > 0).then(|| self.0[*next].0);
        *next += equal;
        let up_to = self.count_before(*next, value.into());
        (below.unwrap_or(up_to), up_to)
    }

    pub(crate) fn merged(&self, other: &Self) -> Self {
        let (mut ours, mut theirs) = (0, 0);
        let mut knots: Vec<Knot> = Vec::with_capacity(self.0.len() + other.0.len());
        while let Some(value) =
            [self.0.get(ours), other.0.get(theirs)].into_iter().flatten().map(|knot| knot.1).reduce(f32::min)
        {
            let (a, b) = (self.pass(&mut ours, value), other.pass(&mut theirs, value));
            let first = a.0.saturating_add(b.0).clamp(knots.last().map_or(0, |last| last.0), u64::MAX - 1);
            let last = a.1.saturating_add(b.1).saturating_sub(1);
            knots.push((first, value));
            if last > first {
                knots.push((last, value));
            }
        }
        Self(knots).thinned()
    }

    /// Keeps the knots on both sides of each target rank. They stay as they are, so error does not creep in.
    fn thinned(self) -> Self {
        if self.0.len() <= 2 * MERGED_TARGETS as usize + 1 {
            return self;
        }
        let mut ranks = MERGED.ranks(self.count()).peekable();
        let mut kept = vec![self.0[0]];
        for pair in self.0.windows(2) {
            if std::iter::from_fn(|| ranks.next_if(|&rank| rank <= pair[1].0)).count() > 0 {
                kept.extend(pair);
            }
        }
        kept.extend(self.0.last());
        kept.dedup();
        Self(kept)
    }

    /// At most `size` (mean, weight) pairs, in order, whose total is as near to `sum` as their bounds allow.
    pub(crate) fn centroids(&self, size: u64, sum: f64) -> Vec<(f64, u64)> {
        let mut first = 0;
        let spans: Vec<_> = centroid_ends(self.count(), size)
            .map(|last| (std::mem::replace(&mut first, last + 1), last))
            .collect();
        let means: Vec<_> = spans.iter().map(|&(first, last)| self.mean_of(first, last)).collect();
        let weight = |&(first, last): &(u64, u64)| last - first + 1;
        let total = |values: &[f64]| {
            values.iter().zip(&spans).map(|(value, span)| value * weight(span) as f64).sum::<f64>()
        };
        // Straight lines overrate a long tail. The exact sum says by how much, and wide centroids take most of that.
        let missing = sum - total(&means);
        let bounds: Vec<_> = spans
            .iter()
            .map(|span| self.value_at(if missing > 0.0 { span.1 } else { span.0 } as f64))
            .collect();
        let room = total(&bounds) - total(&means);
        let share = if room == 0.0 { 0.0 } else { (missing / room).clamp(0.0, 1.0) };
        let toward =
            |mean: f64, bound: f64| (mean + (bound - mean) * share).clamp(mean.min(bound), mean.max(bound));
        (0..spans.len()).map(|i| (toward(means[i], bounds[i]), weight(&spans[i]))).collect()
    }

    fn mean_of(&self, first: u64, last: u64) -> f64 {
        let inner = self.0[self.0.partition_point(|knot| knot.0 < first)..]
            .iter()
            .map(|knot| knot.0)
            .take_while(|&index| index < last);
        let (mut from, mut sum) = (first, 0.0);
        for to in inner.chain([last]) {
            if to >= from {
                sum += (self.value_at(from as f64) + self.value_at(to as f64)) / 2.0 * (to - from + 1) as f64;
                from = to + 1;
            }
        }
        (sum / (last - first + 1) as f64).max(self.value_at(first as f64)).min(self.value_at(last as f64))
    }
}

/// The last index of each of up to `targets` runs, which are shortest at both ends.
fn centroid_ends(count: u64, targets: u64) -> impl Iterator<Item = u64> {
    let spare = count.saturating_sub(targets);
    (0..targets.min(count)).map(move |target| {
        let x = (target + 1) as f64 / targets as f64;
        target + if x == 1.0 { spare } else { (spare as f64 * x * x * (3.0 - 2.0 * x)) as u64 }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exact(mut values: Vec<f32>) -> Digest {
        values.sort_by(f32::total_cmp);
        Digest::try_from((0..).zip(values).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn small_digests_merge_exactly() {
        let merged =
            exact(vec![1.0, 3.0, 3.0, 9.0]).merged(&exact(vec![2.0, 3.0, 10.0])).merged(&Digest::default());
        let values: Vec<_> = (0..7).map(|index| merged.value_at(index.into())).collect();
        assert_eq!(values, [1.0, 2.0, 3.0, 3.0, 3.0, 9.0, 10.0]);
        assert_eq!([0.0, 1.0, 2.9, 3.0, 11.0].map(|value| merged.count_up_to(value)), [0, 1, 2, 5, 7]);
    }

    #[test]
    fn one_huge_outlier_stays_in_the_last_centroid_and_the_total_is_kept() {
        let digest = Digest::try_from(vec![(0, 0.0), (99_989, 1.0), (99_999, 1e20)]).unwrap();
        let centroids = digest.centroids(16, 1e20);
        assert_eq!(centroids.iter().map(|centroid| centroid.1).sum::<u64>(), 100_000);
        assert!(
            (centroids.iter().map(|(mean, weight)| mean * *weight as f64).sum::<f64>() / 1e20 - 1.0).abs()
                < 1e-9
        );
        assert!(centroids.is_sorted_by(|a, b| a.0 <= b.0) && centroids[14].0 <= 1.0);
    }

    #[test]
    fn knots_out_of_order_are_refused() {
        for knots in
            [vec![(1, 0.0)], vec![(0, 1.0), (1, 0.0)], vec![(0, f32::NAN)], vec![(0, 0.0), (u64::MAX, 1.0)]]
        {
            assert!(Digest::try_from(knots).is_err());
        }
    }
}
