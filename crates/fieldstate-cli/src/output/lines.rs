//! The inspected lines and the followed invocation, in JSON.

use field_inspect::{Followed, Inspection, LineFigures, Moment, Number, ValueFigures};
use serde::{Serialize, Serializer};

use super::json::JsonNumber;

#[derive(Serialize)]
pub(super) struct LineJson<'a> {
    file: &'a str,
    line: u32,
    runs: u64,
    values: Vec<ValueJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    branch: Option<BranchJson>,
    /// All of them, where the line has several.
    #[serde(skip_serializing_if = "has_at_most_one")]
    branches: Vec<BranchJson>,
    #[serde(rename = "loop", skip_serializing_if = "Option::is_none")]
    first_loop: Option<LoopJson>,
    #[serde(skip_serializing_if = "has_at_most_one")]
    loops: Vec<LoopJson>,
}

#[derive(Serialize)]
struct ValueJson<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<u32>,
    count: u64,
    nan_count: u64,
    inf_count: u64,
    min: Vec<Option<Exact>>,
    max: Vec<Option<Exact>>,
    samples: Vec<Vec<Exact>>,
}

#[derive(Clone, Copy, Serialize)]
struct BranchJson {
    reached: u64,
    taken: u64,
}

#[derive(Clone, Copy, Serialize)]
struct LoopJson {
    entered: u64,
    trips: u64,
}

#[derive(Serialize)]
pub(super) struct FollowedJson<'a> {
    file: &'a str,
    line: u32,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<u32>,
    value: Vec<Exact>,
    /// It tells a NaN from an Inf, which are both `null`.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

#[derive(Clone, Copy)]
struct Exact(Number);

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Number::Real(real) => JsonNumber(real).serialize(serializer),
            Number::Whole(whole) => serializer.serialize_i128(whole),
        }
    }
}

fn has_at_most_one<T>(all: &[T]) -> bool {
    all.len() <= 1
}

fn exact(numbers: Vec<Number>) -> Vec<Exact> {
    numbers.into_iter().map(Exact).collect()
}

/// A file that did not run at that moment has counts of zero.
pub(super) fn lines(inspection: &Inspection, moment: Moment) -> Vec<LineJson<'_>> {
    let mut all = Vec::new();
    for file in &inspection.files {
        let has_run = file.moment == Some(moment);
        all.extend(
            file.lines.iter().filter(|it| it.has_figures()).map(|figures| line(&file.name, figures, has_run)),
        );
    }
    all
}

fn line<'a>(file: &'a str, figures: &'a LineFigures, has_run: bool) -> LineJson<'a> {
    let count = |count: u64| if has_run { count } else { 0 };
    let branches =
        figures.branches.iter().map(|it| BranchJson { reached: count(it.reached), taken: count(it.taken) });
    let loops =
        figures.loops.iter().map(|it| LoopJson { entered: count(it.entered), trips: count(it.trips) });
    let value = |value: &'a ValueFigures| {
        let extremes = |numbers: Vec<Number>| {
            (0..value.lanes).map(|lane| numbers.get(lane).copied().filter(|_| has_run).map(Exact)).collect()
        };
        ValueJson {
            name: &value.name,
            column: value.column,
            count: count(value.count),
            nan_count: count(value.nan_count),
            inf_count: count(value.inf_count),
            min: extremes(value.min()),
            max: extremes(value.max()),
            samples: value.samples().filter(|_| has_run).map(exact).collect(),
        }
    };
    LineJson {
        file,
        line: figures.line,
        runs: count(figures.runs),
        values: figures.values.iter().map(value).collect(),
        branch: branches.clone().next(),
        branches: branches.collect(),
        first_loop: loops.clone().next(),
        loops: loops.collect(),
    }
}

/// Also says whether some are missing.
pub(super) fn followed(inspection: &Inspection, moment: Moment) -> (Vec<FollowedJson<'_>>, bool) {
    let Some(trail) = inspection.trail.as_ref().filter(|trail| trail.moment == moment) else {
        return (Vec::new(), false);
    };
    (trail.values.iter().map(entry).collect(), trail.is_cut)
}

fn entry(followed: &Followed) -> FollowedJson<'_> {
    let is_finite = followed.value.iter().all(|number| number.to_f64().is_finite());
    FollowedJson {
        file: &followed.file,
        line: followed.line,
        name: &followed.name,
        column: followed.column,
        value: exact(followed.value.clone()),
        text: (!is_finite).then(|| followed.value_text()),
    }
}
