//! Hides from a shader that its dispatch was folded into rows.

use std::collections::HashMap;

use field_spirv::spirv::{BuiltIn, Decoration};
use field_spirv::{Diagnostic, Helpers, Id, Instruction, Module, Op, Result, Rewrite};

const HELPERS: &[u8] = include_bytes!("../../generated/unfold.comp.spv");

/// The built-in variables that folding changes, and the helper that stands in for each.
const STAND_INS: [(BuiltIn, &str); 3] = [
    (BuiltIn::GlobalInvocationId, "fieldUnfoldedGlobalInvocationID"),
    (BuiltIn::WorkgroupId, "fieldUnfoldedWorkGroupID"),
    (BuiltIn::NumWorkgroups, "fieldUnfoldedNumWorkGroups"),
];

/// Makes a compute shader see the rows of its dispatch as one long row along x. `gl_GlobalInvocationID.x` then counts
/// every invocation once, however few workgroups the device allows along an axis.
#[derive(Clone, Copy, Debug)]
pub struct Unfold;

/// A pointer to one of those variables, or to one of its components.
#[derive(Clone, Copy)]
struct BuiltInPointer {
    built_in: BuiltIn,
    helper: &'static str,
    component: Option<Id>,
}

impl Rewrite for Unfold {
    fn rewrite(&self, module: &mut Module, _: &mut Vec<Diagnostic>) -> Result<()> {
        // Found before the splice, as the helpers' own reads must stay.
        let reads: HashMap<Id, BuiltInPointer> =
            reads(module).map(|(_, value, pointer)| (value, pointer)).collect();
        let words: Vec<u32> = HELPERS.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let wanted: Vec<_> = reads.values().map(|pointer| pointer.helper).collect();
        let spliced = module.splice(&Helpers::new(Module::new(&words)?)?, &wanted)?;
        let uint = module.type_id(Op::TypeInt, &[32, 0]);
        let uvec3 = module.type_id(Op::TypeVector, &[uint, 3]);

        for instruction in std::mem::take(&mut module.instructions) {
            let read = match instruction.parts() {
                (Some(Op::Load), &[ty, value, ..]) => reads.get(&value).map(|pointer| (ty, value, pointer)),
                _ => None,
            };
            let Some((ty, value, BuiltInPointer { helper, component, .. })) = read else {
                module.instructions.push(instruction);
                continue;
            };
            let whole = if component.is_some() { module.fresh_id() } else { value };
            let call = spliced
                .function(helper)
                .map(|helper| Instruction::new(Op::FunctionCall, &[uvec3, whole, helper]));
            let part =
                component.map(|index| Instruction::new(Op::VectorExtractDynamic, &[ty, value, whole, index]));
            module.instructions.extend(call.into_iter().chain(part));
        }
        Ok(())
    }
}

impl Unfold {
    /// Whether a shader would give every row of a folded dispatch the same indices: it reads its place along x alone.
    pub fn is_needed_by(module: &Module) -> bool {
        let is_x =
            |index: Id| module.all(Op::Constant).any(|constant| constant.get(1..) == Some(&[index, 0]));
        let functions = module.functions();
        // A probe or the stats take their own index, which says nothing of the shader's.
        let is_ours =
            |name: &str| name == "fieldIndex" || (name.starts_with("field") && name.contains("Impl"));
        let is_own =
            |index: usize| functions.iter().any(|it| it.instructions.contains(&index) && !is_ours(it.name()));
        let is_field_index = |id: &Id| functions.iter().any(|it| it.id == *id && it.name() == "fieldIndex");
        let calls_field_index = module.instructions.iter().enumerate().any(|(index, instruction)| {
            instruction.is(Op::FunctionCall)
                && instruction.operands.get(2).is_some_and(is_field_index)
                && is_own(index)
        });
        let places =
            reads(module).filter(|(index, _, it)| it.built_in != BuiltIn::NumWorkgroups && is_own(*index));
        let along_x: Vec<bool> = places.map(|(.., pointer)| pointer.component.is_some_and(is_x)).collect();
        !calls_field_index && !along_x.is_empty() && !along_x.contains(&false)
    }
}

/// Each load through such a pointer: its index, its result and the pointer.
fn reads(module: &Module) -> impl Iterator<Item = (usize, Id, BuiltInPointer)> {
    let variable = |(id, which)| {
        let (built_in, helper) = STAND_INS.into_iter().find(|(built_in, _)| *built_in as u32 == which)?;
        Some((id, BuiltInPointer { built_in, helper, component: None }))
    };
    let mut pointers: HashMap<Id, BuiltInPointer> =
        module.decorated(Decoration::BuiltIn).filter_map(variable).collect();
    module.instructions.iter().enumerate().filter_map(move |(index, instruction)| match instruction.parts() {
        (Some(Op::AccessChain | Op::InBoundsAccessChain), &[_, chain, base, component]) => {
            pointers.insert(chain, BuiltInPointer { component: Some(component), ..*pointers.get(&base)? });
            None
        }
        (Some(Op::Load), &[_, value, pointer, ..]) => Some((index, value, *pointers.get(&pointer)?)),
        _ => None,
    })
}
