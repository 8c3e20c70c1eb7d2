//! Checks a module's words with rspirv, and indexes its names and decorations.

use std::collections::HashMap;
use std::fmt::Display;

use field_core::{Error, Result};
use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op};

use super::constants;

const HEADER_WORDS: usize = 5;
const NEWEST_VERSION: u32 = 0x0001_0600;
/// An instruction has up to 65,535 words, and one that lists elements spends three on other things.
const MOST_LISTED: u32 = 0xffff - 3;

pub(super) fn invalid(why: impl Display) -> Error {
    Error::Shader(format!("the SPIR-V is not valid: {why}"))
}

/// An id, and the index of one of its members if that is what is named or decorated.
pub(super) type Subject = (u32, Option<u32>);

#[derive(Default)]
pub(super) struct Module {
    pub(super) instructions: Vec<Instruction>,
    names: HashMap<Subject, String>,
    decorations: HashMap<(Subject, Decoration), u32>,
}

impl Module {
    pub(super) fn parse(words: &[u32]) -> Result<Self> {
        let mut module = Self::default();
        parse_words(framed(words)?, &mut module).map_err(invalid)?;
        Ok(module)
    }

    pub(super) fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().filter(move |instruction| instruction.class.opcode == op)
    }

    /// Empty if there is none.
    pub(super) fn name(&self, subject: Subject) -> &str {
        self.names.get(&subject).map_or("", String::as_str)
    }

    /// The name in GLSL. glslang appends the parameter types: `force(vf4;`.
    pub(super) fn function_name(&self, id: u32) -> &str {
        self.name((id, None)).split('(').next().unwrap_or_default()
    }

    /// The decoration's argument, or 0 for one that takes none.
    pub(super) fn decoration(&self, subject: Subject, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(subject, decoration)).copied()
    }

    fn index(&mut self, instruction: &Instruction) -> Option<()> {
        let (subject, rest) = match instruction.class.opcode {
            Op::Name | Op::Decorate => ((word(instruction, 0)?, None), 1),
            Op::MemberName | Op::MemberDecorate => ((word(instruction, 0)?, Some(word(instruction, 1)?)), 2),
            _ => return None,
        };
        match instruction.operands.get(rest)? {
            Operand::LiteralString(name) => {
                // Names end up in terminals.
                self.names.insert(subject, name.replace(char::is_control, "\u{fffd}"));
            }
            Operand::Decoration(decoration) => {
                self.decorations.insert((subject, *decoration), word(instruction, rest + 1).unwrap_or(0));
            }
            _ => {}
        }
        Some(())
    }
}

impl Consumer for Module {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        if self.index(&instruction).is_none() {
            self.instructions.push(instruction);
        }
        ParseAction::Continue
    }
}

/// An operand that is one word: an id, a literal or a built-in.
pub(super) fn word(instruction: &Instruction, index: usize) -> Option<u32> {
    match instruction.operands.get(index)? {
        Operand::IdRef(word) | Operand::LiteralBit32(word) => Some(*word),
        Operand::BuiltIn(built_in) => Some(*built_in as u32),
        _ => None,
    }
}

pub(super) fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

/// The words that rspirv can be trusted with. It panics on an instruction that runs past the end, and on some
/// operations inside `OpSpecConstantOp`, so those that we do not evaluate are left out.
fn framed(words: &[u32]) -> Result<Vec<u32>> {
    let Some((header, mut rest)) = words.split_at_checked(HEADER_WORDS) else {
        return Err(invalid(format_args!("it has {} words, fewer than a header", words.len())));
    };
    if header[0] != MAGIC_NUMBER {
        return Err(invalid(format_args!("it starts with {:#010x}, not {MAGIC_NUMBER:#010x}", header[0])));
    }
    if header[1] > NEWEST_VERSION {
        let [_, major, minor, _] = header[1].to_be_bytes();
        return Err(Error::Shader(format!("it is SPIR-V {major}.{minor}, and Vulkan takes up to 1.6")));
    }
    let (mut kept, mut arrays) = (header.to_vec(), ArrayLengths::default());
    while let Some(&first) = rest.first() {
        arrays.check(rest)?;
        let (len, at) = (first as usize >> 16, words.len() - rest.len());
        let Some((instruction, after)) = rest.split_at_checked(len).filter(|_| len > 0) else {
            return Err(invalid(format_args!(
                "the instruction at word {at} has a length of {len}, with {} words left",
                rest.len()
            )));
        };
        if first & 0xffff != Op::SpecConstantOp as u32 || constants::is_evaluated(instruction) {
            kept.extend_from_slice(instruction);
        }
        rest = after;
    }
    Ok(kept)
}

/// Finds an array that lists more elements than one instruction holds. glslang writes it all the same, with a word
/// count that has wrapped, so what follows would only look damaged.
#[derive(Default)]
struct ArrayLengths {
    constants: HashMap<u32, u32>,
    arrays: HashMap<u32, u32>,
}

impl ArrayLengths {
    /// Looks at the instruction that `words` start with.
    fn check(&mut self, words: &[u32]) -> Result<()> {
        let &[first, a, b, c, ..] = words else { return Ok(()) };
        match Op::from_u32(first & 0xffff) {
            Some(Op::Constant) => _ = self.constants.insert(b, c),
            Some(Op::TypeArray) => self.arrays.extend(self.constants.get(&c).map(|&len| (a, len))),
            Some(Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct) => {
                if let Some(len) = self.arrays.get(&a).filter(|&&len| len > MOST_LISTED) {
                    return Err(Error::Shader(format!(
                        "an array is written out with {len} elements, but SPIR-V can list at most {MOST_LISTED}; \
                         put the table in a buffer"
                    )));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
