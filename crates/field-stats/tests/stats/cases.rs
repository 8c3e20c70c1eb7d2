use field_core::Result;
use field_stats::{Stats, StatsSnapshot};

use crate::Bench;

fn quantiles<const N: usize>(seen: &StatsSnapshot, qs: [f64; N]) -> [f64; N] {
    qs.map(|q| seen.quantile(q).unwrap())
}

#[test]
fn ties_and_outliers_keep_their_values() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    let seen = bench.record(&[0.0, 100.0].repeat(50_000))?;
    assert_eq!(
        (quantiles(&seen, [0.25, 0.75]), seen.cdf(0.0), seen.cdf(99.0), seen.cdf(-1.0)),
        ([0.0, 100.0], Some(0.5), Some(0.5), Some(0.0))
    );

    let seen = bench.record(&[&[1000.0; 26][..], &[3000.0; 11], &[9000.0; 2]].concat())?;
    assert_eq!(quantiles(&seen, [0.5, 0.9]), [1000.0, 3000.0]);

    let seen = bench.record(&(1..20).map(|value| value as f32).chain([1e6]).collect::<Vec<_>>())?;
    let [least, p90, greatest] = quantiles(&seen, [0.0, 0.9, 1.0]);
    assert!(least == 1.0 && (18.0..=19.0).contains(&p90) && greatest == 1e6, "{p90}");

    for count in [1, 100_000] {
        let seen = bench.record(&vec![123.0; count])?;
        assert_eq!((quantiles(&seen, [0.0, 0.3, 0.999, 1.0]), seen.variance()), ([123.0; 4], Some(0.0)));
    }
    let seen = bench.record(&[])?;
    assert_eq!(
        (seen.calls(), seen.min(), seen.mean(), seen.quantile(0.5), seen.cdf(0.0), seen.sum()),
        (0, None, None, None, None, 0.0)
    );
    assert!(seen.centroids().is_empty());
    Ok(())
}

#[test]
fn invalid_values_are_counted_and_left_out() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    let seen = bench.record(&[1.0, 2.0, 3.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN])?;
    assert_eq!(
        (seen.finite_count(), seen.invalid_count(), seen.mean(), seen.quantile(0.5)),
        (3, 3, Some(2.0), Some(2.0))
    );
    assert_eq!((seen.calls(), seen.sum_squares()), (6, 14.0));
    assert!(seen.to_string().contains("3 NaN or Inf"), "{seen}");

    let seen = bench.record(&[-0.0, -1.0, 2.0])?;
    assert_eq!((seen.min(), seen.max(), seen.non_zero_count()), (Some(-1.0), Some(2.0), 2));
    let seen = bench.record(&(1..20).map(|value| -value as f32).collect::<Vec<_>>())?;
    assert_eq!((seen.min(), seen.max()), (Some(-19.0), Some(-1.0)));
    let seen = bench.record(&[f32::NAN; 100])?;
    assert_eq!((seen.invalid_count(), seen.max()), (100, None));
    Ok(())
}

#[test]
fn moments_survive_a_mean_that_dwarfs_the_spread() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    let seen = bench.record(&(0..65_536).map(|i| (10_000_000 + i % 8) as f32).collect::<Vec<_>>())?;
    assert_eq!((seen.variance(), seen.mean()), (Some(5.25), Some(10_000_003.5)));
    let seen = bench.record(&vec![100.0; 1_000_000])?;
    assert_eq!((seen.sum(), seen.mean(), seen.variance()), (1e8, Some(100.0), Some(0.0)));
    let seen = bench.record(&(0..1_000_000).map(|i| i as f32).collect::<Vec<_>>())?;
    assert_eq!((seen.finite_count(), seen.dropped_partials()), (1_000_000, 0));
    assert!((seen.quantile(0.5).unwrap() - 500_000.0).abs() <= 1250.0);
    Ok(())
}

#[test]
fn bad_settings_are_named() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    for (builder, named) in [
        (Stats::builder().channels(65), "1 to 64 channels, not 65"),
        (Stats::builder().sketch_size(100), "not 100"),
        (Stats::builder().state_slots(1000), "256 state slots"),
        (Stats::builder().max_partials(0), "partial"),
        (Stats::builder().channels(3).keep(2), "from 3 values"),
        (Stats::builder().keep(Stats::MAX_KEEP + 1), "to 536870912, not 536870913"),
        (Stats::builder().channel_names(["a", "a"]), "two channels called \"a\""),
    ] {
        let message = builder.build(&bench.gpu).unwrap_err().to_string();
        assert!(message.contains(named), "{message}");
    }
    assert!(bench.stats.read(&mut bench.gpu, 1).is_err() && bench.stats.latest(1).is_none());
    Ok(())
}

#[test]
fn a_sketch_that_fails_its_own_check_is_an_error() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    bench.record(&[1.0, 2.0, 3.0])?;
    let body = "fieldStatsImplResult(FieldStatsHeader(fieldStats_results()), 0u).entries[1].lowest = floatBitsToUint(9.0);";
    let mut stray_write = crate::tampering(&bench.gpu, &bench.stats, 1, body)?;
    crate::run(&mut bench.gpu, &mut stray_write, 1, 1)?;
    let message = bench.stats.read(&mut bench.gpu, 0).unwrap_err().to_string();
    assert!(message.contains("fieldStats[0] at step 0 fails its own check"), "{message}");
    Ok(())
}

#[test]
fn sums_are_right_up_to_a_million_million_values_and_more_are_refused() -> Result<()> {
    // Each shard's counters are set to what so many calls with 3.5 would leave.
    let body = "fieldStatsRecord(0, uintBitsToFloat(0x7fc00000u));
        FieldStatsStreams streams = FieldStatsStreams(FieldStatsHeader(fieldStats_results()).bank.streams);
        ivec4 terms = ivec4(0, fieldStatsImplTerms(fieldStatsImplUnits(floatBitsToUint(3.5), 64u)));
        streams.stream[i].notices = FieldStatsNotices(~fieldKey(floatBitsToUint(3.5)), fieldKey(floatBitsToUint(3.5)), 0u, 1u);
        streams.stream[i].counters[FIELD_STATS_FINITE].high = 14u + step;
        for (uint sum = 0u; sum < 4u; sum++) streams.stream[i].counters[64u * 4u + sum].high = (14u + step) * uint(terms[sum]);";
    let mut bench = Bench::new(Stats::builder())?;
    let mut kernel = crate::tampering(&bench.gpu, &bench.stats, 16, body)?;
    crate::run(&mut bench.gpu, &mut kernel, 16, 1)?;
    let seen = bench.stats.read(&mut bench.gpu, 0)?;
    assert_eq!(
        (seen.finite_count(), seen.sum(), seen.variance()),
        (224 << 32, (784_u64 << 32) as f64, Some(0.0))
    );
    assert_eq!((seen.quantile(0.5), seen.centroids()), (None, Vec::new()));
    crate::run(&mut bench.gpu, &mut kernel, 16, 1)?;
    let message = bench.stats.read(&mut bench.gpu, 0).unwrap_err().to_string();
    assert!(message.contains("got 1030792151040 values in step 1"), "{message}");
    Ok(())
}
