//! Runs a section or a peer so that neither a crash nor a hang takes the others with it.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fieldstate_benches::sections::{STARTED_VARIABLE, now_in_nanos};

/// What the command printed, even if it then failed, and how it ended.
pub(crate) fn run(command: &mut Command, limit: Duration) -> (String, Result<()>) {
    let mut output = Vec::new();
    let ended = tempfile::tempfile().context("cannot make a temporary file").and_then(|mut file| {
        let ended = wait(command.stdin(Stdio::null()).stdout(file.try_clone()?), limit);
        file.rewind()?;
        file.read_to_end(&mut output)?;
        ended
    });
    (String::from_utf8_lossy(&output).into(), ended)
}

fn wait(command: &mut Command, limit: Duration) -> Result<()> {
    // With the drivers' caches on, a second run would time no compilation.
    command.env("__GL_SHADER_DISK_CACHE", "0").env("MESA_SHADER_CACHE_DISABLE", "true");
    let program = command.get_program().to_owned();
    command.env(STARTED_VARIABLE, now_in_nanos().to_string());
    let mut child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{} ended with {status}", program.display());
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill()?;
    child.wait()?;
    bail!("stopped after {limit:?}; --limit gives it longer")
}
