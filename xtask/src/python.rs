//! The tasks' Python environment, and the package's tests in it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::jobs::Job;
use crate::process::{Run, command};
use crate::workspace::Workspace;

pub(crate) const PACKAGE: &str = "crates/fieldstate-py";
pub(crate) const PIP_INSTALL: &str = "pip install --quiet --disable-pip-version-check";

/// A virtual environment.
pub(crate) struct Python(PathBuf);

impl Python {
    /// The one with the tasks' tools.
    pub(crate) fn with_tools(workspace: &Workspace) -> Result<Self> {
        let python = Self::at(workspace.target.join("venv"))?;
        python
            .module(PIP_INSTALL)
            .arg("--requirement")
            .arg(workspace.root.join("xtask/requirements.txt"))
            .run()?;
        Ok(python)
    }

    /// Makes it, unless it is there and works.
    pub(crate) fn at(folder: PathBuf) -> Result<Self> {
        let python = Self(folder);
        if !python.module("pip --version").works() {
            command("python3", "-m venv --clear").arg(&python.0).run()?;
        }
        Ok(python)
    }

    /// One of the programs that have been installed in it.
    pub(crate) fn program(&self, name: &str) -> PathBuf {
        self.0.join(if cfg!(windows) { "Scripts" } else { "bin" }).join(format!("{name}{EXE_SUFFIX}"))
    }

    /// `python -m`, with `words` split at the spaces.
    pub(crate) fn module(&self, words: &str) -> Command {
        command(self.program("python"), &format!("-m {words}"))
    }
}

/// A job for each file of tests.
pub(crate) fn test_jobs(workspace: &Workspace) -> Result<Vec<Job>> {
    let (python, path) = (Python::with_tools(workspace)?, lay_out_package(workspace)?);
    let mut jobs = Vec::new();
    for test in files_in(&workspace.root.join(PACKAGE).join("tests"))? {
        let name = test.file_stem().unwrap_or_default().to_string_lossy();
        if name.starts_with("test_") {
            let mut command = python.module("pytest -p no:cacheprovider");
            command.arg(&test).env("PYTHONPATH", &path);
            command.env("FIELDSTATE_BINARY", workspace.target.join(format!("debug/fieldstate{EXE_SUFFIX}")));
            jobs.push(Job { name: format!("python::{name}"), command });
        }
    }
    Ok(jobs)
}

/// Puts the package's files together as its wheel has them, and returns the folder for Python's path. maturin would select other
/// features than the tests do, and so build most dependencies again.
fn lay_out_package(workspace: &Workspace) -> Result<PathBuf> {
    workspace.cargo("build --locked --workspace --all-features --lib --tests").run()?;
    let path = workspace.target.join("python");
    let package = path.join("fieldstate");
    if package.exists() {
        fs::remove_dir_all(&package)?;
    }
    fs::create_dir_all(&package)?;
    for source in files_in(&workspace.root.join(PACKAGE).join("python/fieldstate"))? {
        fs::copy(&source, package.join(source.file_name().unwrap_or_default()))?;
    }
    let built = workspace.target.join(format!("debug/{DLL_PREFIX}fieldstate_py{DLL_SUFFIX}"));
    fs::copy(built, package.join(if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" }))?;
    Ok(path)
}

pub(crate) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    Ok(paths.into_iter().filter(|path| path.is_file()).collect())
}
