//! The scenes embedded in the binary.

#[derive(Debug)]
pub(crate) struct BuiltIn {
    pub(crate) name: &'static str,
    /// Each file's name and text.
    pub(crate) files: &'static [(&'static str, &'static str)],
}

pub(crate) const DEFAULT: &str = "gpu-state";

macro_rules! scene {
    ($name:literal: $($file:literal),+) => {
        BuiltIn {
            name: $name,
            files: &[$(($file, include_str!(concat!("../../generated/scenes/", $name, "/", $file)))),+],
        }
    };
}

const ALL: &[BuiltIn] = &[
    scene!("gpu-state": "scene.toml", "setup.comp", "sim.comp", "force.stack", "quads.vert", "quads.frag"),
    scene!("swirl": "scene.toml", "setup.comp", "sim.comp", "quads.vert", "quads.frag"),
    scene!("orbits": "scene.toml", "setup.comp", "sim.comp", "gravity.stack", "streaks.vert", "streaks.frag"),
    scene!("reaction-diffusion": "scene.toml", "setup.comp", "sim.comp", "reaction.stack", "screen.vert", "relief.frag"),
    scene!("fountain": "scene.toml", "emit.comp", "fall.comp", "wind.stack", "drops.vert", "drops.frag"),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|scene| scene.name)
}

pub(crate) fn find(name: &str) -> Option<&'static BuiltIn> {
    ALL.iter().find(|scene| scene.name == name)
}

impl BuiltIn {
    pub(crate) fn file(&self, name: &str) -> Option<&'static str> {
        self.files.iter().find(|file| file.0 == name).map(|file| file.1)
    }
}
