use super::number;

pub(super) const MAX_BINS: usize = 64;
/// Below this magnitude, an `f64` holds the half-way points between integers.
const HALVES_ARE_EXACT_BELOW: f64 = (1_u64 << 51) as f64;

/// Counts in up to 64 bins of equal width, over a range that outliers do not stretch.
///
/// The range is that of the middle 90% of the values, widened by its own length on each side as far as there
/// are values. What lies outside is counted in [`below`](Self::below) and [`above`](Self::above). Integers get
/// bins of a whole width.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram {
    low: f64,
    high: f64,
    bins: Vec<u64>,
    below: u64,
    above: u64,
}

impl Histogram {
    /// The histogram of the finite ones of `values`.
    pub fn from_values(values: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let population = Population {
            count: sorted.len() as u64,
            nth: &|rank| sorted[rank as usize],
            count_up_to: &|limit| sorted.partition_point(|&value| value <= limit) as u64,
        };
        population.histogram(sorted.iter().all(|value| value.fract() == 0.0))
    }

    /// The histogram of `count` values known only by their distribution, such as a sketch's.
    ///
    /// `quantile` must give the minimum at 0 and the maximum at 1. `cdf` is the share at or below a value.
    /// Neither is called if `count` is 0.
    pub fn from_distribution(count: u64, quantile: impl Fn(f64) -> f64, cdf: impl Fn(f64) -> f64) -> Self {
        let population = Population {
            count,
            nth: &|rank| match rank {
                0 => quantile(0.0),
                _ if rank == count - 1 => quantile(1.0),
                _ => quantile((rank as f64 + 0.5) / count as f64),
            },
            count_up_to: &|limit| ((cdf(limit) * count as f64).round() as u64).min(count),
        };
        let probed_ranks =
            (0..=61_u32).map(|i| (u128::from(count - count.min(1)) * u128::from(i) / 61) as u64);
        let integers = count > 0 && probed_ranks.map(population.nth).all(|value| value.fract() == 0.0);
        population.histogram(integers)
    }

    /// The count in each bin, from low to high. Empty if there were no values.
    pub fn bins(&self) -> &[u64] {
        &self.bins
    }

    /// The lowest and the highest value that the bins cover, if there are bins.
    pub fn range(&self) -> Option<(f64, f64)> {
        (!self.bins.is_empty()).then_some((self.low, self.high))
    }

    /// The ends of the range as shown, with enough digits to tell them apart.
    pub fn range_text(&self) -> Option<(String, String)> {
        let (low, high) = self.range()?;
        Some(number::range(low, high).into())
    }

    /// How many values lie below the range.
    pub fn below(&self) -> u64 {
        self.below
    }

    /// How many values lie above the range.
    pub fn above(&self) -> u64 {
        self.above
    }

    /// Each bin's height from 0 to `full`. Only an empty bin has height 0.
    pub(super) fn heights(&self, full: usize) -> Vec<usize> {
        let tallest = self.bins.iter().copied().max().unwrap_or(0).max(1);
        let height = |&count| (u128::from(count) * full as u128).div_ceil(u128::from(tallest)) as usize;
        self.bins.iter().map(height).collect()
    }

    /// The notes for the two ends of the axis, each empty if nothing lies beyond it.
    pub(super) fn outlier_notes(&self) -> (String, String) {
        let note = |count, text| if count == 0 { String::new() } else { text };
        (
            note(self.below, format!("← {} below", number::count(self.below))),
            note(self.above, format!("{} above →", number::count(self.above))),
        )
    }
}

/// Values in sorted order, whether they are stored or estimated.
struct Population<'a> {
    count: u64,
    nth: &'a dyn Fn(u64) -> f64,
    count_up_to: &'a dyn Fn(f64) -> u64,
}

impl Population<'_> {
    fn histogram(&self, integers: bool) -> Histogram {
        if self.count == 0 {
            return Histogram::default();
        }
        let inside = self.ranks_without_outliers();
        let (low, mut high) = ((self.nth)(inside.start), (self.nth)(inside.end - 1));
        if !(low.is_finite() && high.is_finite()) {
            return Histogram::default();
        }

        let inner_edges: Vec<f64> = if high <= low {
            high = low;
            Vec::new()
        } else if integers && low.abs().max(high.abs()) < HALVES_ARE_EXACT_BELOW {
            // Bins that held now one integer and now two would draw a comb that is not in the data.
            let span = high - low + 1.0;
            let width = (span / MAX_BINS as f64).ceil();
            let bins = (span / width).ceil();
            high = low + bins * width - 1.0;
            (1..bins as u32).map(|bin| low + f64::from(bin) * width - 0.5).collect()
        } else {
            // Halved, because the length of the range may overflow.
            let half_width = (high / 2.0 - low / 2.0) / MAX_BINS as f64;
            (1..MAX_BINS).map(|bin| 2.0 * (low / 2.0 + bin as f64 * half_width)).collect()
        };

        // Rounding integer bins up may have taken in values that were counted as outliers.
        let end = inside.end.max((self.count_up_to)(high));
        let mut counted = inside.start;
        let mut bins = Vec::with_capacity(inner_edges.len() + 1);
        for up_to_edge in inner_edges.into_iter().map(self.count_up_to).chain([end]) {
            // The clamp keeps the total right even if an estimated cdf is not monotonic.
            let count = up_to_edge.clamp(counted, end) - counted;
            bins.push(count);
            counted += count;
        }
        Histogram { low, high, bins, below: inside.start, above: self.count - end }
    }

    /// Never empty.
    fn ranks_without_outliers(&self) -> std::ops::Range<u64> {
        let mut trimmed = if self.count < 5 { 0 } else { (self.count / 20).max(1) };
        while trimmed > 0 {
            let (low, high) = ((self.nth)(trimmed), (self.nth)(self.count - 1 - trimmed));
            let spread = high - low;
            if spread > 0.0 {
                let start = (self.count_up_to)(low - spread).min(trimmed);
                let end = (self.count_up_to)(high + spread).max(self.count - trimmed);
                return start..end;
            }
            // The middle is all one value, which says nothing of the scale. Take it from the other values.
            let tied = (self.count_up_to)(low).saturating_sub((self.count_up_to)(low.next_down()));
            trimmed = ((self.count - tied) / 20).max(1).min(trimmed / 2);
        }
        0..self.count
    }
}
