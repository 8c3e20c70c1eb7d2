//! Which push constants each reference may have come from.
//!
//! This only saves a search. Unless a reference is loaded straight from the push block, its check compares addresses, so
//! an answer with too few roots would block a sound access, but never let a bad one through.

use std::collections::{BTreeSet, HashMap};

use field_spirv::spirv::StorageClass;
use field_spirv::{Id, Instruction, Op};

use super::shader::Shader;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Provenance {
    /// Byte offsets in the push block.
    pub(super) roots: BTreeSet<u32>,
    /// Whether it may point anywhere but at a root's start.
    pub(super) is_moved: bool,
    /// Whether it may have been loaded from memory or made from a number.
    pub(super) is_foreign: bool,
}

#[derive(Default)]
pub(super) struct Provenances {
    /// For a reference, its own. For a local variable, that of what it holds. For a function, that of its result.
    of: HashMap<Id, Provenance>,
    /// For each root, a pointer to it.
    pub(super) pointers: HashMap<u32, Id>,
    /// From, to, and whether the reference is moved on the way.
    flows: Vec<(Id, Id, bool)>,
}

impl Provenances {
    pub(super) fn new(shader: &Shader<'_>) -> Self {
        let mut all = Self::default();
        for function in &shader.functions {
            shader
                .code_of(function)
                .for_each(|(_, instruction)| all.follow(shader, function.id, instruction));
        }
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for &(from, to, moves) in &all.flows {
                let Some(from) = all.of.get(&from).cloned() else { continue };
                let to = all.of.entry(to).or_default();
                let merged = Provenance {
                    roots: &to.roots | &from.roots,
                    is_moved: to.is_moved || from.is_moved || moves,
                    is_foreign: to.is_foreign || from.is_foreign,
                };
                is_settled &= std::mem::replace(to, merged.clone()) == merged;
            }
        }
        all
    }

    /// The roots of a reference, unless it may come from elsewhere.
    pub(super) fn known(&self, reference: Id) -> Option<&Provenance> {
        self.of.get(&reference).filter(|it| !it.is_foreign && !it.roots.is_empty())
    }

    fn follow(&mut self, shader: &Shader<'_>, function: Id, instruction: &Instruction) {
        let is_reference = |value: Id| shader.is_reference_type(shader.type_of(value));
        match instruction.parts() {
            (Some(Op::Store), &[variable, value, ..]) if holds_reference(shader, variable) => {
                self.flows.push((value, variable, false));
            }
            (Some(Op::CopyMemory), &[variable, ..]) if holds_reference(shader, variable) => {
                self.foreign(variable)
            }
            (Some(Op::ReturnValue), &[value]) if is_reference(value) => {
                self.flows.push((value, function, false))
            }
            (Some(Op::FunctionCall), &[_, result, callee, ref arguments @ ..]) => {
                for (&argument, parameter) in arguments.iter().zip(shader.parameters(callee)) {
                    if holds_reference(shader, argument) {
                        self.flows.extend([(argument, parameter, false), (parameter, argument, false)]);
                    } else if is_reference(argument) {
                        self.flows.push((argument, parameter, false));
                    } else if holds_reference(shader, parameter) {
                        self.foreign(parameter);
                    }
                }
                self.flows.extend(is_reference(result).then_some((callee, result, false)));
            }
            (Some(Op::Function | Op::FunctionParameter), _) => {}
            (Some(op), &[ty, result, ref operands @ ..])
                if shader.is_reference_type(ty) && instruction.result() == Some(result) =>
            {
                self.follow_reference(shader, op, result, operands);
            }
            _ => {}
        }
    }

    fn follow_reference(&mut self, shader: &Shader<'_>, op: Op, result: Id, operands: &[u32]) {
        let is_reference = |value: Id| shader.is_reference_type(shader.type_of(value));
        match (op, operands) {
            (Op::Load, &[variable, ..]) if holds_reference(shader, variable) => {
                self.flows.push((variable, result, false))
            }
            (Op::Load, &[pointer, ..]) => match push_offset(shader, pointer) {
                Some(offset) => {
                    self.pointers.insert(offset, pointer);
                    self.of.entry(result).or_default().roots.insert(offset);
                }
                None => self.foreign(result),
            },
            (Op::CopyObject | Op::Bitcast, &[from]) if is_reference(from) => {
                self.flows.push((from, result, false))
            }
            (Op::Select, &[_, yes, no]) => self.flows.extend([(yes, result, false), (no, result, false)]),
            (Op::Phi, pairs) => self.flows.extend(pairs.iter().step_by(2).map(|&from| (from, result, false))),
            (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain, &[from, ..]) => {
                self.flows.push((from, result, true));
            }
            (Op::ConvertUToPtr, &[number]) => match moved_reference(shader, number, DEEPEST_SUM) {
                Some(from) => self.flows.push((from, result, true)),
                None => self.foreign(result),
            },
            _ => self.foreign(result),
        }
    }

    fn foreign(&mut self, id: Id) {
        self.of.entry(id).or_default().is_foreign = true;
    }
}

const DEEPEST_SUM: u32 = 8;

/// Whether this is a whole local or global variable, or a parameter that stands for one, of a reference's type.
fn holds_reference(shader: &Shader<'_>, pointer: Id) -> bool {
    matches!(shader.definition(pointer), Some((Op::Variable | Op::FunctionParameter, _)))
        && shader.local_pointee(pointer).is_some_and(|ty| shader.is_reference_type(ty))
}

/// Where a pointer leads in the push block, if that is the same place in every invocation.
pub(super) fn push_offset(shader: &Shader<'_>, pointer: Id) -> Option<u32> {
    let path = shader.path(pointer).ok()?;
    (path.class == StorageClass::PushConstant && path.indices.is_empty()).then_some(path.offset)
}

/// The reference that a number is the sum of, with numbers that are not references.
fn moved_reference(shader: &Shader<'_>, number: Id, depth: u32) -> Option<Id> {
    let within = |term| moved_reference(shader, term, depth.checked_sub(1)?);
    match shader.definition(number)? {
        (Op::ConvertPtrToU, &[reference]) => Some(reference),
        (Op::Bitcast, &[same]) => within(same),
        (Op::IAdd, &[a, b]) => within(a).xor(within(b)),
        (Op::ISub, &[a, b]) => within(a).filter(|_| within(b).is_none()),
        _ => None,
    }
}
