#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::sandbox::{Outcome, Sandbox};

/// A run that has not answered by then never will.
const PATIENCE: Duration = Duration::from_secs(240);

/// A run with no end, whose messages can be awaited.
pub(crate) struct Running {
    child: Child,
    lines: Receiver<String>,
    heard: String,
}

impl Running {
    pub(crate) fn start(sandbox: &Sandbox, line: &str) -> Self {
        Self::with_hang_up(sandbox, line, libc::SIG_DFL)
    }

    /// A child inherits an ignored SIGHUP, and these tests may themselves be under `nohup`.
    pub(crate) fn with_hang_up(sandbox: &Sandbox, line: &str, action: libc::sighandler_t) -> Self {
        let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
        // SAFETY: `signal` may be called between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGHUP, action);
                Ok(())
            });
        }
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines, heard: String::new() }
    }

    pub(crate) fn wait_for(&mut self, phrase: &str) {
        assert!(self.listen_until(|line| line.contains(phrase)), "no {phrase:?} in: {}", self.heard);
    }

    /// Whether such a line came before the run closed its standard error.
    fn listen_until(&mut self, is_awaited: impl Fn(&str) -> bool) -> bool {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let line = match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => return false,
                Err(RecvTimeoutError::Timeout) => panic!("the run is still going after: {}", self.heard),
            };
            self.heard += &format!("{line}\n");
            if is_awaited(&line) {
                return true;
            }
        }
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
        self.listen_until(|_| false);
        Outcome::new(self.child.wait().unwrap().code(), String::new(), self.heard.clone())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
