#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "window"), allow(dead_code, reason = "some of this serves only the window"))]

mod args;
mod commands;
mod crash;
mod headless;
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

use std::process::ExitCode;

use args::Command;
use clap::Parser;

const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        // The message repeats the user's words, so it goes out as every other does.
        Err(usage) if usage.use_stderr() => {
            terminal::say(usage.render().to_string().trim_end());
            return ExitCode::from(WRONG_USAGE);
        }
        Err(help) => help.exit(),
    };
    let outcome = match command {
        Command::Run(options) => commands::run::run(&options),
        Command::New { dir, shader: Some(shader), .. } => commands::new::for_shader(&dir, &shader),
        Command::New { dir, from, .. } => commands::new::from_built_in(&dir, &from),
        Command::Check { scene, set } => commands::check::run(&scene, &set),
        Command::Merge(options) => commands::merge::run(&options),
        Command::Stack(command) => commands::stack::run(&command),
        Command::Lsp => commands::lsp::run(),
        Command::Devices => commands::devices::run(),
        Command::CompileForParent => field_scene::serve_parent(),
    };
    ExitCode::from(conclude(outcome))
}

/// Says what went wrong, and gives the exit status.
fn conclude(outcome: anyhow::Result<()>) -> u8 {
    outcome.inspect_err(|error| terminal::say(notices::describe(error))).is_err().into()
}
