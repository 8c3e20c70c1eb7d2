//! The host's side of `shaders/field-stats/_layout.glsl` and of the passes' push blocks.

use bytemuck::{Pod, Zeroable};

pub(crate) const SHARDS: u32 = 16;
/// One channel's lines, of counters or of cursors.
pub(crate) const CHANNEL_WORDS: usize = SHARDS as usize * 32;
pub(crate) const PAGE_WORDS: usize = 32;
pub(crate) const SLOT_WORDS: usize = 8;
pub(crate) const SCRATCH_WORDS: usize = 96 + 4096;

// A channel's results.
pub(crate) const KEPT: usize = 0;
pub(crate) const EXPONENT: usize = 1;
pub(crate) const LEAST: usize = 2;
pub(crate) const GREATEST: usize = 3;
pub(crate) const INVALID: usize = 6;
pub(crate) const ZERO: usize = 8;
pub(crate) const DROPPED_PARTIALS: usize = 10;
pub(crate) const DROPPED_VALUES: usize = 12;
// These three stand in channel 0, and speak for all.
pub(crate) const OUT_OF_RANGE: usize = 14;
pub(crate) const ALL_DROPPED_VALUES: usize = 20;
pub(crate) const BAD_SLOT: usize = 22;
pub(crate) const WHOLES: usize = 24;
pub(crate) const FRACTIONS: usize = 26;
pub(crate) const SQUARES: usize = 28;
pub(crate) const SKETCH: usize = 32;

/// The sizes that are fixed when stats are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) channels: u32,
    pub(crate) sketch_size: u32,
    pub(crate) state_slots: u32,
}

impl Shape {
    /// Each centroid's middle and its end.
    pub(crate) fn targets(self) -> u32 {
        2 * self.sketch_size
    }

    pub(crate) fn channel_words(self) -> usize {
        SKETCH + 4 * self.targets() as usize
    }

    pub(crate) fn snapshot_words(self) -> usize {
        self.channels as usize * self.channel_words()
    }

    pub(crate) fn result_words(self) -> usize {
        self.snapshot_words() + self.state_slots as usize * SLOT_WORDS
    }
}

pub(crate) fn wide(words: &[u32], at: usize) -> u64 {
    u64::from(words[at]) | u64::from(words[at + 1]) << 32
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct PoolHeader {
    pub(crate) tables: u64,
    pub(crate) values: u64,
    pub(crate) page_count: u32,
    pub(crate) page_room: u32,
    pub(crate) channel_spacing: u32,
    pub(crate) channels: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Header {
    pub(crate) pool: PoolHeader,
    pub(crate) counters: u64,
    pub(crate) results: u64,
    pub(crate) targets: u32,
    pub(crate) state_slots: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Reduce {
    pub(crate) pool: PoolHeader,
    pub(crate) counters: u64,
    pub(crate) results: u64,
    pub(crate) scratch: u64,
    pub(crate) snapshot: u64,
    pub(crate) targets: u32,
    pub(crate) state_slots: u32,
    pub(crate) patience: u32,
    pub(crate) follows_count: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Repack {
    pub(crate) old: PoolHeader,
    pub(crate) larger: PoolHeader,
    pub(crate) counters: u64,
}
