use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use field_core::{Error, Recorder, Result, Submit};
use parking_lot::Mutex;

use crate::Memory;
use crate::block::Block;
use crate::policy::MemoryRole;
use crate::read::record_and_wait;
use crate::ring_slots::{Claim, Slots};

/// A ring of host-cached slots into which a shader writes one small result a step: how instruments report.
///
/// Nobody waits. A reader that falls behind loses the oldest results, but never the last of a submission.
pub struct SnapshotRing {
    name: String,
    words: usize,
    slots_per_block: usize,
    state: Mutex<RingState>,
    memory: Memory,
}

#[derive(Default)]
struct RingState {
    blocks: Vec<Block>,
    slots: Slots,
}

/// The contents of one slot of a [`SnapshotRing`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RingEntry {
    /// Counts the claims from 1.
    pub sequence: u64,
    /// The step in which it was claimed.
    pub step: u64,
    /// What the shader wrote.
    pub words: Vec<u32>,
}

impl SnapshotRing {
    /// A ring with `slots` slots of `words` words each.
    pub fn new(memory: &Memory, name: &str, words: usize, slots: usize) -> Result<Self> {
        if words == 0 || words > 1 << 28 || !(2..=1 << 20).contains(&slots) {
            return Err(Error::Invalid(format!("ring {name:?} cannot have {slots} slots of {words} words")));
        }
        let ring = Self {
            name: name.into(),
            words,
            slots_per_block: slots,
            state: Mutex::default(),
            memory: memory.clone(),
        };
        ring.grow(&mut ring.state.lock())?;
        Ok(ring)
    }

    /// The address of a slot for the recorder's step, or `None` if every slot holds the last result of a submission.
    /// The passes recorded next should fill it.
    pub fn claim(&self, recorder: &Recorder) -> Option<u64> {
        self.claim_in(&mut self.state.lock(), recorder, u64::MAX)
    }

    /// Like [`claim`](Self::claim), but the ring grows rather than lose an entry after sequence number `read`.
    pub fn claim_keeping(&self, recorder: &Recorder, read: u64) -> Result<u64> {
        let mut state = self.state.lock();
        loop {
            match self.claim_in(&mut state, recorder, read) {
                Some(address) => return Ok(address),
                None => self.grow(&mut state)?,
            }
        }
    }

    /// Like [`claim_keeping`](Self::claim_keeping), and the entry then stays until [`release`](Self::release) gives it.
    pub fn claim_held(&self, recorder: &Recorder, read: u64) -> Result<u64> {
        self.claim_keeping(recorder, read).inspect(|_| self.state.lock().slots.hold_last())
    }

    /// The oldest held entry, if it has arrived and is of this step or an earlier one.
    pub fn release(&self, last_step: u64) -> Result<Option<RingEntry>> {
        self.entry(|slots, finished| slots.release(finished, last_step))
    }

    /// The sequence number of the last claim, or 0.
    pub fn last_sequence(&self) -> u64 {
        self.state.lock().slots.last_sequence()
    }

    /// The newest entry that has arrived, if it comes after sequence number `after`.
    pub fn newest(&self, after: u64) -> Result<Option<RingEntry>> {
        self.entry(|slots, finished| slots.finished(finished, after).next_back())
    }

    /// The oldest entry after sequence number `after` that has arrived.
    pub fn oldest(&self, after: u64) -> Result<Option<RingEntry>> {
        self.entry(|slots, finished| slots.finished(finished, after).next())
    }

    /// Waits until every claim has arrived.
    pub fn wait(&self, queue: &mut (impl Submit + ?Sized)) -> Result<()> {
        record_and_wait(queue, |recorder| self.memory.device().require_same(recorder.device(), &self.name))
    }

    fn entry(&self, pick: impl FnOnce(&mut Slots, u64) -> Option<Claim>) -> Result<Option<RingEntry>> {
        let finished = self.memory.device().finished_tick();
        let mut state = self.state.lock();
        let Some(claim) = pick(&mut state.slots, finished) else { return Ok(None) };
        let (block, offset) = self.locate(&state, claim.slot);
        let mut words = vec![0; self.words];
        // SAFETY: the slot was cleared when it was made, its tick has finished, and the lock keeps it from being
        // claimed again meanwhile.
        unsafe { block.load(offset, bytemuck::cast_slice_mut(&mut words)) }?;
        Ok(Some(RingEntry { sequence: claim.sequence, step: claim.step, words }))
    }

    fn claim_in(&self, state: &mut RingState, recorder: &Recorder, keep_after: u64) -> Option<u64> {
        let finished = self.memory.device().finished_tick();
        let claim = state.slots.claim(recorder.tick(), recorder.step(), finished, keep_after)?;
        self.memory.0.bytes_read.fetch_add(self.words as u64 * 4, Relaxed);
        let (block, offset) = self.locate(state, claim.slot);
        Some(block.address + offset)
    }

    /// Slots never share an atom of non-coherent memory, which is at most 256 bytes.
    fn stride(&self) -> u64 {
        (self.words as u64 * 4).next_multiple_of(256)
    }

    fn locate<'a>(&self, state: &'a RingState, slot: usize) -> (&'a Block, u64) {
        (&state.blocks[slot / self.slots_per_block], (slot % self.slots_per_block) as u64 * self.stride())
    }

    fn grow(&self, state: &mut RingState) -> Result<()> {
        let block = self.memory.block(
            &self.name,
            MemoryRole::Download,
            self.stride() * self.slots_per_block as u64,
        )?;
        let zeros = vec![0; self.stride() as usize];
        for slot in 0..self.slots_per_block as u64 {
            // SAFETY: the block is new.
            unsafe { block.store(slot * self.stride(), &zeros) }?;
        }
        state.blocks.push(block);
        state.slots.add(self.slots_per_block);
        Ok(())
    }
}

impl fmt::Debug for SnapshotRing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SnapshotRing")
            .field("name", &self.name)
            .field("words", &self.words)
            .finish_non_exhaustive()
    }
}
