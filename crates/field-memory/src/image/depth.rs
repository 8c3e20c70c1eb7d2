use std::fmt;

use ash::vk;
use field_core::{Device, Error, Recorder, Result};

use crate::block::Allocation;
use crate::policy::MemoryRole;

/// The depth of what has been drawn into a target. Only draws touch it.
pub struct DepthBuffer {
    raw: vk::Image,
    view: vk::ImageView,
    allocation: Option<Allocation>,
    device: Device,
}

const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::DEPTH,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

impl DepthBuffer {
    /// Depth as 32-bit floats.
    pub const FORMAT: vk::Format = vk::Format::D32_SFLOAT;
    /// The layout that [`record_discard`](Self::record_discard) gives it.
    pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL;

    /// Fails unless the device can draw with one.
    pub fn check_support(device: &Device) -> Result<()> {
        // SAFETY: the physical device is this instance's.
        let found = unsafe {
            device.instance().get_physical_device_format_properties(device.physical(), Self::FORMAT)
        };
        if found.optimal_tiling_features.contains(vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT) {
            return Ok(());
        }
        Err(Error::Unsupported(format!("{} has no depth buffers of 32-bit floats", device.properties().name)))
    }

    /// One as large as a 2D image.
    pub fn beside(image: &crate::Image) -> Result<Self> {
        let (memory, [width, height, _]) = (&image.inner.memory, image.shape().size);
        let device = memory.device();
        device.check().and_then(|()| Self::check_support(device))?;
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(Self::FORMAT)
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        // SAFETY: the device has the format, and has taken an image of these sides. The new one is bound once, to memory
        // that fits it, before its view is made.
        unsafe {
            let raw = device.raw().create_image(&info, None).map_err(Error::vulkan("vkCreateImage"))?;
            let mut depth =
                Self { raw, view: vk::ImageView::null(), allocation: None, device: device.clone() };
            let needs = device.raw().get_image_memory_requirements(raw);
            let allocation = memory.0.heaps.allocate(device, "depth buffer", MemoryRole::Device, needs)?;
            depth.allocation.insert(allocation).bind_image(raw)?;
            let view = vk::ImageViewCreateInfo::default()
                .image(raw)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(Self::FORMAT)
                .subresource_range(WHOLE);
            depth.view =
                device.raw().create_image_view(&view, None).map_err(Error::vulkan("vkCreateImageView"))?;
            Ok(depth)
        }
    }

    /// Its view, for an attachment.
    pub fn view(&self) -> vk::ImageView {
        self.view
    }

    /// Gives up its contents, before a draw that clears it. The first draw must be such a one.
    pub fn record_discard(&self, recorder: &Recorder) -> Result<()> {
        self.device.require_same(recorder.device(), "the depth buffer")?;
        let barrier = vk::ImageMemoryBarrier::default()
            .image(self.raw)
            .subresource_range(WHOLE)
            .new_layout(Self::LAYOUT)
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let (raw, all) = (self.device.raw(), vk::PipelineStageFlags::ALL_COMMANDS);
        // SAFETY: the recorder is this device's and is recording, and any layout can be given up.
        unsafe {
            raw.cmd_pipeline_barrier(recorder.commands(), all, all, Default::default(), &[], &[], &[barrier])
        };
        Ok(())
    }
}

impl Drop for DepthBuffer {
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

impl fmt::Debug for DepthBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DepthBuffer").finish_non_exhaustive()
    }
}
