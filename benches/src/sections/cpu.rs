//! The CPU's share: recording a step, and lowering StackSL.

use anyhow::Result;

use super::{Options, open};
use crate::gpu_state::lower_vfield;
use crate::measure::{is_cpu, median_micros, wall_time};
use crate::particles::Particles;
use crate::report::{Figure, attempt};
use crate::spring::{Spring, Variant};

const TABLE: &str = "CPU cost of recording a step of one dispatch with seven bindings, and of lowering";

pub(super) fn run(_: &Options) -> Result<()> {
    let mut gpu = open()?;
    let steps = if is_cpu(&gpu) { 20 } else { 200 };
    let particles = Particles::new(&mut gpu, 256)?;
    for variant in [Variant::PlainAsh, Variant::Bare, Variant::Probe, Variant::Stats(1)] {
        attempt(variant, || {
            let mut spring = Spring::new(&gpu, &particles, variant)?;
            let time = median_micros(|| Ok(spring.recording_cost(&mut gpu, steps)?.0))? / f64::from(steps);
            let made = spring.recording_cost(&mut gpu, steps)?.1 as f64 / f64::from(steps);
            spring.check(&mut gpu, steps)?;
            let target = |target| if variant == Variant::Bare { vec![target] } else { Vec::new() };
            Figure::new(TABLE, variant, time, "µs").at_most(&target(1.5)).send();
            Figure::new(TABLE, format!("{variant}: heap"), made, "allocations").at_most(&target(0.0)).send();
            Ok(())
        });
    }
    let time = median_micros(|| Ok(wall_time(lower_vfield)?.0))?;
    Figure::new(TABLE, "checking and lowering vfield", time, "µs").send();
    Ok(())
}
