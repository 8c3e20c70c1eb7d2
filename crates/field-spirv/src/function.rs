//! Finds a module's functions and its entry point.

use std::collections::HashMap;
use std::ops::Range;

use spirv::{ExecutionModel, Op};

use crate::instruction::split_string;
use crate::{Id, Module, Result, invalid};

/// One function of a module, until the module is edited.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// Its id.
    pub id: Id,
    /// The id of its type.
    pub ty: Id,
    /// Its name, which glslang follows with the types of its parameters: `force(vf4;`. It is empty if there is none.
    pub signature: String,
    /// Its place among the module's instructions, with the line that introduces it.
    pub instructions: Range<usize>,
}

impl Function {
    /// Its name in the source.
    pub fn name(&self) -> &str {
        self.signature.split('(').next().unwrap_or_default()
    }
}

/// Where a shader starts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its stage, if this crate knows it.
    pub model: Option<ExecutionModel>,
    /// The id of its function.
    pub function: Id,
    /// Its name.
    pub name: String,
    /// The global variables that it lists.
    pub interface: Vec<Id>,
    index: usize,
}

impl Module {
    /// The functions that have an end, in order.
    pub fn functions(&self) -> Vec<Function> {
        let names: HashMap<&Id, &[u32]> = self.all(Op::Name).filter_map(<[u32]>::split_first).collect();
        let (mut functions, mut open) = (Vec::new(), None);
        for (index, instruction) in self.instructions.iter().enumerate() {
            if let (true, &[_, id, _, ty]) = (instruction.is(Op::Function), &instruction.operands[..]) {
                open = Some((self.start_with_lines(index), id, ty));
            } else if let Some((start, id, ty)) = open.take_if(|_| instruction.is(Op::FunctionEnd)) {
                let signature = names.get(&id).map_or(String::new(), |name| split_string(name).0);
                functions.push(Function { id, ty, signature, instructions: start..index + 1 });
            }
        }
        functions
    }

    /// The function with this id, if it has an end.
    pub fn function(&self, id: Id) -> Option<Function> {
        self.functions().into_iter().find(|function| function.id == id)
    }

    /// The entry point called `main`, or else the first one.
    pub fn entry_point(&self) -> Result<EntryPoint> {
        let entries = self.instructions.iter().enumerate().filter(|(_, it)| it.is(Op::EntryPoint));
        let entries = entries.filter_map(|(index, entry)| {
            let &[model, function, ref rest @ ..] = &entry.operands[..] else { return None };
            let (model, (name, interface)) = (ExecutionModel::from_u32(model), split_string(rest));
            Some(EntryPoint { model, function, name, interface: interface.to_vec(), index })
        });
        entries.min_by_key(|entry| entry.name != "main").ok_or_else(|| invalid("it has no entry point"))
    }

    /// Says that the entry point now uses a global variable, where this version of SPIR-V asks to be told.
    pub fn list_in_interface(&mut self, variable: Id, is_input_or_output: bool) -> Result<()> {
        let entry = self.entry_point()?;
        if (is_input_or_output || self.version() >= (1, 4)) && !entry.interface.contains(&variable) {
            self.instructions[entry.index].operands.push(variable);
        }
        Ok(())
    }
}
