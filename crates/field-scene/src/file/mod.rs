//! A scene as its file states it. Nothing here compiles a shader or needs a device.

mod buffer;
mod camera;
mod element;
mod files;
mod formula;
mod image;
mod knob;
mod listed;
mod loops;
mod params;
mod picture;
mod place;
mod primitive;
mod program;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use field_checkpoint::CheckpointFile;
use field_frame::Camera;

pub use buffer::BufferSpec;
pub(crate) use element::{Element, Numbers, stored};
pub use files::{Files, read_text};
pub(crate) use files::{Folder, FoundScene, find, read_scene};
pub use image::ImageSpec;
pub(crate) use image::{parse_sampler, sampler_text, scalar_of, sides_text};
pub use knob::KnobKind;
pub(crate) use knob::{KnobSpec, lane_text, with_knobs};
pub(crate) use loops::{Count, Entry, Loop};
pub use params::Param;
pub(crate) use params::Params;
pub(crate) use picture::PictureSpec;
pub(crate) use place::KeyPlace;
pub(crate) use primitive::{Operand, PrimitiveSpec, REDUCTIONS, Rebuild, Work};
pub(crate) use program::{DrawSize, ProgramSpec, Role, Size};
pub(crate) use tree::{Fields, TomlNode, TomlValue, parse as parse_toml};

use self::loops::Passes;
use crate::instruments::{Declarations, GridSpec, KINDS};
use crate::{Loader, Result};

/// The live values that no knob or buffer hides.
pub(crate) const LIVE_VALUES: [&str; 6] = ["step", "time", "dt", "aspect", "width", "height"];

pub(crate) const DEFAULT_DT: f64 = 1.0 / 60.0;

/// One of a scene's buffers or images, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stored {
    Buffer(usize),
    Image(usize),
}

impl Stored {
    /// The key of its kind's tables.
    fn table(self) -> &'static str {
        if matches!(self, Self::Image(_)) { "images" } else { "buffers" }
    }
}

/// A buffer or an image as a binding names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Half {
    pub(crate) of: Stored,
    pub(crate) previous: bool,
}

#[derive(Debug)]
pub(crate) struct SceneFile {
    /// As the user gave it.
    pub(crate) name: String,
    /// `None` unless the scene is on disk.
    pub(crate) path: Option<PathBuf>,
    pub(crate) folder: Folder,
    pub(crate) text: Arc<str>,
    pub(crate) params: Params,
    pub(crate) camera: Camera,
    pub(crate) buffers: Vec<BufferSpec>,
    pub(crate) images: Vec<ImageSpec>,
    pub(crate) instruments: Declarations,
    pub(crate) knobs: Vec<KnobSpec>,
    /// The passes and then the draws, until their plans take them over.
    pub(crate) programs: Vec<ProgramSpec>,
    /// The passes that need no shader.
    pub(crate) primitives: Vec<PrimitiveSpec>,
    /// How the passes are grouped and repeated.
    pub(crate) entries: Vec<Entry>,
    pub(crate) picture: PictureSpec,
}

impl SceneFile {
    /// A run that is `resumed` does not need the `init` files.
    pub(crate) fn parse(
        scene: &Path,
        found: FoundScene,
        resumed: Option<&CheckpointFile>,
        loader: &Loader,
    ) -> Result<Self> {
        let FoundScene { name, path, text, folder } = found;
        let root = tree::parse(&name, &text)?;
        let keys = [
            &["dt", "params", "buffers", "images"][..],
            &KINDS.map(|(key, _)| key),
            &["knobs", "passes", "picture", "camera", "draws"],
        ];
        let fields = root.fields(&keys.concat())?;
        if ["buffers", "images", "passes", "draws"].iter().all(|key| fields.get(key).is_none()) {
            return Err(root.place.error(
                "the scene has no buffers, passes or draws; `fieldstate new DIR` writes one that has",
            ));
        }
        let params = Params::parse(&fields, &loader.settings)?;
        root.set_params(params.clone());
        let mut instruments = Declarations::parse(&fields)?;
        instruments.pin(&loader.resolved.probed, &root.place);
        let buffers = fields.each_entry("buffers", |node| BufferSpec::parse(node, &folder, resumed))?;
        let images = fields.each_entry("images", |node| ImageSpec::parse(node, &folder, resumed))?;
        if let Some(image) =
            images.iter().find(|image| buffers.iter().any(|buffer| buffer.name == image.name))
        {
            return Err(image
                .place
                .error(format_args!("`{}` is a buffer too: give the image another name", image.name)));
        }
        let mut file = Self {
            name: scene.display().to_string(),
            path,
            folder,
            text: root.place.text.clone(),
            params,
            camera: fields.optional("camera", camera::parse)?.unwrap_or_default(),
            buffers,
            images,
            instruments,
            knobs: fields.each_entry("knobs", KnobSpec::parse)?,
            programs: Vec::new(),
            primitives: Vec::new(),
            entries: Vec::new(),
            picture: fields.optional("picture", PictureSpec::parse)?.unwrap_or_default(),
        };
        let mut passes = Passes::default();
        let entries = fields.optional("passes", |list| loops::parse(list, &[], &file, &mut passes))?;
        let Passes { mut programs, primitives } = passes;
        programs
            .extend(fields.each_repeated("draws", |number, node| ProgramSpec::draw(number, node, &file))?);
        for pass in &primitives {
            let description = pass.description(&file);
            let grid = pass.rebuild().and_then(|rebuild| file.instruments.get_mut::<GridSpec>(rebuild.grid));
            grid.map_or(Ok(()), |grid| grid.expect(pass, description))?;
        }
        (file.programs, file.primitives, file.entries) = (programs, primitives, entries.unwrap_or_default());
        Ok(file)
    }

    /// The half that a name such as `state` or `state.previous` gives, if it is a buffer's or an image's.
    pub(crate) fn half_named(&self, text: &str) -> Result<Option<Half>, String> {
        let stem = text.strip_suffix(".previous");
        match self.stored().find(|&(_, name, _)| name == stem.unwrap_or(text)) {
            Some((of, stem, false)) if stem != text => {
                Err(format!("`{text}` needs `ping-pong = true` in [{}.{stem}]", of.table()))
            }
            found => Ok(found.map(|(of, ..)| Half { of, previous: stem.is_some() })),
        }
    }

    pub(crate) fn name_of(&self, stored: Stored) -> &str {
        match stored {
            Stored::Buffer(index) => &self.buffers[index].name,
            Stored::Image(index) => &self.images[index].name,
        }
    }

    /// The buffers and then the images, each with its name and whether it is a ping-pong.
    pub(crate) fn stored(&self) -> impl Iterator<Item = (Stored, &str, bool)> {
        let buffers = self
            .buffers
            .iter()
            .enumerate()
            .map(|(index, it)| (Stored::Buffer(index), &*it.name, it.ping_pong));
        buffers.chain(
            self.images.iter().enumerate().map(|(index, it)| (Stored::Image(index), &*it.name, it.ping_pong)),
        )
    }

    pub(crate) fn is_ping_pong(&self, stored: Stored) -> bool {
        match stored {
            Stored::Buffer(index) => self.buffers[index].ping_pong,
            Stored::Image(index) => self.images[index].ping_pong,
        }
    }

    pub(crate) fn description_of(&self, stored: Stored) -> String {
        match stored {
            Stored::Buffer(index) => self.buffers[index].description(),
            Stored::Image(index) => self.images[index].description(),
        }
    }

    /// The path of a shader or an include, from the scene's folder.
    pub(crate) fn as_named<'a>(&self, file: &'a str) -> &'a str {
        let folder = self.path.as_deref().and_then(Path::parent);
        folder.and_then(|folder| Path::new(file).strip_prefix(folder).ok()?.to_str()).unwrap_or(file)
    }
}

/// The key of a buffer's or an image's table. It names entries in checkpoints, and stands before `=` in options.
fn stored_name(node: &TomlNode, kind: &str) -> Result<String> {
    let name = node.key.to_string();
    if name.is_empty() || name.contains(|c: char| c.is_control() || matches!(c, '.' | '=' | '/')) {
        return Err(node
            .place
            .error(format_args!("{name:?} cannot name {kind}: leave out `.`, `=` and `/`")));
    }
    Ok(name)
}

/// As Python writes a tuple.
pub(crate) fn shape_text(shape: &[u64]) -> String {
    let axes: Vec<_> = shape.iter().map(u64::to_string).collect();
    format!("({}{})", axes.join(", "), if axes.len() == 1 { "," } else { "" })
}
