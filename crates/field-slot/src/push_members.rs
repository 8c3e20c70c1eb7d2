//! The push members and uniforms that a slot's StackSL can read, and the SPIR-V that reads one.

use std::collections::HashMap;

use field_push::{Reflection, Scalar, Type};
use field_spirv::spirv::StorageClass;
use field_spirv::{Id, Instruction, Module, Op, invalid};
use stacksl::{Externals, MemberType};

/// No device takes a block near this size, and listing each element of a huge array would take for ever.
const LARGEST_BLOCK: u32 = 1 << 14;

/// One stage's push block and uniforms.
#[derive(Debug)]
pub(crate) struct PushMembers {
    pub(crate) externals: Externals,
    /// By the path that a program writes after `?`.
    readable: HashMap<String, Numbers>,
}

/// A number or a vector in the block.
#[derive(Clone, Debug)]
pub(crate) struct Numbers {
    block: Block,
    indices: Vec<u32>,
    scalar: Scalar,
    pub(crate) len: u32,
}

#[derive(Clone, Copy, Debug)]
enum Block {
    Push,
    /// With its variable.
    Uniform(Id),
}

impl PushMembers {
    pub(crate) fn new(reflection: Option<&Reflection>) -> Self {
        let mut all = Self { externals: Externals::none(), readable: HashMap::new() };
        let push = reflection.and_then(Reflection::push_block).filter(|block| block.size() <= LARGEST_BLOCK);
        let push = push.map(|block| (Block::Push, block.instance_name(), block.members()));
        let uniforms = reflection.into_iter().flat_map(Reflection::uniform_blocks);
        let uniforms =
            uniforms.map(|block| (Block::Uniform(block.variable()), block.instance_name(), block.members()));
        for (block, instance, members) in push.into_iter().chain(uniforms) {
            for (index, member) in (0..).zip(members) {
                let path = instance.map_or_else(
                    || member.name().to_owned(),
                    |instance| format!("{instance}.{}", member.name()),
                );
                all.add(block, &path, &[index], member.ty());
            }
        }
        all
    }

    pub(crate) fn get(&self, path: &str) -> Option<&Numbers> {
        self.readable.get(path)
    }

    fn add(&mut self, block: Block, path: &str, indices: &[u32], ty: &Type) {
        let below = |index: u32| [indices, &[index]].concat();
        match *ty {
            Type::Scalar(scalar) => {
                self.add_numbers(path, Numbers { block, indices: indices.into(), scalar, len: 1 })
            }
            Type::Vector { scalar, len, .. } => {
                self.add_numbers(path, Numbers { block, indices: indices.into(), scalar, len })
            }
            Type::Matrix { scalar, columns, rows, .. } => (0..columns).for_each(|column| {
                self.add_numbers(
                    &format!("{path}[{column}]"),
                    Numbers { block, indices: below(column), scalar, len: rows },
                );
            }),
            Type::Array { ref element, len, .. } => {
                (0..len)
                    .for_each(|index| self.add(block, &format!("{path}[{index}]"), &below(index), element));
            }
            Type::Struct(ref fields) => (0..).zip(fields.members()).for_each(|(index, field)| {
                self.add(block, &format!("{path}.{}", field.name()), &below(index), field.ty());
            }),
            Type::Reference { .. } => self.list(path, MemberType::BufferReference),
            _ => self.list(path, MemberType::Other),
        }
    }

    fn add_numbers(&mut self, path: &str, numbers: Numbers) {
        self.list(path, MemberType::Components(numbers.len as u8));
        self.readable.insert(path.to_owned(), numbers);
    }

    fn list(&mut self, path: &str, ty: MemberType) {
        self.externals = std::mem::replace(&mut self.externals, Externals::none()).uniform(path, ty);
    }
}

impl Numbers {
    /// Makes a function return them as floats.
    pub(crate) fn define_reader(&self, module: &mut Module, function: Id) -> field_spirv::Result<()> {
        let (class, block) = match self.block {
            Block::Uniform(variable) => (StorageClass::Uniform as u32, variable),
            Block::Push => {
                let class = StorageClass::PushConstant as u32;
                let block = module.all(Op::Variable).find(|variable| variable.get(2) == Some(&class));
                (class, block.ok_or_else(|| invalid("the push block is missing"))?[1])
            }
        };
        module.list_in_interface(block, false)?;

        let stored = self.type_in(module, self.scalar);
        let (pointer, mut value) = (module.fresh_id(), module.fresh_id());
        let mut chain = vec![module.type_id(Op::TypePointer, &[class, stored]), pointer, block];
        chain.extend(self.indices.iter().map(|&index| module.declare_uint(index)));
        let mut body = vec![
            Instruction::new(Op::AccessChain, &chain),
            Instruction::new(Op::Load, &[stored, value, pointer]),
        ];
        for &(conversion, to) in conversions(self.scalar) {
            let converted = module.fresh_id();
            body.push(Instruction::new(conversion, &[self.type_in(module, to), converted, value]));
            value = converted;
        }
        body.push(Instruction::new(Op::ReturnValue, &[value]));
        module.replace_body(function, body)
    }

    fn type_in(&self, module: &mut Module, scalar: Scalar) -> Id {
        let bits = 8 * scalar.size();
        let one = match scalar {
            Scalar::F16 | Scalar::F32 | Scalar::F64 => module.type_id(Op::TypeFloat, &[bits]),
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => module.type_id(Op::TypeInt, &[bits, 1]),
            _ => module.type_id(Op::TypeInt, &[bits, 0]),
        };
        if self.len == 1 { one } else { module.type_id(Op::TypeVector, &[one, self.len]) }
    }
}

/// The steps to a float. A shader that may only store narrow integers can do nothing with one but widen it.
fn conversions(from: Scalar) -> &'static [(Op, Scalar)] {
    const FROM_SIGNED: (Op, Scalar) = (Op::ConvertSToF, Scalar::F32);
    const FROM_UNSIGNED: (Op, Scalar) = (Op::ConvertUToF, Scalar::F32);
    match from {
        Scalar::F32 => &[],
        Scalar::F16 | Scalar::F64 => &[(Op::FConvert, Scalar::F32)],
        Scalar::I8 | Scalar::I16 => &[(Op::SConvert, Scalar::I32), FROM_SIGNED],
        Scalar::U8 | Scalar::U16 => &[(Op::UConvert, Scalar::U32), FROM_UNSIGNED],
        Scalar::I32 | Scalar::I64 => &[FROM_SIGNED],
        _ => &[FROM_UNSIGNED],
    }
}
