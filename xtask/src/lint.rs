//! `cargo xtask lint`: all that can be checked without running the code.

use std::fs;

use anyhow::{Result, ensure};

use crate::process::Run;
use crate::python::{PACKAGE, Python};
use crate::shaders;
use crate::system::{self, PYTHON, SPIRV_TOOLS};
use crate::workspace::Workspace;

/// A package holds only its own folder, so each has a copy of these.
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
    let mut pairs = Vec::new();
    let published = workspace.published_crates()?.into_iter().map(|it| format!("crates/{}", it.name));
    for folder in published.chain([PACKAGE.into()]) {
        pairs.extend(LICENCES.map(|licence| (licence, format!("{folder}/{licence}"))));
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
    let python = Python::with_tools(workspace)?;
    let run = |words: &str| {
        let cache = workspace.target.join("mypy-cache");
        python.module(words).current_dir(&workspace.root).env("MYPY_CACHE_DIR", cache).run()
    };
    run("ruff check --no-cache .")?;
    run("ruff format --no-cache --check .")?;
    let source = format!("{PACKAGE}/python/fieldstate");
    run(&format!("mypy --strict {source}"))?;
    // The peers' own libraries are large, and need a GPU to be of any use.
    run(&format!(
        "mypy --ignore-missing-imports --check-untyped-defs {source} {PACKAGE}/examples benches/peers benches/python"
    ))
}
