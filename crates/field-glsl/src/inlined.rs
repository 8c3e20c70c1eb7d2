//! Drivers inline every call, so a few lines can be more code than a machine has memory for.

use std::collections::HashMap;

pub(crate) const MAX_INSTRUCTIONS: u64 = 2_000_000;

const HEADER_WORDS: usize = 5;
const OP_ENTRY_POINT: u32 = 15;
const OP_FUNCTION: u32 = 54;
const OP_FUNCTION_CALL: u32 = 57;

#[derive(Default)]
struct Function {
    instructions: u64,
    callees: Vec<u32>,
}

/// How many instructions the entry point has with all its calls inlined. GLSL has no recursion.
pub(crate) fn instructions(words: &[u32]) -> u64 {
    let mut functions = HashMap::<u32, Function>::new();
    let (mut entry, mut current) = (0, 0);
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    while let Some(&first) = rest.first()
        && let Some((instruction, after)) = rest.split_at_checked((first as usize >> 16).max(1))
    {
        match (first & 0xffff, &instruction[1..]) {
            (OP_ENTRY_POINT, &[_, id, ..]) => entry = id,
            (OP_FUNCTION, &[_, id, ..]) => current = id,
            (OP_FUNCTION_CALL, &[_, _, callee, ..]) => {
                functions.entry(current).or_default().callees.push(callee)
            }
            _ => functions.entry(current).or_default().instructions += 1,
        }
        rest = after;
    }

    // Each function is visited on the way down, and again once its callees have their sizes.
    let (mut sizes, mut to_visit) = (HashMap::new(), vec![(entry, false)]);
    while let Some((id, is_ready)) = to_visit.pop() {
        let Some(function) = functions.get(&id) else { continue };
        if is_ready {
            let inlined = function.callees.iter().filter_map(|callee| sizes.get(callee).copied());
            sizes.insert(id, inlined.fold(function.instructions, u64::saturating_add));
        } else if let std::collections::hash_map::Entry::Vacant(size) = sizes.entry(id) {
            size.insert(0);
            to_visit.push((id, true));
            to_visit.extend(function.callees.iter().map(|&callee| (callee, false)));
        }
    }
    sizes.get(&entry).copied().unwrap_or(0)
}
