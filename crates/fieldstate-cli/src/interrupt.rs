//! Ctrl-C and termination end a run between two steps, so that it can still write its files.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::terminal;

static FIRST_SIGNAL: OnceLock<Instant> = OnceLock::new();

/// Some supervisors send one request as two signals.
const SAME_REQUEST: Duration = Duration::from_secs(2);

pub(crate) fn listen() -> Result<()> {
    keeping_nohup(|| {
        ctrlc::set_handler(|| {
            if FIRST_SIGNAL.get_or_init(Instant::now).elapsed() > SAME_REQUEST {
                terminal::say("error: interrupted again, so not every file was written");
                std::process::exit(1);
            }
        })
    })
    .context("cannot listen for Ctrl-C")
}

/// Whether the user has asked the run to stop.
pub(crate) fn requested() -> bool {
    FIRST_SIGNAL.get().is_some()
}

/// The handler takes over hang-ups too, which a run started with `nohup` has to outlive.
fn keeping_nohup<T>(install: impl FnOnce() -> T) -> T {
    #[cfg(unix)]
    // SAFETY: ignoring a signal runs no code of ours.
    let ignore_hang_ups = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    #[cfg(unix)]
    let was_ignored = ignore_hang_ups() == libc::SIG_IGN;
    let installed = install();
    #[cfg(unix)]
    if was_ignored {
        ignore_hang_ups();
    }
    installed
}
