use std::sync::Arc;

use bytemuck::Pod;
use field_core::{Error, Result};

use crate::buffer::BufferInner;
use crate::policy::MemoryRole;
use crate::staging::{CHUNK_BYTES, StagingPool};
use crate::transfers::Transfer;
use crate::{Buffer, LiveBuffer, Memory, Policy};

/// Two frames in flight, and the one being written.
const STREAM_COPIES: usize = 3;

/// A buffer's name, waiting for its policy and its contents. Every buffer starts with data or with zeros.
#[derive(Debug)]
#[must_use]
pub struct BufferBuilder<'a> {
    memory: &'a Memory,
    name: String,
    is_private: bool,
}

impl<'a> BufferBuilder<'a> {
    pub(crate) fn new(memory: &'a Memory, name: String) -> Self {
        Self { memory, name, is_private: false }
    }

    /// Makes it an instrument's own. A guard keeps users' code out of it, and trusts the instrument's.
    #[doc(hidden)]
    pub fn private(self) -> Self {
        Self { is_private: true, ..self }
    }

    /// A [`Policy::Hosted`] copy of `data`.
    pub fn hosted<T: Pod>(self, data: &[T]) -> Result<Buffer<T>> {
        self.filled(Policy::Hosted, data)
    }

    /// A [`Policy::WriteOnce`] copy of `data`.
    pub fn write_once<T: Pod>(self, data: &[T]) -> Result<Buffer<T>> {
        self.filled(Policy::WriteOnce, data)
    }

    /// `len` zeros, as [`Policy::ZeroInit`].
    pub fn zero_init<T: Pod>(self, len: usize) -> Result<Buffer<T>> {
        self.zeroed(Policy::ZeroInit, len)
    }

    /// `len` zeros, as [`Policy::StreamReads`].
    pub fn stream_reads<T: Pod>(self, len: usize) -> Result<Buffer<T>> {
        self.zeroed(Policy::StreamReads, len)
    }

    /// A [`Policy::StreamWrites`] copy of `data`.
    pub fn stream_writes<T: Pod>(self, data: &[T]) -> Result<Buffer<T>> {
        self.filled(Policy::StreamWrites, data)
    }

    /// A [`Policy::DebugReads`] copy of `data`.
    pub fn debug_reads<T: Pod>(self, data: &[T]) -> Result<Buffer<T>> {
        self.filled(Policy::DebugReads, data)
    }

    /// `len` zeros under any policy. The device clears them, so nothing is uploaded.
    pub fn zeroed<T: Pod>(self, policy: Policy, len: usize) -> Result<Buffer<T>> {
        let buffer = self.unwritten(policy, len)?;
        if len > 0 {
            let clear = Transfer { target: buffer.0.block.clone(), range: 0..buffer.bytes(), source: None };
            buffer.0.memory.0.transfers.lock().push(clear);
        }
        Ok(buffer)
    }

    /// `len` elements on the device, which hold anything until they are written. A CPU driver then takes memory only for
    /// the pages that are used.
    #[doc(hidden)]
    pub fn uncleared<T: Pod>(self, len: usize) -> Result<Buffer<T>> {
        self.unwritten(Policy::ZeroInit, len)
    }

    fn filled<T: Pod>(self, policy: Policy, data: &[T]) -> Result<Buffer<T>> {
        let buffer = self.unwritten(policy, data.len())?;
        // SAFETY: nobody else has seen the buffer yet.
        unsafe { buffer.write_unused(data) }?;
        Ok(buffer)
    }

    fn unwritten<T: Pod>(self, policy: Policy, len: usize) -> Result<Buffer<T>> {
        let Self { memory, name, is_private } = self;
        if size_of::<T>() == 0 {
            return Err(Error::Invalid(format!("the elements of buffer {name:?} have no size")));
        }
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        let block = Arc::new(memory.block(&name, policy.into(), bytes)?);
        let own_pool = |purpose| StagingPool::new(memory.device(), &memory.0.heaps, purpose, bytes);
        let (mut uploads, mut downloads) = (memory.0.uploads.clone(), memory.0.downloads.clone());
        if policy == Policy::StreamWrites {
            uploads = own_pool(MemoryRole::Upload);
            let chunks =
                (0..bytes as usize).step_by(CHUNK_BYTES).map(|at| (bytes as usize - at).min(CHUNK_BYTES));
            let reserve =
                chunks.flat_map(|chunk| [chunk; STREAM_COPIES]).map(|chunk| uploads.take(&name, chunk));
            drop(reserve.collect::<Result<Vec<_>>>()?);
        } else if policy == Policy::DebugReads {
            downloads = own_pool(MemoryRole::Download);
        }
        let (name, handle, address) = (Arc::<str>::from(name), block.raw, block.address);
        memory.0.directory.lock().add(LiveBuffer { name: name.clone(), handle, address, bytes, is_private });
        Ok(Buffer::new(BufferInner { name, policy, len, block, uploads, downloads, memory: memory.clone() }))
    }
}
