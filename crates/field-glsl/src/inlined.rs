//! Drivers inline every call, so a few lines can be more code than a machine has memory for.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use field_spirv::{Id, Module, Op};

pub(crate) const MAX_INSTRUCTIONS: u64 = 2_000_000;

/// How many instructions the entry point has with all its calls inlined. GLSL has no recursion.
pub(crate) fn instructions(module: &Module) -> u64 {
    let own_size_and_callees = |function: field_spirv::Function| {
        let code = &module.instructions[function.instructions];
        let calls = code.iter().filter(|it| it.is(Op::FunctionCall));
        let callees: Vec<Id> = calls.filter_map(|call| call.operands.get(2).copied()).collect();
        (function.id, (code.iter().filter(|it| !it.is(Op::Line)).count() as u64, callees))
    };
    let functions: HashMap<_, _> = module.functions().into_iter().map(own_size_and_callees).collect();
    let entry = module.entry_point().map_or(0, |entry| entry.function);

    // Each function is visited on the way down, and again once its callees have their sizes.
    let (mut sizes, mut to_visit) = (HashMap::new(), vec![(entry, false)]);
    while let Some((id, is_ready)) = to_visit.pop() {
        let Some((own_size, callees)) = functions.get(&id) else { continue };
        if is_ready {
            let inlined = callees.iter().filter_map(|callee| sizes.get(callee).copied());
            sizes.insert(id, inlined.fold(*own_size, u64::saturating_add));
        } else if let Entry::Vacant(size) = sizes.entry(id) {
            size.insert(0);
            to_visit.push((id, true));
            to_visit.extend(callees.iter().map(|&callee| (callee, false)));
        }
    }
    sizes.get(&entry).copied().unwrap_or(0)
}
