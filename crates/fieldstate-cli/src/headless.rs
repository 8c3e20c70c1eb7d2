//! The loop without a window.

use std::time::{Duration, Instant};

use anyhow::Result;
use field_frame::Gpu;
use field_scene::{Simulation, Stepper};

use crate::args::Run;
use crate::notices::Reloads;
use crate::output::{Journal, Record};
use crate::progress::ProgressLine;
use crate::strict::Lookout;
use crate::{interrupt, terminal};

/// A report's history has one point a submission at most, and should have about this many.
const HISTORY_POINTS: u64 = 100;
const NOTICES_EVERY: Duration = Duration::from_millis(200);

/// `record` keeps what was measured, however the run ends.
pub(crate) fn run(
    simulation: &mut Simulation,
    gpu: &mut Gpu,
    options: &Run,
    journal: &mut Journal<'_>,
    record: &mut Record,
) -> Result<()> {
    let mut stepper = Stepper::new(simulation, gpu, options.steps.unwrap_or(u64::MAX))?;
    let (scene, device) = (simulation.outline().name(), &gpu.device().properties().name);
    let until = if options.steps.is_none() { ", until Ctrl-C" } else { "" };
    terminal::say(format_args!("Running {scene} on {device}{until}"));

    let (mut progress, mut reloads, mut noticed_at) =
        (ProgressLine::new(options.steps), Reloads::default(), Instant::now());
    let mut lookout = Lookout::default();
    let mut run_steps = || -> Result<()> {
        let history_spacing =
            |done| options.report.as_ref().map(|_| options.steps.unwrap_or(done) / HISTORY_POINTS);
        while options.steps != Some(stepper.done()) {
            journal.follow_file(simulation, gpu)?.into_iter().for_each(terminal::say);
            let most = journal
                .steps_until_due(simulation.outline(), gpu.steps())
                .min(history_spacing(stepper.done()).unwrap_or(u64::MAX));
            if !stepper.submit(simulation, gpu, most, interrupt::requested)? {
                break;
            }
            journal.follow(simulation, gpu)?;
            if options.report.is_some() {
                record.add_cards(simulation.latest_cards());
            }
            if noticed_at.elapsed() >= NOTICES_EVERY {
                reloads.show(simulation.take_notices());
                noticed_at = Instant::now();
            }
            progress.show(stepper.done(), gpu.steps(), || simulation.latest_cards());
            if options.strict && lookout.should_stop(simulation, gpu)? {
                break;
            }
        }
        Ok(stepper.finish(gpu)?)
    };
    let ending = run_steps();
    record.speed = stepper.speed();
    reloads.show(simulation.take_notices());
    ending
}
