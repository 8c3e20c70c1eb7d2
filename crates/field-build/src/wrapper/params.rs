//! The struct that holds all that a shader must be given. It is bound by name, so its layout is Rust's own.

use field_push::{BufferLayout, Member, Reflection, Scalar, Type};

use super::names::Names;
use super::structs::{NAME, Rust, Structs};
use super::{glam_vector, pod, scalar_name};

/// One field of a struct of parameters.
pub(super) struct Param {
    pub(super) ident: String,
    /// What it is bound to.
    pub(super) path: String,
    declaration: String,
    ty: Rust,
}

pub(super) fn of_shader(shader: &Reflection, structs: &mut Structs) -> Result<Vec<Param>, String> {
    let members = shader.push_block().map_or(&[][..], |block| block.members());
    // A struct that is both a parameter and in a buffer is two Rust types. The buffer's keeps the plain name.
    let mut blocks: Vec<_> = shader.storage_blocks().iter().map(|block| block.layout()).collect();
    members.iter().for_each(|member| referents(member.ty(), &mut blocks));
    for block in blocks {
        pod::element_of(block, structs)?;
    }

    let mut names = Names::new(&[]);
    let mut params = of_members(members, &mut names, structs)?;
    let instance = shader.push_block().and_then(|block| block.instance_name());
    for block in shader.storage_blocks() {
        if let (Some(hidden), Some(instance)) = (params.iter_mut().find(|p| p.path == block.name()), instance)
        {
            hidden.path = format!("{instance}.{}", hidden.path);
        }
    }
    for block in shader.storage_blocks() {
        let layout = block.layout();
        let only_member = layout.array().filter(|_| layout.members().is_empty()).map(|array| array.name());
        params.push(Param {
            ident: names.claim(block.instance_name().or(only_member).unwrap_or(block.name())),
            path: block.name().to_owned(),
            declaration: format!(
                "`buffer {}` at set {}, binding {}",
                layout.name(),
                block.set(),
                block.binding()
            ),
            ty: buffer(layout, structs)?,
        });
    }
    Ok(params)
}

/// The definition of a struct of these fields, and its lifetime parameter if it has one.
pub(super) fn definition(name: &str, params: &[Param]) -> (String, &'static str) {
    let lifetime = if params.iter().any(|param| param.ty.borrows) { "<'a>" } else { "" };
    let fields: String = params
        .iter()
        .map(|p| format!("    /// {}.\n    pub {}: {},\n", p.declaration, p.ident, p.ty.text))
        .collect();
    (format!("#[derive(Clone, Copy, Debug)]\npub struct {name}{lifetime} {{\n{fields}}}\n"), lifetime)
}

fn referents<'a>(ty: &'a Type, found: &mut Vec<&'a BufferLayout>) {
    match ty {
        Type::Reference { layout, .. } => found.extend(layout.as_deref()),
        Type::Array { element, .. } => referents(element, found),
        Type::Struct(ty) => ty.members().iter().for_each(|member| referents(member.ty(), found)),
        _ => {}
    }
}

fn of_members(members: &[Member], names: &mut Names, structs: &mut Structs) -> Result<Vec<Param>, String> {
    let param = |member: &Member| {
        let (name, ty) = (member.name(), member.ty());
        let (ident, declaration) = (names.claim(name), format!("`{ty} {name}`"));
        Ok(Param { ident, path: name.to_owned(), declaration, ty: value(ty, structs)? })
    };
    members.iter().map(param).collect()
}

fn buffer(block: &BufferLayout, structs: &mut Structs) -> Result<Rust, String> {
    Ok(Rust { text: format!("&'a rt::Buffer<{}>", pod::element_of(block, structs)?), borrows: true })
}

fn value(ty: &Type, structs: &mut Structs) -> Result<Rust, String> {
    let array = |scalar: Scalar, len| Rust::owned(scalar_name(scalar)).array(len);
    Ok(match *ty {
        Type::Scalar(scalar) => Rust::owned(scalar_name(scalar)),
        Type::Vector { scalar, len, .. } => glam_vector(scalar, len).map_or(array(scalar, len), Rust::owned),
        Type::Matrix { scalar, columns, rows, .. } => match scalar {
            Scalar::F32 if columns == rows => Rust::owned(format!("rt::glam::Mat{rows}")),
            Scalar::F64 if columns == rows => Rust::owned(format!("rt::glam::DMat{rows}")),
            _ => array(scalar, rows).array(columns),
        },
        Type::Array { ref element, len, .. } => value(element, structs)?.array(len),
        Type::Reference { layout: Some(ref block), .. } => buffer(block, structs)?,
        Type::Struct(ref ty) => {
            let params = of_members(ty.members(), &mut Names::new(&[]), structs)?;
            let (definition, lifetime) = definition(NAME, &params);
            let fields: Vec<_> =
                params.iter().map(|p| format!("({:?}, &self.{})", p.path, p.ident)).collect();
            let code = format!(
                "/// `{}` as a parameter.
{definition}impl{lifetime} rt::Value for {NAME}{lifetime} {{
    fn write(&self, to: rt::Target<'_>) -> rt::Result<()> {{
        to.fields(&[{}])
    }}
}}
",
                ty.name(),
                fields.join(", ")
            );
            Rust { text: structs.define(ty.name(), code) + lifetime, borrows: !lifetime.is_empty() }
        }
        _ => return Err(format!("{ty} has no Rust type")),
    })
}
