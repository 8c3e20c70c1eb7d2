//! Where things are.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::cargo;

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

    pub(crate) fn published_crates(&self) -> Result<Vec<Crate>> {
        let mut crates = Vec::new();
        for entry in fs::read_dir(self.root.join("crates"))? {
            let entry = entry?;
            let Ok(manifest) = fs::read_to_string(entry.path().join("Cargo.toml")) else { continue };
            let has_line = |start| manifest.lines().any(|line| line.starts_with(start));
            if !has_line("publish = false") {
                crates.push(Crate {
                    name: entry.file_name().to_string_lossy().into_owned(),
                    is_library: !entry.path().join("src/main.rs").is_file(),
                    has_default_features: has_line("default = "),
                });
            }
        }
        crates.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(crates)
    }
}
