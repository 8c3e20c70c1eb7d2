//! `_count.glsl`, `_narrow.glsl`, `_sort.glsl` and `_publish.glsl`. With the keys in order, a bin's count is a search.

use super::targets::KeyRun;
use super::zones::{self, Zone};
use super::{key_of, value_of};
use crate::layout::SketchEntry;
use crate::targets::Targets;

pub(super) const MOST_SORTED: u32 = 2048;

/// The entries for these kept values of a channel with these extremes, and the rounds that they took.
pub(super) fn sketch(kept: &[f32], extremes: [f32; 2], targets: u32) -> (Vec<SketchEntry>, u32) {
    let mut keys: Vec<_> = kept.iter().copied().map(key_of).collect();
    keys.sort_unstable();
    let count = keys.len() as u32;
    if count == 0 {
        return (vec![SketchEntry::default(); targets as usize], 0);
    }
    let run = |lowest: u32, highest: u32| KeyRun {
        lowest,
        highest,
        below: keys.partition_point(|&key| key < lowest) as u32,
        up_to: keys.partition_point(|&key| key <= highest) as u32,
    };
    let wanted: Vec<_> = Targets::new(targets).ranks(count.into()).map(|rank| keys[rank as usize]).collect();
    let mut runs: Vec<_> = wanted.iter().map(|&key| run(key, key)).collect();
    let (mut rounds, mut zones) = (0, Vec::new());
    if count > MOST_SORTED {
        zones = zones::of_octaves(key_of(extremes[0]), key_of(extremes[1]));
    }
    while !zones.is_empty() {
        for (&key, own) in wanted.iter().zip(&mut runs) {
            let Some(&Zone { low, high, shift }) =
                zones.iter().find(|zone| (zone.low..=zone.high).contains(&key))
            else {
                continue;
            };
            let within = run(low, high);
            let found = (keys[within.below as usize], keys[within.up_to as usize - 1]);
            let (least, greatest) = if rounds == 0 { (low, high) } else { found };
            let bin_start = (key >> shift) << shift;
            *own = run(bin_start.max(least), (bin_start + ((1 << shift) - 1)).min(greatest));
        }
        rounds += 1;
        let mut coarse: Vec<_> = runs.iter().copied().filter(|run| run.is_coarse(count, targets)).collect();
        coarse.dedup();
        zones = if coarse.is_empty() { Vec::new() } else { zones::of_runs(&coarse, count) };
    }
    (runs.into_iter().map(|run| published(run, count)).collect(), rounds)
}

fn published(KeyRun { lowest, highest, below, up_to }: KeyRun, kept: u32) -> SketchEntry {
    let [lowest, highest] = match up_to - below {
        1 if below == 0 => [lowest; 2],
        1 if up_to == kept => [highest; 2],
        1 => [lowest.midpoint(highest); 2],
        _ => [lowest, highest],
    };
    SketchEntry { lowest: value_of(lowest), highest: value_of(highest), below, up_to }
}
