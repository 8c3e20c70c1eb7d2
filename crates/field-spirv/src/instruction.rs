//! One instruction, as its words.

use spirv::Op;

/// The name of a type, a constant, a variable, a function or a value within one module.
pub type Id = u32;

/// One instruction of a module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// What it does. This is a plain number, so that an instruction newer than this crate is kept too.
    pub opcode: u16,
    /// The words after the first, starting with the result's type and id if it has them.
    pub operands: Vec<u32>,
}

impl Instruction {
    /// An instruction with these operands.
    pub fn new(op: Op, operands: &[u32]) -> Self {
        Self { opcode: op as u16, operands: operands.to_vec() }
    }

    /// What it does, if this crate knows.
    pub fn op(&self) -> Option<Op> {
        Op::from_u32(self.opcode.into())
    }

    /// Whether it does this.
    pub fn is(&self, op: Op) -> bool {
        self.opcode == op as u16
    }

    /// What it does and its operands, to match on.
    pub fn parts(&self) -> (Option<Op>, &[u32]) {
        (self.op(), &self.operands)
    }

    /// The id that it defines, if it defines one.
    #[cfg(feature = "grammar")]
    pub fn result(&self) -> Option<Id> {
        use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
        let operands = INSTRUCTION_TABLE.lookup_opcode(self.opcode.into())?.operands;
        let position = operands.iter().position(|operand| operand.kind == OperandKind::IdResult)?;
        self.operands.get(position).copied()
    }

    /// Whether it says which line the instructions after it come from.
    pub fn is_line(&self) -> bool {
        self.is(Op::Line) || self.is(Op::NoLine)
    }
}

/// Text as an operand: its bytes, and at least one zero to fill the last word.
pub fn string_words(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect()
}

/// The text that these operands start with, and the operands after it.
pub fn split_string(operands: &[u32]) -> (String, &[u32]) {
    let bytes: Vec<u8> =
        operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    (String::from_utf8_lossy(&bytes).into_owned(), operands.get(bytes.len() / 4 + 1..).unwrap_or_default())
}
