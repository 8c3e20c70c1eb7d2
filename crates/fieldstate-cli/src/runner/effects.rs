//! What a shader's SPIR-V shows that it can do to a scene's state.

use std::collections::HashSet;

use field_core::spirv::{Module, string};

const NAME: u32 = 5;
const TYPE_POINTER: u32 = 32;
const FUNCTION: u32 = 54;
const STORE: u32 = 62;
const ACCESS_CHAIN: u32 = 65;
const CONVERT_PTR_TO_U: u32 = 117;
const BITCAST: u32 = 124;
const ATOMIC_STORE: u32 = 228;
/// From `OpAtomicExchange` to `OpAtomicXor`, and the three for floats.
const CHANGING_ATOMICS: [std::ops::RangeInclusive<u32>; 3] = [229..=242, 5614..=5615, 6035..=6035];
/// `OpFunctionParameter`, `OpFunctionCall`, `OpLoad`, `OpCompositeExtract`, `OpCopyObject`, `OpSelect` and `OpPhi`.
const CAN_GIVE_A_REFERENCE: [u32; 7] = [55, 57, 61, 81, 83, 169, 245];

const STORAGE_BUFFER: u32 = 12;
const PHYSICAL_STORAGE_BUFFER: u32 = 5349;

/// Whether it turns a reference into a number, or into a reference of another type.
pub(super) fn casts_references(words: &[u32]) -> bool {
    let Some(module) = Module::new(words) else { return false };
    let references = pointers(&module, &[PHYSICAL_STORAGE_BUFFER], &CAN_GIVE_A_REFERENCE);
    let mut casts = module.all(CONVERT_PTR_TO_U).chain(module.all(BITCAST));
    casts.any(|operands| matches!(operands, [_, _, cast] if references.contains(cast)))
}

/// Whether it writes to a buffer, other than within an instrument's functions, whose names all start with `field`.
pub(super) fn writes_buffers(words: &[u32]) -> bool {
    let Some(module) = Module::new(words) else { return false };
    let places = pointers(&module, &[STORAGE_BUFFER, PHYSICAL_STORAGE_BUFFER], &[ACCESS_CHAIN]);
    let start = string("field");
    let is_ours = |name: &[u32]| matches!(name, [first, second, ..] if [*first, second & 0xff] == start[..]);
    let ours: HashSet<_> = module
        .all(NAME)
        .filter_map(|name| name.split_first())
        .filter(|(_, name)| is_ours(name))
        .map(|(id, _)| id)
        .collect();
    let mut is_in_ours = false;
    module.instructions.iter().any(|instruction| match (instruction.opcode, &instruction.operands[..]) {
        (FUNCTION, [_, id, ..]) => {
            is_in_ours = ours.contains(id);
            false
        }
        (STORE | ATOMIC_STORE, [place, ..]) => !is_in_ours && places.contains(place),
        (opcode, [_, _, place, ..]) if CHANGING_ATOMICS.iter().any(|range| range.contains(&opcode)) => {
            !is_in_ours && places.contains(place)
        }
        _ => false,
    })
}

/// The results of these operations that point into these storage classes.
fn pointers(module: &Module, classes: &[u32], opcodes: &[u32]) -> HashSet<u32> {
    let types = module.all(TYPE_POINTER).filter_map(|operands| match operands {
        [id, class, _] if classes.contains(class) => Some(*id),
        _ => None,
    });
    let types: HashSet<_> = types.collect();
    let results = opcodes.iter().flat_map(|&opcode| module.all(opcode));
    results
        .filter_map(|operands| match operands {
            [ty, id, ..] if types.contains(ty) => Some(*id),
            _ => None,
        })
        .collect()
}
