//! An image's texels to and from files.

mod png;

use std::path::{Path, PathBuf};

use field_checkpoint::{NpyFile, Scalar};
use field_core::{Encoding, Format};
use half::f16;

pub(crate) use self::png::write_png;
use crate::file::{Folder, scalar_of, shape_text, sides_text};
use crate::{Error, Result};

/// A file whose header has been read, and nothing more.
#[derive(Debug)]
pub(crate) enum ImageFile {
    /// With its width and height.
    Png(PathBuf, [u32; 2]),
    Npy(NpyFile),
}

impl ImageFile {
    /// Also gives its sides, which are the `stated` ones if there are any. An error starts with the file's name.
    pub(crate) fn open(
        folder: &Folder,
        named: &str,
        format: Format,
        stated: Option<&[u32]>,
    ) -> Result<(Self, Vec<u64>), String> {
        let path = &folder.path(named);
        let (name, lanes) = (path.display(), u64::from(format.lanes()));
        let (file, sides) = if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy")) {
            let file = folder.array(named).map_err(|error| error.to_string())?;
            file.scalar().map_err(|error| error.to_string())?;
            let (shape, dimensions) = (file.shape(), stated.map_or(2, <[u32]>::len));
            let fits = shape.len() >= dimensions
                && (shape[dimensions..] == [lanes] || (shape.len(), lanes) == (dimensions, 1));
            if !fits {
                let axes = if dimensions == 2 { "h, w" } else { "d, h, w" };
                let (channels, wanted) = match lanes {
                    1 => ("1 channel".to_owned(), format!("({axes})")),
                    _ => (format!("{lanes} channels"), format!("({axes}, {lanes})")),
                };
                return Err(format!(
                    "{name}, which has shape {}: {format} has {channels}, and needs {wanted}",
                    shape_text(shape)
                ));
            }
            let sides = shape[..dimensions].iter().rev().copied().collect();
            (Self::Npy(file), sides)
        } else {
            let size = png::size_of(path).map_err(|why| format!("{name}, which {why}"))?;
            (Self::Png(path.to_owned(), size), size.map(u64::from).to_vec())
        };
        match stated.filter(|stated| !stated.iter().copied().map(u64::from).eq(sides.iter().copied())) {
            Some(stated) => {
                Err(format!("{name}, which is {}: its `size` is {}", sides_text(&sides), sides_text(stated)))
            }
            None => Ok((file, sides)),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Png(path, _) => path,
            Self::Npy(file) => file.path(),
        }
    }

    /// Gives `take` the texels in pieces, as the format stores them. It may return a warning.
    pub(crate) fn read(
        &self,
        format: Format,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Option<String>> {
        let (file, stored) = match self {
            Self::Png(path, size) => return png::read(path, *size, format, take).map(|()| None),
            Self::Npy(file) => (file, scalar_of(format)),
        };
        let (name, is_normalised) =
            (file.path().display(), matches!(format.encoding(), Encoding::Unorm | Encoding::Snorm));
        // Only a normalised format's own integers are taken as they are stored. Other numbers are what shaders are to see.
        if !is_normalised || (file.scalar()? == stored && !file.holds_booleans()) {
            return Ok(file.read_in_pieces(stored, take)?.map(|underflow| format!("{name} {underflow}")));
        }
        let (lowest, mut lanes) = (if format.encoding() == Encoding::Snorm { -1.0 } else { 0.0 }, Vec::new());
        file.read_in_pieces(Scalar::F64, |piece| {
            lanes.clear();
            for value in piece.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)) {
                if !(lowest..=1.0).contains(&value) {
                    return Err(Error::invalid(format_args!(
                        "{name} has {value}, and {format} runs from {lowest} to 1; scale the array, or save it as {stored}"
                    )));
                }
                push_lane(value, format, &mut lanes);
            }
            take(&lanes)
        })?;
        Ok(None)
    }
}

/// The largest number that a lane of an integer or a normalised format stores.
fn largest_stored(format: Format) -> f64 {
    let is_signed = matches!(format.encoding(), Encoding::Int | Encoding::Snorm);
    ((1_u64 << (8 * format.lane_bytes() - u32::from(is_signed))) - 1) as f64
}

/// Stores what a shader is to see, which the format can hold.
fn push_lane(value: f64, format: Format, bytes: &mut Vec<u8>) {
    let bits = match (format.encoding(), format.lane_bytes()) {
        (Encoding::Float, 2) => field_spirv::nearest_half(value).to_bits().into(),
        (Encoding::Float, _) => (value as f32).to_bits().into(),
        (Encoding::Unorm | Encoding::Snorm, _) => (value * largest_stored(format)).round() as i64,
        (Encoding::Int | Encoding::Uint, _) => value as i64,
    };
    bytes.extend_from_slice(&bits.to_le_bytes()[..format.lane_bytes() as usize]);
}

/// What a shader sees in a stored lane.
fn lane_value(bytes: &[u8], format: Format) -> f64 {
    let mut wide = [0; 4];
    wide[..bytes.len()].copy_from_slice(bytes);
    let (bits, unused) = (u32::from_le_bytes(wide), 32 - 8 * bytes.len());
    let signed = f64::from((bits << unused).cast_signed() >> unused);
    match format.encoding() {
        Encoding::Float if bytes.len() == 2 => f16::from_bits(bits as u16).to_f64(),
        Encoding::Float => f32::from_bits(bits).into(),
        Encoding::Unorm => f64::from(bits) / largest_stored(format),
        Encoding::Snorm => signed / largest_stored(format),
        Encoding::Uint => bits.into(),
        Encoding::Int => signed,
    }
}
