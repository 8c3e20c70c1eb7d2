//! From the start of a fresh process to the end of the gpu-state scene's first step.

use std::time::SystemTime;

use anyhow::{Context, Result};
use field_frame::{Blend, Draw, Target};

use super::{Options, open};
use crate::gpu_state::{Force, GpuState, PARTICLES};
use crate::report::Figure;

const TABLE: &str = "Program start to the end of the first step, gpu-state, with the driver's cache off";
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
