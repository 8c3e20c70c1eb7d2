//! The host's side of `shaders/field-probe/_layout.glsl` and of the passes' push blocks.

use bytemuck::{Pod, Zeroable};

const LINE: usize = 32;
pub(crate) const PITCH: usize = 33 * LINE;
/// The lines of the kind and of the progress come before those of the shards.
pub(crate) const SHARD_LINES: std::ops::Range<usize> = 2..2 + 32;
const BANK_LINES: usize = SHARD_LINES.end + CELLS as usize;
const BANK_WORDS: usize = BANK_LINES * PITCH;
const LEVELS: usize = 28;
const CELLS: u32 = 64;
const STRIDE: u32 = 256;
const BUSY_LEVELS: usize = 5;
const BUSY_ROOM: usize = 4;

/// The header, the remembered NaN, and two banks.
pub(crate) const STATE_WORDS: usize = 2 * LINE + 2 * BANK_WORDS;
pub(crate) const GROUP_THREADS: u32 = 256;
pub(crate) const ARM_GROUPS: u32 = ((BANK_LINES * LINE) as u32).div_ceil(4 * GROUP_THREADS);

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
    (LEVELS + (BUSY_ROOM - 1) * BUSY_LEVELS) * CELLS as usize * cell_room(samples) as usize * 4
}

// A driver may work out the offset from a buffer reference in 32 bits.
const _: () = assert!(candidate_words(crate::Probe::MAX_SAMPLES) < 1 << 30);

pub(crate) fn snapshot_words(samples: u32) -> usize {
    SAMPLE + 4 * samples as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cells_of_a_busy_level_have_room_however_the_calls_fall_on_the_counters() {
        const BUSY_RUN: f64 = 32.0;
        for samples in (1..10_000).chain([100_000, crate::Probe::MAX_SAMPLES]) {
            for level in 0..BUSY_LEVELS {
                let chance = 0.5_f64.powi(level as i32 + 1);
                let calls = f64::from(samples) / chance;
                // The counters start at different cells, so n unfinished rounds meet in one only after n (n - 1) / 2 runs.
                let extra_runs = 1.0 + (2.0 * calls / BUSY_RUN).sqrt();
                let in_cell = calls / f64::from(CELLS) + BUSY_RUN * extra_runs;
                let spare = f64::from(BUSY_ROOM as u32 * cell_room(samples)) - in_cell * chance;
                let hoeffding_bound = (-2.0 * spare * spare / in_cell).exp();
                assert!(spare > 0.0 && hoeffding_bound < 1e-15, "{samples} samples, level {level}");
            }
        }
    }
}
