//! The type of an array's items, which may be NumPy records.

use std::fmt;
use std::io::{self, Write};

use py_literal::Value;

use crate::Scalar;
use crate::header::NpyHeader;

/// One item of an array, with no padding. It displays as in `{ mass: float32, at: float32[3] }`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ItemType {
    /// One number.
    Number(Scalar),
    /// Fields that follow each other in this order.
    Record(Vec<Field>),
}

/// A field of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// The type of its items.
    pub ty: ItemType,
    /// The axes of its items. It is empty for a single one.
    pub shape: Vec<u64>,
}

impl ItemType {
    /// Its bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Number(scalar) => scalar.size(),
            Self::Record(fields) => fields.iter().map(|field| field.ty.size() * field.count()).sum(),
        }
    }

    /// Begins a `.npy` file of such items. Write them next, little-endian, the last axis varying fastest.
    pub fn write_npy_header(&self, out: &mut dyn Write, shape: &[u64]) -> io::Result<()> {
        NpyHeader::write(out, &self.descr(), shape)
    }

    /// As NumPy describes it.
    fn descr(&self) -> Value {
        let described = |field: &Field| {
            let axes = field.shape.iter().map(|&axis| Value::Integer(axis.into())).collect();
            let shape = (!field.shape.is_empty()).then_some(Value::Tuple(axes));
            Value::Tuple(
                [Value::String(field.name.clone()), field.ty.descr()].into_iter().chain(shape).collect(),
            )
        };
        match self {
            Self::Number(scalar) if scalar.size() == 1 => Value::String(format!("|{}", scalar.code())),
            Self::Number(scalar) => Value::String(format!("<{}", scalar.code())),
            Self::Record(fields) => Value::List(fields.iter().map(described).collect()),
        }
    }
}

impl Field {
    /// How many items it has.
    pub fn count(&self) -> usize {
        self.shape.iter().product::<u64>() as usize
    }
}

/// Checkpoints store and compare this text, so it must not change.
impl fmt::Display for ItemType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |Field { name, ty, shape }: &Field| {
            format!("{name}: {ty}{}", String::from_iter(shape.iter().map(|axis| format!("[{axis}]"))))
        };
        match self {
            Self::Number(scalar) => scalar.fmt(f),
            Self::Record(fields) => {
                write!(f, "{{ {} }}", fields.iter().map(shown).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
