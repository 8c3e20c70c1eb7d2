//! Decodes a module's operands with rspirv, and indexes its names and decorations.

use std::collections::HashMap;

use field_diagnostic::printable_line;
use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use spirv::{Decoration, Op};

use super::constants;
use crate::{Diagnostic, Module, Result, invalid};

const NEWEST_VERSION: (u8, u8) = (1, 6);

/// An id, and the index of one of its members if that is what is named or decorated.
pub type Subject = (u32, Option<u32>);

/// A module to read, without its lines. Its names and decorations are looked up, and are not among the instructions.
#[derive(Default)]
pub struct Parsed {
    pub instructions: Vec<Instruction>,
    names: HashMap<Subject, String>,
    decorations: HashMap<(Subject, Decoration), u32>,
}

impl Parsed {
    pub fn new(module: &Module) -> Result<Self> {
        let mut parsed = Self::default();
        for instruction in
            decode(module)?.into_iter().filter(|it| !matches!(it.class.opcode, Op::Line | Op::NoLine))
        {
            if parsed.index(&instruction).is_none() {
                parsed.instructions.push(instruction);
            }
        }
        Ok(parsed)
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().filter(move |instruction| instruction.class.opcode == op)
    }

    /// Empty if there is none.
    pub fn name(&self, subject: Subject) -> &str {
        self.names.get(&subject).map_or("", String::as_str)
    }

    /// The name in GLSL. glslang appends the parameter types: `force(vf4;`.
    pub fn function_name(&self, id: u32) -> &str {
        self.name((id, None)).split('(').next().unwrap_or_default()
    }

    /// The decoration's argument, or 0 for one that takes none.
    pub fn decoration(&self, subject: Subject, decoration: Decoration) -> Option<u32> {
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
                self.names.insert(subject, printable_line(name));
            }
            Operand::Decoration(decoration) => {
                self.decorations.insert((subject, *decoration), word(instruction, rest + 1).unwrap_or(0));
            }
            _ => {}
        }
        Some(())
    }
}

struct Collector(Vec<Instruction>);

impl Consumer for Collector {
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
        self.0.push(instruction);
        ParseAction::Continue
    }
}

/// An operand that is one word: an id, a literal or a built-in.
pub fn word(instruction: &Instruction, index: usize) -> Option<u32> {
    match instruction.operands.get(index)? {
        Operand::IdRef(word) | Operand::LiteralBit32(word) => Some(*word),
        Operand::BuiltIn(built_in) => Some(*built_in as u32),
        _ => None,
    }
}

pub fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

/// rspirv panics on some operations inside `OpSpecConstantOp`, so those that we do not evaluate are left out.
pub(crate) fn decode(module: &Module) -> Result<Vec<Instruction>> {
    if module.version() > NEWEST_VERSION {
        let (major, minor) = module.version();
        return Err(Diagnostic::error(format_args!(
            "it is SPIR-V {major}.{minor}, and Vulkan takes up to 1.6"
        )));
    }
    let is_safe =
        |it: &crate::Instruction| !it.is(Op::SpecConstantOp) || constants::is_evaluated(&it.operands);
    let mut collector = Collector(Vec::with_capacity(module.instructions.len()));
    parse_words(module.words_of(module.instructions.iter().filter(|it| is_safe(it))), &mut collector)
        .map_err(invalid)?;
    Ok(collector.0)
}
