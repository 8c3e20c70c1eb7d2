//! Builds the test programs, and lists their tests.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::jobs::Job;
use crate::process::{Run, command};
use crate::workspace::Workspace;

/// Every task selects the same packages and features, so that only the first one builds anything.
pub(crate) const CARGO_TEST: &str = "test --locked --workspace --all-features";

pub(crate) struct Test {
    /// The name of its target, as in `--test stats`.
    pub(crate) suite: String,
    pub(crate) name: String,
    program: PathBuf,
    package: PathBuf,
}

pub(crate) struct Tests(pub(crate) Vec<Test>);

impl Tests {
    /// All but the doc tests, including those that are ignored.
    pub(crate) fn build(workspace: &Workspace) -> Result<Self> {
        let mut build = workspace.cargo(CARGO_TEST);
        let messages = build.args(["--no-run", "--message-format=json-render-diagnostics"]).read()?;
        let mut tests = Vec::new();
        for message in messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            let Some((suite, program, package)) = test_program(&message) else { continue };
            let list = command(program, "--list --format terse").output();
            let list = list.with_context(|| format!("cannot start {}", program.display()))?;
            ensure!(list.status.success(), "{} cannot list its tests ({})", program.display(), list.status);
            for name in String::from_utf8(list.stdout)?.lines().filter_map(|line| line.strip_suffix(": test"))
            {
                let (program, package) = (program.to_owned(), package.to_owned());
                tests.push(Test { suite: suite.to_owned(), name: name.to_owned(), program, package });
            }
        }
        ensure!(!tests.is_empty(), "Cargo built no tests");
        tests.sort_by(|a, b| (&a.suite, &a.name).cmp(&(&b.suite, &b.name)));
        Ok(Self(tests))
    }

    /// The tests that each (suite, start of a name) picks. One that picks none is an error, so that a renamed test
    /// cannot drop out unseen.
    pub(crate) fn select(&self, wanted: &[(&str, &str)]) -> Result<Vec<&Test>> {
        let mut selected = Vec::new();
        for &(suite, start) in wanted {
            let before = selected.len();
            selected.extend(self.0.iter().filter(|test| test.suite == suite && test.name.starts_with(start)));
            ensure!(selected.len() > before, "the suite `{suite}` has no test that starts with `{start}`");
        }
        Ok(selected)
    }
}

impl Test {
    /// This test alone, in the folder in which Cargo would run it. `setting` says how it differs from the usual run.
    pub(crate) fn job(&self, setting: &str) -> Job {
        let mut command = Command::new(&self.program);
        command
            .args([&self.name, "--exact"])
            .current_dir(&self.package)
            .env("CARGO_MANIFEST_DIR", &self.package);
        let setting = if setting.is_empty() { String::new() } else { format!(" ({setting})") };
        Job { name: format!("{}::{}{setting}", self.suite, self.name), command }
    }
}

/// The target's name, the program and the package's folder, if Cargo's message is of a test program.
fn test_program(message: &Value) -> Option<(&str, &Path, &Path)> {
    let path = |key: &str| message[key].as_str().map(Path::new);
    let found = (message["target"]["name"].as_str()?, path("executable")?, path("manifest_path")?.parent()?);
    (message["profile"]["test"] == true).then_some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_that_picks_nothing_is_an_error() {
        let test = |(suite, name): (&str, &str)| Test {
            suite: suite.into(),
            name: name.into(),
            program: PathBuf::new(),
            package: PathBuf::new(),
        };
        let tests =
            Tests([("pool", "saving::a"), ("pool", "passes::b"), ("stats", "saving::c")].map(test).into());
        let selected = tests.select(&[("pool", "saving::"), ("stats", "")]).unwrap();
        assert!(selected.iter().map(|test| &test.name).eq(["saving::a", "saving::c"]));
        assert!(tests.select(&[("stats", ""), ("pool", "renamed::")]).is_err());
    }
}
