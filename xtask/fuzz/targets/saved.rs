//! Any bytes are refused as saved stats, a pool, a grid, a snapshot or a list of faults, or give one that can be used.
#![no_main]

use field_guard::Fault;
use field_probe::ProbeSnapshot;
use field_stats::{Stats, StatsSnapshot};
use fieldstate_fuzz::assert_printable;

// Pools and grids read their bytes only on a device, so the files that do it are compiled in here.
#[path = "../../../crates/field-neighbours/src/saved.rs"]
mod grid;
#[expect(dead_code)]
#[path = "../../../crates/field-pool/src/layout.rs"]
mod layout;
#[path = "../../../crates/field-pool/src/saved.rs"]
mod pool;

mod passes {
    pub type Point = [u32; 4];
}

struct Counters {
    alive: u32,
    births: u64,
    deaths: u64,
}

impl Counters {
    fn from_words(words: &[u32]) -> Self {
        let total = |at: usize| u64::from(words[at]) | u64::from(words[at + 1]) << 32;
        Self { alive: words[layout::ALIVE], births: total(2), deaths: total(4) }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    Stats::snapshots_in("stats", bytes).into_iter().flatten().for_each(use_stats);
    serde_json::from_slice(bytes).into_iter().for_each(use_stats);
    serde_json::from_slice(bytes).into_iter().for_each(use_probe);
    for fault in serde_json::from_slice::<Vec<Fault>>(bytes).into_iter().flatten() {
        assert_printable(fault.to_diagnostic());
    }

    let shape = layout::Layout { capacity: 5 };
    if let Ok(words) = pool::to_buffer("pool", shape, bytes) {
        assert_eq!(pool::to_bytes(&words[layout::COUNTERS], &words[shape.generations()]), bytes);
    }
    if let Ok(points) = grid::to_points("grid", 5, bytes) {
        assert_eq!(grid::to_bytes(&points), bytes);
    }
});

fn use_stats(mut snapshot: StatsSnapshot) {
    for _ in 0..2 {
        let _ = (snapshot.quantile(0.3), snapshot.cdf(1.0), snapshot.centroids(), snapshot.draw_error());
        assert_printable(snapshot.card());
        snapshot.card().to_html();
        snapshot.merge(&snapshot.clone());
    }
}

fn use_probe(mut snapshot: ProbeSnapshot) {
    for _ in 0..2 {
        let _ = (snapshot.percentile(0.3), snapshot.vector_summary(), snapshot.samples().count());
        assert_printable(snapshot.card());
        snapshot.card().to_html();
        let _ = snapshot.merge(&snapshot.clone());
    }
}
