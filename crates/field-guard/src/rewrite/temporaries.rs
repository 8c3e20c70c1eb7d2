//! Finds the variables that only give a value a name, so that `origins` can see through them.
//!
//! A variable is such a temporary if each load of it is sure to get what one store left there, with no start of a loop
//! between the two. Seeing past that start would hold the value's operands in registers for the whole loop.

use std::collections::{HashMap, HashSet};

use field_spirv::{Function, Id, Op};

use super::path::Path;
use super::shader::Shader;

#[derive(Default)]
pub(super) struct Temporaries {
    variables: HashSet<Id>,
    /// For each load that is sure of its store, the variable, and then the stored value with the indices into it.
    loads: HashMap<Id, (Id, Vec<u32>)>,
}

/// The value that each variable is sure to hold.
type Held = HashMap<Id, Id>;

impl Temporaries {
    pub(super) fn new(shader: &Shader<'_>) -> Self {
        let mut found = Self::default();
        shader.checked_functions().for_each(|function| found.search(shader, function));
        found
    }

    pub(super) fn has(&self, variable: Id) -> bool {
        self.variables.contains(&variable)
    }

    /// For a load of a temporary, the operands of an `OpCompositeExtract` that would give the same.
    pub(super) fn source_of(&self, load: Id) -> Option<&[u32]> {
        self.loads.get(&load).filter(|(variable, _)| self.has(*variable)).map(|(_, source)| &source[..])
    }

    fn search(&mut self, shader: &Shader<'_>, function: &Function) {
        let predecessors = predecessors(shader, function);
        let (mut block, mut held, mut at_ends) = (0, Held::new(), HashMap::new());
        for (_, instruction) in shader.code_of(function) {
            match instruction.parts() {
                (Some(Op::Label), &[label]) => {
                    at_ends.insert(std::mem::replace(&mut block, label), held);
                    held = held_by_all(predecessors.get(&label).map_or(&[], Vec::as_slice), &at_ends);
                }
                (Some(Op::Variable), &[_, variable, ..])
                    if shader.local_pointee(variable).is_some_and(|ty| shader.has_floats(ty)) =>
                {
                    self.variables.insert(variable);
                }
                (Some(Op::Store), &[pointer, value, ..]) => match self.path(shader, pointer) {
                    Some(path) if path.steps.is_empty() => _ = held.insert(path.base, value),
                    Some(path) => _ = held.remove(&path.base),
                    None => {}
                },
                (Some(Op::Load), &[_, load, pointer, ..]) => {
                    let Some(path) = self.path(shader, pointer) else { continue };
                    match held.get(&path.base).filter(|_| path.indices.is_empty()) {
                        Some(&value) => {
                            let indices = path.steps.iter().filter_map(|&step| shader.literal(step));
                            self.loads
                                .insert(load, (path.base, [value].into_iter().chain(indices).collect()));
                        }
                        None => _ = self.variables.remove(&path.base),
                    }
                }
                (Some(Op::FunctionCall), [_, _, _, pointers @ ..])
                | (Some(Op::ExtInst), [_, _, _, _, pointers @ ..]) => self.rule_out(shader, pointers),
                (Some(Op::CopyMemory | Op::CopyMemorySized), &[to, from, ..]) => {
                    self.rule_out(shader, &[to, from]);
                }
                _ => {}
            }
        }
    }

    /// The path of a pointer into a variable that may still be a temporary.
    fn path(&self, shader: &Shader<'_>, pointer: Id) -> Option<Path> {
        shader.path(pointer).ok().filter(|path| self.has(path.base))
    }

    fn rule_out(&mut self, shader: &Shader<'_>, pointers: &[Id]) {
        for &pointer in pointers {
            if let Some(path) = self.path(shader, pointer) {
                self.variables.remove(&path.base);
            }
        }
    }
}

/// A switch's numbers count as labels too, which can only hide a temporary.
fn predecessors(shader: &Shader<'_>, function: &Function) -> HashMap<Id, Vec<Id>> {
    let (mut block, mut predecessors) = (0, HashMap::<Id, Vec<Id>>::new());
    for (_, instruction) in shader.code_of(function) {
        match instruction.parts() {
            (Some(Op::Label), &[label]) => block = label,
            (Some(Op::Branch), targets) | (Some(Op::BranchConditional | Op::Switch), [_, targets @ ..]) => {
                targets.iter().for_each(|&target| predecessors.entry(target).or_default().push(block));
            }
            _ => {}
        }
    }
    predecessors
}

/// Nothing is sure if one of the blocks is still to come, as the end of a loop is at its start.
fn held_by_all(blocks: &[Id], at_ends: &HashMap<Id, Held>) -> Held {
    let ends: Option<Vec<&Held>> = blocks.iter().map(|block| at_ends.get(block)).collect();
    let Some((&first, others)) = ends.as_deref().and_then(<[_]>::split_first) else { return Held::new() };
    let mut held = first.clone();
    held.retain(|variable, value| others.iter().all(|other| other.get(variable) == Some(value)));
    held
}
