//! Copies functions from one module into another, with all that they use.

mod copier;
mod embedded;
mod shared;
mod workgroup;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use rspirv::dr;
use spirv::{AddressingModel, Op};

use self::copier::Copier;
pub use self::embedded::EmbeddedHelpers;
use crate::analysis::decode;
use crate::{Diagnostic, Function, Id, Instruction, Module, Result, invalid};

/// A module of this version or an earlier one can be raised to it without any other change.
const FREELY_REACHED_VERSION: u32 = 0x0001_0300;

/// A compiled shader whose functions can be spliced into others. They reach their memory by an address, since they can
/// use no descriptor and no push constant.
///
/// Helpers see the built-in variables of the shader that they join. They see its `gl_WorkGroupSize` too, if their own
/// size is declared with `local_size_x_id` and the other two.
#[derive(Clone, Debug)]
pub struct Helpers {
    module: Module,
    functions: Vec<Function>,
    /// The module's instructions, with their ids told apart from their other words.
    decoded: Vec<dr::Instruction>,
    /// The instructions that make each global id: its declarations, or a whole function.
    definitions: HashMap<Id, Vec<Range<usize>>>,
    /// The names and decorations of each id.
    annotations: HashMap<Id, Vec<usize>>,
}

/// The functions that a splice has added.
#[derive(Clone, Debug)]
pub struct Spliced(Vec<(String, Id)>);

impl Spliced {
    /// The id that the function of this name now has, if it was needed. Of overloads, it is the first.
    pub fn function(&self, name: &str) -> Option<Id> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, id)| *id)
    }
}

impl Helpers {
    /// Indexes a module that has kept the names of its functions.
    pub fn new(module: Module) -> Result<Self> {
        let (decoded, functions) = (decode(&module)?, module.functions());
        if decoded.len() != module.instructions.len() {
            return Err(Diagnostic::error(
                "helpers can do only integer arithmetic on specialization constants",
            ));
        }
        let (mut definitions, mut annotations) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, instruction) in decoded[..module.declarations().len()].iter().enumerate() {
            let first = instruction.operands.first().and_then(dr::Operand::id_ref_any);
            match (instruction.class.opcode, instruction.result_id, first) {
                (Op::TypeForwardPointer, _, Some(id)) | (_, Some(id), _) => {
                    definitions.entry(id).or_default().push(index..index + 1);
                }
                (op, _, Some(id)) if is_annotation(op) => annotations.entry(id).or_default().push(index),
                _ => {}
            }
        }
        definitions
            .extend(functions.iter().map(|function| (function.id, vec![function.instructions.clone()])));
        Ok(Self { module, functions, decoded, definitions, annotations })
    }

    /// The module that they are in.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The indices of the instructions that these functions need, themselves included.
    fn needed_by(&self, functions: impl Iterator<Item = Id>) -> BTreeSet<usize> {
        let (mut needed, mut seen, mut unvisited) =
            (BTreeSet::new(), HashSet::new(), Vec::from_iter(functions));
        while let Some(id) = unvisited.pop() {
            for index in
                self.definitions.get(&id).filter(|_| seen.insert(id)).into_iter().flatten().cloned().flatten()
            {
                let instruction = &self.decoded[index];
                unvisited.extend(instruction.operands.iter().filter_map(dr::Operand::id_ref_any));
                unvisited.extend(instruction.result_type);
                needed.insert(index);
            }
        }
        needed
    }
}

impl Module {
    /// Adds the helpers of these names, with all their overloads, for a pass to call.
    ///
    /// They never collide with this module's names, whatever its source said.
    pub fn splice(&mut self, helpers: &Helpers, names: &[&str]) -> Result<Spliced> {
        let is_known = |name: &&&str| helpers.functions.iter().any(|function| function.name() == **name);
        if let Some(name) = names.iter().find(|name| !is_known(name)) {
            return Err(Diagnostic::error(format_args!("there is no helper `{name}`")));
        }
        let wanted = helpers.functions.iter().filter(|function| names.contains(&function.name()));
        self.copy_in(helpers, wanted.map(|function| (function.id, None)).collect())
    }

    /// Replaces each of these functions by the helper that has the same [`signature`](Function::signature).
    #[doc(hidden)]
    pub fn link(&mut self, helpers: &Helpers, stubs: &[Function]) -> Result<Spliced> {
        let pair = |stub: &Function| {
            let helper = helpers.functions.iter().find(|helper| helper.signature == stub.signature);
            let unknown = || Diagnostic::error(format_args!("there is no helper `{}`", stub.name()));
            Ok((helper.ok_or_else(unknown)?.id, Some(stub.clone())))
        };
        let wanted = stubs.iter().map(pair).collect::<Result<Vec<_>>>()?;
        self.remove_functions(&stubs.iter().map(|stub| stub.id).collect::<Vec<_>>());
        self.copy_in(helpers, wanted)
    }

    /// Gives a function that has no parameters another body, which is one block without its label.
    #[doc(hidden)]
    pub fn replace_body(&mut self, function: Id, body: Vec<Instruction>) -> Result<()> {
        let header = self.all(Op::Function).find(|header| header.get(1) == Some(&function));
        let header = Instruction::new(Op::Function, header.ok_or_else(|| invalid("a function is missing"))?);
        self.remove_functions(&[function]);
        let start = [header, Instruction::new(Op::Label, &[self.fresh_id()])];
        self.instructions
            .extend(start.into_iter().chain(body).chain([Instruction::new(Op::FunctionEnd, &[])]));
        Ok(())
    }

    /// Each wanted helper comes with the function whose place it takes, if there is one.
    fn copy_in(&mut self, helpers: &Helpers, wanted: Vec<(Id, Option<Function>)>) -> Result<Spliced> {
        if wanted.is_empty() {
            return Ok(Spliced(Vec::new()));
        }
        self.adopt_requirements(&helpers.module)?;
        let needed = helpers.needed_by(wanted.iter().map(|(id, _)| *id));
        let stubs: Vec<_> = wanted.iter().filter_map(|(id, stub)| Some((*id, stub.as_ref()?))).collect();
        let ids = Copier::new(self, helpers, stubs.iter().map(|(id, stub)| (*id, stub.id)))?.copy(&needed)?;
        for helper in &helpers.functions {
            if stubs.iter().any(|(id, stub)| *id == helper.id && ids.get(&helper.ty) != Some(&stub.ty)) {
                let name = helper.name();
                return Err(Diagnostic::error(format_args!("`{name}` has other types than its helper has")));
            }
        }
        let added = |helper: &Function| Some((helper.name().to_owned(), *ids.get(&helper.id)?));
        Ok(Spliced(helpers.functions.iter().filter_map(added).collect()))
    }

    /// The helpers' version, capabilities, extensions and way of addressing.
    fn adopt_requirements(&mut self, helpers: &Module) -> Result<()> {
        if helpers.version > self.version.max(FREELY_REACHED_VERSION) {
            let [(major, minor), (our_major, our_minor)] = [helpers.version(), self.version()];
            return Err(Diagnostic::error(format_args!(
                "helpers in SPIR-V {major}.{minor} cannot join a shader in {our_major}.{our_minor}"
            )));
        }
        self.version = self.version.max(helpers.version);
        let ours = self.instructions.iter_mut().find(|it| it.is(Op::MemoryModel));
        let (Some([our_addressing, our_model]), Some(&[addressing, model])) =
            (ours.map(|it| &mut it.operands[..]), helpers.all(Op::MemoryModel).next())
        else {
            return Err(invalid("it has no memory model"));
        };
        // Helpers that touch no shared memory mean the same under either model.
        let has_addresses = addressing == AddressingModel::PhysicalStorageBuffer64 as u32;
        if has_addresses && *our_model != model {
            return Err(Diagnostic::error(
                "the helpers were compiled for another memory model than the shader",
            ));
        } else if has_addresses {
            *our_addressing = addressing;
        }
        let asked = helpers.instructions.iter().filter(|it| it.is(Op::Capability) || it.is(Op::Extension));
        let new: Vec<_> = asked.filter(|it| !self.declarations().contains(it)).cloned().collect();
        self.declare_all(new);
        Ok(())
    }

    /// Their own names stay, for the functions that take their ids.
    fn remove_functions(&mut self, ids: &[Id]) {
        let mut locals = HashSet::new();
        for function in self.functions().into_iter().rev().filter(|function| ids.contains(&function.id)) {
            locals.extend(self.instructions.drain(function.instructions).filter_map(|it| it.result()));
        }
        self.instructions.retain(|instruction| match instruction.parts() {
            (Some(Op::Name), [id, ..]) if ids.contains(id) => true,
            (Some(op), [id, ..]) => !(is_annotation(op) && locals.contains(id)),
            _ => true,
        });
    }
}

pub(crate) fn is_annotation(op: Op) -> bool {
    matches!(op, Op::Name | Op::MemberName | Op::Decorate | Op::DecorateString | Op::MemberDecorate)
}
