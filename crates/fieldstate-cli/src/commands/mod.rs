//! One module a subcommand.

pub(crate) mod check;
pub(crate) mod devices;
pub(crate) mod lsp;
pub(crate) mod merge;
pub(crate) mod new;
pub(crate) mod run;
pub(crate) mod stack;

use anyhow::{Context, Result};
use field_scene::{ChildCompiler, Loader};

/// Runs glslang in a child, so that no shader can take a simulation down or keep the command from ending.
fn loader(settings: &[(String, String)]) -> Result<Loader> {
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    let loader = settings.iter().fold(Loader::new(), |loader, (name, value)| loader.set(name, value));
    Ok(loader.compile_in(ChildCompiler::new(program, [crate::args::COMPILE_FOR_PARENT])))
}
