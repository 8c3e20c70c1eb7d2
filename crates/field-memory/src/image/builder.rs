use std::sync::Arc;

use ash::vk::FormatFeatureFlags as Features;
use bytemuck::Pod;
use field_core::{Error, Format, Result, Sampler};

use super::{Image, ImageChange, ImageHandles, ImageInner, ImageTransfer, Shape};
use crate::Memory;

/// An image's name, size and format, waiting for its contents.
#[derive(Debug)]
#[must_use]
pub struct ImageBuilder<'a> {
    memory: &'a Memory,
    name: String,
    size: Vec<u32>,
    format: Format,
    sampler: Sampler,
    has_mips: bool,
    is_for_storage: bool,
}

impl Memory {
    /// Starts an image of this width and height, and perhaps depth. The name appears in errors.
    pub fn image(
        &self,
        name: impl Into<String>,
        size: impl AsRef<[u32]>,
        format: Format,
    ) -> ImageBuilder<'_> {
        let (name, size, sampler) = (name.into(), size.as_ref().to_vec(), Sampler::default_for(format));
        ImageBuilder { memory: self, name, size, format, sampler, has_mips: false, is_for_storage: true }
    }
}

impl ImageBuilder<'_> {
    /// Gives it every mip level. They are made from the first whenever that has changed and a pass is to sample them.
    pub fn mips(self) -> Self {
        Self { has_mips: true, ..self }
    }

    /// How shaders sample it, in place of [`Sampler::default_for`] its format.
    pub fn sampler(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    /// Keeps shaders from using it as a storage image, which lets some devices compress it.
    #[doc(hidden)]
    pub fn without_storage(self) -> Self {
        Self { is_for_storage: false, ..self }
    }

    /// An image of zeros. The device clears it, so nothing is uploaded.
    pub fn zeroed(self) -> Result<Image> {
        self.cleared([0.0; 4])
    }

    /// An image of one colour.
    pub fn cleared(self, colour: [f32; 4]) -> Result<Image> {
        let (shape, features) = (self.shape()?, self.features()?);
        let Self { memory, name, sampler, .. } = self;
        let handles = Arc::new(ImageHandles::new(memory, &name, shape, features)?);
        memory
            .0
            .transfers
            .lock()
            .images
            .push(ImageTransfer { target: handles.clone(), change: ImageChange::Start(colour) });
        let inner = ImageInner {
            name: name.into(),
            features,
            handles,
            has_stale_mips: false.into(),
            memory: memory.clone(),
        };
        Ok(Image { inner: inner.into(), sampler })
    }

    /// An image of these texels, as [`Image::write`] takes them.
    pub fn filled<T: Pod>(self, texels: &[T]) -> Result<Image> {
        let image = self.zeroed()?;
        let (given, needed) = (size_of_val(texels), image.rows() * image.shape().row_bytes());
        if given != needed {
            let (name, size, format) = (image.name(), sides(image.size()), image.format());
            return Err(Error::Invalid(format!(
                "image {name:?} is {size} of {format}, so it takes {needed} bytes, not {given}"
            )));
        }
        image.write(0, texels).map(|()| image)
    }

    fn shape(&self) -> Result<Shape> {
        let (name, limits) = (&self.name, &self.memory.device().properties().limits);
        let (size, most) = match self.size[..] {
            [width, height] => {
                let drawn = limits.max_framebuffer_width.min(limits.max_framebuffer_height);
                ([width, height, 1], limits.max_image_dimension2_d.min(drawn))
            }
            [width, height, depth] => ([width, height, depth], limits.max_image_dimension3_d),
            ref other => {
                return Err(Error::Invalid(format!(
                    "image {name:?} needs 2 or 3 sides, not {}",
                    other.len()
                )));
            }
        };
        if size.iter().any(|side| !(1..=most).contains(side)) {
            return Err(Error::Invalid(format!(
                "image {name:?} is {}; each side must be 1 to {most}",
                sides(&self.size)
            )));
        }
        let levels = if self.has_mips { size[0].max(size[1]).max(size[2]).ilog2() + 1 } else { 1 };
        Ok(Shape { format: self.format, size, dimensions: self.size.len(), levels })
    }

    fn features(&self) -> Result<Features> {
        let (Self { name, format, .. }, device) = (self, self.memory.device());
        // SAFETY: the physical device is this instance's.
        let properties = unsafe {
            device.instance().get_physical_device_format_properties(device.physical(), format.raw())
        };
        let mut features = properties.optimal_tiling_features;
        if !self.is_for_storage {
            features &= !Features::STORAGE_IMAGE;
        }
        if self.size.len() == 3 {
            features &= !Features::COLOR_ATTACHMENT;
        }

        let blending = if format.encoding().is_integer() {
            Features::empty()
        } else {
            Features::SAMPLED_IMAGE_FILTER_LINEAR
        };
        let lack = if !features
            .contains(Features::TRANSFER_SRC | Features::TRANSFER_DST | Features::SAMPLED_IMAGE)
        {
            "lacks"
        } else if self.has_mips && !features.contains(Features::BLIT_SRC | Features::BLIT_DST | blending) {
            "cannot make mip levels of"
        } else {
            return Ok(features);
        };
        Err(Error::Unsupported(format!(
            "image {name:?} is {format}, a format that {} {lack}",
            device.properties().name
        )))
    }
}

fn sides(size: &[u32]) -> String {
    size.iter().map(u32::to_string).collect::<Vec<_>>().join(" by ")
}
