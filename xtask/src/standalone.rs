//! `cargo xtask standalone`: uses the crates as others will, from a temporary folder outside the checkout.
//!
//! The builds use the workspace's lock file and target folder, so most of other people's code is already built.

mod builds;
mod origin;
mod trees;
mod user;
mod wheel;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::builds::{Builds, Profile};
use self::origin::Origin;
use self::user::User;
use crate::process::{Run, command};
use crate::system::{self, DRIVER, GIT, PYTHON};
use crate::workspace::Workspace;

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    system::require(&[DRIVER, GIT, PYTHON])?;
    let crates = workspace.published_crates()?;
    trees::check(workspace, &crates)?;
    let scratch = tempfile::Builder::new().prefix("fieldstate-").tempdir()?;
    let (git, commits) = Origin::git(workspace)?;
    let builds = Builds::new(workspace, &crates, scratch.path(), commits)?;

    let packages = Origin::packages(workspace, &crates, scratch.path())?;
    // Each origin and each profile is tried with the libraries, with the job and with the command.
    for (origin, library_profile, command_profile) in
        [(&packages, Profile::Debug, Profile::Release), (&git, Profile::Release, Profile::Debug)]
    {
        let folder = scratch.path().join(origin.name());
        let user = User::new(workspace, origin, &builds, &crates, &folder)?;
        eprintln!("Using the crates from {}.", origin.name());
        match origin {
            Origin::Packages { .. } => user.check_each_alone(library_profile)?,
            // A package's files and manifest are made from these, so a crate that works alone there does so here.
            Origin::Git { .. } => user.check_together(library_profile)?,
        }
        expect_gpu_state(&folder, |png| user.job(library_profile).arg(png).read())?;
        let installed = origin.install_command(&builds, command_profile, &folder.join("installed"))?;
        expect_gpu_state_of_command(&folder, &installed)?;
        if let Origin::Git { url, .. } = origin {
            wheel::run(workspace, &builds, url, &folder)?;
        }
    }
    eprintln!("Every crate works alone from its package, all work from git, and so does the Python package.");
    Ok(())
}

fn expect_gpu_state_of_command(folder: &Path, installed: &Path) -> Result<()> {
    let mut run = command(installed, "run --headless --steps 600 --json --png");
    expect_gpu_state(folder, |png| run.arg(png).current_dir(folder).read())
}

/// Runs a job that is to report 40,000 calls and write a picture.
fn expect_gpu_state(folder: &Path, job: impl FnOnce(&Path) -> Result<String>) -> Result<()> {
    let png = folder.join("picture.png");
    let output = job(&png)?;
    ensure!(output.replace(',', "").contains("40000"), "the probe did not report 40,000 calls:\n{output}");
    let picture = std::fs::read(&png).context("the job wrote no picture")?;
    ensure!(picture.starts_with(b"\x89PNG"), "the job's picture is not a PNG");
    Ok(std::fs::remove_file(png)?)
}
