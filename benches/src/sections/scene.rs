//! The gpu-state scene: StackSL against GLSL by hand, and steps a second.

use std::path::Path;

use anyhow::{Result, ensure};
use field_frame::Gpu;

use super::{Options, open};
use crate::command::run_in;
use crate::gpu_state::{Force, GpuState, PARTICLES};
use crate::measure::{gpu_time, is_cpu, median, micros, wall_time, warm_up};
use crate::report::{Figure, attempt};

const VFIELD: &str = "The gpu-state step: GPU time, StackSL against the same force in GLSL";
const HEADLESS: &str =
    "The gpu-state scene with its probe, without drawing: wall time (50 µs is 20,000 steps a second)";

const MILLION: u32 = 1 << 20;
const BATCH: u32 = 50;

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for count in options.particles(&gpu, &[MILLION], &[10_000]) {
        attempt(format!("vfield at {count}"), || vfield(&mut gpu, count, options));
    }
    let steps = if is_cpu(&gpu) { BATCH } else { 400 * BATCH };
    attempt("steps a second", || headless(&mut gpu, steps));
    if let Some(command) = &options.command {
        attempt("the fieldstate command", || time_command(command, 3 * steps));
    }
    Ok(())
}

fn vfield(gpu: &mut Gpu, count: u32, options: &Options) -> Result<()> {
    let mut start = |force| -> Result<_> {
        gpu.set_steps(0);
        let mut scene = GpuState::new(gpu, count, force, |_| {})?;
        scene.submit(gpu, 4)?;
        ensure!(scene.top_speed(gpu)? > 0.01, "the particles stand still");
        let state = scene.state.newest_after(gpu.steps()).read(gpu, ..)?;
        Ok((scene, state))
    };
    let ((by_hand, wanted), (stacksl, found)) = (start(Force::ByHand)?, start(Force::StackSl)?);
    ensure!(wanted.iter().zip(&found).all(|(a, b)| a.abs_diff_eq(*b, 1e-3)), "the two forces differ");

    // An even number leaves each scene on the half that it wrote last.
    let (mut scenes, steps) = ([by_hand, stacksl], options.steps.next_multiple_of(2));
    warm_up(|| scenes[0].submit(gpu, steps))?;
    for (probe, is_on) in [("probe off", false), ("probe on", true)] {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..options.rounds {
            for (scene, times) in scenes.iter_mut().zip(&mut times) {
                scene.probe.set_enabled(is_on);
                scene.submit(gpu, 2)?;
                times.push(micros(gpu_time(gpu, |frame| scene.record(frame, steps))?.total / steps));
            }
        }
        let [by_hand, stacksl] = times.map(|times| median(&times));
        let figure = |row, time| Figure::new(VFIELD, format!("{row}, {probe}"), time, "µs").at(count);
        figure("by hand", by_hand).send();
        figure("StackSL", stacksl).against(by_hand).at_most(&[1.05]).send();
        if count == MILLION {
            figure("StackSL against the clock", stacksl).at_most(&[130.0]).send();
        }
    }
    scenes[1].top_speed(gpu).map(drop)
}

fn headless(gpu: &mut Gpu, steps: u32) -> Result<()> {
    let mut scene = GpuState::new(gpu, PARTICLES, Force::StackSl, |_| {})?;
    scene.submit(gpu, 1)?;
    gpu.wait()?;
    let (time, _) = wall_time(|| {
        for _ in 0..steps / BATCH {
            scene.submit(gpu, BATCH)?;
            scene.probe.latest();
        }
        scene.top_speed(gpu)
    })?;
    Figure::new(HEADLESS, "a step, through the library", micros(time / steps), "µs").at_most(&[50.0]).send();
    Ok(())
}

fn time_command(command: &Path, steps: u32) -> Result<()> {
    let run = |steps: u32| -> Result<f64> {
        let (time, _) = wall_time(|| run_in(Path::new("."), command, "gpu-state", steps, None))?;
        Ok(micros(time))
    };
    let (short, long) = (median(&[run(1)?, run(1)?, run(1)?]), run(1 + steps)?);
    Figure::new(HEADLESS, "a step, in the command", (long - short) / f64::from(steps), "µs")
        .at_most(&[50.0])
        .send();
    Figure::new(HEADLESS, "the command for one step, from start to exit", short / 1e3, "ms").send();
    Ok(())
}
