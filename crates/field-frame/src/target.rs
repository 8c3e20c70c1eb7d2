//! An offscreen colour target, and the picture read from it.

use std::path::Path;

use ash::vk;
use field_core::{Error, Format, Recorder, Result};
use field_memory::{DepthBuffer, Image, Readback};

use crate::Gpu;

/// An image to draw into. It gets a depth buffer with the first draw that needs one.
#[derive(Debug)]
pub struct Target {
    image: Image,
    size: [u32; 2],
    /// Whether it is a part of the simulation, and not a picture of it.
    pub(crate) is_state: bool,
    depth: Option<DepthBuffer>,
    /// Whether a draw has written the depth buffer since it was cleared.
    has_depths: bool,
}

/// Pixels on the CPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
}

/// A [`Picture`] that is on its way from the device.
#[derive(Debug)]
#[must_use]
pub struct PictureReadback {
    size: [u32; 2],
    pixels: Readback<[u8; 4]>,
}

impl Target {
    /// The format of the targets that [`new`](Self::new) makes.
    pub const FORMAT: vk::Format = Self::COLOURS.raw();
    pub(crate) const COLOURS: Format = Format::Rgba8;

    /// A target of this width and height: 8-bit RGBA, stored as the shader wrote it. It starts opaque black.
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self> {
        let image =
            gpu.image("target", size, Self::COLOURS).without_storage().cleared([0.0, 0.0, 0.0, 1.0])?;
        Ok(Self { image, size, is_state: false, depth: None, has_depths: false })
    }

    /// A 2D image as a target. Build its draws [`into_images`](crate::ProgramBuilder::into_images) of its format. It does not
    /// allocate.
    pub fn of(image: &Image) -> Result<Self> {
        let (name, format) = (image.name(), image.format());
        match *image.size() {
            [width, height] if image.features().contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT) => {
                Ok(Self {
                    image: image.clone(),
                    size: [width, height],
                    is_state: true,
                    depth: None,
                    has_depths: false,
                })
            }
            [_, _] => Err(Error::Unsupported(format!(
                "image {name:?} is {format}, a format that this device cannot draw into"
            ))),
            _ => Err(Error::Invalid(format!("image {name:?} is 3D, and a draw needs a 2D image"))),
        }
    }

    /// Makes it a target of another image, as [`of`](Self::of) would, but keeps its depth if the size is the same.
    #[doc(hidden)]
    pub fn switch_to(&mut self, image: &Image) -> Result<()> {
        let old = std::mem::replace(self, Self::of(image)?);
        if old.size == self.size && old.image.device().require_same(image.device(), "").is_ok() {
            (self.depth, self.has_depths) = (old.depth, old.has_depths);
        }
        Ok(())
    }

    /// Forgets the depth of what has been drawn, and keeps the colours.
    pub fn clear_depth(&mut self) {
        self.has_depths = false;
    }

    /// For the draw that is recorded next.
    pub(crate) fn depth_attachment(
        &mut self,
        recorder: &Recorder,
    ) -> Result<vk::RenderingAttachmentInfo<'static>> {
        let depth = match &mut self.depth {
            Some(depth) => depth,
            none => none.insert(DepthBuffer::beside(&self.image)?),
        };
        let attachment =
            vk::RenderingAttachmentInfo::default().image_view(depth.view()).image_layout(DepthBuffer::LAYOUT);
        if self.has_depths {
            return Ok(attachment);
        }
        depth.record_discard(recorder)?;
        self.has_depths = true;
        let farthest =
            vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        Ok(attachment.load_op(vk::AttachmentLoadOp::CLEAR).clear_value(farthest))
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The image, which can be sampled and copied. From the first clear or draw on, its layout is `GENERAL`.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// Waits for all submitted work, and returns the pixels. The format must be `rgba8`; read any other through the image.
    pub fn read(&mut self, gpu: &mut Gpu) -> Result<Picture> {
        self.require_colours()?;
        Ok(Picture { size: self.size, pixels: self.image.read(gpu, ..)? })
    }

    /// As [`read`](Self::read), but it records the copy and never waits.
    pub fn read_async(&self, recorder: &Recorder) -> Result<PictureReadback> {
        self.require_colours()?;
        Ok(PictureReadback { size: self.size, pixels: self.image.read_async(recorder, ..)? })
    }

    fn require_colours(&self) -> Result<()> {
        if self.image.format() != Self::COLOURS {
            let (name, format) = (self.image.name(), self.image.format());
            return Err(Error::Invalid(format!(
                "image {name:?} is {format}, and only rgba8 can be read as a picture"
            )));
        }
        Ok(())
    }
}

impl PictureReadback {
    /// The picture if it has arrived, without waiting. It fails if the device did first.
    pub fn poll(&self) -> Result<Option<Picture>> {
        Ok(self.pixels.poll()?.map(|pixels| Picture { size: self.size, pixels }))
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
        self.encode(png::Compression::default())
    }

    /// As [`to_png`](Self::to_png), but many times faster and somewhat larger, for the frames of a film.
    #[doc(hidden)]
    pub fn to_png_quickly(&self) -> Result<Vec<u8>> {
        self.encode(png::Compression::Fast)
    }

    /// The pixels as a window shows them, with an alpha of 255.
    pub fn opaque_pixels(&self) -> Vec<[u8; 4]> {
        self.pixels.iter().map(|&[red, green, blue, _]| [red, green, blue, u8::MAX]).collect()
    }

    fn encode(&self, compression: png::Compression) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(compression);
        let encoded = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(self.opaque_pixels().as_flattened())?;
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
