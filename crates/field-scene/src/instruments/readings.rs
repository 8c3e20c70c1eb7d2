//! What a scene's instruments have seen.

use field_core::card::Card;
use field_neighbours::Census;
use field_probe::ProbeSnapshot;
use field_stats::StatsSnapshot;

use super::PoolSnapshot;

/// A snapshot of every instrument, in the scene's order.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Snapshots {
    /// One for each probe.
    pub probes: Vec<ProbeSnapshot>,
    /// One for each channel.
    pub stats: Vec<StatsSnapshot>,
    /// One for each pool.
    pub pools: Vec<PoolSnapshot>,
    /// One for each grid of neighbours.
    pub grids: Vec<Census>,
}

/// The instruments' snapshots, with what is needed to tell which step each is of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Readings {
    /// Each of the last step, or setup, that its instrument took part in.
    pub newest: Snapshots,
    /// What this run's setup passes recorded, if any do.
    pub setup: Option<Snapshots>,
    pub(crate) outdated: Vec<String>,
}

impl Snapshots {
    /// The snapshot of the probe of this name.
    pub fn probe(&self, name: &str) -> Option<&ProbeSnapshot> {
        self.probes.iter().find(|snapshot| snapshot.name() == name)
    }

    /// A card for each, in the order of [`Simulation::latest_cards`](crate::Simulation::latest_cards).
    pub fn cards(&self) -> Vec<Card> {
        let (channels, pools) =
            (self.stats.iter().map(StatsSnapshot::card), self.pools.iter().map(PoolSnapshot::card));
        self.probes
            .iter()
            .map(ProbeSnapshot::card)
            .chain(channels)
            .chain(pools)
            .chain(self.grids.iter().map(Census::card))
            .collect()
    }
}

impl Readings {
    /// Whether the newest snapshot of this instrument is of the last step. Before any step, setup stands in.
    pub fn is_of_last_step(&self, instrument: &str) -> bool {
        !self.outdated.iter().any(|name| name == instrument)
    }
}
