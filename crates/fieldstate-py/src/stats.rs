//! `fieldstate.StatsSnapshot`.

use pyo3::prelude::*;

use crate::errors::{Failure, Result};
use crate::snapshot::{share, snapshot_class};

snapshot_class! {
    /// The distribution of one channel of a scene's statistics, over one step or many.
    ///
    /// A figure that does not exist, such as the mean of nothing, is `None`. A snapshot never changes, and it pickles.
    StatsSnapshot(field_stats::StatsSnapshot);
    figures {
        /// The channel's number.
        channel: u32,
        /// The step that it describes, or the last of them, counted from 0.
        step: u64,
        /// How many steps it is made of.
        steps: u64,
        /// All the calls for this channel.
        calls: u64,
        /// The finite values, which the other figures describe.
        finite_count: u64,
        /// The NaNs and Infs.
        invalid_count: u64,
        /// The finite values other than zero.
        non_zero_count: u64,
        /// The least value.
        min: Option<f64>,
        /// The greatest value.
        max: Option<f64>,
        /// The mean.
        mean: Option<f64>,
        /// The population variance.
        variance: Option<f64>,
        /// The population standard deviation.
        standard_deviation: Option<f64>,
        /// The sum, which is 0 for no values.
        sum: f64,
        /// The values that the quantiles were made from: all the finite ones, unless they were a draw.
        kept_count: u64,
        /// How far a draw can move a quantile's rank, as a share of the values. It is 0 if all were kept.
        draw_error: f64,
        /// The calls that named a channel which does not exist.
        out_of_range_count: u64,
        /// The sketch as a t-digest: pairs of a mean and a weight, in order.
        centroids: Vec<(f64, u64)>,
    }

    /// The channel's name, or `None`.
    #[getter]
    fn name(&self) -> Option<&str> {
        self.0.channel_name()
    }

    /// The value below which the share `q` of the values lies, for a `q` from 0 to 1.
    fn quantile(&self, q: f64) -> Result<Option<f64>> {
        Ok(self.0.quantile(share(q)?))
    }

    /// The share of the values that are at most `value`.
    fn cdf(&self, value: f64) -> Option<f64> {
        self.0.cdf(value)
    }

    /// A new snapshot with the values of both, from any step, device or machine. Counts and extremes stay exact.
    fn merge(&self, other: &Self) -> Result<Self> {
        if self.title() != other.title() {
            return Err(Failure::invalid(format_args!("{} cannot be merged with {}", self.title(), other.title())));
        }
        let mut merged = self.0.clone();
        merged.merge(&other.0);
        Ok(Self(merged))
    }

    fn __repr__(&self) -> String {
        format!("<fieldstate.StatsSnapshot of {}, with {} calls up to step {}>", self.title(), self.0.calls(), self.0.step())
    }
}

impl StatsSnapshot {
    fn title(&self) -> String {
        self.0
            .channel_name()
            .map_or(format!("channel {}", self.0.channel()), |name| format!("channel {name:?}"))
    }
}
