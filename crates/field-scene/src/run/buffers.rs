//! A scene's buffers on the device.

use std::io::Write;

use ash::vk;
use field_checkpoint::{CheckpointFile, write_npy_header};
use field_core::{Diagnostic, Recorder, Work};
use field_frame::Gpu;
use field_memory::{Buffer, Policy};
use field_pingpong::PingPong;
use field_push::{BufferRef, Type};

use super::transfer::{Amend, PIECE_ELEMENTS, Row, Upload, download};
use crate::file::{BufferSpec, LANE_SIZE};
use crate::plan::{Buffers, Half, buffer_fact, size_text, sole_array};
use crate::{Outline, Result};

pub(super) struct SceneBuffer {
    /// The same buffer twice, unless it is a ping-pong.
    halves: PingPong<Buffer<u32>>,
    /// Words from one element to the next.
    stride: usize,
}

/// Allocates every buffer, filled with zeros, once all are known to fit.
pub(super) fn allocate(outline: &Outline, gpu: &Gpu) -> Result<Vec<SceneBuffer>> {
    let (specs, strides) = (outline.buffers(), &outline.strides);
    check_room(specs, strides, gpu)?;
    let allocate = |(spec, &stride): (&BufferSpec, &u32)| {
        let stride = stride as usize / LANE_SIZE;
        let make = || gpu.buffer(&spec.name).zeroed(spec.policy, spec.count as usize * stride);
        let halves = if spec.ping_pong {
            PingPong::try_from_fn(make)
        } else {
            make().map(|only| PingPong::from_fn(|| only.clone()))
        };
        Ok(SceneBuffer { halves: halves.map_err(|error| spec.place.blame(error))?, stride })
    };
    specs.iter().zip(strides).map(allocate).collect()
}

fn check_room(specs: &[BufferSpec], strides: &[u32], gpu: &Gpu) -> Result<()> {
    let (device, mut total) = (gpu.device(), 0_u64);
    let room = gpu.memory().state_capacity();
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

impl SceneBuffer {
    /// Each buffer once.
    fn distinct(&self) -> &[Buffer<u32>] {
        let halves = self.halves.halves();
        &halves[..if halves[0].raw() == halves[1].raw() { 1 } else { 2 }]
    }

    /// Writes `init` over the first elements of both halves. It may return a warning.
    pub(super) fn write_initial(&self, spec: &BufferSpec, gpu: &mut Gpu) -> Result<Option<Diagnostic>> {
        let unchanged = &mut |_, _: &mut [u32]| {};
        let mut upload = Upload::new(self.distinct(), self.row(spec.element.lanes), gpu, unchanged);
        let warning = spec.read_init(|piece| upload.push(piece))?;
        upload.finish().map(|()| warning)
    }

    /// Writes elements without padding over both halves.
    pub(super) fn fill(&self, spec: &BufferSpec, gpu: &mut Gpu, bytes: &[u8]) -> Result<()> {
        let unchanged = &mut |_, _: &mut [u32]| {};
        let mut upload = Upload::new(self.distinct(), self.row(spec.element.lanes), gpu, unchanged);
        bytes.chunks(PIECE_ELEMENTS * spec.element.size()).try_for_each(|piece| upload.push(piece))?;
        upload.finish()
    }

    fn row(&self, in_file: usize) -> Row {
        Row { on_device: self.stride, in_file }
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

    /// The elements of the newest half, without padding.
    pub(super) fn write_newest(&self, spec: &BufferSpec, gpu: &mut Gpu, out: &mut dyn Write) -> Result<()> {
        download(self.halves.newest_after(gpu.steps()), self.row(spec.element.lanes), gpu, out)
    }

    pub(super) fn write_newest_npy(
        &self,
        spec: &BufferSpec,
        gpu: &mut Gpu,
        out: &mut dyn Write,
    ) -> Result<()> {
        write_npy_header(out, spec.element.scalar, &shape(spec, spec.element.lanes))?;
        self.write_newest(spec, gpu, out)
    }

    /// Each half's name in a checkpoint. A step need not write every element, so the older half matters too.
    pub(super) fn named_halves(
        &self,
        spec: &BufferSpec,
        steps: u64,
    ) -> impl Iterator<Item = (String, &Buffer<u32>)> {
        let older =
            spec.ping_pong.then(|| (format!("{}.previous", spec.name), self.halves.written_at(steps)));
        std::iter::once((spec.name.clone(), self.halves.newest_after(steps))).chain(older)
    }

    /// One half as a checkpoint's entry, with its padding.
    pub(super) fn write_half(
        &self,
        spec: &BufferSpec,
        half: &Buffer<u32>,
        gpu: &mut Gpu,
        out: &mut dyn Write,
    ) -> Result<()> {
        write_npy_header(out, spec.element.scalar, &shape(spec, self.stride))?;
        download(half, self.row(self.stride), gpu, out)
    }

    pub(super) fn restore_half(
        &self,
        spec: &BufferSpec,
        (name, half): (&str, &Buffer<u32>),
        checkpoint: &mut CheckpointFile,
        gpu: &mut Gpu,
        amend: &mut Amend<'_>,
    ) -> Result<Option<Diagnostic>> {
        let ((scalar, stored), wanted) = (checkpoint.layout(name)?, shape(spec, self.stride));
        // In the same buffer, numbers of another type come from an edit with NumPy, and are converted.
        let is_same_buffer = checkpoint.identity().get(&buffer_fact(&spec.name)) == Some(&spec.description());
        if stored != wanted || (scalar != spec.element.scalar && !is_same_buffer) {
            return Err(spec.place.error(format_args!(
                "`{name}` is {scalar} {stored:?} in the checkpoint, but {} {wanted:?} here",
                spec.element.scalar
            )));
        }
        let amend = &mut |first, words: &mut [u32]| amend(first, words);
        let mut upload = Upload::new(std::slice::from_ref(half), self.row(self.stride), gpu, amend);
        let underflow = checkpoint.read_in_pieces(name, spec.element.scalar, |piece| upload.push(piece))?;
        upload.finish()?;
        Ok(underflow
            .map(|underflow| Diagnostic::warning(format_args!("the checkpoint's `{name}` {underflow}"))))
    }
}

fn shape(spec: &BufferSpec, lanes: usize) -> Vec<u64> {
    if lanes == 1 { vec![spec.count] } else { vec![spec.count, lanes as u64] }
}

impl Buffers for Vec<SceneBuffer> {
    fn at(&self, half: Half, step: u64, seen_as: &Type) -> BufferRef {
        let buffer = BufferRef::from(self[half.buffer].half(half.previous, step));
        // The plan has judged this view. Naming its stride makes a reloaded shader keep to it.
        match sole_array(seen_as) {
            Some((_, stride)) => buffer.with_stride(stride),
            None => buffer,
        }
    }
}
