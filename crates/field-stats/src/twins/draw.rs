//! `_hash.glsl`, `_draw.glsl`, and the cells that `_tiles.glsl` takes.

use std::iter::successors;

use crate::ladder::Ladder;
use crate::layout::LEVELS;

fn scramble(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x21f0_aaad);
    let x = (x ^ (x >> 15)).wrapping_mul(0x735a_2d97);
    x ^ (x >> 15)
}

/// The hashes of one invocation's calls.
pub(super) fn hashes(seed: u32, invocation: u32) -> impl Iterator<Item = u32> {
    let start = scramble(invocation.wrapping_mul(0x2c1b_3c6d) ^ seed) | 1;
    successors(Some(start), |state| Some(state.wrapping_mul(0x93d7_65dd)))
        .skip(1)
        .map(|state| (state ^ (state >> 16)).wrapping_mul(0x735a_2d97))
}

pub(super) fn first_hash(seed: u32, invocation: u32) -> u32 {
    hashes(seed, invocation).next().expect("the hashes never end")
}

/// The draw from one channel's finite calls, each a hash and a value.
pub(super) fn draw<T: Copy>(calls: impl Iterator<Item = (u32, T)>, ladder: &Ladder, share: u32) -> Vec<T> {
    let mut levels = ladder.rungs.map(|rung| vec![Vec::new(); rung.cells as usize]);
    for (hash, value) in calls.filter(|&(hash, _)| hash < ladder.rate) {
        let level = (1..LEVELS).take_while(|level| hash < ladder.rate >> level).count();
        let cell = (u64::from(hash.wrapping_mul(0x9e37_79b9)) * u64::from(ladder.rungs[level].cells)) >> 32;
        levels[level][cell as usize].push(value);
    }
    let whole_levels = levels.iter().zip(ladder.rungs).rev();
    let whole_levels = whole_levels
        .take_while(|(cells, rung)| cells.iter().all(|cell| cell.len() <= rung.cell_room as usize));
    let mut drawn = Vec::new();
    for cell in whole_levels.flat_map(|(cells, _)| cells) {
        if drawn.len() + cell.len() > share as usize {
            break;
        }
        drawn.extend(cell);
    }
    drawn
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::demand::Demand;
    use crate::layout::Shape;
    use crate::plan::Plan;
    use crate::steps::seed;

    fn ladder(channels: u32, keep: u32, expected: Demand) -> Ladder {
        Plan { shape: Shape { channels, sketch_size: 256, state_slots: 8 }, keep }.ladder(expected)
    }

    /// Pearson's statistic for equal classes, as standard deviations above what chance gives.
    fn unevenness(classes: impl Iterator<Item = u32>, count: u32) -> f64 {
        let mut seen = vec![0.0; count as usize];
        classes.for_each(|class| seen[class as usize] += 1.0);
        let (even, freedom) = (seen.iter().sum::<f64>() / f64::from(count), f64::from(count - 1));
        (seen.iter().map(|seen| (seen - even).powi(2) / even).sum::<f64>() - freedom) / (2.0 * freedom).sqrt()
    }

    #[test]
    fn no_lane_call_or_stretch_of_invocations_is_favoured_and_steps_draw_afresh() {
        let ladder = ladder(1, 20_000, Demand::UNKNOWN);
        for (invocations, calls) in [(1 << 20, 1), (1 << 13, 1 << 7), (1, 1 << 20)] {
            let drawn = [(0, 1), (0, 2), (1, 1)].map(|(step, pass)| {
                let calls_of = |invocation| {
                    hashes(seed(step, pass), invocation)
                        .zip((0..calls).map(move |call| call * invocations + invocation))
                };
                draw((0..invocations).flat_map(calls_of), &ladder, 20_000)
            });
            for drawn in &drawn {
                for class in
                    [|n| n % 128, |n| (n >> 7) % 128, |n| n >> 13, |n| n % 127] as [fn(u32) -> u32; 4]
                {
                    let classes = 1 + (0..1 << 20).step_by(63).map(class).max().unwrap();
                    assert!(
                        unevenness(drawn.iter().copied().map(class), classes) < 4.0,
                        "{invocations} × {calls}"
                    );
                }
            }
            let first: std::collections::HashSet<_> = drawn[0].iter().collect();
            for other in &drawn[1..] {
                let chance = (first.len() * other.len()) as f64 / f64::from(1 << 20);
                let shared = other.iter().filter(|n| first.contains(n)).count() as f64;
                assert!((shared - chance).abs() < 4.0 * chance.sqrt(), "{shared} in common, not {chance}");
            }
        }
    }

    #[test]
    fn a_draw_is_near_its_share_where_memory_allows_whatever_the_passes_said() {
        const KEEP: u32 = 40_000;
        for (channels, values, expected, least) in [
            (1, KEEP + 1, Demand(40_001), 0.9),
            (1, 1_000_000, Demand(1_000_000), 0.9),
            (4, 250_000, Demand(1_000_000), 0.9),
            (4, 1_000_000, Demand(1_000_000), 0.9),
            (1, 100_000, Demand(50_000_000), 0.2),
            (1, 1_000_000, Demand::UNKNOWN, 0.45),
            (1, 1_000_000, Demand(10), 0.1),
        ] {
            let calls = (0..values).map(|invocation| (first_hash(seed(3, 1), invocation), ()));
            let share = KEEP / channels;
            let drawn = draw(calls, &ladder(channels, KEEP, expected), share).len() as f64;
            assert!(
                drawn >= least * f64::from(share),
                "{drawn} of {values} for {channels} channels and {expected:?}"
            );
        }
    }
}
