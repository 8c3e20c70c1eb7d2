//! A knob of a scene that has been loaded.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use field_push::Scalar;
use parking_lot::Mutex;

use crate::file::{KnobSpec, lane_text};
use crate::{Error, KnobKind, Result, number};

pub(super) const ANY_NUMBER: RangeInclusive<f64> = f64::MIN..=f64::MAX;

/// One of the scene's knobs. A new value counts from the next recorded pass, or for a count from the next step.
///
/// It displays as its value, in the form that [`Loader::set`](crate::Loader::set) takes.
#[derive(Debug)]
pub struct Knob {
    spec: KnobSpec,
    /// What the integer members and the counts that it goes to can hold, and the types of the other members.
    limits: RangeInclusive<f64>,
    floats: Vec<Scalar>,
    bits: Vec<AtomicU64>,
    /// What the scene file was last known to say.
    pub(crate) in_file: Mutex<Vec<f64>>,
}

impl Knob {
    pub(super) fn new(spec: &KnobSpec, limits: RangeInclusive<f64>, floats: Vec<Scalar>) -> Self {
        let bits = spec.lanes.iter().map(|lane| lane.to_bits().into()).collect();
        Self { spec: spec.clone(), limits, floats, bits, in_file: spec.lanes.clone().into() }
    }

    /// The NAME of `[knobs.NAME]`.
    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// A knob that goes only to integers and counts is an integer, whatever its table says.
    pub fn kind(&self) -> KnobKind {
        match self.spec.kind {
            KnobKind::Real if self.floats.is_empty() && self.limits != ANY_NUMBER => KnobKind::Integer,
            stated => stated,
        }
    }

    /// Its value, or the first number of a vector.
    pub fn get(&self) -> f64 {
        self.lane(0)
    }

    /// All the numbers of a vector, or else the only one.
    pub fn lanes(&self) -> Vec<f64> {
        (0..self.lane_count()).map(|lane| self.lane(lane)).collect()
    }

    /// Gives it a value, unless one of the members that it goes to cannot hold that.
    pub fn set(&self, value: f64) -> Result<()> {
        self.set_lanes(&[value])
    }

    /// As [`set`](Self::set), with a number for each of its lanes.
    pub fn set_lanes(&self, lanes: &[f64]) -> Result<()> {
        let (name, wanted) = (self.name(), self.lane_count());
        if lanes.len() != wanted {
            let holds =
                if wanted == 1 { "one number".into() } else { format!("a vector of {wanted} numbers") };
            return Err(Error::invalid(format_args!("the knob `{name}` takes {holds}, not {}", lanes.len())));
        }
        lanes.iter().try_for_each(|&lane| self.check(lane))?;
        self.bits.iter().zip(lanes).for_each(|(bits, lane)| bits.store(lane.to_bits(), Relaxed));
        Ok(())
    }

    /// The ends of its slider, as far as its members can hold them. It can be set beyond them.
    pub fn range(&self) -> RangeInclusive<f64> {
        let [low, high] = self.spec.range.map(|end| end.max(*self.limits.start()).min(*self.limits.end()));
        low..=high
    }

    pub(crate) fn lane_count(&self) -> usize {
        self.bits.len()
    }

    pub(crate) fn lane(&self, lane: usize) -> f64 {
        f64::from_bits(self.bits[lane].load(Relaxed))
    }

    fn check(&self, value: f64) -> Result<()> {
        let (name, low, high) = (self.name(), self.limits.start(), self.limits.end());
        let refuse =
            |why: &str| Error::invalid(format_args!("the knob `{name}` cannot be {value:?}, which is {why}"));
        match self.spec.kind {
            _ if !(value as f32).is_finite() => return Err(refuse("out of the range of a float")),
            KnobKind::Integer if value.fract() != 0.0 => return Err(refuse("not a whole number")),
            KnobKind::Boolean if value != 0.0 && value != 1.0 => {
                return Err(refuse("neither true nor false"));
            }
            _ => {}
        }
        self.floats
            .iter()
            .try_for_each(|&scalar| number::fit(value, scalar).map(drop).map_err(|why| refuse(&why)))?;
        if !self.limits.contains(&value.round()) {
            return Err(Error::invalid(format_args!(
                "the knob `{name}` goes to an integer member or a count, so it runs from {low} to {high}, and cannot be {value}"
            )));
        }
        Ok(())
    }

    /// These numbers as it would display them.
    pub(crate) fn text_of(&self, lanes: &[f64]) -> String {
        let text = |&lane: &f64| lane_text(self.kind(), lane).trim_end_matches(".0").to_owned();
        lanes.iter().map(text).collect::<Vec<_>>().join(",")
    }
}

impl fmt::Display for Knob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text_of(&self.lanes()))
    }
}
