//! A Vulkan loader that gives the swapchain answers that Xvfb never does, and watches how the queue is used.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use ash::vk;

/// What the next acquires and presents are to return.
pub(crate) static ACQUIRE_FAULTS: Mutex<Vec<vk::Result>> = Mutex::new(Vec::new());
pub(crate) static PRESENT_FAULTS: Mutex<Vec<vk::Result>> = Mutex::new(Vec::new());
pub(crate) static IDLE_WAITS: AtomicU64 = AtomicU64::new(0);
pub(crate) static ACQUIRES_THAT_DO_NOT_WAIT: AtomicU64 = AtomicU64::new(0);
/// The presents and waits for idle that another thread's submission could have run into.
pub(crate) static UNLOCKED_USES: AtomicU64 = AtomicU64::new(0);
pub(crate) static QUEUE: OnceLock<Arc<parking_lot::Mutex<vk::Queue>>> = OnceLock::new();

type Function = unsafe extern "system" fn();

static SYSTEM: OnceLock<ash::Entry> = OnceLock::new();
static DEVICE_FUNCTION: OnceLock<Function> = OnceLock::new();
static ACQUIRE: OnceLock<Function> = OnceLock::new();
static PRESENT: OnceLock<Function> = OnceLock::new();
static WAIT_IDLE: OnceLock<Function> = OnceLock::new();

/// For one device.
pub(crate) fn entry() -> ash::Entry {
    // SAFETY: the system's loader stays loaded, and each stand-in has the signature of the function it replaces.
    unsafe {
        SYSTEM.get_or_init(|| ash::Entry::load().unwrap());
        ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: instance_function })
    }
}

unsafe extern "system" fn instance_function(instance: vk::Instance, name: *const c_char) -> Option<Function> {
    // SAFETY: the arguments are passed on as they came.
    unsafe {
        let real = SYSTEM.get()?.get_instance_proc_addr(instance, name)?;
        if CStr::from_ptr(name) != c"vkGetDeviceProcAddr" {
            return Some(real);
        }
        DEVICE_FUNCTION.get_or_init(|| real);
        Some(transmute::<vk::PFN_vkGetDeviceProcAddr, Function>(device_function))
    }
}

unsafe extern "system" fn device_function(device: vk::Device, name: *const c_char) -> Option<Function> {
    // SAFETY: as above, and a function is only ever called with the signature that its name has.
    unsafe {
        let real = transmute::<Function, vk::PFN_vkGetDeviceProcAddr>(*DEVICE_FUNCTION.get()?)(device, name)?;
        let (kept, stand_in) = match CStr::from_ptr(name).to_bytes() {
            b"vkAcquireNextImageKHR" => {
                (&ACQUIRE, transmute::<vk::PFN_vkAcquireNextImageKHR, Function>(acquire))
            }
            b"vkQueuePresentKHR" => (&PRESENT, transmute::<vk::PFN_vkQueuePresentKHR, Function>(present)),
            b"vkQueueWaitIdle" => (&WAIT_IDLE, transmute::<vk::PFN_vkQueueWaitIdle, Function>(wait_idle)),
            _ => return Some(real),
        };
        kept.get_or_init(|| real);
        Some(stand_in)
    }
}

unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    index: *mut u32,
) -> vk::Result {
    ACQUIRES_THAT_DO_NOT_WAIT.fetch_add((timeout == 0).into(), Relaxed);
    let fault = ACQUIRE_FAULTS.lock().unwrap().pop();
    // SAFETY: as above.
    fault.unwrap_or_else(|| unsafe {
        let real = transmute::<Function, vk::PFN_vkAcquireNextImageKHR>(*ACQUIRE.wait());
        real(device, swapchain, timeout, semaphore, fence, index)
    })
}

/// A present that is out of date still waits for its semaphores, so the real one runs either way.
unsafe extern "system" fn present(queue: vk::Queue, info: *const vk::PresentInfoKHR<'_>) -> vk::Result {
    note_use();
    // SAFETY: as above.
    let result = unsafe { transmute::<Function, vk::PFN_vkQueuePresentKHR>(*PRESENT.wait())(queue, info) };
    PRESENT_FAULTS.lock().unwrap().pop().unwrap_or(result)
}

unsafe extern "system" fn wait_idle(queue: vk::Queue) -> vk::Result {
    IDLE_WAITS.fetch_add(1, Relaxed);
    note_use();
    // SAFETY: as above.
    unsafe { transmute::<Function, vk::PFN_vkQueueWaitIdle>(*WAIT_IDLE.wait())(queue) }
}

fn note_use() {
    if QUEUE.get().is_some_and(|queue| !queue.is_locked()) {
        UNLOCKED_USES.fetch_add(1, Relaxed);
    }
}
