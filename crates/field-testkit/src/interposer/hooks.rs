//! The functions that are handed out in place of the driver's.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::time::Duration;

use ash::vk::{self, Device, Handle};

use super::memory::{ATOM, Card};
use super::{STATE, TIMEOUT};

type Any = *const c_void;
/// Any handle that is not dispatchable: they all have one representation.
type Object = vk::Buffer;
type Function = unsafe extern "system" fn();
type Outcome = Result<(), vk::Result>;

// SAFETY: this is the system's loader, and it stays loaded.
static LOADER: LazyLock<ash::Entry> =
    LazyLock::new(|| unsafe { ash::Entry::load() }.expect("a Vulkan loader"));

pub(super) fn entry() -> ash::Entry {
    // SAFETY: it is the loader's function, but for hooks with the signatures of what they replace.
    unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) }
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> Option<Function> {
    // SAFETY: the caller keeps to Vulkan's rules.
    unsafe { LOADER.get_instance_proc_addr(instance, name).map(|real| replace(CStr::from_ptr(name), real)) }
}

/// Defines `replace`. A body calls the driver through the name between the bars. One after `fails` returns an
/// `Outcome`, and runs only if no fault strikes.
macro_rules! hooks {
    ($($mode:ident : $name:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)? = |$real:ident| $body:expr;)*) => {
        fn replace(name: &CStr, driver: Function) -> Function {
            $(if name.to_bytes() == stringify!($name).as_bytes() {
                type Signature = unsafe extern "system" fn($($kind),*) $(-> $result)?;
                static DRIVER: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());
                unsafe extern "system" fn hook($($argument: $kind),*) $(-> $result)? {
                    // SAFETY: the driver's function has this signature, and the caller keeps to Vulkan's rules.
                    unsafe {
                        let $real = transmute::<*mut (), Signature>(DRIVER.load(Relaxed));
                        hooks!(@run $name, $body, $mode)
                    }
                }
                DRIVER.store(driver as *mut (), Relaxed);
                // SAFETY: the caller casts it back.
                return unsafe { transmute::<Signature, Function>(hook) };
            })*
            driver
        }
    };
    (@run $name:ident, $body:expr, plain) => { $body };
    (@run $name:ident, $body:expr, fails) => { flatten(admit(stringify!($name)).and_then(|()| $body)) };
}

/// Adds a pair of hooks for each kind of object that is made and destroyed in the usual way.
macro_rules! hooks_with_objects {
    ([$($object:literal $create:ident $destroy:ident,)*] $($rest:tt)*) => {
        hooks! {
            $(
                fails: $create(device: Device, info: Any, host: Any, out: *mut u64) -> vk::Result =
                    |real| made($object, 1, real(device, info, host, out));
                plain: $destroy(device: Device, object: Object, host: Any) =
                    |real| real(device, destroyed($object, object), host);
            )*
            $($rest)*
        }
    };
}

hooks_with_objects! {
    [
        "Buffer" vkCreateBuffer vkDestroyBuffer,
        "CommandPool" vkCreateCommandPool vkDestroyCommandPool,
        "DescriptorPool" vkCreateDescriptorPool vkDestroyDescriptorPool,
        "DescriptorSetLayout" vkCreateDescriptorSetLayout vkDestroyDescriptorSetLayout,
        "Image" vkCreateImage vkDestroyImage,
        "ImageView" vkCreateImageView vkDestroyImageView,
        "PipelineLayout" vkCreatePipelineLayout vkDestroyPipelineLayout,
        "QueryPool" vkCreateQueryPool vkDestroyQueryPool,
        "Sampler" vkCreateSampler vkDestroySampler,
        "Semaphore" vkCreateSemaphore vkDestroySemaphore,
        "ShaderModule" vkCreateShaderModule vkDestroyShaderModule,
    ]
    plain: vkGetDeviceProcAddr(device: Device, name: *const c_char) -> Option<Function> =
        |real| real(device, name).map(|driver| replace(CStr::from_ptr(name), driver));

    fails: vkCreateInstance(info: *const vk::InstanceCreateInfo<'_>, host: Any, out: *mut usize) -> vk::Result = |real| {
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        reuse("Instance", &mut *out, |out| real(&(*info).push_next(&mut features), host, out))
    };
    plain: vkDestroyInstance(instance: usize, _host: Any) = |real| keep("Instance", instance, real);
    fails: vkCreateDevice(physical: Any, info: Any, host: Any, out: *mut usize) -> vk::Result =
        |real| reuse("Device", &mut *out, |out| real(physical, info, host, out));
    plain: vkDestroyDevice(device: usize, _host: Any) = |real| keep("Device", device, real);

    plain: vkGetPhysicalDeviceFormatProperties(physical: Any, format: i32, out: *mut vk::FormatProperties) = |real| {
        real(physical, format, out);
        (*out).optimal_tiling_features &= !STATE.lock().withheld;
    };

    fails: vkCreateComputePipelines(device: Device, cache: u64, count: u32, infos: Any, host: Any, out: Any)
        -> vk::Result = |real| made("Pipeline", count, real(device, cache, count, infos, host, out));
    fails: vkCreateGraphicsPipelines(device: Device, cache: u64, count: u32, infos: Any, host: Any, out: Any)
        -> vk::Result = |real| made("Pipeline", count, real(device, cache, count, infos, host, out));
    plain: vkDestroyPipeline(device: Device, pipeline: Object, host: Any) =
        |real| real(device, destroyed("Pipeline", pipeline), host);

    fails: vkAllocateCommandBuffers(device: Device, info: Any, out: Any) -> vk::Result =
        |real| real(device, info, out).result();
    fails: vkAllocateDescriptorSets(device: Device, info: Any, out: Any) -> vk::Result =
        |real| real(device, info, out).result();
    fails: vkResetCommandPool(device: Device, pool: u64, flags: u32) -> vk::Result =
        |real| real(device, pool, flags).result();
    fails: vkBeginCommandBuffer(commands: Any, info: Any) -> vk::Result = |real| real(commands, info).result();
    fails: vkEndCommandBuffer(commands: Any) -> vk::Result = |real| real(commands).result();
    fails: vkQueueSubmit(queue: Any, count: u32, infos: Any, fence: u64) -> vk::Result =
        |real| real(queue, count, infos, fence).result();
    fails: vkGetQueryPoolResults(
        device: Device, pool: u64, first: u32, count: u32, bytes: usize, out: Any, stride: u64, flags: u32
    ) -> vk::Result = |real| real(device, pool, first, count, bytes, out, stride, flags).result();
    // The layer is not asked either, so it too takes the frames to be in flight.
    fails: vkGetSemaphoreCounterValue(_device: Device, _semaphore: u64, out: *mut u64) -> vk::Result = |_real| {
        *out = STATE.lock().waited;
        Ok(())
    };
    plain: vkWaitSemaphores(device: Device, info: *const vk::SemaphoreWaitInfo<'_>, timeout: u64) -> vk::Result = |real| {
        let admitted = admit("vkWaitSemaphores");
        STATE.lock().pass_time(Duration::from_nanos(timeout));
        // A real wait that timed out would be repeated, and the list of calls would differ from run to run.
        let timeout = TIMEOUT.as_nanos() as u64;
        // A lost device has stopped working, so the real one must have too.
        if admitted == Err(vk::Result::ERROR_DEVICE_LOST) {
            let _ = real(device, info, timeout);
        }
        flatten(admitted.and_then(|()| real(device, info, timeout).result()).map(|()| {
            let mut state = STATE.lock();
            state.waited = state.waited.max(*(*info).p_values);
        }))
    };

    plain: vkGetPhysicalDeviceProperties(physical: Any, out: *mut vk::PhysicalDeviceProperties) = |real| {
        real(physical, out);
        match STATE.lock().memories.card {
            Card::NonCoherent => (*out).limits.non_coherent_atom_size = ATOM,
            Card::Integrated => (*out).device_type = vk::PhysicalDeviceType::INTEGRATED_GPU,
            _ => {}
        }
    };
    plain: vkGetPhysicalDeviceMemoryProperties(physical: Any, out: *mut vk::PhysicalDeviceMemoryProperties) = |real| {
        real(physical, out);
        *out = STATE.lock().memories.show(*out);
    };
    plain: vkGetBufferMemoryRequirements(device: Device, buffer: u64, out: *mut vk::MemoryRequirements) = |real| {
        real(device, buffer, out);
        (*out).memory_type_bits = STATE.lock().memories.shown_bits((*out).memory_type_bits);
    };
    plain: vkGetImageMemoryRequirements(device: Device, image: u64, out: *mut vk::MemoryRequirements) = |real| {
        real(device, image, out);
        (*out).memory_type_bits = STATE.lock().memories.shown_bits((*out).memory_type_bits);
    };
    fails: vkAllocateMemory(
        device: Device, info: *const vk::MemoryAllocateInfo<'_>, host: Any, out: *mut vk::DeviceMemory
    ) -> vk::Result = |real| {
        let real_type = STATE.lock().memories.real_type(&*info)?;
        made("DeviceMemory", 1, real(device, &(*info).memory_type_index(real_type), host, out))?;
        STATE.lock().memories.add(*out, &*info);
        Ok(())
    };
    plain: vkFreeMemory(device: Device, memory: vk::DeviceMemory, host: Any) = |real| {
        STATE.lock().memories.remove(memory);
        real(device, destroyed("DeviceMemory", memory), host);
    };
    fails: vkBindBufferMemory(device: Device, buffer: u64, memory: u64, offset: u64) -> vk::Result =
        |real| real(device, buffer, memory, offset).result();
    fails: vkBindImageMemory(device: Device, image: u64, memory: u64, offset: u64) -> vk::Result =
        |real| real(device, image, memory, offset).result();
    fails: vkMapMemory(
        device: Device, memory: vk::DeviceMemory, offset: u64, bytes: u64, flags: u32, out: *mut *mut u8
    ) -> vk::Result = |real| {
        real(device, memory, offset, bytes, flags, out).result()?;
        let mapped = STATE.lock().memories.map(memory, offset, *out);
        *out = mapped.map_err(complain)?;
        Ok(())
    };
    fails: vkFlushMappedMemoryRanges(device: Device, count: u32, ranges: *const vk::MappedMemoryRange<'_>)
        -> vk::Result = |real| carry(std::slice::from_raw_parts(ranges, count as usize), true, || real(device, count, ranges));
    fails: vkInvalidateMappedMemoryRanges(device: Device, count: u32, ranges: *const vk::MappedMemoryRange<'_>)
        -> vk::Result = |real| carry(std::slice::from_raw_parts(ranges, count as usize), false, || real(device, count, ranges));
}

fn admit(call: &'static str) -> Outcome {
    STATE.lock().admit(call)
}

fn flatten(outcome: Outcome) -> vk::Result {
    outcome.err().unwrap_or(vk::Result::SUCCESS)
}

fn made(kind: &'static str, count: u32, result: vk::Result) -> Outcome {
    result.result().map(|()| STATE.lock().count(kind, count.into()))
}

fn destroyed<H: Copy + Handle>(kind: &'static str, handle: H) -> H {
    STATE.lock().count(kind, -i64::from(!handle.is_null()));
    handle
}

/// An instance or a device that Fieldstate has destroyed. A real GPU takes too long to open for every fault.
pub(super) struct Kept {
    kind: &'static str,
    handle: usize,
    destroy: unsafe extern "system" fn(usize, Any),
}

impl Kept {
    /// # Safety
    /// It has no children left.
    pub(super) unsafe fn destroy(self) {
        // SAFETY: the function is the driver's for this kind of handle.
        unsafe { (self.destroy)(self.handle, std::ptr::null()) }
    }
}

fn keep(kind: &'static str, handle: usize, destroy: unsafe extern "system" fn(usize, Any)) {
    let mut state = STATE.lock();
    state.count(kind, -1);
    if state.live.iter().any(|(&child, &count)| count != 0 && child != "Instance") {
        state.complaints.push(format!("the {kind} was destroyed before its objects"));
    }
    state.kept.push(Kept { kind, handle, destroy });
}

fn reuse(kind: &'static str, out: &mut usize, create: impl FnOnce(&mut usize) -> vk::Result) -> Outcome {
    let kept = STATE.lock().kept.extract_if(.., |kept| kept.kind == kind).next();
    let result = match kept {
        Some(kept) => {
            *out = kept.handle;
            vk::Result::SUCCESS
        }
        None => create(out),
    };
    made(kind, 1, result)
}

fn complain(complaint: String) -> vk::Result {
    STATE.lock().complaints.push(complaint);
    vk::Result::ERROR_UNKNOWN
}

/// # Safety
/// The ranges are mapped.
unsafe fn carry(
    ranges: &[vk::MappedMemoryRange<'_>],
    is_flush: bool,
    real: impl FnOnce() -> vk::Result,
) -> Outcome {
    if STATE.lock().memories.card == Card::Real {
        return real().result();
    }
    // SAFETY: the caller's promise.
    let carried = ranges.iter().try_for_each(|range| unsafe { STATE.lock().memories.carry(range, is_flush) });
    carried.map_err(complain)
}
