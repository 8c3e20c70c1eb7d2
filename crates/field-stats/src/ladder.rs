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
/// So many cells over all channels keep their atomics from queueing.
const ENOUGH_CELLS: f64 = 1024.0;
/// A draw takes whole cells, so it fills a share only if that holds many.
const CELLS_A_SHARE: f64 = 32.0;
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
        let spread = |words: f64| spread_over_levels(words.max(least_words), channels, share);
        let holding = |rate, values| Self::holding(rate, values, channels, share);
        // At this rate, the lowest level is full when the channel has just passed its share.
        let rate_for = |values: &[f64; LEVELS]| (2.0 * values[0] / share).min(1.0);
        if expected.0 <= keep.into() {
            let words = (expected.0 / VALUES_A_STANDBY_WORD).min(most_words);
            return holding(rate_for(&spread(0.0)).max(STANDBY_RATE), spread(for_each(words)));
        }
        if expected == Demand::UNKNOWN {
            let values = spread(for_each(most_words.min(UNKNOWN_COUNT_WORDS * u64::from(channels))));
            return holding(rate_for(&values), values);
        }
        // An eighth is set aside in case the count is far from what was expected.
        let base = spread(for_each(most_words.min(keep.into())) / 8.0);
        let words = for_each(most_words).max(least_words);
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
            let ladder = holding(draw_rate * 2.0_f64.powi(first as i32), values);
            if f64::from(ladder.words) <= words || draw <= base[0] {
                return ladder;
            }
            draw *= 0.98;
        }
    }

    fn holding(rate: f64, values: [f64; LEVELS], channels: u32, share: f64) -> Self {
        let in_a_cell = values_a_cell(values.iter().sum(), channels, share);
        let (mut rungs, mut words, mut first_cell) = ([Rung::default(); LEVELS], 0, 0);
        for (rung, values) in rungs.iter_mut().zip(values).rev() {
            let cells = cells_for(values, in_a_cell);
            *rung = Rung { first: words, cells, cell_room: room_for(values / f64::from(cells)), first_cell };
            words += rung.cell_room * cells;
            first_cell += cells;
        }
        Self { rate: (rate * 2.0_f64.powi(32)).max(1.0) as u32, rungs, words }
    }
}

/// For a channel whose levels expect `values` in all. Every level has at least one cell.
fn values_a_cell(values: f64, channels: u32, share: f64) -> f64 {
    let with_enough_cells = (values * f64::from(channels) / ENOUGH_CELLS).min(share / CELLS_A_SHARE);
    let with_all_cells = values / f64::from(CELLS - LEVELS as u32);
    with_enough_cells.max(with_all_cells).max(VALUES_A_CELL)
}

fn cells_for(values: f64, in_a_cell: f64) -> u32 {
    ((values / in_a_cell) as u32).max(1)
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
fn spread_over_levels(words: f64, channels: u32, share: f64) -> [f64; LEVELS] {
    let weight = |level: usize| 1.0 / (level + 2) as f64;
    let spare_words = words - f64::from(LEAST_CELL_ROOM) * LEVELS as f64;
    let for_weight = spare_words / (0..LEVELS).map(weight).sum::<f64>();
    let in_a_cell = values_a_cell(words, channels, share);
    std::array::from_fn(|level| {
        let words = f64::from(LEAST_CELL_ROOM) + for_weight * weight(level);
        let cells = f64::from(cells_for(words, in_a_cell));
        (mean_within(words / cells) * cells).min(share / 2.0)
    })
}
