//! Whole jobs in the command, under each kind of guard. `benches/peers/jobs.py` does the same jobs in Warp.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::spring::{LARGE, MEDIUM};
use super::{Options, open};
use crate::command::{micros_a_step, run_in, spring_scene};
use crate::measure::is_cpu;
use crate::report::{Figure, attempt};

/// The title of the table that the peer's figures are compared with.
pub const TABLE: &str = "Whole jobs in the command: wall time of a step, against no guard";
/// The numbers of particles in the spring step. The dam break takes only the first.
pub const SIZES: [u32; 2] = [MEDIUM, LARGE];

const GUARDS: [(&str, Option<&str>); 4] = [
    ("no guard", Some("--no-guard")),
    ("default guard", None),
    ("origins", Some("--origins")),
    ("races", Some("--races")),
];
/// The peer takes as many, so that the two can be checked against each other.
const DAM_BREAK_STEPS: u32 = 200;
const SPRING_PARTICLE_STEPS: u64 = 1 << 33;

pub(super) fn run(options: &Options) -> Result<()> {
    let Some(command) = &options.command else { return Ok(()) };
    let (command, gpu) = (&std::path::absolute(command)?, open()?);
    let (sizes, is_cpu) = (options.particles(&gpu, &SIZES, &[1000]), is_cpu(&gpu));
    drop(gpu);
    attempt("the dam break", || dam_break(command, sizes[0], if is_cpu { 2 } else { DAM_BREAK_STEPS }));
    for count in sizes {
        attempt(format!("the spring step at {count}"), || {
            let steps = if is_cpu { 20 } else { (SPRING_PARTICLE_STEPS / u64::from(count)).min(20_000) };
            let folder = spring_scene(count, None)?;
            under_each_guard("spring step", count, |guard| {
                run_in(folder.path(), command, ".", steps as u32, guard)
            })
        });
    }
    Ok(())
}

fn dam_break(command: &Path, count: u32, steps: u32) -> Result<()> {
    let (folder, size) = (tempfile::tempdir()?, format!("--set=N={count}"));
    under_each_guard("dam break", count, |guard| {
        let options = [&*size, "--save=speeds=speeds.npy"].into_iter().chain(guard);
        run_in(folder.path(), command, "dam-break", steps, options)
    })?;
    let file = fs::read(folder.path().join("speeds.npy"))?;
    let header_bytes = file.len().checked_sub(4 * count as usize).context("some speeds are missing")?;
    let speeds: Vec<f32> = bytemuck::pod_collect_to_vec(&file[header_bytes..]);
    let mean = speeds.into_iter().map(f64::from).sum::<f64>() / f64::from(count);
    Figure::new(TABLE, "the water's mean speed at the end", 1e3 * mean, "mm/s").at(count).send();
    Ok(())
}

fn under_each_guard(
    job: &str,
    count: u32,
    run: impl Fn(Option<&str>) -> Result<serde_json::Value>,
) -> Result<()> {
    let mut unguarded = None;
    for (guard, option) in GUARDS {
        let json = run(option)?;
        ensure!(json["faults"].as_array().is_none_or(Vec::is_empty), "it has faults: {}", json["faults"]);
        let time = micros_a_step(&json)?;
        Figure::new(TABLE, format!("{job}, {guard}"), time, "µs").at(count).against(unguarded).send();
        unguarded = unguarded.or(Some(time));
    }
    Ok(())
}
