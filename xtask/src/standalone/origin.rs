//! The two places that a user gets the crates from.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::builds::{Builds, Profile};
use crate::process::{Run, cargo, command};
use crate::workspace::{Crate, Workspace};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) enum Origin {
    Git {
        url: String,
        commit: String,
    },
    /// Unpacked `.crate` files, and a Cargo configuration that puts them in the registry's place.
    Packages {
        folder: PathBuf,
        patches: PathBuf,
    },
}

impl Origin {
    /// A repository of the working tree as it is now, so that uncommitted changes are tried and a shallow clone works.
    /// It comes with the number of its commits.
    pub(super) fn git(workspace: &Workspace) -> Result<(Self, u32)> {
        let repository = workspace.target.join("standalone.git");
        let git = |words: &str| {
            let mut git = command("git", "-c user.name=xtask -c user.email= -c commit.gpgsign=false");
            git.arg("--git-dir").arg(&repository).arg("--work-tree").arg(&workspace.root);
            git.args(words.split(' ')).current_dir(&workspace.root);
            git
        };
        if !repository.exists() {
            command("git", "init --quiet --bare").arg(&repository).run()?;
        }
        git("add --all").run()?;
        // The same commit as last time is not built again.
        if !git("diff --cached --quiet HEAD --").works() {
            git("commit --quiet --no-verify --message snapshot").run()?;
        }
        let commit = git("rev-parse HEAD").read()?.trim().to_owned();
        let commits = git("rev-list --count HEAD").read()?.trim().parse()?;
        Ok((Self::Git { url: file_url(&repository), commit }, commits))
    }

    pub(super) fn packages(workspace: &Workspace, crates: &[Crate], scratch: &Path) -> Result<Self> {
        // We check them ourselves, each alone.
        let mut package = workspace.cargo("package --locked --allow-dirty --no-verify");
        package.arg("--target-dir").arg(&workspace.target);
        package.args(crates.iter().flat_map(|published| ["--package", &published.name])).run()?;

        let folder = scratch.join("unpacked");
        fs::create_dir(&folder)?;
        let mut config = String::from("[patch.crates-io]\n");
        for Crate { name, is_library, .. } in crates {
            let archive = workspace.target.join(format!("package/{name}-{VERSION}.crate"));
            command("tar", "-xzf").arg(archive).current_dir(&folder).run()?;
            if *is_library {
                config += &format!("{name}.path = 'unpacked/{name}-{VERSION}'\n");
            }
        }
        // Paths in it count from the folder above its own.
        let patches = scratch.join("config/patches.toml");
        fs::create_dir(scratch.join("config"))?;
        fs::write(&patches, config)?;
        Ok(Self::Packages { folder, patches })
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Git { .. } => "git",
            Self::Packages { .. } => "packages",
        }
    }

    /// The keys of a dependency on one of the crates.
    pub(super) fn dependency(&self) -> String {
        match self {
            Self::Git { url, commit } => format!("git = \"{url}\", rev = \"{commit}\""),
            Self::Packages { .. } => format!("version = \"={VERSION}\""),
        }
    }

    /// Cargo, able to find the crates.
    pub(super) fn cargo(&self, words: &str) -> Command {
        let mut cargo = cargo(words);
        if let Self::Packages { patches, .. } = self {
            cargo.arg("--config").arg(patches);
        }
        cargo
    }

    /// Installs the `fieldstate` command under `root`, and returns its path.
    pub(super) fn install_command(&self, builds: &Builds, profile: Profile, root: &Path) -> Result<PathBuf> {
        let mut install = self.cargo("install --locked");
        builds.configure(install.arg("--root").arg(root), profile);
        match self {
            Self::Git { url, commit } => install.args(["--git", url, "--rev", commit, "fieldstate-cli"]),
            Self::Packages { folder, .. } => {
                let package = folder.join(format!("fieldstate-cli-{VERSION}"));
                // Its lock file has our crates in the registry. This points those at the patches, and keeps the rest.
                self.cargo("update --quiet --workspace").current_dir(&package).run()?;
                install.arg("--path").arg(package)
            }
        };
        install.run()?;
        Ok(root.join("bin/fieldstate"))
    }
}

fn file_url(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let encode = |byte: u8| match byte {
        b'/' | b':' | b'.' | b'-' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file:///{}", path.trim_start_matches('/').bytes().map(encode).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_folder_makes_a_url() {
        assert_eq!(file_url(Path::new("/my work/é#1.git")), "file:///my%20work/%C3%A9%231.git");
    }
}
