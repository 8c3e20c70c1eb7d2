//! A user's workspace: a member for each crate that depends on that crate alone, and one that is the gpu-state job.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::builds::{Builds, Profile};
use super::origin::Origin;
use crate::process::Run;
use crate::workspace::{Crate, Workspace};

pub(super) const JOB: &str = "gpu-state-job";
/// What the job takes from the facade's folder. It keeps the paths between them.
const JOB_FOLDERS: [&str; 2] = ["examples/gpu_state", "generated/scenes/gpu-state"];

pub(super) struct User<'a> {
    origin: &'a Origin,
    folder: &'a Path,
    builds: &'a Builds,
    libraries: Vec<String>,
}

impl<'a> User<'a> {
    pub(super) fn new(
        workspace: &Workspace,
        origin: &'a Origin,
        builds: &'a Builds,
        crates: &[Crate],
        folder: &'a Path,
    ) -> Result<Self> {
        let member = |name: &str, dependency: &str, defaults: bool, rest: &str| {
            let manifest = format!(
                "[package]\nname = \"{name}\"\nedition = \"2024\"\nautoexamples = false\n\n[dependencies]\n\
                 {dependency} = {{ {}, default-features = {defaults} }}\n\n{rest}",
                origin.dependency()
            );
            write(&folder.join(name).join("Cargo.toml"), manifest)
        };
        let mut libraries = Vec::new();
        for published in crates.iter().filter(|published| published.is_library) {
            let settings: &[bool] = if published.has_default_features { &[true, false] } else { &[true] };
            for &defaults in settings {
                let name =
                    format!("uses-{}{}", published.name, if defaults { "" } else { "-without-defaults" });
                member(&name, &published.name, defaults, "")?;
                write(
                    &folder.join(&name).join("src/lib.rs"),
                    format!("pub use {};\n", published.name.replace('-', "_")),
                )?;
                libraries.push(name);
            }
        }
        member(
            JOB,
            "fieldstate",
            true,
            &format!("[[bin]]\nname = \"{JOB}\"\npath = \"{}/main.rs\"\n", JOB_FOLDERS[0]),
        )?;
        for part in JOB_FOLDERS {
            for entry in fs::read_dir(workspace.root.join("crates/fieldstate").join(part))? {
                let entry = entry?;
                write(&folder.join(JOB).join(part).join(entry.file_name()), fs::read(entry.path())?)?;
            }
        }

        let members = [&libraries[..], &[JOB.into()]].concat();
        write(&folder.join("Cargo.toml"), format!("[workspace]\nresolver = \"3\"\nmembers = {members:?}\n"))?;
        fs::copy(workspace.root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Self { origin, folder, builds, libraries })
    }

    /// One run for each member, as Cargo joins the features of members that it compiles together.
    pub(super) fn check_each_alone(&self, profile: Profile) -> Result<()> {
        self.libraries
            .iter()
            .try_for_each(|name| self.cargo(&format!("check --package {name}"), profile).run())
    }

    pub(super) fn check_together(&self, profile: Profile) -> Result<()> {
        self.cargo("check --workspace", profile).run()
    }

    /// The command that runs the job, short of its picture's path.
    pub(super) fn job(&self, profile: Profile) -> Command {
        let mut command = self.cargo(&format!("run --package {JOB}"), profile);
        command.arg("--");
        command
    }

    fn cargo(&self, words: &str, profile: Profile) -> Command {
        let mut command = self.origin.cargo(words);
        self.builds.configure(command.current_dir(self.folder), profile);
        command
    }
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}
