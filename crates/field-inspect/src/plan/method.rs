//! Chooses how each stretch is recorded. Code of its own runs fastest, but takes a driver long to compile, and what waits
//! in registers leaves room for fewer invocations.

use std::cmp::Reverse;

use super::stretches::Stretch;

/// About how many milliseconds NVIDIA's driver takes to compile a count, a value's own code, and the table's loop.
const COUNT_COST: u64 = 4;
const VALUE_COST: u64 = 16;
const LOOP_COST: u64 = 180;
/// Past this, all stretches call one copy of the table's loop. That slows the shader even when it is not recording.
const MOST_COST: u64 = 3000;
/// This many numbers of the deepest loops are folded in registers. The others are recorded in every trip.
const MOST_FOLDED: u32 = 32;
/// This many numbers wait in registers until the invocation ends, so that its own loads are not held up.
const MOST_DEFERRED: u32 = 48;

/// How a program records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Code of their own for a few values, and a table for the rest. It suits a GPU.
    Mixed,
    /// One copy of the table's loop for all, as a very long shader has.
    Table,
    /// A table for all, which is gone through once, at the end. It suits a CPU driver.
    Pages,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Timing {
    /// Each run is recorded on the spot.
    AtOnce,
    /// It runs at most once, and is recorded when the invocation ends.
    Deferred,
    /// Its runs are folded together, and recorded when the invocation ends.
    Folded,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Way {
    pub(super) timing: Timing,
    pub(super) is_in_table: bool,
}

const IN_TABLE: Way = Way { timing: Timing::AtOnce, is_in_table: true };

impl Method {
    /// A way for each stretch, and whether they share one copy of the table's loop. `lanes_of` gives the components of
    /// an assignment, if it is shown.
    pub(super) fn ways(
        self,
        stretches: &[Stretch],
        lanes_of: impl Fn(usize) -> Option<u32>,
    ) -> (Vec<Way>, bool) {
        let at_the_end =
            |stretch: &Stretch| if stretch.repeats() { Timing::Folded } else { Timing::Deferred };
        let mut ways = vec![IN_TABLE; stretches.len()];
        if self == Self::Pages {
            ways.iter_mut().zip(stretches).for_each(|(way, stretch)| way.timing = at_the_end(stretch));
        }
        if self != Self::Mixed {
            return (ways, self == Self::Table);
        }
        let mut hottest_first = Vec::from_iter(stretches.iter().zip(&mut ways));
        hottest_first.sort_by_key(|(stretch, _)| Reverse(stretch.heat));
        let (mut folded_room, mut deferred_room, mut cost) = (MOST_FOLDED, MOST_DEFERRED, 0_u64);
        for (stretch, way) in hottest_first {
            let lanes = Vec::from_iter(stretch.assignments.iter().filter_map(|&index| lanes_of(index)));
            let is_needed = stretch.is_counted || !lanes.is_empty();
            let own_cost = u64::from(is_needed) * COUNT_COST + lanes.len() as u64 * VALUE_COST;
            let room = if stretch.repeats() { &mut folded_room } else { &mut deferred_room };
            if let Some(left) = room.checked_sub(lanes.iter().sum::<u32>() + u32::from(is_needed)) {
                (*room, *way) = (left, Way { timing: at_the_end(stretch), is_in_table: false });
            } else {
                way.is_in_table = own_cost > LOOP_COST;
                cost = cost.saturating_add(own_cost.min(LOOP_COST).saturating_mul(stretch.heat.copies));
            }
        }
        let shares_loop = cost > MOST_COST;
        for (way, stretch) in ways.iter_mut().zip(stretches).filter(|_| shares_loop) {
            if way.timing != Timing::Folded || stretch.heat.depth == 0 {
                *way = IN_TABLE;
            }
        }
        (ways, shares_loop)
    }
}
