//! The yardstick: the spring step with nothing between it and Vulkan.

use anyhow::Result;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use bytemuck::{Pod, Zeroable};
use field_core::Device;

use crate::particles::{DT, Slab, WORKGROUP};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Push {
    buffers: [u64; 4],
    first: u32,
    count: u32,
    dt: f32,
}

pub(crate) struct PlainPipeline {
    pub(crate) device: Device,
    module: vk::ShaderModule,
    pub(crate) layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl PlainPipeline {
    /// # Safety
    /// `words` is a valid compute shader with no descriptors and at most 128 bytes of push constants.
    pub(crate) unsafe fn new(device: &Device, words: &[u32], constants: &[(u32, u32)]) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::with_sets(device, words, constants, &[]) }
    }

    /// # Safety
    /// The same, but the shader has the descriptors of these sets.
    pub(crate) unsafe fn with_sets(
        device: &Device,
        words: &[u32],
        constants: &[(u32, u32)],
        sets: &[vk::DescriptorSetLayout],
    ) -> Result<Self> {
        let (module, layout, pipeline) = Default::default();
        let (mut this, raw) = (Self { device: device.clone(), module, layout, pipeline }, device.raw());
        let range = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(128)];
        let (entries, data) = field_core::specialization(constants);
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        // SAFETY: the caller vouches for the words, and the layout fits them.
        unsafe {
            this.module =
                raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let layout =
                vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&range);
            this.layout = raw.create_pipeline_layout(&layout, None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(this.module)
                .name(c"main")
                .specialization_info(&specialization);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(this.layout);
            let created = raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            this.pipeline = created.map_err(|(_, error)| error)?[0];
        }
        Ok(this)
    }

    /// # Safety
    /// This is the spring step's pipeline, `commands` is recording, and the slabs are this device's.
    pub(crate) unsafe fn record(
        &self,
        commands: vk::CommandBuffer,
        slabs: &[Slab],
        steps: std::ops::Range<u64>,
    ) {
        let raw = self.device.raw();
        // SAFETY: the caller's promise; the shader returns past the count, which the buffers hold.
        unsafe {
            self.for_each_step(commands, steps, |step| {
                for Slab { state, anchors, heat, first, count } in slabs {
                    let buffers = [state.written_at(step), state.read_at(step), anchors, heat];
                    let push =
                        Push { buffers: buffers.map(|b| b.address()), first: *first, count: *count, dt: DT };
                    let push = bytemuck::bytes_of(&push);
                    raw.cmd_push_constants(commands, self.layout, vk::ShaderStageFlags::COMPUTE, 0, push);
                    raw.cmd_dispatch(commands, count.div_ceil(WORKGROUP), 1, 1);
                }
            });
        }
    }

    /// Binds the pipeline, and puts a barrier before each step.
    ///
    /// # Safety
    /// `commands` is recording.
    pub(crate) unsafe fn for_each_step(
        &self,
        commands: vk::CommandBuffer,
        steps: std::ops::Range<u64>,
        mut record: impl FnMut(u64),
    ) {
        let (raw, compute) = (self.device.raw(), Stage::COMPUTE_SHADER);
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(Access::SHADER_WRITE)
            .dst_access_mask(Access::SHADER_READ | Access::SHADER_WRITE)];
        // SAFETY: the caller's promise.
        unsafe {
            raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.pipeline);
            for step in steps {
                raw.cmd_pipeline_barrier(commands, compute, compute, Default::default(), &barrier, &[], &[]);
                record(step);
            }
        }
    }
}

impl Drop for PlainPipeline {
    fn drop(&mut self) {
        let Self { module, layout, pipeline, .. } = *self;
        // SAFETY: this runs after every submission that can have used them; null handles are ignored.
        self.device.defer(move |raw| unsafe {
            raw.destroy_pipeline(pipeline, None);
            raw.destroy_pipeline_layout(layout, None);
            raw.destroy_shader_module(module, None);
        });
    }
}
