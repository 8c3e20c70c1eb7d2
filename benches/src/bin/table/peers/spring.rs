//! The peers' spring step and edits beside ours.

use fieldstate_benches::report::{Figure, Line};
use fieldstate_benches::sections::{MEDIAN_EDIT_ROW, SPRING_TABLE};
use fieldstate_benches::spring::Variant;

use super::{OURS, Peer, TABLE};
use crate::markdown::figures;

const EDITS: &str = "Changing a constant, with the loop stopped: against Fieldstate's structural edit";

/// Our own rows of the table.
pub(super) fn ours(lines: &[Line]) -> Vec<Figure> {
    let mut rows = Vec::new();
    for (variant, work) in [(Variant::Bare, "step"), (Variant::Stats(1), "moments and quantiles")] {
        for figure in figures(lines).filter(|it| it.table == SPRING_TABLE && it.row == variant.to_string()) {
            rows.push(Figure {
                size: figure.size,
                ..Figure::new(TABLE, format!("{OURS}: {work}"), figure.value, "µs")
            });
        }
    }
    rows
}

pub(super) fn beside(peer: Peer, (work, size, micros): (&str, u64, f64), ours: &[Line]) -> Figure {
    if work == "edit" {
        let edit = figures(ours).find(|figure| figure.row == MEDIAN_EDIT_ROW).map(|figure| figure.value);
        return Figure::new(EDITS, peer.name(), micros / 1e3, "ms").against(edit);
    }
    let like = if work == "step" { Variant::Bare } else { Variant::Stats(1) }.to_string();
    let like =
        figures(ours).find(|ours| ours.table == SPRING_TABLE && ours.row == like && ours.size == Some(size));
    let figure = Figure::new(TABLE, format!("{}: {work}", peer.name()), micros, "µs");
    figure.at(size).against(like.map(|like| like.value))
}
