//! What a running scene's instruments show.

use field_core::card::Card;
use field_frame::Gpu;
use field_probe::Probe;
use field_stats::Stats;

use super::Simulation;
use crate::instruments::{Running, SceneGrid, ScenePool, SceneProbe, SceneStats};
use crate::{Census, PoolSnapshot, Readings, Result, Snapshots};

impl Simulation {
    /// Each instrument's snapshot of the last step that it took part in. It waits for all that has been submitted.
    pub fn snapshots(&self, gpu: &mut Gpu) -> Result<Snapshots> {
        self.instruments.read(gpu)
    }

    /// As [`snapshots`](Self::snapshots), with those of the setup, and with which of them are of the last step.
    #[doc(hidden)]
    pub fn readings(&self, gpu: &mut Gpu) -> Result<Readings> {
        let (newest, steps, none) = (self.snapshots(gpu)?, gpu.steps(), Snapshots::default());
        let mut outdated = Vec::new();
        for (running, &[_, by_steps]) in self.instruments.0.iter().zip(&self.feeding) {
            // Setup is tagged as step 0 too, so after one step the tag alone cannot tell them apart.
            if let Some((step, is_as_after_setup)) =
                running.last_part(&newest, self.setup_snapshots.as_ref().unwrap_or(&none))
                && (step + 1 < steps || (steps == 1 && is_as_after_setup && !by_steps))
            {
                outdated.push(running.title().to_owned());
            }
        }
        Ok(Readings { newest, setup: self.setup_snapshots.clone(), outdated })
    }

    /// As [`snapshots`](Self::snapshots), of the pools alone.
    #[doc(hidden)]
    pub fn pool_snapshots(&self, gpu: &mut Gpu) -> Result<Vec<PoolSnapshot>> {
        let mut snapshots = Snapshots::default();
        self.instruments
            .of::<ScenePool>()
            .try_for_each(|pool| pool.read(gpu, &mut snapshots))
            .map(|()| snapshots.pools)
    }

    /// With [`Loader::watch_grids`](crate::Loader::watch_grids), the census of the first rebuild that left out a point
    /// because its position was NaN or infinite. It does not wait for the steps that are still running.
    pub fn first_left_out(&self) -> Result<Option<Census>> {
        let firsts = self.instruments.of::<SceneGrid>().map(SceneGrid::first_left_out);
        Ok(firsts.collect::<Result<Vec<_>>>()?.into_iter().flatten().min_by_key(|census| census.step))
    }

    /// The newest card of each probe, stats channel, pool and grid, if one has arrived. It never waits.
    pub fn latest_cards(&self) -> Vec<Option<Card>> {
        self.instruments.0.iter().flat_map(|instrument| instrument.latest_cards()).collect()
    }

    /// Those of the pools and the grids alone.
    #[doc(hidden)]
    pub fn latest_pool_and_grid_cards(&self) -> Vec<Card> {
        let pools = self.instruments.of::<ScenePool>().flat_map(Running::latest_cards);
        pools.chain(self.instruments.of::<SceneGrid>().flat_map(Running::latest_cards)).flatten().collect()
    }

    /// Its probes, whose settings can be changed while it runs.
    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.instruments.of::<SceneProbe>().map(|probe| &probe.0)
    }

    /// Its statistics, if it has a `[stats]` table.
    pub fn stats(&self) -> Option<&Stats> {
        self.instruments.of::<SceneStats>().next().map(|scene_stats| &scene_stats.stats)
    }

    /// Whether its statistics accumulate, and some step has been seen to count.
    #[doc(hidden)]
    pub fn has_totals(&self) -> bool {
        self.instruments.of::<SceneStats>().any(SceneStats::has_totals)
    }
}
