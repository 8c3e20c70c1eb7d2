//! Finds the shaders' struct that a buffer's `type` names, and with it the layout of the buffer's elements.

use std::sync::Arc;

use field_core::Diagnostic;
use field_diagnostic::suggest;
use field_program::Prepared;
use field_push::{BufferLayout, Type};

use super::Packing;
use super::views::View;
use crate::Result;
use crate::file::{BufferSpec, Element, Numbers};

/// Each number of an element is listed to find its place.
const LARGEST_ELEMENT: u32 = 16 << 20;

/// A type that the elements of a block's buffer could be said to have.
#[derive(Clone, PartialEq)]
pub(crate) struct Candidate {
    pub(crate) ty: Type,
    /// The bytes before the first element, and from each to the next.
    pub(crate) head: u32,
    pub(crate) stride: u32,
}

impl Candidate {
    /// The elements of a block's last array, or its last member, and then the block itself.
    pub(crate) fn all_in(block: &BufferLayout) -> Vec<Self> {
        let mut found = Vec::new();
        let mut inner = match (block.array(), block.members().last()) {
            (Some(array), _) => {
                Some(Self { ty: array.element().clone(), head: array.offset(), stride: array.stride() })
            }
            (None, last) => last.map(|last| Self {
                ty: last.ty().clone(),
                head: last.offset(),
                stride: block.fixed_size() - last.offset(),
            }),
        };
        while let Some(Self { ty: Type::Array { element, stride, .. }, head, .. }) = inner {
            inner = Some(Self { ty: *element, head, stride });
        }
        found.extend(inner);
        if block.array().is_none() {
            found.push(Self { ty: block.as_struct(), head: 0, stride: block.fixed_size() });
        }
        found
    }

    pub(crate) fn name(&self) -> Option<&str> {
        name_of(&self.ty)
    }

    /// A block and a reference to it share a name, which means the block unless the buffer lists addresses.
    fn named<'a>(
        blocks: impl Iterator<Item = &'a BufferLayout>,
        name: &str,
        lists_addresses: bool,
    ) -> Option<Self> {
        let named = blocks.flat_map(Self::all_in).filter(|candidate| candidate.name() == Some(name));
        named.min_by_key(|candidate| matches!(candidate.ty, Type::Reference { .. }) != lists_addresses)
    }

    fn packing(&self) -> Packing {
        Packing::of_type(&self.ty, self.head, self.stride)
    }

    fn is_laid_out_as(&self, element: &Element, packing: &Packing) -> bool {
        Element::of_struct(&self.ty).item() == element.item() && self.packing() == *packing
    }
}

/// Slang adds the layout to a struct's name.
fn name_of(ty: &Type) -> Option<&str> {
    let name = match ty {
        Type::Struct(fields) => fields.name(),
        Type::Reference { name, .. } => name,
        _ => return None,
    };
    Some(
        ["_std430", "_std140", "_natural"]
            .iter()
            .find_map(|ending| name.strip_suffix(ending))
            .unwrap_or(name),
    )
}

/// Gives the buffer its element, from its own bindings or else from any block that the programs know.
pub(super) fn resolve(
    buffer: &mut BufferSpec,
    name: &str,
    views: &[&View],
    programs: &[&Arc<Prepared>],
) -> Result<Packing> {
    let stages = || programs.iter().flat_map(|program| program.stages()).map(|stage| stage.as_written());
    let storage = stages().flat_map(|stage| stage.storage_blocks()).map(|block| block.layout());
    let uniform = stages().flat_map(|stage| stage.uniform_blocks()).map(|block| block.layout());
    let referenced = stages().flat_map(|stage| stage.referenced_blocks()).map(|block| &**block);
    let blocks: Vec<_> = referenced.chain(storage).chain(uniform).collect();

    let (own, lists_addresses) =
        (|| views.iter().filter_map(|view| view.layout()).map(|block| &**block), buffer.lists_addresses());
    let found = Candidate::named(own(), name, lists_addresses)
        .or_else(|| Candidate::named(blocks.iter().copied(), name, lists_addresses));
    let Some(found) = found else {
        let all = own().chain(blocks).flat_map(Candidate::all_in);
        let mut known: Vec<_> = all.filter_map(|it| it.name().map(str::to_owned)).collect();
        known.dedup();
        known.extend(Numbers::all().map(|numbers| numbers.to_string()));
        let advice = suggest(name, known.iter().map(String::as_str));
        return Err(buffer.type_place.error(format_args!("unknown type `{name}`{advice}")));
    };
    if found.stride > LARGEST_ELEMENT {
        return Err(buffer.type_place.error(format_args!(
            "`{name}` has {} bytes, past the limit of {} MiB for one element; give the type of its array's elements",
            found.stride,
            LARGEST_ELEMENT >> 20
        )));
    }
    let packing = found.packing();
    buffer.resolve(Element::of_struct(&found.ty))?;
    views
        .iter()
        .find_map(|view| Some(view.place.error(misfit(buffer, &packing, view)?)))
        .map_or(Ok(packing), Err)
}

/// A reload is not refused for this, but files would then name the wrong numbers.
pub(super) fn doubt(buffer: &BufferSpec, packing: &Packing, view: &View) -> Option<Diagnostic> {
    let note = "files keep the layout that the scene was loaded with; start it again";
    Some(view.place.warning(misfit(buffer, packing, view)?).with_note(note))
}

/// Why a shader's view of a buffer of structs is not the one that files have.
fn misfit(buffer: &BufferSpec, packing: &Packing, view: &View) -> Option<String> {
    let (BufferSpec { name, element, .. }, member) = (buffer, &view.member);
    let Element::Struct { ty, .. } = element else { return None };
    let candidates = Candidate::all_in(view.layout()?);
    let type_name = name_of(ty)?;
    if candidates.iter().any(|candidate| candidate.is_laid_out_as(element, packing)) {
        None
    } else if let Some(other) = candidates.iter().find(|candidate| candidate.name() == Some(type_name)) {
        Some(format!(
            "`{member}` has another `{type_name}` than `{name}` holds: {} at a stride of {}, and not {} at {}; declare it \
             with the same members and layout everywhere",
            Element::of_struct(&other.ty).item().0,
            other.stride,
            element.item().0,
            packing.stride
        ))
    } else {
        // Checkpoints hold only the fields.

        let is_alike = candidates.iter().any(|candidate| candidate.packing() == *packing);
        (view.may_write() && packing.has_padding() && !is_alike).then(|| {
            format!("`{member}` writes to `{name}` as another type than `{type_name}`, whose padding is not kept; declare it as that")
        })
    }
}
