use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use bytemuck::Pod;
use field_core::{Device, Error, Result};

use crate::block::Block;
use crate::staging::{CHUNK_BYTES, StagingPool};
use crate::transfers::Transfer;
use crate::{Memory, Placement, Policy};

/// `len` elements of `T` on the device, at an address that never changes.
///
/// Clones are handles to the same buffer. It is freed once the last is gone and the frames in flight have finished.
pub struct Buffer<T>(pub(crate) Arc<BufferInner>, PhantomData<fn() -> T>);

pub(crate) struct BufferInner {
    pub(crate) name: Arc<str>,
    pub(crate) policy: Policy,
    pub(crate) len: usize,
    pub(crate) block: Arc<Block>,
    pub(crate) uploads: Arc<StagingPool>,
    pub(crate) downloads: Arc<StagingPool>,
    pub(crate) memory: Memory,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(shared: BufferInner) -> Self {
        Self(Arc::new(shared), PhantomData)
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size of the elements together.
    pub fn bytes(&self) -> u64 {
        self.len() as u64 * size_of::<T>() as u64
    }

    /// The device address, a multiple of 256.
    pub fn address(&self) -> u64 {
        self.0.block.address
    }

    /// The Vulkan handle. It can be a storage, uniform, indirect, index or vertex buffer, and either end of a copy.
    pub fn raw(&self) -> vk::Buffer {
        self.0.block.raw
    }

    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        self.0.memory.device()
    }

    /// The allocator that it came from, which holds its waiting writes.
    pub fn memory(&self) -> &Memory {
        &self.0.memory
    }

    /// The policy that it was made with.
    pub fn policy(&self) -> Policy {
        self.0.policy
    }

    /// The memory type that it got, and why.
    pub fn placement(&self) -> Placement {
        self.0.block.placement
    }

    /// Writes `data` from element `first` on, without waiting.
    ///
    /// Passes recorded earlier see the old contents, and passes after the next [`Memory::record_transfers`] see the
    /// new. Mapped memory is written in place only while the device is idle; otherwise the write is staged.
    pub fn write(&self, first: usize, data: &[T]) -> Result<()> {
        let range = self.byte_range(first..first.saturating_add(data.len()))?;
        let (BufferInner { block, memory, .. }, bytes) = (&*self.0, bytemuck::cast_slice(data));
        memory.device().check()?;
        if block.is_mapped() {
            let mut transfers = memory.0.transfers.lock();
            // SAFETY: the device is idle, and `if_idle` lets one thread in at a time.
            let in_place = || unsafe { block.store(range.start, bytes) };
            if !transfers.reach_beyond(block, &range)
                && let Some(stored) = memory.device().if_idle(in_place)
            {
                stored?;
                transfers.forget_within(block, &range);
                memory.0.bytes_written.fetch_add(bytes.len() as u64, Relaxed);
                return Ok(());
            }
        }
        self.stage(range, bytes)
    }

    /// # Safety
    /// Neither the device nor another thread has seen the buffer.
    pub(crate) unsafe fn write_unused(&self, data: &[T]) -> Result<()> {
        let bytes = bytemuck::cast_slice(data);
        if !self.0.block.is_mapped() {
            return self.stage(0..self.bytes(), bytes);
        }
        self.0.memory.0.bytes_written.fetch_add(self.bytes(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { self.0.block.store(0, bytes) }
    }

    fn stage(&self, range: Range<u64>, bytes: &[u8]) -> Result<()> {
        let BufferInner { name, block, uploads, memory, .. } = &*self.0;
        // All of it is staged before any is queued, so that a failure changes nothing.
        let pieces =
            (range.start..).step_by(CHUNK_BYTES).zip(bytes.chunks(CHUNK_BYTES)).map(|(start, chunk)| {
                let staging = uploads.take(name, chunk.len())?;
                // SAFETY: the pool lends a block to one holder, after its last tick has finished.
                unsafe { staging.block().store(0, chunk) }?;
                Ok(Transfer {
                    target: block.clone(),
                    range: start..start + chunk.len() as u64,
                    source: Some(staging),
                })
            });
        let pieces = pieces.collect::<Result<Vec<_>>>()?;
        let mut transfers = memory.0.transfers.lock();
        transfers.forget_within(block, &range);
        pieces.into_iter().for_each(|piece| transfers.push(piece));
        memory.0.bytes_written.fetch_add(bytes.len() as u64, Relaxed);
        Ok(())
    }

    pub(crate) fn byte_range(&self, elements: impl RangeBounds<usize>) -> Result<Range<u64>> {
        let Range { start, end } = range_within(elements, self.len()).map_err(|Range { start, end }| {
            let (name, len) = (self.name(), self.len());
            Error::Invalid(format!("elements {start}..{end} are not within the {len} of buffer {name:?}"))
        })?;
        let stride = size_of::<T>() as u64;
        Ok(start as u64 * stride..end as u64 * stride)
    }
}

/// The ends of a range. They are the error if it does not lie within `0..len`.
pub(crate) fn range_within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>, Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start <= end && end <= len { Ok(start..end) } else { Err(start..end) }
}

impl Drop for BufferInner {
    fn drop(&mut self) {
        self.memory.0.directory.lock().remove(self.block.address);
        // Writes that still wait would only keep the memory from being freed.
        self.memory.0.transfers.lock().forget_within(&self.block, &(0..u64::MAX));
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let BufferInner { name, policy, len, .. } = &*self.0;
        f.debug_struct("Buffer")
            .field("name", name)
            .field("len", len)
            .field("policy", policy)
            .finish_non_exhaustive()
    }
}
