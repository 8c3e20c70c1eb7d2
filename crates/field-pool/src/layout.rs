//! Where things are in a pool's buffer, in 32-bit words. `pool.glsl` and `_blocks.glsl` say the same.

use std::ops::Range;

/// Every device can dispatch this many blocks, and the buffer stays within the 4 GiB that an index can reach.
pub(crate) const MAX_CAPACITY: u32 = 65_535 * BLOCK_PLACES;

/// The capacity, the number alive, and the three 64-bit totals.
pub(crate) const COUNTERS: Range<usize> = 0..8;
pub(crate) const ALIVE: usize = 1;
const ARGUMENTS: usize = 64;
pub(crate) const ORDER: usize = 128;
const BLOCK_PLACES: u32 = 4096;
const MASKS: usize = 3;

/// The offset in bytes of an indirect command.
pub(crate) fn arguments_offset(slot: usize) -> u64 {
    4 * (ARGUMENTS + 4 * slot) as u64
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) capacity: u32,
}

impl Layout {
    pub(crate) fn blocks(self) -> u32 {
        self.capacity.div_ceil(BLOCK_PLACES)
    }

    pub(crate) fn generations(self) -> Range<usize> {
        let places = self.capacity as usize;
        ORDER + places..ORDER + 2 * places
    }

    pub(crate) fn alive_mask(self) -> usize {
        self.generations().end
    }

    pub(crate) fn words(self) -> usize {
        self.alive_mask() + self.blocks() as usize * (MASKS * BLOCK_PLACES as usize / 32 + 2)
    }
}
