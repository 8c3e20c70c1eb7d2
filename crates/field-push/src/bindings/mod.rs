//! Values and closures bound to a pipeline's members by name.

mod reload;

pub use reload::PlannedMove;

use std::fmt;
use std::ops::Range;

use ash::vk;
use field_core::{Error, Result};

use crate::buffer::BufferRef;
use crate::interface::{Interface, MemberPlace, list, too_large};
use crate::reflect::{Reflection, StorageBlock};
use crate::target::{Store, Target};
use crate::types::{Member, Type};
use crate::value::Value;

/// A part that is bound whole or not at all: a number, a vector, a matrix or a buffer.
struct Leaf {
    path: String,
    ty: Type,
    offset: usize,
    bound: bool,
}

type Ask = Box<dyn FnMut(u64, Target<'_>) -> Result<()> + Send>;

struct Closure {
    path: String,
    ty: Type,
    range: Range<usize>,
    ask: Ask,
}

/// What is bound to each push member and storage block of a pipeline. It needs no device.
///
/// A name is a member (`dt`), a path into one (`k.gain`, `gains[1]`), or a storage block's instance name. It may
/// start with the push block's instance name (`pc.dt`). A call that fails changes nothing.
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
    /// Merges the stages of one pipeline by name. Members or storage blocks that disagree are an error.
    pub fn new<'a>(stages: impl IntoIterator<Item = &'a Reflection>) -> Result<Self> {
        let interface = Interface::new(stages)?;
        let mut leaves = Vec::new();
        for member in &interface.push {
            collect_leaves(interface.path_of(member), &member.ty, member.offset as usize, &mut leaves);
        }
        for member in &interface.descriptors {
            collect_leaves(member.name.clone(), &member.ty, member.offset as usize, &mut leaves);
        }
        leaves.sort_by_key(|leaf| leaf.offset);
        let push_size = interface.push_size as usize;
        let cells = push_size.div_ceil(8) + interface.descriptors.len();
        let store = Store { bytes: vec![0; cells * 8], buffers: vec![None; cells], push_size };
        let (unbound, scratch) = (leaves.len(), store.clone());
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

    /// Binds a value, replacing what was there. A buffer is kept alive while it is bound. It does not allocate.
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
        let (ty, range) = (place.ty.clone(), place.range());
        refuse_part_of_closure(&self.closures, name, &range)?;
        self.claim(&range);
        let ask = Box::new(move |step, to: Target<'_>| closure(step).write(to));
        self.closures.push(Closure { path: name.to_owned(), ty, range, ask });
        Ok(self)
    }

    /// Names the shader's slots, so that binding one by mistake says where slots are set.
    pub fn set_slot_names(&mut self, names: impl IntoIterator<Item = impl Into<String>>) {
        self.interface.slots = names.into_iter().map(Into::into).collect();
    }

    /// The type that a name or a path leads to. A storage block is a [`Type::Reference`].
    pub fn type_of(&self, name: &str) -> Result<&Type> {
        Ok(self.interface.locate(name)?.ty)
    }

    /// The push member or storage block that a name or a path starts in, as [`Reflection::access`] knows it.
    pub fn root_of(&self, name: &str) -> Result<&str> {
        Ok(self.interface.root(name)?.0.name())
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

    /// Fails, naming them, if any members or storage blocks are unbound.
    #[inline]
    pub fn check_complete(&self) -> Result<()> {
        if self.unbound == 0 { Ok(()) } else { Err(self.incomplete()) }
    }

    /// Asks each closure, and gives what to record for one dispatch. It does not allocate.
    ///
    /// A buffer that a closure returns is kept alive until the next call.
    pub fn resolve(&mut self, step: u64) -> Result<Resolved<'_>> {
        self.check_complete()?;
        for Closure { path, ty, range, ask } in &mut self.closures {
            ask(step, Target::new(&mut self.store, path, ty, range.start))?;
        }
        Ok(Resolved { store: &self.store, storage: &self.interface.storage })
    }

    fn bind_value(&mut self, name: &str, value: &dyn Value) -> Result<()> {
        let place @ MemberPlace { ty, offset } = self.interface.locate(name)?;
        let range = place.range();
        refuse_part_of_closure(&self.closures, name, &range)?;
        self.scratch.bytes[range.clone()].fill(0);
        let written = value.write(Target::new(&mut self.scratch, name, ty, offset));
        if written.is_ok() {
            self.claim(&range);
            self.store.bytes[range.clone()].copy_from_slice(&self.scratch.bytes[range.clone()]);
        }
        for cell in range.start / 8..range.end / 8 {
            if let Some(buffer) = self.scratch.buffers[cell].take().filter(|_| written.is_ok()) {
                self.store.buffers[cell] = Some(buffer);
            }
        }
        written
    }

    /// Marks these bytes as bound, and lets go of the closures and buffers that had them.
    fn claim(&mut self, range: &Range<usize>) {
        self.closures.retain(|closure| !range.contains(&closure.range.start));
        let leaves = self.leaves_in(range);
        for leaf in &mut self.leaves[leaves] {
            self.unbound -= usize::from(!std::mem::replace(&mut leaf.bound, true));
            if leaf.can_hold_buffer() {
                self.store.buffers[leaf.offset / 8] = None;
            }
        }
    }

    fn leaves_in(&self, range: &Range<usize>) -> Range<usize> {
        let before = |offset| self.leaves.partition_point(|leaf| leaf.offset < offset);
        before(range.start)..before(range.end)
    }

    #[cold]
    fn incomplete(&self) -> Error {
        let push = self.interface.push.iter().map(|member| (self.interface.path_of(member), member));
        let storage = self.interface.descriptors.iter().map(|member| (member.name.clone(), member));
        let mut missing = Vec::new();
        for (path, Member { ty, offset, .. }) in push.chain(storage) {
            let leaves = &self.leaves[self.leaves_in(&MemberPlace { ty, offset: *offset as usize }.range())];
            if leaves.iter().any(|leaf| leaf.bound) {
                let unbound = leaves.iter().filter(|leaf| !leaf.bound);
                missing.extend(unbound.map(|leaf| format!("{} {}", leaf.ty, leaf.path)));
            } else {
                missing.push(format!("{ty} {path}"));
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
    fn can_hold_buffer(&self) -> bool {
        self.ty.extent() >= 8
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
        _ => leaves.push(Leaf { path, ty: ty.clone(), offset, bound: false }),
    }
}

/// The closure would overwrite the part at every dispatch.
fn refuse_part_of_closure(closures: &[Closure], name: &str, part: &Range<usize>) -> Result<()> {
    let encloses = |whole: &Range<usize>| whole != part && whole.start <= part.start && part.end <= whole.end;
    match closures.iter().find(|closure| encloses(&closure.range)) {
        Some(Closure { path, .. }) => Err(Error::Binding(format!(
            "cannot bind `{name}`: a closure gives the whole of `{path}`; bind `{path}` to a value first"
        ))),
        None => Ok(()),
    }
}

/// What one dispatch or draw must record.
#[derive(Clone, Copy, Debug)]
pub struct Resolved<'a> {
    store: &'a Store,
    storage: &'a [StorageBlock],
}

impl<'a> Resolved<'a> {
    /// The bytes for `vkCmdPushConstants`, from offset 0. They are empty if there is no push block.
    #[inline]
    pub fn push_bytes(&self) -> &'a [u8] {
        &self.store.bytes[..self.store.push_size]
    }

    /// Each storage block with its buffer, by set and then by binding.
    #[inline]
    pub fn storage(&self) -> impl Iterator<Item = (&'a StorageBlock, &'a BufferRef)> + use<'a> {
        let buffers = &self.store.buffers[self.store.push_size.div_ceil(8)..];
        self.storage.iter().zip(buffers).filter_map(|(block, buffer)| Some((block, buffer.as_ref()?)))
    }
}
