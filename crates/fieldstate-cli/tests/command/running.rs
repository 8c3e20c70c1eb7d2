#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::sandbox::{Outcome, Sandbox};

/// A run with no end, whose messages can be awaited.
pub(crate) struct Running {
    child: Child,
    lines: Receiver<String>,
    heard: String,
}

impl Running {
    pub(crate) fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines, heard: String::new() }
    }

    pub(crate) fn wait_for(&mut self, phrase: &str) {
        // Progress is logged every few seconds, so this bounds the wait.
        for _ in 0..500 {
            let Ok(line) = self.lines.recv_timeout(Duration::from_secs(120)) else { break };
            self.heard += &format!("{line}\n");
            if line.contains(phrase) {
                return;
            }
        }
        panic!("no {phrase:?} in: {}", self.heard);
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn signal(&self, signal: libc::c_int) {
        // SAFETY: the process is our child, and has not been waited for.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    pub(crate) fn interrupt(&mut self) -> Outcome {
        self.signal(libc::SIGINT);
        self.outcome()
    }

    pub(crate) fn outcome(&mut self) -> Outcome {
        let status = self.child.wait().unwrap().code();
        Outcome::new(
            status,
            String::new(),
            self.heard.clone() + &self.lines.iter().collect::<Vec<_>>().join("\n"),
        )
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
