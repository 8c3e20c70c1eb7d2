//! The stats' channels, as `run` and `merge` print them.

use anyhow::Result;
use field_core::NonFinite;
use field_stats::StatsSnapshot;
use serde::Serialize;

use super::json::JsonNumber;

#[derive(Default, Serialize)]
pub(crate) struct Channel<'a> {
    name: Option<&'a str>,
    calls: u64,
    finite_count: u64,
    invalid_count: u64,
    non_zero_count: u64,
    min: Option<JsonNumber>,
    max: Option<JsonNumber>,
    mean: Option<JsonNumber>,
    variance: Option<JsonNumber>,
    sum: JsonNumber,
    kept_count: u64,
    draw_error: JsonNumber,
    dropped_partials: u64,
    out_of_range_count: u64,
    first_non_finite: Option<NonFinite>,
    quantiles: Vec<Option<JsonNumber>>,
    centroids: Vec<(JsonNumber, u64)>,
}

impl<'a> Channel<'a> {
    pub(crate) fn of(snapshot: &'a StatsSnapshot, quantiles: &[f64]) -> Self {
        Self {
            calls: snapshot.calls(),
            finite_count: snapshot.finite_count(),
            invalid_count: snapshot.invalid_count(),
            non_zero_count: snapshot.non_zero_count(),
            min: snapshot.min().map(JsonNumber),
            max: snapshot.max().map(JsonNumber),
            mean: snapshot.mean().map(JsonNumber),
            variance: snapshot.variance().map(JsonNumber),
            sum: JsonNumber(snapshot.sum()),
            kept_count: snapshot.kept_count(),
            draw_error: JsonNumber(snapshot.draw_error()),
            dropped_partials: snapshot.dropped_partials(),
            out_of_range_count: snapshot.out_of_range_count(),
            quantiles: quantiles.iter().map(|&share| snapshot.quantile(share).map(JsonNumber)).collect(),
            centroids: snapshot
                .centroids()
                .into_iter()
                .map(|(value, weight)| (JsonNumber(value), weight))
                .collect(),
            ..Self::without_calls(snapshot, quantiles)
        }
    }

    /// For a later step than the snapshot's, in which the channel took no part.
    pub(super) fn without_calls(snapshot: &'a StatsSnapshot, quantiles: &[f64]) -> Self {
        Self {
            name: snapshot.channel_name(),
            first_non_finite: snapshot.first_non_finite(),
            quantiles: vec![None; quantiles.len()],
            ..Self::default()
        }
    }
}

/// An object with `stats` alone.
pub(crate) fn to_json(stats: &[Channel<'_>]) -> Result<String> {
    #[derive(Serialize)]
    struct Alone<'a> {
        stats: &'a [Channel<'a>],
    }
    Ok(serde_json::to_string(&Alone { stats })?)
}

/// What `--quantiles` prints without `--json`: a line for each channel and quantile.
pub(crate) fn quantile_lines(channels: &[Channel<'_>], quantiles: &[f64]) -> Result<String> {
    let mut lines = Vec::new();
    for (number, channel) in channels.iter().enumerate() {
        let name = channel.name.map_or(number.to_string(), str::to_owned);
        for (share, value) in quantiles.iter().zip(&channel.quantiles) {
            let value = value.map_or(Ok("none".into()), |value| serde_json::to_string(&value))?;
            lines.push(format!("channel {name}, quantile {share}: {value}"));
        }
    }
    Ok(lines.join("\n"))
}
