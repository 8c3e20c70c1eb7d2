//! The memory in which a dispatch notes who touched each cell last; see `dispatch.comp`.

use ash::vk::Handle;
use field_core::{Recorder, Result, Work};
use field_memory::{Buffer, Memory};

use crate::plan::{RacePlan, SMALLEST_CELL, Space, TEXEL_CELL, Touch};
use crate::{GuardedImage, GuardedPass};

/// The low bits of a shadow's address are left for the size of a cell.
const ALIGNMENT_WORDS: u64 = 64;
/// Workgroups all run the same code, so past this many words of shadow the rest have none for their shared memory.
const MOST_SHARED_WORDS: u64 = 1 << 22;
const BYTES_IN_REACH: u64 = 1 << 32;

/// Where a source's buffer starts, and its bytes from there on.
pub(crate) type Range = (u64, u64);

/// An image has no address, so its view stands in, with a bit that no address has. One that is too large for an offset
/// of 32 bits gets no shadow.
pub(crate) fn range_of(image: &GuardedImage) -> Range {
    let bytes =
        image.size.iter().fold(TEXEL_CELL.into(), |bytes: u64, &side| bytes.saturating_mul(side.into()));
    (image.view.as_raw() | (1 << 63), if bytes <= BYTES_IN_REACH { bytes } else { 0 })
}

/// Each dispatch clears what it uses, so one buffer serves all the programs of a guard.
#[derive(Default)]
pub(crate) struct Shadows {
    words: Option<Buffer<u32>>,
    /// Those of the last dispatch.
    placed: Vec<Placed>,
    pub(crate) shadowed_workgroups: u32,
}

#[derive(Clone, Copy)]
struct Placed {
    of: Shadowed,
    cell: u32,
    bytes: u64,
    first_word: u64,
}

/// Two sources that start at one address share a shadow.
#[derive(Clone, Copy, PartialEq)]
enum Shadowed {
    Buffer(u64),
    Shared(usize),
}

impl Shadowed {
    fn new(space: Space, sources: &[Range]) -> Self {
        match space {
            Space::Source(source) => Self::Buffer(sources[source].0),
            Space::Shared(index) => Self::Shared(index),
        }
    }
}

impl Shadows {
    /// Lays out and clears the shadows of a dispatch.
    pub(crate) fn prepare(
        &mut self,
        memory: &Memory,
        recorder: &Recorder,
        plan: &RacePlan,
        sources: &[Range],
        workgroups: u64,
    ) -> Result<()> {
        let words = self.lay_out(plan, sources, workgroups);
        if words == 0 {
            return Ok(());
        }
        let buffer = match self.words.take().filter(|buffer| buffer.len() as u64 >= words) {
            Some(buffer) => buffer,
            None => memory.buffer("race shadows").private().zero_init(words as usize)?,
        };
        let buffer = self.words.insert(buffer);
        memory.record_transfers(recorder)?;
        recorder.barrier(Work::Transfer);
        // SAFETY: the recorder is this device's and is recording, and the range is within the buffer.
        unsafe { memory.device().raw().cmd_fill_buffer(recorder.commands(), buffer.raw(), 0, 4 * words, 0) };
        Ok(())
    }

    /// Returns the words of them all.
    fn lay_out(&mut self, plan: &RacePlan, sources: &[Range], workgroups: u64) -> u64 {
        let shared_bytes = plan.shared_bytes.iter().map(|&bytes| u64::from(bytes)).sum::<u64>().max(1);
        let workgroups = workgroups.min(MOST_SHARED_WORDS * u64::from(SMALLEST_CELL) / shared_bytes);
        self.shadowed_workgroups = workgroups as u32;
        self.placed.clear();
        for &(space, cell) in &plan.cells {
            let bytes = match space {
                Space::Source(source) => sources[source].1.min(BYTES_IN_REACH),
                Space::Shared(index) => workgroups * u64::from(plan.shared_bytes[index]),
            };
            let of = Shadowed::new(space, sources);
            match self.placed.iter_mut().find(|placed| placed.of == of) {
                Some(placed) => {
                    (placed.cell, placed.bytes) = (placed.cell.min(cell), placed.bytes.max(bytes))
                }
                None => self.placed.push(Placed { of, cell, bytes, first_word: 0 }),
            }
        }
        self.placed.retain(|placed| placed.cell >= SMALLEST_CELL && placed.bytes > 0);
        self.placed.iter_mut().fold(0, |first_word, placed| {
            placed.first_word = first_word;
            first_word + placed.bytes.div_ceil(placed.cell.into()).next_multiple_of(ALIGNMENT_WORDS)
        })
    }

    /// The address of a shadow with the size of its cells, or 0.
    pub(crate) fn parameter(&self, space: Space, sources: &[Range]) -> u64 {
        let placed = self.placed.iter().find(|placed| placed.of == Shadowed::new(space, sources));
        let parameter = |(placed, words): (&Placed, &Buffer<u32>)| {
            words.address() + 4 * placed.first_word + u64::from(placed.cell.ilog2())
        };
        placed.zip(self.words.as_ref()).map_or(0, parameter)
    }
}

/// How a dispatch's visits are laid out in a word.
pub(crate) fn visit_format(plan: &RacePlan, pass: &GuardedPass<'_>, subgroup_size: u32) -> u32 {
    let bits = |largest: u64| u64::BITS - largest.leading_zeros();
    let access_bits = bits(Touch::Write.access(plan.lines.len().saturating_sub(1)).into());
    let invocations = pass.workgroups.saturating_mul(pass.workgroup_size.into());
    let invocation_bits = bits(invocations.saturating_sub(1)).min(u32::BITS - access_bits);
    let lanes = if plan.has_subgroup_barriers { subgroup_size } else { 1 };
    access_bits | (invocation_bits << 8) | (lanes << 16)
}
