//! The results of saved stats of format 1, in today's layout.

use bytemuck::{Pod, Zeroable};

use crate::layout::{ForShaders, ResultStart, SLOT_WORDS, Shape, SketchEntry, words_of};
use crate::results::{self, POINT_BITS};

/// What came before a channel's entries, of which there were two for each centroid.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct OldSummary {
    /// The values that had found room, which alone the moments and the sketch describe.
    kept: u32,
    exponent: u32,
    least: f32,
    greatest: f32,
    mean_and_variance: [f32; 2],
    invalid: u64,
    zeros: u64,
    dropped_partials: u64,
    dropped_values: u64,
    /// This and `has_bad_slot` stand only in channel 0.
    out_of_range: u64,
    unused: [u64; 3],
    has_bad_slot: u32,
    padding: u32,
    /// The values' whole parts in units of 2^(exponent − 155), their fractions in 2⁻²⁸ of that, and the whole parts' squares.
    wholes: i64,
    fractions: i64,
    squares: [u32; 3],
    more_padding: u32,
}

/// Those units are an eighth of today's, so their fractions are today's last bit.
const FRACTION_BITS: u32 = POINT_BITS - 3;
const SQUARE_BITS: u32 = POINT_BITS - 6;

fn channel_words(shape: Shape) -> usize {
    words_of::<OldSummary>() + 2 * shape.sketch_size as usize * words_of::<SketchEntry>()
}

pub(super) fn result_words(shape: Shape) -> usize {
    shape.channels as usize * channel_words(shape) + shape.state_slots as usize * SLOT_WORDS
}

pub(super) fn migrate(shape: Shape, old: &[u32]) -> Vec<u32> {
    let (channels, slots) = old.split_at(shape.channels as usize * channel_words(shape));
    let old_summary = |words: &[u32]| -> OldSummary {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..words_of::<OldSummary>()]))
    };
    let mut new = Vec::with_capacity(shape.result_words());
    for words in channels.chunks(channel_words(shape)) {
        let mut summary = summary(&old_summary(words), &old_summary(channels));
        let mut entries: Vec<SketchEntry> = bytemuck::cast_slice(&words[words_of::<OldSummary>()..]).to_vec();
        entries.resize(shape.targets() as usize, entries[entries.len() - 1]);
        // A driver that cut loops short could leave a sketch that is nonsense. The other figures still stand.
        if results::digest(&summary, &entries).is_none() {
            summary.kept = 0;
        }
        new.extend_from_slice(bytemuck::cast_slice(&[summary]));
        new.extend_from_slice(bytemuck::cast_slice(&entries));
    }
    // The word of a slot that now holds its residue was always zero.
    new.extend(slots);
    new
}

fn summary(old: &OldSummary, first: &OldSummary) -> ResultStart {
    let squares = old.squares.iter().rev().fold(0, |high, &word| (high << 32) | u128::from(word));
    // The variance was that of the whole parts. Today it comes from the full sum, so the squares get the difference.
    let (wholes, fractions) = (old.wholes as f64, old.fractions as f64 / f64::from(1 << FRACTION_BITS));
    let difference =
        (2.0 * wholes + fractions) * fractions / f64::from(old.kept.max(1)) * f64::from(1 << SQUARE_BITS);
    let summary = ResultStart {
        exponent: old.exponent,
        has_bad_slot: first.has_bad_slot,
        sum: (i128::from(old.wholes) << FRACTION_BITS) + i128::from(old.fractions),
        squares: (squares << SQUARE_BITS).saturating_add_signed(difference as i128),
        finite: old.dropped_values.saturating_add(old.kept.into()),
        invalid: old.invalid,
        zeros: old.zeros,
        out_of_range: first.out_of_range,
        missed_values: old.dropped_values,
        missed_partials: old.dropped_partials,
        kept: old.kept,
        ..ResultStart::default()
    };
    let (sum, variance) = results::sum_and_variance(&summary);
    let narrow = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
    let for_shaders = ForShaders {
        calls: narrow(summary.finite.saturating_add(old.invalid)),
        finite_count: narrow(summary.finite),
        invalid_count: narrow(old.invalid),
        non_zero_count: narrow(summary.finite.saturating_sub(old.zeros)),
        dropped_partials: narrow(old.dropped_partials),
        min: old.least,
        max: old.greatest,
        mean: old.mean_and_variance[0],
        variance: old.mean_and_variance[1],
        standard_deviation: variance.sqrt() as f32,
        sum: sum as f32,
        sum_squares: (variance * f64::from(old.kept) + sum * sum / f64::from(old.kept.max(1))) as f32,
    };
    ResultStart { for_shaders, ..summary }
}
