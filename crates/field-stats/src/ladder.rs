//! The room that each level of a channel's draw gets. `_draw.glsl` fills it.
//!
//! Every level has some room, so any count gives a uniform draw. A bound on the count only says where most of the room
//! will make the draw largest.

use crate::demand::Demand;
use crate::layout::{CELLS, LEVELS, Rung};

/// A cell's room is in whole fours, which is how it is read.
const LEAST_CELL_ROOM: u32 = 12;
/// A level gets more cells only as far as each can expect this many values, since a small cell needs far more spare room.
const VALUES_A_CELL: f64 = 512.0;
/// What a channel's ladder gets however many channels there are.
const LEAST_CHANNEL_WORDS: f64 = 2048.0;
/// The least that a ladder takes, over all channels, when it is there only in case more comes than is expected.
const STANDBY_WORDS: u64 = 1 << 17;
/// A large first pass is the likeliest to have others after it that take the step past `keep`, so it gets more.
const VALUES_A_STANDBY_WORD: u64 = 8;
/// The share of the calls that enter it. Each costs an atomic.
const STANDBY_RATE: f64 = 1.0 / 128.0;
/// What a channel's ladder takes at most for a count that nobody knows, which more often than not turns out to be small.
const UNKNOWN_COUNT_WORDS: u64 = 1 << 22;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ladder {
    /// The share of the calls that reach the lowest level or a higher one, in units of 2⁻³².
    pub(crate) rate: u32,
    pub(crate) rungs: [Rung; LEVELS],
    /// For one channel.
    pub(crate) words: u32,
}

impl Ladder {
    /// For a step of `expected` values at most, within `most_words` over all channels if that can be done.
    pub(crate) fn new(channels: u32, keep: u32, expected: Demand, most_words: u64) -> Self {
        let for_each = |all: u64| all as f64 / f64::from(channels);
        let share = f64::from(keep / channels);
        let least_words = for_each(STANDBY_WORDS).max(LEAST_CHANNEL_WORDS);
        let spread = |words: f64| spread_over_levels(words.max(least_words), share);
        // At this rate, the lowest level is full when the channel has just passed its share.
        let rate_for = |values: &[f64; LEVELS]| (2.0 * values[0] / share).min(1.0);
        if expected.0 <= keep.into() {
            let words = (expected.0 / VALUES_A_STANDBY_WORD).min(most_words);
            return Self::holding(rate_for(&spread(0.0)).max(STANDBY_RATE), spread(for_each(words)));
        }
        if expected == Demand::UNKNOWN {
            let values = spread(for_each(most_words.min(UNKNOWN_COUNT_WORDS * u64::from(channels))));
            return Self::holding(rate_for(&values), values);
        }
        let (words, base) = (for_each(most_words).max(least_words), spread(for_each(most_words) / 8.0));
        // The values may all be in one channel. Each level at which its draw could then begin gets this much.
        let if_lopsided = words / (3.0 * (f64::from(channels).log2() + 2.0));
        // A draw that outgrew its share by chance would lose a whole cell.
        let mut draw = (share - 3.0 * share.sqrt()).max(share / 2.0);
        loop {
            let draw_rate = draw / for_each(expected.0);
            let first = (rate_for(&base) / draw_rate).log2().max(0.0) as usize;
            let mut values = base;
            for (above, values) in values.iter_mut().skip(first).enumerate() {
                let if_even = draw * 0.5_f64.powi(above as i32 + 1);
                let if_all_in_one = (if_even * f64::from(channels)).min(if_lopsided).min(draw / 2.0);
                *values = values.max(if_even).max(if_all_in_one);
            }
            let ladder = Self::holding(draw_rate * 2.0_f64.powi(first as i32), values);
            if f64::from(ladder.words) <= words || draw <= base[0] {
                return ladder;
            }
            draw *= 0.98;
        }
    }

    fn holding(rate: f64, values: [f64; LEVELS]) -> Self {
        let mut words = 0;
        let rungs = values.map(|values| {
            let cells = cells_for(values);
            let rung =
                Rung { first: words, cells, cell_room: room_for(values / f64::from(cells)), padding: 0 };
            words += rung.cell_room * cells;
            rung
        });
        Self { rate: (rate * 2.0_f64.powi(32)).max(1.0) as u32, rungs, words }
    }
}

/// A power of two.
fn cells_for(values: f64) -> u32 {
    1 << ((values / VALUES_A_CELL) as u32).clamp(1, CELLS).ilog2()
}

/// A cell that expects `mean` values overflows this less than once in a million steps, which only makes the draw smaller.
fn room_for(mean: f64) -> u32 {
    ((mean + 5.0 * mean.sqrt() + 4.0) as u32).next_multiple_of(4).max(LEAST_CELL_ROOM)
}

/// The most that a cell can expect and have no more than this room.
fn mean_within(room: f64) -> f64 {
    ((room - 1.75).sqrt() - 2.5).max(0.0).powi(2)
}

/// The values that each level can expect within so many words. A count near `share` is likelier than one far above it,
/// and no level needs more than half of `share`.
fn spread_over_levels(words: f64, share: f64) -> [f64; LEVELS] {
    let weight = |level: usize| 1.0 / (level + 2) as f64;
    let spare_words = words - f64::from(LEAST_CELL_ROOM) * LEVELS as f64;
    let for_weight = spare_words / (0..LEVELS).map(weight).sum::<f64>();
    std::array::from_fn(|level| {
        let words = f64::from(LEAST_CELL_ROOM) + for_weight * weight(level);
        let cells = f64::from(cells_for(words));
        (mean_within(words / cells) * cells).min(share / 2.0)
    })
}
