use std::fmt;

use ash::vk;
use field_core::{Device, Error, Result};

use crate::Memory;
use crate::block::Allocation;
use crate::policy::MemoryRole;

/// A device-local 2D colour image with one level, and its view. It starts in the undefined layout.
pub struct Image {
    raw: vk::Image,
    view: vk::ImageView,
    allocation: Option<Allocation>,
    device: Device,
}

impl Memory {
    /// Makes an image, which is freed like a buffer.
    ///
    /// # Safety
    /// The device supports `usage` for this colour `format` with optimal tiling, and `usage` allows a view.
    pub unsafe fn image(
        &self,
        name: &str,
        [width, height]: [u32; 2],
        format: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Result<Image> {
        let device = self.device();
        let limits = &device.properties().limits;
        let most = limits
            .max_image_dimension2_d
            .min(limits.max_framebuffer_width)
            .min(limits.max_framebuffer_height);
        if width.min(height) == 0 || width.max(height) > most {
            return Err(Error::Invalid(format!(
                "image {name:?} is {width} by {height}; each side must be 1 to {most}"
            )));
        }
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        // SAFETY: the size is within the limits and the caller vouches for the format. The image is bound once, to
        // memory that fits it, before its view is made.
        unsafe {
            let raw = device.raw().create_image(&info, None).map_err(Error::vulkan("vkCreateImage"))?;
            let mut image =
                Image { raw, view: vk::ImageView::null(), allocation: None, device: device.clone() };
            let needs = device.raw().get_image_memory_requirements(raw);
            image
                .allocation
                .insert(self.0.heaps.allocate(device, name, MemoryRole::Device, needs)?)
                .bind_image(raw)?;
            let whole = vk::ImageSubresourceRange::default()
                .aspect_mask(vk::ImageAspectFlags::COLOR)
                .level_count(1)
                .layer_count(1);
            let view = vk::ImageViewCreateInfo::default()
                .image(raw)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(whole);
            image.view =
                device.raw().create_image_view(&view, None).map_err(Error::vulkan("vkCreateImageView"))?;
            Ok(image)
        }
    }
}

impl Image {
    /// The Vulkan image.
    pub fn raw(&self) -> vk::Image {
        self.raw
    }

    /// A view of all of it.
    pub fn view(&self) -> vk::ImageView {
        self.view
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let (raw, view, allocation) = (self.raw, self.view, self.allocation.take());
        self.device.defer(move |device| {
            // SAFETY: this runs after every submission that can have used them; a null view is ignored.
            unsafe {
                device.destroy_image_view(view, None);
                device.destroy_image(raw, None);
            }
            drop(allocation);
        });
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Image").field(&self.raw).finish()
    }
}
