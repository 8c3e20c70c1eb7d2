//! Renumbers helpers' instructions into a module.

use std::collections::{BTreeSet, HashMap, HashSet};

use rspirv::binary::Assemble;
use rspirv::dr;
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::shared::{Likeness, OwnDeclaration, identify, shared_in};
use super::{Helpers, workgroup};
use crate::instruction::split_string;
use crate::{Diagnostic, FIRST_RESERVED_ID, Id, Instruction, Module, Result};

pub(super) struct Copier<'a> {
    module: &'a mut Module,
    helpers: &'a Helpers,
    /// From the helpers' ids to the module's.
    ids: HashMap<Id, Id>,
    /// The helpers' ids that had their counterparts from the start.
    given: HashSet<Id>,
    shared: HashMap<Likeness, OwnDeclaration>,
    declarations: Vec<Instruction>,
    /// The global variables that the helpers use, and whether each is an input.
    variables: Vec<(Id, bool)>,
}

impl<'a> Copier<'a> {
    /// `stubs` pairs helpers with the ids that they are to take.
    pub(super) fn new(
        module: &'a mut Module,
        helpers: &'a Helpers,
        stubs: impl Iterator<Item = (Id, Id)>,
    ) -> Result<Self> {
        let mut ids = workgroup::stand_ins(module, &helpers.module)?;
        ids.extend(stubs);
        let (given, shared) = (ids.keys().copied().collect(), shared_in(module));
        Ok(Self { module, helpers, ids, given, shared, declarations: Vec::new(), variables: Vec::new() })
    }

    /// Copies the instructions with these indices, and returns the new id of each old one.
    pub(super) fn copy(mut self, needed: &BTreeSet<usize>) -> Result<HashMap<Id, Id>> {
        let (helpers, first_function) = (self.helpers, self.helpers.module.declarations().len());
        let (variables, others): (Vec<_>, Vec<_>) = (needed.range(..first_function))
            .map(|&index| &helpers.decoded[index])
            .partition(|declaration| declaration.class.opcode == Op::Variable);
        others.into_iter().try_for_each(|declaration| self.declare(declaration))?;
        variables.into_iter().try_for_each(|variable| self.declare_variable(variable))?;

        let mut code = Vec::new();
        for instruction in needed.range(first_function..).map(|&index| &helpers.decoded[index]) {
            code.push(self.renumbered(instruction));
            if let Some(id) = instruction.result_id.filter(|id| !self.given.contains(id)) {
                let annotations = self.annotations(id);
                self.declarations.extend(annotations);
            }
        }
        self.module.declare_all(self.declarations);
        self.module.instructions.extend(code);
        for (variable, is_input) in self.variables {
            self.module.list_in_interface(variable, is_input)?;
        }
        Ok(self.ids)
    }

    /// Takes the module's own declaration if it has the same, and otherwise adds this one.
    fn declare(&mut self, declaration: &dr::Instruction) -> Result<()> {
        let Some(id) = declaration.result_id else {
            let forward = self.renumbered(declaration);
            self.declarations.push(forward);
            return Ok(());
        };
        if self.given.contains(&id) {
            return Ok(());
        }
        // A pointer that was declared ahead is in use under its new id by now.
        let is_in_use = self.ids.contains_key(&id);
        let (copy, annotations) = (self.renumbered(declaration), self.annotations(id));
        if let Some((identity, new)) = identify(&copy, &Vec::from_iter(&annotations)).filter(|_| !is_in_use) {
            if let Some(own) = self.shared.get(&identity) {
                check_fit(&identity, own, &new)?;
                self.ids.insert(id, own.id);
                return Ok(());
            }
            self.shared.insert(identity, new);
        }
        self.declarations.extend(annotations.into_iter().chain([copy]));
        Ok(())
    }

    fn declare_variable(&mut self, variable: &dr::Instruction) -> Result<()> {
        let (Some(id), Some(&dr::Operand::StorageClass(class))) =
            (variable.result_id, variable.operands.first())
        else {
            return Ok(());
        };
        let is_built_in =
            self.helpers.module.decorated(Decoration::BuiltIn).any(|(built_in, _)| built_in == id);
        let mut variable = variable.clone();
        match class {
            StorageClass::Input if is_built_in => {}
            StorageClass::Private if variable.operands.len() > 1 => {}
            StorageClass::Private => variable.operands.extend(self.first_value(id)?.map(dr::Operand::IdRef)),
            _ => {
                return Err(Diagnostic::error(format_args!(
                    "helpers cannot use a variable of the class {class:?}"
                )));
            }
        }
        self.declare(&variable)?;
        self.variables.push((self.ids[&id], is_built_in));
        Ok(())
    }

    /// glslang initialises a global at the start of `main`, which is not copied. This declares the constant instead.
    fn first_value(&mut self, variable: Id) -> Result<Option<Id>> {
        let helpers = self.helpers;
        let main = helpers.definitions.get(&helpers.module.entry_point()?.function).into_iter().flatten();
        let mut code = main.flat_map(|main| &helpers.module.instructions[main.clone()]);
        let first_store = code.find(|it| it.is(Op::Store) && it.operands.first() == Some(&variable));
        let Some(&[_, value, ..]) = first_store.map(|store| &store.operands[..]) else { return Ok(None) };
        let needed = helpers.needed_by([value].into_iter());
        if needed.last().is_none_or(|&index| !helpers.decoded[index].class.opcode.is_constant()) {
            return Err(Diagnostic::error("a global variable of helpers must start from a constant"));
        }
        for declaration in needed.into_iter().map(|index| &helpers.decoded[index]) {
            if declaration.result_id.is_some_and(|id| !self.ids.contains_key(&id)) {
                self.declare(declaration)?;
            }
        }
        Ok(Some(value))
    }

    /// The module's workgroup size stays its own.
    fn annotations(&mut self, id: Id) -> Vec<Instruction> {
        let helpers = self.helpers;
        let all = helpers.annotations.get(&id).into_iter().flatten().map(|&index| &helpers.decoded[index]);
        let kept = all.filter(|it| !it.operands.contains(&dr::Operand::BuiltIn(BuiltIn::WorkgroupSize)));
        kept.map(|annotation| self.renumbered(annotation)).collect()
    }

    fn renumbered(&mut self, instruction: &dr::Instruction) -> Instruction {
        let mut copy = instruction.clone();
        let operands = copy.operands.iter_mut().filter_map(dr::Operand::id_ref_any_mut);
        for id in operands.chain(&mut copy.result_type).chain(&mut copy.result_id) {
            *id = *self.ids.entry(*id).or_insert_with(|| self.module.fresh_id());
        }
        Instruction::new(copy.class.opcode, &copy.assemble()[1..])
    }
}

fn check_fit(identity: &Likeness, own: &OwnDeclaration, new: &OwnDeclaration) -> Result<()> {
    let [own_name, new_name] = [own, new].map(|it| split_string(&it.name).0);
    match identity {
        Likeness::SpecializationConstant(id) if own_name != new_name || own.ty != new.ty => {
            Err(Diagnostic::error(format_args!(
                "`{own_name}` has the constant_id {id}, as `{new_name}` does; keep your own ids under {FIRST_RESERVED_ID}"
            )))
        }
        Likeness::BuiltIn(_) if own.ty != new.ty => {
            Err(Diagnostic::error(format_args!("the shader gives `{new_name}` another type than GLSL does")))
        }
        _ => Ok(()),
    }
}
