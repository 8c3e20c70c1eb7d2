//! The scenes that come with Fieldstate.

use field_diagnostic::suggest;

use crate::{Error, Result};

/// One scene's files.
#[derive(Debug)]
#[non_exhaustive]
pub struct BuiltIn {
    /// The name to load it by.
    pub name: &'static str,
    /// Each file's name and text.
    pub files: &'static [(&'static str, &'static str)],
}

/// The one to show first.
pub const DEFAULT: &str = "gpu-state";
/// The name of the scene file among a scene's files, and in a folder.
pub const SCENE_FILE: &str = "scene.toml";

macro_rules! scene {
    ($name:literal: $($file:literal),+) => {
        BuiltIn {
            name: $name,
            files: &[$(($file, include_str!(concat!("../generated/scenes/", $name, "/", $file)))),+],
        }
    };
}

const ALL: &[BuiltIn] = &[
    scene!("gpu-state": "scene.toml", "setup.comp", "sim.comp", "force.stack", "quads.vert", "quads.frag"),
    scene!("swirl": "scene.toml", "setup.comp", "sim.comp", "quads.vert", "quads.frag"),
    scene!("orbits": "scene.toml", "setup.comp", "sim.comp", "gravity.stack", "streaks.vert", "streaks.frag"),
    scene!("reaction-diffusion": "scene.toml", "setup.comp", "sim.comp", "reaction.stack", "screen.vert", "relief.frag"),
    scene!("fountain": "scene.toml", "emit.comp", "fall.comp", "wind.stack", "drops.vert", "drops.frag"),
    scene!("physarum": "scene.toml", "agent.glsl", "setup.comp", "move.comp", "steer.stack", "diffuse.comp", "glow.frag"),
    scene!("cavity": "scene.toml", "dye.comp", "flow.frag", "momentum.comp", "pressure.comp", "pressure.glsl", "project.comp", "velocity.glsl"),
    scene!("cloth": "scene.toml", "cloth.vert", "fall.comp", "lit.frag", "measure.comp", "props.vert", "relax.comp", "room.glsl", "setup.comp", "sheet.glsl"),
    scene!("ising": "scene.toml", "flip.comp", "lattice.glsl", "measure.comp", "spins.frag"),
    scene!("flock": "scene.toml", "birds.frag", "birds.vert", "dusk.frag", "fly.comp", "force.stack", "hunt.comp", "setup.comp", "sky.glsl"),
    scene!("dam-break": "scene.toml", "drift.comp", "force.stack", "kick.comp", "measure.comp", "setup.comp", "water.frag", "water.glsl"),
];

/// The name of each.
pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|scene| scene.name)
}

/// The scene of this name. The error suggests the nearest.
pub fn find(name: &str) -> Result<&'static BuiltIn> {
    let unknown =
        || Error::invalid(format_args!("there is no built-in scene `{name}`{}", suggest(name, names())));
    ALL.iter().find(|scene| scene.name == name).ok_or_else(unknown)
}

impl BuiltIn {
    pub(crate) fn file(&self, name: &str) -> Option<&'static str> {
        self.files.iter().find(|file| file.0 == name).map(|file| file.1)
    }
}
