//! Where each of a program's numbers lives in the table of knobs.

use std::collections::{HashMap, HashSet};

use crate::{
    Span,
    cpu::Vec4,
    graph::{Graph, Node, NodeId},
};

/// A number in a program, or one part of a vector, that can change with no compile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Knob {
    value: f32,
    span: Span,
    index: usize,
    lane: usize,
}

impl Knob {
    /// Its value in the text.
    pub fn value(&self) -> f32 {
        self.value
    }

    /// Its digits in the text. Put another number there, and the GLSL stays the same.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Which vec4 of the table holds it.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Which lane of that vec4 holds it, from 0 to 3. It is in no other.
    pub fn lane(&self) -> usize {
        self.lane
    }
}

#[derive(Clone, Copy)]
pub(super) struct KnobPlace {
    pub(super) index: usize,
    /// `None` for a vector, which has the whole vec4.
    pub(super) lane: Option<usize>,
}

#[derive(Default)]
pub(super) struct KnobTable {
    pub(super) places: HashMap<NodeId, KnobPlace>,
    pub(super) knobs: Vec<Knob>,
    pub(super) table: Vec<Vec4>,
}

impl KnobTable {
    /// Scalars go four to a vec4. Storing them as splats would hide from the driver that the lanes are
    /// equal, and it would do their arithmetic four times.
    pub(super) fn new(graph: &Graph, capacity: usize) -> Self {
        let octave_counts: HashSet<NodeId> =
            graph.nodes.iter().filter_map(|(node, _)| node.octaves()).collect();
        let mut layout = Self::default();
        let mut free_lane = None;
        for (id, (node, _)) in graph.nodes.iter().enumerate() {
            let Node::Literal(literal) = *node else { continue };
            let literal = &graph.literals[literal];
            let is_scalar = literal.parts.len() == 1;
            let (index, first_lane) = match free_lane {
                _ if octave_counts.contains(&id) => continue,
                Some(free) if is_scalar => free,
                _ if layout.table.len() == capacity => continue,
                _ => {
                    layout.table.push(if is_scalar { [0.0; 4] } else { literal.value });
                    (layout.table.len() - 1, 0)
                }
            };
            if is_scalar {
                free_lane = (first_lane < 3).then_some((index, first_lane + 1));
            }
            for (lane, &(value, span)) in (first_lane..).zip(&literal.parts) {
                layout.table[index][lane] = value;
                layout.knobs.push(Knob { value, span, index, lane });
            }
            layout.places.insert(id, KnobPlace { index, lane: is_scalar.then_some(first_lane) });
        }
        layout.knobs.sort_by_key(|knob| knob.span);
        layout
    }
}
