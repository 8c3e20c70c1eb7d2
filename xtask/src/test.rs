//! `cargo xtask test`: every test, then those that depend on the subgroup size at lavapipe's other sizes.

use anyhow::Result;
use field_frame::Gpu;

use crate::process::Run;
use crate::system::{self, COMPOSITOR, DRIVER, SPIRV_TOOLS, VALIDATION, X_SERVER};
use crate::workspace::Workspace;

/// Both runs select the same packages and features, so the second builds nothing.
const TEST: &str = "test --locked --workspace --all-features --no-fail-fast";
/// `subgroups` checks that a width gives the size that we take it to.
const SUBGROUP_SUITES: &str = "--test subgroups --test probe --test stats --test pool";
/// With subgroups of 16, Debian 12's lavapipe crashes in any draw, even one without instruments. Instruments use
/// subgroups only in compute shaders, and these tests run at the other sizes.
const SKIP_DRAWS: &str = "-- --skip draw --skip stages::";
const LAVAPIPE: &str = "llvmpipe";

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    system::require(&[DRIVER, VALIDATION, SPIRV_TOOLS, X_SERVER, COMPOSITOR])?;
    let default = Gpu::new()?.device().properties().clone();
    eprintln!("Testing on {}, with subgroups of {}.", default.name, default.subgroup_size);
    workspace.cargo(TEST).run()?;

    if !Gpu::builder().device(LAVAPIPE).devices()?.iter().any(|device| device.chosen) {
        eprintln!("warning: lavapipe is not installed, so subgroups of 4, 8 and 16 were not tested");
        return Ok(());
    }
    let is_done = |size| default.name.contains(LAVAPIPE) && default.subgroup_size == size;
    for size in [4, 8, 16].into_iter().filter(|&size| !is_done(size)) {
        eprintln!("Testing on lavapipe, with subgroups of {size}.");
        let skipped = if size == 16 { SKIP_DRAWS } else { "" };
        workspace
            .cargo(format!("{TEST} {SUBGROUP_SUITES} {skipped}").trim_end())
            .env("FIELDSTATE_DEVICE", LAVAPIPE)
            .env("LP_NATIVE_VECTOR_WIDTH", (32 * size).to_string())
            // Mesa's disk cache can hand back code that was compiled for another width.
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .run()?;
    }
    Ok(())
}
