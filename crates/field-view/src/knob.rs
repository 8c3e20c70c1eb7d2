use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

/// A number, a vector or a switch that the user can change in the window. Clones are handles to the same value, for any
/// thread.
#[derive(Clone)]
pub struct Knob {
    value: Arc<KnobValue>,
    pub(crate) control: Control,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Control {
    Sliders,
    WholeSliders,
    Switch,
}

struct KnobValue {
    name: String,
    range: RangeInclusive<f64>,
    bits: Vec<AtomicU64>,
    refusal: Mutex<Option<String>>,
}

impl Knob {
    /// `range` is the slider's, and must be finite. A value that is set or typed may lie outside it.
    pub fn new(name: impl Into<String>, value: f64, range: RangeInclusive<f64>) -> Self {
        Self::vector(name, &[value], range)
    }

    /// A slider for each of up to four numbers. Three or four with a range of 0 to 1 get a colour picker too.
    pub fn vector(name: impl Into<String>, lanes: &[f64], range: RangeInclusive<f64>) -> Self {
        let bits = lanes.iter().map(|lane| lane.to_bits().into()).collect();
        let value = KnobValue { name: name.into(), range, bits, refusal: Mutex::default() };
        Self { value: value.into(), control: Control::Sliders }
    }

    /// A tick box, whose value is 1 or 0.
    pub fn switch(name: impl Into<String>, is_on: bool) -> Self {
        Self { control: Control::Switch, ..Self::new(name, is_on.into(), 0.0..=1.0) }
    }

    /// Lets the user give it only whole numbers.
    #[must_use]
    pub fn whole(self) -> Self {
        Self { control: Control::WholeSliders, ..self }
    }

    /// Its value now, or the first number of a vector.
    pub fn get(&self) -> f64 {
        self.value.bits.first().map_or(0.0, |bits| f64::from_bits(bits.load(Relaxed)))
    }

    /// All the numbers of a vector.
    pub fn lanes(&self) -> Vec<f64> {
        self.value.bits.iter().map(|bits| f64::from_bits(bits.load(Relaxed))).collect()
    }

    /// Sets it, and so moves the slider.
    pub fn set(&self, value: f64) {
        self.set_lanes(&[value]);
    }

    /// Sets as many of a vector's numbers as are given.
    pub fn set_lanes(&self, lanes: &[f64]) {
        self.value.bits.iter().zip(lanes).for_each(|(bits, lane)| bits.store(lane.to_bits(), Relaxed));
    }

    /// Turns down the value that the user gave it: the slider goes back to `value`, and the window shows `why` until
    /// the user gives another.
    pub fn refuse(&self, value: f64, why: impl fmt::Display) {
        self.set(value);
        *self.value.refusal.lock() = Some(why.to_string());
    }

    /// Takes one number from the user.
    pub(crate) fn enter(&self, lane: usize, value: f64) {
        *self.value.refusal.lock() =
            (!value.is_finite()).then(|| format!("`{}` needs a finite number", self.name()));
        if value.is_finite() {
            let value = if self.control == Control::Sliders { value } else { value.round() };
            self.value.bits[lane].store(value.to_bits(), Relaxed);
        }
    }

    pub(crate) fn refusal(&self) -> Option<String> {
        self.value.refusal.lock().clone()
    }

    pub(crate) fn name(&self) -> &str {
        &self.value.name
    }

    pub(crate) fn range(&self) -> RangeInclusive<f64> {
        self.value.range.clone()
    }
}

impl fmt::Debug for Knob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Knob").field(&self.name()).field(&self.lanes()).finish()
    }
}
