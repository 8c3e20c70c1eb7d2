//! The loop without a window: many steps a submission, and no submission long enough to trip a driver's watchdog.

use std::sync::Arc;
use std::time::{Duration, Instant};

use field_frame::{Gpu, Timing};

use super::Simulation;
use super::unseen_draws::UnseenDraws;
use crate::{Outline, Result};

/// Long enough to hide the cost of submitting, short enough for a stop and for edits to feel immediate.
const SUBMISSION: Duration = Duration::from_millis(10);
const MOST_STEPS_A_SUBMISSION: u64 = 256;

/// How long steps have taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Speed {
    /// Steps, and their time.
    gpu: (u64, Duration),
    wall: (u64, Duration),
}

impl Speed {
    /// Counts frames that the device has finished.
    #[doc(hidden)]
    pub fn add_gpu_time(&mut self, timing: &Timing) {
        self.gpu = (self.gpu.0 + timing.steps, self.gpu.1 + timing.total);
    }

    /// Counts steps by the clock.
    #[doc(hidden)]
    pub fn add_wall_time(&mut self, steps: u64, time: Duration) {
        self.wall = (self.wall.0 + steps, self.wall.1 + time);
    }

    /// `None` with no steps, or on a device without timestamps.
    pub fn gpu_seconds_a_step(&self) -> Option<f64> {
        a_step(self.gpu)
    }

    /// `None` with no steps.
    pub fn wall_seconds_a_step(&self) -> Option<f64> {
        a_step(self.wall)
    }
}

fn a_step((steps, time): (u64, Duration)) -> Option<f64> {
    (steps > 0).then(|| time.as_secs_f64() / steps as f64)
}

/// Runs a number of steps one submission at a time, for a host that shows progress or may stop early. It also makes the
/// draws that a scene's statistics depend on, which are left out of its [`speed`](Self::speed).
#[derive(Debug)]
pub struct Stepper {
    /// The scene that it has been running, which a reload replaces.
    outline: Arc<Outline>,
    unseen_draws: Option<UnseenDraws>,
    /// `None` for one that is open-ended.
    wanted: Option<u64>,
    done: u64,
    batch: u64,
    /// The device's seconds a step, which count only once the submission of that tick has finished.
    last_cost: Option<f64>,
    unpaced_until: u64,
    speed: Speed,
    timed_from: Instant,
}

impl Stepper {
    /// For this many steps from now on. It takes the `Gpu`'s timings for itself.
    pub fn new(simulation: &Simulation, gpu: &mut Gpu, steps: u64) -> Result<Self> {
        Ok(Self { wanted: Some(steps), ..Self::open_ended(simulation, gpu)? })
    }

    /// For a host that asks for a few steps now and then. It does not wait for its first step, and its
    /// [`speed`](Self::speed) has only the device's time.
    pub fn open_ended(simulation: &Simulation, gpu: &mut Gpu) -> Result<Self> {
        let unseen_draws = UnseenDraws::new(simulation, gpu)?;
        gpu.take_timing()?;
        Ok(Self {
            outline: simulation.outline.clone(),
            unseen_draws,
            wanted: None,
            done: 0,
            batch: 1,
            last_cost: None,
            unpaced_until: 0,
            speed: Speed::default(),
            timed_from: Instant::now(),
        })
    }

    /// Whether [`submit`](Self::submit) can wait for the device although that has room for a frame.
    #[doc(hidden)]
    pub fn may_wait(&self) -> bool {
        let loops = self.outline.script.loops();
        // A long repeat takes several submissions. Steps that have proved short have none, unless some differ from the rest.
        let are_short = self.batch > 1 && loops.iter().all(|(looping, _)| looping.every.is_none());
        self.unseen_draws.is_some() || (!are_short && loops.iter().any(|(looping, _)| looping.may_repeat()))
    }

    /// The most steps that its next submission will have.
    #[doc(hidden)]
    pub fn pace(&self) -> u64 {
        self.batch
    }

    /// Goes on with short submissions, after a change that may have made the steps much longer.
    #[doc(hidden)]
    pub fn forget_pace(&mut self, gpu: &Gpu) {
        (self.batch, self.last_cost, self.unpaced_until) = (1, None, gpu.submitted_tick() + 1);
    }

    /// The steps that it has submitted.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// Their times, without start-up and, unless it is the only one, the first step.
    pub fn speed(&self) -> Speed {
        self.speed
    }

    /// Submits up to `most` more steps, and returns whether it did. `should_stop` is asked once the device has room for
    /// them, which is where the time goes.
    pub fn submit(
        &mut self,
        simulation: &mut Simulation,
        gpu: &mut Gpu,
        most: u64,
        should_stop: impl FnOnce() -> bool,
    ) -> Result<bool> {
        if self.wanted == Some(self.done) {
            return Ok(false);
        }
        if !Arc::ptr_eq(&self.outline, &simulation.outline) {
            (self.outline, self.unseen_draws, self.batch) =
                (simulation.outline.clone(), UnseenDraws::new(simulation, gpu)?, 1);
            self.leave_untimed(gpu)?;
        }
        let until_next_draw = self.draw_if_due(simulation, gpu)?;
        let left = self.wanted.map_or(u64::MAX, |wanted| wanted - self.done);
        self.batch = self.batch.min(most).min(until_next_draw).clamp(1, left);
        if self.wanted.is_none() {
            let has_paced = gpu.device().poll()? >= self.unpaced_until;
            // Lavapipe gives a timing only once it is idle, so this comes before the new steps.
            self.last_cost = self.take_gpu_time(gpu)?.or(self.last_cost).filter(|_| has_paced);
        }
        let mut frame = gpu.frame()?;
        if should_stop() {
            return Ok(false);
        }
        let (tick, planned) = (frame.recorder().tick(), std::mem::take(&mut self.batch));
        // A step that needed several submissions was long, and whoever wants to stop has waited for it. So a run can
        // end at any step that repeats, and otherwise only at the last of a submission.
        let can_end_early = self.outline.script.loops().iter().any(|(looping, _)| looping.repeat.is_some());
        let mut recorded = Ok(());
        while recorded.is_ok() && self.batch < planned && frame.recorder().tick() == tick {
            simulation.inspector.set_enabled(can_end_early || self.batch + 1 == planned);
            recorded = simulation.record_step(&mut frame);
            self.batch += 1;
        }
        simulation.inspector.set_enabled(true);
        recorded?;
        frame.submit()?;
        self.done += self.batch;

        let cost = match self.wanted {
            Some(_) => self.time_batch(gpu)?.or(self.speed.wall_seconds_a_step()),
            // The clock would count the time between calls, and none of the work that is still queued.
            None => self.last_cost,
        };
        let cost = cost.unwrap_or(f64::INFINITY);
        self.batch =
            ((SUBMISSION.as_secs_f64() / cost) as u64).clamp(1, MOST_STEPS_A_SUBMISSION.min(2 * self.batch));
        Ok(true)
    }

    /// Waits for the steps under way, and adds their time.
    pub fn finish(&mut self, gpu: &mut Gpu) -> Result<()> {
        gpu.wait()?;
        self.speed.add_wall_time(0, std::mem::replace(&mut self.timed_from, Instant::now()).elapsed());
        self.speed.add_gpu_time(&gpu.take_timing()?);
        Ok(())
    }

    /// Returns the steps until the next draw.
    fn draw_if_due(&mut self, simulation: &mut Simulation, gpu: &mut Gpu) -> Result<u64> {
        if self.unseen_draws.as_ref().is_some_and(|draws| draws.next(gpu.steps()) == gpu.steps()) {
            self.finish(gpu)?;
            self.unseen_draws.iter_mut().try_for_each(|draws| draws.draw(simulation, gpu))?;
            self.leave_untimed(gpu)?;
        }
        Ok(self
            .unseen_draws
            .as_ref()
            .map_or(u64::MAX, |draws| draws.next(gpu.steps().saturating_add(1)) - gpu.steps()))
    }

    /// Returns the device's seconds a step, if some have finished.
    fn time_batch(&mut self, gpu: &mut Gpu) -> Result<Option<f64>> {
        if self.done == 1 && self.wanted > Some(1) {
            // The first step is part of start-up: instruments make room in it, and some drivers compile in it.
            return self.leave_untimed(gpu).map(|()| None);
        }
        self.speed
            .add_wall_time(self.batch, std::mem::replace(&mut self.timed_from, Instant::now()).elapsed());
        self.take_gpu_time(gpu)
    }

    fn take_gpu_time(&mut self, gpu: &mut Gpu) -> Result<Option<f64>> {
        let timing = gpu.take_timing()?;
        self.speed.add_gpu_time(&timing);
        Ok(a_step((timing.steps, timing.total)))
    }

    fn leave_untimed(&mut self, gpu: &mut Gpu) -> Result<()> {
        gpu.wait()?;
        gpu.take_timing()?;
        self.timed_from = Instant::now();
        Ok(())
    }
}
