//! The workspace's build tasks.

mod demo;
mod drivers;
mod jobs;
mod lint;
mod process;
mod python;
mod shaders;
mod standalone;
mod suites;
mod system;
mod test;
mod windows;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::workspace::Workspace;

const USAGE: &str = "usage: cargo xtask <task>

  demo [OPTIONS]      run the gpu-state scene and write a PNG; OPTIONS go to `fieldstate run`
  test                run every test, Python's too, then the subgroup suites at lavapipe's other widths
  drivers [--all]     compile every shader for three AMD families, and run the core tests, or more, on SwiftShader
  windows             check that everything compiles for Windows
  lint                rustfmt, clippy, rustdoc, generated files, ruff and mypy
  standalone          use each crate from outside the checkout, through git and from its package, and the wheel too
  shaders [--check]   write crates/*/generated/ from shaders/, or fail if it is out of date";

fn main() -> ExitCode {
    match dispatch(&std::env::args_os().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(arguments: &[OsString]) -> Result<()> {
    let workspace = Workspace::find()?;
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    match words.iter().map(AsRef::as_ref).collect::<Vec<&str>>()[..] {
        ["demo", ..] => demo::run(&workspace, &arguments[1..]),
        ["test"] => test::run(&workspace),
        ["drivers"] => drivers::run(&workspace, drivers::CORE),
        ["drivers", "--all"] => drivers::run(&workspace, drivers::ALL),
        ["windows"] => windows::run(&workspace),
        ["lint"] => lint::run(&workspace),
        ["standalone"] => standalone::run(&workspace),
        ["shaders"] => shaders::write(&workspace.root),
        ["shaders", "--check"] => shaders::check(&workspace.root),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("no such task: {}\n\n{USAGE}", words.join(" ")),
    }
}
