//! Addresses that shaders have stored in buffers. In a resumed run the buffers lie elsewhere, so one that a block
//! declares as a reference is moved along, and one that is hidden among plain numbers is a reason to refuse.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use field_diagnostic::suggest;
use field_push::{BufferLayout, Member, Type};

use super::Packing;
use super::views::View;
use crate::Result;
use crate::file::{BufferSpec, Element, SceneFile};

const ADDRESS_BYTES: u32 = 8;
/// Of the start of a buffer.
const ALIGNMENT: u64 = 256;

/// Where a scene's buffers can hold addresses.
#[derive(Debug, Default)]
pub(crate) struct AddressUse {
    /// By buffer.
    pub(crate) holders: Vec<Holder>,
    /// Whether a pass can get at an address's bits, and so store it anywhere. Without that, none is looked for, as
    /// ordinary integers can look like one.
    pub(crate) is_exposed: bool,
}

impl AddressUse {
    pub(crate) fn is_any(&self) -> bool {
        self.is_exposed || self.holders.iter().any(Holder::has_any)
    }
}

/// Where one buffer is declared to hold addresses.
#[derive(Debug)]
pub(crate) struct Holder {
    /// The blocks that it is seen as, of those that have references.
    blocks: Vec<Arc<BufferLayout>>,
    /// Its own struct, if that has references. It may be one that only an address leads to.
    element: Option<(Type, Packing)>,
    /// The offsets at which its `init` names buffers.
    listed: HashSet<u64>,
}

impl Holder {
    /// Fails unless each name in its `init` is that of a buffer with one address.
    pub(super) fn new(
        buffer: &BufferSpec,
        packing: &Packing,
        views: &[&View],
        file: &SceneFile,
    ) -> Result<Self> {
        let mut listed = HashSet::new();
        for named in buffer.named_addresses() {
            let name = &named.buffer;
            let why = match file.buffers.iter().find(|buffer| buffer.name == *name) {
                None => format!(
                    "there is no buffer `{name}`{}",
                    suggest(name, file.buffers.iter().map(BufferSpec::name))
                ),
                Some(target) if target.ping_pong => {
                    format!("`{name}` is a ping-pong, whose address changes at every step")
                }
                Some(_) => {
                    listed.insert(packing.offset_of(named.offset));
                    continue;
                }
            };
            return Err(named.place.error(why));
        }
        let blocks = views
            .iter()
            .filter_map(|view| view.layout())
            .filter(|block| has_references(block))
            .cloned()
            .collect();
        let element = match &buffer.element {
            Element::Struct { ty, .. } if holds_references(ty) => Some((ty.clone(), packing.clone())),
            _ => None,
        };
        Ok(Self { blocks, element, listed })
    }

    pub(crate) fn has_any(&self) -> bool {
        !self.blocks.is_empty() || self.element.is_some() || !self.listed.is_empty()
    }

    fn has_one_at(&self, offset: u64) -> bool {
        let in_element = |(ty, packing): &(Type, Packing)| {
            offset
                .checked_sub(packing.head as u64)
                .is_some_and(|it| is_reference_at(ty, it % packing.stride as u64))
        };
        self.listed.contains(&offset)
            || self.element.iter().any(in_element)
            || self.blocks.iter().any(|block| has_reference_at(block, offset))
    }
}

/// One half of a buffer: where it was at the checkpoint or before the reload, and where it starts now, unless it is gone.
pub(crate) struct Moved {
    pub(crate) name: String,
    pub(crate) was: Range<u64>,
    pub(crate) now: Option<u64>,
}

impl Moved {
    pub(crate) fn has_stayed(&self) -> bool {
        self.now == Some(self.was.start)
    }
}

/// Goes through the words of one buffer.
pub(crate) struct Relocation<'a> {
    holder: &'a Holder,
    is_exposed: bool,
    moved: &'a [Moved],
    last_word: u32,
    like: Option<u64>,
    /// The first address that could not be moved: its byte offset, and the buffer that it led to if that is known.
    pub(crate) stale: Option<(u64, Option<&'a str>)>,
}

impl<'a> Relocation<'a> {
    pub(crate) fn new(address_use: &'a AddressUse, buffer: usize, moved: &'a [Moved]) -> Self {
        let (holder, is_exposed) = (&address_use.holders[buffer], address_use.is_exposed);
        Self { holder, is_exposed, moved, last_word: 0, like: None, stale: None }
    }

    /// For contents that come from another scene, whose passes may have stored addresses where this one's cannot.
    pub(crate) fn inherited_from(self, old: &AddressUse) -> Self {
        Self { is_exposed: self.is_exposed || old.is_exposed, ..self }
    }

    /// Where the checkpoint does not say where buffers lay, a number is taken for the start of one if it is about as long as
    /// this address and as round.
    pub(crate) fn suspect_numbers_like(&mut self, address: u64) {
        self.like = Some(address);
    }

    fn looks_like_an_address(&self, number: u64) -> bool {
        let is_as_long = |like: u64| like.leading_zeros().abs_diff(number.leading_zeros()) <= 1;
        number.is_multiple_of(ALIGNMENT) && self.like.is_some_and(is_as_long)
    }

    pub(crate) fn has_work(&self) -> bool {
        self.is_exposed || self.holder.has_any()
    }

    /// `first` is the even index of the first word.
    pub(crate) fn amend(&mut self, first: usize, words: &mut [u32]) {
        for high in 0..words.len() {
            let low_word = std::mem::replace(&mut self.last_word, words[high]);
            let address = u64::from(words[high]) << 32 | u64::from(low_word);
            let Some(offset) =
                (first + high).checked_sub(1).map(|low| 4 * low as u64).filter(|_| address != 0)
            else {
                continue;
            };
            let is_reference = || high % 2 == 1 && self.holder.has_one_at(offset);
            // An address just past the end of one buffer can be the start of the next.
            let within = self.moved.iter().find(|moved| moved.was.contains(&address));
            match within.or_else(|| self.moved.iter().find(|moved| moved.was.end == address)) {
                Some(Moved { was, now: Some(now), .. }) if is_reference() => {
                    let address = now + (address - was.start);
                    [words[high - 1], words[high]] = [address as u32, (address >> 32) as u32];
                }
                Some(moved) if !moved.has_stayed() && (self.is_exposed || is_reference()) => {
                    self.stale = self.stale.or(Some((offset, Some(&moved.name))));
                }
                None if self.moved.is_empty() && (is_reference() || self.looks_like_an_address(address)) => {
                    self.stale = self.stale.or(Some((offset, None)))
                }
                _ => {}
            }
        }
    }
}

pub(crate) fn has_references(block: &BufferLayout) -> bool {
    block
        .members()
        .iter()
        .map(Member::ty)
        .chain(block.array().map(|array| array.element()))
        .any(holds_references)
}

fn holds_references(ty: &Type) -> bool {
    match ty {
        Type::Reference { .. } => true,
        Type::Array { element, .. } => holds_references(element),
        Type::Struct(fields) => fields.members().iter().any(|member| holds_references(member.ty())),
        _ => false,
    }
}

fn has_reference_at(block: &BufferLayout, offset: u64) -> bool {
    match block.array().filter(|array| offset >= array.offset().into() && array.stride() >= ADDRESS_BYTES) {
        Some(array) => {
            is_reference_at(array.element(), (offset - u64::from(array.offset())) % u64::from(array.stride()))
        }
        None => member_has_reference_at(block.members(), offset),
    }
}

fn member_has_reference_at(members: &[Member], offset: u64) -> bool {
    members.iter().any(|member| {
        offset.checked_sub(member.offset().into()).is_some_and(|within| is_reference_at(member.ty(), within))
    })
}

fn is_reference_at(ty: &Type, offset: u64) -> bool {
    match ty {
        Type::Reference { .. } => offset == 0,
        &Type::Array { ref element, len, stride, .. } => {
            offset < u64::from(len) * u64::from(stride)
                && is_reference_at(element, offset % u64::from(stride))
        }
        Type::Struct(fields) => member_has_reference_at(fields.members(), offset),
        _ => false,
    }
}
