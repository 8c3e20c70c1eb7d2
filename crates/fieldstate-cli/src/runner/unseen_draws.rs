//! Where the stats depend on draws, a headless run draws as a window would: a smoothed value moves only once a shader
//! has asked for it, and a pass can read what only a draw records. It does so whether or not a picture is wanted, as
//! the stats are part of the state.

use anyhow::Result;
use field_frame::{Gpu, Target};

use super::plan::ProgramPlan;
use super::{Plan, Runner, STATS, effects};

const SMOOTHING: [&str; 2] = ["SmoothedMean", "SmoothedQuantile"];
const READING: [&str; 5] = ["Read", "Quantile", "Cdf", SMOOTHING[0], SMOOTHING[1]];
const CHANGING_A_POOL: [&str; 3] = ["Spawn", "SpawnNth", "Kill"];

pub(crate) struct UnseenDraws {
    target: Target,
    /// The steps between two draws, if every frame's draw matters. Otherwise asking once is enough.
    every: Option<u64>,
    /// Whether the run starts from a checkpoint in which no draw had asked.
    is_overdue: bool,
}

fn calls_any(programs: &[ProgramPlan], instrument: &str, functions: &[&str]) -> bool {
    programs
        .iter()
        .any(|program| functions.iter().any(|function| program.calls(&format!("{instrument}{function}"))))
}

impl Plan {
    pub(super) fn draws_ask_for_smoothing(&self) -> bool {
        calls_any(&self.draws, STATS, &SMOOTHING)
    }

    fn draws_change_the_state(&self) -> bool {
        self.scene.pools.iter().any(|pool| calls_any(&self.draws, &pool.name, &CHANGING_A_POOL))
            || self
                .draws
                .iter()
                .flat_map(|draw| draw.modules.stages())
                .any(|(_, words)| effects::writes_buffers(words))
    }
}

impl UnseenDraws {
    /// `None` if the scene needs none.
    pub(crate) fn new(runner: &Runner, gpu: &Gpu) -> Result<Option<Self>> {
        let (plan, feed_the_stats) = (&runner.plan, runner.instruments.describes_the_picture(STATS));
        let are_needed =
            plan.draws_ask_for_smoothing() || (feed_the_stats && calls_any(&plan.passes, STATS, &READING));
        if !are_needed {
            return Ok(None);
        }
        let every = (feed_the_stats || plan.draws_change_the_state())
            .then_some(plan.scene.picture.steps_per_frame.into());
        let is_overdue = every.is_none() && runner.is_resumed && !runner.draws_had_asked;
        Ok(Some(Self { target: runner.new_target(gpu)?, every, is_overdue }))
    }

    /// The first count of finished steps, from `steps` on, at which there is a draw.
    pub(crate) fn next(&self, steps: u64) -> u64 {
        let next = match self.every {
            _ if self.is_overdue => Some(steps),
            Some(every) => steps.max(1).checked_next_multiple_of(every),
            // A window first draws within step 0. The later ones catch a draw that does not ask from the start.
            None => steps.saturating_add(1).checked_next_power_of_two().map(|next| next - 1),
        };
        next.unwrap_or(u64::MAX)
    }

    /// Waits for the draw.
    pub(crate) fn draw(&mut self, runner: &mut Runner, gpu: &mut Gpu) -> Result<()> {
        self.is_overdue = false;
        runner.redraw(gpu, &mut self.target)?;
        runner.draws_had_asked = true;
        Ok(gpu.wait()?)
    }
}
