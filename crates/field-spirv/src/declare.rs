//! Adds to the part of a module that comes before its functions.

use spirv::{Decoration, Op};

use crate::instruction::split_string;
use crate::{Id, Instruction, Module};

/// The parts of a module before its functions, in the order that SPIR-V prescribes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ModuleSection {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Decorations,
    TypesAndValues,
}

impl ModuleSection {
    fn of(instruction: &Instruction) -> Self {
        match instruction.op() {
            Some(Op::Capability) => Self::Capabilities,
            Some(Op::Extension) => Self::Extensions,
            Some(Op::ExtInstImport) => Self::Imports,
            Some(Op::MemoryModel) => Self::MemoryModel,
            Some(Op::EntryPoint) => Self::EntryPoints,
            Some(Op::ExecutionMode | Op::ExecutionModeId) => Self::ExecutionModes,
            Some(Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension) => Self::Sources,
            Some(Op::Name | Op::MemberName) => Self::Names,
            Some(Op::ModuleProcessed) => Self::Processes,
            Some(
                Op::Decorate | Op::DecorateId | Op::DecorateString | Op::DecorationGroup | Op::GroupDecorate,
            )
            | Some(Op::MemberDecorate | Op::MemberDecorateString | Op::GroupMemberDecorate) => {
                Self::Decorations
            }
            _ => Self::TypesAndValues,
        }
    }
}

impl Module {
    /// Puts each of these at the end of the section that it belongs to. None may be part of a function.
    pub fn declare_all(&mut self, declarations: impl IntoIterator<Item = Instruction>) {
        let functions = self.instructions.split_off(self.declarations().len());
        self.instructions.extend(declarations);
        self.instructions.sort_by_cached_key(ModuleSection::of);
        self.instructions.extend(functions);
    }

    /// Declares a capability, an extension or an execution mode, unless the module has it already.
    pub fn declare(&mut self, declaration: Instruction) {
        if !self.declarations().contains(&declaration) {
            self.declare_all([declaration]);
        }
    }

    /// The id of a number, vector or pointer type, which is declared if it is new. `operands` follow the id.
    pub fn type_id(&mut self, op: Op, operands: &[u32]) -> Id {
        let known = self.all(op).find_map(|declared| declared.split_first().filter(|it| it.1 == operands));
        known.map(|(id, _)| *id).unwrap_or_else(|| {
            let id = self.fresh_id();
            self.declare_all([Instruction::new(op, &[&[id], operands].concat())]);
            id
        })
    }

    /// Declares a new constant or global variable of this type, and returns its id.
    pub fn declare_value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        self.declare_all([Instruction::new(op, &[&[ty, id], operands].concat())]);
        id
    }

    /// Declares a `uint` constant.
    pub fn declare_uint(&mut self, value: u32) -> Id {
        let uint = self.type_id(Op::TypeInt, &[32, 0]);
        self.declare_value(Op::Constant, uint, &[value])
    }

    /// The name of a variable, a constant or a type.
    pub fn name(&self, id: Id) -> Option<String> {
        self.all(Op::Name).find_map(|operands| operands.strip_prefix(&[id])).map(|name| split_string(name).0)
    }

    /// The ids that have this decoration, each with its first argument, or 0 if it takes none.
    pub fn decorated(&self, decoration: Decoration) -> impl Iterator<Item = (Id, u32)> {
        self.all(Op::Decorate).filter_map(move |operands| match *operands {
            [id, kind, ref rest @ ..] if kind == decoration as u32 => {
                Some((id, rest.first().map_or(0, |&it| it)))
            }
            _ => None,
        })
    }

    /// The instructions before the first function, and before the line that introduces it.
    pub(crate) fn declarations(&self) -> &[Instruction] {
        let first = self.instructions.iter().position(|it| it.is(Op::Function));
        &self.instructions[..first.map_or(self.instructions.len(), |first| self.start_with_lines(first))]
    }

    pub(crate) fn start_with_lines(&self, index: usize) -> usize {
        index - self.instructions[..index].iter().rev().take_while(|it| it.is_line()).count()
    }
}
