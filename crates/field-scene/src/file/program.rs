//! `[[passes]]` and `[[draws]]`.

use std::path::Path;

use field_diagnostic::suggest;
use field_frame::{Blend, Draw, Topology};
use field_slot::{Compiler, ConstantValue, Language, SlotSource, Source, Stage};

use super::files::Folder;
use super::{Fields, ImageSpec, KeyPlace, Params, SceneFile, TomlNode, TomlValue};
use crate::Result;
use crate::instruments::pool_index;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Size {
    Threads([u32; 3]),
    Groups([u32; 3]),
    /// Threads in as many rows as the device needs.
    Folded(u32),
    /// A thread for each of the living of the pool that has this index among the instruments.
    Living {
        pool: usize,
        capacity: u32,
    },
}

/// Checkpoints store and compare this text, so it must not change.
impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Threads([x, y, z]) => write!(f, "{x} × {y} × {z} threads"),
            Self::Groups([x, y, z]) => write!(f, "{x} × {y} × {z} groups"),
            Self::Folded(threads) => write!(f, "{threads} folded threads"),
            Self::Living { .. } => write!(f, "over the living"),
        }
    }
}

/// How much a draw draws.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DrawSize {
    pub(crate) vertices: u32,
    pub(crate) instances: u32,
    /// The index of the pool whose living each get the vertices.
    pub(crate) over: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct ProgramSpec {
    /// Such as `pass2` or `draw1`. Checkpoints store slots under it.
    pub(crate) label: String,
    /// Of the `[[passes]]` or `[[draws]]` line.
    pub(crate) place: KeyPlace,
    /// The compute or the vertex shader.
    pub(crate) shader: Source,
    pub(crate) role: Role,
    /// What these mean depends on the types of the shader's members.
    pub(crate) bind: Vec<TomlNode>,
    pub(crate) slots: Vec<SlotSpec>,
    pub(crate) entries: Vec<(Stage, String)>,
    pub(crate) constants: Vec<(String, ConstantValue)>,
    pub(crate) defines: Vec<(String, String)>,
}

#[derive(Debug)]
pub(crate) enum Role {
    Pass {
        size: Size,
        size_place: KeyPlace,
        once: bool,
    },
    Draw {
        fragment: Source,
        /// Whether it has no vertex shader of its own, and covers its target.
        is_covering: bool,
        count: DrawSize,
        topology: Topology,
        blend: Blend,
        tests_depth: bool,
        /// The index of the image that it goes into, in place of the picture.
        into: Option<(usize, KeyPlace)>,
    },
}

/// The keys that passes and draws have in common.
const SHADER_KEYS: [&str; 5] = ["entry", "constants", "defines", "bind", "slots"];

const TOPOLOGIES: [(&str, Topology); 5] = [
    ("triangles", Topology::Triangles),
    ("triangle-strip", Topology::TriangleStrip),
    ("lines", Topology::Lines),
    ("line-strip", Topology::LineStrip),
    ("points", Topology::Points),
];

const BLENDS: [(&str, Blend); 4] =
    [("alpha", Blend::Alpha), ("add", Blend::Add), ("amplify", Blend::Amplify), ("opaque", Blend::Opaque)];

impl ProgramSpec {
    /// But for those that a group has too.
    pub(super) fn pass_keys() -> Vec<&'static str> {
        [&["shader", "threads", "groups", "over", "fold"][..], &SHADER_KEYS].concat()
    }

    pub(super) fn pass(
        number: usize,
        node: &TomlNode,
        fields: &Fields<'_>,
        once: bool,
        file: &SceneFile,
    ) -> Result<Self> {
        let SceneFile { folder, instruments, .. } = file;
        let shader = folder.source(fields.required("shader")?)?;
        let (size, stated) = match (fields.get("threads"), fields.get("groups"), fields.get("over")) {
            (Some(threads), None, None) => (Size::Threads(axes(threads)?), threads),
            (None, Some(groups), None) => (Size::Groups(axes(groups)?), groups),
            (None, None, Some(over)) => {
                let (pool, capacity) = pool_index(over, instruments)?;
                (Size::Living { pool, capacity }, over)
            }
            (None, None, None) => {
                return Err(node
                    .place
                    .error("a pass needs `threads` or `groups`, or `over` and a pool's name"));
            }
            (Some(_), Some(groups), None) => {
                return Err(groups.place.error("a pass takes `threads` or `groups`, not both"));
            }
            (.., Some(over)) => {
                return Err(over.place.error("a pass with `over` takes no `threads` or `groups`"));
            }
        };
        let size = match (size, fields.optional("fold", TomlNode::flag)?) {
            (Size::Threads([threads, 1, 1]), Some(true)) => Size::Folded(threads),
            (_, Some(true)) => return Err(stated.place.error("`fold` needs `threads` to be one number")),
            _ => size,
        };

        let role = Role::Pass { size, size_place: stated.place.clone(), once };
        Self::new(format!("pass{number}"), shader, role, node, fields, file)
    }

    pub(super) fn draw(number: usize, node: &TomlNode, file: &SceneFile) -> Result<Self> {
        let SceneFile { folder, instruments, images, .. } = file;
        const GEOMETRY_KEYS: [&str; 5] = ["vertex", "vertices", "instances", "over", "topology"];
        let fields = node
            .fields(&[&GEOMETRY_KEYS[..], &["fragment", "blend", "depth", "into"], &SHADER_KEYS].concat())?;
        if let (Some(_), Some(instances)) = (fields.get("over"), fields.get("instances")) {
            return Err(instances.place.error("a draw with `over` takes no `instances`"));
        }
        let over = fields.optional("over", |node| pool_index(node, instruments))?.map(|(pool, _)| pool);
        let is_covering = GEOMETRY_KEYS.iter().all(|key| fields.get(key).is_none());
        let (vertex, vertices) = match is_covering {
            true => (Draw::covering_vertices(), 3),
            false => (
                folder.source(fields.required("vertex")?)?,
                fields.required("vertices")?.whole(0..=u32::MAX)?,
            ),
        };
        let role = Role::Draw {
            fragment: folder.source(fields.required("fragment")?)?,
            is_covering,
            into: fields
                .optional("into", |node| Ok((image_to_draw_into(node, images)?, node.place.clone())))?,
            count: DrawSize {
                vertices,
                instances: fields.optional("instances", |node| node.whole(0..=u32::MAX))?.unwrap_or(1),
                over,
            },
            topology: fields.optional("topology", |node| node.choice(&TOPOLOGIES))?.unwrap_or_default(),
            blend: fields.optional("blend", |node| node.choice(&BLENDS))?.unwrap_or_default(),
            tests_depth: fields.optional("depth", TomlNode::flag)?.unwrap_or(false),
        };
        Self::new(format!("draw{number}"), vertex, role, node, &fields, file)
    }

    fn new(
        label: String,
        shader: Source,
        role: Role,
        node: &TomlNode,
        fields: &Fields<'_>,
        file: &SceneFile,
    ) -> Result<Self> {
        let bind = fields.each_entry("bind", |node| Ok(node.clone()))?;
        let slots = fields.each_entry("slots", |node| SlotSpec::parse(node, &file.folder))?;
        let constants =
            fields.each_entry("constants", |node| Ok((node.key.to_string(), constant_value(node)?)))?;
        let macros = fields.each_entry("defines", |node| Ok(&*node.key))?;
        let defines = fields.each_entry("defines", |node| {
            Ok((node.key.to_string(), macro_text(node, &macros, &file.params)?))
        })?;
        let place = node.place.clone();
        let mut spec =
            Self { label, place, shader, role, bind, slots, entries: Vec::new(), constants, defines };
        let stages: Vec<_> = spec.stages().map(|(stage, _)| stage).collect();
        spec.entries = fields.optional("entry", |node| entries(node, &stages))?.unwrap_or_default();
        Ok(spec)
    }

    /// The shaders that the scene names.
    pub(crate) fn stages(&self) -> impl Iterator<Item = (Stage, &Source)> {
        let (first, second) = match &self.role {
            Role::Pass { .. } => (Some(Stage::Compute), None),
            Role::Draw { fragment, is_covering, .. } => {
                ((!is_covering).then_some(Stage::Vertex), Some((Stage::Fragment, fragment)))
            }
        };
        first.map(|stage| (stage, &self.shader)).into_iter().chain(second)
    }

    /// The image that a draw goes into.
    pub(crate) fn target_image(&self) -> Option<usize> {
        if let Role::Draw { into: Some((image, _)), .. } = self.role { Some(image) } else { None }
    }

    /// Whether it is part of the simulation, and not only of its picture.
    pub(crate) fn simulates(&self) -> bool {
        matches!(self.role, Role::Pass { .. }) || self.target_image().is_some()
    }

    /// The most threads that a pass asks for, if it says.
    pub(crate) fn threads(&self) -> Option<u64> {
        match self.role {
            Role::Pass { size: Size::Threads(axes), .. } => {
                axes.iter().try_fold(1_u64, |all, &axis| all.checked_mul(axis.into()))
            }
            Role::Pass { size: Size::Folded(threads) | Size::Living { capacity: threads, .. }, .. } => {
                Some(threads.into())
            }
            _ => None,
        }
    }
}

fn image_to_draw_into(node: &TomlNode, images: &[ImageSpec]) -> Result<usize> {
    let name = node.text()?;
    let Some(index) = images.iter().position(|image| image.name == name) else {
        let advice = suggest(name, images.iter().map(ImageSpec::name));
        return Err(node.place.error(format_args!("there is no image `{name}`{advice}")));
    };
    match &images[index] {
        image if image.size.len() == 3 => {
            Err(node.place.error(format_args!("`{name}` is 3D, and a draw needs a 2D image")))
        }
        image if image.format.encoding().is_integer() => {
            Err(node.place.error(format_args!("`{name}` is {}, and a draw gives floats", image.format)))
        }
        _ => Ok(index),
    }
}

/// A name for the only stage, or a table with one for either.
fn entries(node: &TomlNode, stages: &[Stage]) -> Result<Vec<(Stage, String)>> {
    match (&node.value, stages) {
        (TomlValue::Table(_), _) => {
            let fields = node.fields(&Vec::from_iter(stages.iter().map(|stage| stage.name())))?;
            let named = stages.iter().filter_map(|&stage| Some((stage, fields.get(stage.name())?)));
            named.map(|(stage, name)| Ok((stage, name.text()?.to_owned()))).collect()
        }
        (_, &[stage]) => Ok(vec![(stage, node.text()?.to_owned())]),
        _ => Err(node.expected("a name for either stage, as in { vertex = \"…\", fragment = \"…\" }")),
    }
}

fn constant_value(node: &TomlNode) -> Result<ConstantValue> {
    match *node.worked_out()? {
        TomlValue::Bool(flag) => Ok(flag.into()),
        TomlValue::Whole(whole) => Ok(ConstantValue::Whole(whole)),
        TomlValue::Real(real) => Ok(real.into()),
        _ => Err(node.expected("a number, true or false")),
    }
}

/// The preprocessor would take `true` for 0, so it becomes 1.
///
/// A text is GLSL, and stays as it is, unless it names a param. If that is one of the `macros` too, it may still be GLSL.
fn macro_text(node: &TomlNode, macros: &[&str], params: &Params) -> Result<String> {
    match node.value {
        TomlValue::Text(ref text) => match (params.named_in(text), node.worked_out()) {
            (named, _) if named.is_empty() => Ok(text.clone()),
            (named, Err(_)) if named.iter().all(|name| macros.contains(&&**name) && **name != *node.key) => {
                Ok(text.clone())
            }
            (_, number) => Ok(number?.to_string()),
        },
        TomlValue::Bool(flag) => Ok(u8::from(flag).to_string()),
        TomlValue::Whole(_) | TomlValue::Real(_) => Ok(node.value.to_string()),
        _ => Err(node.expected("a number or a text")),
    }
}

fn axes(node: &TomlNode) -> Result<[u32; 3]> {
    let stated = node.list().unwrap_or(std::slice::from_ref(node));
    if !(1..=3).contains(&stated.len()) {
        return Err(node.expected("a number, [w, h] or [x, y, z]"));
    }
    let mut axes = [1; 3];
    for (axis, stated) in axes.iter_mut().zip(stated) {
        *axis = stated.whole(0..=u32::MAX)?;
    }
    Ok(axes)
}

#[derive(Debug)]
pub(crate) struct SlotSpec {
    pub(crate) name: String,
    pub(crate) place: KeyPlace,
    language: Language,
    pub(crate) source: Source,
}

impl SlotSpec {
    pub(crate) fn to_source(&self, compiler: &Compiler) -> SlotSource {
        match self.source.path() {
            Some(_) => SlotSource::following(compiler.view_of(&self.source)),
            None => SlotSource::text(self.language, &*self.source.read(&mut Vec::new()).unwrap_or_default()),
        }
    }

    fn parse(node: &TomlNode, folder: &Folder) -> Result<Self> {
        let wrong = || node.expected("a .stack or .glsl file, or { stack = \"…\" } or { glsl = \"…\" }");
        let (language, source) = if let TomlValue::Text(name) = &node.value {
            let language = match Path::new(name).extension() {
                Some(extension) if extension.eq_ignore_ascii_case("stack") => Language::StackSl,
                Some(extension) if extension.eq_ignore_ascii_case("glsl") => Language::Glsl,
                _ => return Err(wrong()),
            };
            // A resumed run has the slot's text even without its file.
            (language, folder.unchecked_source(node)?)
        } else {
            node.entries().map_err(|_| wrong())?;
            let fields = node.fields(&["stack", "glsl"])?;
            let (language, text) = match (fields.get("stack"), fields.get("glsl")) {
                (Some(text), None) => (Language::StackSl, text),
                (None, Some(text)) => (Language::Glsl, text),
                _ => return Err(wrong()),
            };
            (language, Source::text(node.key.to_string(), text.text()?))
        };
        Ok(Self { name: node.key.to_string(), place: node.place.clone(), language, source })
    }
}
