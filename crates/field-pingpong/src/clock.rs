use std::{fmt, num::NonZeroU32, time::Duration};

const DEFAULT_MAX_STEPS_PER_FRAME: u32 = 8;

/// A fixed timestep: the simulated time at a step, and how many steps keep a frame up with real time.
#[derive(Clone, Debug, PartialEq)]
pub struct Clock {
    dt: f64,
    max_steps_per_frame: u32,
    /// The fraction of a step that earlier frames left over.
    carried: f64,
}

impl Clock {
    /// A clock that advances `dt` seconds a step.
    ///
    /// # Errors
    /// If `dt` is not a finite number above zero.
    pub fn new(dt: f64) -> Result<Self, InvalidTimestep> {
        if !(dt.is_finite() && dt > 0.0) {
            return Err(InvalidTimestep(dt));
        }
        Ok(Self { dt, max_steps_per_frame: DEFAULT_MAX_STEPS_PER_FRAME, carried: 0.0 })
    }

    /// Caps [`steps_owed`](Self::steps_owed). The default is 8.
    #[must_use]
    pub fn with_max_steps_per_frame(self, steps: NonZeroU32) -> Self {
        Self { max_steps_per_frame: steps.get(), ..self }
    }

    /// Seconds a step.
    pub fn dt(&self) -> f64 {
        self.dt
    }

    /// Simulated seconds at the start of `step`. It is one product, so no error builds up over a run.
    pub fn time(&self, step: u64) -> f64 {
        step as f64 * self.dt
    }

    /// How many steps to run in a frame that comes `since_last_frame` after the one before.
    ///
    /// A fraction of a step is carried to the next call. Steps over the cap are forgotten: catching up on
    /// them would make the next frame slower still.
    pub fn steps_owed(&mut self, since_last_frame: Duration) -> u32 {
        let owed = self.carried + since_last_frame.as_secs_f64() / self.dt;
        self.carried = if owed.is_finite() { owed.fract() } else { 0.0 };
        (owed as u32).min(self.max_steps_per_frame)
    }
}

/// A timestep that is zero, negative, infinite or NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InvalidTimestep(f64);

impl fmt::Display for InvalidTimestep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the timestep is {}, but it must be a finite number of seconds above zero", self.0)
    }
}

impl std::error::Error for InvalidTimestep {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_does_not_drift() {
        let clock = Clock::new(1.0 / 60.0).unwrap();
        let year = 365 * 24 * 3600;
        assert_eq!(clock.time(0), 0.0);
        assert!((clock.time(year * 60) - year as f64).abs() < 1e-8);
    }

    #[test]
    fn frames_shorter_than_a_step_add_up() {
        let mut clock = Clock::new(1.0 / 60.0).unwrap();
        let owed: Vec<u32> = (0..1001).map(|_| clock.steps_owed(Duration::from_millis(7))).collect();
        assert_eq!(owed[..5], [0, 0, 1, 0, 1]);
        assert_eq!(owed.iter().sum::<u32>(), 420);
    }

    #[test]
    fn a_stall_is_capped_and_not_caught_up() {
        let mut clock = Clock::new(0.25).unwrap().with_max_steps_per_frame(NonZeroU32::new(3).unwrap());
        assert_eq!(clock.steps_owed(Duration::from_secs(60)), 3);
        assert_eq!(clock.steps_owed(Duration::from_millis(250)), 1);
    }

    #[test]
    fn an_overflowing_debt_leaves_the_clock_usable() {
        let mut clock = Clock::new(f64::MIN_POSITIVE).unwrap();
        assert_eq!(clock.steps_owed(Duration::MAX), 8);
        assert_eq!(clock.steps_owed(Duration::from_secs(1)), 8);
        assert_eq!(clock.steps_owed(Duration::ZERO), 0);
    }

    #[test]
    fn a_bad_timestep_is_named() {
        for dt in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            assert!(Clock::new(dt).unwrap_err().to_string().contains(&format!("is {dt},")));
        }
    }
}
