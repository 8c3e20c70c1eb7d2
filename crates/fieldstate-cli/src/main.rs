#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "window"), allow(dead_code, reason = "some of the runner serves only the window"))]

mod args;
mod commands;
mod crash;
mod headless;
mod interrupt;
mod output;
mod runner;
mod scene;
mod terminal;
#[cfg_attr(not(feature = "window"), path = "windowless.rs")]
mod windowed;

use std::process::ExitCode;

use args::Command;
use clap::Parser;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(options) => commands::run::run(&options),
        Command::New { dir, from } => commands::new::run(&dir, &from),
        Command::Check { scene } => commands::check::run(&scene),
        Command::Stack(command) => commands::stack::run(&command),
        Command::Devices => commands::devices::run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
