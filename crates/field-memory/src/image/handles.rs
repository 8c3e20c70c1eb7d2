//! One Vulkan image with its views and its allocation.

use ash::vk::{self, FormatFeatureFlags as Features, ImageUsageFlags as Usage};
use field_core::{Device, Error, Result};

use super::Shape;
use crate::Memory;
use crate::block::Allocation;
use crate::policy::MemoryRole;

pub(crate) struct ImageHandles {
    pub(crate) shape: Shape,
    pub(crate) raw: vk::Image,
    pub(crate) view: vk::ImageView,
    /// The same as `view`, if there is one level.
    pub(crate) first_level: vk::ImageView,
    allocation: Option<Allocation>,
    device: Device,
}

impl ImageHandles {
    /// The image gets every use that `features` allow. They include sampling and copying.
    pub(super) fn new(memory: &Memory, name: &str, shape: Shape, features: Features) -> Result<Self> {
        let (device, [width, height, depth]) = (memory.device(), shape.size);
        device.check()?;
        let optional = [
            (Features::STORAGE_IMAGE, Usage::STORAGE),
            (Features::COLOR_ATTACHMENT, Usage::COLOR_ATTACHMENT),
        ];
        let usage = (optional.into_iter().filter(|&(feature, _)| features.contains(feature)))
            .fold(Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST, |all, (_, usage)| all | usage);
        let info = vk::ImageCreateInfo::default()
            .image_type(if shape.dimensions == 3 { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D })
            .format(shape.format.raw())
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(shape.levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        check_room(device, name, shape, &info)?;

        // SAFETY: the device has said that it can make such an image. It is bound once, to memory that fits it, before
        // its views are made.
        unsafe {
            let raw = device.raw().create_image(&info, None).map_err(Error::vulkan("vkCreateImage"))?;
            let no_view = vk::ImageView::null();
            let mut handles = Self {
                shape,
                raw,
                view: no_view,
                first_level: no_view,
                allocation: None,
                device: device.clone(),
            };
            let needs = device.raw().get_image_memory_requirements(raw);
            handles
                .allocation
                .insert(memory.0.heaps.allocate(device, name, MemoryRole::Device, needs)?)
                .bind_image(raw)?;
            handles.view = handles.new_view(shape.levels)?;
            handles.first_level = if shape.levels == 1 { handles.view } else { handles.new_view(1)? };
            Ok(handles)
        }
    }

    /// # Safety
    /// The image has its memory, and at least this many levels.
    unsafe fn new_view(&self, levels: u32) -> Result<vk::ImageView> {
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(if self.shape.dimensions == 3 {
                vk::ImageViewType::TYPE_3D
            } else {
                vk::ImageViewType::TYPE_2D
            })
            .format(self.shape.format.raw())
            .subresource_range(first_levels(levels));
        // SAFETY: the caller's promise.
        unsafe { self.device.raw().create_image_view(&info, None) }
            .map_err(Error::vulkan("vkCreateImageView"))
    }
}

pub(super) fn first_levels(count: u32) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(count)
        .layer_count(1)
}

fn check_room(device: &Device, name: &str, shape: Shape, info: &vk::ImageCreateInfo<'_>) -> Result<()> {
    let &vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = info;
    let (instance, properties) = (device.instance(), device.properties());
    // SAFETY: the physical device is this instance's.
    let found = unsafe {
        instance.get_physical_device_image_format_properties(
            device.physical(),
            format,
            image_type,
            tiling,
            usage,
            flags,
        )
    };
    let (format, device_name) = (shape.format, &properties.name);
    let Some(most) = found.ok().filter(|most| most.max_mip_levels >= shape.levels) else {
        return Err(Error::Unsupported(format!(
            "image {name:?} is {format}, of which {device_name} cannot make such an image"
        )));
    };
    // The other levels add about a third.
    let bytes = (shape.rows() * shape.row_bytes()) as u64;
    let needed = if shape.levels > 1 { bytes + bytes / 3 } else { bytes };
    let limit = most.max_resource_size.min(properties.max_buffer_bytes);
    if needed > limit {
        return Err(Error::Unsupported(format!(
            "image {name:?} needs {needed} bytes, but {device_name} allows at most {limit} in one image"
        )));
    }
    Ok(())
}

impl Drop for ImageHandles {
    fn drop(&mut self) {
        let (raw, view, allocation) = (self.raw, self.view, self.allocation.take());
        let own_first_level = Some(self.first_level).filter(|&first| first != view);
        self.device.defer(move |device| {
            // SAFETY: this runs after every submission that can have used them; a null view is ignored.
            unsafe {
                own_first_level
                    .into_iter()
                    .chain([view])
                    .for_each(|view| device.destroy_image_view(view, None));
                device.destroy_image(raw, None);
            }
            drop(allocation);
        });
    }
}
