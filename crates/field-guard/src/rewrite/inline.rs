//! Puts each helper that has one call in the place of that call, and drops those that have none.
//!
//! NVIDIA's compiler takes time for a function's code once more in each of its callers, which an edit waits for.

use std::collections::{HashMap, HashSet};

use field_spirv::{Id, Instruction, Module, Op};

use super::blocks::follow_ends;

type Bodies<'a> = HashMap<Id, &'a [Instruction]>;

/// One function, while it is being copied with its helpers in it.
struct Inliner<'a> {
    inlined: &'a Bodies<'a>,
    variables: Vec<Instruction>,
    /// From its first label on.
    code: Vec<Instruction>,
    block: Id,
    /// By the label that each old block began with, the one that it now ends in.
    ends: HashMap<Id, Id>,
}

/// The module has no lines. Helpers are the functions that are not among `kept`.
pub(super) fn inline_helpers(module: &mut Module, kept: &[Id]) {
    let functions = module.functions();
    let old = module.instructions.split_off(functions.first().map_or(0, |first| first.instructions.start));
    let head = module.instructions.len();
    let body = |range: &std::ops::Range<usize>| &old[range.start - head..range.end - head];
    let bodies: Bodies<'_> = functions.iter().map(|it| (it.id, body(&it.instructions))).collect();
    let calls = count_calls(&bodies, kept);
    let mut inlined = bodies.clone();
    inlined.retain(|id, body| !kept.contains(id) && calls.get(id) == Some(&1) && returns_only_at_end(body));

    let mut gone = HashSet::new();
    for id in functions.iter().map(|function| function.id) {
        if inlined.contains_key(&id) {
            gone.insert(id);
        } else if kept.contains(&id) || calls.contains_key(&id) {
            module.instructions.extend(Inliner::function(bodies[&id], &inlined));
        } else {
            gone.extend(bodies[&id].iter().filter_map(Instruction::result));
        }
    }
    module
        .instructions
        .retain(|it| !((it.is(Op::Name) || it.is(Op::Decorate)) && gone.contains(&it.operands[0])));
}

/// How many calls each function has in those that can be reached from `roots`.
fn count_calls(bodies: &Bodies<'_>, roots: &[Id]) -> HashMap<Id, u32> {
    let (mut calls, mut unvisited) = (HashMap::new(), roots.to_vec());
    while let Some(caller) = unvisited.pop() {
        for instruction in bodies.get(&caller).copied().unwrap_or_default() {
            if let (Some(Op::FunctionCall), &[_, _, callee, ..]) = instruction.parts() {
                let count = calls.entry(callee).or_default();
                *count += 1;
                unvisited.extend((*count == 1 && !roots.contains(&callee)).then_some(callee));
            }
        }
    }
    calls
}

fn returns_only_at_end(body: &[Instruction]) -> bool {
    body.iter().position(|it| it.is(Op::Return) || it.is(Op::ReturnValue)) == Some(body.len() - 2)
}

impl<'a> Inliner<'a> {
    fn function(body: &[Instruction], inlined: &'a Bodies<'a>) -> Vec<Instruction> {
        let Some(start) = body.iter().position(|it| it.is(Op::Label)) else { return body.to_vec() };
        let block = body[start].operands[0];
        let mut inliner =
            Self { inlined, variables: Vec::new(), code: Vec::new(), block, ends: HashMap::new() };
        inliner.copy(block, &body[start + 1..]);
        let Self { variables, mut code, ends, .. } = inliner;
        code.iter_mut().filter(|it| it.is(Op::Phi)).for_each(|phi| follow_ends(phi, &ends));
        body[..=start].iter().cloned().chain(variables).chain(code).collect()
    }

    /// `code` is what follows the label `old_block`. It goes on in the block that is being written.
    fn copy(&mut self, mut old_block: Id, code: &[Instruction]) {
        for instruction in code {
            self.ends.insert(old_block, self.block);
            match instruction.parts() {
                (Some(Op::Variable), _) => self.variables.push(instruction.clone()),
                (Some(Op::FunctionCall), &[ty, result, callee, ref arguments @ ..])
                    if self.inlined.contains_key(&callee) =>
                {
                    self.expand(self.inlined[&callee], arguments, [ty, result]);
                }
                (Some(Op::Label), &[label]) => {
                    (old_block, self.block) = (label, label);
                    self.code.push(instruction.clone());
                }
                _ => self.code.push(instruction.clone()),
            }
        }
        self.ends.insert(old_block, self.block);
    }

    /// It has no other call, so its ids need not change.
    fn expand(&mut self, body: &[Instruction], arguments: &[Id], type_and_result: [Id; 2]) {
        let Some((parameters, [label, code @ .., last, _end])) = body[1..].split_at_checked(arguments.len())
        else {
            return;
        };
        let copy = |to: &[Id], value: Id| Instruction::new(Op::CopyObject, &[to, &[value]].concat());
        self.code.extend(parameters.iter().zip(arguments).map(|(to, &value)| copy(&to.operands, value)));
        self.copy(label.operands[0], code);
        self.code.extend(last.operands.first().map(|&value| copy(&type_and_result, value)));
    }
}
