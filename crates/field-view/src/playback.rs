//! How many steps each frame runs.

/// Desktop drivers give up on a submission after about two seconds.
const LONGEST_FRAME_SECONDS: f64 = 0.5;
/// A run to a step takes this part of that, so that the window still answers.
const PART_FOR_A_RUN: u32 = 8;
pub(crate) const MOST_STEPS_PER_FRAME: u32 = 10_000;

pub(crate) struct Playback {
    pub(crate) is_paused: bool,
    pub(crate) pauses_on_fault: bool,
    pub(crate) steps_per_frame: u32,
    pub(crate) wants_reset: bool,
    single_steps: u64,
    /// The step count to hurry to, and to pause at.
    pub(crate) goal: Option<u64>,
    steps_left: Option<u64>,
    /// The most steps that the device is known to manage in one frame.
    affordable: u32,
}

impl Playback {
    pub(crate) fn new(steps_per_frame: u32, steps: Option<u64>, is_paused: bool) -> Self {
        Self {
            is_paused,
            pauses_on_fault: steps.is_none(),
            steps_per_frame,
            wants_reset: false,
            single_steps: 0,
            goal: None,
            steps_left: steps,
            affordable: 1,
        }
    }

    /// Pauses, and runs one more step.
    pub(crate) fn single_step(&mut self) {
        self.is_paused = true;
        self.single_steps += 1;
    }

    /// From `steps` done. An earlier count is reached by way of a reset.
    pub(crate) fn run_to(&mut self, goal: u64, steps: u64) {
        self.wants_reset |= goal < steps;
        (self.goal, self.is_paused) = (Some(goal), false);
    }

    /// The steps of the next frame, which are counted as run. There are `most` or fewer, after `done`.
    pub(crate) fn take_steps(&mut self, done: u64, most: u64) -> u64 {
        self.goal = self.goal.filter(|_| !self.is_paused);
        let wanted = match self.goal {
            Some(goal) => goal
                .saturating_sub(done)
                .min((self.affordable / PART_FOR_A_RUN).clamp(1, MOST_STEPS_PER_FRAME).into()),
            None if self.is_paused => self.single_steps,
            None => self.steps_per_frame.min(self.affordable).into(),
        };
        let steps = wanted.min(most).min(self.steps_left.unwrap_or(u64::MAX));
        self.single_steps = if self.is_paused { self.single_steps - steps } else { 0 };
        self.is_paused |= self.goal.take_if(|&mut goal| done.saturating_add(steps) >= goal).is_some();
        self.steps_left = self.steps_left.map(|left| left - steps);
        steps
    }

    /// Learns how long some steps took.
    pub(crate) fn measured(&mut self, steps: u64, seconds: f64) {
        if steps > 0 {
            self.affordable = ((LONGEST_FRAME_SECONDS * steps as f64 / seconds) as u32).max(1);
        }
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.steps_left == Some(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_met_exactly() {
        let mut playback = Playback::new(8, Some(20), false);
        let mut frames = Vec::new();
        while !playback.is_finished() {
            frames.push(playback.take_steps(0, u64::MAX));
            playback.measured(1, 1e-3);
        }
        assert_eq!(frames, [1, 8, 8, 3]);
    }

    #[test]
    fn every_single_step_runs_once() {
        let mut playback = Playback::new(8, None, false);
        playback.single_step();
        playback.single_step();
        assert_eq!([playback.take_steps(0, u64::MAX), playback.take_steps(0, u64::MAX)], [2, 0]);
    }

    #[test]
    fn a_run_to_a_step_hurries_and_pauses_exactly_there() {
        let mut playback = Playback::new(1, None, true);
        playback.measured(160, 0.1);
        playback.run_to(250, 3);
        assert_eq!(
            [(3, 999), (103, 7), (200, 999), (250, 999)].map(|(done, most)| playback.take_steps(done, most)),
            [100, 7, 50, 0]
        );
        assert!(playback.is_paused && !playback.wants_reset);
        playback.run_to(249, 250);
        assert!(playback.wants_reset);
    }

    #[test]
    fn slow_steps_are_spread_over_frames() {
        let mut playback = Playback::new(1000, None, false);
        playback.measured(10, 1.0);
        assert_eq!(playback.take_steps(0, u64::MAX), 5);
        playback.measured(1, 30.0);
        assert_eq!(playback.take_steps(0, u64::MAX), 1);
    }
}
