//! Turns numbers of one type into another, and refuses those that would become other numbers.

use std::fmt;

use field_spirv::nearest_half;
use half::f16;

use crate::Scalar;

/// A last axis up to this long holds a vector's components, which can be in quite different units.
const MOST_LANES: u64 = 4;

/// Numbers that were too small for their new type, and became zero beside others that did not.
#[derive(Clone, Debug, PartialEq)]
pub struct Underflow {
    count: u64,
    first: f64,
    index: Vec<u64>,
    to: Scalar,
    field: Option<String>,
}

impl Underflow {
    pub(crate) fn in_field(self, path: &str) -> Self {
        Self { field: Some(path.to_owned()), ..self }
    }
}

/// The rest of a sentence that starts with the array's name.
impl fmt::Display for Underflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, first, index, to, field } = self;
        field.iter().try_for_each(|path| f.write_str(&crate::records::in_field(path, "")))?;
        write!(f, "has {first:?} at index {index:?}, which is too small for {to} and becomes zero")?;
        if *count > 1 { write!(f, ", as do {} more", count - 1) } else { Ok(()) }
    }
}

#[derive(Clone, Default)]
struct LaneHistory {
    underflow: Option<Underflow>,
    keeps_a_number: bool,
}

/// Takes an array's numbers in order, piece by piece. An error is the rest of a sentence that starts with its name.
pub(crate) struct Converter<'a> {
    from: Scalar,
    to: Scalar,
    shape: &'a [u64],
    position: u64,
    lanes: Vec<LaneHistory>,
    converted: Vec<u8>,
}

impl<'a> Converter<'a> {
    pub(crate) fn new(from: Scalar, to: Scalar, shape: &'a [u64]) -> Self {
        let lanes = match shape {
            [_, .., lanes @ 1..=MOST_LANES] => *lanes as usize,
            _ => 1,
        };
        Self {
            from,
            to,
            shape,
            position: 0,
            lanes: vec![LaneHistory::default(); lanes],
            converted: Vec::new(),
        }
    }

    pub(crate) fn convert<'b>(&'b mut self, piece: &'b [u8]) -> Result<&'b [u8], String> {
        if self.from == self.to {
            return Ok(piece);
        }
        let (to, lane_count) = (self.to, self.lanes.len() as u64);
        let index = |position| index_of(position, self.shape);
        self.converted.clear();
        for item in piece.chunks_exact(self.from.size()) {
            let number = StoredNumber::decode(self.from, item);
            let bits = number.encode(to).ok_or_else(|| {
                format!("has {number} at index {:?}, which does not fit {to}", index(self.position))
            })?;
            let bytes = &bits.to_le_bytes()[..to.size()];
            let lane = &mut self.lanes[(self.position % lane_count) as usize];
            match (number, StoredNumber::decode(to, bytes)) {
                (StoredNumber::Real(0.0), _) => {}
                (StoredNumber::Real(first), StoredNumber::Real(0.0)) => {
                    let new = || Underflow { count: 0, first, index: index(self.position), to, field: None };
                    lane.underflow.get_or_insert_with(new).count += 1;
                }
                _ => lane.keeps_a_number = true,
            }
            self.converted.extend_from_slice(bytes);
            self.position += 1;
        }
        Ok(&self.converted)
    }

    /// The far tail of a bell curve may round to zero, but a quantity must not vanish altogether.
    pub(crate) fn finish(self) -> Result<Option<Underflow>, String> {
        let mut vanished = self.lanes.iter().filter(|lane| !lane.keeps_a_number);
        if let Some(underflow) = vanished.find_map(|lane| lane.underflow.as_ref()) {
            return Err(format!("{underflow}, so that only zeros are left: use other units"));
        }
        let all = self.lanes.into_iter().filter_map(|lane| lane.underflow);
        Ok(all.reduce(|one, other| {
            let count = one.count + other.count;
            Underflow { count, ..if one.index < other.index { one } else { other } }
        }))
    }
}

fn index_of(mut position: u64, shape: &[u64]) -> Vec<u64> {
    let mut index = vec![0; shape.len()];
    for (place, &axis) in index.iter_mut().zip(shape).rev() {
        (*place, position) = (position % axis, position / axis);
    }
    index
}

#[derive(Clone, Copy)]
enum StoredNumber {
    Whole(i128),
    Real(f64),
}

impl StoredNumber {
    fn decode(scalar: Scalar, item: &[u8]) -> Self {
        let mut wide = [0; 8];
        wide[..item.len()].copy_from_slice(item);
        let bits = u64::from_le_bytes(wide);
        let unused = 64 - 8 * item.len();
        match scalar {
            Scalar::F16 => Self::Real(f16::from_bits(bits as u16).to_f64()),
            Scalar::F32 => Self::Real(f32::from_bits(bits as u32).into()),
            Scalar::F64 => Self::Real(f64::from_bits(bits)),
            _ if scalar.kind() == 'i' => Self::Whole((((bits << unused) as i64) >> unused).into()),
            _ => Self::Whole(bits.into()),
        }
    }

    fn encode(self, scalar: Scalar) -> Option<u64> {
        let real = match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        };
        let unless_overflowed = |finite: bool, bits: u64| (finite == real.is_finite()).then_some(bits);
        match scalar {
            Scalar::F16 => {
                let half = nearest_half(real);
                unless_overflowed(half.is_finite(), half.to_bits().into())
            }
            Scalar::F32 => unless_overflowed((real as f32).is_finite(), (real as f32).to_bits().into()),
            Scalar::F64 => Some(real.to_bits()),
            _ => {
                let whole = match self {
                    Self::Whole(whole) => whole,
                    Self::Real(real) => (real.fract() == 0.0).then_some(real as i128)?,
                };
                let span = 1_i128 << (8 * scalar.size());
                let lowest = if scalar.kind() == 'i' { -span / 2 } else { 0 };
                (lowest..lowest + span).contains(&whole).then_some(whole as u64)
            }
        }
    }
}

impl fmt::Display for StoredNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}
