//! Small edits to a SPIR-V module, made on its words so that all else stays as it was.

/// The opcodes that are needed here. This crate has no SPIR-V grammar among its dependencies.
pub(crate) mod op {
    pub(crate) const EXTENSION: u32 = 10;
    pub(crate) const ENTRY_POINT: u32 = 15;
    pub(crate) const EXECUTION_MODE: u32 = 16;
    pub(crate) const CAPABILITY: u32 = 17;
    pub(crate) const TYPE_FLOAT: u32 = 22;
    pub(crate) const LOOP_MERGE: u32 = 246;
    pub(crate) const SELECTION_MERGE: u32 = 247;
    pub(crate) const LABEL: u32 = 248;
    pub(crate) const BRANCH: u32 = 249;
    pub(crate) const BRANCH_CONDITIONAL: u32 = 250;
    pub(crate) const SWITCH: u32 = 251;
}

const HEADER_WORDS: usize = 5;
/// The word of the header that is one more than the largest id.
const BOUND: usize = 3;

/// One instruction of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it does.
    pub opcode: u32,
    /// The words after the first.
    pub operands: Vec<u32>,
}

impl Instruction {
    /// An instruction with these operands.
    pub fn new(opcode: u32, operands: &[u32]) -> Self {
        Self { opcode, operands: operands.to_vec() }
    }
}

/// A module as a list of instructions.
#[derive(Clone, Debug)]
pub struct Module {
    header: [u32; HEADER_WORDS],
    /// The instructions, in order.
    pub instructions: Vec<Instruction>,
}

impl Module {
    /// `None` unless the words are a header and whole instructions.
    pub fn new(words: &[u32]) -> Option<Self> {
        let (&header, mut rest) = words.split_first_chunk()?;
        let mut instructions = Vec::new();
        while let Some(&first) = rest.first() {
            let (instruction, after) = rest.split_at_checked(first as usize >> 16)?;
            instructions.push(Instruction::new(first & 0xffff, instruction.get(1..)?));
            rest = after;
        }
        Some(Self { header, instructions })
    }

    /// The operands of each instruction that has this opcode.
    pub fn all(&self, opcode: u32) -> impl Iterator<Item = &[u32]> {
        self.instructions.iter().filter(move |it| it.opcode == opcode).map(|it| &it.operands[..])
    }

    /// An id that nothing has yet.
    pub fn fresh_id(&mut self) -> u32 {
        self.header[BOUND] += 1;
        self.header[BOUND] - 1
    }

    /// Adds an instruction after the last one that has the opcode `after`, unless the module has it already.
    pub fn declare(&mut self, after: u32, instruction: Instruction) {
        if !self.instructions.contains(&instruction) {
            let place = self.instructions.iter().rposition(|it| it.opcode == after).map_or(0, |at| at + 1);
            self.instructions.insert(place, instruction);
        }
    }

    /// The words of the module.
    pub fn words(&self) -> Vec<u32> {
        let mut words = self.header.to_vec();
        for Instruction { opcode, operands } in &self.instructions {
            words.push(((operands.len() as u32 + 1) << 16) | opcode);
            words.extend(operands);
        }
        words
    }
}

/// Text as an operand: its bytes, and at least one zero to fill the last word.
pub fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect()
}
