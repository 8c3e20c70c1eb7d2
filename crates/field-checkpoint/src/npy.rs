use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use half::f16;

use crate::header::Header;
use crate::{Array, Error, Result, Scalar};

/// A `.npy` file whose header has been read, so that its shape can be judged before its numbers are loaded.
///
/// It takes booleans, integers and floats of any width, in either byte order and in C or Fortran order.
#[derive(Clone, Debug)]
pub struct NpyFile {
    path: PathBuf,
    header: Header,
    scalar: Scalar,
    data_size: u64,
}

impl NpyFile {
    /// Reads the header, and checks that the file is as long as it says.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut file = File::open(path).map_err(|error| Error::io(path, error))?;
        let header = Header::read(&mut file).map_err(|reason| Error::unreadable(path, reason))?;
        let code = if header.code == "b1" { "u1" } else { &header.code };
        let scalar = Scalar::from_code(code).ok_or_else(|| {
            let what = match code.chars().next() {
                Some('c') => "complex numbers",
                Some('O') => "Python objects",
                Some('U' | 'S') => "text",
                _ => "values",
            };
            let reason = format!("holds {what} of type {code:?}: save integers or floats of up to 64 bits");
            Error::unreadable(path, reason)
        })?;
        let held = file.metadata().map_err(|error| Error::io(path, error))?.len().saturating_sub(header.size);
        match header.data_size(scalar.size()) {
            Some(data_size) if data_size <= held => {
                Ok(Self { path: path.to_owned(), header, scalar, data_size })
            }
            _ => {
                let shape = &header.shape;
                let reason =
                    format!("is truncated: {held} bytes cannot hold a {scalar} array of shape {shape:?}");
                Err(Error::unreadable(path, reason))
            }
        }
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.header.shape
    }

    /// Loads the numbers as `scalar`. Floats are rounded to the nearest; a number that is out of range, or a
    /// fraction where an integer is wanted, is an error that gives its index.
    pub fn read(&self, scalar: Scalar) -> Result<Array> {
        let mut bytes = File::open(&self.path)
            .and_then(|mut file| {
                file.seek(SeekFrom::Start(self.header.size))?;
                read_exactly(&mut file, self.data_size)
            })
            .map_err(|error| Error::io(&self.path, error))?;
        let size = self.scalar.size();
        if self.header.big_endian {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        if self.header.fortran_order {
            bytes = to_c_order(&bytes, self.shape(), size);
        }
        if scalar != self.scalar {
            bytes = self.convert(&bytes, scalar)?;
        }
        Array::new(scalar, self.shape(), bytes)
    }

    fn convert(&self, bytes: &[u8], to: Scalar) -> Result<Vec<u8>> {
        let items = bytes.chunks_exact(self.scalar.size());
        let mut converted = Vec::with_capacity(items.len() * to.size());
        for (position, item) in items.enumerate() {
            let number = Number::decode(self.scalar, item);
            let bits = number.encode(to).ok_or_else(|| {
                let index = index_of(position as u64, self.shape());
                Error::unreadable(
                    &self.path,
                    format!("has {number} at index {index:?}, which does not fit {to}"),
                )
            })?;
            converted.extend_from_slice(&bits.to_le_bytes()[..to.size()]);
        }
        Ok(converted)
    }
}

/// Reads `size` bytes, with an error in place of an abort where memory runs out.
pub(crate) fn read_exactly(from: &mut dyn Read, size: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(size).unwrap_or(usize::MAX))?;
    from.take(size).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == size { Ok(bytes) } else { Err(std::io::ErrorKind::UnexpectedEof.into()) }
}

fn index_of(mut position: u64, shape: &[u64]) -> Vec<u64> {
    let mut index = vec![0; shape.len()];
    for (place, &axis) in index.iter_mut().zip(shape).rev() {
        (*place, position) = (position % axis, position / axis);
    }
    index
}

fn to_c_order(bytes: &[u8], shape: &[u64], size: usize) -> Vec<u8> {
    let mut ordered = vec![0; bytes.len()];
    for (mut position, item) in bytes.chunks_exact(size).enumerate() {
        let mut target = 0;
        for &axis in shape {
            target = target * axis as usize + position % axis as usize;
            position /= axis as usize;
        }
        ordered[target * size..][..size].copy_from_slice(item);
    }
    ordered
}

#[derive(Clone, Copy)]
enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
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
                unless_overflowed(f16::from_f64(real).is_finite(), f16::from_f64(real).to_bits().into())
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

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}
