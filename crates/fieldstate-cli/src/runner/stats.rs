//! A scene's statistics in a checkpoint.

use anyhow::{Result, bail, ensure};
use field_checkpoint::{CheckpointFile, CheckpointWriter};
use field_core::Error;
use field_frame::Gpu;
use field_stats::{Stats, StatsSnapshot};

use super::{Runner, STATS};
use crate::args::Run;
use crate::terminal;

const KEY: &str = "stats/state";
const RESTART: &str = "to begin the totals again, add --restart-stats";

pub(super) fn save(stats: &Stats, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()> {
    Ok(to.bytes(KEY, stats.save(gpu)?)?)
}

pub(super) fn restore(stats: &Stats, checkpoint: &mut CheckpointFile, options: &Run) -> Result<()> {
    // Where the user has allowed a changed scene, they may be new, and then they start afresh.
    if options.allow_changes && !checkpoint.contains(KEY) {
        return Ok(());
    }
    let saved = checkpoint.bytes(KEY)?;
    match if options.restart_stats { stats.restore_without_totals(&saved) } else { stats.restore(&saved) } {
        Err(Error::Invalid(why)) if options.allow_changes => {
            terminal::say(format_args!("note: {why}, so the statistics start afresh"));
        }
        Err(Error::Invalid(why)) if stats.restore_without_totals(&saved).is_ok() => bail!("{why}; {RESTART}"),
        outcome => outcome?,
    }
    Ok(())
}

/// Each channel's totals, or else its last step that recorded.
pub(crate) fn stats_in(checkpoint: &mut CheckpointFile) -> Result<Vec<StatsSnapshot>> {
    ensure!(checkpoint.contains(KEY), "it has no statistics, since its scene has no [stats]");
    Ok(Stats::snapshots_in(STATS, &checkpoint.bytes(KEY)?)?)
}

impl Runner {
    /// Says so if the totals that were restored hold steps of which each of `differences` is true.
    pub(super) fn note_mixed_totals(&self, differences: &[String]) {
        if !differences.is_empty() && self.has_totals() {
            let differences = differences.join(" and ");
            terminal::say(format_args!(
                "note: the accumulated statistics include steps {differences}; {RESTART}"
            ));
        }
    }

    /// Whether the stats accumulate, and some step has been seen to count.
    pub(crate) fn has_totals(&self) -> bool {
        let total = self.instruments.stats().and_then(|stats| stats.latest(0));
        self.scene().accumulates_stats() && total.is_some_and(|total| total.steps() > 0)
    }
}
