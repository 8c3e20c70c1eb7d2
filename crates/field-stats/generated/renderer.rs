//! A stand-in for your own renderer, in plain ash: a Vulkan 1.2 device, a command buffer and one compute pipeline.
//!
//! Its source is in field-guard's example. `cargo xtask shaders` copies it into the other crates whose examples use it.

use std::error::Error;

use ash::vk;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(crate) struct Renderer {
    pub(crate) instance: ash::Instance,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) device: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    buffers: Vec<(vk::Buffer, vk::DeviceMemory)>,
    _loader: ash::Entry,
}

impl Renderer {
    /// Opens a discrete GPU if there is one, and otherwise the first device.
    pub(crate) fn new() -> Result<Self> {
        // SAFETY: ordinary Vulkan start-up, in which each call gets live handles and valid descriptions.
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = loader.create_instance(&info, None)?;

            let properties = |physical| instance.get_physical_device_properties(physical);
            let physical = (instance.enumerate_physical_devices()?.into_iter())
                .filter(|&physical| properties(physical).api_version >= vk::API_VERSION_1_2)
                .min_by_key(|&physical| {
                    properties(physical).device_type != vk::PhysicalDeviceType::DISCRETE_GPU
                })
                .ok_or("no device has Vulkan 1.2")?;
            let family = (instance.get_physical_device_queue_family_properties(physical).iter())
                .position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
                .ok_or("the device has no compute queue")? as u32;

            // The one feature that Fieldstate needs.
            let mut features = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let device = instance.create_device(physical, &info, None)?;

            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&info, None)?;
            let queue = device.get_device_queue(family, 0);
            Ok(Self {
                instance,
                physical,
                device,
                queue,
                pool,
                layout: Default::default(),
                pipeline: Default::default(),
                buffers: Vec::new(),
                _loader: loader,
            })
        }
    }

    /// Makes a buffer of zeros that lives as long as the renderer, and returns its address.
    #[allow(dead_code, reason = "some of the examples have no buffer")]
    pub(crate) fn buffer(&mut self, bytes: u64) -> Result<vk::DeviceAddress> {
        let usage = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS | vk::BufferUsageFlags::TRANSFER_DST;
        let device = &self.device;
        // SAFETY: the memory is of a size and a type that the buffer takes, and is bound before the buffer is used.
        unsafe {
            let buffer =
                device.create_buffer(&vk::BufferCreateInfo::default().size(bytes).usage(usage), None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let mut flags =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(needs.memory_type_bits.trailing_zeros())
                .push_next(&mut flags);
            let memory = device.allocate_memory(&info, None)?;
            self.buffers.push((buffer, memory));
            device.bind_buffer_memory(buffer, memory, 0)?;
            self.frame(|commands| {
                device.cmd_fill_buffer(commands, buffer, 0, vk::WHOLE_SIZE, 0);
                Ok(())
            })?;
            Ok(device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)))
        }
    }

    /// Makes the pipeline. Each specialization constant is an id and a value.
    ///
    /// # Safety
    /// It is called once. `code` is a valid compute shader, with no descriptors and this many bytes of push constants.
    pub(crate) unsafe fn load(
        &mut self,
        code: &[u32],
        constants: &[(u32, u32)],
        push_size: u32,
    ) -> Result<()> {
        let entry = |(index, &(id, _)): (u32, _)| vk::SpecializationMapEntry {
            constant_id: id,
            offset: 4 * index,
            size: 4,
        };
        let entries: Vec<_> = (0..).zip(constants).map(entry).collect();
        let values: Vec<_> = constants.iter().flat_map(|(_, value)| value.to_ne_bytes()).collect();
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&values);

        let (device, stage) = (&self.device, vk::ShaderStageFlags::COMPUTE);
        let push = [vk::PushConstantRange::default().stage_flags(stage).size(push_size)];
        // SAFETY: the caller's promise.
        unsafe {
            let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&push);
            self.layout = device.create_pipeline_layout(&info, None)?;
            let module =
                device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(module)
                .name(c"main")
                .specialization_info(&constants);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            device.destroy_shader_module(module, None);
            self.pipeline = made.map_err(|(_, result)| result)?[0];
        }
        Ok(())
    }

    /// Records a dispatch of the pipeline.
    ///
    /// # Safety
    /// The pipeline is loaded, `commands` is recording, `push` fills the range of push constants, and the shader
    /// touches only what is alive until it has run.
    pub(crate) unsafe fn dispatch(&self, commands: vk::CommandBuffer, push: &[u8], groups: u32) {
        let (device, stage) = (&self.device, vk::ShaderStageFlags::COMPUTE);
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.pipeline);
            device.cmd_push_constants(commands, self.layout, stage, 0, push);
            device.cmd_dispatch(commands, groups, 1, 1);
        }
    }

    /// Lets `record` fill a command buffer, then submits that and waits for it.
    ///
    /// # Safety
    /// `record` records only valid commands.
    pub(crate) unsafe fn frame(&self, record: impl FnOnce(vk::CommandBuffer) -> Result<()>) -> Result<()> {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        // SAFETY: the caller's promise. The command buffer is freed once the queue is idle.
        unsafe {
            let commands = self.device.allocate_command_buffers(&info)?;
            self.device.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default())?;
            record(commands[0])?;
            self.device.end_command_buffer(commands[0])?;
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            self.device.queue_submit(self.queue, &[submission], vk::Fence::null())?;
            self.device.queue_wait_idle(self.queue)?;
            self.device.free_command_buffers(self.pool, &commands);
        }
        Ok(())
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        // SAFETY: each frame was waited for, and all else that was made on the device is gone.
        unsafe {
            self.device.destroy_pipeline(self.pipeline, None);
            self.device.destroy_pipeline_layout(self.layout, None);
            for &(buffer, memory) in &self.buffers {
                self.device.destroy_buffer(buffer, None);
                self.device.free_memory(memory, None);
            }
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
