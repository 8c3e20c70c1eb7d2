//! A stand-in for your own renderer, in plain ash: a Vulkan 1.2 device, a command buffer and one compute pipeline.

use std::cell::Cell;
use std::error::Error;

use ash::vk;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(crate) struct Renderer {
    pub(crate) instance: ash::Instance,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) device: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    layout: Cell<vk::PipelineLayout>,
    pipeline: Cell<vk::Pipeline>,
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
                _loader: loader,
            })
        }
    }

    /// Makes the pipeline.
    ///
    /// # Safety
    /// It is called once. `code` is a valid compute shader, with no descriptors and this many bytes of push constants.
    pub(crate) unsafe fn load(&self, code: &[u32], push_size: u32) -> Result<()> {
        let (device, stage) = (&self.device, vk::ShaderStageFlags::COMPUTE);
        let push = [vk::PushConstantRange::default().stage_flags(stage).size(push_size)];
        // SAFETY: the caller's promise.
        unsafe {
            let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&push);
            self.layout.set(device.create_pipeline_layout(&info, None)?);
            let module =
                device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
            let stage =
                vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout.get());
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            device.destroy_shader_module(module, None);
            self.pipeline.set(made.map_err(|(_, result)| result)?[0]);
        }
        Ok(())
    }

    /// Records a dispatch of the pipeline.
    ///
    /// # Safety
    /// The pipeline is loaded, `commands` is recording, and `push` fills the range of push constants.
    pub(crate) unsafe fn dispatch(&self, commands: vk::CommandBuffer, push: &[u8], groups: u32) {
        let (device, stage) = (&self.device, vk::ShaderStageFlags::COMPUTE);
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.pipeline.get());
            device.cmd_push_constants(commands, self.layout.get(), stage, 0, push);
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
            self.device.destroy_pipeline(self.pipeline.get(), None);
            self.device.destroy_pipeline_layout(self.layout.get(), None);
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
