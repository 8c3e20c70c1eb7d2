//! A scene as its file states it. Nothing here compiles a shader or needs a device.

mod buffer;
mod element;
mod files;
mod image;
mod listed;
mod picture;
mod place;
mod program;
mod tree;

use std::path::{Path, PathBuf};

use field_checkpoint::CheckpointFile;
use field_pingpong::Clock;

pub use buffer::BufferSpec;
pub(crate) use element::{Element, Numbers, stored};
pub use files::read_text;
pub use image::ImageSpec;
pub(crate) use image::{parse_sampler, sampler_text, scalar_of, sides_text};
pub(crate) use picture::PictureSpec;
pub(crate) use place::KeyPlace;
pub(crate) use program::{DrawSize, ProgramSpec, Role, Size};
pub(crate) use tree::{Fields, TomlNode, TomlValue, parse as parse_toml};

use crate::Result;
use crate::instruments::{Declarations, KINDS};

/// The names that a binding can use besides those of buffers, images and knobs.
pub(crate) const LIVE_VALUES: [&str; 6] = ["step", "time", "dt", "aspect", "width", "height"];

pub(crate) const DEFAULT_DT: f64 = 1.0 / 60.0;

/// One of a scene's buffers or images, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stored {
    Buffer(usize),
    Image(usize),
}

#[derive(Debug)]
pub(crate) struct SceneFile {
    /// As the user gave it.
    pub(crate) name: String,
    /// `None` for a built-in scene.
    pub(crate) path: Option<PathBuf>,
    pub(crate) folder: files::Folder,
    pub(crate) clock: Clock,
    pub(crate) buffers: Vec<BufferSpec>,
    pub(crate) images: Vec<ImageSpec>,
    pub(crate) instruments: Declarations,
    pub(crate) knobs: Vec<KnobSpec>,
    /// The passes and then the draws, until their plans take them over.
    pub(crate) programs: Vec<ProgramSpec>,
    pub(crate) picture: PictureSpec,
}

impl SceneFile {
    /// A run that is `resumed` does not need the `init` files.
    pub(crate) fn load(scene: &Path, resumed: Option<&CheckpointFile>) -> Result<Self> {
        let files::FoundScene { name, text, folder } = files::find(scene)?;
        let root = tree::parse(&name, &text)?;
        let keys = [
            &["dt", "buffers", "images"][..],
            &KINDS.map(|(key, _)| key),
            &["knobs", "passes", "picture", "draws"],
        ];
        let fields = root.fields(&keys.concat())?;
        if ["buffers", "images", "passes", "draws"].iter().all(|key| fields.get(key).is_none()) {
            return Err(root.place.error(
                "the scene has no buffers, passes or draws; `fieldstate new DIR` writes one that has",
            ));
        }
        let clock = fields.optional("dt", |node| {
            Clock::new(node.real()?).map_err(|_| node.expected("a number above zero"))
        })?;
        let instruments = Declarations::parse(&fields)?;
        let buffers = fields.each_entry("buffers", |node| BufferSpec::parse(node, &folder, resumed))?;
        let images = fields.each_entry("images", |node| ImageSpec::parse(node, &folder, resumed))?;
        if let Some(image) =
            images.iter().find(|image| buffers.iter().any(|buffer| buffer.name == image.name))
        {
            return Err(image
                .place
                .error(format_args!("`{}` is a buffer too: give the image another name", image.name)));
        }
        let knobs = fields.each_entry("knobs", KnobSpec::parse)?;
        let mut programs = fields
            .each_repeated("passes", |number, node| ProgramSpec::pass(number, node, &folder, &instruments))?;
        let picture = fields.optional("picture", PictureSpec::parse)?.unwrap_or_default();
        programs.extend(fields.each_repeated("draws", |number, node| {
            ProgramSpec::draw(number, node, &folder, &instruments, &images)
        })?);
        Ok(Self {
            name: scene.display().to_string(),
            path: matches!(folder, files::Folder::Disk(_)).then(|| name.into()),
            folder,
            clock: clock.map_or_else(|| Clock::new(DEFAULT_DT), Ok).map_err(field_core::Error::from)?,
            buffers,
            images,
            instruments,
            knobs,
            programs,
            picture,
        })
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

/// `[knobs.NAME]`: a number that bindings name, and that can change while the scene runs.
#[derive(Clone, Debug)]
pub(crate) struct KnobSpec {
    pub(crate) name: String,
    pub(crate) value: f64,
    /// The ends of its slider.
    pub(crate) range: [f64; 2],
}

impl KnobSpec {
    fn parse(node: &TomlNode) -> Result<Self> {
        let name = node.key.to_string();
        if LIVE_VALUES.contains(&&*name) {
            return Err(node
                .place
                .error(format_args!("`{name}` is a live value: give the knob another name")));
        }
        let (value, range) = match node.value {
            TomlValue::Table(_) => {
                let fields = node.fields(&["value", "range"])?;
                (fields.required("value")?.real()?, fields.get("range"))
            }
            _ => (node.real()?, None),
        };
        let range = match range {
            Some(node) => match node.tuple("[low, high]")? {
                [low, high] if low.real()? < high.real()? => [low.real()?, high.real()?],
                _ => return Err(node.place.error("`range` needs its low end first")),
            },
            None if value == 0.0 => [-1.0, 1.0],
            None => [(2.0 * value).min(0.0), (2.0 * value).max(0.0)],
        };
        Ok(Self { name, value, range })
    }
}
