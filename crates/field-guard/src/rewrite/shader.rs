//! A stage as it was written, with what the passes look up in it.

use std::collections::{HashMap, HashSet};

use field_spirv::analysis::{Constants, Parsed, TypeGraph, TypeNode};
use field_spirv::spirv::{Decoration, ExecutionModel, StorageClass};
use field_spirv::{
    Diagnostic, Function, Id, Instruction, Module, Op, Place, Result, SourceMap, invalid, split_string,
};

use super::temporaries::Temporaries;
use super::trust::Trust;
use super::{Options, refusal};

pub(super) struct Shader<'a> {
    pub(super) module: &'a Module,
    pub(super) parsed: Parsed,
    pub(super) constants: Constants,
    pub(super) types: TypeGraph,
    pub(super) entry: Id,
    pub(super) model: Option<ExecutionModel>,
    pub(super) functions: Vec<Function>,
    pub(super) trust: Trust,
    /// They are looked for only if origins are.
    pub(super) temporaries: Temporaries,
    places: SourceMap,
    /// The index of the instruction that defines each id.
    definitions: HashMap<Id, usize>,
}

impl<'a> Shader<'a> {
    pub(super) fn new(module: &'a Module, options: Options<'_>) -> Result<Self> {
        let (parsed, entry) = (Parsed::new(module)?, module.entry_point()?);
        let constants = Constants::new(&parsed, options.constants);
        let results =
            module.instructions.iter().enumerate().filter_map(|(index, it)| Some((it.result()?, index)));
        let mut shader = Self {
            module,
            types: TypeGraph::new(&parsed, &constants)?,
            parsed,
            constants,
            entry: entry.function,
            model: entry.model,
            functions: module.functions(),
            trust: Trust::default(),
            temporaries: Temporaries::default(),
            places: SourceMap::new(module),
            definitions: results.collect(),
        };
        shader.check_types()?;
        shader.trust = Trust::new(&shader, options.instrument_ids)?;
        if options.origins {
            shader.temporaries = Temporaries::new(&shader);
        }
        Ok(shader)
    }

    /// The passes go down through types, so none may contain itself.
    fn check_types(&self) -> Result<()> {
        for &ty in self.definitions.keys() {
            let parts = match self.types.get(ty) {
                Some(
                    TypeNode::Vector { component: part, .. }
                    | TypeNode::Matrix { column: part, .. }
                    | TypeNode::Array { element: part, .. }
                    | TypeNode::RuntimeArray { element: part },
                ) => std::slice::from_ref(part),
                Some(TypeNode::Struct { members }) => members,
                _ => continue,
            };
            if !parts.iter().all(|&part| self.comes_before(part, ty) || self.is_reference_type(part)) {
                return Err(invalid("a type is used before it is declared"));
            }
        }
        Ok(())
    }

    pub(super) fn is_compute(&self) -> bool {
        self.model == Some(ExecutionModel::GLCompute)
    }

    pub(super) fn is_fragment(&self) -> bool {
        self.model == Some(ExecutionModel::Fragment)
    }

    /// The functions that get checks.
    pub(super) fn checked_functions(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| !self.trust.has_function(function.id))
    }

    /// A function's instructions, each with its index.
    pub(super) fn code_of(
        &self,
        function: &Function,
    ) -> impl Iterator<Item = (usize, &'a Instruction)> + use<'a> {
        function.instructions.clone().zip(&self.module.instructions[function.instructions.clone()])
    }

    pub(super) fn function(&self, id: Id) -> Option<&Function> {
        self.functions.iter().find(|function| function.id == id)
    }

    pub(super) fn callees(&self, function: &Function) -> impl Iterator<Item = Id> + use<'a> {
        self.code_of(function).filter_map(|(_, instruction)| callee(instruction))
    }

    /// These functions, and all that they call, however indirectly.
    pub(super) fn with_callees(&self, functions: impl IntoIterator<Item = Id>) -> HashSet<Id> {
        let (mut found, mut unvisited) = (HashSet::new(), Vec::from_iter(functions));
        while let Some(id) = unvisited.pop() {
            if let Some(function) = self.function(id).filter(|_| found.insert(id)) {
                unvisited.extend(self.callees(function));
            }
        }
        found
    }

    pub(super) fn parameters(&self, function: Id) -> Vec<Id> {
        let code = self.function(function).into_iter().flat_map(|function| self.code_of(function));
        let head = code.map(|(_, it)| it).take_while(|it| !it.is(Op::Label));
        head.filter(|it| it.is(Op::FunctionParameter)).filter_map(Instruction::result).collect()
    }

    /// Whether it has no lines in a module that has: it was spliced in.
    pub(super) fn is_library(&self, function: &Function) -> bool {
        let has_lines =
            |function: &Function| function.instructions.clone().any(|at| self.place(at).is_some());
        !has_lines(function) && self.function(self.entry).is_some_and(has_lines)
    }

    pub(super) fn place(&self, instruction: usize) -> Option<&Place> {
        self.places.place(instruction)
    }

    pub(super) fn place_of(&self, id: Id) -> Option<&Place> {
        self.place(*self.definitions.get(&id)?)
    }

    pub(super) fn refuse(&self, instruction: usize, why: impl std::fmt::Display) -> Diagnostic {
        self.place(instruction).into_iter().fold(refusal(why), |refusal, place| place.locate(refusal))
    }

    /// The instruction that gives a value: what it does, and its operands after the type and the id.
    pub(super) fn definition(&self, value: Id) -> Option<(Op, &'a [u32])> {
        let instruction = &self.module.instructions[*self.definitions.get(&value)?];
        Some((instruction.op()?, instruction.operands.get(2..)?))
    }

    pub(super) fn comes_before(&self, first: Id, second: Id) -> bool {
        self.definitions.get(&first) < self.definitions.get(&second)
    }

    pub(super) fn type_of(&self, value: Id) -> Id {
        self.definitions.get(&value).map_or(0, |&index| self.module.instructions[index].operands[0])
    }

    /// The text of a string, or the name of an imported set of instructions.
    pub(super) fn text(&self, id: Id) -> String {
        let operands = self.definitions.get(&id).map(|&index| &self.module.instructions[index].operands[1..]);
        split_string(operands.unwrap_or_default()).0
    }

    pub(super) fn name(&self, id: Id) -> &str {
        self.parsed.name((id, None))
    }

    pub(super) fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.parsed.decoration((id, None), decoration)
    }

    /// The class and the type of what a value points at.
    pub(super) fn pointee(&self, pointer: Id) -> Option<(StorageClass, Id)> {
        match self.types.get(self.type_of(pointer))? {
            &TypeNode::Pointer { class, pointee } => Some((class, pointee)),
            _ => None,
        }
    }

    /// The type of what a value points at, if that is the invocation's own.
    pub(super) fn local_pointee(&self, pointer: Id) -> Option<Id> {
        let (class, ty) = self.pointee(pointer)?;
        matches!(class, StorageClass::Function | StorageClass::Private).then_some(ty)
    }

    pub(super) fn has_references(&self, ty: Id) -> bool {
        self.count(ty, |node| matches!(node, TypeNode::Pointer { .. })) > 0
    }

    pub(super) fn is_reference_type(&self, ty: Id) -> bool {
        matches!(
            self.types.get(ty),
            Some(TypeNode::Pointer { class: StorageClass::PhysicalStorageBuffer, .. })
        )
    }

    /// The value of a constant that cannot be specialized.
    pub(super) fn literal(&self, id: Id) -> Option<u32> {
        matches!(self.definition(id)?.0, Op::Constant | Op::ConstantNull)
            .then(|| self.constants.number(id))?
    }

    /// The type of a number or of a vector's components, and how many there are.
    pub(super) fn scalar_and_lanes(&self, ty: Id) -> (Id, u32) {
        match self.types.get(ty) {
            Some(&TypeNode::Vector { component, len }) => (component, len),
            _ => (ty, 1),
        }
    }

    /// The types of a composite's parts, in order.
    pub(super) fn parts(&self, ty: Id) -> Vec<Id> {
        match self.types.get(ty) {
            Some(
                &TypeNode::Vector { component: part, len }
                | &TypeNode::Matrix { column: part, len }
                | &TypeNode::Array { element: part, len },
            ) => vec![part; len as usize],
            Some(TypeNode::Struct { members }) => members.clone(),
            _ => Vec::new(),
        }
    }

    /// How many numbers or references of this kind a type holds in all.
    pub(super) fn count(&self, ty: Id, is_counted: fn(&TypeNode) -> bool) -> u32 {
        match self.types.get(ty) {
            Some(
                &TypeNode::Vector { component: part, len }
                | &TypeNode::Matrix { column: part, len }
                | &TypeNode::Array { element: part, len },
            ) => self.count(part, is_counted).saturating_mul(len),
            Some(TypeNode::Struct { members }) => {
                members.iter().map(|&member| self.count(member, is_counted)).fold(0, u32::saturating_add)
            }
            other => other.is_some_and(is_counted).into(),
        }
    }
}

/// The function that an instruction calls, if it is a call.
pub(super) fn callee(instruction: &Instruction) -> Option<Id> {
    instruction.operands.get(2).copied().filter(|_| instruction.is(Op::FunctionCall))
}
