//! Spells what a pointer leads to as the source does, such as `bodies[i].velocity.x`.

use field_spirv::analysis::TypeNode;
use field_spirv::{Id, Op};

use super::Shader;
use crate::kind::LANES;

/// An index that is more intricate is left out.
const DEEPEST_INDEX: u32 = 3;
const DEEPEST_PATH: u32 = 32;

impl Shader<'_> {
    /// The name of a variable, a member or an element. It is empty if the compiler has given none.
    pub(super) fn spell(&self, pointer: Id) -> String {
        self.spell_within(pointer, DEEPEST_PATH, DEEPEST_INDEX)
    }

    fn spell_within(&self, id: Id, path_depth: u32, index_depth: u32) -> String {
        let inner = |base| path_depth.checked_sub(1).map(|depth| self.spell_within(base, depth, index_depth));
        match self.definition(id) {
            Some((Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..])) => {
                let (mut name, mut ty) = (inner(base).unwrap_or_default(), self.pointee(base).map(|it| it.1));
                for &index in indices {
                    let dynamic = || self.spell_index(index, index_depth).unwrap_or_else(|| "…".into());
                    ty = ty.and_then(|ty| self.step_into(ty, self.literal(index), dynamic, &mut name));
                }
                name
            }
            Some((Op::CompositeExtract, &[whole, ref indices @ ..])) if self.name(id).is_empty() => {
                let (mut name, mut ty) = (inner(whole).unwrap_or_default(), Some(self.type_of(whole)));
                for &index in indices.iter().filter(|_| !name.is_empty()).collect::<Vec<_>>() {
                    ty = ty.and_then(|ty| self.step_into(ty, Some(index), String::new, &mut name));
                }
                name
            }
            Some((Op::Load | Op::CopyObject, &[from, ..])) if self.name(id).is_empty() => {
                inner(from).unwrap_or_default()
            }
            _ => self.name(id).to_owned(),
        }
    }

    /// Adds one step to a name, and returns the type that it leads to.
    pub(super) fn step_into(
        &self,
        ty: Id,
        index: Option<u32>,
        dynamic: impl FnOnce() -> String,
        name: &mut String,
    ) -> Option<Id> {
        match (self.types.get(ty)?, index) {
            (TypeNode::Struct { members }, Some(index)) => {
                // A block may have no name, and WGSL's wrapper around an array has none for its member.
                let member = self.parsed.name((ty, Some(index)));
                name.extend([if name.is_empty() || member.is_empty() { "" } else { "." }, member]);
                members.get(index as usize).copied()
            }
            (&TypeNode::Vector { component, .. }, Some(lane)) => {
                name.extend([".", LANES.get(lane as usize)?]);
                Some(component)
            }
            (
                &(TypeNode::Vector { component: part, .. }
                | TypeNode::Matrix { column: part, .. }
                | TypeNode::Array { element: part, .. }
                | TypeNode::RuntimeArray { element: part }),
                _,
            ) => {
                *name += &format!("[{}]", index.map_or_else(dynamic, |index| index.to_string()));
                Some(part)
            }
            _ => None,
        }
    }

    fn spell_index(&self, index: Id, depth: u32) -> Option<String> {
        let depth = depth.checked_sub(1)?;
        if let Some(number) = self.literal(index) {
            let is_signed =
                matches!(self.types.get(self.type_of(index)), Some(TypeNode::Int { signed: true, .. }));
            return Some(if is_signed { number.cast_signed().to_string() } else { number.to_string() });
        }
        let is_sum = |id| matches!(self.definition(id), Some((Op::IAdd | Op::ISub, _)));
        let tight =
            |id| self.spell_index(id, depth).map(|text| if is_sum(id) { format!("({text})") } else { text });
        match self.definition(index)? {
            _ if !self.name(index).is_empty() => Some(self.name(index).to_owned()),
            (Op::Bitcast | Op::UConvert | Op::SConvert, &[value]) if !is_sum(value) => {
                self.spell_index(value, depth + 1)
            }
            (Op::IAdd, &[a, b]) => Some(format!("{} + {}", self.spell_index(a, depth)?, tight(b)?)),
            (Op::ISub, &[a, b]) => Some(format!("{} - {}", self.spell_index(a, depth)?, tight(b)?)),
            (Op::IMul, &[a, b]) => Some(format!("{} * {}", tight(a)?, tight(b)?)),
            _ => Some(self.spell_within(index, DEEPEST_PATH, depth)).filter(|name| !name.is_empty()),
        }
    }
}
