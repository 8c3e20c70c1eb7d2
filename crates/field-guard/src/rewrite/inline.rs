//! Puts each function that has one call in the place of that call, and drops those that have none.
//!
//! NVIDIA's compiler takes time for a function's code once more in each of its callers, which an edit waits for.

use std::collections::{HashMap, HashSet};

use field_spirv::spirv::{FunctionControl, StorageClass};
use field_spirv::{Id, Instruction, Module, Op, split_string};

use super::blocks::follow_ends;
use super::shader::callee;

type Bodies<'a> = HashMap<Id, &'a [Instruction]>;

/// The declarations that decide whether a function can be inlined.
struct Declared {
    pointer_types: HashMap<Id, u32>,
    nulls: HashSet<Id>,
}

/// One function, while it is being copied with its callees in it.
struct Inliner<'a> {
    inlined: &'a Bodies<'a>,
    variables: Vec<Instruction>,
    /// From its first label on.
    code: Vec<Instruction>,
    block: Id,
    /// By the label that each old block began with, the one that it now ends in.
    ends: HashMap<Id, Id>,
    /// What each parameter of an inlined function was given.
    arguments: HashMap<Id, Id>,
}

/// The module has no lines.
pub(super) fn inline_single_calls(module: &mut Module, entry: Id) {
    // Such instructions name the functions that they describe.
    if module.all(Op::ExtInstImport).any(|import| split_string(&import[1..]).0.contains("DebugInfo")) {
        return;
    }
    let (functions, declared) = (module.functions(), Declared::new(module));
    let old = module.instructions.split_off(functions.first().map_or(0, |first| first.instructions.start));
    let head = module.instructions.len();
    let body = |range: &std::ops::Range<usize>| &old[range.start - head..range.end - head];
    let bodies: Bodies<'_> = functions.iter().map(|it| (it.id, body(&it.instructions))).collect();
    let (calls, in_headers) = (count_calls(&bodies, entry), called_in_loop_headers(&old));
    let mut inlined = bodies.clone();
    inlined.retain(|id, body| calls.get(id) == Some(&1) && !in_headers.contains(id) && declared.allows(body));

    let mut gone = HashSet::new();
    for id in functions.iter().map(|function| function.id) {
        if inlined.contains_key(&id) {
            gone.extend(declared.lost_by_inlining(bodies[&id]));
        } else if id == entry || calls.contains_key(&id) {
            module.instructions.extend(Inliner::function(bodies[&id], &inlined));
        } else {
            gone.extend(bodies[&id].iter().filter_map(Instruction::result));
        }
    }
    module.instructions.retain(|instruction| match instruction.parts() {
        (Some(Op::Name | Op::Decorate | Op::DecorateId | Op::DecorateString), [id, ..]) => !gone.contains(id),
        _ => true,
    });
}

/// How many calls each function has in those that can be reached from the entry point.
fn count_calls(bodies: &Bodies<'_>, entry: Id) -> HashMap<Id, u32> {
    let (mut calls, mut unvisited) = (HashMap::new(), vec![entry]);
    while let Some(caller) = unvisited.pop() {
        for callee in bodies.get(&caller).copied().unwrap_or_default().iter().filter_map(callee) {
            let count = calls.entry(callee).or_default();
            *count += 1;
            unvisited.extend((*count == 1).then_some(callee));
        }
    }
    calls
}

/// A loop's header must stay one block.
fn called_in_loop_headers(code: &[Instruction]) -> HashSet<Id> {
    let blocks = code.split(|it| it.is(Op::Label));
    blocks.filter(|block| block.iter().any(|it| it.is(Op::LoopMerge))).flatten().filter_map(callee).collect()
}

impl Declared {
    fn new(module: &Module) -> Self {
        Self {
            pointer_types: module.all(Op::TypePointer).map(|pointer| (pointer[0], pointer[1])).collect(),
            nulls: module.all(Op::ConstantNull).map(|null| null[1]).collect(),
        }
    }

    /// Whether a function has one way out, at its end, and nothing that is better left in a function.
    fn allows(&self, body: &[Instruction]) -> bool {
        let is_return = |it: &Instruction| it.is(Op::Return) || it.is(Op::ReturnValue);
        let is_in_the_way = |it: &Instruction| match it.parts() {
            (Some(Op::Kill | Op::TerminateInvocation | Op::Unreachable), _) => true,
            (Some(Op::Function), &[_, _, control, _]) => control & FunctionControl::DONT_INLINE.bits() != 0,
            (Some(Op::FunctionParameter), [ty, _]) => {
                self.pointer_types.get(ty) == Some(&(StorageClass::UniformConstant as u32))
            }
            // This may be a table of constants, which a driver would no longer know as one.
            (Some(Op::Variable), [_, _, _, initial]) => !self.nulls.contains(initial),
            _ => false,
        };
        body.iter().position(is_return) == Some(body.len() - 2) && !body.iter().any(is_in_the_way)
    }

    /// The ids that can keep no name or decoration: its own, its first label's, and those of the pointers it takes.
    fn lost_by_inlining(&self, body: &[Instruction]) -> impl Iterator<Item = Id> {
        let is_value = |it: &&Instruction| {
            it.is(Op::FunctionParameter) && !self.pointer_types.contains_key(&it.operands[0])
        };
        let head = body.split_inclusive(|it| it.is(Op::Label)).next().unwrap_or_default();
        head.iter().filter(move |it| !is_value(it)).filter_map(Instruction::result)
    }
}

impl<'a> Inliner<'a> {
    fn function(body: &[Instruction], inlined: &'a Bodies<'a>) -> Vec<Instruction> {
        let Some(start) = body.iter().position(|it| it.is(Op::Label)) else { return body.to_vec() };
        let block = body[start].operands[0];
        let mut inliner = Self {
            inlined,
            variables: Vec::new(),
            code: Vec::new(),
            block,
            ends: HashMap::new(),
            arguments: HashMap::new(),
        };
        inliner.copy(block, &body[start + 1..]);
        let Self { variables, mut code, ends, .. } = inliner;
        code.iter_mut().filter(|it| it.is(Op::Phi)).for_each(|phi| follow_ends(phi, &ends));
        body[..=start].iter().cloned().chain(variables).chain(code).collect()
    }

    /// `code` is what follows the label `old_block`. It goes on in the block that is being written.
    fn copy(&mut self, mut old_block: Id, code: &[Instruction]) {
        let is_inlined = old_block != self.block;
        for instruction in code {
            self.ends.insert(old_block, self.block);
            match instruction.parts() {
                // The call may be in a loop, and each time the variable starts anew.
                (Some(Op::Variable), &[ty, variable, class, initial]) if is_inlined => {
                    self.variables.push(Instruction::new(Op::Variable, &[ty, variable, class]));
                    self.code.push(Instruction::new(Op::Store, &[variable, initial]));
                }
                (Some(Op::Variable), _) => self.variables.push(instruction.clone()),
                (Some(Op::FunctionCall), &[ty, result, callee, ref arguments @ ..]) => {
                    // A function can be given a variable, but not a copy of the pointer to one.
                    let original = |argument| *self.arguments.get(argument).unwrap_or(argument);
                    self.call([ty, result], callee, &Vec::from_iter(arguments.iter().map(original)));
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

    /// An inlined function has no other call, so its ids need not change.
    fn call(&mut self, type_and_result: [Id; 2], callee: Id, arguments: &[Id]) {
        let parts = self.inlined.get(&callee).and_then(|body| body[1..].split_at_checked(arguments.len()));
        let Some((parameters, [label, code @ .., last, _end])) = parts else {
            let operands = [&type_and_result[..], &[callee], arguments].concat();
            return self.code.push(Instruction::new(Op::FunctionCall, &operands));
        };
        let copy = |to: &[Id], value: Id| Instruction::new(Op::CopyObject, &[to, &[value]].concat());
        for (parameter, &argument) in parameters.iter().zip(arguments) {
            self.code.push(copy(&parameter.operands, argument));
            self.arguments.extend(parameter.result().map(|parameter| (parameter, argument)));
        }
        self.copy(label.operands[0], code);
        self.code.extend(last.operands.first().map(|&value| copy(&type_and_result, value)));
    }
}
