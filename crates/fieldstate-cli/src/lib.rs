#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "window"), allow(dead_code, reason = "some of this serves only the window"))]

mod args;
mod commands;
mod crash;
mod headless;
mod help;
mod interrupt;
mod notices;
mod output;
mod progress;
#[cfg(feature = "window")]
mod sliders;
mod strict;
mod terminal;
#[cfg_attr(not(feature = "window"), path = "windowless.rs")]
mod windowed;

use std::ffi::OsString;

use args::Command;
use clap::Parser;
use field_scene::ChildCompiler;

const WRONG_USAGE: u8 = 2;

/// The whole command, for the programs that provide it. It takes over the process's signals, may end the process, and
/// otherwise gives the exit status. Without a `compiler`, this program's own file is run to compile GLSL.
#[doc(hidden)]
pub fn main(arguments: impl IntoIterator<Item = OsString>, compiler: Option<ChildCompiler>) -> u8 {
    let command = match Command::try_parse_from(arguments) {
        Ok(command) => command,
        // The message repeats the user's words, so it goes out as every other does.
        Err(usage) if usage.use_stderr() => {
            terminal::say(usage.render().to_string().trim_end());
            return WRONG_USAGE;
        }
        Err(help) => help.exit(),
    };
    let loader = || commands::loader(compiler);
    let outcome = match command {
        Command::Run(options) => loader().and_then(|loader| commands::run::run(&options, loader)),
        Command::New { dir, shader: Some(shader), .. } => {
            loader().and_then(|loader| commands::new::for_shader(&dir, &shader, &loader))
        }
        Command::New { dir, from, .. } => commands::new::from_built_in(&dir, &from),
        Command::Check { scene, set } => {
            loader().and_then(|loader| commands::check::run(&scene, &set, loader))
        }
        Command::Merge(options) => commands::merge::run(&options),
        Command::Stack(command) => commands::stack::run(&command),
        Command::Lsp => loader().and_then(commands::lsp::run),
        Command::Devices => commands::devices::run(),
        Command::Completions { shell } => commands::completions::run(shell),
        Command::CompileForParent => field_scene::serve_parent(),
    };
    conclude(outcome)
}

/// Says what went wrong, and gives the exit status.
fn conclude(outcome: anyhow::Result<()>) -> u8 {
    outcome.inspect_err(|error| terminal::say(notices::describe(error))).is_err().into()
}
