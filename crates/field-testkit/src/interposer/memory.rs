//! Another card's memory types, laid over the real ones.

use std::collections::HashMap;

use ash::vk::{self, MemoryPropertyFlags as Flags};

/// The largest `nonCoherentAtomSize` that Vulkan allows.
pub(super) const ATOM: u64 = 256;
const MIB: u64 = 1 << 20;

/// A heap's size, and whether it is device-local.
type Heap = (u64, bool);
/// A memory type's flags and heap.
type Kind = (Flags, u32);

/// Whose memory the device seems to have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Card {
    /// Its own.
    #[default]
    Real,
    /// A discrete card. The heaps are 2 GiB of its own, 4 GiB of the host's, and a host-visible window of 256 MiB.
    SmallWindow,
    /// An integrated one whose cached memory is not coherent. The host gets a copy of that memory, and only a flush
    /// or an invalidation moves bytes between the two.
    NonCoherent,
    /// An integrated GPU that calls only 64 MiB its own, beside 2 GiB of the host's.
    Integrated,
}

impl Card {
    fn tables(self) -> (Vec<Heap>, Vec<Kind>) {
        let (local, cached) = (Flags::DEVICE_LOCAL, Flags::HOST_VISIBLE | Flags::HOST_CACHED);
        let coherent = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        match self {
            Self::Real => Default::default(),
            Self::SmallWindow => (
                vec![(2048 * MIB, true), (4096 * MIB, false), (256 * MIB, true)],
                vec![(local, 0), (coherent, 1), (local | coherent, 2), (coherent | cached, 1)],
            ),
            Self::NonCoherent => {
                (vec![(2048 * MIB, true)], vec![(local, 0), (local | cached, 0), (local | coherent, 0)])
            }
            Self::Integrated => (
                vec![(64 * MIB, true), (2048 * MIB, false)],
                vec![(local, 0), (coherent, 1), (local | coherent, 0), (coherent | cached, 1)],
            ),
        }
    }
}

struct Allocation {
    kind: vk::MemoryType,
    bytes: u64,
    /// The real mapping's address, and the host's copy of it.
    shadow: Option<(usize, Vec<u8>)>,
}

#[derive(Default)]
pub(super) struct Memories {
    pub(super) card: Card,
    shown: vk::PhysicalDeviceMemoryProperties,
    /// The real type behind each one shown.
    real_types: Vec<u32>,
    allocations: HashMap<vk::DeviceMemory, Allocation>,
}

impl Memories {
    pub(super) fn new(card: Card) -> Self {
        Self { card, ..Self::default() }
    }

    pub(super) fn show(
        &mut self,
        real: vk::PhysicalDeviceMemoryProperties,
    ) -> vk::PhysicalDeviceMemoryProperties {
        if self.card == Card::Real {
            (self.shown, self.real_types) = (real, (0..real.memory_type_count).collect());
            return real;
        }
        let (heaps, types) = self.card.tables();
        let behind = |&(flags, _): &Kind| {
            let coherent = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
            let wanted = if flags.contains(Flags::HOST_VISIBLE) { coherent } else { Flags::DEVICE_LOCAL };
            let found = real.memory_types_as_slice().iter().position(|it| it.property_flags.contains(wanted));
            found.expect("Vulkan requires a coherent type and a device-local one") as u32
        };
        self.real_types = types.iter().map(behind).collect();
        let heap = |&(size, local): &Heap| vk::MemoryHeap {
            size,
            flags: vk::MemoryHeapFlags::from_raw(local.into()),
        };
        let kind = |&(property_flags, heap_index): &Kind| vk::MemoryType { property_flags, heap_index };
        self.shown = vk::PhysicalDeviceMemoryProperties::default()
            .memory_heaps(&heaps.iter().map(heap).collect::<Vec<_>>())
            .memory_types(&types.iter().map(kind).collect::<Vec<_>>());
        self.shown
    }

    pub(super) fn shown_bits(&self, real_bits: u32) -> u32 {
        self.real_types.iter().enumerate().map(|(shown, real)| (real_bits >> real & 1) << shown).sum()
    }

    pub(super) fn heap_bytes(&self) -> Vec<u64> {
        let mut bytes = vec![0; self.shown.memory_heap_count as usize];
        self.allocations.values().for_each(|it| bytes[it.kind.heap_index as usize] += it.bytes);
        bytes
    }

    /// The real type to allocate from, if the heap has room.
    pub(super) fn real_type(&self, info: &vk::MemoryAllocateInfo<'_>) -> Result<u32, vk::Result> {
        let index = info.memory_type_index as usize;
        let heap = self.shown.memory_types[index].heap_index as usize;
        let fits = self.heap_bytes()[heap] + info.allocation_size <= self.shown.memory_heaps[heap].size;
        fits.then(|| self.real_types[index]).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
    }

    pub(super) fn add(&mut self, memory: vk::DeviceMemory, info: &vk::MemoryAllocateInfo<'_>) {
        let kind = self.shown.memory_types[info.memory_type_index as usize];
        self.allocations.insert(memory, Allocation { kind, bytes: info.allocation_size, shadow: None });
    }

    pub(super) fn remove(&mut self, memory: vk::DeviceMemory) {
        self.allocations.remove(&memory);
    }

    /// What the host gets for a real mapping from `offset` on.
    pub(super) fn map(
        &mut self,
        memory: vk::DeviceMemory,
        offset: u64,
        real: *mut u8,
    ) -> Result<*mut u8, String> {
        let allocation = self.allocations.get_mut(&memory).ok_or("unknown memory was mapped")?;
        let flags = allocation.kind.property_flags;
        if !flags.contains(Flags::HOST_VISIBLE) {
            return Err("memory that is not host-visible was mapped".into());
        }
        if flags.contains(Flags::HOST_COHERENT) || self.card == Card::Real {
            return Ok(real);
        }
        let start = real.expose_provenance() - offset as usize;
        let (_, copy) = allocation.shadow.insert((start, vec![0; allocation.bytes as usize]));
        Ok(copy.as_mut_ptr().wrapping_add(offset as usize))
    }

    /// # Safety
    /// The range is mapped.
    pub(super) unsafe fn carry(
        &mut self,
        range: &vk::MappedMemoryRange<'_>,
        is_flush: bool,
    ) -> Result<(), String> {
        let Some(Allocation { bytes, shadow: Some((real, copy)), .. }) =
            self.allocations.get_mut(&range.memory)
        else {
            return Ok(());
        };
        let (start, end) =
            (range.offset, if range.size == vk::WHOLE_SIZE { *bytes } else { range.offset + range.size });
        if start % ATOM != 0 || end > *bytes || (end % ATOM != 0 && end != *bytes) {
            return Err(format!("{start}..{end} is not whole atoms of an allocation of {bytes} bytes"));
        }
        let real = std::ptr::with_exposed_provenance_mut::<u8>(*real + start as usize);
        let copy = copy.as_mut_ptr().wrapping_add(start as usize);
        let (from, to) = if is_flush { (copy, real) } else { (real, copy) };
        // SAFETY: the range is within both, and the real memory is coherent.
        unsafe { to.copy_from_nonoverlapping(from, (end - start) as usize) };
        Ok(())
    }
}
