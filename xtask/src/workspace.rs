//! Where things are.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::process::{Run, cargo};

/// The one published crate that is installed, where the others are depended on.
const COMMAND: &str = "fieldstate-cli";

pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    /// Where this program was built, and so where glslang already is.
    pub(crate) target: PathBuf,
}

/// A crate that is published.
pub(crate) struct Crate {
    pub(crate) name: String,
    pub(crate) is_library: bool,
    pub(crate) has_default_features: bool,
}

impl Workspace {
    pub(crate) fn find() -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask is not in the workspace")?;
        let program = std::env::current_exe()?;
        let target = program.ancestors().nth(2).context("xtask is not in a target folder")?;
        Ok(Self { root: root.to_owned(), target: target.to_owned() })
    }

    /// Cargo in the root, with `words` split at the spaces.
    pub(crate) fn cargo(&self, words: &str) -> Command {
        let mut command = cargo(words);
        command.current_dir(&self.root);
        command
    }

    /// Cargo lists them, so that none is missed, wherever it lies and however its manifest is written.
    pub(crate) fn published_crates(&self) -> Result<Vec<Crate>> {
        let metadata: Value =
            serde_json::from_str(&self.cargo("metadata --no-deps --format-version 1").read()?)?;
        let packages = metadata["packages"].as_array().context("`cargo metadata` lists no packages")?;
        let mut crates = Vec::new();
        for package in packages.iter().filter(|package| package["publish"] != json!([])) {
            let name = package["name"].as_str().context("a package has no name")?;
            crates.push(Crate {
                name: name.to_owned(),
                is_library: name != COMMAND,
                has_default_features: package["features"].get("default").is_some(),
            });
        }
        crates.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(crates)
    }
}
