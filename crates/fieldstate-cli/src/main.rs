//! The `fieldstate` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    fieldstate_cli::main(std::env::args_os(), None).into()
}
