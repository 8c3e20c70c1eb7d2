//! The Python package, from its wheel and from git, each in an environment that has nothing else.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use super::builds::{Builds, Profile};
use super::{expect_gpu_state, expect_gpu_state_of_command};
use crate::process::{Run, command};
use crate::python::{PACKAGE, PIP_INSTALL, Python, files_in};
use crate::workspace::Workspace;

const JOB: &str = "
import sys
import fieldstate as fs
with fs.Scene('gpu-state') as sim:
    sim.step(600)
    print(sim.probes['fieldProbe'].finite_count)
    sim.picture().save(sys.argv[1])
";
const PRINT_NOTICES: &str = "
import sys
from importlib.resources import files
sys.stdout.buffer.write((files('fieldstate') / 'THIRD-PARTY-NOTICES.txt').read_bytes())
";

pub(super) fn run(workspace: &Workspace, builds: &Builds, git_url: &str, scratch: &Path) -> Result<()> {
    let wheels = scratch.join("wheels");
    let mut maturin = command(Python::with_tools(workspace)?.program("maturin"), "build --out");
    builds.configure(maturin.arg(&wheels).current_dir(workspace.root.join(PACKAGE)), Profile::Debug);
    maturin.run()?;
    let wheel = files_in(&wheels)?.pop().unwrap_or_default();
    ensure!(
        wheel.to_string_lossy().contains("-cp310-abi3-"),
        "{} is not for every Python from 3.10",
        wheel.display()
    );

    let from_git = OsString::from(format!("git+{git_url}#subdirectory={PACKAGE}"));
    let settings = builds.arguments(Profile::Debug).map(|word| word.to_string_lossy().into_owned());
    for (name, requirement) in [("from-wheel", wheel.into()), ("from-git", from_git)] {
        let python = Python::at(scratch.join(name))?;
        let mut install = python.module(PIP_INSTALL);
        install
            .arg(requirement)
            .env("MATURIN_PEP517_ARGS", shlex::try_join(settings.iter().map(|word| &**word))?);
        install.current_dir(scratch).run()?;
        expect_gpu_state(scratch, |png| {
            command(python.program("python"), "-c").arg(JOB).arg(png).current_dir(scratch).read()
        })?;
        expect_gpu_state_of_command(scratch, &python.program("fieldstate"))?;
        let notices =
            command(python.program("python"), "-c").arg(PRINT_NOTICES).current_dir(scratch).read()?;
        ensure!(notices.contains("glslang/LICENSE.txt"), "the package {name} lacks glslang's licence");
    }
    Ok(())
}
