//! A smoothed value moves only once a shader has asked for it. Where a draw asks, a headless run draws as a window
//! would, so that the last picture is the window's. It does so whether or not a picture is wanted, as the smoothed
//! values are part of the state.

use anyhow::Result;
use field_frame::{Gpu, Target};

use super::{Runner, STATS};

const ASKING: [&str; 2] = ["fieldStatsSmoothedMean", "fieldStatsSmoothedQuantile"];

pub(crate) struct UnseenDraws {
    target: Target,
    steps_per_frame: u64,
    /// Whether only draws feed the stats, which then move only when there is one.
    feed_the_stats: bool,
}

impl UnseenDraws {
    /// `None` if the scene needs none.
    pub(crate) fn new(runner: &Runner, gpu: &Gpu) -> Result<Option<Self>> {
        if !runner.plan.draws.iter().any(|draw| ASKING.iter().any(|function| draw.calls(function))) {
            return Ok(None);
        }
        Ok(Some(Self {
            target: runner.new_target(gpu)?,
            steps_per_frame: runner.scene().picture.steps_per_frame.into(),
            feed_the_stats: runner.instruments.describes_the_picture(STATS),
        }))
    }

    /// The first count of finished steps, from `steps` on, at which there is a draw.
    pub(crate) fn next(&self, steps: u64) -> u64 {
        let next = if self.feed_the_stats {
            steps.max(1).checked_next_multiple_of(self.steps_per_frame)
        } else {
            // Asking once is enough. Frames 1, 2, 4, 8 and so on also catch a draw that begins to ask later. A window's
            // draw comes before its last step's values are reduced, so this one comes before that step.
            let frame = steps.saturating_add(1).div_ceil(self.steps_per_frame).checked_next_power_of_two();
            frame.and_then(|frame| frame.checked_mul(self.steps_per_frame)).map(|steps| steps - 1)
        };
        next.unwrap_or(u64::MAX)
    }

    /// Waits for the draw.
    pub(crate) fn draw(&mut self, runner: &mut Runner, gpu: &mut Gpu) -> Result<()> {
        runner.redraw(gpu, &mut self.target)?;
        Ok(gpu.wait()?)
    }
}
