//! The host's side of `shaders/field-probe/_layout.glsl` and of the passes' push blocks.

use bytemuck::{Pod, Zeroable};

const LINE: usize = 32;
const BANK_WORDS: usize = (1 + 32 + CELLS as usize) * LINE;
const LEVELS: usize = 28;
const CELLS: u32 = 64;
const STRIDE: u32 = 256;

/// The header, the remembered NaN, and two banks.
pub(crate) const STATE_WORDS: usize = 2 * LINE + 2 * BANK_WORDS;
pub(crate) const GROUP_THREADS: u32 = 256;
pub(crate) const ARM_GROUPS: u32 = (BANK_WORDS as u32).div_ceil(4 * GROUP_THREADS);

pub(crate) const KIND: usize = 0;
pub(crate) const SAMPLE_COUNT: usize = 1;
pub(crate) const NON_ZERO: usize = 4;
pub(crate) const ZERO: usize = 6;
pub(crate) const NAN: usize = 8;
pub(crate) const INF: usize = 10;
pub(crate) const OUTSIDE: usize = 12;
pub(crate) const MISMATCH: usize = 14;
/// Of the first component. The others' follow, two words apart.
pub(crate) const MIN: usize = 16;
pub(crate) const MAX: usize = 17;
pub(crate) const REMEMBERED: usize = 24;
pub(crate) const SAMPLE: usize = 32;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct ArmPush {
    /// In words from the header, or 0 to turn the probe off.
    pub(crate) bank_at: u32,
    pub(crate) seed: u32,
    pub(crate) first_ordinal: u32,
    pub(crate) last_ordinal: u32,
    pub(crate) candidates: u64,
    pub(crate) cell_room: u32,
    pub(crate) enough: u32,
    pub(crate) bank: u64,
    pub(crate) header: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Gather {
    pub(crate) header: u64,
    pub(crate) bank: u64,
    pub(crate) candidates: u64,
    pub(crate) snapshot: u64,
    pub(crate) step: u64,
    pub(crate) samples: u32,
    pub(crate) cell_room: u32,
    pub(crate) seed: u32,
    pub(crate) epoch: u32,
}

/// The first word of a bank in the state.
pub(crate) fn bank(index: u32) -> usize {
    2 * LINE + index as usize % 2 * BANK_WORDS
}

/// The level that fills the sample holds about `samples` candidates at most. The chance that a cell's share of them
/// is over this is under 1e-15.
pub(crate) const fn cell_room(samples: u32) -> u32 {
    let share = samples.div_ceil(CELLS);
    share + 9 * share.isqrt() + 32
}

/// So many strides of calls that, if as many are expected, the chance of getting fewer than `samples` is under 1e-12.
pub(crate) fn enough(samples: u32) -> u32 {
    (samples + 7 * samples.isqrt() + 40).div_ceil(STRIDE)
}

/// For one bank.
pub(crate) const fn candidate_words(samples: u32) -> usize {
    LEVELS * CELLS as usize * cell_room(samples) as usize * 4
}

// A driver may work out the offset from a buffer reference in 32 bits.
const _: () = assert!(candidate_words(crate::Probe::MAX_SAMPLES) < 1 << 30);

pub(crate) fn snapshot_words(samples: u32) -> usize {
    SAMPLE + 4 * samples as usize
}
