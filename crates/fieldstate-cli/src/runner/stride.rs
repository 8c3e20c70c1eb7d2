//! How far apart a buffer's elements are, and whether each shader's view of them is sound.
//!
//! Only three-lane elements have a choice: std430 puts them 16 bytes apart and scalar layout 12, so the shaders decide.

use std::sync::Arc;

use anyhow::Result;
use field_checkpoint::Scalar as Stored;
use field_push::{BufferLayout, Member, Scalar, Type};

use crate::scene::{BufferSpec, LANE_SIZE, Place};

const PACKED: u32 = 12;
const PADDED: u32 = 16;

/// One binding of a buffer.
pub(super) struct View {
    pub(super) place: Place,
    pub(super) member: String,
    pub(super) ty: Type,
    /// Of a pass that states its threads.
    pub(super) threads: Option<u64>,
}

impl View {
    pub(super) fn layout(&self) -> Option<&Arc<BufferLayout>> {
        match &self.ty {
            Type::Reference { layout, .. } => layout.as_ref(),
            _ => None,
        }
    }

    /// The stride that it takes three-lane elements to have, if it shows one.
    fn wish(&self) -> Option<u32> {
        let layout = self.layout()?;
        let last_array = layout.array().map(|array| (array.element(), array.stride()));
        let member_wish = |member: &Member| match member.ty() {
            Type::Vector { len: 3, .. } if !member.offset().is_multiple_of(PADDED) => Some(PACKED),
            Type::Array { element, stride, .. } => Some(wished_stride((element, *stride))),
            _ => None,
        };
        last_array.map(wished_stride).or_else(|| layout.members().iter().rev().find_map(member_wish))
    }
}

/// The element type and stride of a block that is one array and nothing else.
pub(super) fn sole_array(ty: &Type) -> Option<(&Type, u32)> {
    let Type::Reference { layout: Some(layout), .. } = ty else { return None };
    match (layout.members(), layout.array()) {
        ([], Some(array)) => Some((array.element(), array.stride())),
        ([member], None) => match member.ty() {
            Type::Array { element, stride, .. } => Some((element, *stride)),
            _ => None,
        },
        _ => None,
    }
}

/// The buffer's stride in bytes.
pub(super) fn choose(buffer: &BufferSpec, views: &[View], warnings: &mut Vec<String>) -> Result<u32> {
    let stride = if buffer.element.lanes == 3 {
        three_lane_stride(buffer, views)?
    } else {
        buffer.element.size() as u32
    };
    for view in views {
        check(buffer, stride, view, warnings)?;
    }
    Ok(stride)
}

fn three_lane_stride(buffer: &BufferSpec, views: &[View]) -> Result<u32> {
    let mut wishes = views.iter().filter_map(|view| Some((view, view.wish()?)));
    let Some((first, stride)) = wishes.next() else { return Ok(PADDED) };
    match wishes.find(|&(_, other)| other != stride) {
        None => Ok(stride),
        Some((view, other)) => Err(view.place.error(format_args!(
            "`{}` takes the {} elements of `{}` to have a stride of {other} bytes, but `{}` at {} takes it to be \
             {stride}; declare both blocks with the same type and layout (std430 or scalar)",
            view.member, buffer.element, buffer.name, first.member, first.place
        ))),
    }
}

fn wished_stride((element, stride): (&Type, u32)) -> u32 {
    let is_padded = match element {
        Type::Array { element, stride, .. } => return wished_stride((element, *stride)),
        Type::Matrix { stride, .. } => stride.is_multiple_of(PADDED),
        Type::Struct(fields) if stride.is_multiple_of(PACKED * 4) => {
            fields.members().iter().all(|member| member.offset().is_multiple_of(PADDED))
        }
        _ => stride.is_multiple_of(PADDED),
    };
    if is_padded { PADDED } else { PACKED }
}

fn check(buffer: &BufferSpec, stride: u32, view: &View, warnings: &mut Vec<String>) -> Result<()> {
    let (BufferSpec { name, element, count, .. }, View { place, member, .. }) = (buffer, view);
    let bytes = count.saturating_mul(stride.into());
    if let Some(layout) = view.layout().filter(|layout| u64::from(layout.fixed_size()) > bytes) {
        let (block, size) = (layout.name(), layout.fixed_size());
        return Err(place.error(format_args!(
            "`{member}`: the block `{block}` needs {size} bytes, but `{name}` has {bytes}"
        )));
    }
    let Some((seen, seen_stride)) = sole_array(&view.ty).filter(|&(_, stride)| stride > 0) else {
        return Ok(());
    };
    // A scene can name these types, so it should. Anything else has to be stored as some number of elements.
    let nameable = match seen {
        Type::Scalar(scalar) | Type::Vector { scalar, .. } => {
            Some(*scalar).filter(|scalar| scalar.size() as usize == LANE_SIZE)
        }
        _ => None,
    };
    let spans_elements = nameable.is_none() && seen_stride.is_multiple_of(stride);
    if !stride.is_multiple_of(seen_stride) && !spans_elements {
        let remedy = match nameable {
            Some(_) if seen.size() == element.size() as u32 => "declare the block std430".to_owned(),
            Some(_) => format!("give the buffer `type = \"{seen}\"`"),
            None => format!("give the buffer a type whose size divides {seen_stride}"),
        };
        return Err(place.error(format_args!(
            "`{member}`: the shader's {seen}[] has a stride of {seen_stride} bytes, but the {element} elements of \
             `{name}` have a stride of {stride}; {remedy}"
        )));
    }
    if nameable.is_some_and(|scalar| (scalar == Scalar::F32) != (element.scalar == Stored::F32)) {
        warnings.push(format!("warning: {place}: `{member}` reads the bits of the {element} buffer `{name}` as {seen}, with no conversion"));
    }
    let room = bytes / u64::from(seen_stride);
    if let Some(threads) = view.threads.filter(|&threads| threads == *count && room < threads) {
        let needed = threads.saturating_mul((seen_stride / stride).into());
        warnings.push(format!(
            "warning: {place}: `{name}` has room for {room} of {seen}, and {threads} threads run; `count` counts {element} \
             elements, so one {seen} a thread needs {needed}"
        ));
    }
    Ok(())
}
