use crate::digest::Digest;
use crate::layout::{self as at, Shape, wide};

/// One channel's distribution, over one step or many.
///
/// A figure that does not exist, such as the mean of nothing, is `None`. `Display` gives the card, without colour.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct StatsSnapshot {
    pub(crate) name: String,
    pub(crate) channel: u32,
    pub(crate) sketch_size: u32,
    pub(crate) step: u64,
    pub(crate) steps: u64,
    pub(crate) counts: Counts,
    /// Over all the finite values, even if the digest got none of them.
    pub(crate) extremes: Option<[f32; 2]>,
    /// Over the values that the digest holds: all the finite ones, unless some were dropped.
    pub(crate) mean: f64,
    pub(crate) variance: f64,
    pub(crate) sum: f64,
    pub(crate) digest: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Counts {
    pub(crate) finite: u64,
    pub(crate) invalid: u64,
    pub(crate) non_zero: u64,
    pub(crate) dropped_partials: u64,
    pub(crate) out_of_range: u64,
    pub(crate) steps_with_bad_slots: u64,
}

impl StatsSnapshot {
    pub(crate) fn decode(name: &str, shape: Shape, step: u64, all: &[u32], channel: u32) -> Self {
        let words = &all[channel as usize * shape.channel_words()..][..shape.channel_words()];
        let kept = u64::from(words[at::KEPT]);
        let finite = kept.saturating_add(wide(words, at::DROPPED_VALUES));
        let [least, greatest] = [at::LEAST, at::GREATEST].map(|at| f32::from_bits(words[at]));
        let mut knots = Vec::new();
        if kept > 0 {
            knots.push((0, least));
            for &[low, high, below, up_to] in words[at::SKETCH..].as_chunks().0 {
                // Targets that share a bin repeat its entry.
                if knots.len() == 1 || knots.last().is_some_and(|last| last.0 < below.into()) {
                    knots.extend([
                        (below.into(), f32::from_bits(low)),
                        (u64::from(up_to).saturating_sub(1), f32::from_bits(high)),
                    ]);
                }
            }
            knots.push((kept - 1, greatest));
        }
        let (sum, variance) = moments(words);
        Self {
            name: name.into(),
            channel,
            sketch_size: shape.sketch_size,
            step,
            steps: 1,
            counts: Counts {
                finite,
                invalid: wide(words, at::INVALID),
                non_zero: finite.saturating_sub(wide(words, at::ZERO)),
                dropped_partials: wide(words, at::DROPPED_PARTIALS),
                out_of_range: wide(all, at::OUT_OF_RANGE),
                steps_with_bad_slots: all[at::BAD_SLOT].into(),
            },
            extremes: (finite > 0).then_some([least, greatest]),
            mean: sum / kept.max(1) as f64,
            variance,
            sum,
            digest: Digest::try_from(knots).unwrap_or_default(),
        }
    }

    /// Adds another snapshot's values, from any step, device or machine. Counts and extremes stay exact.
    pub fn merge(&mut self, other: &Self) {
        let (ours, theirs) = (self.digest.count() as f64, other.digest.count() as f64);
        if theirs > 0.0 {
            // Centred moments, so that a large mean costs nothing.
            let (share, gap) = (theirs / (ours + theirs), other.mean - self.mean);
            self.variance = (self.variance + gap * gap * share) * (1.0 - share) + other.variance * share;
            self.mean += gap * share;
            self.sum += other.sum;
            self.digest = self.digest.merged(&other.digest);
        }
        let both = self.extremes.into_iter().chain(other.extremes);
        self.extremes = both.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let (a, b) = (self.counts, other.counts);
        self.counts = Counts {
            finite: a.finite.saturating_add(b.finite),
            invalid: a.invalid.saturating_add(b.invalid),
            non_zero: a.non_zero.saturating_add(b.non_zero),
            dropped_partials: a.dropped_partials.saturating_add(b.dropped_partials),
            out_of_range: a.out_of_range.saturating_add(b.out_of_range),
            steps_with_bad_slots: a.steps_with_bad_slots.saturating_add(b.steps_with_bad_slots),
        };
        self.step = self.step.max(other.step);
        self.steps = self.steps.saturating_add(other.steps);
        self.sketch_size = self.sketch_size.min(other.sketch_size);
    }

    /// The channel.
    pub fn channel(&self) -> u32 {
        self.channel
    }

    /// The step that it describes, or the last of them.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// How many steps' snapshots it is made of.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// All calls for this channel.
    pub fn calls(&self) -> u64 {
        self.counts.finite.saturating_add(self.counts.invalid)
    }

    /// The finite values, which all the figures below describe.
    pub fn finite_count(&self) -> u64 {
        self.counts.finite
    }

    /// The NaNs and Infs.
    pub fn invalid_count(&self) -> u64 {
        self.counts.invalid
    }

    /// The finite values other than zero.
    pub fn non_zero_count(&self) -> u64 {
        self.counts.non_zero
    }

    /// The partials that found no room. If there are any, counts and extremes still cover all values, but the
    /// moments and the sketch only those that fitted.
    pub fn dropped_partials(&self) -> u64 {
        self.counts.dropped_partials
    }

    /// The calls that named a channel which does not exist. All channels report the same number.
    pub fn out_of_range_count(&self) -> u64 {
        self.counts.out_of_range
    }

    /// Whether a shader asked for a state slot which does not exist, and so got a value that was not smoothed.
    pub fn has_bad_slot(&self) -> bool {
        self.counts.steps_with_bad_slots > 0
    }

    /// The least value.
    pub fn min(&self) -> Option<f64> {
        self.extremes.map(|[least, _]| least.into())
    }

    /// The greatest value.
    pub fn max(&self) -> Option<f64> {
        self.extremes.map(|[_, greatest]| greatest.into())
    }

    /// The mean.
    pub fn mean(&self) -> Option<f64> {
        self.if_any_fitted(self.mean.max(self.min()?).min(self.max()?))
    }

    /// The population variance.
    pub fn variance(&self) -> Option<f64> {
        self.if_any_fitted(self.variance)
    }

    /// The population standard deviation.
    pub fn standard_deviation(&self) -> Option<f64> {
        self.variance().map(f64::sqrt)
    }

    /// The sum; 0 for no values.
    pub fn sum(&self) -> f64 {
        self.sum
    }

    /// The sum of squares; 0 for no values.
    pub fn sum_squares(&self) -> f64 {
        (self.variance + self.mean * self.mean) * self.digest.count() as f64
    }

    /// The value at index `q * (count - 1)` of the sorted values, interpolated between neighbours. `q` is held to
    /// 0..=1, and NaN gives `None`.
    pub fn quantile(&self, q: f64) -> Option<f64> {
        match q {
            ..=0.0 => self.min(),
            1.0.. => self.max(),
            _ => self.digest.quantile(q),
        }
    }

    /// The share of the values that are at most `value`. NaN gives `None`.
    pub fn cdf(&self, value: f64) -> Option<f64> {
        let share = self.digest.count_up_to(value) as f64 / self.digest.count() as f64;
        self.if_any_fitted(share).filter(|_| !value.is_nan())
    }

    /// The sketch as a t-digest: (mean, weight) pairs in order, lightest at both ends. Weights are exact, and each
    /// mean is an estimate within its centroid's range.
    pub fn centroids(&self) -> Vec<(f64, u64)> {
        self.digest.centroids(self.sketch_size.min(256).into(), self.sum)
    }

    fn if_any_fitted(&self, figure: f64) -> Option<f64> {
        (self.digest.count() > 0).then_some(figure)
    }
}

/// The sum and the variance, from the integer sums of `_sums.glsl`.
fn moments(words: &[u32]) -> (f64, f64) {
    let unit = 2.0_f64.powi(words[at::EXPONENT].min(254) as i32 - 155);
    let (wholes, fractions) =
        (wide(words, at::WHOLES).cast_signed(), wide(words, at::FRACTIONS).cast_signed());
    let squares = u128::from(wide(words, at::SQUARES)) | u128::from(words[at::SQUARES + 2]) << 64;
    let count = words[at::KEPT].max(1);
    let spread = (squares * u128::from(count)).saturating_sub(u128::from(wholes.unsigned_abs()).pow(2));
    let sum = ((i128::from(wholes) << 28) + i128::from(fractions)) as f64 * unit / f64::from(1 << 28);
    (sum, spread as f64 * (unit / f64::from(count)).powi(2))
}
