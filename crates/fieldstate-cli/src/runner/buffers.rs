//! A scene's buffers on the device.

use anyhow::Result;
use ash::vk;
use field_checkpoint::{Array, Checkpoint};
use field_core::{Recorder, Submit, Work};
use field_frame::Gpu;
use field_memory::{Buffer, Policy};
use field_pingpong::PingPong;
use field_push::{BufferRef, Type};

use super::binding::{Buffers, Half};
use super::stride::sole_array;
use crate::scene::{BufferSpec, LANE_SIZE};

pub(super) struct Stored {
    /// The same buffer twice, unless it is a ping-pong.
    halves: PingPong<Buffer<u32>>,
    /// Words from one element to the next.
    stride: usize,
}

/// Allocates every buffer, filled with zeros, once all are known to fit. `strides` are in bytes.
pub(super) fn allocate(specs: &[BufferSpec], strides: &[u32], gpu: &Gpu) -> Result<Vec<Stored>> {
    check_room(specs, strides, gpu)?;
    let allocate = |(spec, &stride): (&BufferSpec, &u32)| {
        let stride = stride as usize / LANE_SIZE;
        let make = || gpu.buffer(&spec.name).zeroed(spec.policy, spec.count as usize * stride);
        let halves = if spec.ping_pong {
            PingPong::try_from_fn(make)
        } else {
            make().map(|only| PingPong::from_fn(|| only.clone()))
        };
        Ok(Stored { halves: halves.map_err(|error| spec.place.error(error))?, stride })
    };
    specs.iter().zip(strides).map(allocate).collect()
}

fn check_room(specs: &[BufferSpec], strides: &[u32], gpu: &Gpu) -> Result<()> {
    let (device, mut total) = (gpu.device(), 0_u64);
    // SAFETY: the physical device belongs to this instance.
    let memory = unsafe { device.instance().get_physical_device_memory_properties(device.physical()) };
    let heaps = memory.memory_heaps_as_slice().iter();
    let own_heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    let room: u64 = own_heaps.map(|heap| heap.size).sum();
    let (device, largest) = (&device.properties().name, device.properties().max_buffer_bytes);
    for (spec, &stride) in specs.iter().zip(strides) {
        let (name, bytes) = (&spec.name, spec.count.saturating_mul(stride.into()));
        if bytes > largest {
            return Err(spec.place.error(format_args!(
                "the buffer `{name}` is too large: it needs {}, and the limit for one buffer on {device} is {}",
                size_text(bytes),
                size_text(largest)
            )));
        } else if spec.policy != Policy::StreamReads {
            total = total.saturating_add(bytes.saturating_mul(if spec.ping_pong { 2 } else { 1 }));
        }
        if total > room {
            return Err(spec.place.error(format_args!(
                "the buffers are too large: with `{name}` they need {}, and {device} has {} of memory",
                size_text(total),
                size_text(room)
            )));
        }
    }
    Ok(())
}

pub(super) fn size_text(bytes: u64) -> String {
    format!("{bytes} bytes ({:.1} GiB)", bytes as f64 / f64::from(1 << 30))
}

impl Stored {
    /// Each buffer once.
    fn distinct(&self) -> &[Buffer<u32>] {
        let halves = self.halves.halves();
        &halves[..if halves[0].raw() == halves[1].raw() { 1 } else { 2 }]
    }

    /// Writes `init` over the first elements of both halves.
    pub(super) fn write_initial(&self, spec: &BufferSpec) -> Result<()> {
        let mut bytes = spec.initial_bytes()?;
        if self.stride != spec.element.lanes {
            let mut padded = vec![0; bytes.len() / spec.element.lanes * self.stride];
            for (from, to) in
                bytes.chunks_exact(spec.element.size()).zip(padded.chunks_exact_mut(self.stride * LANE_SIZE))
            {
                to[..from.len()].copy_from_slice(from);
            }
            bytes = padded;
        }
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(&bytes);
        for half in self.distinct().iter().filter(|_| !words.is_empty()) {
            half.write(0, &words).map_err(|error| spec.place.error(error))?;
        }
        Ok(())
    }

    pub(super) fn record_clear(&self, recorder: &Recorder) {
        for half in self.distinct().iter().filter(|half| !half.is_empty()) {
            recorder.barrier(Work::Transfer);
            // SAFETY: the recorder is recording, and the buffer is freed only after this submission has finished.
            unsafe {
                recorder.device().raw().cmd_fill_buffer(recorder.commands(), half.raw(), 0, half.bytes(), 0)
            };
        }
    }

    /// Copies one half, as step 0 names it, over the other.
    pub(super) fn record_mirror(&self, from_previous: bool, recorder: &Recorder) {
        let (from, to) = (self.half(from_previous, 0), self.half(!from_previous, 0));
        if self.distinct().len() == 2 && !from.is_empty() {
            let whole = [vk::BufferCopy::default().size(from.bytes())];
            recorder.barrier(Work::Transfer);
            // SAFETY: as in `record_clear`; the halves are distinct and of one size.
            unsafe {
                recorder.device().raw().cmd_copy_buffer(recorder.commands(), from.raw(), to.raw(), &whole)
            };
        }
    }

    pub(super) fn half(&self, previous: bool, step: u64) -> &Buffer<u32> {
        if previous { self.halves.read_at(step) } else { self.halves.written_at(step) }
    }

    /// The newest half, without padding.
    pub(super) fn read(&self, spec: &BufferSpec, gpu: &mut Gpu) -> Result<Array> {
        let mut bytes = read_bytes(self.halves.newest_after(gpu.steps()), gpu)?;
        if self.stride != spec.element.lanes {
            let size = spec.element.size();
            for index in 0..spec.count as usize {
                let start = index * self.stride * LANE_SIZE;
                bytes.copy_within(start..start + size, index * size);
            }
            bytes.truncate(spec.count as usize * size);
        }
        array(spec, spec.element.lanes, bytes)
    }

    /// Each half's name in a checkpoint. A step need not write every element, so the older half matters too.
    fn named_halves(&self, spec: &BufferSpec, steps: u64) -> impl Iterator<Item = (String, &Buffer<u32>)> {
        let older =
            spec.ping_pong.then(|| (format!("{}.previous", spec.name), self.halves.written_at(steps)));
        std::iter::once((spec.name.clone(), self.halves.newest_after(steps))).chain(older)
    }

    pub(super) fn capture(
        &self,
        spec: &BufferSpec,
        checkpoint: &mut Checkpoint,
        gpu: &mut Gpu,
    ) -> Result<()> {
        for (name, half) in self.named_halves(spec, checkpoint.step()) {
            checkpoint.set_array(&name, array(spec, self.stride, read_bytes(half, gpu)?)?);
        }
        Ok(())
    }

    pub(super) fn restore(&self, spec: &BufferSpec, checkpoint: &Checkpoint) -> Result<()> {
        for (name, half) in self.named_halves(spec, checkpoint.step()) {
            let (stored, wanted) = (checkpoint.array(&name)?, shape(spec, self.stride));
            if (stored.scalar(), stored.shape()) != (spec.element.scalar, &wanted[..]) {
                return Err(spec.place.error(format_args!(
                    "`{name}` is {} {:?} in the checkpoint, but {} {wanted:?} here",
                    stored.scalar(),
                    stored.shape(),
                    spec.element.scalar
                )));
            }
            checkpoint.restore(&name, half)?;
        }
        Ok(())
    }
}

fn read_bytes(buffer: &Buffer<u32>, gpu: &mut impl Submit) -> Result<Vec<u8>> {
    Ok(bytemuck::cast_slice(&buffer.read(gpu, ..)?).to_vec())
}

fn shape(spec: &BufferSpec, lanes: usize) -> Vec<u64> {
    if lanes == 1 { vec![spec.count] } else { vec![spec.count, lanes as u64] }
}

fn array(spec: &BufferSpec, lanes: usize, bytes: Vec<u8>) -> Result<Array> {
    Ok(Array::new(spec.element.scalar, &shape(spec, lanes), bytes)?)
}

impl Buffers for Vec<Stored> {
    fn at(&self, half: Half, step: u64, seen_as: &Type) -> BufferRef {
        let buffer = BufferRef::from(self[half.buffer].half(half.previous, step));
        // The plan has judged this view. Naming its stride makes a reloaded shader keep to it.
        match sole_array(seen_as) {
            Some((_, stride)) => buffer.with_stride(stride),
            None => buffer,
        }
    }
}
