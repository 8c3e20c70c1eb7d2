//! A scene's buffers on the device.

use std::io::Write;

use ash::vk;
use field_checkpoint::{CheckpointFile, CheckpointWriter, ItemType};
use field_core::{Diagnostic, Recorder, Work};
use field_frame::Gpu;
use field_memory::{Buffer, Policy};

use super::halves::Halves;
use super::transfer::{Amend, PIECE_BYTES, Upload, download};
use crate::file::{BufferSpec, Element};
use crate::plan::addresses::Relocation;
use crate::plan::{Packing, buffer_fact, size_text};
use crate::{Error, Outline, Result};

pub(super) struct SceneBuffer {
    pub(super) halves: Halves<Buffer<u8>>,
    packing: Packing,
}

/// Allocates every buffer, filled with zeros, once they and the images are known to fit. `shared` may give one to use in its place.
pub(super) fn allocate<'a>(
    outline: &Outline,
    gpu: &Gpu,
    shared: impl Fn(usize) -> Option<&'a SceneBuffer>,
) -> Result<Vec<SceneBuffer>> {
    check_room(outline, gpu)?;
    let allocate = |(index, (spec, packing)): (usize, (&BufferSpec, &Packing))| {
        let make = || gpu.buffer(&spec.name).zeroed(spec.policy, packing.bytes(spec.count) as usize);
        let halves = match shared(index) {
            Some(old) => old.halves.share(),
            None => Halves::new(spec.ping_pong, make).map_err(|error| spec.place.blame(error))?,
        };
        Ok(SceneBuffer { halves, packing: packing.clone() })
    };
    outline.buffers().iter().zip(&outline.packings).enumerate().map(allocate).collect()
}

fn check_room(outline: &Outline, gpu: &Gpu) -> Result<()> {
    let (room, mut total) = (gpu.memory().state_capacity(), 0_u64);
    let (device, largest) = (&gpu.device().properties().name, gpu.device().properties().max_buffer_bytes);
    let mut take = |bytes: u64, ping_pong: bool, name: &str, kinds: &str| {
        total = total.saturating_add(bytes.saturating_mul(1 + u64::from(ping_pong)));
        let [needed, has] = [total, room].map(size_text);
        (total > room).then(|| format!("the {kinds} are too large: with `{name}` they need {needed}, and {device} has {has} of memory"))
    };
    for (spec, packing) in outline.buffers().iter().zip(&outline.packings) {
        let (name, bytes) = (&spec.name, packing.bytes(spec.count));
        if bytes > largest {
            return Err(spec.place.error(format_args!(
                "the buffer `{name}` is too large: it needs {}, and the limit for one buffer on {device} is {}",
                size_text(bytes),
                size_text(largest)
            )));
        } else if spec.policy != Policy::StreamReads
            && let Some(why) = take(bytes, spec.ping_pong, name, "buffers")
        {
            return Err(spec.place.error(why));
        }
    }
    let mut images = outline.images().iter();
    images
        .find_map(|it| Some(it.place.error(take(it.bytes(), it.ping_pong, &it.name, "buffers and images")?)))
        .map_or(Ok(()), Err)
}

impl SceneBuffer {
    /// Fills both halves from their first element with what `read` gives, which has no padding.
    pub(super) fn fill<T>(
        &self,
        gpu: &mut Gpu,
        read: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<T>,
    ) -> Result<T> {
        let head = self.head_of(self.halves.newest(), gpu)?;
        let mut upload = Upload::new(self.halves.distinct(), &self.packing, head, gpu);
        let outcome = read(&mut |piece| upload.push(piece))?;
        upload.finish().map(|()| outcome)
    }

    fn head_of(&self, half: &Buffer<u8>, gpu: &mut Gpu) -> Result<Vec<u8>> {
        Ok(if self.packing.head == 0 { Vec::new() } else { half.read(gpu, ..self.packing.head)? })
    }

    /// Takes the contents of a buffer of the same type and count, by way of the host, which moves the addresses in them.
    /// It fails at an address that cannot be moved.
    pub(super) fn copy_from<'a>(
        &self,
        (name, old): (&str, &Self),
        gpu: &mut Gpu,
        relocation: impl Fn() -> Relocation<'a>,
    ) -> Result<()> {
        for (half, old_half) in self.halves.continuing(&old.halves) {
            let (mut bytes, mut relocation) = (Vec::new(), relocation());
            // A shader may use the padding through another type, so it is kept where it can be.
            let plain = Packing::padded(1, 1);
            let [from, to] =
                if old.packing == self.packing { [&plain; 2] } else { [&old.packing, &self.packing] };
            download(old_half, from, gpu, &mut bytes)?;
            let mut head = if from.head > 0 { old.head_of(old_half, gpu)? } else { Vec::new() };
            head.resize(to.head, 0);
            let has_work = relocation.has_work();
            let mut amend = |first, words: &mut [u32]| relocation.amend(first, words);
            let mut upload = Upload::new(std::slice::from_ref(half), to, head, gpu);
            if has_work {
                upload = upload.amending(&mut amend);
            }
            upload.push(&bytes)?;
            upload.finish()?;
            refuse_stale(name, &relocation)?;
        }
        Ok(())
    }

    /// Fails if it holds an address that leads to where a buffer no longer is.
    pub(super) fn check_addresses<'a>(
        &self,
        name: &str,
        gpu: &mut Gpu,
        relocation: impl Fn() -> Relocation<'a>,
    ) -> Result<()> {
        for half in self.halves.distinct() {
            let mut relocation = relocation();
            for first in (0..half.len()).step_by(PIECE_BYTES) {
                let piece = half.read(gpu, first..half.len().min(first + PIECE_BYTES))?;
                relocation.amend(first / size_of::<u32>(), &mut bytemuck::pod_collect_to_vec(&piece));
            }
            refuse_stale(name, &relocation)?;
        }
        Ok(())
    }

    /// Copies one half over the other.
    pub(super) fn record_mirror(&self, from_previous: bool, recorder: &Recorder) {
        if let Some((from, to)) = self.halves.to_mirror(from_previous) {
            record_copy(from, to, recorder);
        }
    }

    /// The elements of the newest half, without padding.
    pub(super) fn write_newest(&self, gpu: &mut Gpu, out: &mut dyn Write) -> Result<()> {
        download(self.halves.newest(), &self.packing, gpu, out)
    }

    /// The same into a slice of their size, which saves a copy where there is no padding.
    pub(super) fn read_newest(&self, gpu: &mut Gpu, mut out: &mut [u8]) -> Result<()> {
        if self.packing.is_plain() {
            Ok(self.halves.newest().read_into(gpu, self.packing.head, out)?)
        } else {
            self.write_newest(gpu, &mut out)
        }
    }

    /// How a checkpoint holds it. Numbers keep their padding, which a shader may use through another type.
    fn in_checkpoint(&self, spec: &BufferSpec) -> (ItemType, Vec<u64>, Packing) {
        let Some(numbers) = spec.element.numbers() else {
            return (spec.item_type(), spec.shape(), self.packing.clone());
        };
        let (stride, mut packing) =
            (self.packing.stride, Packing::padded(self.packing.stride, self.packing.stride));
        packing.head = self.packing.head;
        let lanes = Some((stride / numbers.scalar.size()) as u64).filter(|&lanes| lanes > 1);
        (spec.item_type(), [spec.count].into_iter().chain(lanes).collect(), packing)
    }

    pub(super) fn save_half(
        &self,
        spec: &BufferSpec,
        (name, half): (&str, &Buffer<u8>),
        to: &mut CheckpointWriter<'_>,
        gpu: &mut Gpu,
    ) -> Result<()> {
        let ((ty, shape, packing), out) = (self.in_checkpoint(spec), to.entry(name)?);
        ty.write_npy_header(out, &shape)?;
        download(half, &packing, gpu, out)?;
        if packing.head > 0 {
            to.bytes(&head_key(name), self.head_of(half, gpu)?)?;
        }
        Ok(())
    }

    pub(super) fn restore_half(
        &self,
        spec: &BufferSpec,
        (name, half): (&str, &Buffer<u8>),
        checkpoint: &mut CheckpointFile,
        gpu: &mut Gpu,
        amend: Option<&mut Amend<'_>>,
    ) -> Result<Option<Diagnostic>> {
        let ((ty, wanted, packing), stored) = (self.in_checkpoint(spec), checkpoint.shape(name)?);
        let stored_type = checkpoint.layout(name).ok().map(|(scalar, _)| ItemType::Number(scalar));
        // In the same buffer, numbers of another type come from an edit with NumPy, and are converted.
        let is_same_buffer = checkpoint.identity().get(&buffer_fact(&spec.name)) == Some(&spec.description());
        if stored != wanted || (stored_type.as_ref().is_some_and(|its| *its != ty) && !is_same_buffer) {
            let stored_type = stored_type.map_or("records".into(), |its| its.to_string());
            return Err(spec.place.error(format_args!(
                "`{name}` is {stored_type} {stored:?} in the checkpoint, but {ty} {wanted:?} here"
            )));
        }
        let head = if packing.head > 0 { checkpoint.bytes(&head_key(name))? } else { Vec::new() };
        if head.len() != packing.head {
            let (then, now) = (head.len(), packing.head);
            return Err(Error::invalid(format_args!(
                "`{name}` has {then} bytes before its array in the checkpoint, but {now} here"
            )));
        }

        let mut upload = Upload::new(std::slice::from_ref(half), &packing, head, gpu);
        let mut amend = amend.map(|amend| |first, words: &mut [u32]| amend(first, words));
        if let Some(amend) = &mut amend {
            upload = upload.amending(amend);
        }
        let underflow = match &spec.element {
            Element::Struct { fields, .. } => {
                checkpoint.read_records(name, fields, |piece| upload.push(piece))
            }
            _ => checkpoint.read_in_pieces(name, spec.lane(), |piece| upload.push(piece)),
        }?;
        upload.finish()?;
        Ok(underflow
            .map(|underflow| Diagnostic::warning(format_args!("the checkpoint's `{name}` {underflow}"))))
    }
}

pub(super) fn record_copy(from: &Buffer<u8>, to: &Buffer<u8>, recorder: &Recorder) {
    if !from.is_empty() {
        assert!(from.raw() != to.raw() && from.bytes() == to.bytes());
        let whole = [vk::BufferCopy::default().size(from.bytes())];
        recorder.barrier(Work::Transfer);
        // SAFETY: the recorder is recording, and the buffers are freed only after this submission has finished.
        // They are distinct and of one size.
        unsafe { recorder.device().raw().cmd_copy_buffer(recorder.commands(), from.raw(), to.raw(), &whole) };
    }
}

fn refuse_stale(name: &str, relocation: &Relocation<'_>) -> Result<()> {
    let Some((offset, Some(target))) = relocation.stale else { return Ok(()) };
    Err(Error::invalid(format_args!(
        "at byte {offset}, `{name}` holds an address within `{target}`, which this change would leave leading nowhere; \
         undo the change, or start the run again"
    )))
}

/// Of the members that a block has before its array of structs.
fn head_key(half: &str) -> String {
    format!("heads/{half}")
}
