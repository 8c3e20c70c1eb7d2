//! `cargo xtask lint`: all that can be checked without running the code.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::process::{Run, command};
use crate::shaders;
use crate::system::{self, PYTHON, SPIRV_TOOLS};
use crate::workspace::Workspace;

const PYTHON_TOOLS: &str = "ruff==0.17.8 mypy==2.5.0";

/// A package holds only its own folder, so what two crates share is a copy. Each crate also copies the licences.
const COPIES: [(&str, &str); 1] = [(
    "crates/field-probe/examples/probe_on_ash/renderer.rs",
    "crates/field-stats/examples/stats_on_ash/renderer.rs",
)];
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

/// Runs every check, even after one has failed.
pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    system::require(&[SPIRV_TOOLS, PYTHON])?;
    let clippy = |selection| workspace.cargo(&format!("clippy --locked {selection} -- -D warnings")).run();
    let results = [
        workspace.cargo("fmt --all --check").run(),
        workspace.cargo("fmt --check --manifest-path xtask/fuzz/Cargo.toml").run(),
        copies(workspace),
        shaders::check(&workspace.root),
        clippy("--workspace --all-targets --all-features"),
        clippy("--package fieldstate --package field-glsl --no-default-features"),
        clippy("--package fieldstate-cli --no-default-features"),
        workspace
            .cargo("doc --locked --workspace --all-features --no-deps")
            .env("RUSTDOCFLAGS", "-D warnings")
            .run(),
        python(workspace),
    ];
    let failures: String =
        results.iter().filter_map(|result| Some(format!("\n- {:#}", result.as_ref().err()?))).collect();
    ensure!(failures.is_empty(), "these checks failed:{failures}");
    Ok(())
}

fn copies(workspace: &Workspace) -> Result<()> {
    let mut pairs: Vec<_> = COPIES.map(|(original, copy)| (original, copy.to_owned())).into();
    for published in workspace.published_crates()? {
        pairs.extend(LICENCES.map(|licence| (licence, format!("crates/{}/{licence}", published.name))));
    }
    let mut remedy = String::new();
    for (original, copy) in pairs {
        if fs::read(workspace.root.join(&copy)).ok() != Some(fs::read(workspace.root.join(original))?) {
            remedy += &format!("\n  cp {original} {copy}");
        }
    }
    ensure!(remedy.is_empty(), "copies differ from their originals; run{remedy}");
    Ok(())
}

fn python(workspace: &Workspace) -> Result<()> {
    let venv = workspace.target.join("venv");
    let python: PathBuf = venv.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !command(&python, "-m pip --version").works() {
        command("python3", "-m venv --clear").arg(&venv).run()?;
    }
    let run = |words: &str| {
        command(&python, &format!("-m {words}"))
            .current_dir(workspace.root.join("benches/peers"))
            .env("MYPY_CACHE_DIR", venv.join("mypy-cache"))
            .run()
    };
    run(&format!("pip install --quiet --disable-pip-version-check {PYTHON_TOOLS}"))?;
    run("ruff check --no-cache .")?;
    run("ruff format --no-cache --check .")?;
    // The peers' own libraries are large, and need a GPU to be of any use.
    run("mypy --ignore-missing-imports --check-untyped-defs .")
}
