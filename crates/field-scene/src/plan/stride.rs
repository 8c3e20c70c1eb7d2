//! How far apart a buffer's elements are, and whether each shader's view of them is sound.
//!
//! The shaders decide: std140 pads a number or a short vector to 16 bytes, std430 pads three lanes to four, and scalar
//! layout pads nothing.

use field_core::Diagnostic;
use field_push::{Member, Scalar, Type};

use super::Packing;
use super::views::View;
use crate::Result;
use crate::file::{BufferSpec, Numbers, stored};

/// Of a `vec3`, or of three other numbers of 32 bits.
const PACKED: u32 = 12;
const PADDED: u32 = 16;

impl View {
    fn sole_array(&self) -> Option<(&Type, u32)> {
        sole_array(self.ty.as_ref()?)
    }

    /// The stride that it takes such elements to have, if it shows one.
    fn wish(&self, numbers: Numbers) -> Option<u32> {
        match self.sole_array() {
            Some((seen, stride)) if Numbers::of(seen) == Some(numbers) => Some(stride),
            _ if numbers.size() == PACKED as usize => self.wish_for_three_words(),
            _ => None,
        }
    }

    fn wish_for_three_words(&self) -> Option<u32> {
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
pub(crate) fn sole_array(ty: &Type) -> Option<(&Type, u32)> {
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

/// For a buffer of numbers or vectors.
pub(super) fn choose(buffer: &BufferSpec, numbers: Numbers, views: &[&View]) -> Result<Packing> {
    stride_of(buffer, numbers, views).map(|stride| Packing::padded(numbers.size(), stride as usize))
}

fn stride_of(buffer: &BufferSpec, numbers: Numbers, views: &[&View]) -> Result<u32> {
    let mut wishes = views.iter().filter_map(|view| Some((view, view.wish(numbers)?)));
    let Some((first, stride)) = wishes.next() else {
        return Ok((numbers.lanes.next_power_of_two() * numbers.scalar.size()) as u32);
    };
    match wishes.find(|&(_, other)| other != stride) {
        None => Ok(stride),
        Some((view, other)) => Err(view.place.error(format_args!(
            "`{}` takes the {} elements of `{}` to have a stride of {other} bytes, but `{}` at {} takes it to be \
             {stride}; declare both blocks with the same type and layout (std430, std140 or scalar)",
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

pub(super) fn check(buffer: &BufferSpec, packing: &Packing, view: &View) -> Result<()> {
    let (BufferSpec { name, element, count, .. }, View { place, member, .. }) = (buffer, view);
    let (bytes, stride) = (packing.bytes(*count), packing.stride as u32);
    if let Some(layout) = view.layout().filter(|layout| u64::from(layout.fixed_size()) > bytes) {
        let (block, size) = (layout.name(), layout.fixed_size());
        return Err(place.error(format_args!(
            "`{member}`: the block `{block}` needs {size} bytes, but `{name}` has {bytes}"
        )));
    }
    let Some((seen, seen_stride)) = view.sole_array().filter(|&(_, stride)| stride > 0) else {
        return Ok(());
    };
    let words = Numbers::of(seen).filter(|numbers| numbers.scalar.size() == size_of::<u32>());
    // Anything else can be stored as some number of elements.
    let spans_elements = words.is_none() && seen_stride.is_multiple_of(stride);
    if !stride.is_multiple_of(seen_stride) && !spans_elements {
        let remedy = match (Numbers::of(seen), seen) {
            (Some(numbers), _) => format!("give the buffer `type = \"{numbers}\"`"),
            (_, Type::Struct(_)) => format!("give the buffer `type = \"{seen}\"`"),
            _ => format!("give the buffer a type whose size divides {seen_stride}"),
        };
        return Err(place.error(format_args!(
            "`{member}`: the shader's {seen}[] has a stride of {seen_stride} bytes, but the {element} elements of \
             `{name}` have a stride of {stride}; {remedy}"
        )));
    }
    Ok(())
}

/// What is allowed about a view, but probably not meant.
pub(super) fn doubts(
    buffer: &BufferSpec,
    packing: &Packing,
    view: &View,
) -> impl Iterator<Item = Diagnostic> {
    reinterpretation(buffer, view).into_iter().chain(lack_of_room(buffer, packing.stride as u32, view))
}

/// Where only a part of a block has another type, only the numbers of an `init` could come out otherwise than meant.
fn reinterpretation(buffer: &BufferSpec, view: &View) -> Option<Diagnostic> {
    let (BufferSpec { name, element, .. }, mut numbers) = (buffer, Vec::new());
    let layout = view.layout().filter(|_| buffer.named_addresses().is_empty())?;
    let last_array = layout.array().map(|array| (array.name(), array.element()));
    for (name, ty) in layout.members().iter().map(|member| (member.name(), member.ty())).chain(last_array) {
        list_numbers(name, ty, &mut numbers);
    }
    let own = element.numbers()?.scalar;

    let is_other =
        |scalar: Scalar| stored(scalar).size() != own.size() || stored(scalar).is_float() != own.is_float();
    let &(part, scalar) = numbers.iter().find(|(_, scalar)| is_other(*scalar))?;
    let message = if numbers.iter().all(|(_, scalar)| is_other(*scalar)) {
        let seen = view.sole_array().map(|(seen, _)| seen).filter(|seen| !matches!(seen, Type::Struct(_)));
        let seen = seen.map_or(scalar.to_string(), Type::to_string);
        format!(
            "`{}` reads the bits of the {element} buffer `{name}` as {seen}, with no conversion",
            view.member
        )
    } else if buffer.has_init() {
        format!(
            "`{}` takes its member `{part}` for {scalar}, but `init` fills `{name}` with {element} elements, whose bits it \
             reads with no conversion",
            view.member
        )
    } else {
        return None;
    };
    Some(view.place.warning(message))
}

/// The type of each number within `ty`, with the name of the member that it is in.
fn list_numbers<'a>(name: &'a str, ty: &'a Type, numbers: &mut Vec<(&'a str, Scalar)>) {
    match ty {
        Type::Scalar(scalar) | Type::Vector { scalar, .. } | Type::Matrix { scalar, .. } => {
            numbers.push((name, *scalar))
        }
        Type::Array { element, .. } => list_numbers(name, element, numbers),
        Type::Struct(fields) => {
            fields.members().iter().for_each(|member| list_numbers(member.name(), member.ty(), numbers))
        }
        _ => {}
    }
}

fn lack_of_room(buffer: &BufferSpec, stride: u32, view: &View) -> Option<Diagnostic> {
    let BufferSpec { name, element, count, .. } = buffer;
    let (seen, seen_stride) = view.sole_array()?;
    let room = count.saturating_mul(stride.into()).checked_div(seen_stride.into())?;
    let threads = view.threads.filter(|&threads| threads == *count && room < threads)?;
    let needed = threads.saturating_mul((seen_stride / stride).into());
    Some(view.place.warning(format_args!(
        "`{name}` has room for {room} of {seen}, and {threads} threads run; `count` counts {element} elements, so one \
         {seen} a thread needs {needed}"
    )))
}
