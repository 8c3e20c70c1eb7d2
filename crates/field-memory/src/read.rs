//! Blocking and asynchronous reads. Both only ever read host-cached memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use bytemuck::Pod;
use field_core::{Device, Error, Recorder, Result, Submit, Work};

use crate::buffer::BufferInner;
use crate::staging::{CHUNK_BYTES, Staging};
use crate::{Buffer, Memory};

/// A read that is on its way: the elements as they were where it was recorded.
#[must_use]
pub struct Readback<T> {
    pieces: Vec<Staging>,
    /// Of each but the last.
    piece_bytes: usize,
    bytes: usize,
    tick: u64,
    step: u64,
    device: Device,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Buffer<T> {
    /// Waits for all submitted work, and returns a range of elements.
    pub fn read(&self, queue: &mut (impl Submit + ?Sized), range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        let Range { start, end } = self.byte_range(range)?;
        let mut elements = zeroed((end - start) as usize)?;
        self.read_into(queue, start as usize / size_of::<T>(), &mut elements)?;
        Ok(elements)
    }

    /// Waits for all submitted work, and fills `out` from element `first` on.
    pub fn read_into(&self, queue: &mut (impl Submit + ?Sized), first: usize, out: &mut [T]) -> Result<()> {
        let start = self.byte_range(first..first.saturating_add(out.len()))?.start;
        let (BufferInner { block, memory, .. }, out) = (&*self.0, bytemuck::cast_slice_mut(out));
        if block.is_mapped() && block.placement.flags.contains(vk::MemoryPropertyFlags::HOST_CACHED) {
            record_and_wait(queue, |recorder| memory.record_transfers(recorder))?;
            // SAFETY: the buffer's first contents have landed, the device is idle, and writers need `if_idle` too.
            if let Some(loaded) = memory.device().if_idle(|| unsafe { block.load(start, out) }) {
                memory.0.bytes_read.fetch_add(out.len() as u64, Relaxed);
                return memory.device().check().and(loaded);
            }
        }
        for (start, chunk) in (start..).step_by(CHUNK_BYTES).zip(out.chunks_mut(CHUNK_BYTES)) {
            let range = start..start + chunk.len() as u64;
            record_and_wait(queue, |recorder| self.record_read(recorder, range.clone()))?.copy_out(chunk)?;
        }
        Ok(())
    }

    /// Records a copy of a range of elements, tagged with the recorder's step. It never waits.
    pub fn read_async(&self, recorder: &Recorder, range: impl RangeBounds<usize>) -> Result<Readback<T>> {
        self.record_read(recorder, self.byte_range(range)?)
    }

    fn record_read(&self, recorder: &Recorder, range: Range<u64>) -> Result<Readback<T>> {
        let BufferInner { name, block, downloads, memory, .. } = &*self.0;
        memory.record_transfers(recorder)?;
        recorder.barrier(Work::Transfer);
        let pieces = range.clone().step_by(CHUNK_BYTES).map(|start| {
            let region =
                vk::BufferCopy::default().src_offset(start).size((range.end - start).min(CHUNK_BYTES as u64));
            let mut staging = downloads.take(name, region.size as usize)?;
            staging.last_tick = recorder.tick();
            // SAFETY: the recorder is this device's and is recording, and the region fits both buffers.
            unsafe {
                memory.device().raw().cmd_copy_buffer(
                    recorder.commands(),
                    block.raw,
                    staging.block().raw,
                    &[region],
                )
            };
            Ok(staging)
        });
        let pieces = pieces.collect::<Result<_>>()?;
        Ok(Readback::new(memory, recorder, pieces, CHUNK_BYTES, (range.end - range.start) as usize))
    }
}

impl<T: Pod> Readback<T> {
    /// For copies into these pieces that have just been recorded.
    pub(crate) fn new(
        memory: &Memory,
        recorder: &Recorder,
        pieces: Vec<Staging>,
        piece_bytes: usize,
        bytes: usize,
    ) -> Self {
        memory.0.bytes_read.fetch_add(bytes as u64, Relaxed);
        let (tick, step, device) = (recorder.tick(), recorder.step(), memory.device().clone());
        Self { pieces, piece_bytes, bytes, tick, step, device, element: PhantomData }
    }

    /// The step that was being recorded.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The number of elements that were asked for.
    pub fn len(&self) -> usize {
        self.bytes / size_of::<T>()
    }

    /// Whether no elements were asked for.
    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// The elements if they have arrived, without waiting. It fails if the device did first.
    ///
    /// A large new `Vec` costs several times the copy, so prefer [`poll_into`](Self::poll_into) for those.
    pub fn poll(&self) -> Result<Option<Vec<T>>> {
        self.has_arrived()?.then(|| self.to_vec()).transpose()
    }

    /// Fills `out` if the elements have arrived, and says whether they had. It never waits for the device.
    ///
    /// `out` must have exactly [`len`](Self::len) elements. Until they arrive it is left as it is.
    pub fn poll_into(&self, out: &mut [T]) -> Result<bool> {
        self.check_room(out)?;
        let has_arrived = self.has_arrived()?;
        if has_arrived {
            self.copy_out(bytemuck::cast_slice_mut(out))?;
        }
        Ok(has_arrived)
    }

    /// Waits for the elements.
    pub fn wait(self, queue: &mut (impl Submit + ?Sized)) -> Result<Vec<T>> {
        self.wait_for_arrival(queue)?;
        self.to_vec()
    }

    /// Waits for the elements, and fills `out`, which must have exactly [`len`](Self::len) of them.
    pub fn wait_into(&self, queue: &mut (impl Submit + ?Sized), out: &mut [T]) -> Result<()> {
        self.check_room(out)?;
        self.wait_for_arrival(queue)?;
        self.copy_out(bytemuck::cast_slice_mut(out))
    }

    fn has_arrived(&self) -> Result<bool> {
        Ok(self.device.finished_tick() >= self.tick || self.device.poll()? >= self.tick)
    }

    fn wait_for_arrival(&self, queue: &mut (impl Submit + ?Sized)) -> Result<()> {
        if self.has_arrived()? {
            return Ok(());
        }
        record_and_wait(queue, |recorder| self.device.require_same(recorder.device(), "this read"))
    }

    fn check_room(&self, out: &[T]) -> Result<()> {
        if out.len() == self.len() {
            return Ok(());
        }
        Err(Error::Invalid(format!("a read of {} elements cannot fill a slice of {}", self.len(), out.len())))
    }

    fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = zeroed(self.bytes)?;
        self.copy_out(bytemuck::cast_slice_mut(&mut elements))?;
        Ok(elements)
    }

    pub(crate) fn copy_out(&self, out: &mut [u8]) -> Result<()> {
        if self.device.finished_tick() < self.tick {
            return Err(did_not_wait());
        }
        for (staging, chunk) in self.pieces.iter().zip(out.chunks_mut(self.piece_bytes)) {
            // SAFETY: the copy into it has finished, and it is on loan to us alone.
            unsafe { staging.block().load(0, chunk) }?;
        }
        Ok(())
    }
}

impl<T> fmt::Debug for Readback<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Readback")
            .field("step", &self.step)
            .field("bytes", &self.bytes)
            .finish_non_exhaustive()
    }
}

/// Submits, waits, and checks that it really happened: `Submit` is a safe trait.
pub fn record_and_wait<R>(
    queue: &mut (impl Submit + ?Sized),
    mut record: impl FnMut(&Recorder) -> Result<R>,
) -> Result<R> {
    let mut recorded = None;
    queue.submit_and_wait(&mut |recorder| {
        recorded = Some((record(recorder)?, recorder.device().clone(), recorder.tick()));
        Ok(())
    })?;
    let (value, device, tick) = recorded.ok_or_else(did_not_wait)?;
    device.check()?;
    if device.finished_tick() < tick { Err(did_not_wait()) } else { Ok(value) }
}

fn did_not_wait() -> Error {
    Error::Invalid("`Submit::submit_and_wait` returned without calling `Device::finish` for its tick".into())
}

pub(crate) fn zeroed<T: Pod>(bytes: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(bytes / size_of::<T>())
        .map_err(|()| Error::OutOfMemory(format!("the host has no room for a read of {bytes} bytes")))
}
