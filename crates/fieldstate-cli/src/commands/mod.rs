//! One module a subcommand.

pub(crate) mod check;
pub(crate) mod devices;
pub(crate) mod merge;
pub(crate) mod new;
pub(crate) mod run;
pub(crate) mod stack;

use anyhow::{Context, Result};
use field_slot::{ChildCompiler, Compiler};

/// Runs glslang in a child, so that no shader can take a simulation down or keep the command from ending.
fn compiler() -> Result<Compiler> {
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    Ok(Compiler::new().in_child(ChildCompiler::new(program, [crate::args::COMPILE_FOR_PARENT])))
}
