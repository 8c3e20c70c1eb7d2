//! Moves a buffer's contents to and from the device in pieces, so that the host never holds all of them.

use std::io::Write;

use field_core::Submit;
use field_frame::Gpu;
use field_memory::Buffer;

use crate::Result;

pub(super) const PIECE_ELEMENTS: usize = 1 << 19;

/// The words of one element.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) on_device: usize,
    /// The same, or without the padding at its end.
    pub(super) in_file: usize,
}

pub(super) fn download(buffer: &Buffer<u32>, row: Row, gpu: &mut Gpu, out: &mut dyn Write) -> Result<()> {
    let mut piece = vec![0; buffer.len().min(PIECE_ELEMENTS * row.on_device)];
    for first in (0..buffer.len()).step_by(piece.len().max(1)) {
        let elements = piece.len().min(buffer.len() - first) / row.on_device;
        buffer.read_into(gpu, first, &mut piece[..elements * row.on_device])?;
        if row.in_file != row.on_device {
            for index in 0..elements {
                let start = index * row.on_device;
                piece.copy_within(start..start + row.in_file, index * row.in_file);
            }
        }
        out.write_all(bytemuck::cast_slice(&piece[..elements * row.in_file]))?;
    }
    Ok(())
}

/// Changes words on their way to the device. It gets the index of the first, which is even.
pub(super) type Amend<'a> = dyn FnMut(usize, &mut [u32]) + 'a;

/// Fills buffers from their start.
pub(super) struct Upload<'a> {
    targets: &'a [Buffer<u32>],
    row: Row,
    gpu: &'a mut Gpu,
    amend: &'a mut Amend<'a>,
    sent: usize,
    waiting: Vec<u32>,
}

impl<'a> Upload<'a> {
    pub(super) fn new(
        targets: &'a [Buffer<u32>],
        row: Row,
        gpu: &'a mut Gpu,
        amend: &'a mut Amend<'a>,
    ) -> Self {
        Self { targets, row, gpu, amend, sent: 0, waiting: Vec::new() }
    }

    /// Takes whole words, which need not be whole elements.
    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<()> {
        let (Row { on_device, in_file }, words) = (self.row, bytemuck::pod_collect_to_vec::<u8, u32>(bytes));
        if on_device == in_file {
            self.waiting.extend_from_slice(&words);
        } else {
            for word in words {
                self.waiting.push(word);
                if (self.sent + self.waiting.len()) % on_device == in_file {
                    self.waiting.resize(self.waiting.len() + on_device - in_file, 0);
                }
            }
        }
        // An address is two words, and is amended whole.
        self.send(self.waiting.len() / 2 * 2)
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.send(self.waiting.len())
    }

    fn send(&mut self, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let words = &mut self.waiting[..count];
        (self.amend)(self.sent, words);
        self.targets.iter().try_for_each(|target| target.write(self.sent, words))?;
        // This frees the staging memory for the next piece.
        let memory = self.gpu.memory().clone();
        self.gpu.submit_and_wait(&mut |recorder| memory.record_transfers(recorder))?;
        self.waiting.drain(..count);
        self.sent += count;
        Ok(())
    }
}
