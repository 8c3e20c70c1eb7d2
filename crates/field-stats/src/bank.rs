//! The buffers that one step writes.

use ash::vk;
use field_core::{Recorder, Result, Work};
use field_memory::{Buffer, Memory};

use crate::ladder::Ladder;
use crate::layout::BankHeader;
use crate::pages::Pages;
use crate::plan::{Plan, Sizes, Spare};

#[derive(Clone)]
pub(crate) struct Bank {
    layout: Pages,
    /// With the streams after them.
    pub(crate) tallies: Buffer<u32>,
    page_table: Buffer<u32>,
    page_states: Buffer<u32>,
    pages: Buffer<u32>,
    draws: Buffer<u32>,
}

impl Bank {
    /// The first bank, and the spare one if there is any.
    pub(crate) fn all(memory: &Memory, name: &str, plan: Plan, sizes: Sizes) -> Result<Vec<Self>> {
        let zeros = |part: &str, words| memory.buffer(format!("{name}'s {part}")).private().zero_init(words);
        let tallies = || zeros("partials", plan.streams().tally_words());
        let bank = || -> Result<Self> {
            Ok(Self {
                layout: sizes.pages,
                tallies: tallies()?,
                page_table: zeros("page table", sizes.pages.table_words())?,
                page_states: zeros("page states", sizes.pages.state_words())?,
                pages: zeros("kept values", sizes.pages.value_words())?,
                draws: zeros("draw", sizes.draw_words)?,
            })
        };
        let first = bank()?;
        let spare = match sizes.spare {
            Spare::None => return Ok(vec![first]),
            // It is for one channel, whose pages need no table and no states, so nothing shared is ever cleared.
            Spare::Tallies => Self { tallies: tallies()?, ..first.clone() },
            Spare::Bank => bank()?,
        };
        Ok(vec![first, spare])
    }

    pub(crate) fn header(&self, plan: Plan, ladder: &Ladder, seed: u32) -> BankHeader {
        let Pages { page_bits, home_pages, stream_pages, shared_pages, .. } = self.layout;
        BankHeader {
            streams: self.tallies.address() + 4 * plan.streams().words_before() as u64,
            seed,
            channels: plan.shape.channels,
            shards: 1 << plan.streams().shard_bits,
            draw_rate: ladder.rate,
            tallies: self.tallies.address(),
            pages: self.pages.address(),
            page_bits,
            home_pages,
            page_table: self.page_table.address(),
            stream_pages,
            shared_pages,
            page_states: self.page_states.address(),
            keep: plan.keep,
            draw_words: ladder.words,
            draws: self.draws.address(),
        }
    }

    /// What has to be cleared before each step, in fours of words.
    pub(crate) fn quads_to_clear(&self) -> [u32; 3] {
        [&self.tallies, &self.page_table, &self.page_states].map(|buffer| (buffer.len() / 4) as u32)
    }

    /// Copies what the step has so far from a bank that is no larger in any part.
    ///
    /// # Safety
    /// The recorder is the buffers' device's.
    pub(crate) unsafe fn take_over(&self, smaller: &Self, recorder: &Recorder) {
        recorder.barrier(Work::Transfer);
        for (to, from) in
            self.buffers().into_iter().zip(smaller.buffers()).filter(|(_, from)| !from.is_empty())
        {
            let region = vk::BufferCopy::default().size(from.bytes().min(to.bytes()));
            // SAFETY: the recorder is recording, the region lies in both, and both last until this tick has finished.
            unsafe {
                to.device().raw().cmd_copy_buffer(recorder.commands(), from.raw(), to.raw(), &[region])
            };
        }
    }

    fn buffers(&self) -> [&Buffer<u32>; 5] {
        [&self.tallies, &self.page_table, &self.page_states, &self.pages, &self.draws]
    }
}
