//! Host-visible blocks that copies pass through, kept for reuse so that a steady frame allocates nothing.

use std::sync::Arc;

use field_core::{Device, Result};
use parking_lot::Mutex;

use crate::block::{Block, Heaps};
use crate::policy::MemoryRole;

/// Long transfers go in pieces of this size.
pub(crate) const CHUNK_BYTES: usize = 64 << 20;
/// The most that a shared pool keeps once the device has done with it.
const KEPT_BYTES: u64 = 256 << 20;

pub(crate) struct StagingPool {
    purpose: MemoryRole,
    kept_bytes: u64,
    /// Each with the last tick that uses it, oldest first.
    spare: Mutex<Vec<(u64, Block)>>,
    heaps: Arc<Heaps>,
    device: Device,
}

/// A block on loan, which goes back to its pool when dropped.
pub(crate) struct Staging {
    block: Option<Block>,
    pool: Arc<StagingPool>,
    pub(crate) last_tick: u64,
}

impl StagingPool {
    /// `buffer_bytes` is the size of the buffer that has the pool to itself, or 0 for a shared one.
    pub(crate) fn new(
        device: &Device,
        heaps: &Arc<Heaps>,
        purpose: MemoryRole,
        buffer_bytes: u64,
    ) -> Arc<Self> {
        let kept_bytes = KEPT_BYTES.max(buffer_bytes.saturating_mul(8));
        Arc::new(Self {
            purpose,
            kept_bytes,
            spare: Mutex::default(),
            heaps: heaps.clone(),
            device: device.clone(),
        })
    }

    pub(crate) fn take(self: &Arc<Self>, name: &str, bytes: usize) -> Result<Staging> {
        let bytes = bytes.next_power_of_two().max(256) as u64;
        let finished = self.device.finished_tick();
        let reused = {
            let mut spare = self.spare.lock();
            let found = spare.iter().position(|(tick, block)| *tick <= finished && block.bytes == bytes);
            found.map(|index| spare.remove(index).1)
        };
        let block = match reused {
            Some(block) => block,
            None => {
                Block::new(&self.device, &self.heaps, &format!("staging for {name}"), self.purpose, bytes)?
            }
        };
        Ok(Staging { block: Some(block), pool: self.clone(), last_tick: 0 })
    }
}

impl Staging {
    pub(crate) fn block(&self) -> &Block {
        self.block.as_ref().expect("a staging block is only taken out by drop")
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let mut spare = self.pool.spare.lock();
        spare.extend(self.block.take().map(|block| (self.last_tick, block)));
        let mut held: u64 = spare.iter().map(|(_, block)| block.bytes).sum();
        while held > self.pool.kept_bytes {
            held -= spare.remove(0).1.bytes;
        }
    }
}
