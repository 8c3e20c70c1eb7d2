//! A stage as it was written, with what is looked up in it.

use std::collections::HashMap;

use field_spirv::analysis::{Constants, Parsed, TypeGraph, TypeNode};
use field_spirv::spirv::{ExecutionModel, StorageClass};
use field_spirv::{Function, Id, Instruction, Module, Op, Place, Result, SourceMap};

pub(crate) struct Shader<'a> {
    pub(crate) module: &'a Module,
    pub(crate) entry: Id,
    pub(crate) model: Option<ExecutionModel>,
    pub(crate) functions: Vec<Function>,
    pub(crate) types: TypeGraph,
    pub(super) parsed: Parsed,
    constants: Constants,
    places: Vec<Option<Place>>,
    /// The index of the instruction that defines each id.
    definitions: HashMap<Id, usize>,
}

impl<'a> Shader<'a> {
    pub(super) fn new(module: &'a Module) -> Result<Self> {
        let (parsed, entry, functions) = (Parsed::new(module)?, module.entry_point()?, module.functions());
        let constants = Constants::new(&parsed, &[]);
        let results = module.instructions.iter().enumerate().filter_map(|(at, it)| Some((it.result()?, at)));
        Ok(Self {
            module,
            entry: entry.function,
            model: entry.model,
            places: places(module, &functions, entry.function),
            functions,
            types: TypeGraph::new(&parsed, &constants)?,
            parsed,
            constants,
            definitions: results.collect(),
        })
    }

    pub(crate) fn has_lines(&self) -> bool {
        self.places.iter().any(Option::is_some)
    }

    pub(crate) fn place(&self, instruction: usize) -> Option<&Place> {
        self.places[instruction].as_ref()
    }

    /// A function's instructions, each with its index.
    pub(crate) fn code_of(
        &self,
        function: &Function,
    ) -> impl Iterator<Item = (usize, &'a Instruction)> + use<'a> {
        function.instructions.clone().zip(&self.module.instructions[function.instructions.clone()])
    }

    /// The instruction that gives a value: what it does, and its operands after the type and the id.
    pub(crate) fn definition(&self, value: Id) -> Option<(Op, &'a [u32])> {
        let instruction = &self.module.instructions[*self.definitions.get(&value)?];
        Some((instruction.op()?, instruction.operands.get(2..)?))
    }

    pub(crate) fn type_of(&self, value: Id) -> Id {
        self.definitions.get(&value).map_or(0, |&at| self.module.instructions[at].operands[0])
    }

    /// The class and the type of what a value points at.
    pub(super) fn pointee(&self, pointer: Id) -> Option<(StorageClass, Id)> {
        match self.types.get(self.type_of(pointer))? {
            &TypeNode::Pointer { class, pointee } => Some((class, pointee)),
            _ => None,
        }
    }

    pub(super) fn name(&self, id: Id) -> &str {
        self.parsed.name((id, None))
    }

    /// The value of a constant that cannot be specialized.
    pub(super) fn literal(&self, id: Id) -> Option<u32> {
        let is_fixed = matches!(self.definition(id)?.0, Op::Constant | Op::ConstantTrue | Op::ConstantFalse);
        self.constants.number(id).filter(|_| is_fixed)
    }

    /// Whether it is a local variable that the compiler has made, and given no name.
    pub(super) fn is_temporary(&self, pointer: Id) -> bool {
        self.name(pointer).is_empty()
            && matches!(self.definition(pointer), Some((Op::Variable, _)))
            && matches!(self.pointee(pointer), Some((StorageClass::Function, _)))
    }
}

/// Unlike in a [`SourceMap`], a line lasts beyond its block, since compilers leave it out where it has not changed.
fn places(module: &Module, functions: &[Function], entry: Id) -> Vec<Option<Place>> {
    let (map, mut places) = (SourceMap::new(module), vec![None; module.instructions.len()]);
    for function in functions {
        let (mut current, mut has_begun) = (None, false);
        for at in function.instructions.clone() {
            let instruction = &module.instructions[at];
            let is_start = instruction.is(Op::Label) && !std::mem::replace(&mut has_begun, true);
            match instruction.op() {
                Some(Op::Line | Op::NoLine) => current = map.place(at),
                // Other passes put their own stores at the start of the entry point.
                _ if function.id == entry && (is_start || instruction.is(Op::Variable)) => current = None,
                Some(Op::Function | Op::FunctionParameter | Op::FunctionEnd) => {}
                Some(Op::Label | Op::Variable | Op::Phi) => {}
                _ => places[at] = current.cloned(),
            }
        }
    }
    places
}
