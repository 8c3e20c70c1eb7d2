//! How much memory a step gets, within what `keep` allows.

use crate::demand::Demand;
use crate::ladder::Ladder;
use crate::layout::{SCRATCH_WORDS, Shape, Streams};
use crate::pages::Pages;

/// All that stats hold stays within this many bytes for each value of `keep`, and [`FIXED_BYTES`].
pub(crate) const BYTES_A_VALUE: u64 = 6;
pub(crate) const FIXED_BYTES: u64 = 16 << 20;
/// A driver may work out the offset from a buffer reference in 32 bits, so the pages stay under 4 GiB.
pub(crate) const MOST_KEEP: u32 = 1 << 29;
/// The room that there always is, whatever the passes say.
const LEAST_ROOM: u64 = 1 << 18;
/// All demands up to this have one ladder.
const SMALL_DEMAND: u64 = 1 << 20;
/// Beyond this a reduce pass is bound by bandwidth, and gains little by running beside the next step.
const MOST_WORDS_TO_DOUBLE: u64 = 3 << 20;
/// What the snapshot ring takes at first, which leaves it 4 to 256 slots.
const RING_WORDS: usize = 1 << 18;
/// For the header, and for what the allocator and the ring round up.
const SPARE_WORDS: u64 = 1 << 16;

/// The sizes of the banks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sizes {
    pub(crate) pages: Pages,
    /// Over all channels.
    pub(crate) draw_words: usize,
    pub(crate) spare: Spare,
}

/// What there is of a second bank.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Spare {
    None,
    /// They can be cleared while the reduce pass reads the others. Both banks have the same values.
    Tallies,
    /// The next step can write it while the reduce pass reads the other.
    Bank,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) shape: Shape,
    pub(crate) keep: u32,
}

impl Plan {
    pub(crate) fn streams(self) -> Streams {
        Streams::new(self.shape.channels, self.keep)
    }

    pub(crate) fn ring_slots(self) -> usize {
        (RING_WORDS / self.shape.snapshot_words()).clamp(4, 256)
    }

    /// Many channels have large tallies, and a step too long to gain much from spare ones.
    fn least_spare(self) -> Spare {
        if self.shape.channels == 1 { Spare::Tallies } else { Spare::None }
    }

    /// The words of the banks together.
    fn words(self, sizes: Sizes) -> u64 {
        let tallies = self.streams().tally_words() as u64;
        let bank = (sizes.pages.words() + sizes.draw_words) as u64 + tallies;
        match sizes.spare {
            Spare::None => bank,
            Spare::Tallies => bank + tallies,
            Spare::Bank => 2 * bank,
        }
    }

    /// What the banks may take together.
    fn words_for_banks(self) -> u64 {
        let shape = self.shape;
        let others = self.ring_slots() * shape.snapshot_words()
            + shape.result_words()
            + shape.channels as usize * SCRATCH_WORDS;
        (BYTES_A_VALUE * u64::from(self.keep) + FIXED_BYTES) / 4 - others as u64 - SPARE_WORDS
    }

    /// The demand whose ladder serves for `expected`. A population that changes a little then needs no new one.
    pub(crate) fn rounded(self, expected: Demand) -> Demand {
        let keep = u64::from(self.keep);
        if expected.0 > keep {
            expected
        } else {
            Demand(expected.0.max(SMALL_DEMAND).next_power_of_two().min(keep))
        }
    }

    /// The draw has what the pages leave when they are at their largest.
    pub(crate) fn ladder(self, expected: Demand) -> Ladder {
        let pages = Pages::new(self.streams(), self.keep, self.keep);
        let taken = self.words(Sizes { pages, draw_words: 0, spare: self.least_spare() });
        let left = self.words_for_banks().saturating_sub(taken);
        Ladder::new(self.shape.channels, self.keep, self.rounded(expected), left)
    }

    /// Sizes that hold `demand` and `ladder`, and are no smaller than `present` ones. `slack` is the part of the demand
    /// by which the room overshoots if it has to grow, so that it seldom does.
    pub(crate) fn sizes(self, present: Option<Sizes>, demand: Demand, slack: u64, ladder: &Ladder) -> Sizes {
        let up_to_keep = |values: u64| values.max(LEAST_ROOM).min(self.keep.into()) as u32;
        let pages = present.map(|sizes| sizes.pages).filter(|pages| pages.room >= up_to_keep(demand.0));
        let pages = pages.unwrap_or_else(|| {
            Pages::new(self.streams(), self.keep, up_to_keep(demand.0.saturating_add(demand.0 / slack)))
        });
        let draw_words = ladder.words as usize * self.shape.channels as usize;
        let draw_words = draw_words.max(present.map_or(0, |sizes| sizes.draw_words));
        let doubled = Sizes { pages, draw_words, spare: Spare::Bank };
        let can_double = self.words(doubled) <= self.words_for_banks().min(2 * MOST_WORDS_TO_DOUBLE);
        if can_double { doubled } else { Sizes { spare: self.least_spare(), ..doubled } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_bounded_by_keep_whatever_the_demand() {
        for channels in [1, 2, 3, 4, 15, 16, 17, 32, 33, 63, 64] {
            for keep in [64, 1000, 1 << 16, 1 << 18, 1 << 20, 3_000_000, 1 << 24, 100_000_000, MOST_KEEP] {
                let plan = Plan { shape: Shape { channels, sketch_size: 256, state_slots: 256 }, keep };
                let values = u64::from(keep);
                for demand in [1, values / 2, values, values + 1, 10 * values, 1 << 40, u64::MAX].map(Demand)
                {
                    let sizes = plan.sizes(None, demand, 3, &plan.ladder(demand));
                    assert!(plan.words(sizes) <= plan.words_for_banks(), "{plan:?}, {demand:?}: {sizes:?}");
                    assert!(u64::from(sizes.pages.room) >= demand.0.min(values));
                    assert!(sizes.pages.value_words().max(sizes.draw_words) < 1 << 30);
                }
            }
        }
    }
}
