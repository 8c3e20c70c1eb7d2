//! `cargo xtask windows`: type-checks all our Rust for Windows, from Linux or macOS. Nothing is linked or run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::{Run, command};
use crate::system::{fetch_from_conda_forge, is_on_path};
use crate::workspace::Workspace;

const TARGET: &str = "x86_64-pc-windows-msvc";

/// Stands in for Microsoft's compiler and archiver. A check needs no C++ code, but the build scripts of glslang, VMA
/// and SPIRV-Reflect want to find their archives.
const STAND_IN: &str = r#"#!/bin/sh
for word in "$@"; do
    case "$word" in -out:*) : > "${word#-out:}" ;; esac
done
"#;

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    let mut check = workspace.cargo("check --locked --workspace --all-targets --all-features --keep-going");
    if cfg!(windows) {
        return check.run();
    }
    let folder = workspace.target.join("windows");
    fs::create_dir_all(&folder)?;
    let stand_in = folder.join("stand-in");
    fs::write(&stand_in, STAND_IN)?;
    command("chmod", "+x").arg(&stand_in).run()?;
    for tool in ["CC", "CXX", "AR"] {
        check.env(format!("{tool}_{TARGET}"), &stand_in);
    }
    let sysroot = sysroot(&folder)?;
    check.env("CARGO_ENCODED_RUSTFLAGS", format!("--sysroot={}", sysroot.display()));
    check.args(["--target", TARGET]).run()
}

/// A folder with the standard library for Windows: the toolchain's own, or else conda-forge's.
fn sysroot(folder: &Path) -> Result<PathBuf> {
    let own = PathBuf::from(command("rustc", "--print sysroot").read()?.trim());
    let version = command("rustc", "--version").read()?;
    let version = version.split(' ').nth(1).context("rustc gave no version")?;
    let fetched = folder.join(version);
    if let Some(found) =
        [&own, &fetched].into_iter().find(|root| root.join("lib/rustlib").join(TARGET).is_dir())
    {
        return Ok(found.clone());
    }
    ensure!(
        is_on_path("micromamba"),
        "Rust's library for Windows is missing; run `rustup target add {TARGET}`"
    );
    fetch_from_conda_forge(&format!("rust-std-{TARGET}={version}"), &fetched)?;
    Ok(fetched)
}
