//! A scene's images on the device.

use std::io::Write;

use field_checkpoint::{CheckpointFile, write_npy_header};
use field_core::Diagnostic;
use field_frame::Gpu;
use field_memory::Image;

use super::halves::Halves;
use super::transfer::{PIECE_BYTES, flush};
use crate::plan::image_fact;
use crate::{ImageSpec, Outline, Result};

/// Allocates every image, filled with zeros. `shared` may give one to use in its place.
pub(super) fn allocate<'a>(
    outline: &Outline,
    gpu: &Gpu,
    shared: impl Fn(usize) -> Option<&'a Halves<Image>>,
) -> Result<Vec<Halves<Image>>> {
    let specs = outline.images().iter().enumerate();
    specs
        .map(|(index, spec)| shared(index).map_or_else(|| allocate_one(spec, gpu), |old| Ok(old.share())))
        .collect()
}

fn allocate_one(spec: &ImageSpec, gpu: &Gpu) -> Result<Halves<Image>> {
    let make = || {
        let image = gpu.image(&spec.name, &spec.size, spec.format).sampler(spec.sampler);
        if spec.has_mips { image.mips() } else { image }.zeroed()
    };
    Halves::new(spec.ping_pong, make).map_err(|error| spec.place.blame(error))
}

/// Fills images from their first row with the stored texels that `read` gives, in pieces of any size.
pub(super) fn upload<T>(
    targets: &[Image],
    gpu: &mut Gpu,
    read: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<T>,
) -> Result<T> {
    let (row_bytes, mut first_row, mut waiting) = (targets[0].row_bytes(), 0, Vec::new());
    let mut send = |waiting: &mut Vec<u8>| {
        let rows = waiting.len() / row_bytes;
        targets.iter().try_for_each(|target| target.write_bytes(first_row, &waiting[..rows * row_bytes]))?;
        waiting.drain(..rows * row_bytes);
        first_row += rows;
        flush(gpu)
    };
    let outcome = read(&mut |bytes| {
        bytes.chunks(PIECE_BYTES).try_for_each(|piece| {
            waiting.extend_from_slice(piece);
            if waiting.len() >= PIECE_BYTES { send(&mut waiting) } else { Ok(()) }
        })
    })?;
    if waiting.is_empty() { Ok(outcome) } else { send(&mut waiting).map(|()| outcome) }
}

/// Gives `take` the stored texels, some whole rows at a time.
pub(super) fn download(
    image: &Image,
    gpu: &mut Gpu,
    take: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let most = (PIECE_BYTES / image.row_bytes()).clamp(1, image.rows());
    let mut piece = vec![0; most * image.row_bytes()];
    (0..image.rows()).step_by(most).try_for_each(|first_row| {
        let piece = &mut piece[..most.min(image.rows() - first_row) * image.row_bytes()];
        image.read_bytes_into(gpu, first_row, piece)?;
        take(piece)
    })
}

/// One half as a `.npy` file, or as a checkpoint's entry.
pub(super) fn write_npy(spec: &ImageSpec, half: &Image, gpu: &mut Gpu, out: &mut dyn Write) -> Result<()> {
    write_npy_header(out, spec.scalar(), &spec.shape())?;
    download(half, gpu, &mut |piece| Ok(out.write_all(piece)?))
}

pub(super) fn restore_half(
    spec: &ImageSpec,
    (name, half): (&str, &Image),
    checkpoint: &mut CheckpointFile,
    gpu: &mut Gpu,
) -> Result<Option<Diagnostic>> {
    let ((scalar, stored), wanted) = (checkpoint.layout(name)?, spec.shape());
    // In the same image, numbers of another type come from an edit with NumPy, and are converted.
    let is_same_image = checkpoint.identity().get(&image_fact(&spec.name)) == Some(&spec.description());
    if stored != wanted || (scalar != spec.scalar() && !is_same_image) {
        return Err(spec.place.error(format_args!(
            "`{name}` is {scalar} {stored:?} in the checkpoint, but {} {wanted:?} here",
            spec.scalar()
        )));
    }
    let underflow =
        upload(std::slice::from_ref(half), gpu, |take| checkpoint.read_in_pieces(name, spec.scalar(), take))?;
    Ok(underflow.map(|underflow| Diagnostic::warning(format_args!("the checkpoint's `{name}` {underflow}"))))
}
