//! `[[passes]]`, and the `bind` and `slots` tables that draws have too.

use std::path::Path;

use anyhow::Result;
use field_slot::{Language, SlotSource, Source};

use super::files::Folder;
use super::pool::{self, PoolSpec};
use super::tree::{Fields, Node, Place, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Size {
    Threads([u32; 3]),
    Groups([u32; 3]),
    /// Threads in as many rows as the device needs.
    Folded(u32),
    /// A thread for each of the living of the pool with this index.
    Living(usize),
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Threads([x, y, z]) => write!(f, "{x} × {y} × {z} threads"),
            Self::Groups([x, y, z]) => write!(f, "{x} × {y} × {z} groups"),
            Self::Folded(threads) => write!(f, "{threads} folded threads"),
            Self::Living(_) => write!(f, "over the living"),
        }
    }
}

#[derive(Debug)]
pub(crate) struct PassSpec {
    pub(crate) shader: Source,
    pub(crate) size: Size,
    pub(crate) size_place: Place,
    pub(crate) once: bool,
    pub(crate) inputs: Inputs,
}

impl PassSpec {
    pub(super) fn parse(node: &Node, folder: &Folder, pools: &[PoolSpec]) -> Result<Self> {
        let fields =
            node.fields(&["shader", "threads", "groups", "over", "fold", "once", "bind", "slots"])?;
        let shader = folder.source(fields.required("shader")?)?;
        let (size, stated) = match (fields.get("threads"), fields.get("groups"), fields.get("over")) {
            (Some(threads), None, None) => (Size::Threads(axes(threads)?), threads),
            (None, Some(groups), None) => (Size::Groups(axes(groups)?), groups),
            (None, None, Some(over)) => (Size::Living(pool::index(over, pools)?), over),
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
        let size = match (size, fields.optional("fold", Node::flag)?) {
            (Size::Threads([threads, 1, 1]), Some(true)) => Size::Folded(threads),
            (_, Some(true)) => return Err(stated.place.error("`fold` needs `threads` to be one number")),
            _ => size,
        };
        Ok(Self {
            shader,
            size,
            size_place: stated.place.clone(),
            once: fields.optional("once", Node::flag)?.unwrap_or(false),
            inputs: Inputs::parse(node, &fields, folder)?,
        })
    }
}

fn axes(node: &Node) -> Result<[u32; 3]> {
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

/// What a pass or a draw is given.
#[derive(Debug)]
pub(crate) struct Inputs {
    /// Of the `[[passes]]` or `[[draws]]` line.
    pub(crate) place: Place,
    /// What these mean depends on the types of the shader's members.
    pub(crate) bind: Vec<Node>,
    pub(crate) slots: Vec<SlotSpec>,
}

impl Inputs {
    pub(super) fn parse(node: &Node, fields: &Fields<'_>, folder: &Folder) -> Result<Self> {
        Ok(Self {
            place: node.place.clone(),
            bind: fields.each_entry("bind", |node| Ok(node.clone()))?,
            slots: fields.each_entry("slots", |node| SlotSpec::parse(node, folder))?,
        })
    }
}

#[derive(Debug)]
pub(crate) struct SlotSpec {
    pub(crate) name: String,
    pub(crate) place: Place,
    language: Language,
    pub(crate) source: Source,
}

impl SlotSpec {
    pub(crate) fn to_source(&self) -> SlotSource {
        match self.source.path() {
            // The name is the path as the user would write it, which is what reports should show.
            Some(_) => SlotSource::file(self.source.name()),
            None => SlotSource::text(self.language, &*self.source.read(&mut Vec::new()).unwrap_or_default()),
        }
    }

    fn parse(node: &Node, folder: &Folder) -> Result<Self> {
        let wrong = || node.expected("a .stack or .glsl file, or { stack = \"…\" } or { glsl = \"…\" }");
        let (language, source) = if let Value::Text(name) = &node.value {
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
