//! Signals end a run between two steps, so that it can still write its files.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Once};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use signal_hook::consts::signal::*;
use signal_hook::flag;

use crate::terminal;

/// With those that batch schedulers send before they kill a job.
#[cfg(unix)]
const REQUESTS: &[c_int] = &[SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM];
#[cfg(windows)]
const REQUESTS: &[c_int] = &[SIGINT, SIGTERM, SIGBREAK];

/// Some supervisors pass one Ctrl-C on as two signals.
const SAME_REQUEST: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(50);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub(crate) fn listen() -> Result<()> {
    let ctrl_c = Arc::new(AtomicBool::new(false));
    let mut signals = REQUESTS.iter().filter(|&&signal| !is_ignored_hang_up(signal));
    (signals.try_for_each(|&signal| flag::register(signal, REQUESTED.clone()).map(drop)))
        .and_then(|()| flag::register(SIGINT, ctrl_c.clone()))
        .and_then(|_| thread::Builder::new().name("signals".into()).spawn(move || answer(&ctrl_c)))
        .context("cannot listen for Ctrl-C")?;
    Ok(())
}

/// Whether the user has asked the run to stop.
pub(crate) fn requested() -> bool {
    static ANSWER: Once = Once::new();
    let is_requested = REQUESTED.load(Relaxed);
    if is_requested {
        ANSWER.call_once(|| {
            terminal::say(
                "Interrupted: finishing the steps under way, then writing the files. Another Ctrl-C abandons them.",
            );
        });
    }
    is_requested
}

/// The run's own thread may be waiting for the device. Only a person at the keyboard can give up the files: a
/// scheduler repeats its signal without meaning that.
fn answer(ctrl_c: &AtomicBool) {
    let mut first_ctrl_c = None;
    loop {
        thread::sleep(LOOK_EVERY);
        if requested()
            && ctrl_c.swap(false, Relaxed)
            && first_ctrl_c.get_or_insert_with(Instant::now).elapsed() > SAME_REQUEST
        {
            terminal::say("error: interrupted again, so not every file was written");
            std::process::exit(1);
        }
    }
}

/// Makes a write past the limit on a file's size an error, where it would end the process.
pub(crate) fn outlive_file_size_limit() -> Result<()> {
    #[cfg(unix)]
    flag::register(SIGXFSZ, Arc::default())?;
    Ok(())
}

/// A run started with `nohup` has to outlive its terminal.
#[cfg(unix)]
fn is_ignored_hang_up(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    signal == SIGHUP
        && unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
}

#[cfg(not(unix))]
fn is_ignored_hang_up(_: c_int) -> bool {
    false
}
