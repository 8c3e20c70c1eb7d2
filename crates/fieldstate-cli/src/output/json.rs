//! `--json`. A figure that does not exist is `null`.

use std::collections::BTreeMap;

use anyhow::Result;
use field_core::NonFinite;
use field_frame::Gpu;
use field_inspect::{Inspection, Moment};
use field_pool::Counters;
use field_probe::ProbeSnapshot;
use field_scene::{Census, Fault, Knob, KnobKind, Param, Readings, STATS, Simulation, Snapshots};
use serde::{Serialize, Serializer};

use super::Record;
use super::channels::{self, Channel};
use super::faults::FaultJson;
use super::lines::{self, FollowedJson, LineJson};

#[derive(Serialize)]
struct RunJson<'a> {
    device: &'a str,
    steps: u64,
    params: BTreeMap<&'a str, ParamJson>,
    knobs: BTreeMap<&'a str, KnobJson>,
    timing: TimingJson,
    #[serde(flatten)]
    last_step: Figures<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    setup: Option<Figures<'a>>,
    faults: Vec<FaultJson<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ParamJson {
    Whole(i128),
    Real(JsonNumber),
}

#[derive(Serialize)]
#[serde(untagged)]
enum KnobJson {
    Boolean(bool),
    Number(JsonNumber),
    Vector(Vec<JsonNumber>),
}

#[derive(Serialize)]
struct TimingJson {
    gpu_us_per_step: Option<f64>,
    wall_us_per_step: Option<f64>,
}

#[derive(Default, Serialize)]
struct Figures<'a> {
    probes: BTreeMap<&'a str, ProbeJson>,
    stats: Vec<Channel<'a>>,
    pools: BTreeMap<&'a str, PoolJson>,
    neighbours: BTreeMap<&'a str, GridJson<'a>>,
    lines: Vec<LineJson<'a>>,
    followed: Vec<FollowedJson<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    followed_is_cut: bool,
}

#[derive(Serialize)]
struct PoolJson {
    capacity: u32,
    alive: u32,
    births: u64,
    deaths: u64,
    refused: u64,
}

#[derive(Serialize)]
struct GridJson<'a> {
    points: u32,
    left_out: u32,
    outside: u32,
    cells: &'a [u32],
    cell_size: &'a [f64],
    occupied: u32,
    fullest: u32,
}

#[derive(Default, Serialize)]
struct ProbeJson {
    dimensions: usize,
    invocation_count: u64,
    accepted_count: u64,
    finite_count: u64,
    nan_count: u64,
    inf_count: u64,
    non_zero_count: u64,
    type_mismatch_count: u64,
    exact_min: Option<Vec<Option<JsonNumber>>>,
    exact_max: Option<Vec<Option<JsonNumber>>>,
    samples: Vec<Vec<JsonNumber>>,
    first_non_finite: Option<NonFinite>,
}

/// Written as an integer where it is one, so that a reader can take a probed `uint` for what it is.
#[derive(Clone, Copy, Default)]
pub(super) struct JsonNumber(pub(super) f64);

impl Serialize for JsonNumber {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if (whole as f64).to_bits() == self.0.to_bits() && whole.unsigned_abs() < 1 << 53 {
            serializer.serialize_i64(whole)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

pub(super) fn describe(
    simulation: &Simulation,
    gpu: &Gpu,
    record: &Record,
    (readings, inspection): (&Readings, &Inspection),
    faults: &[Fault],
    quantiles: &[f64],
) -> Result<String> {
    let microseconds = |seconds: Option<f64>| seconds.map(|seconds| (seconds * 1e9).round() / 1e3);
    // Before any step, the setup stands in for the last.
    let (last_moment, none) =
        (Moment::new(gpu.steps().saturating_sub(1), gpu.steps() == 0), Snapshots::default());
    let has_setup = readings.setup.is_some() || simulation.setup_inspection().is_some();
    let setup = has_setup.then(|| figures(readings.setup.as_ref().unwrap_or(&none), quantiles, |_| true));
    let run = RunJson {
        device: &gpu.device().properties().name,
        steps: gpu.steps(),
        params: simulation.outline().params().iter().map(|it| (it.name(), param(it))).collect(),
        knobs: simulation.knobs().iter().map(|it| (it.name(), knob(it))).collect(),
        timing: TimingJson {
            gpu_us_per_step: microseconds(record.speed.gpu_seconds_a_step()),
            wall_us_per_step: microseconds(record.speed.wall_seconds_a_step()),
        },
        last_step: figures(&readings.newest, quantiles, |name| readings.is_of_last_step(name))
            .with_lines(Some(inspection), last_moment),
        setup: setup.map(|setup| setup.with_lines(simulation.setup_inspection(), Moment::new(0, true))),
        faults: faults.iter().map(FaultJson::new).collect(),
    };
    Ok(serde_json::to_string(&run)?)
}

pub(super) fn quantile_lines(readings: &Readings, quantiles: &[f64]) -> Result<String> {
    let last_step = figures(&readings.newest, quantiles, |name| readings.is_of_last_step(name));
    channels::quantile_lines(&last_step.stats, quantiles)
}

/// An instrument for which `is_current` fails took no part in the step, which so had no calls to it.
fn figures<'a>(
    snapshots: &'a Snapshots,
    quantiles: &[f64],
    is_current: impl Fn(&str) -> bool,
) -> Figures<'a> {
    let probes = snapshots.probes.iter().map(|snapshot| {
        let counted = if is_current(snapshot.name()) { probe(snapshot) } else { ProbeJson::default() };
        (snapshot.name(), ProbeJson { first_non_finite: snapshot.first_non_finite(), ..counted })
    });
    let channel = if is_current(STATS) { Channel::of } else { Channel::without_calls };
    let stats = snapshots.stats.iter().map(|snapshot| channel(snapshot, quantiles));
    let pools = snapshots.pools.iter().map(|pool| {
        let Counters { alive, births, deaths, refused, .. } = pool.counters;
        (&*pool.name, PoolJson { capacity: pool.capacity, alive, births, deaths, refused })
    });
    let grids = snapshots.grids.iter().map(|census| {
        let Census { points, left_out, outside, ref cells, ref cell_size, occupied, fullest, .. } = *census;
        (&*census.name, GridJson { points, left_out, outside, cells, cell_size, occupied, fullest })
    });
    Figures {
        pools: pools.collect(),
        neighbours: grids.collect(),
        probes: probes.collect(),
        stats: stats.collect(),
        ..Figures::default()
    }
}

impl<'a> Figures<'a> {
    fn with_lines(self, inspection: Option<&'a Inspection>, moment: Moment) -> Self {
        let Some(inspection) = inspection else { return self };
        let (followed, followed_is_cut) = lines::followed(inspection, moment);
        Self { lines: lines::lines(inspection, moment), followed, followed_is_cut, ..self }
    }
}

fn param(param: &Param) -> ParamJson {
    param.whole().map_or(ParamJson::Real(JsonNumber(param.value())), ParamJson::Whole)
}

fn knob(knob: &Knob) -> KnobJson {
    match (knob.kind(), &knob.lanes()[..]) {
        (KnobKind::Boolean, _) => KnobJson::Boolean(knob.get() != 0.0),
        (_, &[only]) => KnobJson::Number(JsonNumber(only)),
        (_, lanes) => KnobJson::Vector(lanes.iter().copied().map(JsonNumber).collect()),
    }
}

fn probe(snapshot: &ProbeSnapshot) -> ProbeJson {
    let dimensions = snapshot.dimensions();
    let lanes = |values: &[f64]| {
        (dimensions > 0)
            .then(|| (0..dimensions).map(|lane| values.get(lane).copied().map(JsonNumber)).collect())
    };
    ProbeJson {
        dimensions,
        invocation_count: snapshot.invocation_count(),
        accepted_count: snapshot.accepted_count(),
        finite_count: snapshot.finite_count(),
        nan_count: snapshot.nan_count(),
        inf_count: snapshot.inf_count(),
        non_zero_count: snapshot.non_zero_count(),
        type_mismatch_count: snapshot.type_mismatch_count(),
        exact_min: lanes(snapshot.exact_min()),
        exact_max: lanes(snapshot.exact_max()),
        samples: snapshot.samples().map(|sample| sample.iter().copied().map(JsonNumber).collect()).collect(),
        first_non_finite: None,
    }
}
