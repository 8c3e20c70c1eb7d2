//! The yardstick for a pass over images: descriptor sets that are written once, and a dynamic offset for a uniform block
//! that changes.

use std::ops::Range;

use anyhow::{Result, ensure};
use ash::vk::{self, DescriptorType as Kind};
use field_frame::Gpu;
use field_memory::{Image, UniformArena};
use field_pingpong::PingPong;

use crate::plain_ash::PlainPipeline;

/// The uniform block of `fade.comp`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::NoUninit)]
pub(crate) struct Settings {
    pub(crate) shift: [i32; 2],
    pub(crate) kept: f32,
    pub(crate) added: f32,
    pub(crate) step: u32,
}

pub(crate) struct PlainFade {
    pipeline: PlainPipeline,
    /// For even steps and for odd ones.
    sets: Vec<vk::DescriptorSet>,
    pool: vk::DescriptorPool,
    set_layout: vk::DescriptorSetLayout,
    settings: Settings,
    has_changing_block: bool,
    blocks: UniformArena,
    first_block: vk::DescriptorBufferInfo,
}

impl PlainFade {
    /// # Safety
    /// `words` are those of `fade.comp`.
    pub(crate) unsafe fn new(
        gpu: &Gpu,
        words: &[u32],
        settings: Settings,
        has_changing_block: bool,
        images: &PingPong<Image>,
    ) -> Result<Self> {
        let (raw, mut blocks) = (gpu.device().raw(), UniformArena::new(gpu.memory()));
        let first_block = blocks.push(bytemuck::bytes_of(&settings))?;
        let block_kind = if has_changing_block { Kind::UNIFORM_BUFFER_DYNAMIC } else { Kind::UNIFORM_BUFFER };
        // By binding.
        let kinds = [block_kind, Kind::COMBINED_IMAGE_SAMPLER, Kind::STORAGE_IMAGE];
        let entry = |(binding, kind)| {
            let entry = vk::DescriptorSetLayoutBinding::default().stage_flags(vk::ShaderStageFlags::COMPUTE);
            entry.binding(binding).descriptor_type(kind).descriptor_count(1)
        };
        let entries = Vec::from_iter((0..).zip(kinds).map(entry));
        let sizes = kinds.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 2 });
        // SAFETY: the layout is the shader's, the pool has room for two sets of it, and each write fits its binding.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            let set_layout = raw.create_descriptor_set_layout(&info, None)?;
            let pool = raw.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(2).pool_sizes(&sizes),
                None,
            )?;
            let layouts = [set_layout; 2];
            let sets = raw.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )?;
            for (step, &set) in (0..).zip(&sets) {
                let (last, next, image_layout) =
                    (images.read_at(step), images.written_at(step), vk::ImageLayout::GENERAL);
                let sampler = gpu.memory().sampler(last.sampler())?;
                let [last, next] = [last, next]
                    .map(|it| [vk::DescriptorImageInfo { sampler, image_view: it.view(), image_layout }]);
                let block = [first_block];
                let write = |binding: u32| {
                    vk::WriteDescriptorSet::default()
                        .dst_set(set)
                        .dst_binding(binding)
                        .descriptor_type(kinds[binding as usize])
                };
                raw.update_descriptor_sets(
                    &[write(0).buffer_info(&block), write(1).image_info(&last), write(2).image_info(&next)],
                    &[],
                );
            }
            let pipeline = PlainPipeline::with_sets(gpu.device(), words, &[], &[set_layout])?;
            Ok(Self { pipeline, sets, pool, set_layout, settings, has_changing_block, blocks, first_block })
        }
    }

    /// # Safety
    /// `commands` is recording, the steps recorded before have finished, and the images are alive and have been uploaded.
    pub(crate) unsafe fn record(
        &mut self,
        commands: vk::CommandBuffer,
        groups: u32,
        steps: Range<u64>,
    ) -> Result<()> {
        let Self { pipeline, sets, blocks, .. } = self;
        let (raw, compute) = (pipeline.device.raw(), vk::PipelineBindPoint::COMPUTE);
        let mut has_room = true;
        // SAFETY: the caller's promise; each offset is within the sets' buffer; the shader returns past the image's edge.
        unsafe {
            blocks.reset();
            pipeline.for_each_step(commands, steps, |step| {
                let offset = self.has_changing_block.then(|| {
                    let block =
                        blocks.push(bytemuck::bytes_of(&Settings { step: step as u32, ..self.settings }));
                    let block = block.ok().filter(|block| block.buffer == self.first_block.buffer);
                    has_room &= block.is_some();
                    block.map_or(0, |block| block.offset as u32)
                });
                let set = [sets[step as usize % 2]];
                raw.cmd_bind_descriptor_sets(commands, compute, pipeline.layout, 0, &set, offset.as_slice());
                raw.cmd_dispatch(commands, groups, groups, 1);
            });
        }
        ensure!(has_room, "the uniform blocks of so many steps do not fit in one buffer");
        Ok(())
    }
}

impl Drop for PlainFade {
    fn drop(&mut self) {
        let Self { pool, set_layout, .. } = *self;
        // SAFETY: this runs after every submission that can have used them.
        self.pipeline.device.defer(move |raw| unsafe {
            raw.destroy_descriptor_pool(pool, None);
            raw.destroy_descriptor_set_layout(set_layout, None);
        });
    }
}
