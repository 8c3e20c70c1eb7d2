use std::io::Cursor;

use ash::vk;

use crate::{Device, Error, Recorder, Result, Work};

/// The push-constant room that every Vulkan device has.
const PUSH_BYTES: u32 = 128;

/// A compute pipeline that takes only push constants: what an instrument's own passes are made of.
#[derive(Debug)]
pub struct ComputePipeline {
    device: Device,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl ComputePipeline {
    /// Builds the pipeline, with `constants` as (id, value) pairs. The code goes through [`Device::adapt_spirv`].
    ///
    /// # Safety
    /// `spirv` is a valid compute shader for this device. Its entry point is `main`, it has no descriptors, and
    /// its push block is at most 128 bytes.
    pub unsafe fn new(device: &Device, spirv: &[u8], constants: &[(u32, u32)]) -> Result<Self> {
        let words =
            ash::util::read_spv(&mut Cursor::new(spirv)).map_err(|error| Error::shader(error.to_string()))?;
        let (words, raw) = (device.adapt_spirv(&words), device.raw());
        let range =
            [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(PUSH_BYTES)];
        let layout_info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&range);
        // SAFETY: the range is within every device's limit.
        let layout = unsafe { raw.create_pipeline_layout(&layout_info, None) };
        let layout = layout.map_err(Error::vulkan("vkCreatePipelineLayout"))?;
        let mut this = Self { device: device.clone(), layout, pipeline: vk::Pipeline::null() };

        let (entries, data) = specialization(constants);
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        // SAFETY: the caller vouches for the words, and the module is not needed once the pipeline exists.
        let created = unsafe {
            let module = raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None);
            let module = module.map_err(Error::vulkan("vkCreateShaderModule"))?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main")
                .specialization_info(&specialization);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let created = raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            raw.destroy_shader_module(module, None);
            created
        };
        this.pipeline = created.map_err(|(_, result)| Error::vulkan("vkCreateComputePipelines")(result))?[0];
        Ok(this)
    }

    /// Records a barrier and then a dispatch.
    ///
    /// # Safety
    /// The recorder is this device's. `push` is the shader's whole push block, `groups` is within the device's
    /// limits, and with these the shader touches only live buffers, within their bounds.
    pub unsafe fn dispatch(&self, recorder: &Recorder, push: &[u8], groups: [u32; 3]) {
        recorder.unconditional_barrier(Work::Compute);
        // SAFETY: the caller's promise, and the barrier leaves nothing to run beside.
        unsafe { self.dispatch_beside(recorder, push, groups) };
    }

    /// Records a dispatch with no barrier, so that it runs beside the one just recorded.
    ///
    /// # Safety
    /// As for [`dispatch`](Self::dispatch). Neither of the two writes anything that the other touches.
    #[doc(hidden)]
    pub unsafe fn dispatch_beside(&self, recorder: &Recorder, push: &[u8], groups: [u32; 3]) {
        // SAFETY: the recorder is recording, and the caller answers for the rest.
        unsafe {
            self.bind(recorder, push);
            self.device.raw().cmd_dispatch(recorder.commands(), groups[0], groups[1], groups[2]);
        }
    }

    /// Like [`dispatch`](Self::dispatch), with the three group counts that `arguments` has at byte `offset`.
    ///
    /// # Safety
    /// As for [`dispatch`](Self::dispatch). The buffer is this device's, and was made for indirect use.
    #[doc(hidden)]
    pub unsafe fn dispatch_indirect(
        &self,
        recorder: &Recorder,
        push: &[u8],
        arguments: vk::Buffer,
        offset: u64,
    ) {
        recorder.unconditional_barrier(Work::IndirectCompute);
        // SAFETY: the recorder is recording, and the caller answers for the rest.
        unsafe {
            self.bind(recorder, push);
            self.device.raw().cmd_dispatch_indirect(recorder.commands(), arguments, offset);
        }
    }

    /// # Safety
    /// The recorder is this device's, and `push` is at most 128 bytes.
    unsafe fn bind(&self, recorder: &Recorder, push: &[u8]) {
        recorder.forget_pipeline();
        let (raw, commands) = (self.device.raw(), recorder.commands());
        // SAFETY: the recorder is recording, and the caller answers for the rest.
        unsafe {
            raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.pipeline);
            if !push.is_empty() {
                raw.cmd_push_constants(commands, self.layout, vk::ShaderStageFlags::COMPUTE, 0, push);
            }
        }
    }

    /// Like [`dispatch`](Self::dispatch), but if the next pass is a user's dispatch, it runs beside this one.
    ///
    /// # Safety
    /// As for [`dispatch`](Self::dispatch). Whatever may come next touches nothing that this one writes, and writes
    /// nothing that it reads.
    #[doc(hidden)]
    pub unsafe fn dispatch_aside(&self, recorder: &Recorder, push: &[u8], groups: [u32; 3]) {
        // SAFETY: the caller's promise.
        unsafe { self.dispatch(recorder, push, groups) };
        recorder.set_aside();
    }
}

impl Drop for ComputePipeline {
    fn drop(&mut self) {
        let (layout, pipeline) = (self.layout, self.pipeline);
        // SAFETY: this runs after every submission that can have used them; a null pipeline is ignored.
        self.device.defer(move |raw| unsafe {
            raw.destroy_pipeline(pipeline, None);
            raw.destroy_pipeline_layout(layout, None);
        });
    }
}

/// The map entries and the data of a `vk::SpecializationInfo`, from (id, value) pairs.
#[doc(hidden)]
pub fn specialization(constants: &[(u32, u32)]) -> (Vec<vk::SpecializationMapEntry>, Vec<u8>) {
    let entries: Vec<_> = (0..)
        .zip(constants)
        .map(|(index, &(constant_id, _))| vk::SpecializationMapEntry {
            constant_id,
            offset: index * 4,
            size: 4,
        })
        .collect();
    let data: Vec<u8> = constants.iter().flat_map(|(_, value)| value.to_ne_bytes()).collect();
    (entries, data)
}
