//! How many pages hold a step's kept values, and how large they are. `_keep.glsl` fills them.

use crate::layout::{LANES, Streams, TILE_VALUES};

/// The values that can be on their way to their pages at one time: a lane's each, on a large card.
const VALUES_IN_FLIGHT: u64 = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pages {
    /// The values that are sure to fit, however they are spread over the channels.
    pub(crate) room: u32,
    pub(crate) page_bits: u32,
    /// The pages that each stream has to itself.
    pub(crate) home_pages: u32,
    /// The most that one stream can have in all.
    pub(crate) stream_pages: u32,
    pub(crate) shared_pages: u32,
    streams: u32,
}

impl Pages {
    /// With more room for the same `keep`, every page stays where it was, so growing in mid-step is a plain copy.
    pub(crate) fn new(spread: Streams, keep: u32, room: u32) -> Self {
        let (streams, values) = (u64::from(spread.count()), u64::from(room));
        // Partials fall on the shards at random. Eight standard deviations more happen less than once in 10¹⁵.
        let even = values >> spread.shard_bits;
        let stream_values = (even + 8 * (LANES * even).isqrt() + LANES * LANES).min(values);
        // Each claim of a page makes some subgroups wait, but a stream's last page is mostly empty.
        let wanted = if spread.channels == 1 { 0 } else { u64::from(keep) / (32 * streams) };
        let page_bits = wanted.max(TILE_VALUES).ilog2();
        let stream_pages = stream_values.div_ceil(1 << page_bits) as u32;
        let own = Self {
            room,
            page_bits,
            home_pages: stream_pages,
            stream_pages,
            shared_pages: 0,
            streams: spread.count(),
        };
        if spread.channels == 1 {
            return own;
        }
        let full_pages = values >> page_bits;
        // Past `keep`, a borrowed page that is not yet full cannot be taken back, and a claim can be a little late.
        let held_up = u64::from(spread.channels) + streams + (VALUES_IN_FLIGHT >> page_bits);
        let needed = full_pages + if room == keep { held_up } else { 0 };
        Self { home_pages: 1, shared_pages: (needed + needed / 16 + 8) as u32, ..own }
    }

    pub(crate) fn value_words(self) -> usize {
        (self.home_pages as usize * self.streams as usize + self.shared_pages as usize) << self.page_bits
    }

    pub(crate) fn table_words(self) -> usize {
        if self.shared_pages == 0 { 0 } else { self.stream_pages as usize * self.streams as usize }
    }

    /// In whole fours, which is how they are cleared.
    pub(crate) fn state_words(self) -> usize {
        (2 * self.shared_pages as usize).next_multiple_of(4)
    }

    pub(crate) fn words(self) -> usize {
        self.value_words() + self.table_words() + self.state_words()
    }
}
