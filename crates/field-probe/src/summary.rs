//! What is derived from a snapshot's sample.

use field_core::card::Histogram;

use crate::ProbeSnapshot;

/// Figures for one component of a sample, or for its lengths. They are estimates unless the sample is everything.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Summary {
    /// The least sampled value.
    pub min: f64,
    /// The greatest sampled value.
    pub max: f64,
    /// The mean.
    pub mean: f64,
    /// The population standard deviation.
    pub standard_deviation: f64,
    /// The median.
    pub median: f64,
    /// The 95th percentile.
    pub p95: f64,
}

impl Summary {
    pub(crate) fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let sorted = sorted(values);
        let mean = sorted.iter().sum::<f64>() / sorted.len() as f64;
        Some(Self {
            min: *sorted.first()?,
            max: *sorted.last()?,
            mean,
            standard_deviation: (sorted.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
                / sorted.len() as f64)
                .sqrt(),
            median: percentile(&sorted, 0.5)?,
            p95: percentile(&sorted, 0.95)?,
        })
    }
}

impl ProbeSnapshot {
    /// One number for each sampled call: a scalar itself, or a vector's length.
    pub fn scalar_values(&self) -> impl ExactSizeIterator<Item = f64> {
        self.samples().map(|sample| match sample {
            [value] => *value,
            vector => vector.iter().map(|lane| lane * lane).sum::<f64>().sqrt(),
        })
    }

    /// The value below which the share `q` (0 to 1) of the [`scalar_values`](Self::scalar_values) lies,
    /// interpolated between neighbours. `None` if the sample is empty or `q` is outside that range.
    #[doc(alias = "quantile")]
    pub fn percentile(&self, q: f64) -> Option<f64> {
        percentile(&sorted(self.scalar_values()), q)
    }

    /// The histogram of the [`scalar_values`](Self::scalar_values), over a range that leaves outliers aside.
    pub fn histogram(&self) -> Histogram {
        Histogram::from_values(self.scalar_values())
    }

    /// The summary of the [`scalar_values`](Self::scalar_values), if there are any.
    pub fn scalar_summary(&self) -> Option<Summary> {
        Summary::of(self.scalar_values())
    }

    /// A summary for each component; none if the sample is empty.
    pub fn vector_summary(&self) -> Vec<Summary> {
        (0..self.dimensions())
            .filter_map(|lane| Summary::of(self.samples().map(|sample| sample[lane])))
            .collect()
    }
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

fn percentile(sorted: &[f64], q: f64) -> Option<f64> {
    let place = q * sorted.len().checked_sub(1).filter(|_| (0.0..=1.0).contains(&q))? as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    Some((below + (above - below) * place.fract()).min(above))
}
