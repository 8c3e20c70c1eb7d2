//! What users stored with a release opens in every later one.

use field_core::Result;
use field_stats::{Stats, StatsBuilder, StatsSnapshot};
use field_testkit::TestGpu;

use crate::{recording, run};

/// Two steps in which channel 0 got a NaN and `0.1 n² − 3` for `n` below 29, channel 1 got 64,000 sevens of which most
/// were dropped, and channel 2 got nothing. Slot 0 follows channel 0's mean.
const FORMAT_1: &[u8] = include_bytes!("stored/format-1.bin");
/// What [`three_steps_of_format_2`] saves.
const FORMAT_2: &[u8] = include_bytes!("stored/format-2.bin");

fn is_near(seen: Option<f64>, expected: f64) -> bool {
    seen.is_some_and(|seen| (seen / expected - 1.0).abs() < 1e-12)
}

#[test]
fn format_1_gives_the_host_the_figures_that_it_gave_then() -> Result<()> {
    let [whole, dropped, empty] = &Stats::snapshots_in("fieldStats", FORMAT_1)?[..] else {
        panic!("not 3 channels")
    };
    assert_eq!([whole.step(), whole.calls(), whole.finite_count(), whole.kept_count()], [1, 30, 29, 29]);
    assert_eq!((whole.min(), whole.sum()), (Some(-3.0), 684.400_018_572_807_3));
    assert!(
        is_near(whole.variance(), 587.860_029_735_567_2)
            && is_near(whole.quantile(0.9), 60.520_001_220_703_12)
    );
    assert_eq!(
        [dropped.finite_count(), dropped.dropped_partials(), dropped.kept_count()],
        [64_000, 7748, 2016]
    );
    assert_eq!((dropped.mean(), dropped.sum(), dropped.quantile(0.5)), (Some(7.0), 14_112.0, Some(7.0)));
    assert_eq!((empty.calls(), empty.mean()), (0, None));
    Ok(())
}

#[test]
fn format_1_gives_shaders_their_results_and_smoothed_values() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().channels(3).sketch_size(16).build(&gpu)?;
    stats.restore(FORMAT_1)?;
    let body = "data.a[i] = float[](fieldStatsRead(0).mean, fieldStatsRead(0).standardDeviation, fieldStatsQuantile(0, 0.9),
        29.0 * fieldStatsCdf(0, 16.7), fieldStatsSmoothedMean(0, 0, 1.0), fieldStatsRead(1).droppedPartials)[i];";
    let (mut ask, answers) = (recording(&gpu, &stats, 6, body)?, gpu.buffer("answers").zero_init::<f32>(6)?);
    run(&mut gpu, ask.bind("data", &answers)?, 6, 1)?;
    for (answer, expected) in
        answers.read(&mut gpu, ..)?.into_iter().zip([23.6, 24.245_825, 60.52, 15.0, 23.6, 7748.0])
    {
        assert!((answer / expected - 1.0).abs() < 1e-6, "{answer}, not {expected}");
    }
    Ok(())
}

/// Channel 0's first entry is at this byte, after the header and the channel's figures.
const FIRST_ENTRY_OF_FORMAT_1: usize = 5 * 8 + 32 * 4;

#[test]
fn format_1_with_a_sketch_that_a_driver_spoilt_still_has_its_moments() -> Result<()> {
    let mut spoilt = FORMAT_1.to_vec();
    spoilt[FIRST_ENTRY_OF_FORMAT_1..][..4].copy_from_slice(&1e9_f32.to_le_bytes());
    let seen = &Stats::snapshots_in("fieldStats", &spoilt)?[0];
    assert_eq!((seen.sum(), seen.kept_count(), seen.quantile(0.5)), (684.400_018_572_807_3, 0, None));
    Ok(())
}

fn format_2_settings() -> StatsBuilder {
    Stats::builder().channel_names(["größe", "rare"]).sketch_size(16).keep(200).accumulate_from(1)
}

fn three_steps_of_format_2(gpu: &mut TestGpu, stats: &Stats) -> Result<StatsSnapshot> {
    let body = "fieldStatsRecord(uint(i < 3u), step == 0u && i == 2u ? uintBitsToFloat(0x7f800000u) : float(i + step));";
    let mut kernel = recording(gpu, stats, 64, body)?;
    run(gpu, &mut kernel, 1000, 3)?;
    stats.read(gpu, 0)
}

#[test]
fn format_2_goes_on_with_its_names_its_totals_and_its_first_invalid_step() -> Result<()> {
    let mut gpu = TestGpu::new();
    let [drawn, rare] = &Stats::snapshots_in("fieldStats", FORMAT_2)?[..] else { panic!("not 2 channels") };
    assert_eq!((drawn.channel_name(), drawn.calls(), drawn.mean()), (Some("größe"), 1994, Some(502.5)));
    assert!(drawn.is_draw() && (drawn.quantile(0.5).unwrap() / 1000.0 - 0.5).abs() < drawn.draw_error());
    let first = rare.first_non_finite().map(|first| (first.step, first.invocation));
    assert_eq!((first, rare.sum(), rare.is_draw()), (Some((0, 2)), 15.0, false));

    let stats = format_2_settings().build(&gpu)?;
    stats.restore(FORMAT_2)?;
    gpu.set_steps(3);
    let seen = three_steps_of_format_2(&mut gpu, &stats)?;
    assert_eq!((seen.steps(), seen.mean()), (5, Some(504.0)));
    Ok(())
}

#[test]
fn saved_stats_with_any_byte_changed_are_opened_or_refused_but_never_panic() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut refused = 0;
    for saved in [FORMAT_1, FORMAT_2].repeat(1500) {
        let mut changed = saved.to_vec();
        changed[random.usize(..saved.len())] = random.u8(..);
        match Stats::snapshots_in("fieldStats", &changed) {
            Ok(channels) => assert!(channels.iter().all(|seen| seen.to_string().contains("calls"))),
            Err(error) => refused += u32::from(error.to_string().contains("damaged")),
        }
    }
    assert!(refused > 100, "{refused}");
}

#[cfg(feature = "serde")]
#[test]
fn a_snapshot_that_an_earlier_release_serialised_still_reads() -> Result<()> {
    let stored = r#"{ "name": "fieldStats", "channel": 0, "sketch_size": 256, "step": 0, "steps": 1,
        "counts": { "finite": 2, "invalid": 0, "non_zero": 2, "dropped_partials": 0, "out_of_range": 0,
            "steps_with_bad_slots": 0 },
        "extremes": [1, 3], "mean": 2, "variance": 1, "sum": 4, "digest": [[0, 1], [1, 3]] }"#;
    let seen = crate::Bench::new(Stats::builder())?.record(&[3.0, 1.0])?;
    assert_eq!(serde_json::from_str::<StatsSnapshot>(stored).unwrap(), seen);
    Ok(())
}
