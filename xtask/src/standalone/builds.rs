//! Where and how the builds are made, so that they share all they can.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{Crate, Workspace};

#[derive(Clone, Copy, Debug)]
pub(super) enum Profile {
    Debug,
    Release,
}

/// Our crates get Cargo's own two profiles. Other people's are not under test, so they get whatever is quickest: in
/// debug the workspace's settings, with which glslang is already built, and in release no optimisation.
pub(super) struct Builds {
    config: PathBuf,
    target: PathBuf,
}

impl Builds {
    pub(super) fn new(workspace: &Workspace, crates: &[Crate], scratch: &Path) -> Result<Self> {
        let manifest = fs::read_to_string(workspace.root.join("Cargo.toml"))?;
        let dev = manifest.split("\n[").filter(|table| table.starts_with("profile.dev"));
        let mut text: String = dev.map(|table| format!("[{table}\n")).collect();
        text += "[profile.release.package.\"*\"]\nopt-level = 0\n";
        for Crate { name, .. } in crates.iter().filter(|published| published.is_library) {
            text += &format!("[profile.dev.package.{name}]\nopt-level = 0\n");
            text += &format!("[profile.release.package.{name}]\nopt-level = 3\n");
        }
        let config = scratch.join("profiles.toml");
        fs::write(&config, text).context("cannot write the profiles")?;
        Ok(Self { config, target: workspace.target.clone() })
    }

    pub(super) fn configure(&self, cargo: &mut Command, profile: Profile) {
        // Release has a folder of its own, so that a real release binary is never replaced by a slower one.
        let (name, target) = match profile {
            Profile::Debug => ("dev", self.target.clone()),
            Profile::Release => ("release", self.target.join("standalone")),
        };
        cargo.args(["--profile", name, "--config"]).arg(&self.config).arg("--target-dir").arg(target);
    }
}
