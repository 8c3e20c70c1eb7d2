//! Stats that only the picture's draws record into. A step counts once, however often it is drawn.

use field_checkpoint::CheckpointWriter;
use field_core::Instrument;
use field_frame::{Frame, Gpu};

use super::Simulation;
use crate::instruments::PICTURE_KEY;
use crate::{Result, STATS};

/// It is there only if the totals or the smoothed values have the last step's picture in them.
pub(super) const COUNTED: &str = "stats/picture-is-counted";

/// The last picture that counted.
#[derive(Clone, Copy)]
pub(super) struct Counted {
    /// The steps that were done.
    pub(super) steps: u64,
    /// Its submission, if that was in this run. A frame may draw into several targets.
    pub(super) tick: Option<u64>,
}

impl Simulation {
    /// Takes back what the draws have just recorded, if it would move totals or smoothed values a second time.
    pub(super) fn count_picture_once(&mut self, frame: &Frame<'_>) {
        let Some(stats) = self.stats().filter(|_| self.pictures_add_up) else { return };
        let (steps, tick) = (frame.step(), Some(frame.recorder().tick()));
        let is_repeat = self.counted.is_some_and(|last| last.steps == steps && last.tick != tick);
        if is_repeat || (steps == 0 && stats.accumulates()) {
            stats.discard_step();
        } else {
            self.counted = Some(Counted { steps, tick });
        }
    }

    /// Adds the figures of the last step's picture, if they are all that the stats hold. The state stays as it was,
    /// so that writing a checkpoint cannot change a later step or picture.
    pub(super) fn save_picture_stats(&mut self, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()> {
        let outline = self.outline.clone();
        if self.counted.is_some_and(|last| last.steps == gpu.steps()) {
            return Ok(to.text(COUNTED, "")?);
        }
        let can_draw = outline.describes_the_picture(STATS) && !outline.draws_change_the_state();
        let Some(stats) = self.stats().filter(|stats| can_draw && !stats.accumulates()).cloned() else {
            return Ok(());
        };
        let (before, counted, had_asked) = (stats.save(gpu)?, self.counted, self.draws_had_asked);
        let serials = Vec::from_iter(self.programs.iter().map(|program| program.serial()));
        self.hold_snapshots(false);
        let drawn = outline.new_target(gpu).and_then(|mut target| self.redraw(gpu, &mut target));
        self.hold_snapshots(true);
        let after = stats.save(gpu);

        stats.restore(&before)?;
        (self.counted, self.draws_had_asked) = (counted, had_asked);
        self.programs.iter_mut().zip(serials).for_each(|(program, serial)| program.set_serial(serial));
        // A picture that cannot be drawn must not cost the checkpoint.
        if let (Ok(()), Ok(after)) = (drawn, after) {
            to.bytes(PICTURE_KEY, after)?;
        }
        Ok(())
    }
}
