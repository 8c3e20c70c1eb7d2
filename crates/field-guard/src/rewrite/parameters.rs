//! The words that the host gives each pass. Code reads each through a function, whose body is written last.

use field_spirv::analysis::TypeNode;
use field_spirv::code::Code;
use field_spirv::spirv::{Decoration, StorageClass};
use field_spirv::{Id, Instruction, Module, Op, Result};

use super::Stage;
use super::shader::Shader;
use crate::plan::{Half, Parameter, intern};

/// A size of push block that only a damaged module has.
const BEYOND_ANY_DEVICE: u32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Delivery {
    /// As push constants from this byte on, which costs a pass nothing.
    Push { offset: u32 },
    /// In the state at this address, which takes an update and a barrier before each pass.
    Memory { state: u64 },
}

impl Stage<'_> {
    pub(super) fn parameter(&self, parameter: Parameter) -> Id {
        let index = intern(&mut self.plan.borrow_mut().parameters, parameter);
        let mut getters = self.getters.borrow_mut();
        let known = getters.iter().find(|(known, _)| *known == index).map(|&(_, getter)| getter);
        let getter = known.unwrap_or_else(|| getters.push_mut((index, self.code.fresh_id())).1);
        self.code.word(Op::FunctionCall, &[getter])
    }

    /// Both halves, as a `uvec2`.
    pub(super) fn wide_parameter(&self, parameter: impl Fn(Half) -> Parameter) -> Id {
        self.code.words(&[Half::Low, Half::High].map(|half| self.parameter(parameter(half))))
    }

    pub(super) fn state(&self) -> Id {
        self.wide_parameter(Parameter::State)
    }
}

/// The variable of the push block, and its struct.
fn push_block(module: &Module) -> Option<(Id, Id)> {
    let variable =
        module.all(Op::Variable).find(|it| it.get(2) == Some(&(StorageClass::PushConstant as u32)))?;
    let pointer = module.all(Op::TypePointer).find(|pointer| pointer[0] == variable[0])?;
    Some((variable[1], *pointer.get(2)?))
}

pub(super) fn push_bytes(shader: &Shader<'_>) -> u32 {
    let Some((_, block)) = push_block(shader.module) else { return 0 };
    let alignment = shader.types.footprint(block).map_or(16, |(_, alignment)| alignment as u32);
    // Under std140 an array or a struct is padded to 16 bytes, whatever it holds.
    let ends_in_padding = shader.parts(block).last().is_some_and(|&last| {
        matches!(
            shader.types.get(last),
            Some(TypeNode::Array { .. } | TypeNode::Struct { .. } | TypeNode::Matrix { .. })
        )
    });
    shader.bytes_of(block).min(BEYOND_ANY_DEVICE).next_multiple_of(if ends_in_padding {
        alignment.max(16)
    } else {
        4
    })
}

/// Whether members can be added to the push block: nothing takes it whole, or has its type.
pub(super) fn can_push(module: &Module) -> bool {
    let Some((variable, block)) = push_block(module) else { return true };
    let is_in_the_way = |it: &Instruction| match it.parts() {
        (Some(Op::Load | Op::CopyObject), &[ty, _, pointer, ..]) => pointer == variable || ty == block,
        (Some(Op::CopyMemory), &[_, source, ..]) => source == variable,
        (Some(Op::TypePointer), &[_, class, to]) => to == block && class != StorageClass::PushConstant as u32,
        (Some(Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray), [_, parts @ ..]) => {
            parts.contains(&block)
        }
        _ => false,
    };
    !module.instructions.iter().any(is_in_the_way)
}

pub(super) fn deliver(mut module: Module, getters: &[(usize, Id)], delivery: Delivery) -> Result<Module> {
    let mut getters = getters.to_vec();
    getters.sort_unstable();
    let offset = match delivery {
        Delivery::Push { offset } => offset,
        Delivery::Memory { state } => {
            let code = Code::new(module);
            let halves = [Half::Low, Half::High].map(|half| code.uint(half.of(state)));
            let state = code.constant(Op::ConstantComposite, code.uints(2), &halves);
            for (index, getter) in getters {
                let read = || Some(code.call("fieldGuardParameter", &[state, code.uint(index as u32)]));
                code.function(getter, code.uints(1), read);
            }
            return code.finish(&[]);
        }
    };

    let grown = push_block(&module)
        .map(|(variable, block)| (variable, block, grow(&mut module, block, getters.len())));
    let code = Code::new(module);
    let (variable, block, first_member) = grown.unwrap_or_else(|| {
        let block = code.ty(Op::TypeStruct, &vec![code.uints(1); getters.len()]);
        code.declare(Op::Decorate, &[block, Decoration::Block as u32]);
        (code.global(StorageClass::PushConstant, block, &[]), block, 0)
    });
    for (member, (index, getter)) in (first_member..).zip(getters) {
        code.declare(
            Op::MemberDecorate,
            &[block, member, Decoration::Offset as u32, offset + 4 * index as u32],
        );
        code.function(getter, code.uints(1), || {
            let pointer = code.pointer(StorageClass::PushConstant, code.uints(1));
            Some(code.word(Op::Load, &[code.op(Op::AccessChain, pointer, &[variable, code.uint(member)])]))
        });
    }
    let mut module = code.finish(&[])?;
    module.list_in_interface(variable, false).map(|()| module)
}

/// Adds `uint` members to a struct, and returns the index of the first.
fn grow(module: &mut Module, block: Id, members: usize) -> u32 {
    let uint = module.type_id(Op::TypeInt, &[32, 0]);
    let position = |op, id| module.instructions.iter().position(|it| it.is(op) && it.operands[0] == id);
    let (Some(of_block), Some(of_uint)) = (position(Op::TypeStruct, block), position(Op::TypeInt, uint))
    else {
        return 0;
    };
    let operands = &mut module.instructions[of_block].operands;
    let first = operands.len() as u32 - 1;
    operands.extend(vec![uint; members]);
    if of_uint > of_block {
        module.instructions[of_block..=of_uint].rotate_right(1);
    }
    first
}
