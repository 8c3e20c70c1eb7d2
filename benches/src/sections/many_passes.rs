//! The command's start on a scene of many passes, each with a shader of its own.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::Options;
use crate::report::Figure;

const TABLE: &str =
    "The command on 100 passes, each with its own shader and slot, with the driver's cache off";
const PASSES: u32 = 100;
const CELLS: u32 = 1000;

pub(super) fn run(options: &Options) -> Result<()> {
    let Some(command) = &options.command else { return Ok(()) };
    let folder = tempfile::tempdir()?;
    write_scene(folder.path())?;

    let mut run = Command::new(command);
    run.arg("run").arg(folder.path()).args(["--headless", "--steps", "1", "--json"]);
    let started = Instant::now();
    let spawned = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.with_context(|| format!("cannot start {}", command.display()))?;
    let mut most_threads = None;
    while child.try_wait()?.is_none() {
        most_threads = most_threads.max(threads_of(child.id()));
        std::thread::sleep(Duration::from_millis(2));
    }
    let (time, output) = (started.elapsed(), child.wait_with_output()?);
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    let json: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    ensure!(
        json["probes"]["fieldProbe"]["exact_max"][0] == PASSES * (PASSES + 1) / 2,
        "some pass did not run"
    );

    Figure::new(TABLE, "one step, from start to exit", time.as_secs_f64() * 1e3, "ms")
        .at_most(&[3000.0])
        .send();
    if let Some(threads) = most_threads {
        Figure::new(TABLE, "most threads, with the driver's", threads as f64, "threads").send();
    }
    Ok(())
}

/// Pass n adds n to every cell, and the last probes the sum.
fn write_scene(folder: &Path) -> Result<()> {
    let mut scene =
        format!("[buffers.cells]\ntype = 'float'\ncount = {CELLS}\n[probes.fieldProbe]\nsamples = 16\n");
    for pass in 1..=PASSES {
        let (property, call) = if pass == PASSES {
            ("{% property \"fieldProbe\" %}", "fieldProbe(cells.a[i]);")
        } else {
            ("", "")
        };
        let shader = format!(
            "#version 450
            layout(local_size_x = 64) in;
            layout(binding = 0) buffer Cells {{ float a[]; }} cells;
            {property}
            {{{{ stack.auto.rate }}}}
            void main() {{
                uint i = gl_GlobalInvocationID.x;
                if (i >= cells.a.length()) return;
                cells.a[i] += rate(vec4({pass})).x;
                {call}
            }}"
        );
        fs::write(folder.join(format!("{pass}.comp")), shader)?;
        writeln!(
            scene,
            "[[passes]]\nshader = '{pass}.comp'\nthreads = {CELLS}\nbind = {{ cells = 'cells' }}"
        )?;
        writeln!(scene, "slots = {{ rate = {{ stack = 'input 1 *' }} }}")?;
    }
    Ok(fs::write(folder.join("scene.toml"), scene)?)
}

/// Only Linux tells.
fn threads_of(process: u32) -> Option<usize> {
    fs::read_dir(format!("/proc/{process}/task")).ok().map(Iterator::count)
}
