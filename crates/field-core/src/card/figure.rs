use super::number;
use std::cmp::Ordering;
use std::fmt;

/// What a figure holds. `Display` writes it as a card does.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An exact count, always shown in full.
    Count(u64),
    /// A measurement.
    Number(f64),
    /// A figure that does not exist, such as the minimum of nothing.
    Absent,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Figure::new(String::new(), *self).text())
    }
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}

/// How a figure moved since an earlier card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    /// It is greater.
    Rose,
    /// It is less.
    Fell,
}

impl Trend {
    pub(super) fn arrow(self) -> &'static str {
        match self {
            Self::Rose => "▲",
            Self::Fell => "▼",
        }
    }
}

/// A labelled value on a card.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    label: String,
    value: Value,
    digits: usize,
    /// Whether it describes `f32` values, so that any finer digits of a mean or a quantile are noise.
    is_of_floats: bool,
    trend: Option<Trend>,
}

impl Figure {
    pub(super) fn new(label: String, value: Value) -> Self {
        Self { label, value, digits: number::USUAL_DIGITS, is_of_floats: false, trend: None }
    }

    /// What the value is of.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The value, unrounded.
    pub fn value(&self) -> Value {
        self.value
    }

    /// The value as shown, with enough digits to tell it from the others of its section.
    pub fn text(&self) -> String {
        match self.value {
            Value::Count(count) => number::count(count),
            Value::Number(value) => {
                // A value with a fraction must not come to look like an integer.
                let float = Some(number::as_float(value)).filter(|it| self.is_of_floats && it.fract() != 0.0);
                number::rounded(float.unwrap_or(value), self.digits)
            }
            Value::Absent => "–".to_owned(),
        }
    }

    /// `None` if the value is unchanged, or there was nothing to compare it with.
    pub fn trend(&self) -> Option<Trend> {
        self.trend
    }

    pub(super) fn compare_with(&mut self, earlier: &[Figure]) {
        let before = earlier.iter().find(|figure| figure.label == self.label).map(Figure::value);
        let order = match (self.value, before) {
            (Value::Count(now), Some(Value::Count(before))) => Some(now.cmp(&before)),
            (Value::Number(now), Some(Value::Number(before))) => now.partial_cmp(&before),
            _ => None,
        };
        self.trend = match order {
            Some(Ordering::Greater) => Some(Trend::Rose),
            Some(Ordering::Less) => Some(Trend::Fell),
            _ => None,
        };
    }
}

/// Gives the last figure, and each number that would look like it, the digits that tell them apart.
pub(super) fn tell_apart(figures: &mut [Figure]) {
    // The extremes of floats are floats, and the minimum comes first.
    let is_float = |figure: &Figure| matches!(figure.value, Value::Number(it) if f64::from(it as f32) == it);
    let is_of_floats = figures.iter().any(is_float);
    let Some((last, others)) = figures.split_last_mut() else { return };
    last.is_of_floats = is_of_floats;
    for other in others {
        if let (Value::Number(a), Value::Number(b)) = (last.value, other.value) {
            let [a, b] = if is_of_floats { [a, b].map(number::as_float) } else { [a, b] };
            let digits = number::digits_to_tell_apart(a, b);
            last.digits = last.digits.max(digits);
            other.digits = other.digits.max(digits);
        }
    }
}
