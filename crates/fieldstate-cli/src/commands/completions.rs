//! `fieldstate completions`.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory, ValueHint};
use clap_complete::Shell;
use field_scene::built_in;

use crate::args::Command;
use crate::terminal;

pub(crate) fn run(shell: Shell) -> Result<()> {
    // The scripts would offer a hidden subcommand too, and clap cannot take one away.
    let whole = Command::command();
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned().map(with_hints);
    let mut command = clap::Command::new("fieldstate").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "fieldstate", &mut script);
    terminal::result(String::from_utf8(script)?.trim_end())
}

fn with_hints(command: clap::Command) -> clap::Command {
    command.mut_args(with_hint).mut_subcommands(with_hints)
}

fn with_hint(argument: Arg) -> Arg {
    if argument.is_positional() || !argument.get_action().takes_values() {
        return argument;
    }
    match argument.get_value_hint() {
        _ if argument.get_id() == "from" => {
            argument.value_parser(PossibleValuesParser::new(built_in::names()))
        }
        // Only with this hint does bash keep a name with spaces whole.
        ValueHint::AnyPath => argument.value_hint(ValueHint::FilePath),
        // Otherwise files are offered for a number.
        ValueHint::Unknown => argument.value_hint(ValueHint::Other),
        _ => argument,
    }
}
