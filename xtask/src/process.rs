//! Runs other programs, showing each command first.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A program, with `words` split at the spaces as its first arguments.
pub(crate) fn command(program: impl AsRef<OsStr>, words: &str) -> Command {
    let mut command = Command::new(program);
    command.args(words.split_whitespace());
    command
}

/// The Cargo that started us.
pub(crate) fn cargo(words: &str) -> Command {
    command(std::env::var_os("CARGO").unwrap_or("cargo".into()), words)
}

pub(crate) trait Run {
    /// Shows the command, runs it, and fails if it does.
    fn run(&mut self) -> Result<()>;
    /// Like [`run`](Self::run), and returns the standard output.
    fn read(&mut self) -> Result<String>;
    /// Whether it starts and succeeds. Nothing is shown.
    fn works(&mut self) -> bool;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let shown = show(self);
        eprintln!("$ {shown}");
        let output = self.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start {}", self.get_program().display()))?;
        ensure!(output.status.success(), "`{shown}` failed ({})", output.status);
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn works(&mut self) -> bool {
        self.output().is_ok_and(|output| output.status.success())
    }
}

/// The command as a shell would take it.
pub(crate) fn show(command: &Command) -> String {
    let quote = |word: &OsStr| {
        let word = word.to_string_lossy();
        let is_plain = |c: char| c.is_alphanumeric() || "-_=+:,./@".contains(c);
        if !word.is_empty() && word.chars().all(is_plain) {
            word.into_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    let is_cargo = std::env::var_os("CARGO").as_deref() == Some(command.get_program());
    let program = if is_cargo { OsStr::new("cargo") } else { command.get_program() };
    let variables =
        command.get_envs().filter_map(|(name, value)| Some(format!("{}={}", name.display(), quote(value?))));
    variables.chain([program].into_iter().chain(command.get_args()).map(quote)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shown_command_can_be_pasted() {
        let mut command = command("run", "--png");
        command.args(["it's here.png", ""]).env("WIDTH", "128");
        assert_eq!(show(&command), r"WIDTH=128 run --png 'it'\''s here.png' ''");
    }

    #[test]
    fn a_missing_program_is_named() {
        let error = command("no-such-program", "").run().unwrap_err();
        assert_eq!(error.to_string(), "cannot start no-such-program");
    }
}
