//! Takes a value apart into its floats.

use field_spirv::analysis::TypeNode;
use field_spirv::{Id, Op};

use super::Stage;
use super::bounds::Access;
use super::shader::Shader;

/// A value with more floats than this has no origins, as each takes many instructions of its own.
const MOST_FLOATS: u32 = 1024;
/// Testing more floats in one store would use up the ids that a module can have.
pub(super) const MOST_STORED_FLOATS: u32 = 1 << 18;

/// A float or a vector of them, within a value.
pub(super) struct Piece {
    /// The operands that extract it.
    pub(super) indices: Vec<u32>,
    pub(super) ty: Id,
    /// The type of the vector that it is a component of.
    vector: Option<Id>,
}

impl Shader<'_> {
    pub(super) fn float_count(&self, ty: Id) -> u32 {
        self.count(ty, |node| matches!(node, TypeNode::Float { .. }))
    }

    pub(super) fn has_floats(&self, ty: Id) -> bool {
        (1..=MOST_FLOATS).contains(&self.float_count(ty))
    }

    /// With `are_vectors_whole`, a vector is one piece.
    pub(super) fn pieces(&self, ty: Id, are_vectors_whole: bool) -> Vec<Piece> {
        match self.types.get(ty) {
            _ if self.float_count(ty) == 0 => Vec::new(),
            Some(TypeNode::Float { .. }) => vec![Piece { indices: Vec::new(), ty, vector: None }],
            Some(TypeNode::Vector { .. }) if are_vectors_whole => {
                vec![Piece { indices: Vec::new(), ty, vector: None }]
            }
            Some(&TypeNode::Vector { component, len }) => {
                (0..len).map(|lane| Piece { indices: vec![lane], ty: component, vector: Some(ty) }).collect()
            }
            _ => {
                let within = |(index, part)| {
                    let pieces = self.pieces(part, are_vectors_whole).into_iter();
                    pieces.map(move |piece| Piece { indices: [vec![index], piece.indices].concat(), ..piece })
                };
                (0..).zip(self.parts(ty)).flat_map(within).collect()
            }
        }
    }
}

impl Stage<'_> {
    pub(super) fn extract(&self, value: Id, indices: &[u32], ty: Id) -> Id {
        if indices.is_empty() {
            value
        } else {
            self.code.op(Op::CompositeExtract, ty, &[&[value], indices].concat())
        }
    }

    /// A piece of a value. Halves become floats, since a shader may be able only to store them.
    pub(super) fn piece(&self, value: Id, piece: &Piece) -> Id {
        if let (Some(vector), Some((&lane, outer))) = (piece.vector, piece.indices.split_last())
            && let Some((widen, wide)) = self.widened(vector)
        {
            let floats = self.code.op(widen, wide, &[self.extract(value, outer, vector)]);
            return self.extract(floats, &[lane], self.code.floats(1));
        }
        let part = self.extract(value, &piece.indices, piece.ty);
        self.widened(piece.ty).map_or(part, |(widen, wide)| self.code.op(widen, wide, &[part]))
    }

    /// As [`any_float`](Self::any_float), for the floats that a store keeps.
    pub(super) fn any_stored_float(&self, access: &Access, value: Id, tests: &[Op]) -> Option<Id> {
        let ty = access.path.target;
        let Some(kept) = access.kept_floats.filter(|&kept| kept < self.shader.float_count(ty) as usize)
        else {
            return self.any_float(value, ty, tests);
        };
        let floats =
            self.shader.pieces(ty, false).into_iter().take(kept).map(|piece| self.piece(value, &piece));
        self.code.any(floats.flat_map(|float| tests.iter().map(move |&test| self.code.test(test, &[float]))))
    }

    /// Whether any float of a value passes any of these tests. It is `None` if the value has no floats.
    pub(super) fn any_float(&self, value: Id, ty: Id, tests: &[Op]) -> Option<Id> {
        let (code, mut found) = (&self.code, Vec::new());
        for piece in self.shader.pieces(ty, true) {
            let (part, (_, lanes)) = (self.piece(value, &piece), self.shader.scalar_and_lanes(piece.ty));
            let each = tests.iter().map(|&test| code.op(test, code.bools(lanes), &[part]));
            found.extend(each.map(|each| if lanes == 1 { each } else { code.test(Op::Any, &[each]) }));
        }
        code.any(found.into_iter())
    }
}
