//! Where and how the builds are made, so that they share all they can.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::user::JOB;
use crate::workspace::{Crate, Workspace};

const USUAL_CODEGEN_UNITS: u32 = 256;

/// The settings that our crates are compiled with. They are those of Cargo's own two profiles.
#[derive(Clone, Copy, Debug)]
pub(super) enum Profile {
    Debug,
    Release,
}

/// Other people's crates are not under test, so they always get the workspace's settings, with which they are
/// already built. That is why both of our profiles are variants of `dev`.
pub(super) struct Builds {
    folder: PathBuf,
    target: PathBuf,
}

impl Builds {
    /// `commits` grows whenever our sources change.
    pub(super) fn new(workspace: &Workspace, crates: &[Crate], scratch: &Path, commits: u32) -> Result<Self> {
        let builds = Self { folder: scratch.to_owned(), target: workspace.target.clone() };
        let manifest = fs::read_to_string(workspace.root.join("Cargo.toml"))?;
        // `cargo install --git` takes an earlier commit's build for fresh, unless a setting tells the two apart.
        let units = USUAL_CODEGEN_UNITS + commits;
        for (profile, settings) in [
            (Profile::Debug, "opt-level = 0"),
            (Profile::Release, "opt-level = 3\ndebug-assertions = false\noverflow-checks = false"),
        ] {
            let dev = manifest.split("\n[").filter(|table| table.starts_with("profile.dev"));
            let mut text: String = dev.map(|table| format!("[{table}\n")).collect();
            for name in crates.iter().map(|published| &*published.name).chain([JOB]) {
                text += &format!(
                    "[profile.dev.package.{name}]\ndebug = false\ncodegen-units = {units}\n{settings}\n"
                );
            }
            fs::write(builds.config(profile), text).context("cannot write the profiles")?;
        }
        Ok(builds)
    }

    pub(super) fn configure(&self, cargo: &mut Command, profile: Profile) {
        cargo.args(self.arguments(profile));
    }

    /// For Cargo or maturin.
    pub(super) fn arguments(&self, profile: Profile) -> [OsString; 5] {
        let (config, target) = (self.config(profile).into(), self.target.clone().into());
        ["--profile=dev".into(), "--config".into(), config, "--target-dir".into(), target]
    }

    fn config(&self, profile: Profile) -> PathBuf {
        self.folder.join(format!("{profile:?}.toml"))
    }
}
