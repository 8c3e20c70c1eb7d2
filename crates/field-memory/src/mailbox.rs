//! Host memory for news that is rare, so that no step pays for a copy.

use std::fmt;

use field_core::Result;

use crate::Memory;
use crate::block::Block;
use crate::policy::MemoryRole;

/// Words that shaders write through an address, and that the host may read at any time. They start as zeros.
///
/// A read sees all that finished submissions wrote, and any part of what running ones have.
pub struct Mailbox {
    block: Block,
    _memory: Memory,
}

impl Mailbox {
    /// The name appears in errors.
    pub fn new(memory: &Memory, name: &str, words: usize) -> Result<Self> {
        let block = memory.block(name, MemoryRole::Download, words as u64 * 4)?;
        // SAFETY: the block is new.
        unsafe { block.store(0, &vec![0; words * 4]) }?;
        Ok(Self { block, _memory: memory.clone() })
    }

    /// The device address of its first word.
    pub fn address(&self) -> u64 {
        self.block.address
    }

    /// Fills `out` from word `first` on.
    pub fn read(&self, first: usize, out: &mut [u32]) -> Result<()> {
        // SAFETY: all of it was written when it was made, and since then only the device writes.
        unsafe { self.block.load_words(first as u64 * 4, out) }
    }
}

impl fmt::Debug for Mailbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mailbox").field("bytes", &self.block.bytes).finish_non_exhaustive()
    }
}
