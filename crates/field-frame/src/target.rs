//! An offscreen colour target, and the picture read from it.

use std::path::Path;

use ash::vk;
use field_core::{Device, Error, Recorder, Result, Submit, Work};
use field_memory::Image;

use crate::Gpu;

/// An image to draw into: 8-bit RGBA, stored as the shader wrote it, with no depth. It starts opaque black.
#[derive(Debug)]
pub struct Target {
    image: Image,
    size: [u32; 2],
    is_ready: bool,
    device: Device,
}

/// Pixels on the CPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
}

const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

impl Target {
    /// The format of every target.
    pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

    /// A target of this width and height.
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let usage = Usage::COLOR_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        // SAFETY: every Vulkan device supports these uses of this format.
        let image = unsafe { gpu.memory().image("target", size, Self::FORMAT, usage) }?;
        Ok(Self { image, size, is_ready: false, device: gpu.device().clone() })
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The image, which can be sampled and copied. From the first clear or draw on, its layout is `GENERAL`.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// Waits for all submitted work, and returns the pixels.
    pub fn read(&mut self, gpu: &mut Gpu) -> Result<Picture> {
        let [width, height] = self.size;
        let copy = gpu.buffer("picture").stream_reads::<[u8; 4]>(width as usize * height as usize)?;
        let memory = gpu.memory().clone();
        gpu.submit_and_wait(&mut |recorder| {
            memory.record_transfers(recorder)?;
            self.prepare(recorder)?;
            recorder.barrier(Work::Transfer);
            let layer = vk::ImageSubresourceLayers::default().aspect_mask(WHOLE.aspect_mask).layer_count(1);
            let region = vk::BufferImageCopy::default().image_subresource(layer).image_extent(vk::Extent3D {
                width,
                height,
                depth: 1,
            });
            let (commands, layout) = (recorder.commands(), vk::ImageLayout::GENERAL);
            // SAFETY: the image is this device's and in this layout, and the buffer is exactly its size.
            unsafe {
                self.device.raw().cmd_copy_image_to_buffer(
                    commands,
                    self.image.raw(),
                    layout,
                    copy.raw(),
                    &[region],
                )
            };
            Ok(())
        })?;
        Ok(Picture { size: self.size, pixels: copy.read(gpu, ..)? })
    }

    /// Gives a new target its layout and its first contents.
    pub(crate) fn prepare(&mut self, recorder: &Recorder) -> Result<()> {
        if self.is_ready {
            self.device.require_same(recorder.device(), "the target")
        } else {
            self.clear(recorder, [0.0, 0.0, 0.0, 1.0])
        }
    }

    pub(crate) fn clear(&mut self, recorder: &Recorder, float32: [f32; 4]) -> Result<()> {
        self.device.require_same(recorder.device(), "the target")?;
        let (raw, commands, layout) = (self.device.raw(), recorder.commands(), vk::ImageLayout::GENERAL);
        recorder.barrier(Work::Transfer);
        // SAFETY: the recorder is this device's and is recording, and the image gets its layout before the clear.
        unsafe {
            if !std::mem::replace(&mut self.is_ready, true) {
                let first_layout = vk::ImageMemoryBarrier::default()
                    .image(self.image.raw())
                    .subresource_range(WHOLE)
                    .new_layout(layout)
                    .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE);
                let stage = vk::PipelineStageFlags::TRANSFER;
                raw.cmd_pipeline_barrier(
                    commands,
                    stage,
                    stage,
                    Default::default(),
                    &[],
                    &[],
                    &[first_layout],
                );
            }
            raw.cmd_clear_color_image(
                commands,
                self.image.raw(),
                layout,
                &vk::ClearColorValue { float32 },
                &[WHOLE],
            );
        }
        Ok(())
    }
}

impl Picture {
    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// RGBA, row by row from the top.
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }

    /// The bytes of a PNG file. It is opaque, as a window shows the picture, whatever alpha the draws left.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let opaque: Vec<_> =
            self.pixels.iter().map(|&[red, green, blue, _]| [red, green, blue, u8::MAX]).collect();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgba);
        let encoded = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(opaque.as_flattened())?;
            writer.finish()
        });
        encoded.map_err(|error| Error::Invalid(format!("the picture cannot be a PNG: {error}")))?;
        Ok(bytes)
    }

    /// Writes a PNG file.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        std::fs::write(path, self.to_png()?).map_err(|cause| Error::Io { path: path.into(), cause })
    }
}
