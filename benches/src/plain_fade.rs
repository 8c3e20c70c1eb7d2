//! The yardstick for a pass over images: descriptor sets that are written once, and uniforms that never change.

use anyhow::Result;
use ash::vk::{self, DescriptorType as Kind};
use field_frame::Gpu;
use field_memory::{Buffer, Image};
use field_pingpong::PingPong;

use crate::plain_ash::PlainPipeline;

/// By binding.
const KINDS: [Kind; 3] = [Kind::UNIFORM_BUFFER, Kind::COMBINED_IMAGE_SAMPLER, Kind::STORAGE_IMAGE];

pub(crate) struct PlainFade {
    pipeline: PlainPipeline,
    /// For even steps and for odd ones.
    sets: Vec<vk::DescriptorSet>,
    pool: vk::DescriptorPool,
    set_layout: vk::DescriptorSetLayout,
    _settings: Buffer<u32>,
}

impl PlainFade {
    /// # Safety
    /// `words` are those of `fade.comp`, and `settings` holds its uniform block.
    pub(crate) unsafe fn new(
        gpu: &Gpu,
        words: &[u32],
        settings: Buffer<u32>,
        images: &PingPong<Image>,
    ) -> Result<Self> {
        let raw = gpu.device().raw();
        let entry = |(binding, kind)| {
            let entry = vk::DescriptorSetLayoutBinding::default().stage_flags(vk::ShaderStageFlags::COMPUTE);
            entry.binding(binding).descriptor_type(kind).descriptor_count(1)
        };
        let entries = Vec::from_iter((0..).zip(KINDS).map(entry));
        let sizes = KINDS.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 2 });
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
                let block =
                    [vk::DescriptorBufferInfo { buffer: settings.raw(), offset: 0, range: vk::WHOLE_SIZE }];
                let write = |binding: u32| {
                    vk::WriteDescriptorSet::default()
                        .dst_set(set)
                        .dst_binding(binding)
                        .descriptor_type(KINDS[binding as usize])
                };
                raw.update_descriptor_sets(
                    &[write(0).buffer_info(&block), write(1).image_info(&last), write(2).image_info(&next)],
                    &[],
                );
            }
            let pipeline = PlainPipeline::with_sets(gpu.device(), words, &[], &[set_layout])?;
            Ok(Self { pipeline, sets, pool, set_layout, _settings: settings })
        }
    }

    /// # Safety
    /// `commands` is recording, and the images and the settings are alive and have been uploaded.
    pub(crate) unsafe fn record(
        &self,
        commands: vk::CommandBuffer,
        groups: u32,
        steps: std::ops::Range<u64>,
    ) {
        let (raw, compute) = (self.pipeline.device.raw(), vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the caller's promise; the shader returns past the image's edge.
        unsafe {
            self.pipeline.for_each_step(commands, steps, |step| {
                raw.cmd_bind_descriptor_sets(
                    commands,
                    compute,
                    self.pipeline.layout,
                    0,
                    &[self.sets[step as usize % 2]],
                    &[],
                );
                raw.cmd_dispatch(commands, groups, groups, 1);
            });
        }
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
