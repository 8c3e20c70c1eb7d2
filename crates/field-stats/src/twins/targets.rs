//! `_targets.glsl`. The ranks themselves are in `crate::targets`.

use crate::layout::MOST_TARGETS;

/// An entry while the reduce pass works, in keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct KeyRun {
    pub(super) lowest: u32,
    pub(super) highest: u32,
    pub(super) below: u32,
    pub(super) up_to: u32,
}

impl KeyRun {
    pub(super) fn is_coarse(self, kept: u32, targets: u32) -> bool {
        let (tail, values) = (self.below.min(kept - self.up_to), self.up_to - self.below);
        let holds = |parts: u32| tail <= kept / parts + 1 && kept / parts <= tail + values;
        let allowed = match holds(10_000) || holds(100_000) {
            true => (tail / 11).max(2),
            false => (tail / 5).clamp(kept / 500_000, kept / 167).max(4),
        };
        self.lowest != self.highest && values > allowed * (MOST_TARGETS as u32 / targets)
    }
}

#[test]
fn coarse_entries_never_outnumber_the_zones() {
    for kept in std::iter::successors(Some(2049_u32), |kept| Some(kept + kept / 7))
        .take_while(|&kept| kept <= 1 << 29)
    {
        // The most come from making each as short as it can be, from an end toward the middle.
        let (mut below, mut entries) = (0, 0);
        while below < kept / 2 {
            let is_coarse = |up_to| KeyRun { lowest: 0, highest: 1, below, up_to }.is_coarse(kept, 768);
            let longest_fine = (0..24).rev().fold(below, |end, bit| {
                Some(end + (1 << bit)).filter(|&longer| longer <= kept && !is_coarse(longer)).unwrap_or(end)
            });
            (below, entries) = (longest_fine + 1, entries + 2);
        }
        assert!(entries <= crate::layout::MOST_COARSE, "{entries} for {kept} values");
    }
}
