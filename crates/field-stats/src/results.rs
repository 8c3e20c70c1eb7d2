//! From the words that the reduce pass writes to snapshots.

use field_core::{Error, Result};

use crate::NonFinite;
use crate::digest::{Digest, Knot};
use crate::layout::{ResultStart, Shape, SketchEntry, words_of};
use crate::snapshot::{Counts, StatsSnapshot};

/// Zeroed results belong to no epoch.
pub(crate) const FIRST_EPOCH: u32 = 1;
/// The sums have this many bits after the point, in units of 2^(exponent − `UNIT_BIAS`). See `_figures.glsl`.
pub(crate) const POINT_BITS: u32 = 31;
const UNIT_BIAS: i32 = 152;
/// What a channel's sums hold in one step: 2³⁷ values in each of its eight or more shards, less a margin for chance.
const MOST_VALUES: u64 = 1_000_000_000_000;
/// How often a draw's error may be larger than stated.
const RISK: f64 = 1e-9;

/// What a snapshot needs beside the device's words.
#[derive(Clone, Debug)]
pub(crate) struct Decoder {
    pub(crate) name: String,
    pub(crate) shape: Shape,
    /// One for each channel, or none.
    pub(crate) channel_names: Vec<String>,
}

impl Decoder {
    pub(crate) fn all(&self, step: u64, results: &[u32], epoch: u32) -> Result<Vec<StatsSnapshot>> {
        (0..self.shape.channels).map(|channel| self.one(step, results, channel, epoch)).collect()
    }

    /// `results` begin with channel 0's.
    pub(crate) fn one(&self, step: u64, results: &[u32], channel: u32, epoch: u32) -> Result<StatsSnapshot> {
        let (summary, entries) = split(self.shape, results, channel);
        if summary.finite > MOST_VALUES {
            return Err(Error::Invalid(format!(
                "{}[{channel}] got {} values in step {step}, and its sums hold 10¹²; spread them over more steps",
                self.name, summary.finite
            )));
        }
        let digest = digest(&summary, entries).ok_or_else(|| {
            Error::Unsupported(format!(
                "the sketch of {}[{channel}] at step {step} fails its own check: a shader has written over its \
                 memory, or the driver ran the reduce pass wrongly",
                self.name
            ))
        })?;
        let (values, kept) = (digest.count(), u64::from(summary.kept));
        let (sum, variance) = sum_and_variance(&summary);
        let first = summary.first_invalid;
        Ok(StatsSnapshot {
            name: self.name.clone(),
            channel,
            channel_name: self.channel_names.get(channel as usize).cloned(),
            sketch_size: self.shape.sketch_size,
            step,
            steps: 1,
            counts: Counts {
                finite: summary.finite,
                invalid: summary.invalid,
                non_zero: summary.finite.saturating_sub(summary.zeros),
                dropped_partials: summary.missed_partials,
                out_of_range: summary.out_of_range,
                steps_with_bad_slots: summary.has_bad_slot.into(),
            },
            extremes: (summary.finite > 0).then_some([summary.for_shaders.min, summary.for_shaders.max]),
            mean: sum / values.max(1) as f64,
            variance,
            sum,
            digest,
            left_out: values - kept,
            misplaced: if kept < values { values as f64 * draw_error(kept) } else { 0.0 },
            first_non_finite: (first.epoch == epoch)
                .then_some(NonFinite { step: first.step, invocation: first.invocation }),
        })
    }
}

pub(crate) fn split(shape: Shape, results: &[u32], channel: u32) -> (ResultStart, &[SketchEntry]) {
    let words = &results[channel as usize * shape.channel_words()..][..shape.channel_words()];
    let (summary, entries) = words.split_at(words_of::<ResultStart>());
    (bytemuck::pod_read_unaligned(bytemuck::cast_slice(summary)), bytemuck::cast_slice(entries))
}

/// The Dvoretzky–Kiefer–Wolfowitz bound on the rank error of all the quantiles of a uniform draw at once.
fn draw_error(kept: u64) -> f64 {
    ((2.0 / RISK).ln() / (2.0 * kept as f64)).sqrt().min(1.0)
}

/// The values that the moments cover.
fn summed(summary: &ResultStart) -> u64 {
    summary.finite.saturating_sub(summary.missed_values)
}

/// A digest of all the summed values, or `None` if the entries are not a sketch of `kept` of them.
pub(crate) fn digest(summary: &ResultStart, entries: &[SketchEntry]) -> Option<Digest> {
    let (values, kept) = (summed(summary), u64::from(summary.kept));
    let is_whole = kept == 0 || (entries.first()?.below == 0 && entries.last()?.up_to == summary.kept);
    if kept > values || !is_whole {
        return None;
    }
    let Some(last) = values.checked_sub(1) else { return Some(Digest::default()) };
    // A draw is stretched over all the values, between the true extremes.
    let place = |index: u32| match kept {
        _ if kept == values => index.into(),
        1 => last / 2,
        _ => ((u128::from(index) * u128::from(last) / u128::from(kept - 1)) as u64).clamp(1, last - 1),
    };
    let mut knots: Vec<Knot> = Vec::with_capacity(2 * entries.len() + 2);
    knots.push((0, summary.for_shaders.min));
    // Targets that share a bin repeat its entry.
    for entry in entries.chunk_by(|a, b| a == b).map(|same| same[0]).filter(|_| kept > 0) {
        knots.extend([
            (place(entry.below), entry.lowest),
            (place(entry.up_to.checked_sub(1)?), entry.highest),
        ]);
    }
    knots.push((last, summary.for_shaders.max));
    Digest::try_from(knots).ok()
}

/// The squares are centred on the whole number of units nearest to the mean before anything is rounded.
pub(crate) fn sum_and_variance(summary: &ResultStart) -> (f64, f64) {
    let (count, point) = (summed(summary).max(1), f64::from(1_u32 << POINT_BITS));
    let (size, per_unit) = (summary.sum.unsigned_abs(), u128::from(count) << POINT_BITS);
    let centre = (size + per_unit / 2) / per_unit;
    let excess = size.wrapping_sub(centre * per_unit);
    let spread = summary.squares.wrapping_sub(size.wrapping_add(excess).wrapping_mul(centre)).cast_signed();
    let offset = excess.cast_signed() as f64 / point / count as f64;
    let variance = (spread as f64 / point / count as f64 - offset * offset).max(0.0);
    let unit = 2.0_f64.powi(summary.exponent.min(254) as i32 - UNIT_BIAS);
    (summary.sum as f64 / point * unit, variance * unit * unit)
}
