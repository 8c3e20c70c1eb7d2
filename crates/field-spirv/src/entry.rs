//! Reduces a module of several entry points to one.

use std::collections::HashSet;

use field_diagnostic::suggest;
use spirv::{ExecutionModel, Op, StorageClass};

use crate::analysis::Parsed;
use crate::splice::is_annotation;
use crate::{Diagnostic, Id, Module, Result, split_string, string_words};

/// The index of the entry point to run, among the names of those of one stage: the `wanted` one, or else `main`, or
/// else the only one.
pub fn choose_entry_point(names: &[&str], wanted: Option<&str>, stage: &str) -> Result<usize> {
    let found = names.iter().position(|&name| name == wanted.unwrap_or("main"));
    match (found, wanted, names) {
        (Some(index), ..) => Ok(index),
        (None, _, []) => Err(Diagnostic::error(format_args!("it has no {stage} entry point"))),
        (None, Some(wanted), _) => Err(Diagnostic::error(format_args!(
            "it has no {stage} entry point `{wanted}`{}",
            suggest(wanted, names.iter().copied())
        ))),
        (None, None, [_]) => Ok(0),
        (None, None, _) => Err(Diagnostic::error(format_args!(
            "it has the {stage} entry points `{}`; choose one with `entry`",
            names.join("`, `")
        ))),
    }
}

impl Module {
    /// The function and the name of each entry point of this stage.
    #[doc(hidden)]
    pub fn entry_points(&self, model: ExecutionModel) -> Vec<(Id, String)> {
        let named = |operands: &[u32]| match *operands {
            [its_model, function, ref rest @ ..] if its_model == model as u32 => {
                Some((function, split_string(rest).0))
            }
            _ => None,
        };
        self.all(Op::EntryPoint).filter_map(named).collect()
    }

    /// Makes the entry point with this function the only one, under the name `main`. What only the others need is
    /// removed, but for descriptors, so that one list of bindings fits every entry point of a file.
    #[doc(hidden)]
    pub fn keep_entry_point(&mut self, function: Id) -> Result<()> {
        let mut is_first = true;
        self.instructions.retain_mut(|instruction| match instruction.parts() {
            (Some(Op::EntryPoint), &[model, id, ref rest @ ..]) => {
                let is_kept = id == function && std::mem::take(&mut is_first);
                instruction.operands =
                    [&[model, id], &string_words("main")[..], split_string(rest).1].concat();
                is_kept
            }
            (Some(Op::ExecutionMode | Op::ExecutionModeId), &[id, ..]) => id == function,
            _ => true,
        });

        let (reached, mut removed) = (self.reached_from(function), HashSet::new());
        for other in self.functions().into_iter().rev().filter(|it| !reached.contains(&it.id)) {
            removed.extend(self.instructions.drain(other.instructions).filter_map(|it| it.result()));
        }
        let code = Parsed::new(self)?.instructions;
        let mentioned: HashSet<Id> =
            code.iter().flat_map(|it| &it.operands).filter_map(|it| it.id_ref_any()).collect();
        let own_variables =
            self.all(Op::Variable).filter(|it| it.get(2).is_some_and(|&it| is_of_one_entry(it)));
        removed.extend(own_variables.map(|variable| variable[1]).filter(|id| !mentioned.contains(id)));

        self.instructions.retain(|instruction| match instruction.parts() {
            (Some(Op::Variable), [_, id, ..]) => !removed.contains(id),
            (Some(op), [id, ..]) if is_annotation(op) => !removed.contains(id),
            _ => true,
        });
        Ok(())
    }

    fn reached_from(&self, function: Id) -> HashSet<Id> {
        let (functions, mut reached, mut unvisited) = (self.functions(), HashSet::new(), vec![function]);
        while let Some(id) = unvisited.pop() {
            for function in functions.iter().filter(|it| it.id == id && reached.insert(id)) {
                let calls = self.instructions[function.instructions.clone()].iter();
                unvisited
                    .extend(calls.filter(|it| it.is(Op::FunctionCall)).filter_map(|it| it.operands.get(2)));
            }
        }
        reached
    }

    /// Removes the debug information that compilers write as instructions, which refers to every function and needs a
    /// feature of the device. Its lines become plain ones.
    #[doc(hidden)]
    pub fn remove_debug_instructions(&mut self) {
        let is_debug =
            |import: &&[u32]| split_string(&import[1..]).0.starts_with("NonSemantic.Shader.DebugInfo");
        let sets: Vec<Id> =
            self.all(Op::ExtInstImport).filter(|it| it.len() > 1).filter(is_debug).map(|it| it[0]).collect();
        self.make_lines_plain(&sets);
        let forward_references = string_words("SPV_KHR_relaxed_extended_instruction");
        self.instructions.retain(|instruction| match instruction.parts() {
            (Some(Op::ExtInstImport), [set, ..])
            | (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), [_, _, set, ..]) => !sets.contains(set),
            (Some(Op::Extension), name) => sets.is_empty() || name != forward_references,
            _ => true,
        });
    }
}

fn is_of_one_entry(class: u32) -> bool {
    use StorageClass::{Input, Output, Private, PushConstant, Workgroup};
    matches!(StorageClass::from_u32(class), Some(Input | Output | Private | PushConstant | Workgroup))
}
