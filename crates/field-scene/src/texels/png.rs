//! PNG files. Their numbers are taken as they are stored, with no change of gamma.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use field_core::Format;
use png::{BitDepth, ColorType, Decoder, DecodingError, Transformations};

use super::{lane_value, largest_stored, push_lane};
use crate::{Error, Result};

const ALPHA: usize = 3;

/// An error is the rest of a sentence about the file.
fn decoder(path: &Path) -> Result<Decoder<BufReader<File>>, String> {
    // Opening a named pipe would block, so ask first.
    let file = match path.metadata() {
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => File::open(path),
    };
    let mut decoder = Decoder::new(BufReader::new(file.map_err(|error| format!("cannot be read: {error}"))?));
    decoder.set_transformations(Transformations::EXPAND);
    Ok(decoder)
}

fn unreadable(error: DecodingError) -> String {
    format!("cannot be read as a PNG ({error}); an image starts from a PNG or a .npy file")
}

/// Reads only the header.
pub(super) fn size_of(path: &Path) -> Result<[u32; 2], String> {
    decoder(path)?.read_header_info().map(|header| [header.width, header.height]).map_err(unreadable)
}

/// `size` is what the header said when it was judged.
pub(super) fn read(
    path: &Path,
    size: [u32; 2],
    format: Format,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let refuse = |why: String| Error::invalid(format_args!("{} {why}", path.display()));
    let mut reader = decoder(path).and_then(|it| it.read_info().map_err(unreadable)).map_err(refuse)?;
    if reader.info().size() != size.into() {
        return Err(refuse("was written again after it had been opened".into()));
    }
    let pixels = bytemuck::try_zeroed_vec(reader.output_buffer_size().unwrap_or(usize::MAX));
    let mut pixels = pixels.map_err(|()| refuse("is too large for this machine's memory".into()))?;
    let frame = reader.next_frame(&mut pixels).map_err(|error| refuse(unreadable(error)))?;
    let sample_bytes = if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 };
    let (full, mut texels) = ((1 << (8 * sample_bytes)) - 1, Vec::new());

    for (y, row) in pixels.chunks_exact(frame.line_size).enumerate() {
        texels.clear();
        for (x, pixel) in row.chunks_exact(sample_bytes * frame.color_type.samples()).enumerate() {
            let colour = colour_of(pixel, sample_bytes, full);
            push_texel(colour, full, format, &mut texels)
                .map_err(|why| refuse(format!("has {why} at ({x}, {y})")))?;
        }
        take(&texels)?;
    }
    Ok(())
}

/// Red, green, blue and alpha, from 0 to `full`.
fn colour_of(pixel: &[u8], sample_bytes: usize, full: u32) -> [u32; 4] {
    let sample = |index: usize| {
        pixel[index * sample_bytes..][..sample_bytes]
            .iter()
            .fold(0, |high, &low| (high << 8) | u32::from(low))
    };
    match pixel.len() / sample_bytes {
        1 => [sample(0), sample(0), sample(0), full],
        2 => [sample(0), sample(0), sample(0), sample(1)],
        3 => [sample(0), sample(1), sample(2), full],
        _ => [0, 1, 2, 3].map(sample),
    }
}

/// Fails, naming what the pixel has, if the format would lose a part of it.
fn push_texel(colour: [u32; 4], full: u32, format: Format, texels: &mut Vec<u8>) -> Result<(), String> {
    let ([red, green, blue, alpha], lanes) = (colour, format.lanes() as usize);
    let channels = || {
        if lanes == 1 {
            format!("{format}, with 1 channel,")
        } else {
            format!("{format}, with {lanes} channels,")
        }
    };
    if lanes <= ALPHA && alpha != full {
        return Err(format!("transparency that {} cannot hold", channels()));
    } else if lanes <= ALPHA && (green, blue) != (red, red) && (lanes, blue) != (2, 0) {
        return Err(format!("a colour that {} cannot hold", channels()));
    }
    for sample in colour[..lanes].iter().map(|&sample| f64::from(sample)) {
        match format.encoding().is_integer() {
            true if sample > largest_stored(format) => {
                return Err(format!("the number {sample}, too large for {format},"));
            }
            true => push_lane(sample, format, texels),
            false => push_lane(sample / f64::from(full), format, texels),
        }
    }
    Ok(())
}

/// Writes an image whose stored texels `rows` gives in pieces. One channel is grey, and two are red and green. Floats are
/// clamped to between 0 and 1, and integers to what a sample holds. It returns how many texels were.
pub(crate) fn write_png(
    out: &mut dyn Write,
    [width, height]: [u32; 2],
    format: Format,
    rows: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>,
) -> Result<u64> {
    let (lanes, lane_bytes) = (format.lanes() as usize, format.lane_bytes() as usize);
    let (depth, sample_bytes, full) =
        if lane_bytes == 1 { (BitDepth::Eight, 1, 255.0) } else { (BitDepth::Sixteen, 2, 65535.0) };
    let colours = [ColorType::Grayscale, ColorType::Rgb, ColorType::Rgb, ColorType::Rgba][lanes - 1];
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    let mut writer = encoder.write_header().map_err(io::Error::from)?;
    let mut stream = writer.stream_writer().map_err(io::Error::from)?;

    let (scale, mut samples) = (if format.encoding().is_integer() { 1.0 } else { full }, Vec::new());
    let mut clamped = 0;
    rows(&mut |piece| {
        samples.clear();
        for texel in piece.chunks_exact(lanes * lane_bytes) {
            let values = texel.chunks_exact(lane_bytes).map(|lane| lane_value(lane, format)).chain([0.0]);
            let mut fits = true;
            for sample in values.take(colours.samples()).map(|value| (value * scale).round()) {
                fits &= (0.0..=full).contains(&sample);
                samples
                    .extend_from_slice(&(sample.clamp(0.0, full) as u16).to_be_bytes()[2 - sample_bytes..]);
            }
            clamped += u64::from(!fits);
        }
        Ok(stream.write_all(&samples)?)
    })?;
    stream.finish().and_then(|()| writer.finish()).map_err(io::Error::from)?;
    Ok(clamped)
}
