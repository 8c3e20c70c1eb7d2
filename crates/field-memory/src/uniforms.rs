//! Mapped memory for the uniform blocks of one frame's passes. Nothing in it changes until the frame has finished.

use std::fmt;

use ash::vk;
use field_core::Result;

use crate::Memory;
use crate::block::Block;
use crate::policy::MemoryRole;

/// A thousand small blocks fit in one, and the largest in a quarter.
const BLOCK_BYTES: u64 = 256 << 10;

/// It grows to what a frame needs, and then allocates no more.
pub struct UniformArena {
    blocks: Vec<Block>,
    /// The block that is being filled, and its first free byte.
    next: (usize, u64),
    memory: Memory,
}

impl UniformArena {
    /// It takes no memory until it is used.
    pub fn new(memory: &Memory) -> Self {
        Self { blocks: Vec::new(), next: (0, 0), memory: memory.clone() }
    }

    /// Copies one block's bytes, and says where they are.
    pub fn push(&mut self, bytes: &[u8]) -> Result<vk::DescriptorBufferInfo> {
        let range = bytes.len() as u64;
        if self.next.1 + range > BLOCK_BYTES {
            self.next = (self.next.0 + 1, 0);
        }
        let (index, offset) = self.next;
        if index == self.blocks.len() {
            self.blocks.push(self.memory.block("uniform blocks", MemoryRole::Uniform, BLOCK_BYTES)?);
        }
        // SAFETY: nothing has been given this range since the last reset, nor any part of its cache lines.
        unsafe { self.blocks[index].store(offset, bytes) }?;
        let limits = &self.memory.device().properties().limits;
        self.next.1 = (offset + range)
            .next_multiple_of(limits.min_uniform_buffer_offset_alignment.max(limits.non_coherent_atom_size));
        Ok(vk::DescriptorBufferInfo { buffer: self.blocks[index].raw, offset, range })
    }

    /// Starts again from its first byte.
    ///
    /// # Safety
    /// Every pass that was given a part of it has finished.
    pub unsafe fn reset(&mut self) {
        self.next = (0, 0);
    }
}

impl fmt::Debug for UniformArena {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UniformArena").field("blocks", &self.blocks.len()).finish_non_exhaustive()
    }
}
