//! Moves bindings onto the layout of a reloaded shader.

use field_core::{Error, Result};

use super::{Bindings, Closure, Resolved};

use crate::interface::{CELL, MemberPlace};
use crate::target::{Resource, Target};
use crate::types::Type;
use crate::value::Value;

/// Bindings whose members an edit removed. They wait, because the next edit may well put the members back.
#[derive(Default)]
pub(super) struct Parked {
    values: Vec<LeafValue>,
    closures: Vec<Closure>,
}

/// New bindings that have all but the closures of the old ones.
pub struct PlannedMove {
    next: Bindings,
    parked: Parked,
    /// Where each closure goes, the parked ones last.
    moves: Vec<Option<ClosurePlace>>,
}

struct ClosurePlace {
    ty: Type,
    range: std::ops::Range<usize>,
    block: Option<usize>,
}

/// The value of one leaf, free of its place.
#[derive(Clone)]
struct LeafValue {
    path: String,
    ty: Type,
    bytes: Vec<u8>,
    resource: Option<Resource>,
}

impl Value for LeafValue {
    fn write(&self, to: Target<'_>) -> Result<()> {
        if let Some(resource) = &self.resource {
            return resource.write(to);
        }
        match self.ty {
            _ if !self.ty.same_shape(to.ty()) => Err(to.mismatch(&self.ty)),
            Type::Scalar(scalar) | Type::Vector { scalar, .. } => to.numbers(scalar, &self.bytes, "a value"),
            Type::Matrix { scalar, columns, rows, stride, row_major } => {
                let size = scalar.size();
                let (across, down) = if row_major { (size, stride) } else { (stride, size) };
                to.elements((0..columns).map(|column| {
                    let at = |row| &self.bytes[(column * across + row * down) as usize..][..size as usize];
                    let (ty, bytes) =
                        (Type::Vector { scalar, len: rows }, (0..rows).flat_map(at).copied().collect());
                    LeafValue { path: String::new(), ty, bytes, resource: None }
                }))
            }
            _ => Err(to.mismatch("nothing")),
        }
    }
}

impl Bindings {
    /// Moves every binding onto `next`, the bindings of a reloaded shader, by name, and becomes it.
    ///
    /// It is all or nothing. If a member's type or a buffer's stride no longer fits, or if these bindings are
    /// complete and the new ones would not be, this fails and nothing has changed. What `next` already has bound
    /// is kept, which is how to supply a new member. A binding whose member is gone comes back if the member does.
    pub fn move_onto(&mut self, next: Self) -> Result<()> {
        self.move_onto_if(next, |_| Ok(()))
    }

    /// As [`move_onto`](Self::move_onto), but `check` can still refuse. It sees the moved values, and for each
    /// closure the buffers that it gave last.
    pub fn move_onto_if(
        &mut self,
        next: Self,
        check: impl FnOnce(&Resolved<'_>) -> Result<()>,
    ) -> Result<()> {
        let planned = self.plan_move(next, check)?;
        self.finish_move(planned);
        Ok(())
    }

    /// The part of [`move_onto_if`](Self::move_onto_if) that can fail, for moves that must all succeed or none.
    #[doc(hidden)]
    pub fn plan_move(
        &self,
        mut next: Self,
        check: impl FnOnce(&Resolved<'_>) -> Result<()>,
    ) -> Result<PlannedMove> {
        let mut parked = Parked::default();
        let mut moves = Vec::new();
        let closures =
            self.closures.iter().map(|c| (c, true)).chain(self.parked.closures.iter().map(|c| (c, false)));
        for (closure, live) in closures {
            let Some(place) = next.vacancy(&closure.path) else {
                moves.push(None);
                continue;
            };
            let (ty, range, block) = (place.ty.clone(), place.range(), next.interface.index_of_block(place));
            // A buffer for a whole block is judged by its size, as it is carried over.
            let gave_buffer = live
                && closure
                    .block
                    .is_some_and(|it| self.store.resources[self.interface.uniforms[it].cell].is_some());
            match if gave_buffer { Ok(()) } else { check_closure(closure, &ty) } {
                Ok(()) => {
                    next.claim(&range);
                    if live {
                        self.carry_resources(closure, &mut next)?;
                    }
                    moves.push(Some(ClosurePlace { ty, range, block }));
                }
                Err(error) if live => return Err(error),
                Err(_) => moves.push(None),
            }
        }
        let values = self
            .saved_values()
            .map(|v| (v, true))
            .chain(self.parked.values.iter().map(|v| (v.clone(), false)));
        for (value, live) in values {
            if next.interface.locate(&value.path).is_err() {
                parked.values.push(value);
            } else if next.vacancy(&value.path).is_some() {
                match next.bind_value(&value.path, &value) {
                    Err(error) if live => return Err(error),
                    Err(_) => parked.values.push(value),
                    Ok(()) => {}
                }
            }
        }
        if self.unbound == 0 {
            next.check_complete()?;
        }
        check(&next.resolved())?;
        Ok(PlannedMove { next, parked, moves })
    }

    /// These bindings have not changed since they planned the move.
    #[doc(hidden)]
    pub fn finish_move(&mut self, PlannedMove { mut next, mut parked, moves }: PlannedMove) {
        for (closure, to) in self.closures.drain(..).chain(self.parked.closures.drain(..)).zip(moves) {
            match to {
                Some(ClosurePlace { ty, range, block }) => {
                    next.closures.push(Closure { ty, range, block, ..closure })
                }
                None if next.interface.locate(&closure.path).is_err() => parked.closures.push(closure),
                None => {}
            }
        }
        if next.interface.slots.is_empty() {
            next.interface.slots = std::mem::take(&mut self.interface.slots);
        }
        *self = Self { parked, ..next };
    }

    /// Writes the buffers and images that a closure gave last to their new places, as it is likely to give them again.
    fn carry_resources(&self, closure: &Closure, next: &mut Self) -> Result<()> {
        let leaves = &self.leaves[self.leaves_in(&closure.range)];
        // A storage block has several names, and only the closure's is sure to be left.
        let of_leaves = leaves.iter().filter(|leaf| leaf.can_hold_resource());
        let of_leaves = of_leaves
            .map(|leaf| (if leaf.ty == closure.ty { &closure.path } else { &leaf.path }, leaf.offset / CELL));
        let of_block = closure.block.map(|index| (&closure.path, self.interface.uniforms[index].cell));
        for (path, cell) in of_leaves.chain(of_block) {
            if let (Some(resource), Ok(place)) = (&self.store.resources[cell], next.interface.locate(path)) {
                resource.write(Target::new(&mut next.store, path, place))?;
            }
        }
        Ok(())
    }

    /// Where a path leads, if it leads somewhere that has nothing bound.
    fn vacancy(&self, path: &str) -> Option<MemberPlace<'_>> {
        let place = self.interface.locate(path).ok()?;
        self.leaves[self.leaves_in(&place.range())].iter().all(|leaf| !leaf.bound).then_some(place)
    }

    fn saved_values(&self) -> impl Iterator<Item = LeafValue> {
        let is_value = |offset| !self.closures.iter().any(|closure| closure.range.contains(&offset));
        let is_hidden =
            |offset| self.blocks_with_buffers().any(|block| block.place().range().contains(&offset));
        let leaves = self
            .leaves
            .iter()
            .filter(move |leaf| leaf.bound && is_value(leaf.offset) && !is_hidden(leaf.offset));
        let values = leaves.map(|leaf| LeafValue {
            path: leaf.path.clone(),
            ty: leaf.ty.clone(),
            bytes: self.store.bytes[leaf.offset..][..leaf.ty.extent() as usize].to_vec(),
            resource: self.store.resources[leaf.offset / CELL].clone().filter(|_| leaf.can_hold_resource()),
        });
        let blocks =
            self.blocks_with_buffers().filter(move |block| is_value(block.cell * CELL)).map(|block| {
                LeafValue {
                    path: block.whole.name.clone(),
                    ty: block.as_buffer.clone(),
                    bytes: Vec::new(),
                    resource: self.store.resources[block.cell].clone(),
                }
            });
        values.chain(blocks)
    }
}

/// A closure cannot be asked ahead of its dispatch, so the new member must take all that the old one took.
fn check_closure(closure: &Closure, new: &Type) -> Result<()> {
    let Closure { path, ty: old, .. } = closure;
    let why = if !old.same_shape(new) {
        let changed = if old.to_string() == new.to_string() { ", with other members" } else { "" };
        Some(format!("it was {old} and is now {new}{changed}"))
    } else {
        buffer_change(old, new)
    };
    why.map_or(Ok(()), |why| {
        Err(Error::Binding(format!("the closure bound to `{path}` no longer fits: {why}")))
    })
}

fn buffer_change(old: &Type, new: &Type) -> Option<String> {
    match (old, new) {
        (Type::Array { element: old, .. }, Type::Array { element: new, .. }) => buffer_change(old, new),
        (Type::Struct(old), Type::Struct(new)) => {
            old.members.iter().find_map(|member| buffer_change(&member.ty, &new.member(&member.name)?.ty))
        }
        (Type::Reference { layout: Some(old), .. }, Type::Reference { layout: Some(new), .. }) => {
            let [before, after] = [old, new].map(|layout| layout.array().map_or(0, |array| array.stride));
            if before != after {
                Some(format!("the stride of `{}` was {before} bytes and is now {after}", new.name))
            } else if new.fixed_size > old.fixed_size {
                Some(format!(
                    "`{}` needed {} bytes and now needs {}",
                    new.name, old.fixed_size, new.fixed_size
                ))
            } else {
                None
            }
        }
        _ => None,
    }
}
