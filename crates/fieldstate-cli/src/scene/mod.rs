//! A scene as its file states it. Nothing here compiles a shader or needs a device.

mod buffer;
pub(crate) mod built_in;
mod files;
mod instruments;
mod picture;
mod pool;
mod program;
mod suggest;
mod tree;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use field_checkpoint::CheckpointFile;
use field_pingpong::Clock;

pub(crate) use buffer::{BufferSpec, LANE_SIZE};
pub(crate) use files::{SCENE_FILE, read_text};
pub(crate) use instruments::{ProbeSpec, StatsSpec};
pub(crate) use picture::{DrawSpec, PictureSpec};
pub(crate) use pool::PoolSpec;
pub(crate) use program::{Inputs, PassSpec, Size};
pub(crate) use suggest::suggest;
pub(crate) use tree::{Node, Place, Value};

/// The names that a binding can use besides those of buffers and knobs.
pub(crate) const LIVE_VALUES: [&str; 6] = ["step", "time", "dt", "aspect", "width", "height"];

pub(crate) const DEFAULT_DT: f64 = 1.0 / 60.0;

#[derive(Debug)]
pub(crate) struct Scene {
    /// As the user gave it.
    pub(crate) name: String,
    /// `None` for a built-in scene.
    file: Option<PathBuf>,
    pub(crate) clock: Clock,
    pub(crate) buffers: Vec<BufferSpec>,
    pub(crate) probes: Vec<ProbeSpec>,
    pub(crate) stats: Option<StatsSpec>,
    pub(crate) pools: Vec<PoolSpec>,
    pub(crate) knobs: Vec<KnobSpec>,
    pub(crate) passes: Vec<PassSpec>,
    pub(crate) picture: PictureSpec,
    pub(crate) draws: Vec<DrawSpec>,
}

impl Scene {
    /// `scene` is a scene file, a folder that holds `scene.toml`, or a built-in scene's name.
    ///
    /// A run that is `resumed` does not need the `init` files.
    pub(crate) fn load(scene: &Path, resumed: Option<&CheckpointFile>) -> Result<Self> {
        let files::Found { name, text, folder } = files::find(scene)?;
        let root = tree::parse(&name, &text)?;
        let fields = root
            .fields(&["dt", "buffers", "probes", "stats", "pools", "knobs", "passes", "picture", "draws"])?;
        if ["buffers", "passes", "draws"].iter().all(|key| fields.get(key).is_none()) {
            return Err(root.place.error(
                "the scene has no buffers, passes or draws; `fieldstate new DIR` writes one that has",
            ));
        }
        let clock = fields.optional("dt", |node| {
            Clock::new(node.real()?).map_err(|_| node.expected("a number above zero"))
        })?;
        let probes = fields.each_entry("probes", ProbeSpec::parse)?;
        let pools = fields.each_entry("pools", |node| PoolSpec::parse(node, &probes))?;
        Ok(Self {
            name: scene.display().to_string(),
            file: matches!(folder, files::Folder::Disk(_)).then(|| name.into()),
            clock: clock.or(Clock::new(DEFAULT_DT).ok()).context("there is no timestep")?,
            buffers: fields.each_entry("buffers", |node| BufferSpec::parse(node, &folder, resumed))?,
            probes,
            stats: fields.optional("stats", StatsSpec::parse)?,
            knobs: fields.each_entry("knobs", KnobSpec::parse)?,
            passes: fields.each_repeated("passes", |node| PassSpec::parse(node, &folder, &pools))?,
            picture: fields.optional("picture", PictureSpec::parse)?.unwrap_or_default(),
            draws: fields.each_repeated("draws", |node| DrawSpec::parse(node, &folder, &pools))?,
            pools,
        })
    }

    /// The scene file, and the shaders and programs that it names.
    pub(crate) fn source_files(&self) -> impl Iterator<Item = &Path> {
        let passes = self.passes.iter().map(|pass| (vec![&pass.shader], &pass.inputs));
        let draws = self.draws.iter().map(|draw| (vec![&draw.vertex, &draw.fragment], &draw.inputs));
        let sources = passes.chain(draws).flat_map(|(shaders, inputs)| {
            shaders.into_iter().chain(inputs.slots.iter().map(|slot| &slot.source))
        });
        sources.filter_map(|source| source.path()).chain(self.file.as_deref())
    }

    pub(crate) fn accumulates_stats(&self) -> bool {
        self.stats.as_ref().is_some_and(|stats| stats.from_step.is_some())
    }

    /// The index of a buffer. The error suggests the nearest name.
    pub(crate) fn buffer_index(&self, name: &str) -> Result<usize> {
        self.buffers.iter().position(|buffer| buffer.name == name).with_context(|| {
            format!(
                "there is no buffer `{name}`{}",
                suggest(name, self.buffers.iter().map(|buffer| &*buffer.name))
            )
        })
    }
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
    fn parse(node: &Node) -> Result<Self> {
        let name = node.key.to_string();
        if LIVE_VALUES.contains(&&*name) {
            return Err(node
                .place
                .error(format_args!("`{name}` is a live value: give the knob another name")));
        }
        let (value, range) = match node.value {
            Value::Table(_) => {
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
