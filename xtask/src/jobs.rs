//! Runs test processes side by side, and adds up their results.
//!
//! The GPU tests of one process have to take turns with the validation layer. With a process each they need not, and
//! a driver's crash fails only the test that caused it.

use std::collections::BTreeSet;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::process::show;

/// Each process opens a device, and they all share one GPU's memory.
const MOST_AT_ONCE: usize = 8;
/// After this long without news, the tests that are running are named.
const PATIENCE: Duration = Duration::from_secs(60);

/// A process that prints libtest's summary lines, or pytest's.
pub(crate) struct Job {
    pub(crate) name: String,
    pub(crate) command: Command,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Counts {
    passed: usize,
    failed: usize,
    ignored: usize,
}

struct Outcome {
    counts: Counts,
    seconds: f32,
    /// The command and all that it printed.
    transcript: String,
}

enum Event {
    Started,
    Ended(Outcome),
}

/// Runs every job, even after one has failed.
pub(crate) fn run(jobs: Vec<Job>) -> Result<()> {
    let start = Instant::now();
    // Many tests spend their time waiting, so one more than there are cores keeps them busy.
    let workers = thread::available_parallelism().map_or(1, |cores| cores.get() + 1).min(MOST_AT_ONCE);
    let queue = Mutex::new(jobs.into_iter());
    let next = || queue.lock().ok()?.next();
    let (mut total, mut failures, mut running) = (Counts::default(), Vec::new(), BTreeSet::new());
    thread::scope(|scope| {
        let (sender, events) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, workers) {
            scope.spawn(move || {
                while let Some(Job { name, command }) = next() {
                    sender.send((name.clone(), Event::Started)).ok()?;
                    sender.send((name, Event::Ended(execute(command)))).ok()?;
                }
                Some(())
            });
        }
        loop {
            match events.recv_timeout(PATIENCE) {
                Ok((name, Event::Started)) => drop(running.insert(name)),
                Ok((name, Event::Ended(Outcome { counts, seconds, transcript }))) => {
                    running.remove(&name);
                    total.add(counts);
                    println!("test {name} ... {} ({seconds:.1} s)", counts.verdict());
                    if counts.failed > 0 {
                        println!("{transcript}");
                        failures.push(name);
                    }
                }
                Err(RecvTimeoutError::Timeout) => println!("still running: {running:?}"),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
    });
    let Counts { passed, failed, ignored } = total;
    println!(
        "\ntest result: {}. {passed} passed; {failed} failed; {ignored} ignored; 0 measured; 0 filtered out; \
         finished in {:.2}s\n",
        total.verdict(),
        start.elapsed().as_secs_f32()
    );
    ensure!(failures.is_empty(), "these tests failed:\n  {}", failures.join("\n  "));
    Ok(())
}

fn execute(mut command: Command) -> Outcome {
    let start = Instant::now();
    let (succeeded, printed) = capture(&mut command).unwrap_or_else(|error| (false, format!("{error:#}")));
    let transcript = format!("$ {}\n{printed}", show(&command));
    Outcome { counts: Counts::of(succeeded, &printed), seconds: start.elapsed().as_secs_f32(), transcript }
}

fn capture(command: &mut Command) -> Result<(bool, String)> {
    // A pipe would stay open for as long as any process that a crashed test left behind.
    let mut log = tempfile::tempfile()?;
    let status = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).status()?;
    let mut printed = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut printed)?;
    Ok((status.success(), format!("{}\n{status}", String::from_utf8_lossy(&printed))))
}

impl Counts {
    /// A process that crashed, or that ran no test at all, counts as one failure.
    fn of(succeeded: bool, printed: &str) -> Self {
        let mut counts = Self::default();
        for summary in
            printed.lines().filter(|line| line.starts_with("test result: ") || line.starts_with("=="))
        {
            let count = |word| summary.split_once(word)?.0.rsplit(' ').next()?.parse().ok();
            let [passed, failed, ignored, skipped] =
                [" passed", " failed", " ignored", " skipped"].map(|it| count(it).unwrap_or(0));
            counts.add(Self { passed, failed, ignored: ignored + skipped });
        }
        if !succeeded || counts == Self::default() {
            counts.failed = counts.failed.max(1);
        }
        counts
    }

    fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.ignored += other.ignored;
    }

    fn verdict(self) -> &'static str {
        match self {
            Self { failed: 1.., .. } => "FAILED",
            Self { passed: 0, .. } => "ignored",
            _ => "ok",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::command;

    #[test]
    fn summaries_are_added_and_a_crash_or_an_empty_run_fails() {
        let summary = |passed, failed| {
            format!("test result: ok. {passed} passed; {failed} failed; 0 ignored; 0 measured\n")
        };
        for (succeeded, printed, passed, failed) in [
            (true, summary(12, 0) + &summary(0, 0) + &summary(3, 0), 15, 0),
            (false, summary(1, 2), 1, 2),
            (false, summary(1, 0), 1, 1),
            (false, "running 1 test".into(), 0, 1),
            (true, summary(0, 0), 0, 1),
            (false, "=== FAILURES ===\n=== 2 failed, 7 passed in 1.50s ===".into(), 7, 2),
        ] {
            assert_eq!(Counts::of(succeeded, &printed), Counts { passed, failed, ignored: 0 }, "{printed}");
        }
    }

    #[test]
    fn only_the_job_that_failed_is_named() {
        let passing = "process::tests::a_missing_program_is_named --exact";
        let jobs = vec![
            Job { name: "missing".into(), command: command("no-such-program", "") },
            Job { name: "passing".into(), command: command(std::env::current_exe().unwrap(), passing) },
        ];
        assert_eq!(run(jobs).unwrap_err().to_string(), "these tests failed:\n  missing");
    }
}
