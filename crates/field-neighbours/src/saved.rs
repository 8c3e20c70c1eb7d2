//! A saved grid is a tag, a version, and then its points in cell order: x, y and z as floats, and the index. All words are
//! little-endian. It says nothing of the cells, so a grid of any shape can take it.

use field_core::{Error, Result};

use crate::passes::Point;

const TAG: [u8; 4] = *b"FGRD";
const VERSION: u32 = 1;

pub(crate) fn to_bytes(points: &[Point]) -> Vec<u8> {
    let words = [VERSION, points.len() as u32].into_iter().chain(points.as_flattened().iter().copied());
    TAG.into_iter().chain(words.flat_map(u32::to_le_bytes)).collect()
}

pub(crate) fn to_points(name: &str, capacity: u32, bytes: &[u8]) -> Result<Vec<Point>> {
    let refusal = |why: String| Err(Error::Invalid(format!("cannot restore grid {name:?}: {why}")));
    let (&[TAG, version, count, ref words @ ..], []) = bytes.as_chunks() else {
        return refusal("the bytes are not those of a saved grid".into());
    };
    let [version, count] = [version, count].map(u32::from_le_bytes);
    if version != VERSION {
        return refusal(format!("it was saved in format {version}, and this version reads format {VERSION}"));
    } else if words.len() as u64 != 4 * u64::from(count) {
        return refusal(format!("{} bytes cannot be {count} points", bytes.len()));
    } else if count > capacity {
        return refusal(format!("{count} points were saved, and it holds {capacity}"));
    }
    Ok(words.as_chunks().0.iter().map(|point| point.map(u32::from_le_bytes)).collect())
}
