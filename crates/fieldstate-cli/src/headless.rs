//! The loop without a window: many steps a submission, and no submission long enough to trip a driver's watchdog.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use field_frame::Gpu;
use field_slot::Report;

use crate::args::Run;
use crate::output::Record;
use crate::runner::Runner;
use crate::{interrupt, terminal};

/// Long enough to hide the cost of submitting, short enough for Ctrl-C and edits to feel immediate.
const SUBMISSION: Duration = Duration::from_millis(10);
const MOST_STEPS_A_SUBMISSION: u64 = 256;
/// A report's history has one point a submission at most, and should have about this many.
const HISTORY_POINTS: u64 = 100;
const REDRAW_EVERY: Duration = Duration::from_millis(200);
const LOG_EVERY: Duration = Duration::from_secs(5);

pub(crate) fn run(runner: &mut Runner, gpu: &mut Gpu, options: &Run) -> Result<Record> {
    let (scene, device) = (&runner.scene().name, &gpu.device().properties().name);
    let until = if options.steps.is_none() { ", until Ctrl-C" } else { "" };
    terminal::say(format_args!("Running {scene} on {device}{until}"));

    let wanted = options.steps.unwrap_or(u64::MAX);
    let mut record = Record::default();
    let mut watch = Watch::new(runner);
    let (mut done, mut batch, mut timed_from) = (0, 1, Instant::now());
    gpu.take_timing()?;
    while done < wanted && !interrupt::requested() {
        let mut frame = gpu.frame()?;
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
        batch = batch.min(wanted - done);
        watch.show(runner, gpu.steps(), options.steps.map(|steps| (done, steps)));
    }
    gpu.wait()?;
    record.add_wall_time(0, timed_from.elapsed());
    record.add_gpu_time(&gpu.take_timing()?);
    watch.show_reports(runner);
    if interrupt::requested() {
        terminal::say("Interrupted");
    }
    Ok(record)
}

/// What the terminal has been told.
struct Watch {
    shown_at: Instant,
    shown_steps: Option<u64>,
    cards: Record,
    /// The last report of each shader and slot.
    revisions: HashMap<String, u64>,
    reports_at: Instant,
}

impl Watch {
    fn new(runner: &Runner) -> Self {
        let revisions = reports(runner).map(|(name, report)| (name, report.revision())).collect();
        let now = Instant::now();
        Self { shown_at: now, shown_steps: None, cards: Record::default(), revisions, reports_at: now }
    }

    /// `share` is the steps done and wanted in this run.
    fn show(&mut self, runner: &Runner, steps: u64, share: Option<(u64, u64)>) {
        if self.reports_at.elapsed() >= REDRAW_EVERY {
            self.show_reports(runner);
        }
        let (before, waited) = (*self.shown_steps.get_or_insert(steps), self.shown_at.elapsed());
        if waited < REDRAW_EVERY || (waited < LOG_EVERY && !terminal::redraws()) {
            return;
        }
        let rate = (steps - before) as f64 / waited.as_secs_f64();
        let share = share.map_or(String::new(), |(done, wanted)| {
            format!(" ({:.0}%)", 100.0 * done as f64 / wanted as f64)
        });
        self.cards.add_cards(runner.instruments().latest_cards());
        terminal::progress(
            &format!("step {steps}{share}, {rate:.0} steps a second"),
            &self.cards.newest_cards(),
        );
        (self.shown_at, self.shown_steps) = (Instant::now(), Some(steps));
    }

    fn show_reports(&mut self, runner: &Runner) {
        self.reports_at = Instant::now();
        for (name, report) in reports(runner) {
            if self.revisions.insert(name.clone(), report.revision()) != Some(report.revision()) {
                let outcome = if report.has_errors() { "Could not reload" } else { "Reloaded" };
                let kept = if report.has_errors() { ", so the last good one keeps running" } else { "" };
                terminal::say(format!("{outcome} {name}{kept}\n{report}").trim_end());
            }
        }
    }
}

fn reports(runner: &Runner) -> impl Iterator<Item = (String, Report)> {
    runner.editors().flat_map(|(program, editor)| {
        let shader = (format!("the shader of {program}"), editor.report());
        let slots = editor
            .slots()
            .into_iter()
            .map(move |slot| (format!("the slot `{}` of {program}", slot.name()), slot.report()));
        std::iter::once(shader).chain(slots)
    })
}
