//! Tells the instruments' own code from the user's. Theirs keeps within its memory, races on purpose, and is tuned.

use std::collections::{HashMap, HashSet};

use field_spirv::spirv::Decoration;
use field_spirv::{Function, Id, Instruction, Op, Result};

use super::shader::Shader;
use super::{ADDRESS_LOW, refusal};

#[derive(Default)]
pub(super) struct Trust {
    functions: HashSet<Id>,
    /// The constants that hold an instrument's address or its low half.
    addresses: HashSet<Id>,
}

impl Trust {
    pub(super) fn new(shader: &Shader<'_>, instrument_ids: &[u32]) -> Result<Self> {
        let is_address =
            |id| shader.decoration(id, Decoration::SpecId).is_some_and(|it| instrument_ids.contains(&it));
        let mut owners = HashMap::new();
        for instruction in &shader.module.instructions {
            let owner = match instruction.parts() {
                (Some(Op::SpecConstant), &[_, id, ..]) if is_address(id) => match shader.name(id) {
                    "" => return Err(refusal("it has an instrument, and was stripped of its names")),
                    name => name.strip_suffix(ADDRESS_LOW).map(|name| (id, name)),
                },
                (Some(Op::SpecConstantComposite), &[_, id, low, _]) => {
                    owners.get(&low).map(|&name| (id, name))
                }
                _ => None,
            };
            owners.extend(owner);
        }
        let owner_used_by =
            |it: &Instruction| values_moved_by(it).iter().find_map(|id| owners.get(id).copied());

        // An instrument's functions start with its name. It wrote those that have no lines, those that use its address,
        // and those that call one of its private functions, whose names go on with an underscore.
        let mut functions = HashSet::new();
        for function in shader.functions.iter().filter(|function| function.id != shader.entry) {
            let is_of = |instrument: &&str| {
                let is_private = |callee: Id| {
                    let name = shader.function(callee).map_or("", Function::name);
                    functions.contains(&callee)
                        && name.strip_prefix(instrument).is_some_and(|it| it.starts_with('_'))
                };
                function.name().starts_with(instrument)
                    && (shader.is_library(function)
                        || shader.code_of(function).any(|(_, it)| owner_used_by(it) == Some(instrument))
                        || shader.callees(function).any(is_private))
            };
            if owners.values().any(is_of) {
                functions.insert(function.id);
            }
        }
        let functions = shader.with_callees(functions);

        let others = shader.functions.iter().filter(|function| !functions.contains(&function.id));
        for (index, instruction) in others.flat_map(|function| shader.code_of(function)) {
            // A slot reads its numbers at the address itself.
            if let Some(owner) =
                owner_used_by(instruction).filter(|&it| it != SLOTS || !instruction.is(Op::Bitcast))
            {
                let why =
                    format_args!("the instrument {owner} is inlined into it; compile it without inlining");
                return Err(shader.refuse(index, why));
            }
        }
        Ok(Self { functions, addresses: owners.into_keys().collect() })
    }

    pub(super) fn has_function(&self, function: Id) -> bool {
        self.functions.contains(&function)
    }

    pub(super) fn has_address(&self, constant: Id) -> bool {
        self.addresses.contains(&constant)
    }
}

/// The name under which live slots have the address of their numbers.
const SLOTS: &str = "fieldSlot";

/// The operands through which an address can get anywhere.
fn values_moved_by(instruction: &Instruction) -> &[Id] {
    match instruction.parts() {
        (Some(Op::Store), [_, value, ..]) | (Some(Op::CompositeExtract), [_, _, value, ..]) => {
            std::slice::from_ref(value)
        }
        (Some(Op::ReturnValue), value) => value,
        (
            Some(Op::Bitcast | Op::CompositeConstruct | Op::FunctionCall | Op::IAddCarry),
            [_, _, values @ ..],
        ) => values,
        _ => &[],
    }
}
