//! The pages in which a step's values wait, and how many are needed.

use field_core::{Device, Pass, Result};
use field_memory::{Buffer, Memory};

use crate::layout::{CHANNEL_WORDS, PAGE_WORDS, PoolHeader, SHARDS};

/// What a new pool holds, whatever is expected of it.
pub(crate) const FIRST_CAPACITY: u64 = 1 << 20;
/// What a shader that records from a loop is given, since nobody can tell how often it will.
const LOOP_CAPACITY: u64 = 1 << 24;
/// A long loop often records on few of its trips, so a bound above this is treated as no bound.
const COUNTED_LOOP_CAPACITY: u64 = 1 << 26;
/// So many calls an invocation always get room.
const FEW_CALLS: u32 = 64;
/// A driver may work out the offset from a buffer reference in 32 bits.
const MOST_BYTES: u64 = 1 << 32;
/// The widest subgroup that Vulkan allows, and the workgroup of `repack.comp`.
pub(crate) const WIDEST_PARTIAL: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Geometry {
    channels: u32,
    page_room: u32,
    widest_partial: u32,
}

impl Geometry {
    /// Holds `capacity` values, or as many as `max_bytes` and 4 GiB allow.
    pub(crate) fn new(channels: u32, capacity: u64, widest_partial: u32, max_bytes: u64) -> Self {
        let empty = Self { channels, page_room: 0, widest_partial };
        let most = max_bytes.min(MOST_BYTES) / 4 / u64::from(empty.page_count());
        let wanted = capacity.div_ceil(empty.sure_pages()).saturating_add(u64::from(widest_partial) + 3);
        Self { page_room: wanted.min(most - 4) as u32 & !3, ..empty }
    }

    fn page_count(self) -> u32 {
        if self.channels == 1 { SHARDS } else { 4 * SHARDS * self.channels.next_power_of_two() }
    }

    /// A channel can use every page but those that the others' shards hold, which may be nearly empty.
    fn sure_pages(self) -> u64 {
        (self.page_count() - SHARDS * (self.channels - 1)).into()
    }

    /// The values that fit however they are spread over channels. A page closes when a partial does not fit in it.
    pub(crate) fn capacity(self) -> u64 {
        self.sure_pages() * u64::from(self.page_room - self.widest_partial)
    }

    fn value_words(self) -> usize {
        self.page_count() as usize * self.page_room as usize
    }

    fn table_words(self) -> usize {
        self.channels as usize * CHANNEL_WORDS
            + self.page_count() as usize * (PAGE_WORDS + self.channels as usize)
    }
}

pub(crate) struct Pool {
    pub(crate) geometry: Geometry,
    pub(crate) tables: Buffer<u32>,
    values: Buffer<u32>,
}

impl Pool {
    pub(crate) fn geometry(device: &Device, channels: u32, capacity: u64, widest_partial: u32) -> Geometry {
        Geometry::new(channels, capacity, widest_partial, device.properties().max_buffer_bytes)
    }

    pub(crate) fn new(memory: &Memory, name: &str, geometry: Geometry) -> Result<Self> {
        Ok(Self {
            geometry,
            tables: memory.buffer(format!("{name}'s page tables")).zero_init(geometry.table_words())?,
            values: memory.buffer(format!("{name}'s partials")).zero_init(geometry.value_words())?,
        })
    }

    pub(crate) fn header(&self) -> PoolHeader {
        let Geometry { channels, page_room, .. } = self.geometry;
        let page_count = self.geometry.page_count();
        PoolHeader {
            tables: self.tables.address(),
            values: self.values.address(),
            page_count,
            page_room,
            channel_spacing: page_count / SHARDS / channels.next_power_of_two(),
            channels,
        }
    }
}

/// How many values the passes of one step may record.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    counted: u64,
    has_loop: bool,
}

impl Demand {
    pub(crate) fn plus(self, pass: Pass, channels: u32) -> Self {
        let values = |calls: u32| pass.invocations.saturating_mul(calls.into());
        let calls = pass.calls.filter(|&calls| calls <= FEW_CALLS || values(calls) <= COUNTED_LOOP_CAPACITY);
        let counted = self.counted.saturating_add(values(calls.unwrap_or(channels)));
        Self { counted, has_loop: self.has_loop || calls.is_none() }
    }

    pub(crate) fn values(self) -> u64 {
        self.counted.max(if self.has_loop { LOOP_CAPACITY } else { 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_counted_loop_reserves_no_more_than_one_of_unknown_length() {
        let values = |calls| Demand::default().plus(Pass::new(2_000_000).with_calls(calls), 1).values();
        let expected = [8_000_000, 128_000_000, LOOP_CAPACITY, LOOP_CAPACITY];
        assert_eq!([Some(4), Some(64), Some(10_000), None].map(values), expected);
    }

    #[test]
    fn a_pool_holds_what_was_asked_in_under_six_bytes_a_value() {
        for channels in 1..=64 {
            for capacity in [FIRST_CAPACITY, 16_777_216, 160_000_000] {
                let geometry = Geometry::new(channels, capacity, WIDEST_PARTIAL, u64::MAX);
                assert!(geometry.capacity() >= capacity);
                assert!(
                    4 * (geometry.value_words() + geometry.table_words()) as u64 <= 6 * capacity + (4 << 20)
                );
            }
        }
    }

    #[test]
    fn a_pool_stays_within_the_largest_buffer() {
        assert!(Geometry::new(1, u64::MAX, 128, 1 << 30).value_words() * 4 <= 1 << 30);
    }

    #[test]
    fn a_pool_grows_up_to_4_gib_and_no_further_whatever_the_device_allows() {
        for channels in 1..=64 {
            for capacity in [1 << 30, 1 << 32, u64::MAX] {
                let bytes =
                    4 * Geometry::new(channels, capacity, WIDEST_PARTIAL, u64::MAX).value_words() as u64;
                assert!((4095 << 20..4096 << 20).contains(&bytes), "{bytes} bytes for {channels} channels");
            }
        }
    }
}
