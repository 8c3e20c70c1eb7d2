//! Rust types with exactly the bytes of a buffer's contents.

use field_push::{BufferLayout, Member, Scalar, Type};

use super::names::Names;
use super::structs::{NAME, Rust, Structs};
use super::{glam_vector, scalar_name};

/// The strictest alignment that any of our types has.
const MAX_ALIGN: u32 = 16;

/// The element type of the `Buffer` that holds this block.
pub(super) fn element_of(block: &BufferLayout, structs: &mut Structs) -> Result<String, String> {
    let mut pod = Pod { structs };
    let fields = fields(block.members());
    match (block.array(), &fields[..]) {
        (Some(array), []) if array.offset() == 0 => pod.element(array.element(), array.stride(), MAX_ALIGN),
        (Some(array), _) => {
            // No one type describes both parts. The buffer is words, and each part gets a type to cast to.
            pod.structure(block.name(), &fields, array.offset(), MAX_ALIGN)?;
            pod.element(array.element(), array.stride(), MAX_ALIGN)?;
            Ok("u32".to_owned())
        }
        (None, [(_, 0, Type::Array { element, stride, .. })]) => pod.element(element, *stride, MAX_ALIGN),
        (None, _) => {
            let align = block.members().iter().map(|member| alignment(member.ty(), true)).max();
            pod.structure(
                block.name(),
                &fields,
                block.fixed_size().next_multiple_of(align.unwrap_or(1)),
                MAX_ALIGN,
            )
        }
    }
}

/// A name, an offset and a type.
type Field<'a> = (&'a str, u32, &'a Type);

fn fields(members: &[Member]) -> Vec<Field<'_>> {
    let mut fields: Vec<_> =
        members.iter().map(|member| (member.name(), member.offset(), member.ty())).collect();
    fields.sort_by_key(|(_, offset, _)| *offset);
    fields
}

/// The alignment under std430, or else under scalar layout.
fn alignment(ty: &Type, std430: bool) -> u32 {
    match ty {
        Type::Vector { scalar, len, .. } if std430 => scalar.size() * len.next_power_of_two(),
        Type::Matrix { stride, .. } if std430 => stride.next_power_of_two(),
        Type::Scalar(scalar) | Type::Vector { scalar, .. } | Type::Matrix { scalar, .. } => scalar.size(),
        Type::Array { element, .. } => alignment(element, std430),
        Type::Struct(ty) => {
            ty.members().iter().map(|member| alignment(member.ty(), std430)).max().unwrap_or(1)
        }
        _ => 8,
    }
}

/// The largest alignment, up to `align`, that this offset or size keeps.
fn narrow(align: u32, bytes: u32) -> u32 {
    1 << (align | bytes).trailing_zeros()
}

/// Each method takes `align`, the most alignment that the place can promise. Scalar layout puts a `vec4` at any
/// multiple of four, where glam's aligned types cannot go and plain arrays do.
struct Pod<'a> {
    structs: &'a mut Structs,
}

impl Pod<'_> {
    /// A type of exactly `stride` bytes.
    fn element(&mut self, ty: &Type, stride: u32, align: u32) -> Result<String, String> {
        let align = narrow(align, stride);
        match ty {
            Type::Struct(ty) => self.structure(ty.name(), &fields(ty.members()), stride, align),
            Type::Vector { scalar: Scalar::F32, len: 3, .. } if (stride, align) == (16, 16) => {
                Ok("rt::glam::Vec3A".to_owned())
            }
            _ if ty.size() == stride => Ok(self.field(ty, stride, align)?.0),
            _ => self.structure(&format!("Padded_{ty}"), &[("value", 0, ty)], stride, align),
        }
    }

    /// A type and its size, given `room` bytes before whatever comes next.
    fn field(&mut self, ty: &Type, room: u32, align: u32) -> Result<(String, u32), String> {
        let array = |scalar: Scalar, len| Rust::owned(scalar_name(scalar)).array(len);
        let text = match *ty {
            Type::Scalar(scalar) => scalar_name(scalar).to_owned(),
            Type::Vector { scalar: Scalar::F32, len: 4, .. } if align < 16 => array(Scalar::F32, 4).text,
            Type::Vector { scalar, len, .. } => glam_vector(scalar, len).unwrap_or(array(scalar, len).text),
            Type::Matrix { scalar, columns, rows, stride, row_major, .. } => {
                match (scalar, row_major, [columns, rows, stride], align) {
                    (Scalar::F32, false, [2, 2, 8], 16) => "rt::glam::Mat2".to_owned(),
                    (Scalar::F32, false, [3, 3, 12], _) => "rt::glam::Mat3".to_owned(),
                    (Scalar::F32, false, [3, 3, 16], 16) => "rt::glam::Mat3A".to_owned(),
                    (Scalar::F32, false, [4, 4, 16], 16) => "rt::glam::Mat4".to_owned(),
                    _ => array(scalar, stride / scalar.size()).array(ty.size() / stride).text,
                }
            }
            Type::Array { ref element, len, stride, .. } => {
                Rust::owned(self.element(element, stride, align)?).array(len).text
            }
            Type::Struct(ref inner) => {
                // With its usual padding, it is the same Rust type here as it is as an array's element.
                let [roomy, tight] =
                    [true, false].map(|std430| ty.size().next_multiple_of(alignment(ty, std430)));
                let size = if roomy <= room { roomy } else { tight };
                return Ok((self.structure(inner.name(), &fields(inner.members()), size, align)?, size));
            }
            Type::Reference { .. } => "u64".to_owned(),
            _ => return Err(format!("{ty} has no Rust type")),
        };
        Ok((text, ty.size()))
    }

    fn structure(
        &mut self,
        glsl_name: &str,
        fields: &[Field<'_>],
        size: u32,
        align: u32,
    ) -> Result<String, String> {
        let mut names = Names::new(&[]);
        let idents: Vec<String> = fields.iter().map(|(name, ..)| names.claim(name)).collect();
        let (mut body, mut checks, mut pads) = (String::new(), String::new(), 0);
        let mut pad = |body: &mut String, bytes: u32| {
            if bytes > 0 {
                *body += &format!(
                    "    /// Padding.\n    pub {}: [u8; {bytes}],\n",
                    names.claim(&format!("_pad{pads}"))
                );
                pads += 1;
            }
        };
        let mut end = 0;
        for (index, (&(name, offset, ty), ident)) in fields.iter().zip(&idents).enumerate() {
            let room = fields.get(index + 1).map_or(size, |next| next.1).saturating_sub(offset);
            let align = narrow(align, size | offset);
            let (rust, len) = self.field(ty, room, align)?;
            if len > room || alignment(ty, false) > align {
                return Err(format!(
                    "`{glsl_name}` packs `{name}` more tightly than a Rust struct can; pad each struct in it to a \
                     multiple of its widest number"
                ));
            }
            pad(&mut body, offset - end);
            let order = if matches!(ty, Type::Matrix { row_major: true, .. }) { ", by rows" } else { "" };
            body += &format!("    /// `{ty} {name}` at byte {offset}{order}.\n    pub {ident}: {rust},\n");
            checks += &format!(
                "    assert!(::core::mem::offset_of!({NAME}, {ident}) == {offset} && ::core::mem::size_of::<{rust}>() == {len});\n"
            );
            end = offset + len;
        }
        pad(&mut body, size - end);
        let code = format!(
            "/// `{glsl_name}` as it lies in a buffer: {size} bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct {NAME} {{
{body}}}
const _: () = {{
    assert!(::core::mem::size_of::<{NAME}>() == {size});
{checks}}};
// SAFETY: every field is made of numbers.
unsafe impl rt::Zeroable for {NAME} {{}}
// SAFETY: the same, and the assertions above leave no byte between or after the fields.
unsafe impl rt::Pod for {NAME} {{}}
impl ::core::default::Default for {NAME} {{
    fn default() -> Self {{
        rt::Zeroable::zeroed()
    }}
}}
"
        );
        Ok(self.structs.define(glsl_name, code))
    }
}
