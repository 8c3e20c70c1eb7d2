//! Reads an array's numbers in row order, a few megabytes at a time, however they are stored.

use std::io::{self, Read, Seek, SeekFrom};

use crate::convert::Converter;
use crate::header::NpyHeader;
use crate::{Array, Error, Result, Scalar, Underflow};

const PIECE_ITEMS: u64 = 1 << 20;
const PIECE_BYTES: u64 = 8 << 20;
/// Each piece of an array in Fortran order gathers from all over its file, so fewer and larger ones are quicker.
const GATHERED_BYTES: u64 = 16 << 20;
/// The most that one read of such a file takes in.
const SPAN_BYTES: u64 = 1 << 20;

/// A file, or its bytes.
pub(crate) trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

/// An array's data. An error is the rest of a sentence that starts with the array's name.
pub(crate) enum Data<'a> {
    Rows(&'a mut dyn Read),
    /// In Fortran order, in a file that holds the header too.
    Columns(&'a mut dyn Seekable),
}

/// Gives `take` the numbers as `to`. `refuse` makes an error from the rest of a sentence about the array.
pub(crate) fn read<E: From<Error>>(
    header: &NpyHeader,
    data: Data<'_>,
    to: Scalar,
    refuse: &dyn Fn(String) -> Error,
    mut take: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<Option<Underflow>, E> {
    let from = header.scalar().map_err(refuse)?;
    let mut converter = Converter::new(from, to, &header.shape);
    read_items(header, data, refuse, |piece| {
        if header.big_endian {
            piece.chunks_exact_mut(from.size()).for_each(<[u8]>::reverse);
        }
        take(converter.convert(piece).map_err(refuse)?)
    })?;
    Ok(converter.finish().map_err(refuse)?)
}

/// Gives `take` whole items, as they are stored.
pub(crate) fn read_items<E: From<Error>>(
    header: &NpyHeader,
    mut data: Data<'_>,
    refuse: &dyn Fn(String) -> Error,
    mut take: impl FnMut(&mut [u8]) -> Result<(), E>,
) -> Result<(), E> {
    let (size, count) = (header.item_size().map_err(refuse)?, header.data_size(1).unwrap_or(0));
    let most = (PIECE_BYTES / size as u64).clamp(1, PIECE_ITEMS);
    let (mut piece, mut done) = (Vec::new(), 0);
    while done < count {
        let filled = match &mut data {
            Data::Rows(stream) => {
                piece.resize((count - done).min(most) as usize * size, 0);
                stream.read_exact(&mut piece)
            }
            Data::Columns(file) => {
                gather(*file, header, size, done, (GATHERED_BYTES / size as u64).max(1), &mut piece)
            }
        };
        filled.map_err(|error| refuse(unread(&error)))?;
        piece.chunks_mut(most as usize * size).try_for_each(&mut take)?;
        done += (piece.len() / size) as u64;
    }
    Ok(())
}

pub(crate) fn unread(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::InvalidData => "fails its checksum".into(),
        io::ErrorKind::UnexpectedEof => "ends before its last number".into(),
        _ => format!("cannot be read ({error})"),
    }
}

/// Collects what `read` gives, with an error in place of an abort where memory runs out.
pub(crate) fn collect(
    scalar: Scalar,
    shape: &[u64],
    read: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<Option<Underflow>>,
) -> Result<Array> {
    let size = shape.iter().fold(scalar.size(), |size, &axis| size.saturating_mul(axis as usize));
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|_| {
        field_core::Error::OutOfMemory(format!(
            "the host has no room for a {scalar} array of shape {shape:?}"
        ))
    })?;
    read(&mut |piece| {
        bytes.extend_from_slice(piece);
        Ok(())
    })?;
    Array::new(scalar, shape, bytes)
}

/// Fills `piece` with up to `most` items that follow each other in row order, from item `first` on.
///
/// A piece is a range of one axis, with all of the axes after it, at one index of those before it.
fn gather(
    file: &mut dyn Seekable,
    header: &NpyHeader,
    size: usize,
    first: u64,
    most: u64,
    piece: &mut Vec<u8>,
) -> io::Result<()> {
    let shape = if header.shape.is_empty() { &[1] } else { &header.shape[..] };
    let items = |axes: &[u64]| axes.iter().product::<u64>();
    let axis = (0..shape.len()).find(|axis| items(&shape[axis + 1..]) <= most).unwrap_or(shape.len() - 1);
    let (outer, length, inner) = (&shape[..axis], shape[axis], &shape[axis + 1..]);
    let (step, row_items) = (items(outer), items(inner));
    let first_row = first / row_items % length;
    let rows = (most / row_items).min(length - first_row);
    let start = column_position(first / row_items / length, outer) + step * first_row;

    piece.resize((rows * row_items) as usize * size, 0);
    let rows_a_span = (SPAN_BYTES / (step * size as u64)).max(1);
    let mut span = Vec::new();
    for in_row in 0..row_items {
        let column = start + step * length * column_position(in_row, inner);
        for row in (0..rows).step_by(rows_a_span as usize) {
            let count = rows_a_span.min(rows - row);
            span.resize(((count - 1) * step + 1) as usize * size, 0);
            file.seek(SeekFrom::Start(header.size + (column + step * row) * size as u64))?;
            file.read_exact(&mut span)?;
            for (row, item) in (row..).zip(span.chunks_exact(size).step_by(step as usize)) {
                piece[(row * row_items + in_row) as usize * size..][..size].copy_from_slice(item);
            }
        }
    }
    Ok(())
}

/// Where Fortran order keeps the item that row order keeps at `position`.
fn column_position(mut position: u64, shape: &[u64]) -> u64 {
    shape.iter().rev().fold(0, |sum, &axis| {
        let index = position % axis;
        position /= axis;
        sum * axis + index
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn pieces_of_any_size_give_row_order() {
        let shape = [3_u64, 5, 2, 4];
        let stored = |i: u64| i / 40 + 3 * (i / 8 % 5) + 15 * (i / 4 % 2) + 30 * (i % 4);
        let expected: Vec<u8> = (0..120).map(|i| stored(i) as u8).collect();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&(0..120).collect::<Vec<u8>>()).unwrap();
        let header = NpyHeader {
            code: "u1".into(),
            record: None,
            big_endian: false,
            fortran_order: true,
            shape: shape.into(),
            size: 0,
        };
        for most in 1..=121 {
            let (mut all, mut piece) = (Vec::new(), Vec::new());
            while all.len() < 120 {
                gather(&mut file, &header, 1, all.len() as u64, most, &mut piece).unwrap();
                assert!(piece.len() as u64 <= most);
                all.extend_from_slice(&piece);
            }
            assert_eq!(all, expected, "{most}");
        }
    }
}
