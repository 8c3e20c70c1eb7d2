//! Warns of an index into push constants that may differ between invocations.

use std::collections::HashSet;

use field_spirv::analysis::{Parsed, varying_push_indices};
use field_spirv::spirv::StorageClass;
use field_spirv::{Diagnostic, Id, Instruction, Module, Op, Result, Rewrite, SourceMap};

const WARNING: &str = "push constants are indexed here by a value that may differ between invocations; Vulkan does \
                       not allow that, and AMD's drivers give every invocation the first one's element";
const REMEDY: &str = "put the array in a buffer, or copy it to a local array and index that";

/// Warns wherever push constants are indexed by a value that may differ between invocations. It changes nothing.
#[derive(Clone, Copy, Debug)]
pub struct PushIndices;

impl Rewrite for PushIndices {
    fn rewrite(&self, module: &mut Module, remarks: &mut Vec<Diagnostic>) -> Result<()> {
        let suspects = chains_with_computed_indices(module);
        if suspects.is_empty() {
            return Ok(());
        }
        let varying = varying_push_indices(&Parsed::new(module)?, module.entry_point()?.function);
        let map = SourceMap::new(module);
        for (index, _) in suspects.into_iter().filter(|(_, chain)| varying.contains(chain)) {
            let warning = Diagnostic::warning(WARNING).with_note(REMEDY);
            let warning = map.place(index).into_iter().fold(warning, |warning, place| place.locate(warning));
            remarks.extend(Some(warning).filter(|warning| !remarks.contains(warning)));
        }
        Ok(())
    }
}

/// The index and the result of each. Most shaders have none, and need no more thought.
fn chains_with_computed_indices(module: &Module) -> Vec<(usize, Id)> {
    let pointers =
        module.all(Op::TypePointer).filter(|it| it.get(1) == Some(&(StorageClass::PushConstant as u32)));
    let pointers: HashSet<Id> = pointers.map(|pointer| pointer[0]).collect();
    let constants: HashSet<Id> =
        module.all(Op::Constant).filter_map(|constant| constant.get(1).copied()).collect();
    let suspect = |(index, instruction): (usize, &Instruction)| match instruction.parts() {
        (Some(Op::AccessChain | Op::InBoundsAccessChain), [ty, chain, _, indices @ ..])
            if pointers.contains(ty) =>
        {
            indices.iter().any(|index| !constants.contains(index)).then_some((index, *chain))
        }
        _ => None,
    };
    module.instructions.iter().enumerate().filter_map(suspect).collect()
}
