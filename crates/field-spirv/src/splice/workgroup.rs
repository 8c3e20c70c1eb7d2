//! Lets helpers see the workgroup size of the shader that they join.

use std::collections::HashMap;

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use crate::{Id, Module, Result, invalid};

/// For each of the helpers' constants that stands for an axis of their size, the module's own constant.
pub(super) fn stand_ins(module: &mut Module, helpers: &Module) -> Result<HashMap<Id, Id>> {
    let constant_ids: HashMap<Id, u32> = helpers.decorated(Decoration::SpecId).collect();
    let axes = axis_constants(helpers).unwrap_or_default().map(|axis| constant_ids.get(&axis));
    if axes.iter().all(Option::is_none) {
        return Ok(HashMap::new());
    }
    let own = match (axis_constants(module), mode(module, Op::ExecutionMode, ExecutionMode::LocalSize)) {
        (Some(constants), _) => constants,
        (None, Some(sizes)) => sizes.map(|size| module.declare_uint(size)),
        (None, None) => return Err(invalid("the workgroup size is missing")),
    };
    // glslang can declare one `constant_id` twice.
    let stand_in =
        |(&id, constant_id)| Some((id, own[axes.iter().position(|axis| *axis == Some(constant_id))?]));
    Ok(constant_ids.iter().filter_map(stand_in).collect())
}

/// The built-in overrides the execution mode.
fn axis_constants(module: &Module) -> Option<[Id; 3]> {
    let mut built_ins = module.decorated(Decoration::BuiltIn);
    let Some((size, _)) = built_ins.find(|&(_, which)| which == BuiltIn::WorkgroupSize as u32) else {
        return mode(module, Op::ExecutionModeId, ExecutionMode::LocalSizeId);
    };
    let mut composites = module.all(Op::ConstantComposite).chain(module.all(Op::SpecConstantComposite));
    composites.find(|operands| operands.get(1) == Some(&size))?[2..].try_into().ok()
}

fn mode(module: &Module, op: Op, mode: ExecutionMode) -> Option<[u32; 3]> {
    let start = [module.entry_point().ok()?.function, mode as u32];
    module.all(op).find_map(|operands| operands.strip_prefix(&start)?.try_into().ok())
}
