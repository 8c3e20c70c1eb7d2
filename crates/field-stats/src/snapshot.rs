use field_core::NonFinite;

use crate::digest::Digest;

/// One channel's distribution, over one step or many.
///
/// A figure that does not exist, such as the mean of nothing, is `None`. `Display` gives the card, without colour.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct StatsSnapshot {
    pub(crate) name: String,
    pub(crate) channel: u32,
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) channel_name: Option<String>,
    pub(crate) sketch_size: u32,
    pub(crate) step: u64,
    pub(crate) steps: u64,
    pub(crate) counts: Counts,
    pub(crate) extremes: Option<[f32; 2]>,
    /// These and the digest cover all the finite values, but for any that a stored snapshot says were dropped.
    pub(crate) mean: f64,
    pub(crate) variance: f64,
    pub(crate) sum: f64,
    pub(crate) digest: Digest,
    /// How many of the digest's values a draw left out.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) left_out: u64,
    /// By how many values draws can have moved a rank.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) misplaced: f64,
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) first_non_finite: Option<NonFinite>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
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
    /// The same channel at the same step, made of no steps.
    pub(crate) fn emptied(&self) -> Self {
        Self {
            name: self.name.clone(),
            channel_name: self.channel_name.clone(),
            steps: 0,
            counts: Counts::default(),
            extremes: None,
            mean: 0.0,
            variance: 0.0,
            sum: 0.0,
            digest: Digest::default(),
            left_out: 0,
            misplaced: 0.0,
            ..*self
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
            self.left_out = self.left_out.saturating_add(other.left_out);
            self.misplaced += other.misplaced;
        }
        self.first_non_finite = self.first_non_finite.into_iter().chain(other.first_non_finite).min();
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

    /// The channel's name, if it has one.
    pub fn channel_name(&self) -> Option<&str> {
        self.channel_name.as_deref()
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

    /// The channel's first NaN or Inf in any step so far, even one that no snapshot was taken of.
    pub fn first_non_finite(&self) -> Option<NonFinite> {
        self.first_non_finite
    }

    /// The values that the quantiles were made from: all the finite ones, unless they were a draw.
    pub fn kept_count(&self) -> u64 {
        self.digest.count().saturating_sub(self.left_out)
    }

    /// Whether the quantiles come from a uniform draw, in any of its steps. Counts, extremes and moments never do.
    pub fn is_draw(&self) -> bool {
        self.left_out > 0
    }

    /// How far a draw can move any quantile's rank, as a share of the values, beyond the sketch's own error. Fewer than
    /// one step in 10⁹ is further off. It is 0 if all values were kept.
    pub fn draw_error(&self) -> f64 {
        self.misplaced / self.digest.count().max(1) as f64
    }

    /// The partials that the moments missed. There are none, except in what an earlier release stored.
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
        self.if_any_summed(self.mean.max(self.min()?).min(self.max()?))
    }

    /// The population variance.
    pub fn variance(&self) -> Option<f64> {
        self.if_any_summed(self.variance)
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
            _ => self.digest.quantile(q).filter(|_| self.kept_count() > 0),
        }
    }

    /// The share of the values that are at most `value`. NaN gives `None`.
    pub fn cdf(&self, value: f64) -> Option<f64> {
        let share = self.digest.count_up_to(value) as f64 / self.digest.count() as f64;
        (self.kept_count() > 0 && !value.is_nan()).then_some(share)
    }

    /// The sketch as a t-digest: (mean, weight) pairs in order, lightest at both ends. Weights are exact, and each
    /// mean is an estimate within its centroid's range.
    pub fn centroids(&self) -> Vec<(f64, u64)> {
        if self.kept_count() == 0 {
            return Vec::new();
        }
        self.digest.centroids(self.sketch_size.min(256).into(), self.sum)
    }

    fn if_any_summed(&self, figure: f64) -> Option<f64> {
        (self.digest.count() > 0).then_some(figure)
    }
}
