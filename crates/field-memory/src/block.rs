//! One Vulkan buffer with its allocation, and the allocator behind it.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use ash::vk;
use field_core::{Device, Error, Result};
use vk_mem::Alloc;

use crate::copy::copy;
use crate::policy::{self, MemoryRole, Placement, Request};

/// Enough for any `buffer_reference_align` in use, and for a cache line.
const ALIGNMENT: u64 = 256;

/// The allocator and its counters. It holds no `Device`, so a deferred destructor may hold it.
pub(crate) struct Heaps {
    allocator: vk_mem::Allocator,
    table: vk::PhysicalDeviceMemoryProperties,
    is_integrated: bool,
    used: [AtomicU64; vk::MAX_MEMORY_HEAPS],
    pub(crate) live: AtomicU64,
    pub(crate) made: AtomicU64,
}

pub(crate) struct Allocation {
    heaps: Arc<Heaps>,
    raw: vk_mem::Allocation,
    bytes: u64,
    pub(crate) placement: Placement,
}

impl Heaps {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let mut info = vk_mem::AllocatorCreateInfo::new(device.instance(), device.raw(), device.physical());
        info.flags = vk_mem::AllocatorCreateFlags::BUFFER_DEVICE_ADDRESS;
        info.vulkan_api_version = vk::API_VERSION_1_2;
        // Small blocks keep start-up quick; larger buffers get allocations of their own.
        info.preferred_large_heap_block_size = 32 << 20;
        // SAFETY: every holder of these heaps also holds the device, or is run by it before it goes.
        let allocator =
            unsafe { vk_mem::Allocator::new(info) }.map_err(Error::vulkan("vmaCreateAllocator"))?;
        // SAFETY: the allocator is alive.
        let table = *unsafe { allocator.get_memory_properties() };
        Ok(Self {
            allocator,
            table,
            is_integrated: device.properties().kind == vk::PhysicalDeviceType::INTEGRATED_GPU,
            used: Default::default(),
            live: AtomicU64::new(0),
            made: AtomicU64::new(0),
        })
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.used.iter().map(|heap| heap.load(Relaxed)).sum()
    }

    pub(crate) fn state_capacity(&self) -> u64 {
        policy::state_capacity(&self.table, self.is_integrated)
    }

    fn heap_use(&self, placement: Placement) -> &AtomicU64 {
        &self.used[self.table.memory_types[placement.memory_type as usize].heap_index as usize]
    }

    pub(crate) fn allocate(
        self: &Arc<Self>,
        device: &Device,
        name: &str,
        purpose: MemoryRole,
        needs: vk::MemoryRequirements,
    ) -> Result<Allocation> {
        self.try_allocate(name, purpose, needs).or_else(|_| {
            // A poll frees what finished frames held. It also finds a lost device, which the allocator calls full.
            device.poll()?;
            self.try_allocate(name, purpose, needs)
        })
    }

    fn try_allocate(
        self: &Arc<Self>,
        name: &str,
        purpose: MemoryRole,
        needs: vk::MemoryRequirements,
    ) -> Result<Allocation> {
        let heap_use = &self.used.each_ref().map(|heap| heap.load(Relaxed));
        let request = Request {
            purpose,
            bytes: needs.size,
            allowed_types: needs.memory_type_bits,
            heap_use,
            is_integrated: self.is_integrated,
        };
        for placement in policy::candidates(&self.table, &request) {
            let mut info = vk_mem::AllocationCreateInfo {
                memory_type_bits: 1 << placement.memory_type,
                ..Default::default()
            };
            if purpose != MemoryRole::Device {
                info.flags = vk_mem::AllocationCreateFlags::MAPPED;
            }
            // SAFETY: the requirements come from this device.
            match unsafe { self.allocator.allocate_memory(&needs, &info) } {
                Ok(raw) => {
                    self.heap_use(placement).fetch_add(needs.size, Relaxed);
                    self.live.fetch_add(1, Relaxed);
                    self.made.fetch_add(1, Relaxed);
                    return Ok(Allocation { heaps: self.clone(), raw, bytes: needs.size, placement });
                }
                Err(
                    vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
                    | vk::Result::ERROR_OUT_OF_HOST_MEMORY
                    | vk::Result::ERROR_MEMORY_MAP_FAILED,
                ) => {}
                Err(result) => return Err(Error::vulkan("vkAllocateMemory")(result)),
            }
        }
        let (wanted, held) = (needs.size, self.bytes());
        Err(Error::OutOfMemory(format!(
            "no room for {name:?}, which needs {wanted} bytes beside the {held} in use"
        )))
    }
}

impl Allocation {
    /// # Safety
    /// The image is unbound, and this was allocated for its requirements.
    pub(crate) unsafe fn bind_image(&self, image: vk::Image) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.heaps.allocator.bind_image_memory(&self.raw, image) }
            .map_err(Error::vulkan("vkBindImageMemory"))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.heaps.heap_use(self.placement).fetch_sub(self.bytes, Relaxed);
        self.heaps.live.fetch_sub(1, Relaxed);
        // SAFETY: this is the only copy of the handle, and owners drop it in a deferred destructor or before any use.
        unsafe { self.heaps.allocator.free_memory(&mut self.raw) };
    }
}

pub(crate) struct Block {
    pub(crate) raw: vk::Buffer,
    pub(crate) address: u64,
    pub(crate) bytes: u64,
    pub(crate) placement: Placement,
    mapped: Option<NonNull<u8>>,
    allocation: Option<Allocation>,
    device: Device,
}

// SAFETY: the mapped pointer is only used by `unsafe` methods, whose callers rule out races.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    pub(crate) fn new(
        device: &Device,
        heaps: &Arc<Heaps>,
        name: &str,
        purpose: MemoryRole,
        bytes: u64,
    ) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        device.check()?;
        let limit = device.properties().max_buffer_bytes & !15;
        if bytes > limit {
            return Err(Error::Unsupported(format!(
                "buffer {name:?} needs {bytes} bytes, but {} allows at most {limit} in one buffer \
                 (maxMemoryAllocationSize and maxBufferSize); split it",
                device.properties().name
            )));
        }
        // Vulkan has no empty buffers, and clears whole words.
        let bytes = bytes.max(1).next_multiple_of(16);
        let usage = Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS
            | Usage::INDIRECT_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::VERTEX_BUFFER;
        let vulkan = device.raw();
        // SAFETY: the size is within the device's limit, and the buffer is bound once, to memory that fits it,
        // before its address is asked for. On failure nothing has used it.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
            let raw = vulkan.create_buffer(&info, None).map_err(Error::vulkan("vkCreateBuffer"))?;
            let mut needs = vulkan.get_buffer_memory_requirements(raw);
            needs.alignment = needs.alignment.max(ALIGNMENT);
            let allocation = heaps
                .allocate(device, name, purpose, needs)
                .and_then(|allocation| {
                    let bound = heaps.allocator.bind_buffer_memory(&allocation.raw, raw);
                    bound.map(|()| allocation).map_err(Error::vulkan("vkBindBufferMemory"))
                })
                .inspect_err(|_| vulkan.destroy_buffer(raw, None))?;
            let mapped = heaps.allocator.get_allocation_info(&allocation.raw).mapped_data;
            Ok(Self {
                raw,
                address: vulkan
                    .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(raw)),
                bytes,
                placement: allocation.placement,
                mapped: NonNull::new(mapped.cast()),
                allocation: Some(allocation),
                device: device.clone(),
            })
        }
    }

    pub(crate) fn is_mapped(&self) -> bool {
        self.mapped.is_some()
    }

    /// The start of a mapped range, with the host's cache brought up to date where the memory is not coherent.
    fn fresh(&self, offset: u64, bytes: usize) -> Result<(*mut u8, &Allocation)> {
        let (Some(mapped), Some(allocation), true) =
            (self.mapped, &self.allocation, offset + bytes as u64 <= self.bytes)
        else {
            return Err(Error::Invalid("that range of the buffer is not mapped".into()));
        };
        let invalidated =
            allocation.heaps.allocator.invalidate_allocation(&allocation.raw, offset, bytes as u64);
        invalidated.map_err(Error::vulkan("vkInvalidateMappedMemoryRanges"))?;
        Ok((mapped.as_ptr().wrapping_add(offset as usize), allocation))
    }

    /// # Safety
    /// Neither the device nor another thread is using the cache lines that the range lies in.
    pub(crate) unsafe fn store(&self, offset: u64, data: &[u8]) -> Result<()> {
        // A flush writes whole cache lines, so the bytes beside ours have to be fresh too.
        let (start, allocation) = self.fresh(offset, data.len())?;
        // SAFETY: the range is mapped, and the caller says that it is ours alone.
        unsafe { start.copy_from_nonoverlapping(data.as_ptr(), data.len()) };
        let flushed = allocation.heaps.allocator.flush_allocation(&allocation.raw, offset, data.len() as u64);
        flushed.map_err(Error::vulkan("vkFlushMappedMemoryRanges"))
    }

    /// # Safety
    /// The range has been written, and neither the device nor another thread is writing it.
    pub(crate) unsafe fn load(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let (start, _) = self.fresh(offset, out.len())?;
        // SAFETY: the range is mapped, and the caller says that it is at rest.
        copy(unsafe { std::slice::from_raw_parts(start, out.len()) }, out);
        Ok(())
    }

    /// As [`load`](Self::load), while the device may be writing.
    ///
    /// # Safety
    /// The range has been written, `offset` is a multiple of 4, and no other thread is storing to it.
    pub(crate) unsafe fn load_words(&self, offset: u64, out: &mut [u32]) -> Result<()> {
        let (start, _) = self.fresh(offset, size_of_val(out))?;
        for (index, word) in out.iter_mut().enumerate() {
            // SAFETY: the word is mapped and aligned, and an atomic load allows for the device's writes.
            *word = unsafe { AtomicU32::from_ptr(start.cast::<u32>().add(index)) }.load(Relaxed);
        }
        Ok(())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let (raw, allocation) = (self.raw, self.allocation.take());
        self.device.defer(move |device| {
            // SAFETY: this runs after every submission that can have used the buffer.
            unsafe { device.destroy_buffer(raw, None) };
            drop(allocation);
        });
    }
}
