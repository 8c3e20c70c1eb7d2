//! One function's blocks, and which of its branches and loops the source has.

use std::collections::HashMap;
use std::ops::Range;

use field_spirv::analysis::TypeNode;
use field_spirv::{Function, Id, Instruction, Op};

use super::Shader;

/// Blocks go by their indices.
pub(crate) struct Block {
    /// Its instructions after the label, up to its merge or its branch.
    pub(crate) body: Range<usize>,
    /// The index of the instruction that ends it.
    pub(crate) end: usize,
    pub(crate) successors: Vec<usize>,
    /// Only those that can run.
    pub(crate) predecessors: Vec<usize>,
    pub(crate) is_reachable: bool,
    /// How many of the function's loops it is in.
    pub(crate) depth: u32,
    /// Whether it goes on to its one successor, whatever happens.
    pub(crate) falls_through: bool,
    /// The condition, if it branches two ways.
    pub(crate) condition: Option<Id>,
    /// The block after the loop or the selection that it begins.
    merge: Option<usize>,
    /// If it begins a loop, the blocks of that.
    pub(crate) loop_blocks: Vec<usize>,
}

pub(crate) struct Flow<'a> {
    shader: &'a Shader<'a>,
    pub(crate) blocks: Vec<Block>,
}

impl<'a> Flow<'a> {
    pub(crate) fn new(shader: &'a Shader<'a>, function: &Function) -> Self {
        let (code, end) = (&shader.module.instructions, function.instructions.end - 1);
        let starts = Vec::from_iter(function.instructions.clone().filter(|&at| code[at].is(Op::Label)));
        let labels: HashMap<Id, usize> =
            starts.iter().zip(0..).filter_map(|(&at, index)| Some((code[at].result()?, index))).collect();
        let block = |(&start, &next): (&usize, &usize)| {
            let end = (start..next).rfind(|&at| !code[at].is_line()).unwrap_or(start);
            let merge =
                (start..end).find(|&at| code[at].is(Op::LoopMerge) || code[at].is(Op::SelectionMerge));
            let label_of = |id: &Id| labels.get(id).copied();
            Block {
                body: start + 1..merge.unwrap_or(end).max(start + 1),
                end,
                successors: targets(shader, &code[end]).iter().filter_map(label_of).collect(),
                predecessors: Vec::new(),
                is_reachable: false,
                depth: 0,
                falls_through: code[end].is(Op::Branch),
                condition: code[end]
                    .operands
                    .first()
                    .copied()
                    .filter(|_| code[end].is(Op::BranchConditional)),
                merge: merge.and_then(|at| label_of(code[at].operands.first()?)),
                loop_blocks: Vec::new(),
            }
        };
        let blocks = starts.iter().zip(starts.iter().skip(1).chain([&end])).map(block).collect();
        let mut flow = Self { shader, blocks };
        flow.connect();
        flow
    }

    fn connect(&mut self) {
        let first = (!self.blocks.is_empty()).then_some(0);
        for block in first.map(|first| self.reached_from(first, None)).unwrap_or_default() {
            self.blocks[block].is_reachable = true;
            for successor in self.blocks[block].successors.clone() {
                self.blocks[successor].predecessors.push(block);
            }
            if self.shader.module.instructions[self.blocks[block].body.end].is(Op::LoopMerge) {
                let inside = self.reached_from(block, self.blocks[block].merge);
                inside.iter().for_each(|&inside| self.blocks[inside].depth += 1);
                self.blocks[block].loop_blocks = inside;
            }
        }
    }

    fn reached_from(&self, start: usize, not_through: Option<usize>) -> Vec<usize> {
        let (mut is_seen, mut reached, mut unvisited) =
            (vec![false; self.blocks.len()], Vec::new(), vec![start]);
        while let Some(block) = unvisited.pop() {
            if Some(block) != not_through && !std::mem::replace(&mut is_seen[block], true) {
                reached.push(block);
                unvisited.extend(&self.blocks[block].successors);
            }
        }
        reached
    }

    /// The block that always runs after this one, and after no other.
    pub(crate) fn sequel(&self, block: usize) -> Option<usize> {
        let (own, &next) = (&self.blocks[block], self.blocks[block].successors.first()?);
        let is_sequel = own.falls_through
            && self.blocks[next].predecessors == [block]
            && self.blocks[next].depth == own.depth;
        is_sequel.then_some(next)
    }

    fn instructions(&self, block: usize) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.shader.module.instructions[self.blocks[block].body.clone()].iter().filter(|it| !it.is_line())
    }

    /// If this block's branch only chooses an expression's value, as `?:` and `&&` do, the type of that.
    fn chosen_type(&self, block: usize) -> Option<Id> {
        let is_selection = self.blocks[block].loop_blocks.is_empty();
        match self.instructions(self.blocks[block].merge.filter(|_| is_selection)?).next()?.parts() {
            (Some(Op::Phi), &[ty, ..]) => Some(ty),
            (Some(Op::Load), &[ty, _, variable, ..]) if self.shader.is_temporary(variable) => Some(ty),
            _ => None,
        }
    }

    /// If the block ends in a branch that the source shows, whether that is a statement's and not a `?:`.
    pub(crate) fn shown_branch(&self, block: usize) -> Option<bool> {
        let chosen = self.chosen_type(block);
        let is_logical = chosen.is_some_and(|ty| matches!(self.shader.types.get(ty), Some(TypeNode::Bool)));
        self.blocks[block].condition.filter(|_| !is_logical).map(|_| chosen.is_none())
    }

    /// The block with which each trip of a loop begins: the one after its test, if it begins with one.
    pub(crate) fn trip_start(&self, header: usize) -> usize {
        let (after, line) = (self.blocks[header].merge, self.shader.place(self.blocks[header].body.end));
        let mut at = header;
        for _ in &self.blocks[header].loop_blocks {
            let block = &self.blocks[at];
            let is_own_test = block.merge.is_none() || at == header || self.shader.place(block.end) == line;
            at = match block.successors[..] {
                _ if at != header && !block.loop_blocks.is_empty() => break,
                [next] if next != header && block.falls_through => next,
                [_, _] if self.chosen_type(at).is_some() => block.merge.unwrap_or(header),
                [body, other] if is_own_test && body != header && Some(self.past_empty(other)) == after => {
                    return body;
                }
                _ => break,
            };
        }
        header
    }

    /// Where an empty block with a single way in leads.
    fn past_empty(&self, block: usize) -> usize {
        let Block { predecessors, successors, falls_through, depth, .. } = &self.blocks[block];
        let is_merge = self.blocks.iter().any(|other| other.merge == Some(block));
        let is_empty = *falls_through && *depth > 0 && predecessors.len() == 1 && !is_merge;
        successors
            .first()
            .copied()
            .filter(|_| is_empty && self.instructions(block).next().is_none())
            .unwrap_or(block)
    }
}

fn targets(shader: &Shader<'_>, end: &Instruction) -> Vec<Id> {
    match end.parts() {
        (Some(Op::Branch), target) => target.to_vec(),
        (Some(Op::BranchConditional), &[_, yes, no, ..]) => vec![yes, no],
        (Some(Op::Switch), &[selector, default, ref cases @ ..]) => {
            let is_wide =
                matches!(shader.types.get(shader.type_of(selector)), Some(TypeNode::Int { bits: 64, .. }));
            cases
                .chunks(2 + usize::from(is_wide))
                .filter_map(<[Id]>::last)
                .copied()
                .chain([default])
                .collect()
        }
        _ => Vec::new(),
    }
}
