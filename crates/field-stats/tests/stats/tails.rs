//! The far quantiles, and the centroids in another library.

use field_core::Result;
use field_stats::{Stats, StatsSnapshot};
use tdigest::{Centroid, TDigest};

use crate::accuracy::{ROUGH, SMOOTH, values};
use crate::{Bench, Truth};

/// Within `part` of the tail's share in rank, or two values.
fn check_far_tails(seen: &StatsSnapshot, truth: &Truth, part: f64, name: &str) {
    for (tail, q) in [1e-4, 1e-5].into_iter().flat_map(|tail| [(tail, tail), (tail, 1.0 - tail)]) {
        let error = truth.rank_error(q, seen.quantile(q).unwrap());
        assert!(error <= (part * tail).max(2.0 / truth.0.len() as f64), "{name}: rank error {error} at {q}");
    }
}

#[test]
fn far_tails_are_within_a_tenth_of_their_share() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    let sources = SMOOTH.iter().chain(&ROUGH).map(|source| (source, 250_000));
    // Only from two million on is a tenth of the farthest tail more than two values.
    for (&(name, source), count) in sources.chain([(&SMOOTH[0], 3_000_000), (&SMOOTH[3], 3_000_000)]) {
        let values = values(source, count);
        check_far_tails(&bench.record(&values)?, &Truth::new(&values), 0.1, name);
    }
    Ok(())
}

#[test]
fn after_a_thousand_steps_they_are_within_a_quarter() -> Result<()> {
    let mut bench = Bench::new(Stats::builder().accumulate(true))?;
    for (name, source) in [SMOOTH[0], SMOOTH[4]] {
        bench.stats.reset()?;
        let values = values(source, 4_000_000);
        values.chunks(4000).try_for_each(|step| bench.record_unseen(step))?;
        let (seen, truth) = (bench.stats.read(&mut bench.gpu, 0)?, Truth::new(&values));
        assert_eq!(seen.steps(), 1000);
        check_far_tails(&seen, &truth, 0.25, name);
        truth.check_sketch(&seen, name, 0.0025);
    }
    Ok(())
}

#[test]
fn another_library_loads_the_centroids_and_merges_them_with_its_own() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    for (name, source) in [SMOOTH[0], SMOOTH[1], SMOOTH[2]] {
        let values = values(source, 200_000);
        let (ours, theirs) = values.split_at(150_000);
        let seen = bench.record(ours)?;
        let centroids = seen.centroids().into_iter().map(|(mean, weight)| Centroid::new(mean, weight as f64));
        let loaded = TDigest::new(
            centroids.collect(),
            seen.sum(),
            seen.finite_count() as f64,
            seen.max(),
            seen.min(),
            256,
        );
        let merged = loaded.merge_unsorted(theirs.iter().map(|&value| value.into()).collect());
        for (digest, truth) in [(loaded, Truth::new(ours)), (merged, Truth::new(&values))] {
            for (q, bound) in
                [(0.001, 3e-4), (0.01, 1e-3), (0.25, 2.5e-3), (0.5, 2.5e-3), (0.99, 1e-3), (0.999, 3e-4)]
            {
                let error = truth.rank_error(q, digest.estimate_quantile(q).unwrap());
                assert!(error <= bound, "{name}: rank error {error} at {q}");
            }
        }
    }
    Ok(())
}
