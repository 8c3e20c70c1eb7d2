//! Moves a buffer's contents to and from the device in pieces, so that the host never holds all of them.

use std::io::Write;

use field_core::Submit;
use field_frame::Gpu;
use field_memory::Buffer;

use crate::Result;
use crate::plan::Packing;

/// About what the host holds at a time.
pub(super) const PIECE_BYTES: usize = 8 << 20;

/// Writes the elements as a file holds them.
pub(super) fn download(
    buffer: &Buffer<u8>,
    packing: &Packing,
    gpu: &mut Gpu,
    out: &mut dyn Write,
) -> Result<()> {
    let most = (PIECE_BYTES / packing.stride).max(1) * packing.stride;
    let (mut piece, mut packed) = (vec![0; most.min(buffer.len())], Vec::new());
    for first in (packing.head..buffer.len()).step_by(most) {
        let piece = &mut piece[..most.min(buffer.len() - first)];
        buffer.read_into(gpu, first, piece)?;
        if packing.is_plain() {
            out.write_all(piece)?;
        } else {
            packed.clear();
            packing.gather(piece, &mut packed);
            out.write_all(&packed)?;
        }
    }
    Ok(())
}

/// Changes words on their way to the device. It gets the index of the first, which is even.
pub(super) type Amend<'a> = dyn FnMut(usize, &mut [u32]) + 'a;

/// Fills buffers from their start.
pub(super) struct Upload<'a> {
    targets: &'a [Buffer<u8>],
    packing: &'a Packing,
    gpu: &'a mut Gpu,
    amend: Option<&'a mut Amend<'a>>,
    sent: usize,
    /// The start of an element, as a file holds it.
    unfinished: Vec<u8>,
    waiting: Vec<u8>,
}

impl<'a> Upload<'a> {
    /// `head` is what lies before the elements.
    pub(super) fn new(
        targets: &'a [Buffer<u8>],
        packing: &'a Packing,
        head: Vec<u8>,
        gpu: &'a mut Gpu,
    ) -> Self {
        Self { targets, packing, gpu, amend: None, sent: 0, unfinished: Vec::new(), waiting: head }
    }

    pub(super) fn amending(self, amend: &'a mut Amend<'a>) -> Self {
        Self { amend: Some(amend), ..self }
    }

    /// Takes a file's bytes, which need not be whole elements.
    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<()> {
        for piece in bytes.chunks(PIECE_BYTES) {
            if self.packing.is_plain() {
                self.waiting.extend_from_slice(piece);
            } else {
                self.unfinished.extend_from_slice(piece);
                self.packing.spread(&self.unfinished, &mut self.waiting);
                self.unfinished.drain(..self.unfinished.len() / self.packing.size() * self.packing.size());
            }
            // An address is amended whole.
            self.send(self.waiting.len() / size_of::<u64>() * size_of::<u64>())?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.send(self.waiting.len())
    }

    fn send(&mut self, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let bytes = &mut self.waiting[..count];
        if let Some(amend) = &mut self.amend {
            let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
            amend(self.sent / size_of::<u32>(), &mut words);
            bytes.copy_from_slice(&bytemuck::cast_slice(&words)[..count]);
        }
        self.targets.iter().try_for_each(|target| target.write(self.sent, bytes))?;
        flush(self.gpu)?;
        self.waiting.drain(..count);
        self.sent += count;
        Ok(())
    }
}

/// Carries out the waiting writes, which frees their staging memory for the next piece.
pub(super) fn flush(gpu: &mut Gpu) -> Result<()> {
    let memory = gpu.memory().clone();
    Ok(gpu.submit_and_wait(&mut |recorder| memory.record_transfers(recorder))?)
}
