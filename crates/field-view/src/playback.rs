//! How many steps each frame runs.

/// Desktop drivers give up on a submission after about two seconds.
const LONGEST_FRAME_SECONDS: f64 = 0.5;

pub(crate) struct Playback {
    pub(crate) is_paused: bool,
    pub(crate) pauses_on_fault: bool,
    pub(crate) steps_per_frame: u32,
    pub(crate) wants_reset: bool,
    single_steps: u32,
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
            steps_left: steps,
            affordable: 1,
        }
    }

    /// Pauses, and runs one more step.
    pub(crate) fn single_step(&mut self) {
        self.is_paused = true;
        self.single_steps += 1;
    }

    /// The steps of the next frame, which are counted as run.
    pub(crate) fn take_steps(&mut self) -> u64 {
        let single_steps = std::mem::take(&mut self.single_steps);
        let wanted = if self.is_paused { single_steps } else { self.steps_per_frame.min(self.affordable) };
        let steps = u64::from(wanted).min(self.steps_left.unwrap_or(u64::MAX));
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
            frames.push(playback.take_steps());
            playback.measured(1, 1e-3);
        }
        assert_eq!(frames, [1, 8, 8, 3]);
    }

    #[test]
    fn every_single_step_runs_once() {
        let mut playback = Playback::new(8, None, false);
        playback.single_step();
        playback.single_step();
        assert_eq!([playback.take_steps(), playback.take_steps()], [2, 0]);
    }

    #[test]
    fn slow_steps_are_spread_over_frames() {
        let mut playback = Playback::new(1000, None, false);
        playback.measured(10, 1.0);
        assert_eq!(playback.take_steps(), 5);
        playback.measured(1, 30.0);
        assert_eq!(playback.take_steps(), 1);
    }
}
