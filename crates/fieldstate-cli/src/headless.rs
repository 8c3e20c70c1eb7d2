//! The loop without a window: many steps a submission, and no submission long enough to trip a driver's watchdog.

use std::time::{Duration, Instant};

use anyhow::Result;
use field_frame::Gpu;

use crate::args::Run;
use crate::output::Record;
use crate::progress::Progress;
use crate::reloads::Reloads;
use crate::runner::{Runner, UnseenDraws};
use crate::{interrupt, terminal};

/// Long enough to hide the cost of submitting, short enough for Ctrl-C and edits to feel immediate.
const SUBMISSION: Duration = Duration::from_millis(10);
const MOST_STEPS_A_SUBMISSION: u64 = 256;
/// A report's history has one point a submission at most, and should have about this many.
const HISTORY_POINTS: u64 = 100;
const RELOADS_EVERY: Duration = Duration::from_millis(200);

/// `record` keeps what was measured, however the run ends.
pub(crate) fn run(runner: &mut Runner, gpu: &mut Gpu, options: &Run, record: &mut Record) -> Result<()> {
    let mut unseen_draws = UnseenDraws::new(runner, gpu)?;
    let mut reloads = Reloads::new(runner);
    let (scene, device) = (&runner.scene().name, &gpu.device().properties().name);
    let until = if options.steps.is_none() { ", until Ctrl-C" } else { "" };
    terminal::say(format_args!("Running {scene} on {device}{until}"));

    let wanted = options.steps.unwrap_or(u64::MAX);
    let mut progress = Progress::new(options.steps);
    let (mut done, mut batch) = (0, 1);
    let (mut timed_from, mut reloads_at) = (Instant::now(), Instant::now());
    gpu.take_timing()?;
    while done < wanted {
        if let Some(draws) = unseen_draws.as_mut().filter(|draws| draws.next(gpu.steps()) == gpu.steps()) {
            settle(gpu, record, timed_from)?;
            draws.draw(runner, gpu)?;
            gpu.take_timing()?;
            timed_from = Instant::now();
        }
        let next_draw =
            unseen_draws.as_ref().map_or(u64::MAX, |draws| draws.next(gpu.steps().saturating_add(1)));
        batch = batch.min(wanted - done).min((next_draw - gpu.steps()).max(1));

        // This is where the loop waits for the device, so a signal is most likely to have come by now.
        let mut frame = gpu.frame()?;
        if interrupt::requested() {
            break;
        }
        (0..batch).try_for_each(|_| runner.step(&mut frame))?;
        frame.submit()?;
        done += batch;

        let mut cost = None;
        if done == 1 && wanted > 1 {
            // The first step is part of start-up: instruments make room in it, and some drivers compile in it.
            gpu.wait()?;
            gpu.take_timing()?;
            timed_from = Instant::now();
        } else {
            let timing = gpu.take_timing()?;
            record.add_gpu_time(&timing);
            record.add_wall_time(batch, std::mem::replace(&mut timed_from, Instant::now()).elapsed());
            cost = (timing.steps > 0).then(|| timing.total.as_secs_f64() / timing.steps as f64);
        }
        let cost = cost.or(record.wall_seconds_a_step()).unwrap_or(f64::INFINITY);
        batch = ((SUBMISSION.as_secs_f64() / cost) as u64).clamp(1, MOST_STEPS_A_SUBMISSION.min(2 * batch));
        if options.report.is_some() {
            batch = batch.min((options.steps.unwrap_or(done) / HISTORY_POINTS).max(1));
            record.add_cards(runner.instruments().latest_cards());
        }
        if reloads_at.elapsed() >= RELOADS_EVERY {
            reloads.show(runner);
            reloads_at = Instant::now();
        }
        progress.show(done, gpu.steps(), || runner.instruments().latest_cards());
    }
    settle(gpu, record, timed_from)?;
    reloads.show(runner);
    Ok(())
}

/// Waits for the steps under way, and adds their time.
fn settle(gpu: &mut Gpu, record: &mut Record, timed_from: Instant) -> Result<()> {
    gpu.wait()?;
    record.add_wall_time(0, timed_from.elapsed());
    record.add_gpu_time(&gpu.take_timing()?);
    Ok(())
}
