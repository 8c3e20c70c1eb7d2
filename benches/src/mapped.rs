//! Mapped memory without the library: the baselines for reading.

use anyhow::{Context, Result};
use ash::vk::{self, MemoryPropertyFlags as Flags};
use field_core::Device;

pub(crate) struct Mapped {
    device: Device,
    memory: vk::DeviceMemory,
    start: *mut u32,
    len: usize,
}

impl Mapped {
    /// A copy of `data` in the first mappable memory type that has the `wanted` flags.
    pub(crate) fn new(device: &Device, wanted: Flags, data: &[u32]) -> Result<Self> {
        let wanted = wanted | Flags::HOST_VISIBLE;
        // SAFETY: the physical device is this instance's.
        let table = unsafe { device.instance().get_physical_device_memory_properties(device.physical()) };
        let index =
            table.memory_types_as_slice().iter().position(|kind| kind.property_flags.contains(wanted));
        let index = index.with_context(|| format!("no memory type is {wanted:?}"))? as u32;
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size_of_val(data) as u64)
            .memory_type_index(index);
        // SAFETY: the type exists and can be mapped, and the allocation has the size of `data`.
        unsafe {
            let memory = device.raw().allocate_memory(&info, None)?;
            let mut this =
                Self { device: device.clone(), memory, start: std::ptr::null_mut(), len: data.len() };
            this.start = device.raw().map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast();
            this.start.copy_from_nonoverlapping(data.as_ptr(), data.len());
            Ok(this)
        }
    }

    pub(crate) fn words(&self) -> &[u32] {
        // SAFETY: `new` mapped and filled this many words, and the device never sees them.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: nothing is bound to it.
        unsafe { self.device.raw().free_memory(self.memory, None) };
    }
}
