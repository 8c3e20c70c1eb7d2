//! Uniform blocks, and the block in which the compiler gathers loose uniforms.

use std::collections::HashMap;
use std::sync::Arc;

use field_spirv::DEFAULT_PREFIX;
use field_spirv::analysis::{Parsed, word};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;

use crate::types::{BufferLayout, Member};

/// A `uniform` block, or all of a stage's loose uniforms.
#[derive(Clone, Debug)]
pub struct UniformBlock {
    pub(super) name: String,
    pub(super) has_instance_name: bool,
    pub(super) is_bare: bool,
    pub(super) set: u32,
    pub(super) binding: u32,
    pub(super) variable: u32,
    pub(crate) layout: Arc<BufferLayout>,
    /// By member.
    pub(crate) is_read: Vec<bool>,
    pub(crate) has_default: Vec<bool>,
    /// The whole block, with the defaults in their places.
    pub(crate) defaults: Vec<u8>,
}

impl UniformBlock {
    /// The name that the compiler gives the block of loose uniforms.
    #[doc(hidden)]
    pub const LOOSE: &str = "gl_DefaultUniformBlock";

    /// The name to bind it by as a whole: the instance name, or else the block name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `params` in `uniform Params { ... } params;`, or `None` where the members are global names.
    pub fn instance_name(&self) -> Option<&str> {
        (self.has_instance_name && !self.is_bare).then_some(&self.name)
    }

    /// Whether its members are loose uniforms.
    pub fn is_loose(&self) -> bool {
        self.layout.name == Self::LOOSE
    }

    /// Whether it is one value that is no struct, as in WGSL's `var<uniform> size: vec2u`. That is its only member, under
    /// the same name.
    pub(crate) fn is_bare(&self) -> bool {
        self.is_bare
    }

    /// The descriptor set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The binding within the set.
    pub fn binding(&self) -> u32 {
        self.binding
    }

    /// The id of its variable in the module.
    #[doc(hidden)]
    pub fn variable(&self) -> field_spirv::Id {
        self.variable
    }

    /// The block's name and contents.
    pub fn layout(&self) -> &BufferLayout {
        &self.layout
    }

    /// The members, in the order of their declaration.
    pub fn members(&self) -> &[Member] {
        &self.layout.members
    }

    /// Whether the shader reads the member with this index. One that it does not read may be left unbound.
    pub(crate) fn is_read(&self, member: usize) -> bool {
        self.is_read[member]
    }

    /// Whether the member with this index is a loose uniform with an initialiser.
    pub fn has_default(&self, member: usize) -> bool {
        self.has_default[member]
    }

    /// Takes the defaults from the variables that `field-glsl` has left for them.
    pub(super) fn read_defaults(&mut self, module: &Parsed) {
        let stores = module.all(Op::Store).filter_map(|store| word(store, 0).zip(word(store, 1)));
        let values: HashMap<&str, u32> = stores
            .filter_map(|(variable, value)| {
                Some((module.name((variable, None)).strip_prefix(DEFAULT_PREFIX)?, value))
            })
            .collect();
        let constants = module.instructions.iter().filter(|it| it.class.opcode.is_constant());
        let constants = constants.filter_map(|it| Some((it.result_id?, it))).collect();
        self.defaults = vec![0; self.layout.fixed_size as usize];

        for (member, has_default) in self.layout.members.iter().zip(&mut self.has_default) {
            let Some(&value) = values.get(&*member.name) else { continue };
            let (places, mut numbers) = (member.ty.numbers(), Vec::new());
            *has_default = flatten(&constants, value, places.len(), &mut numbers).is_some()
                && numbers.len() == places.len();
            for ((offset, scalar), bits) in places.into_iter().zip(numbers) {
                let size = scalar.size() as usize;
                self.defaults[(member.offset + offset) as usize..][..size]
                    .copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
    }
}

/// Adds the bits of each number in a constant, up to `most` of them.
fn flatten(
    constants: &HashMap<u32, &Instruction>,
    id: u32,
    most: usize,
    numbers: &mut Vec<u64>,
) -> Option<()> {
    let constant = constants.get(&id).filter(|_| numbers.len() < most)?;
    match (constant.class.opcode, constant.operands.first()) {
        (Op::Constant | Op::SpecConstant, Some(&Operand::LiteralBit32(bits))) => numbers.push(bits.into()),
        (Op::Constant | Op::SpecConstant, Some(&Operand::LiteralBit64(bits))) => numbers.push(bits),
        (Op::ConstantTrue | Op::SpecConstantTrue, _) => numbers.push(1),
        (Op::ConstantFalse | Op::SpecConstantFalse, _) => numbers.push(0),
        (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
            for part in constant.operands.iter().map(Operand::id_ref_any) {
                // glslang numbers the parts first, and this keeps a damaged module from leading in a circle.
                flatten(constants, part.filter(|&part| part < id)?, most, numbers)?;
            }
        }
        _ => return None,
    }
    Some(())
}
