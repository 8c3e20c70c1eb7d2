//! `[picture]` and `[[draws]]`.

use anyhow::Result;
use field_frame::{Blend, Topology};
use field_slot::Source;

use super::files::Folder;
use super::pool::{self, PoolSpec};
use super::program::Inputs;
use super::tree::{Node, Place};

#[derive(Debug)]
pub(crate) struct PictureSpec {
    pub(crate) place: Option<Place>,
    pub(crate) size: [u32; 2],
    pub(crate) background: [f32; 3],
    /// How many steps a window runs between two pictures.
    pub(crate) steps_per_frame: u32,
}

impl Default for PictureSpec {
    fn default() -> Self {
        Self { place: None, size: [1024, 1024], background: [0.0; 3], steps_per_frame: 1 }
    }
}

impl PictureSpec {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        let fields = node.fields(&["size", "background", "steps-per-frame"])?;
        let mut picture = Self { place: Some(node.place.clone()), ..Self::default() };
        if let Some(size) = fields.get("size") {
            let [width, height] = size.tuple("[width, height]")?;
            picture.size = [width.whole(1..=32_768)?, height.whole(1..=32_768)?];
        }
        if let Some(background) = fields.get("background") {
            let [red, green, blue] = background.tuple("[red, green, blue]")?;
            let level = |node: &Node| match node.real()? {
                level @ 0.0..=1.0 => Ok(level as f32),
                _ => Err(node.expected("a number from 0 to 1")),
            };
            picture.background = [level(red)?, level(green)?, level(blue)?];
        }
        if let Some(steps) = fields.get("steps-per-frame") {
            picture.steps_per_frame = steps.whole(1..=10_000)?;
        }
        Ok(picture)
    }
}

#[derive(Debug)]
pub(crate) struct DrawSpec {
    pub(crate) vertex: Source,
    pub(crate) fragment: Source,
    pub(crate) vertices: u32,
    pub(crate) instances: u32,
    /// The index of the pool whose living each get the vertices.
    pub(crate) over: Option<usize>,
    pub(crate) topology: Topology,
    pub(crate) blend: Blend,
    pub(crate) inputs: Inputs,
}

const TOPOLOGIES: [(&str, Topology); 5] = [
    ("triangles", Topology::Triangles),
    ("triangle-strip", Topology::TriangleStrip),
    ("lines", Topology::Lines),
    ("line-strip", Topology::LineStrip),
    ("points", Topology::Points),
];

const BLENDS: [(&str, Blend); 4] =
    [("alpha", Blend::Alpha), ("add", Blend::Add), ("amplify", Blend::Amplify), ("opaque", Blend::Opaque)];

impl DrawSpec {
    pub(super) fn parse(node: &Node, folder: &Folder, pools: &[PoolSpec]) -> Result<Self> {
        let fields = node.fields(&[
            "vertex",
            "fragment",
            "vertices",
            "instances",
            "over",
            "topology",
            "blend",
            "bind",
            "slots",
        ])?;
        if let (Some(_), Some(instances)) = (fields.get("over"), fields.get("instances")) {
            return Err(instances.place.error("a draw with `over` takes no `instances`"));
        }
        Ok(Self {
            over: fields.optional("over", |node| pool::index(node, pools))?,
            vertex: folder.source(fields.required("vertex")?)?,
            fragment: folder.source(fields.required("fragment")?)?,
            vertices: fields.required("vertices")?.whole(0..=u32::MAX)?,
            instances: fields.optional("instances", |node| node.whole(0..=u32::MAX))?.unwrap_or(1),
            topology: fields
                .optional("topology", |node| node.choice(&TOPOLOGIES))?
                .unwrap_or(Topology::Triangles),
            blend: fields.optional("blend", |node| node.choice(&BLENDS))?.unwrap_or(Blend::Alpha),
            inputs: Inputs::parse(node, &fields, folder)?,
        })
    }
}
