//! The memory of one inspected program, in words. `shaders/field-inspect/_layout.glsl` explains it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

/// The constants that hold its address.
pub(crate) const ADDRESS_IDS: [u32; 2] = [904, 905];

const LINE: usize = 32;
/// The lines of this many records lie among each other.
const INTERLEAVED: usize = 33;
pub(crate) const STRIDE: usize = INTERLEAVED * LINE;
pub(crate) const TRAIL_LENGTHS: usize = LINE;
pub(crate) const IS_CUT: usize = TRAIL_LENGTHS + 2;
const RECORDS: usize = 2 * LINE;

pub(crate) const EXTREME_SHARDS: usize = 8;
pub(crate) const LOWEST: usize = 0;
pub(crate) const HIGHEST: usize = 8;
pub(crate) const NANS: usize = 16;
pub(crate) const INFS: usize = 18;

pub(crate) const COUNT_SHARDS: usize = 8;
pub(crate) const COUNT_LINES: usize = EXTREME_SHARDS * STRIDE;
/// The clean visits, the flawed ones and the repeats, which add up to the runs.
pub(crate) const RUN_COUNTS: [usize; 3] = [0, 2, 4];

pub(crate) const LEVELS: usize = 26;

pub(crate) const LEVEL_ROOM: usize = 1344;
pub(crate) const SAMPLES: usize = 1024;
pub(crate) const LEVEL_COUNTS: usize = COUNT_LINES + COUNT_SHARDS * STRIDE;
const INTERLEAVED_WORDS: usize = LEVEL_COUNTS + LEVELS * STRIDE;

pub(crate) const COLUMN_WORDS: usize = LEVELS * LEVEL_ROOM;
const GATHERED_WORDS: usize = SAMPLES + LEVEL_ROOM;

pub(crate) const TRAIL_ROOM: usize = 4096;
pub(crate) const TRAIL_ENTRY_WORDS: usize = 12;

/// The lengths of the arrays of `_table.glsl`.
pub(crate) const MOST_PASSED: usize = 64;
pub(crate) const GIVEN_WORDS: usize = 128;
pub(crate) const MOST_OF_PAGE: usize = 12;

pub(crate) const NONE: u32 = u32::MAX;
pub(crate) const TEST_TRIPS: u32 = 2;
/// The quads that one workgroup of `arm.comp` clears.
pub(crate) const ARM_THREADS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub(crate) is_recording: u32,
    pub(crate) seed: u32,
    pub(crate) is_following: u32,
    pub(crate) followed: u32,
    pub(crate) shape: [u32; 3],
    pub(crate) is_over_pool: u32,
    pub(crate) living: [u64; 2],
    /// By stage.
    pub(crate) captures: [u64; 2],
    pub(crate) target_size: [u32; 2],
    pub(crate) clock: u64,
    pub(crate) test_trips: u32,
    pub(crate) padding: [u32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ArmPush {
    pub(crate) header: Header,
    pub(crate) address: u64,
    pub(crate) cleared_end: u32,
    pub(crate) padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct GatherPush {
    pub(crate) address: u64,
    pub(crate) owners: u32,
    pub(crate) columns: u32,
    pub(crate) gathered: u32,
    pub(crate) padding: u32,
}

/// One row of the table of `_table.glsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Row {
    pub(crate) record: u32,
    pub(crate) column: u32,
    pub(crate) type_code: u32,
    pub(crate) lanes: u32,
}

pub(crate) const ROW_WORDS: usize = size_of::<Row>() / 4;

/// After the records come the trails and the gathered columns, with which the host's reading ends. Then come the
/// table, each column's two records, and the columns.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Layout {
    pub(crate) records: usize,
    pub(crate) columns: usize,
    pub(crate) has_trails: bool,
}

impl Layout {
    pub(crate) fn record(self, index: usize) -> usize {
        RECORDS + index / INTERLEAVED * INTERLEAVED_WORDS + index % INTERLEAVED * LINE
    }

    pub(crate) fn cleared(self) -> Range<usize> {
        TRAIL_LENGTHS..self.record(self.records.next_multiple_of(INTERLEAVED))
    }

    pub(crate) fn trail(self, stage: usize) -> usize {
        self.cleared().end + usize::from(self.has_trails) * stage * TRAIL_ROOM * TRAIL_ENTRY_WORDS
    }

    pub(crate) fn gathered(self, column: usize) -> usize {
        self.trail(2) + column * GATHERED_WORDS
    }

    pub(crate) fn row(self, index: usize) -> usize {
        self.gathered(self.columns) + index * ROW_WORDS
    }

    /// A record has at most one row.
    pub(crate) fn owners(self) -> usize {
        self.row(self.records)
    }

    pub(crate) fn column(self, index: usize) -> usize {
        self.owners() + 2 * self.columns + index * COLUMN_WORDS
    }
}
