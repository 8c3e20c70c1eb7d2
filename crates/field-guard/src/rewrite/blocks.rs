//! A function's blocks, and the ways between them.

use std::collections::HashMap;

use field_spirv::{Id, Instruction, Op};

/// A block's instructions after its label, without their lines, and each with its index.
pub(super) struct Block<'a> {
    pub(super) label: Id,
    pub(super) phis: Vec<&'a Instruction>,
    pub(super) body: Vec<(usize, &'a Instruction)>,
    pub(super) merge: Option<&'a Instruction>,
    pub(super) end: (usize, &'a Instruction),
}

impl<'a> Block<'a> {
    pub(super) fn new(code: &[(usize, &'a Instruction)]) -> Option<Self> {
        let [(_, label), rest @ .., end] = code else { return None };
        let is_merge = |it: &Instruction| it.is(Op::LoopMerge) || it.is(Op::SelectionMerge);
        let (phis, body): (Vec<_>, Vec<_>) =
            rest.iter().filter(|(_, it)| !is_merge(it)).partition(|(_, it)| it.is(Op::Phi));
        Some(Self {
            label: *label.operands.first()?,
            phis: phis.into_iter().map(|(_, phi)| phi).collect(),
            body,
            merge: rest.iter().map(|&(_, it)| it).find(|it| is_merge(it)),
            end: *end,
        })
    }

    /// If it begins a loop or a switch, the block that comes after that.
    pub(super) fn break_target(&self) -> Option<Id> {
        let merge = self.merge.filter(|merge| merge.is(Op::LoopMerge) || self.end.1.is(Op::Switch))?;
        merge.operands.first().copied()
    }

    /// The blocks that it can branch to, unless it ends in a switch.
    pub(super) fn targets(&self) -> &[Id] {
        match self.end.1.parts() {
            (Some(Op::Branch), target) => target,
            (Some(Op::BranchConditional), [_, targets @ ..]) => targets.get(..2).unwrap_or_default(),
            _ => &[],
        }
    }
}

/// Has a phi name the blocks in which its parents now end.
pub(super) fn follow_ends(phi: &mut Instruction, ends: &HashMap<Id, Id>) {
    for parent in phi.operands.iter_mut().skip(3).step_by(2) {
        *parent = ends.get(parent).copied().unwrap_or(*parent);
    }
}
