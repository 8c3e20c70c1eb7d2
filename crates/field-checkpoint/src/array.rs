use std::io::{self, Write};
use std::path::Path;

use crate::{Error, ItemType, Result, write_atomically};

/// The type of an array's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the Rust type of the same name")]
pub enum Scalar {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// With NumPy's letter for the kind, and the size.
    const ALL: [(Self, char, usize); 11] = [
        (Self::U8, 'u', 1),
        (Self::U16, 'u', 2),
        (Self::U32, 'u', 4),
        (Self::U64, 'u', 8),
        (Self::I8, 'i', 1),
        (Self::I16, 'i', 2),
        (Self::I32, 'i', 4),
        (Self::I64, 'i', 8),
        (Self::F16, 'f', 2),
        (Self::F32, 'f', 4),
        (Self::F64, 'f', 8),
    ];

    /// Bytes in one number.
    pub fn size(self) -> usize {
        Self::ALL[self as usize].2
    }

    /// Whether it is a float of any width.
    pub fn is_float(self) -> bool {
        self.kind() == 'f'
    }

    pub(crate) fn kind(self) -> char {
        Self::ALL[self as usize].1
    }

    /// NumPy's code without its byte order, such as `f4`.
    pub(crate) fn code(self) -> String {
        format!("{}{}", self.kind(), self.size())
    }

    pub(crate) fn from_code(code: &str) -> Option<Self> {
        Self::ALL.iter().map(|row| row.0).find(|scalar| scalar.code() == code)
    }
}

/// Writes NumPy's name for the type, such as `float32`.
impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = match self.kind() {
            'u' => "uint",
            'i' => "int",
            _ => "float",
        };
        write!(f, "{kind}{}", self.size() * 8)
    }
}

/// Numbers with a shape, little-endian, the last axis varying fastest.
#[derive(Clone, PartialEq, Eq)]
pub struct Array {
    pub(crate) scalar: Scalar,
    pub(crate) shape: Vec<u64>,
    pub(crate) bytes: Vec<u8>,
}

impl Array {
    /// Fails unless `bytes` is exactly as long as the shape needs.
    pub fn new(scalar: Scalar, shape: &[u64], bytes: Vec<u8>) -> Result<Self> {
        let needed = shape.iter().try_fold(scalar.size() as u64, |size, &axis| size.checked_mul(axis));
        if needed != Some(bytes.len() as u64) {
            let length = bytes.len();
            return Err(Error::Invalid(format!(
                "{length} bytes are not a {scalar} array of shape {shape:?}"
            )));
        }
        Ok(Self { scalar, shape: shape.to_vec(), bytes })
    }

    /// The type of the numbers.
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The numbers.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The numbers, without a copy.
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Writes a `.npy` file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path, |file| self.write_npy(file))
    }

    pub(crate) fn write_npy(&self, out: &mut dyn Write) -> io::Result<()> {
        write_npy_header(out, self.scalar, &self.shape)?;
        out.write_all(&self.bytes)
    }
}

/// Begins a `.npy` file, for an array that is too large to hold in memory. Write its numbers next, little-endian, the
/// last axis varying fastest.
pub fn write_npy_header(out: &mut dyn Write, scalar: Scalar, shape: &[u64]) -> io::Result<()> {
    ItemType::Number(scalar).write_npy_header(out, shape)
}

impl std::fmt::Debug for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Array({}, {:?})", self.scalar, self.shape)
    }
}
