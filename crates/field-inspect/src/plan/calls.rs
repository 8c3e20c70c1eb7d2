//! What follows from who calls whom.

use std::collections::{HashMap, HashSet};

use field_spirv::{Id, Instruction, Op};

use crate::survey::{Flow, Shader};

pub(super) struct Calls {
    /// The functions that one invocation can run more than once.
    pub(super) repeated: HashSet<Id>,
    /// Those in which a fragment can be discarded.
    discarding: HashSet<Id>,
    /// Those that have a wanted assignment, themselves or in what they call.
    assigning: HashSet<Id>,
}

pub(super) fn callee(instruction: &Instruction) -> Option<Id> {
    instruction.operands.get(2).copied().filter(|_| instruction.is(Op::FunctionCall))
}

pub(crate) fn discards(instruction: &Instruction) -> bool {
    [Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation].into_iter().any(|op| instruction.is(op))
}

impl Calls {
    /// `flows` are those of the shader's functions, and `assignments` the indices of instructions.
    pub(super) fn new(shader: &Shader<'_>, flows: &[Flow<'_>], assignments: &HashSet<usize>) -> Self {
        let (mut callers, mut callees) = (HashMap::<Id, Vec<Id>>::new(), HashMap::<Id, Vec<Id>>::new());
        let (mut repeated, mut discarding, mut assigning) = (Vec::new(), Vec::new(), Vec::new());
        for (function, flow) in shader.functions.iter().zip(flows) {
            for block in &flow.blocks {
                for called in shader.module.instructions[block.body.clone()].iter().filter_map(callee) {
                    let known = callers.entry(called).or_default();
                    repeated.extend((block.is_in_loop || !known.is_empty()).then_some(called));
                    known.push(function.id);
                    callees.entry(function.id).or_default().push(called);
                }
            }
            discarding.extend(shader.code_of(function).any(|(_, it)| discards(it)).then_some(function.id));
            assigning.extend(
                function.instructions.clone().any(|at| assignments.contains(&at)).then_some(function.id),
            );
        }
        Self {
            repeated: spread(repeated, &callees),
            discarding: spread(discarding, &callers),
            assigning: spread(assigning, &callers),
        }
    }

    /// Whether the code before this instruction can run without the code after it.
    pub(super) fn may_end_at(&self, instruction: &Instruction) -> bool {
        discards(instruction) || callee(instruction).is_some_and(|it| self.discarding.contains(&it))
    }

    pub(super) fn assigns_within(&self, instruction: &Instruction) -> bool {
        callee(instruction).is_some_and(|it| self.assigning.contains(&it))
    }
}

fn spread(mut unvisited: Vec<Id>, edges: &HashMap<Id, Vec<Id>>) -> HashSet<Id> {
    let mut found = HashSet::new();
    while let Some(function) = unvisited.pop() {
        unvisited.extend(edges.get(&function).filter(|_| found.insert(function)).into_iter().flatten());
        found.insert(function);
    }
    found
}
