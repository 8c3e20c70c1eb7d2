//! `fieldstate stack`.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use field_scene::read_text;
use stacksl::{Externals, Program};

use crate::args::{self, Stack};
use crate::terminal;

/// The name of the function that `stack glsl` writes.
const SLOT: &str = "force";

pub(crate) fn run(command: &Stack) -> Result<()> {
    match command {
        Stack::Check(program) => check(program),
        Stack::Glsl(program) => terminal::result(compile(program)?.to_glsl(SLOT)?.text().trim_end()),
        Stack::Eval { program, input, external } => {
            let externals: Vec<_> = external.iter().map(|(path, lanes)| (&path[..], &lanes[..])).collect();
            let result = compile(program)?.eval(*input, &externals).map_err(|error| match &error {
                stacksl::Error::MissingExternal(path) => {
                    anyhow!("{error}: give one with --external {path}=X,…")
                }
                _ => error.into(),
            })?;
            terminal::result(result.map(number).join(" "))
        }
    }
}

/// The shortest text that reads back as the same float.
fn number(lane: f32) -> String {
    format!("{lane:?}").trim_end_matches(".0").to_owned()
}

/// What to call the program, and its text.
fn read(program: &args::StackProgram) -> Result<(&str, String)> {
    Ok(match program.program.strip_prefix('@') {
        Some(file) => (file, read_text(Path::new(file))?),
        None => ("the program", program.program.clone()),
    })
}

fn check(program: &args::StackProgram) -> Result<()> {
    let (name, text) = read(program)?;
    let report = stacksl::check(&text, &Externals::unchecked());
    match report.diagnostics().first() {
        None => terminal::result("ok"),
        Some(gravest) => {
            terminal::result(&report)?;
            if report.has_errors() {
                bail!("{name} does not compile: {}", gravest.message());
            }
            Ok(())
        }
    }
}

fn compile(program: &args::StackProgram) -> Result<Program> {
    let (name, text) = read(program)?;
    let program = Program::compile(&text, &Externals::unchecked())
        .map_err(|report| anyhow!("{name} does not compile\n{report}"))?;
    if !program.report().is_clean() {
        terminal::say(program.report());
    }
    Ok(program)
}
