use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

/// A number with a slider in the window. Clones are handles to the same number, for any thread.
#[derive(Clone)]
pub struct Knob(Arc<KnobValue>);

struct KnobValue {
    name: String,
    range: RangeInclusive<f64>,
    bits: AtomicU64,
    refusal: Mutex<Option<String>>,
}

impl Knob {
    /// `range` is the slider's, and must be finite. A value that is set or typed may lie outside it.
    pub fn new(name: impl Into<String>, value: f64, range: RangeInclusive<f64>) -> Self {
        Self(Arc::new(KnobValue {
            name: name.into(),
            range,
            bits: value.to_bits().into(),
            refusal: Mutex::default(),
        }))
    }

    /// Its value now.
    pub fn get(&self) -> f64 {
        f64::from_bits(self.0.bits.load(Relaxed))
    }

    /// Sets it, and so moves the slider.
    pub fn set(&self, value: f64) {
        self.0.bits.store(value.to_bits(), Relaxed);
    }

    /// Turns down the value that the user gave it: the slider goes back to `value`, and the window shows `why` until
    /// the user gives another.
    pub fn refuse(&self, value: f64, why: impl fmt::Display) {
        self.set(value);
        *self.0.refusal.lock() = Some(why.to_string());
    }

    /// Takes a value from the user.
    pub(crate) fn enter(&self, value: f64) {
        *self.0.refusal.lock() =
            (!value.is_finite()).then(|| format!("`{}` needs a finite number", self.name()));
        if value.is_finite() {
            self.set(value);
        }
    }

    pub(crate) fn refusal(&self) -> Option<String> {
        self.0.refusal.lock().clone()
    }

    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    pub(crate) fn range(&self) -> RangeInclusive<f64> {
        self.0.range.clone()
    }
}

impl fmt::Debug for Knob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Knob").field(&self.name()).field(&self.get()).finish()
    }
}
