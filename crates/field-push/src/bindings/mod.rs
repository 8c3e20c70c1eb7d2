//! Values and closures bound to a pipeline's members by name.

mod reload;
mod resolved;

pub use reload::PlannedMove;
pub use resolved::{Given, Resolved};

use std::fmt;
use std::ops::Range;

use ash::vk;
use field_core::{Error, Result};

use crate::interface::{CELL, DescriptorSlot, Interface, MemberPlace, UniformPlace, list, too_large};
use crate::reflect::{Reflection, StorageBlock};
use crate::target::{Store, Target};
use crate::types::{Member, Type};
use crate::value::Value;

/// A part that is bound whole or not at all: a number, a vector, a matrix, a buffer, an image or a sampler.
struct Leaf {
    path: String,
    ty: Type,
    offset: usize,
    bound: bool,
    /// It is not if the shader never reads it, or gives it a default.
    is_needed: bool,
}

type Ask = Box<dyn FnMut(u64, Target<'_>) -> Result<()> + Send>;

struct Closure {
    path: String,
    ty: Type,
    range: Range<usize>,
    /// The index of the uniform block that it gives all of.
    block: Option<usize>,
    ask: Ask,
}

/// What is bound to each member, block and image of a pipeline. It needs no device.
///
/// A name is a member (`dt`), a path into one (`k.gain`, `gains[1]`), or the name of a block or an image. A member's may
/// start with its block's instance name (`pc.dt`). A call that fails changes nothing.
pub struct Bindings {
    interface: Interface,
    /// Sorted by offset, so that the leaves of any member are adjacent.
    leaves: Vec<Leaf>,
    unbound: usize,
    closures: Vec<Closure>,
    store: Store,
    /// A value is tried here first, so that one that fails half way leaves `store` as it was.
    scratch: Store,
    parked: reload::Parked,
}

impl Bindings {
    /// Merges the stages of one pipeline by name. Members or storage blocks that disagree are an error. Any other
    /// descriptors are left to you.
    pub fn new<'a>(stages: impl IntoIterator<Item = &'a Reflection>) -> Result<Self> {
        Self::of(Interface::new(&Vec::from_iter(stages), false)?)
    }

    /// As [`new`](Self::new), but uniform blocks, images and samplers are bound too. A descriptor or a uniform that the
    /// code never mentions may be left unbound.
    pub fn with_all_descriptors<'a>(stages: impl IntoIterator<Item = &'a Reflection>) -> Result<Self> {
        Self::of(Interface::new(&Vec::from_iter(stages), true)?)
    }

    fn of(interface: Interface) -> Result<Self> {
        let mut leaves = Vec::new();
        for (path, member, is_needed) in interface.members() {
            let first = leaves.len();
            collect_leaves(path, &member.ty, member.offset as usize, &mut leaves);
            leaves[first..].iter_mut().for_each(|leaf| leaf.is_needed = is_needed);
        }
        leaves.sort_by_key(|leaf| leaf.offset);

        let first_cell = (interface.push_size as usize).next_multiple_of(CELL);
        let mut store = Store {
            bytes: vec![0; interface.size],
            resources: vec![None; interface.size / CELL],
            storage: first_cell..first_cell + CELL * interface.storage.len(),
        };
        for uniform in interface.uniforms.iter().flat_map(|block| &block.members) {
            let default = uniform.default.as_deref().unwrap_or_default();
            store.bytes[uniform.member.offset as usize..][..default.len()].copy_from_slice(default);
        }
        let (unbound, scratch) = (leaves.iter().filter(|leaf| leaf.is_needed).count(), store.clone());
        Ok(Self {
            interface,
            leaves,
            unbound,
            closures: Vec::new(),
            store,
            scratch,
            parked: Default::default(),
        })
    }

    /// Binds a value, replacing what was there. A buffer or an image is kept alive while it is bound. It does not allocate.
    pub fn bind(&mut self, name: &str, value: impl Value) -> Result<&mut Self> {
        self.bind_value(name, &value)?;
        Ok(self)
    }

    /// Binds a closure, which [`resolve`](Self::resolve) asks once with the step, and never at any other time.
    /// So the name is checked now, and the type of the answer then.
    pub fn bind_with<V: Value>(
        &mut self,
        name: &str,
        mut closure: impl FnMut(u64) -> V + Send + 'static,
    ) -> Result<&mut Self> {
        let place = self.interface.locate(name)?;
        let (ty, range, block) = (place.ty.clone(), place.range(), self.interface.index_of_block(place));
        self.refuse_part_of_whole(name, &range)?;
        self.claim(&range);
        let ask = Box::new(move |step, to: Target<'_>| closure(step).write(to));
        self.closures.push(Closure { path: name.to_owned(), ty, range, block, ask });
        Ok(self)
    }

    /// Names the shader's slots, so that binding one by mistake says where slots are set.
    #[doc(hidden)]
    pub fn set_slot_names(&mut self, names: impl IntoIterator<Item = impl Into<String>>) {
        self.interface.slots = names.into_iter().map(Into::into).collect();
    }

    /// The type that a name or a path leads to. A storage block is a [`Type::Reference`].
    pub fn type_of(&self, name: &str) -> Result<&Type> {
        Ok(self.interface.locate(name)?.ty)
    }

    /// The push member, block or image that a name or a path starts in, as [`Reflection::access`] knows it.
    #[doc(hidden)]
    pub fn root_of(&self, name: &str) -> Result<&str> {
        Ok(self.interface.root(name)?.name)
    }

    /// Whether a name stands for all of a uniform block.
    #[doc(hidden)]
    pub fn is_uniform_block(&self, name: &str) -> bool {
        self.interface.locate(name).is_ok_and(|place| place.block.is_some())
    }

    /// The path and the type of each member, block and image that must still be bound, in whole or in part.
    pub fn unbound(&self) -> impl Iterator<Item = (String, &Type)> {
        let is_missing = |member| {
            self.leaves[self.leaves_in(&MemberPlace::of(member).range())].iter().any(Leaf::is_missing)
        };
        self.interface
            .members()
            .filter(move |&(_, member, _)| is_missing(member))
            .map(|(path, member, _)| (path, &member.ty))
    }

    /// The descriptors for the pipeline layout, by set and then by binding.
    pub fn descriptors(&self) -> &[DescriptorSlot] {
        &self.interface.used
    }

    /// The members of the merged push block.
    pub fn push_members(&self) -> &[Member] {
        &self.interface.push
    }

    /// The one range for the pipeline layout, from offset 0, or `None` if no stage has a push block.
    pub fn push_range(&self) -> Option<vk::PushConstantRange> {
        let Interface { push_size: size, push_stages: stage_flags, .. } = self.interface;
        (size > 0).then_some(vk::PushConstantRange { stage_flags, offset: 0, size })
    }

    /// The merged storage blocks, by set and then by binding.
    pub fn storage_blocks(&self) -> &[StorageBlock] {
        &self.interface.storage
    }

    /// Fails if the push block is larger than a device's `maxPushConstantsSize`.
    pub fn check_push_limit(&self, limit: u32) -> Result<()> {
        let size = self.interface.push_size;
        if size > limit { Err(too_large(size, "the device takes", limit)) } else { Ok(()) }
    }

    /// Fails, naming them, if any members, blocks or images are unbound, or if a sampler does not fit its texture.
    #[inline]
    pub fn check_complete(&self) -> Result<()> {
        if self.unbound == 0 { self.resolved().check_samplings() } else { Err(self.incomplete()) }
    }

    /// Asks each closure, and gives what to record for one dispatch. It does not allocate.
    ///
    /// A buffer that a closure returns is kept alive until the next call.
    pub fn resolve(&mut self, step: u64) -> Result<Resolved<'_>> {
        if self.unbound > 0 {
            return Err(self.incomplete());
        }
        for Closure { path, ty, range, block, ask } in &mut self.closures {
            let block = block.map(|index| &self.interface.uniforms[index]);
            // It may have given a buffer last time, and give a value now.
            block.into_iter().for_each(|block| self.store.resources[block.cell] = None);
            ask(step, Target::new(&mut self.store, path, MemberPlace { ty, offset: range.start, block }))?;
        }
        for (from, to) in &self.interface.mirrors {
            self.store.bytes.copy_within(from.clone(), *to);
        }
        self.resolved().check_samplings().map(|()| self.resolved())
    }

    fn resolved(&self) -> Resolved<'_> {
        Resolved { store: &self.store, interface: &self.interface }
    }

    fn bind_value(&mut self, name: &str, value: &dyn Value) -> Result<()> {
        let place = self.interface.locate(name)?;
        let range = place.range();
        self.refuse_part_of_whole(name, &range)?;
        self.scratch.bytes[range.clone()].fill(0);
        let written = value.write(Target::new(&mut self.scratch, name, place));
        if written.is_ok() {
            self.claim(&range);
            self.store.bytes[range.clone()].copy_from_slice(&self.scratch.bytes[range.clone()]);
        }
        for cell in range.start / CELL..range.end / CELL {
            if let Some(resource) = self.scratch.resources[cell].take().filter(|_| written.is_ok()) {
                self.store.resources[cell] = Some(resource);
            }
        }
        written
    }

    /// Marks these bytes as bound, and lets go of the closures and buffers that had them.
    fn claim(&mut self, range: &Range<usize>) {
        self.closures.retain(|closure| !range.contains(&closure.range.start));
        let leaves = self.leaves_in(range);
        for leaf in &mut self.leaves[leaves] {
            self.unbound -= usize::from(leaf.is_missing());
            leaf.bound = true;
            if leaf.can_hold_resource() {
                self.store.resources[leaf.offset / CELL] = None;
            }
        }
        for block in self.interface.uniforms.iter().filter(|block| range.contains(&(block.cell * CELL))) {
            self.store.resources[block.cell] = None;
        }
    }

    /// A closure would overwrite the part at every dispatch, and a buffer would hide it.
    fn refuse_part_of_whole(&self, name: &str, part: &Range<usize>) -> Result<()> {
        let encloses =
            |whole: &Range<usize>| whole != part && whole.start <= part.start && part.end <= whole.end;
        let closure =
            self.closures.iter().find(|closure| encloses(&closure.range)).map(|it| ("closure", &it.path));
        let buffer = || {
            self.blocks_with_buffers()
                .find(|it| encloses(&it.place().range()))
                .map(|it| ("buffer", &it.whole.name))
        };
        closure.or_else(buffer).map_or(Ok(()), |(giver, path)| {
            Err(Error::Binding(format!(
                "cannot bind `{name}`: a {giver} gives the whole of `{path}`; bind `{path}` to a value first"
            )))
        })
    }

    fn blocks_with_buffers(&self) -> impl Iterator<Item = &UniformPlace> {
        self.interface.uniforms.iter().filter(|block| self.store.resources[block.cell].is_some())
    }

    fn leaves_in(&self, range: &Range<usize>) -> Range<usize> {
        let before = |offset| self.leaves.partition_point(|leaf| leaf.offset < offset);
        before(range.start)..before(range.end)
    }

    #[cold]
    fn incomplete(&self) -> Error {
        let mut missing = Vec::new();
        for (path, member, _) in self.interface.members().filter(|&(.., is_needed)| is_needed) {
            let leaves = &self.leaves[self.leaves_in(&MemberPlace::of(member).range())];
            if leaves.iter().any(|leaf| leaf.bound) {
                let unbound = leaves.iter().filter(|leaf| !leaf.bound);
                missing.extend(unbound.map(|leaf| format!("{} {}", leaf.ty, leaf.path)));
            } else if matches!(&member.ty, Type::Reference { name, .. } if **name == *path) {
                // A block without an instance name goes by its own.
                missing.push(member.ty.to_string());
            } else {
                missing.push(format!("{} {path}", member.ty));
            }
        }
        let verb = if missing.len() == 1 { "is" } else { "are" };
        Error::Binding(format!("{} {verb} not bound", list(missing.iter().map(String::as_str))))
    }
}

impl fmt::Debug for Bindings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = |leaf: &Leaf| if leaf.bound { "bound" } else { "unbound" };
        f.debug_map().entries(self.leaves.iter().map(|leaf| (&leaf.path, state(leaf)))).finish()
    }
}

impl Leaf {
    /// A smaller leaf may share its cell with a neighbour's address.
    fn can_hold_resource(&self) -> bool {
        self.ty.extent() as usize >= CELL
    }

    fn is_missing(&self) -> bool {
        self.is_needed && !self.bound
    }
}

fn collect_leaves(path: String, ty: &Type, offset: usize, leaves: &mut Vec<Leaf>) {
    match ty {
        Type::Array { element, len, stride } => (0..*len).for_each(|index| {
            collect_leaves(format!("{path}[{index}]"), element, offset + (index * stride) as usize, leaves);
        }),
        Type::Struct(fields) => fields.members.iter().for_each(|member| {
            collect_leaves(
                format!("{path}.{}", member.name),
                &member.ty,
                offset + member.offset as usize,
                leaves,
            );
        }),
        _ => leaves.push(Leaf { path, ty: ty.clone(), offset, bound: false, is_needed: true }),
    }
}
