//! The examples at the foot of each `--help`.

use field_scene::built_in;

pub(crate) const COMMAND: &str = "\
A scene is a file, scene.toml, that lists a simulation's buffers and the shaders that each step runs.

Examples:
  Watch a built-in scene:
    fieldstate run flock
  Copy it into a folder of your own, and run the copy. It reloads whenever you save one of its files:
    fieldstate new my-flock --from flock
    fieldstate run my-flock
  See the options and examples of one command:
    fieldstate run --help";

pub(crate) const RUN: &str = "\
Examples:
  Watch the scene in the folder my-scene:
    fieldstate run my-scene
  Run 600 steps with no window, print the figures, and keep the last picture:
    fieldstate run gpu-state --headless --steps 600 --json --png last.png
  Stop after 1,000 steps, and later go on from there:
    fieldstate run my-scene --headless --steps 1000 --checkpoint run.npz
    fieldstate run my-scene --resume run.npz
  See the values that each line of one of its shaders computes:
    fieldstate run my-scene --headless --steps 10 --inspect sim.comp";

pub(crate) const NEW: &str = "\
Examples:
  Copy a built-in scene into the folder my-cloth:
    fieldstate new my-cloth --from cloth
  Write a scene that runs a compute shader which you already have:
    fieldstate new my-scene --for sim.comp";

pub(crate) const CHECK: &str = "\
It compiles the shaders, and checks that the scene gives each what it needs. It needs no GPU.

Example:
  Check the scene in the folder my-scene:
    fieldstate check my-scene";

pub(crate) const MERGE: &str = "\
It needs no GPU. Each file is one that `fieldstate run --checkpoint` wrote for a scene with a [stats] table.

Example:
  Print the figures of two runs together, with their median and their 99th percentile:
    fieldstate merge first.npz second.npz --quantiles 0.5,0.99";

pub(crate) const STACK: &str = "\
A program is a row of words, and an operation comes after its values: `input 2 *` doubles the input.

Example:
  See what that makes of the input 1, 2, 3, 0:
    fieldstate stack eval \"input 2 *\" --input 1,2,3,0";

pub(crate) const STACK_CHECK: &str = "\
Examples:
  Check a program that doubles its input:
    fieldstate stack check \"input 2 *\"
  Check the program in the file force.stack:
    fieldstate stack check \"@force.stack\"";

pub(crate) const STACK_GLSL: &str = "\
Example:
  Translate a program that doubles its input:
    fieldstate stack glsl \"input 2 *\"";

pub(crate) const STACK_EVAL: &str = "\
Examples:
  Double an input, which prints 2 4 6 0:
    fieldstate stack eval \"input 2 *\" --input 1,2,3,0
  Multiply it by the push constant dt:
    fieldstate stack eval \"input ?pc.dt *\" --input 1,2,3,0 --external pc.dt=0.5";

pub(crate) const LSP: &str = "\
Your editor starts it, and talks to it on standard input and output.

Example:
  In the editor's settings, give this as the language server for shaders and scene files:
    fieldstate lsp";

pub(crate) const DEVICES: &str = "\
Example:
  List them, and then run a scene on the second:
    fieldstate devices
    fieldstate run flock --device \"#1\"";

pub(crate) const COMPLETIONS: &str = "\
Add the line for your shell to the file that is named, and then open a new terminal.

Examples:
  For bash, in ~/.bashrc:
    eval \"$(fieldstate completions bash)\"
  For zsh, in ~/.zshrc, below the line that runs compinit:
    eval \"$(fieldstate completions zsh)\"
  For fish, in ~/.config/fish/config.fish:
    fieldstate completions fish | source
  For Elvish, in ~/.config/elvish/rc.elv:
    eval (fieldstate completions elvish | slurp)
  For PowerShell, in the file that $PROFILE names:
    fieldstate completions powershell | Out-String | Invoke-Expression";

pub(crate) fn with_scenes(examples: &str) -> String {
    format!("{examples}\n\nBuilt-in scenes: {}", built_in::names().collect::<Vec<_>>().join(", "))
}

#[cfg(test)]
mod tests {
    use clap::error::ErrorKind;
    use clap::{CommandFactory, Parser};

    use crate::args::Command;

    /// Without what the shell is to do with the output.
    fn examples_of(command: &clap::Command) -> Vec<String> {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let lines = help.lines().filter(|line| line.starts_with("    "));
        lines
            .map(|line| line[line.find("fieldstate ").unwrap()..].split(['|', ')']).next().unwrap().into())
            .collect()
    }

    fn check(command: &clap::Command, start: &str) {
        let examples = examples_of(command);
        assert!(examples.iter().any(|example| example.starts_with(start)), "`{start}` has no example");
        for example in examples {
            if let Err(error) = Command::try_parse_from(shlex::split(&example).unwrap()) {
                assert_eq!(error.kind(), ErrorKind::DisplayHelp, "{example}: {error}");
            }
        }
        for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
            check(inner, &format!("{start} {}", inner.get_name()));
        }
    }

    #[test]
    fn every_command_has_an_example_and_all_of_them_parse() {
        check(&Command::command(), "fieldstate");
    }
}
