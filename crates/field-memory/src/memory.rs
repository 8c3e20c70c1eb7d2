use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use ash::vk;
use field_core::{Device, Recorder, Result};
use parking_lot::Mutex;

use crate::BufferBuilder;
use crate::block::{Block, Heaps};
use crate::directory::Directory;
use crate::policy::MemoryRole;
use crate::samplers::Samplers;
use crate::staging::StagingPool;
use crate::transfers::Transfers;

/// Each device's allocator. With two, a frame would record the waiting writes of one and run on without the other's.
static ALLOCATORS: Mutex<Vec<(vk::Device, Weak<MemoryInner>)>> = Mutex::new(Vec::new());

/// A device's allocator, staging and waiting writes. Clones share everything.
#[derive(Clone)]
pub struct Memory(pub(crate) Arc<MemoryInner>);

pub(crate) struct MemoryInner {
    pub(crate) transfers: Mutex<Transfers>,
    pub(crate) directory: Mutex<Directory>,
    pub(crate) uploads: Arc<StagingPool>,
    pub(crate) downloads: Arc<StagingPool>,
    pub(crate) samplers: Samplers,
    pub(crate) bytes_written: AtomicU64,
    pub(crate) bytes_read: AtomicU64,
    pub(crate) heaps: Arc<Heaps>,
    // Last, so that the allocator goes before the device.
    device: Device,
}

/// What a [`Memory`] holds, and what has passed through it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Bytes held now, with staging and with what waits to be freed.
    pub bytes: u64,
    /// Allocations held now.
    pub allocations: u64,
    /// Allocations made so far.
    pub allocations_made: u64,
    /// Bytes that the CPU has written to buffers and images so far.
    pub bytes_written: u64,
    /// Bytes asked back from the device so far, snapshots included.
    pub bytes_read: u64,
}

impl Memory {
    /// Makes the allocator of `device`, or gives another handle to the one that it has.
    pub fn new(device: &Device) -> Result<Self> {
        let (mut allocators, handle) = (ALLOCATORS.lock(), device.raw().handle());
        allocators.retain(|(_, shared)| shared.strong_count() > 0);
        let same_handle = allocators.iter().filter(|(owner, _)| *owner == handle);
        let mut alive = same_handle.filter_map(|(_, shared)| shared.upgrade());
        if let Some(shared) = alive.find(|shared| shared.device.require_same(device, "").is_ok()) {
            return Ok(Self(shared));
        }
        let heaps = Arc::new(Heaps::new(device)?);
        let shared = Arc::new(MemoryInner {
            transfers: Mutex::default(),
            directory: Mutex::default(),
            uploads: StagingPool::new(device, &heaps, MemoryRole::Upload, 0),
            downloads: StagingPool::new(device, &heaps, MemoryRole::Download, 0),
            samplers: Samplers::new(device),
            bytes_written: AtomicU64::new(0),
            bytes_read: AtomicU64::new(0),
            heaps,
            device: device.clone(),
        });
        allocators.push((handle, Arc::downgrade(&shared)));
        Ok(Self(shared))
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Starts a buffer. The name appears in errors.
    pub fn buffer(&self, name: impl Into<String>) -> BufferBuilder<'_> {
        BufferBuilder::new(self, name.into())
    }

    /// Records the clears and staged writes that are waiting. Call it before passes that use new or rewritten
    /// buffers or images; with nothing waiting, it records nothing.
    pub fn record_transfers(&self, recorder: &Recorder) -> Result<()> {
        self.device().require_same(recorder.device(), "this buffer or instrument")?;
        let mut transfers = self.0.transfers.lock();
        if !transfers.is_empty() {
            transfers.record(recorder);
        }
        Ok(())
    }

    /// The bytes of all the memory that state can be put in, used or not: the device's own, and on an integrated GPU
    /// the system's too. Buffers that together need more cannot fit, leaving aside those of `stream_reads`.
    pub fn state_capacity(&self) -> u64 {
        self.0.heaps.state_capacity()
    }

    /// The counters.
    pub fn usage(&self) -> Usage {
        let MemoryInner { heaps, bytes_written, bytes_read, .. } = &*self.0;
        Usage {
            bytes: heaps.bytes(),
            allocations: heaps.live.load(Relaxed),
            allocations_made: heaps.made.load(Relaxed),
            bytes_written: bytes_written.load(Relaxed),
            bytes_read: bytes_read.load(Relaxed),
        }
    }

    pub(crate) fn block(&self, name: &str, purpose: MemoryRole, bytes: u64) -> Result<Block> {
        Block::new(self.device(), &self.0.heaps, name, purpose, bytes)
    }
}

impl AsRef<Memory> for Memory {
    fn as_ref(&self) -> &Memory {
        self
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Memory").field(self.device()).field(&self.usage()).finish()
    }
}
