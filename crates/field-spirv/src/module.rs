//! A module as its own words. Nothing is decoded that an edit does not touch, so all else stays as it was.

use std::fmt::Display;

use spirv::{MAGIC_NUMBER, MemoryModel, Op};

use crate::{Diagnostic, Id, Instruction, Result, long_arrays};

/// The least limit on ids that Vulkan allows a driver.
const LARGEST_BOUND: u32 = 0x3f_ffff;

/// The error for words that break SPIR-V's rules.
pub fn invalid(why: impl Display) -> Diagnostic {
    Diagnostic::error(format_args!("the SPIR-V is not valid: {why}"))
}

/// A SPIR-V module. [`words`](Self::words) gives back exactly what [`new`](Self::new) was given, until it is edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub(crate) version: u32,
    generator: u32,
    /// One more than the largest id.
    bound: u32,
    schema: u32,
    /// The instructions, in order.
    pub instructions: Vec<Instruction>,
}

impl Module {
    /// Any words give a module or an error. Success means a header and whole instructions, and not that they are valid.
    pub fn new(words: &[u32]) -> Result<Self> {
        let Some((&[magic, version, generator, bound, schema], mut rest)) = words.split_first_chunk() else {
            return Err(invalid(format_args!("it has {} words, fewer than a header", words.len())));
        };
        if magic != MAGIC_NUMBER {
            return Err(invalid(format_args!("it starts with {magic:#010x}, not {MAGIC_NUMBER:#010x}")));
        } else if bound > LARGEST_BOUND {
            return Err(invalid(format_args!("its ids run to {bound}, past the limit of {LARGEST_BOUND}")));
        }
        let (mut instructions, mut arrays) = (Vec::new(), long_arrays::Lengths::default());
        while let Some(&first) = rest.first() {
            arrays.check(rest)?;
            let (len, at) = (first as usize >> 16, words.len() - rest.len());
            let Some(([_, operands @ ..], after)) = rest.split_at_checked(len) else {
                let left = rest.len();
                return Err(invalid(format_args!(
                    "the instruction at word {at} has a length of {len}, with {left} words left"
                )));
            };
            instructions.push(Instruction { opcode: first as u16, operands: operands.to_vec() });
            rest = after;
        }
        Ok(Self { version, generator, bound, schema, instructions })
    }

    /// The words of the module.
    pub fn words(&self) -> Vec<u32> {
        self.words_of(&self.instructions)
    }

    pub(crate) fn words_of<'a>(&self, instructions: impl IntoIterator<Item = &'a Instruction>) -> Vec<u32> {
        let mut words = vec![MAGIC_NUMBER, self.version, self.generator, self.bound, self.schema];
        for Instruction { opcode, operands } in instructions {
            words.push(((operands.len() as u32 + 1) << 16) | u32::from(*opcode));
            words.extend(operands);
        }
        words
    }

    /// The major and the minor version of SPIR-V.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.version.to_be_bytes();
        (major, minor)
    }

    /// The operands of each instruction that does this.
    pub fn all(&self, op: Op) -> impl Iterator<Item = &[u32]> {
        self.instructions.iter().filter(move |it| it.is(op)).map(|it| &it.operands[..])
    }

    /// Whether it is written for Vulkan's memory model, and not for GLSL's.
    #[doc(hidden)]
    pub fn has_vulkan_memory_model(&self) -> bool {
        self.all(Op::MemoryModel).any(|operands| operands.get(1) == Some(&(MemoryModel::Vulkan as u32)))
    }

    /// An id that nothing has yet.
    pub fn fresh_id(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }
}
