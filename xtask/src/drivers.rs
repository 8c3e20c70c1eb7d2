//! `cargo xtask drivers`: tries our shaders on three more compilers, none of which needs a GPU.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::jobs::{self, Job};
use crate::suites::Tests;
use crate::system::{self, RADV, VALIDATION, is_on_path};
use crate::workspace::Workspace;

/// Suites, each with the start of its tests' names.
const ON_AMD: [(&str, &str); 1] = [("shaders", "amd::")];
/// What fits the time of CI: every scene, and the tests that lean hardest on subgroups and shared memory.
pub(crate) const CORE: &[(&str, &str)] = &[
    ("command", "built_in::each_scene_"),
    FOUNTAIN,
    ("stats", "accuracy::shaders_get_the_same_answers_as_rust"),
    ("stats", "cases::invalid_values_"),
    ("stats", "loops::"),
    ("stats", "recording::any_local_size_"),
    ("guard", "bounds::a_pass_that_"),
    ("guard", "races::a_sum_"),
    ("inspect", "random::figures_recorded_in_pages_"),
    ("inspect", "stages::"),
    ("neighbours", "cases::"),
    ("pool", ""),
    ("probe", "counts::"),
    ("probe", "stages::"),
    ("sort", ""),
    ("subgroups", ""),
];
pub(crate) const ALL: &[(&str, &str)] = &[
    ("command", "built_in::"),
    FOUNTAIN,
    ("stats", ""),
    ("pool", ""),
    ("probe", ""),
    ("sort", ""),
    ("neighbours", ""),
    ("subgroups", ""),
];
const FOUNTAIN: (&str, &str) = ("command", "pools::the_fountain_");

/// It runs some loads that no invocation reaches, which Debian's lavapipe does not.
const NEW_LAVAPIPE: &str = "mesa-lavapipe=26.2";
const ON_NEW_LAVAPIPE: [(&str, &str); 3] =
    [("guard", "bounds::"), ("sort", "hosts::"), ("neighbours", "cases::")];

const SWIFTSHADER_MANIFEST: &str = "vk_swiftshader_icd.json";
/// Browsers ship SwiftShader. Debian has the first in `chromium-common`, and GitHub's Ubuntu has the last.
const BROWSER_FOLDERS: [&str; 3] = ["usr/lib/chromium", "usr/lib64/chromium-browser", "opt/google/chrome"];

pub(crate) fn run(workspace: &Workspace, on_swiftshader: &[(&str, &str)]) -> Result<()> {
    system::require(&[RADV, VALIDATION])?;
    let radv = system::radv_manifest().context("RADV is not installed")?;
    let swiftshader = swiftshader_manifest(workspace)?;
    let tests = Tests::build(workspace)?;

    let mut jobs = Vec::new();
    for test in tests.select(&ON_AMD)? {
        let mut job = on_driver(test.job("RADV"), &radv);
        job.command.arg("--include-ignored");
        jobs.push(job);
    }
    jobs.extend(
        tests.select(on_swiftshader)?.iter().map(|test| on_driver(test.job("SwiftShader"), &swiftshader)),
    );
    if let Some(manifest) = new_lavapipe_manifest(workspace)? {
        let tests = tests.select(&ON_NEW_LAVAPIPE)?;
        jobs.extend(tests.iter().map(|test| on_driver(test.job(NEW_LAVAPIPE), &manifest)));
    } else {
        println!("{NEW_LAVAPIPE} is left out, since it takes micromamba to fetch it");
    }
    jobs::run(jobs)
}

fn new_lavapipe_manifest(workspace: &Workspace) -> Result<Option<PathBuf>> {
    let prefix = workspace.target.join("lavapipe");
    let manifest = prefix.join(format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH));
    if !manifest.is_file() && is_on_path("micromamba") {
        system::fetch_from_conda_forge(NEW_LAVAPIPE, &prefix)?;
    }
    Ok(manifest.is_file().then_some(manifest))
}

/// Hides every other driver from the job.
fn on_driver(mut job: Job, manifest: &Path) -> Job {
    job.command.env("VK_DRIVER_FILES", manifest).env_remove("FIELDSTATE_DEVICE");
    job
}

fn swiftshader_manifest(workspace: &Workspace) -> Result<PathBuf> {
    let unpacked = workspace.target.join("swiftshader");
    let under = |root: &Path| {
        let manifests = BROWSER_FOLDERS.map(|folder| root.join(folder).join(SWIFTSHADER_MANIFEST));
        manifests.into_iter().find(|manifest| manifest.is_file())
    };
    if let Some(manifest) = under(&unpacked).or_else(|| under(Path::new("/"))) {
        return Ok(manifest);
    }
    system::unpack("chromium-common", &unpacked).context(
        "cannot get SwiftShader; install Google Chrome or your system's Chromium, which include it",
    )?;
    under(&unpacked).context("`chromium-common` no longer includes SwiftShader")
}
