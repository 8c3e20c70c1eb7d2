//! `cargo xtask test`: every test, then those that depend on the subgroup size at lavapipe's other sizes.

use anyhow::Result;
use field_frame::Gpu;

use crate::jobs::{self, Job};
use crate::python;
use crate::suites::{CARGO_TEST, Test, Tests};
use crate::system::{self, COMPOSITOR, DRIVER, FFMPEG, PYTHON, SPIRV_TOOLS, VALIDATION, X_SERVER};
use crate::workspace::Workspace;

/// `subgroups` checks that a width gives the size that we take it to.
const SUBGROUP_SUITES: [&str; 7] =
    ["subgroups", "stats", "field_stats", "pool", "probe", "sort", "neighbours"];
const LAVAPIPE: &str = "llvmpipe";

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    system::require(&[DRIVER, VALIDATION, SPIRV_TOOLS, X_SERVER, COMPOSITOR, FFMPEG, PYTHON])?;
    system::require_neovim(&workspace.target)?;
    let default = Gpu::new()?.device().properties().clone();
    let tests = Tests::build(workspace)?;
    eprintln!("Testing on {}, with subgroups of {}.", default.name, default.subgroup_size);
    let doc_tests = workspace.cargo(&format!("{CARGO_TEST} --doc --no-fail-fast"));
    let mut jobs = vec![Job { name: "doc tests".into(), command: doc_tests }];
    jobs.extend(python::test_jobs(workspace)?);
    jobs.extend(tests.0.iter().map(|test| test.job("")));

    if Gpu::builder().device(LAVAPIPE).devices()?.iter().any(|device| device.chosen) {
        let is_done = |size| default.name.contains(LAVAPIPE) && default.subgroup_size == size;
        for size in [4, 8, 16].into_iter().filter(|&size| !is_done(size)) {
            let again = tests.select(&SUBGROUP_SUITES.map(|suite| (suite, "")))?.into_iter();
            jobs.extend(again.filter_map(|test| with_subgroups_of(size, test, workspace)));
        }
    } else {
        eprintln!("warning: lavapipe is not installed, so subgroups of 4, 8 and 16 are not tested");
    }
    jobs::run(jobs)
}

fn with_subgroups_of(size: u32, test: &Test, workspace: &Workspace) -> Option<Job> {
    // With subgroups of 16, Debian 12's lavapipe crashes in any draw, even one without instruments. Instruments use
    // subgroups only in compute shaders, and these tests run at the other sizes.
    if size == 16 && ["draw", "stages::"].iter().any(|word| test.name.contains(word)) {
        return None;
    }
    let mut job = test.job(&format!("subgroups of {size}"));
    job.command
        .env("FIELDSTATE_DEVICE", LAVAPIPE)
        .env("LP_NATIVE_VECTOR_WIDTH", (32 * size).to_string())
        // Mesa's disk cache does not tell the widths apart.
        .env("MESA_SHADER_CACHE_DIR", workspace.target.join(format!("mesa-cache-{size}")));
    Some(job)
}
