//! The host's side of `shaders/field-stats/_layout.glsl` and of the passes' push blocks.

use bytemuck::{Pod, Zeroable};

const LINE_WORDS: usize = 32;
/// The most lanes that make one partial.
pub(crate) const LANES: u64 = 32;
pub(crate) const LEVELS: usize = 32;
/// Of all the levels of one channel's draw.
pub(crate) const CELLS: u32 = 512;
const MOST_CHANNELS: usize = 64;
pub(crate) const MOST_ROUNDS: u32 = 9;
/// The arguments of one indirect dispatch. The tallies begin with two for each round.
pub(crate) const DISPATCH_BYTES: u64 = 12;
pub(crate) const TILE_VALUES: u64 = 1024;
pub(crate) const BINS: usize = 4352;
pub(crate) const MOST_COARSE: usize = 288;
pub(crate) const MOST_TARGETS: usize = 768;

/// A line of notices, and four counters of two words for each of 128 scales.
const STREAM_WORDS: usize = LINE_WORDS + 128 * 4 * 2;
const CHANNEL_TALLY_WORDS: usize = 2 * LINE_WORDS;
pub(crate) const SCRATCH_WORDS: usize = BINS + 2 * MOST_COARSE + MOST_TARGETS * words_of::<SketchEntry>();
pub(crate) const SLOT_WORDS: usize = 8;

pub(crate) const fn words_of<T>() -> usize {
    size_of::<T>() / 4
}

/// The sizes that are fixed when stats are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) channels: u32,
    pub(crate) sketch_size: u32,
    pub(crate) state_slots: u32,
}

impl Shape {
    /// Two for each centroid pin down the bulk, and as many again as there are centroids go to the far tails.
    pub(crate) fn targets(self) -> u32 {
        3 * self.sketch_size
    }

    pub(crate) fn channel_words(self) -> usize {
        words_of::<ResultStart>() + self.targets() as usize * words_of::<SketchEntry>()
    }

    pub(crate) fn snapshot_words(self) -> usize {
        self.channels as usize * self.channel_words()
    }

    pub(crate) fn result_words(self) -> usize {
        self.snapshot_words() + self.state_slots as usize * SLOT_WORDS
    }
}

/// Each channel is spread over several streams, its shards, so that their atomics do not queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Streams {
    pub(crate) channels: u32,
    pub(crate) shard_bits: u32,
}

impl Streams {
    /// Many channels spread the atomics by themselves. Each shard needs spare pages, which a small `keep` cannot afford.
    pub(crate) fn new(channels: u32, keep: u32) -> Self {
        let shard_bits = match channels {
            ..=4 if keep >= 1 << 22 => 6,
            ..=4 => 5,
            5..=16 => 4,
            _ => 3,
        };
        Self { channels, shard_bits }
    }

    pub(crate) fn count(self) -> u32 {
        self.channels << self.shard_bits
    }

    /// The words of a bank's tallies that come before the streams.
    pub(crate) fn words_before(self) -> usize {
        2 * LINE_WORDS + MOST_CHANNELS * CELLS as usize + self.channels as usize * CHANNEL_TALLY_WORDS
    }

    /// With the streams of the channel that takes the calls out of range.
    pub(crate) fn tally_words(self) -> usize {
        self.words_before() + ((self.channels as usize + 1) << self.shard_bits) * STREAM_WORDS
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct BankHeader {
    pub(crate) streams: u64,
    pub(crate) seed: u32,
    pub(crate) channels: u32,
    pub(crate) shards: u32,
    pub(crate) draw_rate: u32,
    pub(crate) tallies: u64,
    pub(crate) pages: u64,
    pub(crate) page_bits: u32,
    pub(crate) home_pages: u32,
    pub(crate) page_table: u64,
    pub(crate) stream_pages: u32,
    pub(crate) shared_pages: u32,
    pub(crate) page_states: u64,
    pub(crate) keep: u32,
    pub(crate) draw_words: u32,
    pub(crate) draws: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub(crate) struct Rung {
    pub(crate) first: u32,
    pub(crate) cells: u32,
    pub(crate) cell_room: u32,
    pub(crate) first_cell: u32,
}

/// The targets' shares follow it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Header {
    pub(crate) bank: BankHeader,
    pub(crate) results: u64,
    pub(crate) targets: u32,
    pub(crate) state_slots: u32,
    pub(crate) scratch: u64,
    pub(crate) ladder: [Rung; LEVELS],
}

/// `FieldScalarStats`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub(crate) struct ForShaders {
    pub(crate) calls: u32,
    pub(crate) finite_count: u32,
    pub(crate) invalid_count: u32,
    pub(crate) non_zero_count: u32,
    pub(crate) dropped_partials: u32,
    pub(crate) min: f32,
    pub(crate) max: f32,
    pub(crate) mean: f32,
    pub(crate) variance: f32,
    pub(crate) standard_deviation: f32,
    pub(crate) sum: f32,
    pub(crate) sum_squares: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub(crate) struct FirstInvalid {
    pub(crate) step: u64,
    pub(crate) invocation: u32,
    pub(crate) epoch: u32,
}

/// A `FieldStatsResult` up to its entries.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub(crate) struct ResultStart {
    pub(crate) for_shaders: ForShaders,
    pub(crate) exponent: u32,
    pub(crate) has_bad_slot: u32,
    pub(crate) padding: [u32; 2],
    pub(crate) sum: i128,
    pub(crate) squares: u128,
    pub(crate) finite: u64,
    pub(crate) invalid: u64,
    pub(crate) zeros: u64,
    pub(crate) out_of_range: u64,
    pub(crate) missed_values: u64,
    pub(crate) missed_partials: u64,
    pub(crate) first_invalid: FirstInvalid,
    pub(crate) kept: u32,
    pub(crate) more_padding: [u32; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub(crate) struct SketchEntry {
    pub(crate) lowest: f32,
    pub(crate) highest: f32,
    pub(crate) below: u32,
    pub(crate) up_to: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Arm {
    pub(crate) bank: BankHeader,
    pub(crate) header: u64,
    /// Of the tallies, the page table and the page states.
    pub(crate) quads_to_clear: [u32; 3],
    pub(crate) padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Reduce {
    pub(crate) bank: BankHeader,
    pub(crate) header: u64,
    pub(crate) snapshot: u64,
    pub(crate) step: u64,
    pub(crate) epoch: u32,
    pub(crate) round_number: u32,
    pub(crate) counting_groups: u32,
    pub(crate) padding: u32,
}
