//! Reads and writes the rows of an image's first level. They count from the top, and on through the slices of a 3D image.

use std::ops::{Range, RangeBounds};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use bytemuck::Pod;
use field_core::{Error, Recorder, Result, Submit, Work};

use super::commands::{LAYOUT, level};
use super::{Image, ImageChange, ImageTransfer, Shape};
use crate::Readback;
use crate::buffer::range_within;
use crate::read::{record_and_wait, zeroed};
use crate::staging::CHUNK_BYTES;

impl Image {
    /// Writes whole rows from `first_row` on, without waiting. `T` is a texel or one of its numbers, as the format stores
    /// it: `[f32; 4]` or `f32` for `rgba32f`, and `[u8; 4]` or `u8` for `rgba8`.
    ///
    /// Passes recorded earlier see the old contents, and passes after the next
    /// [`Memory::record_transfers`](crate::Memory::record_transfers) see the new.
    pub fn write<T: Pod>(&self, first_row: usize, texels: &[T]) -> Result<()> {
        self.check_type::<T>()?;
        self.write_bytes(first_row, bytemuck::cast_slice(texels))
    }

    /// As [`write`](Self::write), for any format.
    pub fn write_bytes(&self, first_row: usize, bytes: &[u8]) -> Result<()> {
        let (rows, memory) = (self.rows_of(first_row, bytes.len())?, &self.inner.memory);
        memory.device().check()?;
        // All of it is staged before any is queued, so that a failure changes nothing.
        let pieces = self.shape().pieces(rows.clone()).zip(bytes.chunks(self.shape().piece_bytes())).map(
            |(rows, chunk)| {
                let staging = memory.0.uploads.take(self.name(), chunk.len())?;
                // SAFETY: the pool lends a block to one holder, after its last tick has finished.
                unsafe { staging.block().store(0, chunk) }?;
                Ok(ImageTransfer {
                    target: self.inner.handles.clone(),
                    change: ImageChange::Rows(rows, staging),
                })
            },
        );
        let pieces = pieces.collect::<Result<Vec<_>>>()?;

        let is_overwritten = |old: &ImageTransfer| {
            Arc::ptr_eq(&old.target, &self.inner.handles)
                && matches!(&old.change, ImageChange::Rows(its, _) if rows.start <= its.start && its.end <= rows.end)
        };
        let waiting = &mut memory.0.transfers.lock().images;
        waiting.retain(|old| !is_overwritten(old));
        waiting.extend(pieces);
        memory.0.bytes_written.fetch_add(bytes.len() as u64, Relaxed);
        self.mark_written();
        Ok(())
    }

    /// Waits for all submitted work, and returns a range of rows. `T` is as for [`write`](Self::write).
    pub fn read<T: Pod>(
        &self,
        queue: &mut (impl Submit + ?Sized),
        rows: impl RangeBounds<usize>,
    ) -> Result<Vec<T>> {
        self.check_type::<T>()?;
        let rows = self.row_range(rows)?;
        let mut texels = zeroed(rows.len() * self.shape().row_bytes())?;
        self.read_into(queue, rows.start, &mut texels).map(|()| texels)
    }

    /// Waits for all submitted work, and fills `out` with whole rows from `first_row` on.
    pub fn read_into<T: Pod>(
        &self,
        queue: &mut (impl Submit + ?Sized),
        first_row: usize,
        out: &mut [T],
    ) -> Result<()> {
        self.check_type::<T>()?;
        self.read_bytes_into(queue, first_row, bytemuck::cast_slice_mut(out))
    }

    /// As [`read_into`](Self::read_into), for any format.
    pub fn read_bytes_into(
        &self,
        queue: &mut (impl Submit + ?Sized),
        first_row: usize,
        out: &mut [u8],
    ) -> Result<()> {
        let (rows, shape) = (self.rows_of(first_row, out.len())?, self.shape());
        shape.pieces(rows).zip(out.chunks_mut(shape.piece_bytes())).try_for_each(|(rows, chunk)| {
            record_and_wait(queue, |recorder| self.record_read::<u8>(recorder, rows.clone()))?.copy_out(chunk)
        })
    }

    /// Records a copy of a range of rows, tagged with the recorder's step. It never waits.
    pub fn read_async<T: Pod>(
        &self,
        recorder: &Recorder,
        rows: impl RangeBounds<usize>,
    ) -> Result<Readback<T>> {
        self.check_type::<T>()?;
        self.record_read(recorder, self.row_range(rows)?)
    }

    fn record_read<T: Pod>(&self, recorder: &Recorder, rows: Range<usize>) -> Result<Readback<T>> {
        let (shape, memory) = (self.shape(), &self.inner.memory);
        self.before_command(recorder)?;
        recorder.barrier(Work::Transfer);
        let pieces = shape.pieces(rows.clone()).map(|rows| {
            let mut staging = memory.0.downloads.take(self.name(), rows.len() * shape.row_bytes())?;
            staging.last_tick = recorder.tick();
            let (raw, regions) = (memory.device().raw(), shape.regions(rows));
            // SAFETY: the recorder is this device's and is recording, the image has its layout, and the rows fit it and
            // the block.
            unsafe {
                raw.cmd_copy_image_to_buffer(
                    recorder.commands(),
                    self.raw(),
                    LAYOUT,
                    staging.block().raw,
                    &regions,
                )
            };
            Ok(staging)
        });
        let pieces = pieces.collect::<Result<_>>()?;
        Ok(Readback::new(memory, recorder, pieces, shape.piece_bytes(), rows.len() * shape.row_bytes()))
    }

    /// The rows that this many bytes fill.
    fn rows_of(&self, first_row: usize, bytes: usize) -> Result<Range<usize>> {
        let row_bytes = self.row_bytes();
        let rows = self.row_range(first_row..first_row.saturating_add(bytes / row_bytes))?;
        if !bytes.is_multiple_of(row_bytes) {
            let name = self.name();
            return Err(Error::Invalid(format!(
                "{bytes} bytes are not whole rows of image {name:?}, which have {row_bytes}"
            )));
        }
        Ok(rows)
    }

    fn check_type<T>(&self) -> Result<()> {
        let (name, format, size) = (self.name(), self.format(), size_of::<T>());
        if ![format.lane_bytes(), format.texel_bytes()].contains(&(size as u32)) {
            let given = std::any::type_name::<T>();
            return Err(Error::Invalid(format!(
                "image {name:?} is {format}, and a {given} of {size} bytes is neither a texel of that nor one of its numbers"
            )));
        }
        Ok(())
    }

    fn row_range(&self, rows: impl RangeBounds<usize>) -> Result<Range<usize>> {
        let name = self.name();
        range_within(rows, self.rows()).map_err(|Range { start, end }| {
            Error::Invalid(format!(
                "rows {start}..{end} are not within the {} of image {name:?}",
                self.rows()
            ))
        })
    }
}

impl Shape {
    /// Of the whole rows that one staging block takes.
    fn piece_bytes(&self) -> usize {
        (CHUNK_BYTES / self.row_bytes()).max(1) * self.row_bytes()
    }

    fn pieces(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let most = self.piece_bytes() / self.row_bytes();
        rows.clone().step_by(most).map(move |first| first..rows.end.min(first + most))
    }

    /// Where these rows are in the image, and in a buffer that holds just them: a part of a slice, whole slices, and
    /// another part.
    pub(super) fn regions(&self, rows: Range<usize>) -> Vec<vk::BufferImageCopy> {
        let (height, mut regions, mut row) = (self.size[1] as usize, Vec::new(), rows.start);
        while row < rows.end {
            let (y, z, left) = (row % height, row / height, rows.end - row);
            let (count, slices) =
                if y == 0 && left >= height { (height, left / height) } else { (left.min(height - y), 1) };
            regions.push(
                vk::BufferImageCopy::default()
                    .buffer_offset(((row - rows.start) * self.row_bytes()) as u64)
                    .image_subresource(level(0))
                    .image_offset(vk::Offset3D { x: 0, y: y as i32, z: z as i32 })
                    .image_extent(vk::Extent3D {
                        width: self.size[0],
                        height: count as u32,
                        depth: slices as u32,
                    }),
            );
            row += count * slices;
        }
        regions
    }
}
