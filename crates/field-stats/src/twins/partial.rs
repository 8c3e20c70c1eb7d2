//! `_terms.glsl`, `_partial.glsl`, `_tally.glsl`, `_whole.glsl` and `_figures.glsl`.

use std::collections::BTreeMap;

use crate::layout::ResultStart;
use crate::results::POINT_BITS;

fn exponent(value: f32) -> u32 {
    (value.abs().to_bits() >> 23).max(1)
}

/// The values in whole units, and the squares of those.
fn sums(finite: &[f32], scale: u32, round: fn(f64) -> f64) -> (i128, i128) {
    finite.iter().fold((0, 0), |(sum, squares), &value| {
        // The product is exact in a double.
        let units = round(f64::from(value) * 2.0_f64.powi(152 - 2 * scale as i32)) as i128;
        (sum + units, squares + units * units)
    })
}

/// The counts and the sums of a channel that was given these partials.
pub(super) fn summary(partials: &[Vec<f32>], round: fn(f64) -> f64) -> ResultStart {
    let (mut summary, mut by_scale) = (ResultStart::default(), BTreeMap::<u32, (i128, i128)>::new());
    for partial in partials {
        let finite: Vec<_> = partial.iter().copied().filter(|value| value.is_finite()).collect();
        summary.finite += finite.len() as u64;
        summary.invalid += (partial.len() - finite.len()) as u64;
        summary.zeros += finite.iter().filter(|&&value| value == 0.0).count() as u64;
        let scale = finite.iter().map(|&value| exponent(value).div_ceil(2)).max().unwrap_or(1);
        let ((sum, squares), total) = (sums(&finite, scale, round), by_scale.entry(scale).or_default());
        *total = (total.0 + sum, total.1 + squares);
    }
    summary.exponent = 2 * by_scale.keys().max().unwrap_or(&1);
    for (scale, (sum, squares)) in by_scale {
        let octaves_down = summary.exponent - 2 * scale;
        summary.sum += (sum << POINT_BITS) >> octaves_down.min(127);
        summary.squares += ((squares << POINT_BITS) >> (2 * octaves_down).min(127)).cast_unsigned();
    }
    summary
}
