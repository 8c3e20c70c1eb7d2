//! Simulated time, which goes on from where it was when a resumed run has another `dt`.

use field_checkpoint::{CheckpointFile, CheckpointWriter, Scalar};

use crate::file::DEFAULT_DT;
use crate::{Error, Notice, Result};

const DT: &str = "clock/dt";
const ORIGIN_STEP: &str = "clock/origin-step";
const ORIGIN_TIME: &str = "clock/origin-time";

#[derive(Clone, Copy, Debug)]
pub(crate) struct SceneClock {
    pub(crate) dt: f64,
    /// The step from which `dt` has held, and the time then.
    origin: (u64, f64),
}

impl SceneClock {
    pub(crate) fn new(dt: f64) -> Self {
        Self { dt, origin: (0, 0.0) }
    }

    /// It is one product, so no error builds up over a run.
    pub(crate) fn time(&self, step: u64) -> f64 {
        let (origin_step, origin_time) = self.origin;
        origin_time + (i128::from(step) - i128::from(origin_step)) as f64 * self.dt
    }

    /// The clock that has this `dt` from this step on.
    pub(crate) fn going_on(self, step: u64, dt: f64) -> Self {
        if dt == self.dt { self } else { Self { dt, origin: (step, self.time(step)) } }
    }

    pub(crate) fn save(&self, to: &mut CheckpointWriter<'_>) -> Result<()> {
        to.numbers(DT, Scalar::F64, &[], self.dt.to_le_bytes().into())?;
        to.numbers(ORIGIN_STEP, Scalar::U64, &[], self.origin.0.to_le_bytes().into())?;
        Ok(to.numbers(ORIGIN_TIME, Scalar::F64, &[], self.origin.1.to_le_bytes().into())?)
    }

    /// The clock that continues a checkpoint's in a scene with this `dt`.
    pub(crate) fn resumed(
        checkpoint: &mut CheckpointFile,
        dt: f64,
        allow_changes: bool,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let stored = Self::stored(checkpoint, dt)?;
        if stored.dt == dt {
            Ok(stored)
        } else if allow_changes {
            Ok(stored.going_on(checkpoint.step(), dt))
        } else {
            // The identity holds `dt` as a float, so it lets through a difference that would still move the time.
            notices
                .push(Notice::note(format_args!("dt is {} as in the checkpoint, not {dt}", stored.dt), None));
            Ok(stored)
        }
    }

    fn stored(checkpoint: &mut CheckpointFile, scene_dt: f64) -> Result<Self> {
        if checkpoint.contains(DT) {
            let origin = (checkpoint.whole_number(ORIGIN_STEP)?, checkpoint.number(ORIGIN_TIME)?);
            let dt = checkpoint.number(DT)?;
            if !(dt > 0.0 && (dt + origin.1).is_finite()) {
                return Err(Error::invalid(format_args!(
                    "the checkpoint's clock has a dt of {dt}, from {}",
                    origin.1
                )));
            }
            return Ok(Self { dt, origin });
        }
        // Without a clock of its own, a checkpoint has only the float in its identity.
        let text = checkpoint.identity().get("dt").unwrap_or_default();
        let exact = [scene_dt, DEFAULT_DT].into_iter().find(|&dt| (dt as f32).to_string() == text);
        exact
            .or(text.parse().ok())
            .map(Self::new)
            .ok_or_else(|| Error::invalid("the checkpoint has no dt, so it is not of a scene"))
    }
}
