//! A value or a line in a few words, as a small histogram, and as a card.

use field_core::card::{Card, Histogram, count_text, range_text};

use crate::kind::LANES;
use crate::{Followed, Kind, LineFigures, Number, ValueFigures};

const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

impl ValueFigures {
    /// The components that are worth showing: only the first, if all have been alike.
    #[doc(hidden)]
    pub fn distinct_lanes(&self) -> usize {
        let is_splat = |bits: &[u64; 4]| bits[..self.lanes].iter().all(|&lane| lane == bits[0]);
        if self.extremes.iter().chain(&*self.sample).all(is_splat) { 1 } else { self.lanes }
    }

    /// One component's extremes, as in `0 … 24.5`, or its only value. It is `None` if no value was finite.
    #[doc(hidden)]
    pub fn range_text(&self, lane: usize) -> Option<String> {
        let (low, high) = (*self.min().get(lane)?, *self.max().get(lane)?);
        let [low, high] = match (self.kind, low, high) {
            (Kind::Bool, ..) => [low, high].map(|it| (it != Number::Whole(0)).to_string()),
            (_, Number::Whole(low), Number::Whole(high)) => [low, high].map(|whole| {
                format!("{}{}", if whole < 0 { "-" } else { "" }, count_text(whole.unsigned_abs() as u64))
            }),
            _ => range_text(low.to_f64(), high.to_f64()),
        };
        Some(if low == high { low } else { format!("{low} … {high}") })
    }

    /// What must not be missed, as in `39 NaN`. It is `None` if every value was finite.
    #[doc(hidden)]
    pub fn alert(&self) -> Option<String> {
        let flaws =
            [(self.nan_count, "NaN"), (self.inf_count, "Inf")].into_iter().filter(|(count, _)| *count > 0);
        flaws.map(|(count, what)| format!("{} {what}", count_text(count))).reduce(|a, b| format!("{a}, {b}"))
    }

    /// The sample of one component in bins from its minimum to its maximum, as heights from 0 to 1. Integers get no more
    /// bins than they have values. It is empty if the component has not varied.
    #[doc(hidden)]
    pub fn bars(&self, lane: usize, most_bins: usize) -> Vec<f32> {
        let ends = self.min().get(lane).copied().zip(self.max().get(lane).copied());
        let Some((low, high)) =
            ends.map(|(low, high)| (low.to_f64(), high.to_f64())).filter(|(low, high)| low < high)
        else {
            return Vec::new();
        };
        // Halved, because the length of the range may overflow.
        let half_span = high / 2.0 - low / 2.0 + if self.kind.is_real() { 0.0 } else { 0.5 };
        let bins = if self.kind.is_real() { most_bins } else { most_bins.min((2.0 * half_span) as usize) };
        let mut counts = vec![0_u32; bins.max(1)];
        for value in self.lane_samples(lane) {
            let bin = ((value / 2.0 - low / 2.0) / half_span * bins as f64) as usize;
            counts[bin.min(bins.saturating_sub(1))] += 1;
        }
        let tallest = counts.iter().copied().max().unwrap_or(0).max(1);
        counts.into_iter().map(|count| count as f32 / tallest as f32).collect()
    }

    /// Those [`bars`](Self::bars) as characters.
    pub(crate) fn sparkline(&self, lane: usize, most_bins: usize) -> String {
        self.bars(lane, most_bins).into_iter().map(|height| BARS[(height * 8.0).ceil() as usize]).collect()
    }

    fn lane_samples(&self, lane: usize) -> impl Iterator<Item = f64> {
        self.sample.iter().map(move |bits| self.kind.number(bits[lane]).to_f64())
    }

    /// Its name, its range and its flaws, on one line.
    pub fn summary(&self) -> String {
        let ranges = Vec::from_iter((0..self.distinct_lanes()).filter_map(|lane| self.range_text(lane)));
        let range = match &ranges[..] {
            _ if self.count == 0 => Some("never ran".to_owned()),
            [] => None,
            [only] => Some(only.clone()),
            all => Some(format!("({})", all.join(", "))),
        };
        // A number in StackSL is its own value.
        let range = range.filter(|_| self.count == 0 || self.column.is_none() || !is_number(&self.name));
        Vec::from_iter([Some(self.name.clone()), range, self.alert()].into_iter().flatten()).join(" ")
    }

    /// Its card: alerts, counts, and figures over a histogram for each component.
    pub fn card(&self, title: &str, step: u64) -> Card {
        let mut card = self.alert().iter().fold(Card::new(title, step), |card, alert| card.alert(alert));
        card = card.figure("runs", self.count).figure("finite", self.finite_count());
        card = card.figure("samples", self.sample.len() as u64);
        let lanes = self.distinct_lanes();
        for (lane, letter) in LANES.into_iter().enumerate().take(lanes) {
            let mut sorted = Vec::from_iter(self.lane_samples(lane));
            sorted.sort_unstable_by(f64::total_cmp);
            let middle = sorted.get(sorted.len().saturating_sub(1) / 2).zip(sorted.get(sorted.len() / 2));
            card = card
                .section(if lanes == 1 { "" } else { letter })
                .figure("min", self.min().get(lane).map(|it| it.to_f64()))
                .figure("median", middle.map(|(below, above)| below.midpoint(*above)))
                .figure("max", self.max().get(lane).map(|it| it.to_f64()))
                .histogram(Histogram::from_values(sorted));
        }
        card
    }
}

fn is_number(word: &str) -> bool {
    word.starts_with('[') || word.parse::<f64>().is_ok_and(f64::is_finite)
}

impl LineFigures {
    /// What its loops and branches did, each in a few words. A line that has nothing else says how often it ran.
    #[doc(hidden)]
    pub fn flow_summaries(&self) -> Vec<String> {
        if self.runs == 0 {
            return vec!["never ran".to_owned()];
        }
        let trips = self.loops.iter().map(|it| match it.entered {
            0 => "loop never begun".to_owned(),
            entered => {
                let [each, _] =
                    range_text(it.trips as f64 / entered as f64, it.trips as f64 / entered as f64);
                format!("{} trips, {each} a loop", count_text(it.trips))
            }
        });
        // A loop's own test says the same as its trips.
        let branches =
            self.branches.iter().filter(|branch| !self.loops.iter().any(|it| it.trips == branch.taken));
        let branches =
            branches.map(|it| format!("true {} of {}", count_text(it.taken), count_text(it.reached)));
        let all = Vec::from_iter(trips.chain(branches));
        if all.is_empty() && self.values.is_empty() {
            vec![format!("ran {}×", count_text(self.runs))]
        } else {
            all
        }
    }

    /// All that it has to show, on one line.
    pub fn summary(&self) -> String {
        let values = self.values.iter().filter(|_| self.runs > 0).map(ValueFigures::summary);
        Vec::from_iter(self.flow_summaries().into_iter().chain(values)).join(" · ")
    }

    /// Whether any of its values has been a NaN or an Inf.
    #[doc(hidden)]
    pub fn has_flaws(&self) -> bool {
        self.values.iter().any(|value| value.finite_count() < value.count)
    }
}

impl Followed {
    /// Its components with all their digits.
    #[doc(hidden)]
    pub fn value_text(&self) -> String {
        let text = |number: &Number| match self.kind {
            Kind::Bool => (*number != Number::Whole(0)).to_string(),
            _ => number.to_string(),
        };
        let components = Vec::from_iter(self.value.iter().map(text)).join(", ");
        if self.value.len() == 1 { components } else { format!("({components})") }
    }
}
