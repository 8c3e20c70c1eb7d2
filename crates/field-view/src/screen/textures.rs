//! egui's textures on the device, and descriptor sets for them and for the picture.

use std::collections::HashMap;

use ash::vk;
use egui::{ImageData, TextureId, TexturesDelta};
use field_core::{Device, Error, Format, Recorder, Result, Work};
use field_memory::{Image, Memory};

use super::WHOLE;
use super::pipeline::MeshPipeline;
use super::stream::Stream;

/// A set that samples one image, in the `GENERAL` layout. It has a pool of its own, so that it is freed like a buffer.
pub(super) struct Sampled {
    pub(super) set: vk::DescriptorSet,
    pool: vk::DescriptorPool,
    device: Device,
}

impl Sampled {
    pub(super) fn new(pipeline: &MeshPipeline, image: &Image) -> Result<Self> {
        let (raw, ty) = (pipeline.device.raw(), vk::DescriptorType::COMBINED_IMAGE_SAMPLER);
        let (sizes, layouts) =
            ([vk::DescriptorPoolSize { ty, descriptor_count: 1 }], [pipeline.handles.set_layout]);
        let images = [vk::DescriptorImageInfo::default()
            .image_view(image.view())
            .image_layout(vk::ImageLayout::GENERAL)];
        // SAFETY: the pool has room for exactly this set, and the image can be sampled.
        unsafe {
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool =
                raw.create_descriptor_pool(&info, None).map_err(Error::vulkan("vkCreateDescriptorPool"))?;
            let mut this = Self { set: vk::DescriptorSet::null(), pool, device: pipeline.device.clone() };
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            this.set =
                raw.allocate_descriptor_sets(&info).map_err(Error::vulkan("vkAllocateDescriptorSets"))?[0];
            let write =
                vk::WriteDescriptorSet::default().dst_set(this.set).descriptor_type(ty).image_info(&images);
            raw.update_descriptor_sets(&[write], &[]);
            Ok(this)
        }
    }
}

impl Drop for Sampled {
    fn drop(&mut self) {
        let pool = self.pool;
        // SAFETY: this runs after every submission that can have used it.
        self.device.defer(move |raw| unsafe { raw.destroy_descriptor_pool(pool, None) });
    }
}

pub(super) struct Textures {
    all: HashMap<TextureId, (Sampled, Image)>,
    /// What egui has asked to free, and the last frame may still have painted with.
    unwanted: Vec<TextureId>,
    patches: Stream,
}

impl Textures {
    pub(super) fn new() -> Self {
        Self { all: HashMap::new(), unwanted: Vec::new(), patches: Stream::new("window glyphs", 1 << 16) }
    }

    pub(super) fn set(&self, id: TextureId) -> Option<vk::DescriptorSet> {
        self.all.get(&id).map(|(sampled, _)| sampled.set)
    }

    /// Records the changes, and empties `delta`.
    pub(super) fn update(
        &mut self,
        (memory, recorder, pipeline): (&Memory, &Recorder, &MeshPipeline),
        delta: &mut TexturesDelta,
    ) -> Result<()> {
        for id in std::mem::replace(&mut self.unwanted, delta.free.drain().collect()) {
            self.all.remove(&id);
        }
        let mut copies = Vec::new();
        for (id, patch) in delta.set.drain().flat_map(|(id, all)| all.into_iter().map(move |one| (id, one))) {
            let ImageData::Color(pixels) = &patch.image;
            let [width, height] = pixels.resolution().map(|side| side as u32);
            if patch.is_whole() {
                let image = memory
                    .image("window glyphs", [width, height], Format::Rgba8)
                    .without_storage()
                    .zeroed()?;
                memory.record_transfers(recorder)?;
                self.all.insert(id, (Sampled::new(pipeline, &image)?, image));
            }
            if let Some((_, image)) = self.all.get(&id).filter(|_| width > 0 && height > 0) {
                let [x, y] = patch.pos.unwrap_or_default().map(|at| at as i32);
                let layer =
                    vk::ImageSubresourceLayers::default().aspect_mask(WHOLE.aspect_mask).layer_count(1);
                let region = vk::BufferImageCopy::default()
                    .buffer_offset(self.patches.push(pixels.as_raw()))
                    .image_subresource(layer)
                    .image_offset(vk::Offset3D { x, y, z: 0 })
                    .image_extent(vk::Extent3D { width, height, depth: 1 });
                copies.push((image.raw(), region));
            }
        }
        if copies.is_empty() {
            return Ok(());
        }
        let source = self.patches.send(memory)?;
        memory.record_transfers(recorder)?;
        let (raw, layout) = (recorder.device().raw(), vk::ImageLayout::GENERAL);
        for (image, region) in copies {
            recorder.barrier(Work::Transfer);
            // SAFETY: the buffer holds the patch, which egui keeps within its texture.
            unsafe { raw.cmd_copy_buffer_to_image(recorder.commands(), source, image, layout, &[region]) };
        }
        Ok(())
    }
}
