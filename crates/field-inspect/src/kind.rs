//! The types of number that are recorded, and what their bits mean.

use std::fmt;

pub(crate) const LANES: [&str; 4] = ["x", "y", "z", "w"];

/// The type of a value's components. Narrower ones are widened, which loses nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A float of 16 or 32 bits.
    Float,
    /// A signed integer of up to 32 bits.
    Int,
    /// An unsigned one.
    Uint,
    /// 0 for false, and 1 for true.
    Bool,
    /// A float of 64 bits.
    Double,
    /// A signed integer of 64 bits.
    Int64,
    /// An unsigned one.
    Uint64,
}

/// One component of a value, exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A float of any width.
    Real(f64),
    /// An integer or a boolean.
    Whole(i128),
}

impl Kind {
    /// The 32-bit words of a component.
    pub(crate) fn words(self) -> u32 {
        if matches!(self, Self::Double | Self::Int64 | Self::Uint64) { 2 } else { 1 }
    }

    pub(crate) fn is_wide(self) -> bool {
        self.words() == 2
    }

    pub(crate) fn is_real(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub(crate) fn is_signed_integer(self) -> bool {
        matches!(self, Self::Int | Self::Int64)
    }

    pub(crate) fn sign_bit(self) -> u64 {
        1 << (32 * self.words() - 1)
    }

    pub(crate) fn all_bits(self) -> u64 {
        self.sign_bit() | (self.sign_bit() - 1)
    }

    /// What `_figures.glsl` calls it.
    pub(crate) fn type_code(self) -> u32 {
        if self.is_real() { 0 } else { 2 - u32::from(self.is_signed_integer()) }
    }

    /// Keys compare as unsigned integers the way their numbers do.
    pub(crate) fn bits_of_key(self, key: u64) -> u64 {
        match self {
            _ if self.is_real() && key & self.sign_bit() == 0 => key ^ self.all_bits(),
            _ if self.is_real() || self.is_signed_integer() => key ^ self.sign_bit(),
            _ => key,
        }
    }

    pub(crate) fn number(self, bits: u64) -> Number {
        match self {
            Self::Float => Number::Real(f32::from_bits(bits as u32).into()),
            Self::Double => Number::Real(f64::from_bits(bits)),
            Self::Int => Number::Whole((bits as i32).into()),
            Self::Int64 => Number::Whole((bits as i64).into()),
            Self::Uint | Self::Bool | Self::Uint64 => Number::Whole(bits.into()),
        }
    }
}

impl Number {
    /// The nearest `f64`, which differs only for an integer past 2⁵³.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Real(real) => real,
            Self::Whole(whole) => whole as f64,
        }
    }
}

/// With all the digits that it needs.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Real(real) if f64::from(real as f32) == real => write!(f, "{:?}", real as f32),
            Self::Real(real) => write!(f, "{real:?}"),
            Self::Whole(whole) => write!(f, "{whole}"),
        }
    }
}

/// A component from one or two words, the low one first.
pub(crate) fn joined(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |high, &word| (high << 32) | u64::from(word))
}
