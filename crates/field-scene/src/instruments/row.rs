//! One step's figures as a row of a table.

use std::sync::Arc;

use field_probe::ProbeSnapshot;
use field_stats::StatsSnapshot;

use super::probe::ProbeSpec;
use super::{Declared, GridSpec, PoolSpec, Snapshots};
use crate::Outline;

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// What the instruments saw in one step alone, even where they accumulate.
#[derive(Debug)]
#[non_exhaustive]
pub struct Row {
    /// The steps done, of which it describes the last.
    pub steps: u64,
    /// The simulated time at the end of that step.
    pub time: f64,
    /// Of the instruments that took part in it.
    pub snapshots: Snapshots,
    pub(crate) outline: Arc<Outline>,
}

/// A column's name, such as `speed.mean`, and its figure if that exists.
pub type Cell = (String, Option<f64>);

impl Row {
    /// Its figures, with these quantiles beside the median. A probe of vectors has more columns than one of numbers.
    pub fn cells(&self, quantiles: &[f64]) -> Vec<Cell> {
        cells(&self.outline, &self.snapshots, quantiles)
    }
}

impl Outline {
    /// The names of the cells that every [`Row`] has.
    pub fn columns(&self, quantiles: &[f64]) -> Vec<String> {
        cells(self, &Snapshots::default(), quantiles).into_iter().map(|(name, _)| name).collect()
    }
}

fn cells(outline: &Outline, snapshots: &Snapshots, quantiles: &[f64]) -> Vec<Cell> {
    let (instruments, mut cells) = (&outline.file.instruments, Vec::new());
    for (_, spec) in instruments.of::<ProbeSpec>() {
        add_probe(&mut cells, spec.title(), snapshots.probe(spec.title()), quantiles);
    }
    for (channel, name) in outline.stats().iter().flat_map(|stats| &stats.channel_names).enumerate() {
        let is_taken = instruments.0.iter().any(|other| other.name() == name);
        let name = if is_taken { &format!("{}[{name}]", crate::STATS) } else { name };
        add_channel(&mut cells, name, snapshots.stats.get(channel), quantiles);
    }
    for (_, spec) in instruments.of::<PoolSpec>() {
        let counters = snapshots.pools.iter().find(|pool| pool.name == spec.name()).map(|pool| pool.counters);
        let counts = counters.map(|it| [it.alive.into(), it.births, it.deaths, it.refused]);
        add_counts(&mut cells, spec.name(), ["alive", "births", "deaths", "refused"], counts);
    }
    for (_, spec) in instruments.of::<GridSpec>() {
        let census = snapshots.grids.iter().find(|census| census.name == spec.name());
        let counts =
            census.map(|it| [it.points, it.left_out, it.outside, it.occupied, it.fullest].map(u64::from));
        add_counts(&mut cells, spec.name(), ["points", "left_out", "outside", "occupied", "fullest"], counts);
    }
    cells
}

fn add_counts<const N: usize>(
    cells: &mut Vec<Cell>,
    name: &str,
    labels: [&str; N],
    counts: Option<[u64; N]>,
) {
    for (index, label) in labels.into_iter().enumerate() {
        cells.push((format!("{name}.{label}"), counts.map(|all| all[index] as f64)));
    }
}

/// What a probe and a channel both have.
#[derive(Default)]
struct Figures {
    count: u64,
    non_finite: u64,
    mean: Option<f64>,
    min: Option<f64>,
    max: Option<f64>,
    median: Option<f64>,
    deviation: Option<f64>,
}

impl Figures {
    fn add_to(
        self,
        cells: &mut Vec<Cell>,
        name: &str,
        quantiles: &[f64],
        quantile: impl Fn(f64) -> Option<f64>,
    ) {
        let figures = [
            ("count", Some(self.count as f64)),
            ("mean", self.mean),
            ("min", self.min),
            ("max", self.max),
            ("median", self.median),
            ("std", self.deviation),
            ("non_finite", Some(self.non_finite as f64)),
        ];
        cells.extend(figures.map(|(figure, value)| (format!("{name}.{figure}"), value)));
        cells.extend(quantiles.iter().map(|&share| (format!("{name}.q{share}"), quantile(share))));
    }
}

fn add_channel(cells: &mut Vec<Cell>, name: &str, snapshot: Option<&StatsSnapshot>, quantiles: &[f64]) {
    let figures = snapshot.map(|it| Figures {
        count: it.finite_count(),
        non_finite: it.invalid_count(),
        mean: it.mean(),
        min: it.min(),
        max: it.max(),
        median: it.quantile(0.5),
        deviation: it.standard_deviation(),
    });
    figures.unwrap_or_default().add_to(cells, name, quantiles, |share| snapshot?.quantile(share));
    cells.push((format!("{name}.sum"), Some(snapshot.map_or(0.0, StatsSnapshot::sum))));
}

fn add_probe(cells: &mut Vec<Cell>, name: &str, snapshot: Option<&ProbeSnapshot>, quantiles: &[f64]) {
    let figures = snapshot.map(|it| {
        let summary = it.scalar_summary();
        // The extremes of a vector's length are known only if the sample is everything.
        let of_all = summary.filter(|_| it.samples().len() as u64 == it.finite_count());
        let exact = |extremes: &[f64]| extremes.first().copied().filter(|_| it.dimensions() == 1);
        Figures {
            count: it.finite_count(),
            non_finite: it.nan_count() + it.inf_count(),
            mean: summary.map(|summary| summary.mean),
            min: exact(it.exact_min()).or(of_all.map(|all| all.min)),
            max: exact(it.exact_max()).or(of_all.map(|all| all.max)),
            median: summary.map(|summary| summary.median),
            deviation: summary.map(|summary| summary.standard_deviation),
        }
    });
    figures.unwrap_or_default().add_to(cells, name, quantiles, |share| snapshot?.percentile(share));

    let Some(vectors) = snapshot.filter(|it| it.dimensions() > 1) else { return };
    for (lane, component) in COMPONENTS.iter().enumerate().take(vectors.dimensions()) {
        let (sum, count) =
            (vectors.samples().map(|sample| sample[lane]).sum::<f64>(), vectors.samples().len());
        let figures = [
            ("mean", (count > 0).then(|| sum / count as f64)),
            ("min", vectors.exact_min().get(lane).copied()),
            ("max", vectors.exact_max().get(lane).copied()),
        ];
        cells.extend(figures.map(|(figure, value)| (format!("{name}.{component}.{figure}"), value)));
    }
}
