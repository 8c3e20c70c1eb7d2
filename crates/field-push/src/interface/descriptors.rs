//! Merges the descriptors of a pipeline's stages, and gives each its place in the [`Store`](crate::target::Store).

use std::ops::Range;
use std::sync::Arc;

use field_core::{Error, Result};

use super::{CELL, Interface, MemberPlace, find};
use crate::reflect::{BindingKind, Descriptor, Reflection, StorageBlock, UniformBlock};
use crate::types::{Member, Type};

/// A descriptor that a pipeline uses, and that [`Bindings`](crate::Bindings) fills.
#[derive(Clone, Debug)]
pub struct DescriptorSlot {
    name: String,
    kind: BindingKind,
    set: u32,
    binding: u32,
    pub(crate) is_written: bool,
    /// The index of what is bound to it, in the store.
    pub(crate) cell: usize,
    /// Where a uniform block's members are. It is empty for the other kinds.
    pub(crate) bytes: Range<usize>,
}

impl DescriptorSlot {
    /// The name that it is bound by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it takes.
    pub fn kind(&self) -> BindingKind {
        self.kind
    }

    /// The descriptor set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The binding within the set.
    pub fn binding(&self) -> u32 {
        self.binding
    }

    /// Whether a stage may write to it.
    pub fn is_written(&self) -> bool {
        self.is_written
    }

    /// The size of a uniform block, and 0 for any other kind.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

/// A uniform block in the store: its members, and then the cell for a buffer that stands for them all.
#[derive(Debug)]
pub(crate) struct UniformPlace {
    pub(crate) block: UniformBlock,
    /// All of it as one value.
    pub(crate) whole: Member,
    /// What a buffer that is bound to it must fit.
    pub(crate) as_buffer: Type,
    /// With their offsets in the store. Loose uniforms that an earlier stage has too are left out.
    pub(crate) members: Vec<UniformMember>,
    pub(crate) cell: usize,
}

impl UniformPlace {
    pub(crate) fn place(&self) -> MemberPlace<'_> {
        MemberPlace { block: Some(self), ..MemberPlace::of(&self.whole) }
    }
}

#[derive(Debug)]
pub(crate) struct UniformMember {
    pub(crate) member: Member,
    pub(crate) is_read: bool,
    pub(crate) default: Option<Vec<u8>>,
}

impl Interface {
    /// Without `binds_all`, there are only storage blocks, and each must be bound.
    pub(super) fn add_descriptors(&mut self, stages: &[&Reflection], binds_all: bool) -> Result<()> {
        stages
            .iter()
            .flat_map(|stage| stage.storage_blocks())
            .try_for_each(|block| self.add_storage(block))?;
        self.storage.sort_by_key(|block| (block.set(), block.binding()));
        self.size = (self.push_size as usize).next_multiple_of(CELL);
        for block in self.storage.clone() {
            let ty = Type::Reference { name: block.layout.name.clone(), layout: Some(block.layout.clone()) };
            let place = (block.set(), block.binding());
            self.add_cell(block.name(), BindingKind::StorageBlock, place, ty, block.is_used || !binds_all)?;
        }
        if binds_all {
            for (descriptor, ty) in merged_images(stages)? {
                let place = (descriptor.set(), descriptor.binding());
                self.add_cell(descriptor.name(), descriptor.kind(), place, ty, descriptor.is_used)?;
            }
            merged_uniforms(stages)?.into_iter().try_for_each(|block| self.add_uniforms(block, stages))?;
            let cell = |name: &str| Some(find(&self.descriptors, name)?.offset as usize / CELL);
            let joins = stages.iter().flat_map(|stage| stage.samplings());
            self.samplings =
                joins.filter_map(|(texture, sampler)| cell(texture).zip(cell(sampler))).collect();
        }

        self.used.sort_by_key(|slot| (slot.set, slot.binding));
        for slot in &mut self.used {
            slot.is_written = stages.iter().any(|stage| stage.access(&slot.name).writes);
        }
        match self.used.array_windows().find(|[a, b]| (a.set, a.binding) == (b.set, b.binding)) {
            Some([a, b]) => Err(Error::Binding(format!(
                "{} `{}` and {} `{}` are both at set {}, binding {}",
                a.kind, a.name, b.kind, b.name, a.set, a.binding
            ))),
            None => Ok(()),
        }
    }

    fn add_storage(&mut self, new: &StorageBlock) -> Result<()> {
        let at = |block: &StorageBlock| (block.set(), block.binding());
        match self.storage.iter_mut().find(|old| old.name() == new.name() || at(old) == at(new)) {
            None => self.storage.push(new.clone()),
            Some(old) if (old.name(), at(old), &old.layout) == (new.name(), at(new), &new.layout) => {
                old.is_used |= new.is_used;
            }
            Some(old) => {
                return Err(conflict(BindingKind::StorageBlock, [&*old, new].map(|it| (it.name(), at(it)))));
            }
        }
        Ok(())
    }

    fn add_cell(
        &mut self,
        name: &str,
        kind: BindingKind,
        (set, binding): (u32, u32),
        ty: Type,
        is_used: bool,
    ) -> Result<()> {
        if self.instance_names.is_empty() && find(&self.push, name).is_some() {
            return Err(Error::Binding(format!("`{name}` names both a push member and a {kind}")));
        } else if find(&self.descriptors, name).is_some() {
            return Err(Error::Binding(format!("`{name}` names both a {kind} and another descriptor")));
        }
        let (name, cell) = (name.to_owned(), self.size / CELL);
        self.descriptors.push(Member { name: name.clone(), offset: self.size as u32, ty });
        self.used.extend(is_used.then_some(DescriptorSlot {
            name,
            kind,
            set,
            binding,
            is_written: false,
            cell,
            bytes: 0..0,
        }));
        self.size += CELL;
        Ok(())
    }

    fn add_uniforms(&mut self, block: UniformBlock, stages: &[&Reflection]) -> Result<()> {
        let (start, layout, mut members) = (self.size, Arc::clone(&block.layout), Vec::new());
        for (index, declared) in block.members().iter().enumerate() {
            let bytes = declared.offset as usize..(declared.offset + declared.ty.extent()) as usize;
            let default = block.has_default(index).then(|| block.defaults[bytes.clone()].to_vec());
            let member = Member { offset: start as u32 + declared.offset, ..declared.clone() };
            let new = UniformMember { member, is_read: block.is_read(index), default };

            let loose = self.uniforms.iter_mut().filter(|it| it.block.is_loose() && block.is_loose());
            match loose.flat_map(|it| &mut it.members).find(|old| old.member.name == declared.name) {
                None => members.push(new),
                Some(old) if old.member.ty == declared.ty => {
                    (old.is_read, old.default) =
                        (old.is_read || new.is_read, old.default.take().or(new.default));
                    let from = old.member.offset as usize;
                    self.mirrors.push((from..from + bytes.len(), start + bytes.start));
                }
                Some(old) => {
                    let (name, one, other) = (&declared.name, &old.member.ty, &declared.ty);
                    return Err(Error::Binding(format!(
                        "the uniform `{name}` is {one} in one stage and {other} in another"
                    )));
                }
            }
        }

        let ty = match block.members() {
            [only] if block.is_bare() => only.ty.clone(),
            _ => layout.as_struct(),
        };
        let (name, bytes) = (block.name().to_owned(), start..start + layout.fixed_size as usize);
        let (cell, set, binding) = (bytes.end.div_ceil(CELL), block.set(), block.binding());
        let mut mentions = stages.iter().flat_map(|stage| stage.other_descriptors());
        if mentions.any(|it| {
            it.is_used && it.kind() == BindingKind::UniformBlock && (it.set(), it.binding()) == (set, binding)
        }) {
            let kind = BindingKind::UniformBlock;
            self.used.push(DescriptorSlot {
                name: name.clone(),
                kind,
                set,
                binding,
                is_written: false,
                cell,
                bytes,
            });
        }
        let as_buffer = Type::Reference { name: layout.name.clone(), layout: Some(layout) };
        self.uniforms.push(UniformPlace {
            whole: Member { name, offset: start as u32, ty },
            block,
            as_buffer,
            members,
            cell,
        });
        self.size = (cell + 1) * CELL;
        Ok(())
    }
}

/// The images and the samplers, each with its type.
fn merged_images(stages: &[&Reflection]) -> Result<Vec<(Descriptor, Type)>> {
    let mut merged = Vec::<(Descriptor, Type)>::new();
    for new in stages.iter().flat_map(|stage| stage.other_descriptors()) {
        new.check_bindable().map_err(Error::Binding)?;
        let Some(ty) = new.ty() else { continue };
        let at = |descriptor: &Descriptor| (descriptor.set(), descriptor.binding());
        match merged.iter_mut().find(|(old, _)| old.name() == new.name()) {
            None => merged.push((new.clone(), ty.clone())),
            Some((old, old_type)) if (at(old), &*old_type) == (at(new), ty) => old.is_used |= new.is_used,
            Some((old, _)) => return Err(conflict(new.kind(), [&*old, new].map(|it| (it.name(), at(it))))),
        }
    }
    Ok(merged)
}

/// Each stage keeps its own block of loose uniforms.
fn merged_uniforms(stages: &[&Reflection]) -> Result<Vec<UniformBlock>> {
    let mut merged = Vec::<UniformBlock>::new();
    for new in stages.iter().flat_map(|stage| stage.uniform_blocks()) {
        let at = |block: &UniformBlock| (block.set(), block.binding());
        match merged.iter_mut().find(|old| old.name() == new.name() && !new.is_loose()) {
            None => merged.push(new.clone()),
            Some(old) if (at(old), &old.layout) == (at(new), &new.layout) => {
                old.is_read.iter_mut().zip(&new.is_read).for_each(|(old, new)| *old |= new);
            }
            Some(old) => {
                return Err(conflict(BindingKind::UniformBlock, [&*old, new].map(|it| (it.name(), at(it)))));
            }
        }
    }
    Ok(merged)
}

fn conflict(kind: BindingKind, both: [(&str, (u32, u32)); 2]) -> Error {
    let [a, b] = both.map(|(name, (set, binding))| format!("`{name}` (set {set}, binding {binding})"));
    let b = if a == b { "another layout for it".to_owned() } else { b };
    Error::Binding(format!("{kind} {a} conflicts with {b}"))
}
