//! A stand-in for a user's own renderer: a Vulkan 1.2 device, one command buffer and a fence, in plain ash.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ash::{ext, vk};
use field_core::{Device, Error, Owner, Recorder, Result, Submit};

/// A device that `field-frame` had no part in. It fails the test if the validation layer has spoken.
pub struct PlainAsh {
    device: Device,
    queue: vk::Queue,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    tick: u64,
}

struct Handles {
    raw: ash::Device,
    pool: vk::CommandPool,
    fence: vk::Fence,
    messenger: vk::DebugUtilsMessengerEXT,
    messages: Arc<AtomicUsize>,
    instance: ash::Instance,
    entry: ash::Entry,
}

impl PlainAsh {
    /// Opens a discrete GPU if there is one, and otherwise the first device.
    #[expect(clippy::new_without_default, reason = "it panics without a device")]
    pub fn new() -> Self {
        crate::turn::take();
        // SAFETY: ordinary Vulkan start-up, in which each call gets live handles and valid descriptions. `Handles`
        // outlives the device's users, and every submission is waited for.
        unsafe {
            let entry = ash::Entry::load().expect("a Vulkan loader");
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let (layers, extensions) =
                ([c"VK_LAYER_KHRONOS_validation".as_ptr()], [ext::debug_utils::NAME.as_ptr()]);
            let info = vk::InstanceCreateInfo::default()
                .application_info(&application)
                .enabled_layer_names(&layers)
                .enabled_extension_names(&extensions);
            let instance =
                entry.create_instance(&info, None).expect("a Vulkan driver and the validation layer");
            let messages = Arc::new(AtomicUsize::new(0));
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(
                    vk::DebugUtilsMessageSeverityFlagsEXT::WARNING
                        | vk::DebugUtilsMessageSeverityFlagsEXT::ERROR,
                )
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(count_message))
                .user_data(Arc::as_ptr(&messages).cast_mut().cast());
            let utils = ext::debug_utils::Instance::new(&entry, &instance);
            let messenger = utils.create_debug_utils_messenger(&info, None).expect("a messenger");

            let devices = instance.enumerate_physical_devices().expect("devices").into_iter();
            let kind = |physical| instance.get_physical_device_properties(physical).device_type;
            let physical = devices
                .min_by_key(|&physical| kind(physical) != vk::PhysicalDeviceType::DISCRETE_GPU)
                .expect("a device");
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family =
                families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let family = family.expect("a compute queue") as u32;
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let mut features = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let raw = instance.create_device(physical, &info, None).expect("a logical device");

            let info = vk::CommandPoolCreateInfo::default()
                .queue_family_index(family)
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let pool = raw.create_command_pool(&info, None).expect("a command pool");
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = raw.allocate_command_buffers(&info).expect("a command buffer")[0];
            let fence = raw.create_fence(&vk::FenceCreateInfo::default(), None).expect("a fence");
            let handles = Handles {
                raw: raw.clone(),
                pool,
                fence,
                messenger,
                messages,
                instance: instance.clone(),
                entry,
            };
            let device = Device::from_raw(
                &instance,
                physical,
                &raw,
                &["bufferDeviceAddress"],
                Some(Box::new(handles)),
            );
            Self {
                device: device.expect("a fit device"),
                queue: raw.get_device_queue(family, 0),
                commands,
                fence,
                tick: 0,
            }
        }
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl Submit for PlainAsh {
    fn submit_and_wait(&mut self, record: &mut dyn FnMut(&Recorder) -> Result<()>) -> Result<()> {
        let (raw, commands) = (self.device.raw(), [self.commands]);
        self.tick += 1;
        // SAFETY: the command buffer and the fence are at rest between calls, and the tick is reported once waited for.
        unsafe {
            raw.begin_command_buffer(self.commands, &Default::default())
                .map_err(Error::vulkan("vkBeginCommandBuffer"))?;
            let recorder = self.device.record(self.commands, self.tick)?;
            let recorded = record(&recorder);
            recorder.end();
            raw.end_command_buffer(self.commands)
                .and_then(|()| {
                    raw.queue_submit(
                        self.queue,
                        &[vk::SubmitInfo::default().command_buffers(&commands)],
                        self.fence,
                    )
                })
                .and_then(|()| raw.wait_for_fences(&[self.fence], true, u64::MAX))
                .and_then(|()| raw.reset_fences(&[self.fence]))
                .map_err(Error::vulkan("a submission"))
                .inspect_err(|error| self.device.fail(error))?;
            self.device.finish(self.tick);
            recorded
        }
    }
}

unsafe extern "system" fn count_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the counter outlives the messenger.
    unsafe {
        eprintln!("Vulkan validation: {:?}", (*data).message_as_c_str());
        (*messages.cast::<AtomicUsize>()).fetch_add(1, Relaxed);
    }
    vk::FALSE
}

impl Owner for Handles {}

impl Drop for Handles {
    fn drop(&mut self) {
        // SAFETY: the device drops its owner last, and nothing is in flight.
        unsafe {
            self.raw.destroy_fence(self.fence, None);
            self.raw.destroy_command_pool(self.pool, None);
            self.raw.destroy_device(None);
            ext::debug_utils::Instance::new(&self.entry, &self.instance)
                .destroy_debug_utils_messenger(self.messenger, None);
            self.instance.destroy_instance(None);
        }
        assert!(
            std::thread::panicking() || self.messages.load(Relaxed) == 0,
            "the validation layer has spoken"
        );
    }
}
