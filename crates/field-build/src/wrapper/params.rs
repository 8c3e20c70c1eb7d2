//! The struct that holds all that a shader must be given. It is bound by name, so its layout is Rust's own.

use field_push::{BufferLayout, Member, Reflection, Scalar, Type, UniformBlock};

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
    /// Whether it is an `Option`, because the shader has a default.
    pub(super) is_optional: bool,
}

pub(super) fn of_shader(shader: &Reflection, structs: &mut Structs) -> Result<Vec<Param>, String> {
    let members = shader.push_block().map_or(&[][..], |block| block.members());
    // A struct that is both a parameter and in a buffer is two Rust types. The buffer's keeps the plain name.
    let mut blocks: Vec<_> = shader.storage_blocks().iter().map(|block| block.layout()).collect();
    let uniforms = shader.uniform_blocks().iter().flat_map(UniformBlock::members);
    members.iter().chain(uniforms).for_each(|member| referents(member.ty(), &mut blocks));
    for block in blocks {
        pod::element_of(block, structs)?;
    }

    let mut names = Names::new(&[]);
    let mut params = of_members(members, &mut names, structs)?;

    if let Some(instance) = shader.push_block().and_then(|block| block.instance_name()) {
        let is_hidden = |name: &str| {
            shader.storage_blocks().iter().any(|it| it.name() == name)
                || shader.other_descriptors().iter().any(|it| it.name() == name)
        };
        params
            .iter_mut()
            .filter(|param| is_hidden(&param.path))
            .for_each(|param| param.path = format!("{instance}.{}", param.path));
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
            is_optional: false,
        });
    }
    for block in shader.uniform_blocks() {
        params.extend(of_uniforms(block, &mut names, structs)?);
    }
    for (descriptor, ty) in shader.other_descriptors().iter().filter_map(|it| Some((it, it.ty()?))) {
        let (name, set, binding) = (descriptor.name(), descriptor.set(), descriptor.binding());
        let declaration = format!("`{ty} {name}` at set {set}, binding {binding}");
        params.push(Param {
            ident: names.claim(name),
            path: name.to_owned(),
            declaration,
            ty: value(ty, structs)?,
            is_optional: false,
        });
    }
    Ok(params)
}

/// A block with an instance name is one field, and the members of any other are fields themselves.
fn of_uniforms(block: &UniformBlock, names: &mut Names, structs: &mut Structs) -> Result<Vec<Param>, String> {
    if let Some(name) = block.instance_name() {
        let (ty, declaration) =
            (value(&block.layout().as_struct(), structs)?, format!("`uniform {}`", block.layout().name()));
        return Ok(vec![Param {
            ident: names.claim(name),
            path: name.to_owned(),
            declaration,
            ty,
            is_optional: false,
        }]);
    }
    let mut params = of_members(block.members(), names, structs)?;
    for (index, param) in params.iter_mut().enumerate() {
        // The stages of a draw share their loose uniforms by name.
        if !block.is_loose() {
            param.path = format!("{}.{}", block.name(), param.path);
        }
        if block.has_default(index) {
            (param.is_optional, param.ty.text) = (true, format!("::core::option::Option<{}>", param.ty.text));
            param.declaration += ". It starts as the shader's default, and `None` leaves it as it is";
        }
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
        Ok(Param { ident, path: name.to_owned(), declaration, ty: value(ty, structs)?, is_optional: false })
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
        Type::Image(_) => Rust { text: "&'a rt::Image".into(), borrows: true },
        Type::Sampler => Rust::owned("rt::Sampler"),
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
