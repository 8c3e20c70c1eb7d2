//! Where the stats depend on draws, a headless run draws as a window would: a smoothed value moves only once a shader
//! has asked for it, and a pass can read what only a draw records. It does so whether or not a picture is wanted, as
//! the stats are part of the state.

use field_frame::{Gpu, Target};

use super::Simulation;
use crate::instruments::{Declared, PoolSpec};
use crate::{Outline, Result, STATS};

const SMOOTHING: [&str; 2] = ["SmoothedMean", "SmoothedQuantile"];
const READING: [&str; 5] = ["Read", "Quantile", "Cdf", SMOOTHING[0], SMOOTHING[1]];
const CHANGING_A_POOL: [&str; 3] = ["Spawn", "SpawnNth", "Kill"];

#[derive(Debug)]
pub(super) struct UnseenDraws {
    target: Target,
    /// The steps between two draws, if every frame's draw matters. Otherwise asking once is enough.
    every: Option<u64>,
    /// Whether the run starts from a checkpoint in which no draw had asked.
    is_overdue: bool,
}

fn functions(instrument: &str, endings: &[&str]) -> Vec<String> {
    endings.iter().map(|ending| format!("{instrument}{ending}")).collect()
}

impl Outline {
    /// Whether drawing the picture can change what later steps compute.
    pub fn pictures_change_the_state(&self) -> bool {
        self.draws_change_the_state() || self.passes_read_what_draws_record()
    }

    fn passes_read_what_draws_record(&self) -> bool {
        let mut passes = [&self.script.setup, &self.script.step].into_iter();
        self.describes_the_picture(STATS)
            && passes.any(|passes| self.calls(passes, &functions(STATS, &READING)))
    }

    pub(super) fn draws_ask_for_smoothing(&self) -> bool {
        self.calls(&self.script.picture, &functions(STATS, &SMOOTHING))
    }

    /// Whether only draws record into the stats, and those carry something over from step to step.
    pub(super) fn pictures_add_up(&self) -> bool {
        let mut parts = [&self.script.setup, &self.script.step, &self.script.picture].into_iter();
        self.describes_the_picture(STATS)
            && (self.accumulates_from().is_some()
                || parts.any(|part| self.calls(part, &functions(STATS, &SMOOTHING))))
    }

    /// Whether the totals come from the pictures, and nothing else depends on how many of those there are.
    pub(super) fn totals_need_every_picture(&self) -> bool {
        self.accumulates_from().is_some()
            && self.describes_the_picture(STATS)
            && !(self.pictures_change_the_state() || self.draws_ask_for_smoothing())
    }

    pub(super) fn draws_change_the_state(&self) -> bool {
        let (picture, mut pools) = (&self.script.picture, self.file.instruments.of::<PoolSpec>());
        pools.any(|(_, pool)| self.calls(picture, &functions(pool.name(), &CHANGING_A_POOL)))
            || picture.programs().any(|draw| self.programs[draw].writes_buffers)
    }
}

impl UnseenDraws {
    /// `None` if the scene needs none.
    pub(super) fn new(simulation: &Simulation, gpu: &Gpu) -> Result<Option<Self>> {
        let outline = simulation.outline();
        let feed_the_stats = outline.describes_the_picture(STATS);
        if !(outline.draws_ask_for_smoothing() || outline.passes_read_what_draws_record()) {
            return Ok(None);
        }
        let every =
            (feed_the_stats || outline.draws_change_the_state()).then_some(outline.steps_per_frame().into());
        let is_overdue = every.is_none() && simulation.is_resumed && !simulation.draws_had_asked;
        Ok(Some(Self { target: outline.new_target(gpu)?, every, is_overdue }))
    }

    /// The first count of finished steps, from `steps` on, at which there is a draw.
    pub(super) fn next(&self, steps: u64) -> u64 {
        let next = match self.every {
            _ if self.is_overdue => Some(steps),
            Some(every) => steps.max(1).checked_next_multiple_of(every),
            // A window first draws within step 0. The later ones catch a draw that does not ask from the start.
            None => steps.saturating_add(1).checked_next_power_of_two().map(|next| next - 1),
        };
        next.unwrap_or(u64::MAX)
    }

    /// Waits for the draw.
    pub(super) fn draw(&mut self, simulation: &mut Simulation, gpu: &mut Gpu) -> Result<()> {
        self.is_overdue = false;
        simulation.redraw(gpu, &mut self.target)?;
        simulation.draws_had_asked = true;
        Ok(gpu.wait()?)
    }
}
