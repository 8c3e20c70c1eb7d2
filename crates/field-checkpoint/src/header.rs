//! The header of a `.npy` file, which is a Python dictionary.

use std::io::{self, Read, Write};

use py_literal::Value;

use crate::records::StoredRecord;
use crate::{Scalar, literal};

pub(crate) const MAGIC: &[u8; 6] = b"\x93NUMPY";
const LONGEST: usize = 1 << 16;
const ALIGNMENT: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NpyHeader {
    /// The type without its byte order, such as `f4` or `U12`.
    pub(crate) code: String,
    /// If its items are records, in which case `code` is empty.
    pub(crate) record: Option<StoredRecord>,
    pub(crate) big_endian: bool,
    pub(crate) fortran_order: bool,
    pub(crate) shape: Vec<u64>,
    /// Bytes before the data.
    pub(crate) size: u64,
}

impl NpyHeader {
    pub(crate) fn write(out: &mut dyn Write, descr: &Value, shape: &[u64]) -> io::Result<()> {
        let axes: Vec<String> = shape.iter().map(u64::to_string).collect();
        let comma = if shape.len() == 1 { "," } else { "" };
        let text =
            format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({}{comma}), }}", axes.join(", "));
        let preamble = MAGIC.len() + 4;
        let length = (preamble + text.len() + 1).next_multiple_of(ALIGNMENT) - preamble;
        out.write_all(MAGIC)?;
        out.write_all(&[1, 0])?;
        out.write_all(&u16::try_from(length).map_err(io::Error::other)?.to_le_bytes())?;
        out.write_all(format!("{text:0$}\n", length - 1).as_bytes())
    }

    /// An error is the rest of a sentence that starts with the file's name.
    pub(crate) fn read(from: &mut dyn Read) -> Result<Self, String> {
        let mut fill = |bytes: &mut [u8]| {
            from.read_exact(bytes).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => "is truncated: it ends inside its header".to_owned(),
                _ => format!("cannot be read: {error}"),
            })
        };
        let mut start = [0; 8];
        fill(&mut start[..MAGIC.len()])?;
        if start.starts_with(b"PK") {
            return Err("is a .npz archive, not one array: write the array with numpy.save".into());
        } else if !start.starts_with(MAGIC) {
            return Err("is not a .npy file: write it with numpy.save".into());
        }
        fill(&mut start[MAGIC.len()..])?;
        let width = match start[6] {
            1 => 2,
            2 | 3 => 4,
            version => return Err(format!("is in .npy format {version}; formats 1 to 3 are supported")),
        };
        let mut length = [0; 4];
        fill(&mut length[..width])?;
        let length = u32::from_le_bytes(length) as usize;
        if length > LONGEST {
            return Err(format!("is damaged: its header claims to be {length} bytes long"));
        }
        let mut text = vec![0; length];
        fill(&mut text)?;
        let entries = literal::dictionary(&String::from_utf8_lossy(&text)).unwrap_or_default();
        let get = |key: &str| {
            entries.iter().find(|(name, _)| name.as_string().is_some_and(|name| name == key)).map(|it| &it.1)
        };
        let (Some(descr), Some(&Value::Boolean(fortran_order)), Some(shape)) =
            (get("descr"), get("fortran_order"), get("shape").and_then(axes_of))
        else {
            return Err("is damaged: its header does not give a type, an order and a shape".into());
        };
        let (code, record) =
            match descr {
                Value::String(code) => (code.as_str(), None),
                fields => (
                    "",
                    Some(fields.as_list().and_then(|it| StoredRecord::parse(it)).ok_or(
                        "holds records of Python objects, or of no known size: save fields of numbers",
                    )?),
                ),
            };
        Ok(Self {
            code: code.trim_start_matches(['<', '>', '|', '=']).to_owned(),
            record,
            big_endian: code.starts_with('>'),
            fortran_order,
            shape,
            size: (start.len() + width + length) as u64,
        })
    }

    /// The type of its numbers.
    pub(crate) fn scalar(&self) -> Result<Scalar, String> {
        if self.record.is_some() {
            Err("holds a structured array: save one plain array of numbers".into())
        } else {
            scalar_of(&self.code)
        }
    }

    /// The bytes of one number or record.
    pub(crate) fn item_size(&self) -> Result<usize, String> {
        self.record.as_ref().map_or_else(|| self.scalar().map(Scalar::size), |record| Ok(record.size))
    }

    /// Bytes of data, or `None` if no file could hold them.
    pub(crate) fn data_size(&self, item_size: usize) -> Option<u64> {
        self.shape.iter().try_fold(item_size as u64, |size, &axis| size.checked_mul(axis))
    }
}

pub(crate) fn axes_of(shape: &Value) -> Option<Vec<u64>> {
    shape.as_tuple()?.iter().map(|axis| axis.as_integer()?.try_into().ok()).collect()
}

/// `code` has no byte order. Booleans count as bytes.
pub(crate) fn scalar_of(code: &str) -> Result<Scalar, String> {
    Scalar::from_code(if code == "b1" { "u1" } else { code }).ok_or_else(|| {
        let what = match code.chars().next() {
            Some('c') => "complex numbers",
            Some('O') => "Python objects",
            Some('U' | 'S') => "text",
            _ => "values",
        };
        format!("holds {what} of type {code:?}: save integers or floats of up to 64 bits")
    })
}
