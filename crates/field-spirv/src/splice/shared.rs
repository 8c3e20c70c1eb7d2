//! The declarations that helpers share with the module that they join, where they would otherwise repeat them.

use std::collections::HashMap;

use spirv::{Decoration, Op};

use super::is_annotation;
use crate::{Id, Instruction, Module};

/// What makes two declarations the same, whatever their ids.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Likeness {
    /// A type, a constant, a string or an import: its instruction and what is said of it, without its id.
    Structure(Instruction, Vec<(u16, Vec<u32>)>),
    BuiltIn(u32),
    SpecializationConstant(u32),
}

/// A declaration of the module's own.
pub(super) struct OwnDeclaration {
    pub(super) id: Id,
    /// Of a variable or a constant.
    pub(super) ty: Option<Id>,
    pub(super) name: Vec<u32>,
}

/// `None` for what is never shared. `annotations` are the declaration's names and decorations.
pub(super) fn identify(
    declaration: &Instruction,
    annotations: &[&Instruction],
) -> Option<(Likeness, OwnDeclaration)> {
    let op = declaration.op()?;
    let position = id_position(op)?;
    let decoration = |wanted: Decoration| {
        let is_wanted =
            |it: &&&Instruction| it.is(Op::Decorate) && it.operands.get(1) == Some(&(wanted as u32));
        annotations.iter().find(is_wanted).and_then(|it| it.operands.get(2).copied())
    };
    let name =
        annotations.iter().find(|it| it.is(Op::Name)).map_or(Vec::new(), |it| it.operands[1..].to_vec());
    let (id, ty) = (*declaration.operands.get(position)?, (position == 1).then(|| declaration.operands[0]));
    let identity = match op {
        Op::Variable => Likeness::BuiltIn(decoration(Decoration::BuiltIn)?),
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            Likeness::SpecializationConstant(decoration(Decoration::SpecId)?)
        }
        _ => {
            let mut anonymous = declaration.clone();
            anonymous.operands.remove(position);
            // Only a struct is known by its name.
            let counts =
                |it: &&&Instruction| !it.is(Op::MemberName) && (!it.is(Op::Name) || op == Op::TypeStruct);
            let said = annotations.iter().filter(counts).map(|it| (it.opcode, it.operands[1..].to_vec()));
            let mut said: Vec<_> = said.collect();
            said.sort();
            Likeness::Structure(anonymous, said)
        }
    };
    Some((identity, OwnDeclaration { id, ty, name }))
}

pub(super) fn shared_in(module: &Module) -> HashMap<Likeness, OwnDeclaration> {
    let mut annotations = HashMap::<Id, Vec<&Instruction>>::new();
    let mut shared = HashMap::new();
    // Annotations come before the types and values.
    for instruction in module.declarations() {
        if let (Some(true), Some(&id)) = (instruction.op().map(is_annotation), instruction.operands.first()) {
            annotations.entry(id).or_default().push(instruction);
        } else if let Some(id) =
            instruction.op().and_then(id_position).and_then(|at| instruction.operands.get(at))
            && let Some((identity, own)) =
                identify(instruction, annotations.get(id).map_or(&[], Vec::as_slice))
        {
            shared.entry(identity).or_insert(own);
        }
    }
    shared
}

/// Which operand is the id, for the declarations that can be shared.
fn id_position(op: Op) -> Option<usize> {
    match op {
        Op::TypeForwardPointer => None,
        Op::String | Op::ExtInstImport => Some(0),
        Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull | Op::ConstantComposite => {
            Some(1)
        }
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::Variable => Some(1),
        _ => op.is_type().then_some(0),
    }
}
