//! From the start of a fresh process to the end of the gpu-state scene's first step.

use std::thread;
use std::time::{Instant, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use field_frame::{Blend, Draw, Gpu, Target};
use field_scene::Scene;

use super::{Options, open};
use crate::gpu_state::{Force, GpuState, PARTICLES};
use crate::report::Figure;

const TABLE: &str = "Program start to the end of the first step, gpu-state, with the driver's cache off";
const SCENE_TABLE: &str =
    "The same as a scene, which is loaded while the device is made, as the command does";
const DEVICE: &str = "creating the device";

/// The environment variable in which the parent says when it started this process.
pub const STARTED_VARIABLE: &str = "FIELDSTATE_BENCH_STARTED";

/// The one clock that two processes share.
pub fn now_in_nanos() -> u128 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()
}

pub(super) fn run(_: &Options) -> Result<()> {
    let mut last: u128 = std::env::var(STARTED_VARIABLE).context("the start time is unknown")?.parse()?;
    let mut stages = Vec::new();
    let mut done = |stage| {
        let now = now_in_nanos();
        stages.push((stage, now.saturating_sub(last) as f64 / 1e6));
        last = now;
    };
    done("loading the program");
    let mut gpu = open()?;
    done(DEVICE);
    let mut scene = GpuState::new(&mut gpu, PARTICLES, Force::StackSl, &mut done)?;
    let _picture = Target::new(&gpu, [1024, 1024])?;
    let mut draws = Vec::new();
    for blend in [Blend::Add, Blend::Amplify] {
        let draw = Draw::glsl(shader!("scenes/gpu-state/quads.vert"), shader!("scenes/gpu-state/quads.frag"));
        let mut draw = draw.blend(blend).build(&gpu)?;
        draw.bind_with("state", scene.state.current())?.bind("heat", &scene.heat)?;
        draws.push(draw);
    }
    done("the picture and its two draws");
    scene.submit(&mut gpu, 1)?;
    scene.top_speed(&mut gpu)?;
    done("the first step and its snapshot");

    for &(stage, time) in &stages {
        Figure::new(TABLE, stage, time, "ms").send();
    }
    let ours = stages.iter().filter(|(stage, _)| *stage != DEVICE).map(|(_, time)| time).sum();
    Figure::new(TABLE, "all but creating the device", ours, "ms").at_most(&[250.0]).send();
    Ok(())
}

pub(super) fn run_scene(_: &Options) -> Result<()> {
    let started = Instant::now();
    let loading = thread::spawn(|| Scene::load("gpu-state"));
    let mut gpu = Gpu::builder().without_warm_up().build()?;
    let with_device = started.elapsed();
    let scene = loading.join().map_err(|_| anyhow!("loading panicked"))??;
    // SAFETY: the built-in scenes keep within their buffers.
    let mut simulation = unsafe { scene.start(&mut gpu) }?;
    simulation.step(&mut gpu, 1)?;
    let counted = simulation.snapshots(&mut gpu)?.probes[0].finite_count();
    let ours = started.elapsed() - with_device;
    ensure!(counted == u64::from(PARTICLES), "the first step counted {counted} particles");

    Figure::new(SCENE_TABLE, DEVICE, with_device.as_secs_f64() * 1e3, "ms").send();
    Figure::new(SCENE_TABLE, "all that follows it", ours.as_secs_f64() * 1e3, "ms").at_most(&[250.0]).send();
    Ok(())
}
