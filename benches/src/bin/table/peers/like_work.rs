//! A peer's figure beside each of our rows that has the same work: the grid, the primitives and the whole jobs.

use fieldstate_benches::neighbours::SIZES;
use fieldstate_benches::report::{Figure, Line};

use super::{OURS, Peer};
use crate::markdown::figures;

const TABLE: &str =
    "Neighbours, sort, scan and whole jobs side by side: Fieldstate's figure against the peer's";

/// For one of our rows, the least size from which its speed has targets, and those as multiples of the peer's speed.
const TARGETS: [(&str, u32, &[f64]); 5] = [
    ("density job", SIZES[0], &[3.5, 2.2]),
    ("density job, guarded", SIZES[0], &[3.0]),
    ("density job in a tenth", SIZES[0], &[2.5, 1.5]),
    ("sort of pairs", SIZES[1], &[0.85, 0.6]),
    ("scan", SIZES[2], &[0.95, 0.6]),
];

/// The peer's figure, and then ours for the same work.
pub(super) fn beside(peer: Peer, (work, size, micros): (&str, u64, f64), ours: &[Line]) -> Vec<Figure> {
    let is_alike = |it: &&Figure| {
        it.table == peer.our_table() && it.size == Some(size) && it.row.split(',').next() == Some(work)
    };
    let compared = figures(ours).filter(is_alike).map(|figure| {
        let targets = TARGETS.iter().filter(|&&(row, least, _)| row == figure.row && size >= least.into());
        let targets: Vec<_> = targets.flat_map(|(.., speeds)| *speeds).map(|speed| speed.recip()).collect();
        Figure::new(TABLE, format!("{OURS}: {}", figure.row), figure.value, &figure.unit)
            .against(micros)
            .at_most(&targets)
    });
    let unit = figures(ours).find(is_alike).map_or("µs", |figure| &figure.unit);
    let own = Figure::new(TABLE, format!("{}: {work}", peer.name()), micros, unit);
    [own].into_iter().chain(compared).map(|figure| figure.at(size)).collect()
}
