//! A scene on its device, with what Python keeps between calls. Nothing here needs the GIL.

use std::num::NonZero;
use std::time::{Duration, Instant};

use field_frame::{Gpu, Picture, Target};
use field_scene::{Fault, Inspection, Notice, Simulation, Snapshots, Stepper};
use field_slot::SlotSource;

use crate::device::{Device, FRAMES_IN_FLIGHT};
use crate::errors::{Failure, Result};
use crate::series::Series;

/// How long one call steps before Python's signal handlers and progress bar get a turn.
const TURN: Duration = Duration::from_millis(100);
/// A submission costs the host some 20 µs, so single steps that come faster than this share one.
const SUBMIT_EVERY: Duration = Duration::from_micros(200);
/// Looking for news costs a fair part of a short step.
const NEWS_EVERY: Duration = Duration::from_millis(50);

/// So many keep the device busy. More would gain nothing, and leave more to finish after Ctrl-C.
pub(crate) const SUBMISSIONS_AHEAD: u64 = 2;

/// What must hold before a job begins. All but the first include that no steps are owed.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    Nothing,
    /// It changes what later steps do.
    Submitted,
    /// It submits steps, behind at most so many other submissions.
    Room {
        unfinished: u64,
    },
    /// It reads or writes the device.
    Idle,
    /// The same, and it can take long even then.
    Thread,
}

pub(crate) struct Running {
    pub(crate) simulation: Simulation,
    stepper: Stepper,
    /// Steps that count as done, but wait to share a submission: one of their own would cost more than they do.
    owed: u64,
    submitted_at: Instant,
    pub(crate) series: Series,
    /// It is made when it is first needed.
    target: Option<Target>,
    /// Whether it shows the scene as it is, so that reading what only draws record need not draw again.
    is_drawn: bool,
    /// False if the checks are there only to protect the process.
    reports_faults: bool,
    pub(crate) news: Vec<Notice>,
    heard_at: Instant,
    pub(crate) gpu: Device,
}

impl Running {
    pub(crate) fn new(simulation: Simulation, mut gpu: Device, reports_faults: bool) -> Result<Self> {
        let stepper = Stepper::open_ended(&simulation, &mut gpu)?;
        let (series, news, heard_at) = (Series::default(), Vec::new(), Instant::now());
        let mut running = Self {
            simulation,
            stepper,
            owed: 0,
            submitted_at: heard_at,
            series,
            target: None,
            is_drawn: false,
            reports_faults,
            news,
            heard_at,
            gpu,
        };
        running.listen();
        Ok(running)
    }

    pub(crate) fn steps(&self) -> u64 {
        self.gpu.steps() + self.owed
    }

    /// Says whether the need has been met. With a `patience`, it gives up rather than risk a much longer wait.
    pub(crate) fn meet(&mut self, need: Need, patience: Option<Duration>) -> Result<bool> {
        let unfinished = match need {
            Need::Nothing => return Ok(true),
            Need::Submitted => u64::MAX,
            Need::Room { unfinished } => unfinished,
            Need::Idle | Need::Thread => 0,
        };
        // Some drivers compile in the first step.
        let steps_may_wait = || self.stepper.done() == 0 || self.stepper.may_wait();
        let will_submit = self.owed > 0 || matches!(need, Need::Room { .. });
        if patience.is_some() && will_submit && steps_may_wait() {
            return Ok(false);
        }
        while self.owed > 0 {
            if !self.gpu.catch_up(FRAMES_IN_FLIGHT - 1, patience)? {
                return Ok(false);
            }
            let owed = std::mem::take(&mut self.owed);
            self.owed = owed - self.step(owed, FRAMES_IN_FLIGHT - 1)?;
        }
        Ok(self.gpu.catch_up(unfinished, patience)?)
    }

    /// Adds these steps to those owed, if they all fit one submission. It then says whether it is time to submit them.
    pub(crate) fn owe(&mut self, steps: u64) -> Result<Option<bool>> {
        if self.owed.saturating_add(steps) > self.stepper.pace() {
            return Ok(None);
        }
        let is_wanted = self.submitted_at.elapsed() >= SUBMIT_EVERY
            && self.gpu.submitted_tick().saturating_sub(self.gpu.device().poll()?) < SUBMISSIONS_AHEAD;
        self.owed += steps;
        Ok(Some(is_wanted || self.owed == self.stepper.pace()))
    }

    /// Submits steps for one turn, while at most `unfinished` submissions are ahead of them, and returns how many.
    pub(crate) fn step(&mut self, most: u64, unfinished: u64) -> Result<u64> {
        let (start, first) = (Instant::now(), self.stepper.done());
        let row_interval = self.series.interval.filter(|_| self.simulation.outline().measures_the_picture());
        let mut done = 0;
        while done < most {
            let patience = TURN.saturating_sub(start.elapsed());
            if done > 0 && (patience.is_zero() || !self.gpu.catch_up(unfinished, Some(patience))?) {
                break;
            }
            let until_row =
                row_interval.map_or(u64::MAX, |interval| interval.get() - self.gpu.steps() % interval);
            self.is_drawn = false;
            self.stepper.submit(&mut self.simulation, &mut self.gpu, until_row.min(most - done), || false)?;
            done = self.stepper.done() - first;
            if row_interval.is_some_and(|interval| self.gpu.steps() % interval == 0) {
                self.draw()?;
            }
            self.take_rows()?;
        }
        self.submitted_at = Instant::now();
        if self.heard_at.elapsed() >= NEWS_EVERY {
            self.listen();
        }
        Ok(done)
    }

    /// Makes a change that may show in the picture, or make steps longer.
    pub(crate) fn change<T>(
        &mut self,
        change: impl FnOnce(&mut Simulation, &mut Gpu) -> Result<T>,
    ) -> Result<T> {
        let outcome = change(&mut self.simulation, &mut self.gpu)?;
        self.is_drawn = false;
        self.stepper.forget_pace(&self.gpu);
        Ok(outcome)
    }

    pub(crate) fn set_slot(&mut self, name: &str, source: SlotSource) -> Result<()> {
        self.simulation.slots_named(name).map_err(Failure::UnknownName)?;
        self.listen();
        let outcome = self.change(|simulation, _| Ok(simulation.set_slot(name, source)?));
        let known = self.news.len();
        self.listen();
        if outcome.is_err() {
            // The exception says it all.
            let said = |notice: &mut Notice| matches!(notice, Notice::Reload { .. });
            self.news.extract_if(known.., said).for_each(drop);
        }
        outcome
    }

    pub(crate) fn record_series(
        &mut self,
        interval: Option<NonZero<u64>>,
        quantiles: Vec<f64>,
    ) -> Result<()> {
        self.take_rows()?;
        self.simulation.keep_rows(interval);
        match interval {
            Some(_) => self.series = Series::new(self.simulation.outline(), interval, quantiles),
            None => self.series.interval = None,
        }
        Ok(())
    }

    pub(crate) fn reset(&mut self) -> Result<()> {
        self.change(|simulation, gpu| Ok(simulation.reset(gpu)?))?;
        self.take_rows()?;
        self.series.clear();
        Ok(())
    }

    pub(crate) fn take_rows(&mut self) -> Result<()> {
        self.simulation.take_rows(&self.gpu)?.iter().for_each(|row| self.series.add(row));
        Ok(())
    }

    pub(crate) fn snapshots(&mut self) -> Result<Snapshots> {
        self.draw_for_figures(self.simulation.outline().measures_the_picture())?;
        Ok(self.simulation.snapshots(&mut self.gpu)?)
    }

    pub(crate) fn inspection(&mut self) -> Result<Inspection> {
        self.draw_for_figures(self.simulation.inspects_the_picture())?;
        let inspection = self.simulation.inspection(&mut self.gpu)?;
        self.news.extend(inspection.remarks.iter().cloned().map(Notice::from));
        Ok(inspection)
    }

    pub(crate) fn faults(&mut self) -> Result<Vec<Fault>> {
        Ok(if self.reports_faults { self.simulation.faults(&mut self.gpu)? } else { Vec::new() })
    }

    pub(crate) fn picture(&mut self) -> Result<Picture> {
        if !self.simulation.outline().has_draws() {
            return Err(Failure::invalid("the scene has no draws, and so no picture"));
        }
        let (target, gpu) = self.draw()?;
        Ok(target.read(gpu)?)
    }

    /// Merely looking must not change what later steps compute.
    fn draw_for_figures(&mut self, is_needed: bool) -> Result<()> {
        if is_needed && !self.simulation.outline().pictures_change_the_state() {
            self.draw().map(drop)
        } else {
            Ok(())
        }
    }

    fn draw(&mut self) -> Result<(&mut Target, &mut Gpu)> {
        let target =
            self.target.take().map_or_else(|| self.simulation.outline().new_target(&self.gpu), Ok)?;
        let target = self.target.insert(target);
        // A shader that has been saved shows only in a new picture.
        if !self.is_drawn || !self.simulation.outline().measures_the_picture() {
            self.simulation.redraw(&mut self.gpu, target)?;
            self.is_drawn = true;
        }
        Ok((target, &mut self.gpu))
    }

    pub(crate) fn listen(&mut self) {
        let is_news = |notice: &Notice| match notice {
            Notice::Reload { report, .. } => !report.is_clean(),
            Notice::Fault(_) | Notice::Prints(_) => self.reports_faults,
            _ => true,
        };
        self.news.extend(self.simulation.take_notices().into_iter().filter(is_news));
        self.heard_at = Instant::now();
    }

    /// Returns its last news.
    pub(crate) fn close(mut self) -> Vec<Notice> {
        // A device that has been lost still has to be freed, and no compile may outlive the interpreter.
        drop(self.meet(Need::Idle, None));
        self.simulation.editors().for_each(|(_, editor)| drop(editor.wait()));
        self.listen();
        std::mem::take(&mut self.news)
    }
}
