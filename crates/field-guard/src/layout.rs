//! Where things are in a guarded program's memory. `_state.glsl`, `_report.glsl` and their neighbours say the same.

use bytemuck::{Pod, Zeroable};

pub(crate) const MARK_WORDS: usize = 4;
pub(crate) const RING_RECORDS: usize = 64;
pub(crate) const NO_PLACE: u32 = u32::MAX;
/// Of the loop that tests whether loops are cut. Two would be too few, as a compiler may take the first out of it.
pub(crate) const TEST_TRIPS: u32 = 4;

/// The top bits of a float's tag. The number of its origin is below them.
pub(crate) const INF_GRADE: u32 = 1 << 30;
pub(crate) const NAN_GRADE: u32 = 2 << 30;
pub(crate) const ORIGIN_MASK: u32 = INF_GRADE - 1;
pub(crate) const OPERAND_WORDS: usize = 12;

pub(crate) const MOST_PRINTS: usize = 100;
pub(crate) const PRINT_COUNT_WORDS: usize = 2;
/// A print starts with the number of its format, and its invocation.
pub(crate) const PRINT_HEAD_WORDS: usize = 2;

/// The start of the state. The parameters come next, and then the sites' marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    /// The count of the living in a pass that is not over a pool.
    pub(crate) zero: u32,
    pub(crate) test_trips: u32,
    pub(crate) live_buffer_count: u32,
    pub(crate) record_quads: u32,
    pub(crate) invocations_per_body: u32,
    pub(crate) padding: u32,
    pub(crate) marks: u64,
    pub(crate) flags: u64,
    pub(crate) records: u64,
    pub(crate) live_buffers: u64,
    pub(crate) prints: u64,
    pub(crate) living_count: u64,
    pub(crate) living_places: u64,
}

/// One invocation's fault at one site. Only a guard that finds origins has room for the operands.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Record {
    pub(crate) invocation: u32,
    pub(crate) stamp: u32,
    pub(crate) context: u32,
    pub(crate) place: u32,
    pub(crate) details: [u32; 4],
    checksum: [u32; 4],
    pub(crate) operands: [u32; OPERAND_WORDS],
}

impl Record {
    pub(crate) fn words(has_operands: bool) -> usize {
        size_of::<Self>() / 4 - if has_operands { 0 } else { OPERAND_WORDS }
    }

    /// Whether one invocation wrote all of it.
    pub(crate) fn is_whole(&self) -> bool {
        let who = [self.invocation, self.stamp, self.context, self.place];
        self.stamp != 0 && stir(stir(0, &who), &self.details) == self.checksum[0]
    }
}

pub(crate) fn stir(sum: u32, words: &[u32]) -> u32 {
    words.iter().fold(sum, |sum, &word| sum.reverse_bits().wrapping_mul(0x9e37_79b1).wrapping_add(word))
}

/// How a shader says which buffer a pointer led into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Landing {
    Nowhere,
    Misaligned,
    /// An index into the plan's sources.
    Source(usize),
    /// An index into the names of the table of live buffers.
    Listed(usize),
}

impl Landing {
    pub(crate) fn to_word(self) -> u32 {
        match self {
            Self::Nowhere => 0,
            Self::Misaligned => 1,
            Self::Source(index) => 2 + 2 * index as u32,
            Self::Listed(index) => (index as u32).wrapping_mul(2).wrapping_add(3),
        }
    }

    pub(crate) fn from_word(word: u32) -> Self {
        match word {
            0 => Self::Nowhere,
            1 => Self::Misaligned,
            even if even % 2 == 0 => Self::Source((even as usize - 2) / 2),
            odd => Self::Listed((odd as usize - 3) / 2),
        }
    }
}

/// A step is its era times this, plus its stamp less one. A stamp is never 0.
const STEPS_AN_ERA: u64 = u32::MAX as u64;

pub(crate) fn era_and_stamp(step: u64) -> (u64, u32) {
    (step / STEPS_AN_ERA, (step % STEPS_AN_ERA) as u32 + 1)
}

pub(crate) fn step_of(era: u64, stamp: u32) -> u64 {
    era * STEPS_AN_ERA + u64::from(stamp - 1)
}

/// A tick's low bits, in a word that is never 0.
pub(crate) fn submission(tick: u64) -> u32 {
    tick as u32 | 1 << 31
}

/// Whether the submission with this word is no later than a tick.
pub(crate) fn is_by(submission: u32, tick: u64) -> bool {
    (tick as u32).wrapping_sub(submission) % (1 << 31) < 1 << 30
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_survive_the_end_of_an_era() {
        for step in [0, 1, STEPS_AN_ERA - 1, STEPS_AN_ERA, STEPS_AN_ERA + 1, u64::MAX] {
            let (era, stamp) = era_and_stamp(step);
            assert_eq!(step_of(era, stamp), step);
        }
    }

    #[test]
    fn submissions_keep_their_order_where_their_words_wrap() {
        for tick in [1, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 32] {
            assert_eq!(
                [tick - 1, tick, tick + 1].map(|finished| is_by(submission(tick), finished)),
                [false, true, true]
            );
        }
    }
}
