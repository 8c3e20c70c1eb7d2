//! `_zones.glsl`.

use super::targets::KeyRun;
use super::value_of;
use crate::layout::BINS;

const OCTAVE_BITS: u32 = 23;
const MOST_ZONES: usize = 1 << (32 - OCTAVE_BITS);

/// A range of keys, in bins of 2^shift.
#[derive(Clone, Copy, Debug)]
pub(super) struct Zone {
    pub(super) low: u32,
    pub(super) high: u32,
    pub(super) shift: u32,
}

impl Zone {
    fn bins(self) -> u32 {
        (self.high >> self.shift) - (self.low >> self.shift) + 1
    }
}

pub(super) fn of_octaves(least: u32, greatest: u32) -> Vec<Zone> {
    let exponent = |key| value_of(key).abs().to_bits() >> OCTAVE_BITS;
    let octaves = ((least >> OCTAVE_BITS)..=(greatest >> OCTAVE_BITS)).map(|octave| {
        let (low, high) =
            ((octave << OCTAVE_BITS).max(least), (((octave + 1) << OCTAVE_BITS) - 1).min(greatest));
        let depth = exponent(least).max(exponent(greatest)) - exponent(low);
        let halvings = [2, 3, 4, 6, 10].iter().filter(|&&halving| depth >= halving).count() as u32;
        (low, high, if depth > 25 { 1 } else { ((high - low) >> (OCTAVE_BITS - 10 + halvings)) + 1 })
    });
    lay_out(&octaves.collect::<Vec<_>>(), 2)
}

pub(super) fn of_runs(coarse: &[KeyRun], kept: u32) -> Vec<Zone> {
    let weight = |run: &KeyRun| (run.up_to - run.below) / (kept / (1 << 16) + 1) + 1;
    lay_out(&coarse.iter().map(|run| (run.lowest, run.highest, weight(run))).collect::<Vec<_>>(), 8)
}

fn lay_out(wishes: &[(u32, u32, u32)], fewest_bins: u32) -> Vec<Zone> {
    let (count, all_weight) = (wishes.len() as u32, wishes.iter().map(|wish| wish.2).sum::<u32>());
    let for_each = (BINS as u32 / 16 / count).max(fewest_bins);
    let zones = wishes.iter().map(|&(low, high, weight)| {
        let allowance = for_each + weight * (BINS as u32 - for_each * count) / all_weight;
        (0..32).map(|shift| Zone { low, high, shift }).find(|zone| zone.bins() <= allowance).unwrap()
    });
    let zones: Vec<_> = zones.collect();
    assert!(zones.len() <= MOST_ZONES && zones.iter().map(|zone| zone.bins()).sum::<u32>() <= BINS as u32);
    zones
}
