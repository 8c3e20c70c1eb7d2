//! An offscreen colour target, and the picture read from it.

use std::path::Path;

use ash::vk;
use field_core::{Error, Format, Result};
use field_memory::Image;

use crate::Gpu;

/// An image to draw into, with no depth.
#[derive(Debug)]
pub struct Target {
    image: Image,
    size: [u32; 2],
    /// Whether it is a part of the simulation, and not a picture of it.
    pub(crate) is_state: bool,
}

/// Pixels on the CPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
}

impl Target {
    /// The format of the targets that [`new`](Self::new) makes.
    pub const FORMAT: vk::Format = Self::COLOURS.raw();
    pub(crate) const COLOURS: Format = Format::Rgba8;

    /// A target of this width and height: 8-bit RGBA, stored as the shader wrote it. It starts opaque black.
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self> {
        let image =
            gpu.image("target", size, Self::COLOURS).without_storage().cleared([0.0, 0.0, 0.0, 1.0])?;
        Ok(Self { image, size, is_state: false })
    }

    /// A 2D image as a target. Build its draws [`into_images`](crate::ProgramBuilder::into_images) of its format. It does not
    /// allocate.
    pub fn of(image: &Image) -> Result<Self> {
        let (name, format) = (image.name(), image.format());
        match *image.size() {
            [width, height] if image.features().contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT) => {
                Ok(Self { image: image.clone(), size: [width, height], is_state: true })
            }
            [_, _] => Err(Error::Unsupported(format!(
                "image {name:?} is {format}, a format that this device cannot draw into"
            ))),
            _ => Err(Error::Invalid(format!("image {name:?} is 3D, and a draw needs a 2D image"))),
        }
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
        if self.image.format() != Self::COLOURS {
            let (name, format) = (self.image.name(), self.image.format());
            return Err(Error::Invalid(format!(
                "image {name:?} is {format}, and only rgba8 can be read as a picture"
            )));
        }
        Ok(Picture { size: self.size, pixels: self.image.read(gpu, ..)? })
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
