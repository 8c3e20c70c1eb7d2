//! The names that a pipeline's stages offer for binding, and the place that each path leads to.

use ash::vk;
use field_core::{Error, Result};
use field_diagnostic::suggest;

use crate::reflect::{Reflection, StorageBlock};
use crate::types::{Member, Type};

/// Far more than any device takes. It bounds what a damaged module can make us allocate.
const MAX_PUSH_SIZE: u32 = 1 << 14;

/// A member, or a part of one, in the [`Store`](crate::target::Store).
#[derive(Clone, Copy)]
pub(crate) struct MemberPlace<'a> {
    pub(crate) ty: &'a Type,
    pub(crate) offset: usize,
}

impl MemberPlace<'_> {
    pub(crate) fn range(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.ty.extent() as usize
    }
}

#[derive(Debug, Default)]
pub(crate) struct Interface {
    pub(crate) push: Vec<Member>,
    pub(crate) push_size: u32,
    pub(crate) push_stages: vk::ShaderStageFlags,
    instance_names: Vec<String>,
    pub(crate) storage: Vec<StorageBlock>,
    /// Each storage block as a reference that lies after the push block, so that one path binds both kinds.
    pub(crate) descriptors: Vec<Member>,
    pub(crate) slots: Vec<String>,
}

impl Interface {
    pub(crate) fn new<'a>(stages: impl IntoIterator<Item = &'a Reflection>) -> Result<Self> {
        let mut merged = Self::default();
        for stage in stages {
            if let Some(block) = stage.push_block() {
                if block.size() > MAX_PUSH_SIZE {
                    return Err(too_large(block.size(), "no device takes even", MAX_PUSH_SIZE));
                }
                merged.push_size = merged.push_size.max(block.size());
                merged.push_stages |= stage.stage();
                merged.instance_names.extend(block.instance_name().map(str::to_owned));
                merged.add_members(block.members())?;
            }
            stage.storage_blocks().iter().try_for_each(|block| merged.add_storage(block))?;
        }
        merged.storage.sort_by_key(|block| (block.set(), block.binding()));
        for (block, offset) in merged.storage.iter().zip((merged.push_size.next_multiple_of(8)..).step_by(8))
        {
            let name = block.name().to_owned();
            if merged.instance_names.is_empty() && find(&merged.push, &name).is_some() {
                return Err(Error::Binding(format!("`{name}` names both a push member and a storage block")));
            }
            let ty = Type::Reference { name: block.layout.name.clone(), layout: Some(block.layout.clone()) };
            merged.descriptors.push(Member { name, offset, ty });
        }
        Ok(merged)
    }

    fn add_members(&mut self, members: &[Member]) -> Result<()> {
        let earlier = self.push.len();
        for new in members {
            let span = |member: &Member| (member.offset, member.offset + member.ty.extent());
            let overlaps = |old: &Member| span(old).0 < span(new).1 && span(new).0 < span(old).1;
            let known = &self.push[..earlier];
            match find(known, &new.name).or_else(|| known.iter().find(|old| overlaps(old))) {
                None => self.push.push(new.clone()),
                Some(old) if old == new => {}
                Some(old) => {
                    let [a, b] = [old, new].map(|m| format!("`{} {}` at offset {}", m.ty, m.name, m.offset));
                    let b = if a == b { "another layout for it".to_owned() } else { b };
                    return Err(Error::Binding(format!(
                        "the stages share one push block, but one has {a} and another has {b}; declare the same \
                         block in both, or part them with `layout(offset = ...)`"
                    )));
                }
            }
        }
        Ok(())
    }

    fn add_storage(&mut self, new: &StorageBlock) -> Result<()> {
        let at = |block: &StorageBlock| (block.set(), block.binding());
        match self.storage.iter().find(|old| old.name() == new.name() || at(old) == at(new)) {
            None => self.storage.push(new.clone()),
            Some(old) if (old.name(), at(old), &old.layout) == (new.name(), at(new), &new.layout) => {}
            Some(old) => {
                let [a, b] =
                    [old, new].map(|b| format!("`{}` (set {}, binding {})", b.name(), b.set(), b.binding()));
                let b = if a == b { "another layout for it".to_owned() } else { b };
                return Err(Error::Binding(format!("storage block {a} conflicts with {b}")));
            }
        }
        Ok(())
    }

    /// The path of a push member: its name, after the block's if a storage block has the same one.
    pub(crate) fn path_of(&self, member: &Member) -> String {
        match (find(&self.descriptors, &member.name), self.instance_names.first()) {
            (Some(_), Some(instance)) => format!("{instance}.{}", member.name),
            _ => member.name.clone(),
        }
    }

    /// Follows a path such as `k.gains[1]`. It allocates only to report an error.
    pub(crate) fn locate(&self, path: &str) -> Result<MemberPlace<'_>> {
        let (member, mut rest) = self.root(path)?;
        let mut place = MemberPlace { ty: &member.ty, offset: member.offset as usize };
        while !rest.is_empty() {
            let (ty, parent) = (place.ty, &path[..path.len() - rest.len()]);
            let refuse =
                |why: String| Error::Binding(format!("cannot bind `{}`: {why}", path.escape_debug()));
            let (next, offset, after) = match ty {
                Type::Struct(fields) if rest.starts_with('.') => {
                    let (name, after) = split_name(&rest[1..]);
                    let member = fields.member(name).ok_or_else(|| {
                        let hint = suggest(name, fields.members.iter().map(Member::name));
                        refuse(format!("{ty} has no member `{}`{hint}", name.escape_debug()))
                    })?;
                    (&member.ty, member.offset, after)
                }
                Type::Array { element, len, stride } if rest.starts_with('[') => {
                    let (index, after) = rest[1..]
                        .split_once(']')
                        .and_then(|(index, after)| {
                            Some((index.parse().ok().filter(|i: &u32| i < len)?, after))
                        })
                        .ok_or_else(|| {
                            refuse(format!("`{parent}` is {ty}, with indices 0 to {}", len - 1))
                        })?;
                    (&**element, index * stride, after)
                }
                _ => return Err(refuse(format!("`{parent}` is {ty}, which has no such part"))),
            };
            (place, rest) = (MemberPlace { ty: next, offset: place.offset + offset as usize }, after);
        }
        Ok(place)
    }

    pub(crate) fn root<'p>(&self, path: &'p str) -> Result<(&Member, &'p str)> {
        let (mut name, mut rest) = split_name(path);
        let mut found =
            find(&self.descriptors, name).or_else(|| find(&self.push, name)).or_else(|| self.alias(name));
        if rest.starts_with('.') && self.instance_names.iter().any(|instance| instance == name) {
            let (inner, after) = split_name(&rest[1..]);
            if found.is_none() || find(&self.push, inner).is_some() {
                (name, rest, found) = (inner, after, find(&self.push, inner));
            }
        }
        found.map(|member| (member, rest)).ok_or_else(|| self.unknown(name))
    }

    /// A storage block also answers to its block name and, if it has no instance name, to its array's name.
    fn alias(&self, name: &str) -> Option<&Member> {
        let index = self.storage.iter().position(|block| {
            let array = block.layout.array().filter(|_| block.instance_name().is_none());
            !name.is_empty() && (block.layout.name == name || array.is_some_and(|array| array.name == name))
        });
        self.descriptors.get(index?)
    }

    #[cold]
    fn unknown(&self, name: &str) -> Error {
        let shown = name.escape_debug();
        Error::Binding(if self.slots.iter().any(|slot| slot == name) {
            format!(
                "`{shown}` is a slot, not a push member; set its program with `.slot(\"{shown}\")?.set(...)`"
            )
        } else {
            let hint = suggest(name, self.push.iter().chain(&self.descriptors).map(Member::name));
            format!("the shader has no push member or storage block `{shown}`{hint}")
        })
    }
}

pub(crate) fn too_large(size: u32, who: &str, limit: u32) -> Error {
    Error::Binding(format!(
        "the push block is {size} bytes, but {who} {limit} (maxPushConstantsSize); move some members into a buffer"
    ))
}

fn find<'a>(members: &'a [Member], name: &str) -> Option<&'a Member> {
    members.iter().find(|member| member.name == name)
}

fn split_name(path: &str) -> (&str, &str) {
    path.split_at(path.find(['.', '[']).unwrap_or(path.len()))
}

pub(crate) fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let names: Vec<&str> = names.collect();
    let shown = format!("`{}`", names[..names.len().min(SHOWN)].join("`, `"));
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
