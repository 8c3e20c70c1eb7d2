//! One module a subcommand.

pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod devices;
pub(crate) mod lsp;
pub(crate) mod merge;
pub(crate) mod new;
pub(crate) mod run;
pub(crate) mod stack;

use anyhow::{Context, Result};
use field_scene::{ChildCompiler, Loader};

/// Runs glslang in a child, so that no shader can take a simulation down or keep the command from ending.
pub(crate) fn loader(compiler: Option<ChildCompiler>) -> Result<Loader> {
    let itself =
        || std::env::current_exe().map(|it| ChildCompiler::new(it, [crate::args::COMPILE_FOR_PARENT]));
    let compiler = compiler.map_or_else(itself, Ok).context("cannot find this program's own file")?;
    Ok(Loader::new().compile_in(compiler))
}

fn with_settings(loader: Loader, settings: &[(String, String)]) -> Loader {
    settings.iter().fold(loader, |loader, (name, value)| loader.set(name, value))
}
