//! The commands that change a whole image.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use field_core::{Encoding, Error, Recorder, Result, Work};

use super::handles::first_levels;
use super::{Image, ImageHandles, ImageInner};
use crate::staging::Staging;

pub(super) const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A change that waits for a command buffer.
pub(crate) struct ImageTransfer {
    pub(crate) target: Arc<ImageHandles>,
    pub(crate) change: ImageChange,
}

pub(crate) enum ImageChange {
    /// Gives a new image its layout and a colour.
    Start([f32; 4]),
    Rows(Range<usize>, Staging),
}

impl ImageTransfer {
    pub(crate) fn record(self, recorder: &Recorder) {
        let (raw, commands, target) = (recorder.device().raw(), recorder.commands(), self.target);
        match self.change {
            ImageChange::Start(colour) => {
                let first_layout = vk::ImageMemoryBarrier::default()
                    .image(target.raw)
                    .subresource_range(first_levels(target.shape.levels))
                    .new_layout(LAYOUT)
                    .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE);
                let (before, stage) = (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::TRANSFER);
                // SAFETY: the recorder is recording, and nothing has used the image.
                unsafe {
                    raw.cmd_pipeline_barrier(
                        commands,
                        before,
                        stage,
                        Default::default(),
                        &[],
                        &[],
                        &[first_layout],
                    )
                };
                target.record_clear(recorder, colour);
            }
            ImageChange::Rows(rows, mut staging) => {
                staging.last_tick = recorder.tick();
                recorder.barrier(Work::Transfer);
                let regions = target.shape.regions(rows);
                // SAFETY: the recorder is recording, the image has its layout, and the rows fit it and the block.
                unsafe {
                    raw.cmd_copy_buffer_to_image(commands, staging.block().raw, target.raw, LAYOUT, &regions)
                };
            }
        }
    }
}

impl ImageHandles {
    fn record_clear(&self, recorder: &Recorder, colour: [f32; 4]) {
        let value = match self.shape.format.encoding() {
            Encoding::Int => vk::ClearColorValue { int32: colour.map(|lane| lane as i32) },
            Encoding::Uint => vk::ClearColorValue { uint32: colour.map(|lane| lane as u32) },
            _ => vk::ClearColorValue { float32: colour },
        };
        let all = [first_levels(self.shape.levels)];
        recorder.barrier(Work::Transfer);
        // SAFETY: the recorder is this device's and is recording, and the image has its layout.
        unsafe {
            recorder.device().raw().cmd_clear_color_image(recorder.commands(), self.raw, LAYOUT, &value, &all)
        };
    }

    fn corners(&self, level: u32) -> [vk::Offset3D; 2] {
        let [x, y, z] = self.shape.size.map(|side| (side >> level).max(1) as i32);
        [vk::Offset3D::default(), vk::Offset3D { x, y, z }]
    }
}

impl Image {
    /// Records the filling of the image with one colour.
    pub fn record_clear(&self, recorder: &Recorder, colour: [f32; 4]) -> Result<()> {
        self.before_command(recorder)?;
        self.inner.handles.record_clear(recorder, colour);
        self.inner.has_stale_mips.store(false, Relaxed);
        Ok(())
    }

    /// Records a copy of another image of the same size and format.
    pub fn record_copy_from(&self, recorder: &Recorder, source: &Image) -> Result<()> {
        if (self.size(), self.format()) != (source.size(), source.format()) || self.raw() == source.raw() {
            let (name, other) = (self.name(), source.name());
            return Err(Error::Invalid(format!(
                "image {other:?} cannot be copied to {name:?}: they must be two images of one size and format"
            )));
        }
        source.before_command(recorder).and(self.before_command(recorder))?;
        let ([width, height, depth], first) = (self.shape().size, level(0));
        let whole = vk::ImageCopy::default()
            .src_subresource(first)
            .dst_subresource(first)
            .extent(vk::Extent3D { width, height, depth });
        recorder.barrier(Work::Transfer);
        // SAFETY: the recorder is recording, and the images are this device's, distinct, alike and in this layout.
        unsafe {
            recorder.device().raw().cmd_copy_image(
                recorder.commands(),
                source.raw(),
                LAYOUT,
                self.raw(),
                LAYOUT,
                &[whole],
            )
        };
        self.mark_written();
        Ok(())
    }

    /// Records the making of the mip levels, if the first has changed. The queue must be one that can draw.
    pub fn record_mips(&self, recorder: &Recorder) -> Result<()> {
        self.inner.record_mips(recorder)
    }

    pub(super) fn before_command(&self, recorder: &Recorder) -> Result<()> {
        self.device().require_same(recorder.device(), "the image")?;
        self.inner.memory.record_transfers(recorder)
    }
}

impl ImageInner {
    pub(crate) fn record_mips(&self, recorder: &Recorder) -> Result<()> {
        if !self.has_stale_mips.load(Relaxed) {
            return Ok(());
        }
        self.memory.record_transfers(recorder)?;
        let (handles, raw) = (&self.handles, recorder.device().raw());
        let filter = if handles.shape.format.encoding().is_integer() {
            vk::Filter::NEAREST
        } else {
            vk::Filter::LINEAR
        };
        for next in 1..handles.shape.levels {
            let halving = vk::ImageBlit {
                src_subresource: level(next - 1),
                src_offsets: handles.corners(next - 1),
                dst_subresource: level(next),
                dst_offsets: handles.corners(next),
            };
            recorder.barrier(Work::Transfer);
            // SAFETY: the recorder is this device's and is recording, and the builder has checked that the format can be
            // blitted with this filter.
            unsafe {
                raw.cmd_blit_image(
                    recorder.commands(),
                    handles.raw,
                    LAYOUT,
                    handles.raw,
                    LAYOUT,
                    &[halving],
                    filter,
                )
            };
        }
        self.has_stale_mips.store(false, Relaxed);
        Ok(())
    }
}

pub(super) fn level(number: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .mip_level(number)
        .layer_count(1)
}
