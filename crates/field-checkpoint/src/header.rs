//! The header of a `.npy` file. Only plain arrays are understood, so no general Python parser is needed, and no
//! header can ask for unbounded time or memory.

use std::io::{self, Read, Write};

const MAGIC: &[u8; 6] = b"\x93NUMPY";
const LONGEST: usize = 1 << 16;
const ALIGNMENT: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Header {
    /// The type without its byte order, such as `f4` or `U12`.
    pub(crate) code: String,
    pub(crate) big_endian: bool,
    pub(crate) fortran_order: bool,
    pub(crate) shape: Vec<u64>,
    /// Bytes before the data.
    pub(crate) size: u64,
}

impl Header {
    pub(crate) fn write(out: &mut dyn Write, code: &str, shape: &[u64]) -> io::Result<()> {
        let order = if matches!(code, "u1" | "i1") { '|' } else { '<' };
        let axes: Vec<String> = shape.iter().map(u64::to_string).collect();
        let comma = if shape.len() == 1 { "," } else { "" };
        let text = format!(
            "{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({}{comma}), }}",
            axes.join(", ")
        );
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
        let text = String::from_utf8_lossy(&text).replace('"', "'").replace(char::is_whitespace, "");
        if text.contains("'descr':[") {
            return Err("holds a structured array: save one plain array of numbers".into());
        }
        Self::parse(&text, (start.len() + width + length) as u64)
            .ok_or_else(|| "is damaged: its header does not give a type, an order and a shape".into())
    }

    fn parse(text: &str, size: u64) -> Option<Self> {
        let between = |start: &str, end: char| Some(text.split_once(start)?.1.split_once(end)?.0);
        let descr = between("'descr':'", '\'')?;
        let order = text.split_once("'fortran_order':")?.1;
        let fortran_order = order.starts_with("True");
        if !fortran_order && !order.starts_with("False") {
            return None;
        }
        let axes = between("'shape':(", ')')?.split_terminator(',');
        // Python 2 wrote long integers as `3L`.
        let shape = axes.map(|axis| axis.trim_end_matches('L').parse().ok()).collect::<Option<_>>()?;
        let code = descr.trim_start_matches(['<', '>', '|', '=']).to_owned();
        Some(Self { code, big_endian: descr.starts_with('>'), fortran_order, shape, size })
    }

    /// Bytes of data, or `None` if no file could hold them.
    pub(crate) fn data_size(&self, item_size: usize) -> Option<u64> {
        self.shape.iter().try_fold(item_size as u64, |size, &axis| size.checked_mul(axis))
    }
}
