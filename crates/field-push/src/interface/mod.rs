//! The names that a pipeline's stages offer for binding, and the place that each path leads to.

mod descriptors;

use std::ops::Range;

use ash::vk;
use field_core::{Error, Result};
use field_diagnostic::suggest;

pub use descriptors::DescriptorSlot;
pub(crate) use descriptors::UniformPlace;

use crate::reflect::{Reflection, StorageBlock};
use crate::types::{Member, Type};

/// Far more than any device takes. It bounds what a damaged module can make us allocate.
const MAX_PUSH_SIZE: u32 = 1 << 14;
/// The bytes of the store that stand for one buffer, image or sampler: those of an address.
pub(crate) const CELL: usize = 8;

/// A member, or a part of one, in the [`Store`](crate::target::Store).
#[derive(Clone, Copy)]
pub(crate) struct MemberPlace<'a> {
    pub(crate) ty: &'a Type,
    pub(crate) offset: usize,
    /// If it is all of a uniform block.
    pub(crate) block: Option<&'a UniformPlace>,
}

impl<'a> MemberPlace<'a> {
    pub(crate) fn of(member: &'a Member) -> Self {
        Self { ty: &member.ty, offset: member.offset as usize, block: None }
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.offset
            ..self.block.map_or(self.offset + self.ty.extent() as usize, |block| (block.cell + 1) * CELL)
    }
}

/// Where a path starts.
pub(crate) struct Root<'a, 'p> {
    /// Of the push member or the descriptor.
    pub(crate) name: &'a str,
    place: MemberPlace<'a>,
    rest: &'p str,
}

#[derive(Debug, Default)]
pub(crate) struct Interface {
    pub(crate) push: Vec<Member>,
    pub(crate) push_size: u32,
    pub(crate) push_stages: vk::ShaderStageFlags,
    instance_names: Vec<String>,
    pub(crate) storage: Vec<StorageBlock>,
    /// Each storage block, image and sampler as a member that lies after the push block, so that one path binds any.
    pub(crate) descriptors: Vec<Member>,
    pub(crate) uniforms: Vec<UniformPlace>,
    /// The descriptors that the code uses, by set and then by binding.
    pub(crate) used: Vec<DescriptorSlot>,
    /// The cells of each texture and sampler that the code may join.
    pub(crate) samplings: Vec<(usize, usize)>,
    /// The bytes of each loose uniform that two stages have, and where the second one's start.
    pub(crate) mirrors: Vec<(Range<usize>, usize)>,
    /// Of the store.
    pub(crate) size: usize,
    pub(crate) slots: Vec<String>,
}

impl Interface {
    pub(crate) fn new(stages: &[&Reflection], binds_all: bool) -> Result<Self> {
        let mut merged = Self::default();
        for (stage, block) in stages.iter().filter_map(|stage| Some((stage.stage(), stage.push_block()?))) {
            if block.size() > MAX_PUSH_SIZE {
                return Err(too_large(block.size(), "no device takes even", MAX_PUSH_SIZE));
            }
            merged.push_size = merged.push_size.max(block.size());
            merged.push_stages |= stage;
            merged.instance_names.extend(block.instance_name().map(str::to_owned));
            merged.add_members(block.members())?;
        }
        merged.add_descriptors(stages, binds_all).map(|()| merged)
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

    /// Every member that can be bound, with a path that leads to it, and whether it has to be.
    pub(crate) fn members(&self) -> impl Iterator<Item = (String, &Member, bool)> {
        let push = self
            .push
            .iter()
            .map(|member| (self.path_of(member, self.instance_names.first().map(|it| &**it)), member, true));
        let descriptors = self.descriptors.iter().map(|member| {
            (
                member.name.clone(),
                member,
                self.used.iter().any(|slot| slot.cell * CELL == member.offset as usize),
            )
        });
        let uniforms = self.uniforms.iter().flat_map(move |place| {
            place.members.iter().map(move |it| {
                (
                    self.path_of(&it.member, Some(place.block.name())),
                    &it.member,
                    it.is_read && it.default.is_none(),
                )
            })
        });
        push.chain(descriptors).chain(uniforms)
    }

    pub(crate) fn index_of_block(&self, place: MemberPlace<'_>) -> Option<usize> {
        self.uniforms.iter().position(|block| place.block.is_some_and(|its| its.cell == block.cell))
    }

    /// A member's name, after its block's if the name alone leads elsewhere.
    fn path_of(&self, member: &Member, block: Option<&str>) -> String {
        let is_found = self.locate(&member.name).is_ok_and(|place| place.offset == member.offset as usize);
        block
            .filter(|_| !is_found)
            .map_or_else(|| member.name.clone(), |block| format!("{block}.{}", member.name))
    }

    /// Follows a path such as `k.gains[1]`. It allocates only to report an error.
    pub(crate) fn locate(&self, path: &str) -> Result<MemberPlace<'_>> {
        let Root { mut place, mut rest, .. } = self.root(path)?;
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
            (place, rest) =
                (MemberPlace { ty: next, offset: place.offset + offset as usize, block: None }, after);
        }
        Ok(place)
    }

    pub(crate) fn root<'p>(&self, path: &'p str) -> Result<Root<'_, 'p>> {
        let (name, rest) = split_name(path);
        let at = |member, rest| Root { name: Member::name(member), place: MemberPlace::of(member), rest };
        let found = match find(&self.descriptors, name).or_else(|| find(&self.push, name)) {
            Some(member) => Some(at(member, rest)),
            None => self.uniform(name, rest)?.or_else(|| self.alias(name).map(|member| at(member, rest))),
        };
        if rest.starts_with('.') && self.instance_names.iter().any(|instance| instance == name) {
            let (inner, after) = split_name(&rest[1..]);
            if found.is_none() || find(&self.push, inner).is_some() {
                return find(&self.push, inner)
                    .map(|member| at(member, after))
                    .ok_or_else(|| self.unknown(inner));
            }
        }
        found.ok_or_else(|| self.unknown(name))
    }

    /// A uniform block by its own name, a member by its bare name, or else a block by the name of its type.
    fn uniform<'p>(&self, name: &str, rest: &'p str) -> Result<Option<Root<'_, 'p>>> {
        let whole = |block| Root { place: UniformPlace::place(block), name: &block.whole.name, rest };
        if let Some(block) = self.uniforms.iter().find(|it| it.whole.name == name) {
            return Ok(Some(whole(block)));
        }
        let mut members = self.uniforms.iter().filter_map(|block| {
            let member = &block.members.iter().find(|it| it.member.name == name)?.member;
            Some((block, Root { name: &block.whole.name, place: MemberPlace::of(member), rest }))
        });
        // Where one is a global name in the shader, that is what the bare name means there too.
        match (
            members.clone().find(|(it, _)| it.block.instance_name().is_none()).or(members.next()),
            members.next(),
        ) {
            (Some((block, one)), Some((_, other))) if block.block.instance_name().is_some() => {
                Err(Error::Binding(format!(
                    "two uniform blocks have a member `{name}`; write `{}.{name}` or `{}.{name}`",
                    one.name, other.name
                )))
            }
            (Some((_, member)), _) => Ok(Some(member)),
            (None, _) => Ok(self
                .uniforms
                .iter()
                .find(|it| !name.is_empty() && it.block.layout.name == name)
                .map(whole)),
        }
    }

    /// A storage block also answers to its block name and, if it has no instance name, to that of its array or only member.
    fn alias(&self, name: &str) -> Option<&Member> {
        let index = self.storage.iter().position(|block| {
            let global = block.layout.main_member().filter(|_| block.instance_name().is_none());
            !name.is_empty() && (block.layout.name == name || global == Some(name))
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
            let blocks =
                self.uniforms.iter().filter(|it| it.block.instance_name().is_some()).map(|it| &it.whole);
            let uniforms = self.uniforms.iter().flat_map(|block| &block.members).map(|it| &it.member);
            let hint = suggest(
                name,
                self.push.iter().chain(&self.descriptors).chain(uniforms).chain(blocks).map(Member::name),
            );
            format!("the shader has no member, block or image `{shown}`{hint}")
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
