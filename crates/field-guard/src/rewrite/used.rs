//! Which numbers of a loaded value the shader goes on to use. Compilers load a whole vector or struct for one part of it,
//! and the other parts must not count as read.

use std::cell::RefCell;
use std::collections::HashMap;

use field_spirv::analysis::TypeNode;
use field_spirv::{Id, Op};

use super::shader::Shader;

/// A bit for each number of a value, or of what a local variable holds, in order.
pub(super) type Numbers = u128;
const ALL: Numbers = Numbers::MAX;

#[derive(Clone, Copy)]
enum Use {
    /// By the instruction with this result.
    By(Id),
    StoredTo(Id),
    Other,
}

#[derive(Default)]
pub(super) struct Uses {
    of: HashMap<Id, Vec<Use>>,
    known: RefCell<HashMap<Id, Numbers>>,
}

impl Shader<'_> {
    pub(super) fn number_count(&self, ty: Id) -> u32 {
        self.count(ty, |node| !matches!(node, TypeNode::RuntimeArray { .. }))
    }

    /// How many numbers of a type come before the part at these indices.
    fn numbers_before(&self, mut ty: Id, indices: impl Iterator<Item = Option<u32>>) -> Option<u32> {
        let mut before = 0;
        for index in indices {
            let parts = (self.number_count(ty) <= Numbers::BITS).then(|| self.parts(ty))?;
            let (earlier, rest) = parts.split_at_checked(index? as usize)?;
            before += earlier.iter().map(|&part| self.number_count(part)).sum::<u32>();
            ty = *rest.first()?;
        }
        Some(before)
    }
}

impl Uses {
    pub(super) fn new(shader: &Shader<'_>) -> Self {
        let mut of = HashMap::<Id, Vec<Use>>::new();
        for instruction in shader.parsed.instructions.iter().filter(|it| it.class.opcode != Op::EntryPoint) {
            let ids: Vec<_> =
                instruction.operands.iter().filter_map(|operand| operand.id_ref_any()).collect();
            match (instruction.class.opcode, &ids[..]) {
                (Op::Store, &[pointer, value, ..]) => {
                    of.entry(value).or_default().push(Use::StoredTo(pointer))
                }
                _ => ids.iter().for_each(|&id| {
                    of.entry(id).or_default().push(instruction.result_id.map_or(Use::Other, Use::By))
                }),
            }
        }
        Self { of, known: RefCell::default() }
    }

    /// Where it cannot tell, a number counts as used.
    pub(super) fn numbers(&self, shader: &Shader<'_>, id: Id) -> Numbers {
        if let Some(&known) = self.known.borrow().get(&id) {
            return known;
        }
        // That is also the answer to a way that leads back here.
        self.known.borrow_mut().insert(id, ALL);
        let ty = shader.local_pointee(id).unwrap_or(shader.type_of(id));
        let Some(spare_bits) = Numbers::BITS.checked_sub(shader.number_count(ty)) else { return ALL };
        let each =
            self.of.get(&id).into_iter().flatten().map(|&it| self.through(shader, id, ty, it).unwrap_or(ALL));
        let used = each.fold(0, |all, these| all | these) & ALL.checked_shr(spare_bits).unwrap_or(0);
        self.known.borrow_mut().insert(id, used);
        used
    }

    fn through(&self, shader: &Shader<'_>, id: Id, ty: Id, how: Use) -> Option<Numbers> {
        let before =
            |ty, steps: &[Id]| shader.numbers_before(ty, steps.iter().map(|&step| shader.literal(step)));
        let user = match how {
            Use::By(user) => user,
            Use::StoredTo(pointer) => {
                let path = shader
                    .path(pointer)
                    .ok()
                    .filter(|it| matches!(shader.definition(it.base), Some((Op::Variable, _))))?;
                return self
                    .numbers(shader, path.base)
                    .checked_shr(before(shader.local_pointee(path.base)?, &path.steps)?);
            }
            Use::Other => return None,
        };
        let (is_variable, its) = (shader.local_pointee(id).is_some(), || self.numbers(shader, user));
        match shader.definition(user)? {
            (Op::Load, _) if is_variable => Some(its()),
            (Op::AccessChain, [_, steps @ ..]) if is_variable => its().checked_shl(before(ty, steps)?),
            (Op::CopyObject | Op::CopyLogical, _) => Some(its()),
            (Op::CompositeExtract, [_, indices @ ..]) => {
                its().checked_shl(shader.numbers_before(ty, indices.iter().copied().map(Some))?)
            }
            (Op::VectorShuffle, &[first, second, ref lanes @ ..]) => {
                let in_first = shader.number_count(shader.type_of(first));
                let own_lane = |&lane: &u32| match lane.checked_sub(in_first) {
                    Some(lane) => (second == id).then_some(lane),
                    None => (first == id).then_some(lane),
                };
                let taken = (0..Numbers::BITS).zip(lanes).filter(|(place, _)| (its() >> place) & 1 == 1);
                Some(
                    taken
                        .filter_map(|(_, lane)| Numbers::checked_shl(1, own_lane(lane)?))
                        .fold(0, |all, bit| all | bit),
                )
            }
            // An inspector only looks on, and the shader's results do not depend on what it is shown.
            (Op::FunctionCall, &[callee, ..]) if shader.name(callee).starts_with("fieldInspect_") => Some(0),
            (Op::FunctionCall, &[callee, ref arguments @ ..]) => {
                let parameters =
                    arguments.iter().zip(shader.parameters(callee)).filter(|&(&argument, _)| argument == id);
                Some(parameters.fold(0, |all, (_, parameter)| all | self.numbers(shader, parameter)))
            }
            _ => None,
        }
    }
}
