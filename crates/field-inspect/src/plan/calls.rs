//! What follows from who calls whom.

use std::collections::{HashMap, HashSet};

use field_spirv::{Id, Instruction, Op};

use crate::survey::{Flow, Shader};

/// How often code may run in one invocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Heat {
    /// The most loops around it, also in its callers.
    pub(super) depth: u32,
    /// How many copies of it there are once all calls are inlined.
    pub(super) copies: u64,
}

pub(super) struct Calls {
    heats: HashMap<Id, Heat>,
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

impl Heat {
    pub(super) fn within(self, loops: u32) -> Self {
        Self { depth: self.depth.saturating_add(loops), ..self }
    }
}

impl Calls {
    /// `flows` are those of the shader's functions, and `assignments` the indices of instructions.
    pub(super) fn new(shader: &Shader<'_>, flows: &[Flow<'_>], assignments: &HashSet<usize>) -> Self {
        let (mut callers, mut calls) = (HashMap::<Id, Vec<Id>>::new(), HashMap::<Id, Vec<(Id, u32)>>::new());
        let (mut discarding, mut assigning) = (Vec::new(), Vec::new());
        for (function, flow) in shader.functions.iter().zip(flows) {
            for block in &flow.blocks {
                for called in shader.module.instructions[block.body.clone()].iter().filter_map(callee) {
                    callers.entry(called).or_default().push(function.id);
                    calls.entry(function.id).or_default().push((called, block.depth));
                }
            }
            discarding.extend(shader.code_of(function).any(|(_, it)| discards(it)).then_some(function.id));
            assigning.extend(
                function.instructions.clone().any(|at| assignments.contains(&at)).then_some(function.id),
            );
        }
        Self {
            heats: heats(shader, &callers, &calls),
            discarding: spread(discarding, &callers),
            assigning: spread(assigning, &callers),
        }
    }

    pub(super) fn heat_of(&self, function: Id) -> Heat {
        self.heats.get(&function).copied().unwrap_or_default()
    }

    /// Whether the code before this instruction can run without the code after it.
    pub(super) fn may_end_at(&self, instruction: &Instruction) -> bool {
        discards(instruction) || callee(instruction).is_some_and(|it| self.discarding.contains(&it))
    }

    pub(super) fn assigns_within(&self, instruction: &Instruction) -> bool {
        callee(instruction).is_some_and(|it| self.assigning.contains(&it))
    }
}

/// A function is looked at once all its callers have been, which comes since SPIR-V has no recursion. `calls` has what each
/// calls, with the loops around that.
fn heats(
    shader: &Shader<'_>,
    callers: &HashMap<Id, Vec<Id>>,
    calls: &HashMap<Id, Vec<(Id, u32)>>,
) -> HashMap<Id, Heat> {
    let mut awaited: HashMap<Id, usize> =
        callers.iter().map(|(&function, callers)| (function, callers.len())).collect();
    let mut ready =
        Vec::from_iter(shader.functions.iter().map(|it| it.id).filter(|id| !callers.contains_key(id)));
    let mut heats = HashMap::from([(shader.entry, Heat { depth: 0, copies: 1 })]);
    while let Some(caller) = ready.pop() {
        let outer = heats.get(&caller).copied().unwrap_or_default();
        for &(called, loops) in calls.get(&caller).into_iter().flatten() {
            let heat = heats.entry(called).or_default();
            *heat = Heat {
                depth: heat.depth.max(outer.within(loops).depth),
                copies: heat.copies.saturating_add(outer.copies),
            };
            let left = awaited.entry(called).and_modify(|left| *left -= 1).or_default();
            ready.extend((*left == 0).then_some(called));
        }
    }
    heats
}

fn spread(mut unvisited: Vec<Id>, edges: &HashMap<Id, Vec<Id>>) -> HashSet<Id> {
    let mut found = HashSet::new();
    while let Some(function) = unvisited.pop() {
        unvisited.extend(edges.get(&function).filter(|_| found.insert(function)).into_iter().flatten());
        found.insert(function);
    }
    found
}
