//! Which memory type serves which purpose: a pure function of the device's tables.

use std::fmt;

use ash::vk::{self, MemoryPropertyFlags as Flags};

/// Who writes and reads a buffer, and how often. Any buffer can be read and written; the policy sets the cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// Both sides write it. Device-local and mapped; device-local with staged writes where such memory is short.
    #[default]
    Hosted,
    /// Written at the start and read by shaders. Device-local, staged.
    WriteOnce,
    /// Cleared by the device and owned by shaders. Device-local.
    ZeroInit,
    /// Written by shaders for the CPU to read. Host-cached.
    StreamReads,
    /// Rewritten by the CPU every frame. Device-local, with staging of its own for each frame in flight.
    StreamWrites,
    /// Owned by shaders and looked at now and then. Device-local, with a cached copy made at the first read and kept.
    DebugReads,
}

/// The memory type that a buffer got, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The index of the memory type.
    pub memory_type: u32,
    /// Its properties.
    pub flags: Flags,
    /// Why it was chosen.
    pub reason: &'static str,
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "memory type {} ({:?}): {}", self.memory_type, self.flags, self.reason)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryRole {
    Device,
    Shared,
    Download,
    Upload,
    Uniform,
}

impl From<Policy> for MemoryRole {
    fn from(policy: Policy) -> Self {
        match policy {
            Policy::Hosted => Self::Shared,
            Policy::StreamReads => Self::Download,
            Policy::WriteOnce | Policy::ZeroInit | Policy::StreamWrites | Policy::DebugReads => Self::Device,
        }
    }
}

pub(crate) struct Request<'a> {
    pub(crate) purpose: MemoryRole,
    pub(crate) bytes: u64,
    pub(crate) allowed_types: u32,
    /// What we already hold in each heap.
    pub(crate) heap_use: &'a [u64],
    /// Whether the device's own memory is a part of the host's.
    pub(crate) is_integrated: bool,
}

/// The size of all the heaps that [`candidates`] may put state in.
pub(crate) fn state_capacity(table: &vk::PhysicalDeviceMemoryProperties, is_integrated: bool) -> u64 {
    let heaps = table.memory_heaps_as_slice().iter();
    let usable = heaps.filter(|heap| is_integrated || heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    usable.fold(0, |total, heap| total.saturating_add(heap.size))
}

/// The types to try, best first. On a card, state never falls back to system memory, where it runs some 80 times
/// slower. An integrated GPU may call only a few hundred MiB its own, but the rest is the same memory.
pub(crate) fn candidates(
    table: &vk::PhysicalDeviceMemoryProperties,
    request: &Request<'_>,
) -> Vec<Placement> {
    let special = Flags::PROTECTED | Flags::LAZILY_ALLOCATED | Flags::DEVICE_COHERENT_AMD;
    let heaps = table.memory_heaps_as_slice();
    let device_heaps = heaps.iter().filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    let main_heap = device_heaps.map(|heap| heap.size).max().unwrap_or(0);
    let usable = |index: u32, kind: &vk::MemoryType| {
        let (heap, flags) = (kind.heap_index as usize, kind.property_flags);
        // The driver needs room in a small host-visible window too, so we leave half of it.
        let is_window =
            flags.contains(Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE) && heaps[heap].size < main_heap / 2;
        let room = if is_window { heaps[heap].size / 2 } else { heaps[heap].size };
        request.allowed_types >> index & 1 == 1
            && !flags.intersects(special)
            && request.heap_use[heap].saturating_add(request.bytes) <= room
    };
    let pick = |required: Flags, unwanted: Flags, reason| {
        let mut found: Vec<_> = (0..)
            .zip(table.memory_types_as_slice())
            .filter(|(index, kind)| kind.property_flags.contains(required) && usable(*index, kind))
            .map(|(memory_type, kind)| Placement { memory_type, flags: kind.property_flags, reason })
            .collect();
        found.sort_by_key(|place| (place.flags & unwanted).as_raw().count_ones());
        found
    };
    let (local, visible, cached) = (Flags::DEVICE_LOCAL, Flags::HOST_VISIBLE, Flags::HOST_CACHED);
    let has_cached =
        table.memory_types_as_slice().iter().any(|kind| kind.property_flags.contains(visible | cached));
    let mut found = match request.purpose {
        MemoryRole::Device => pick(local, visible, "device-local, as only shaders touch it directly"),
        MemoryRole::Shared => {
            let staged =
                "device-local with staged writes, as there is too little device-local host-visible memory";
            let mut found = pick(
                local | visible,
                Flags::empty(),
                "device-local and host-visible, as both sides write it",
            );
            found.extend(
                pick(local, visible, staged).into_iter().filter(|place| !place.flags.contains(visible)),
            );
            found
        }
        MemoryRole::Download if has_cached => {
            pick(visible | cached, local, "host-cached, as the CPU reads it")
        }
        MemoryRole::Download => pick(visible, local, "host-visible, as the device has no host-cached memory"),
        MemoryRole::Upload => pick(visible, local, "host-visible, as the CPU fills it for a copy"),
        MemoryRole::Uniform => {
            let mut found = pick(
                local | visible,
                Flags::empty(),
                "device-local and host-visible, as shaders read what the CPU writes",
            );
            found.extend(pick(visible, local, "host-visible, as there is no room that is device-local too"));
            found
        }
    };
    if request.is_integrated && matches!(request.purpose, MemoryRole::Device | MemoryRole::Shared) {
        let required = if request.purpose == MemoryRole::Shared { visible } else { Flags::empty() };
        // A GPU has to watch the CPU's caches for cached memory, which slows it.
        let system =
            pick(required, cached, "system memory, which an integrated GPU shares, as its own part is full");
        found.extend(system.into_iter().filter(|place| !place.flags.contains(local)));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;
    const L: u32 = Flags::DEVICE_LOCAL.as_raw();
    const V: u32 = Flags::HOST_VISIBLE.as_raw();
    const C: u32 = Flags::HOST_COHERENT.as_raw();
    const K: u32 = Flags::HOST_CACHED.as_raw();

    fn table(heaps: &[(u64, bool)], types: &[(u32, u32)]) -> vk::PhysicalDeviceMemoryProperties {
        let heaps: Vec<_> = heaps
            .iter()
            .map(|&(mib, local)| vk::MemoryHeap {
                size: mib * MIB,
                flags: vk::MemoryHeapFlags::from_raw(local.into()),
            })
            .collect();
        let types: Vec<_> = types
            .iter()
            .map(|&(flags, heap_index)| vk::MemoryType { property_flags: Flags::from_raw(flags), heap_index })
            .collect();
        vk::PhysicalDeviceMemoryProperties::default().memory_heaps(&heaps).memory_types(&types)
    }

    fn order(
        table: &vk::PhysicalDeviceMemoryProperties,
        purpose: MemoryRole,
        mib: u64,
        used: [u64; 3],
    ) -> Vec<u32> {
        let heap_use = &used.map(|mib| mib * MIB);
        let request =
            Request { purpose, bytes: mib * MIB, allowed_types: !0, heap_use, is_integrated: false };
        candidates(table, &request).iter().map(|place| place.memory_type).collect()
    }

    #[test]
    fn an_h100_gets_the_fast_type_for_each_purpose() {
        let types = [(0, 1), (L, 0), (V | C, 1), (V | C | K, 1), (L | V | C, 0)];
        let h100 = table(&[(81_559, true), (96_000, false)], &types);
        assert_eq!(order(&h100, MemoryRole::Shared, 512, [0; 3]), [4, 1]);
        assert_eq!(order(&h100, MemoryRole::Device, 512, [0; 3]), [1, 4]);
        assert_eq!(order(&h100, MemoryRole::Download, 512, [0; 3]), [3]);
        assert_eq!(order(&h100, MemoryRole::Upload, 512, [0; 3]), [2, 3, 4]);
        assert_eq!(order(&h100, MemoryRole::Shared, 90_000, [0; 3]), [], "state never goes to system memory");
    }

    #[test]
    fn a_256_mib_window_is_only_half_used() {
        let amd = Flags::DEVICE_COHERENT_AMD.as_raw();
        let types = [(L, 0), (V | C, 1), (L | V | C, 2), (V | C | K, 1), (L | amd, 0)];
        let card = table(&[(7_936, true), (16_000, false), (256, true)], &types);
        assert_eq!(order(&card, MemoryRole::Shared, 100, [0; 3]), [2, 0]);
        assert_eq!(order(&card, MemoryRole::Shared, 100, [0, 0, 100]), [0]);
        assert_eq!(order(&card, MemoryRole::Shared, 200, [0; 3]), [0]);
    }

    #[test]
    fn an_integrated_gpu_goes_on_into_system_memory() {
        let types = [(L, 0), (V | C | K, 1), (V | C, 1), (L | V | C, 2)];
        let apu = table(&[(256, true), (7_000, false), (256, true)], &types);
        let order = |purpose, mib: u64| {
            let request = Request {
                purpose,
                bytes: mib * MIB,
                allowed_types: !0,
                heap_use: &[0; 3],
                is_integrated: true,
            };
            candidates(&apu, &request).iter().map(|place| place.memory_type).collect::<Vec<_>>()
        };
        assert_eq!(order(MemoryRole::Device, 256), [0, 3, 2, 1]);
        assert_eq!(order(MemoryRole::Device, 257), [2, 1]);
        assert_eq!(order(MemoryRole::Shared, 256), [3, 0, 2, 1]);
        assert_eq!(order(MemoryRole::Shared, 7_001), []);
        assert_eq!([false, true].map(|it| state_capacity(&apu, it)), [512 * MIB, 7_512 * MIB]);
    }

    #[test]
    fn reads_take_cached_memory_even_where_it_is_not_coherent() {
        let phone = table(&[(4_000, true)], &[(L | V | C, 0), (L | V | K, 0)]);
        assert_eq!(order(&phone, MemoryRole::Download, 1, [0; 3]), [1]);
        let uncached = table(&[(4_000, true)], &[(L, 0), (L | V | C, 0)]);
        assert_eq!(order(&uncached, MemoryRole::Download, 1, [0; 3]), [1]);
    }
}
