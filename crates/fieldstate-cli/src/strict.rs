//! `--strict`: a fault, or a NaN or Inf in an instrument, ends the run and fails it.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use field_core::NonFinite;
use field_frame::Gpu;
use field_scene::{Census, STATS, Simulation};

/// Reading the instruments waits for the device, so it is done only after this many steps or this much time.
const STEPS_BETWEEN_LOOKS: u64 = 256;
const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Lookout {
    last_look: Option<(u64, Instant)>,
}

impl Lookout {
    pub(crate) fn should_stop(&mut self, simulation: &Simulation, gpu: &mut Gpu) -> Result<bool> {
        let is_due = |(steps, time): (u64, Instant)| {
            gpu.steps().abs_diff(steps) >= STEPS_BETWEEN_LOOKS || time.elapsed() >= TIME_BETWEEN_LOOKS
        };
        if !self.last_look.is_none_or(is_due) {
            return Ok(!simulation.guard().faults().is_empty());
        }
        self.last_look = Some((gpu.steps(), Instant::now()));
        Ok(offence(simulation, gpu)?.is_some())
    }
}

/// Fails if the run had a reason to stop.
pub(crate) fn verdict(simulation: &Simulation, gpu: &mut Gpu) -> Result<()> {
    match offence(simulation, gpu)? {
        Some(offence) => bail!("--strict: {offence}"),
        None => Ok(()),
    }
}

fn offence(simulation: &Simulation, gpu: &mut Gpu) -> Result<Option<String>> {
    if let Some(fault) = simulation.guard().read(gpu)?.first() {
        return Ok(Some(format!("the first fault was at {}, in step {}", fault.at, fault.step)));
    }
    let snapshots = simulation.snapshots(gpu)?;
    let probes = snapshots.probes.iter().map(|probe| (probe.first_non_finite(), probe.name()));
    let channels = snapshots.stats.iter().map(|channel| (channel.first_non_finite(), STATS));
    let seen = probes.chain(channels).filter_map(|(first, name)| first.zip(Some(name)));
    let seen = seen.map(|(NonFinite { step, invocation }, name)| {
        (step, format!("{name} saw a NaN or Inf at step {step}, invocation {invocation}"))
    });
    // A grid that came from a checkpoint need not have been rebuilt.
    let grids = simulation.first_left_out()?.into_iter().chain(snapshots.grids);
    let left_out =
        grids.filter(|census| census.left_out > 0).map(|Census { name, step, left_out, .. }| {
            (
                step,
                format!("the grid `{name}` left out {left_out} of its points as NaN or Inf at step {step}"),
            )
        });
    Ok(seen.chain(left_out).min_by_key(|&(step, _)| step).map(|(_, offence)| offence))
}
