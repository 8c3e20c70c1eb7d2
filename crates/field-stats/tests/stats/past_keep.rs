//! Steps with more values than are kept, and the memory that they take.

use field_core::Result;
use field_frame::{Indirect, Threads};
use field_stats::{Stats, StatsSnapshot};
use field_testkit::TestGpu;

use crate::{Bench, Truth, recording, run};

/// The sketch's own error, which comes on top of a draw's.
const SKETCH_ERROR: f64 = 0.007;

fn check(seen: &StatsSnapshot, values: &[f32], name: &str) {
    let truth = Truth::new(values);
    truth.check_moments(seen, name);
    for q in (1..100).map(|percent| f64::from(percent) / 100.0) {
        let error = truth.rank_error(q, seen.quantile(q).unwrap());
        assert!(error <= seen.draw_error() + SKETCH_ERROR, "{name}: rank error {error} at {q}, {seen}");
    }
    assert_eq!(
        seen.centroids().iter().map(|centroid| centroid.1).sum::<u64>(),
        values.len() as u64,
        "{name}"
    );
}

#[test]
fn the_first_step_is_right_whatever_the_order_period_or_loops_of_the_calls() -> Result<()> {
    type Calls = fn(u32) -> Vec<u32>;
    let cases: [(u32, &str, Calls); 5] = [
        (4096, "for (uint k = 0; k < 101 + step / 99; k++) fieldStatsRecord(0, k);", |_| (0..101).collect()),
        (400_000, "fieldStatsRecord(0, i);", |i| vec![i]),
        (400_000, "fieldStatsRecord(0, i % 32);", |i| vec![i % 32]),
        (900, "for (uint k = 0; k < i; k++) fieldStatsRecord(0, k);", |i| (0..i).collect()),
        (40, "for (uint k = 0; k < 10000 + step / 99; k++) fieldStatsRecord(0, k % 2 * k);", |_| {
            (0..10_000).map(|k| k % 2 * k).collect()
        }),
    ];
    let mut gpu = TestGpu::new();
    for (threads, body, calls) in cases {
        let stats = Stats::builder().keep(60_000).build(&gpu)?;
        let mut kernel = recording(&gpu, &stats, 64, body)?;
        run(&mut gpu, &mut kernel, threads, 1)?;
        let seen = stats.read(&mut gpu, 0)?;
        check(&seen, &(0..threads).flat_map(calls).map(|value| value as f32).collect::<Vec<_>>(), body);
        assert!(
            (25_000..=60_000).contains(&seen.kept_count()) && seen.draw_error() < 0.021,
            "{body}: {seen}"
        );
        assert!(seen.is_draw() && seen.to_string().contains("kept in a draw"), "{seen}");
    }
    Ok(())
}

#[test]
fn a_step_gives_the_same_bits_whatever_came_before_and_the_next_step_others() -> Result<()> {
    let mut gpu = TestGpu::new();
    let body = "for (uint k = 0; k < count / 1000; k++) fieldStatsRecord((i + k) % 3, sin(i * 0.37 + k));";
    let mut seen = Vec::new();
    for (earlier_threads, step) in [(1, 5), (30_000, 5), (1, 6)] {
        let stats = Stats::builder().channels(3).keep(9000).build(&gpu)?;
        let mut kernel = recording(&gpu, &stats, 64, body)?;
        run(&mut gpu, &mut kernel, earlier_threads, 2)?;
        gpu.set_steps(step);
        run(&mut gpu, &mut kernel, 10_000, 1)?;
        seen.push(stats.read(&mut gpu, 2)?);
    }
    assert_eq!(seen[0], seen[1]);
    assert!(seen[0].variance() == seen[2].variance() && seen[0].quantile(0.4) != seen[2].quantile(0.4));
    Ok(())
}

#[test]
fn shaders_read_the_same_quantiles_as_rust_and_merges_weigh_all_the_values() -> Result<()> {
    let mut bench = Bench::new(Stats::builder().keep(20_000))?;
    let (many, few): (Vec<_>, Vec<_>) = ((0..300_000).map(|i| i as f32).collect(), vec![-1.0; 15_000]);
    let drawn = bench.record(&many)?;
    let body =
        "data.a[i] = fieldStatsQuantile(0, i / 100.0); data.a[101 + i] = fieldStatsCdf(0, 3000.0 * i);";
    let (mut ask, answers) =
        (recording(&bench.gpu, &bench.stats, 1, body)?, bench.gpu.buffer("answers").zero_init::<f32>(202)?);
    run(&mut bench.gpu, ask.bind("data", &answers)?, 101, 1)?;
    let (answers, grain) = (answers.read(&mut bench.gpu, ..)?, 2.0 / drawn.kept_count() as f64);
    for (i, (&value, &share)) in (0..).zip(answers[..101].iter().zip(&answers[101..])) {
        assert!((drawn.cdf(value.into()).unwrap() - f64::from(i) / 100.0).abs() <= grain, "{value} at {i}%");
        assert!(
            (drawn.cdf(f64::from(3000 * i)).unwrap() - f64::from(share)).abs() <= grain,
            "{share} at {i}%"
        );
    }

    let mut both = bench.record(&few)?;
    assert_eq!((both.is_draw(), both.kept_count(), both.draw_error()), (false, 15_000, 0.0));
    both.merge(&drawn);
    assert_eq!(both.kept_count(), 15_000 + drawn.kept_count());
    check(&both, &[many, few].concat(), "merged");
    Ok(())
}

#[test]
fn max_partials_sets_keep_in_subgroups_and_a_late_rare_channel_keeps_all_of_its_own() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().channels(2).max_partials(64).build(&gpu)?;
    assert_eq!(stats.keep(), 64 * gpu.device().properties().subgroup_size);
    let mut greedy = recording(&gpu, &stats, 64, "fieldStatsRecord(0, i + 1);")?;
    let mut late = recording(&gpu, &stats, 64, "fieldStatsRecord(1, -1.0 - i);")?;
    let mut frame = gpu.frame()?;
    // SAFETY: the shaders touch only the stats.
    unsafe {
        frame.dispatch(greedy.bind("count", 200_000_u32)?, Threads(200_000))?;
        frame.dispatch(late.bind("count", 101_u32)?, Threads(101))?;
    }
    frame.submit()?;
    check(&stats.read(&mut gpu, 0)?, &(1..=200_000).map(|i| i as f32).collect::<Vec<_>>(), "greedy");
    let seen = stats.read(&mut gpu, 1)?;
    assert_eq!((seen.kept_count(), seen.quantile(0.25), seen.mean()), (101, Some(-76.0), Some(-51.0)));
    Ok(())
}

#[test]
fn a_pass_that_records_more_than_it_said_is_right_at_once() -> Result<()> {
    const COUNT: u32 = 1_000_000;
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().build(&gpu)?;
    let mut kernel = recording(&gpu, &stats, 256, "fieldStatsRecord(0, i);")?;
    let groups = gpu.buffer("groups").write_once(&[COUNT.div_ceil(256), 1, 1])?;
    // SAFETY: the shader touches only the stats.
    unsafe { gpu.run(kernel.bind("count", COUNT)?, Indirect::new(&groups, 0, 1000), 1) }?;
    let seen = stats.read(&mut gpu, 0)?;
    check(&seen, &(0..COUNT).map(|i| i as f32).collect::<Vec<_>>(), "understated");
    assert!(seen.draw_error() < 0.04, "{seen}");
    Ok(())
}

#[test]
fn memory_stays_within_six_bytes_a_kept_value_and_sixteen_mebibytes() -> Result<()> {
    for (channels, keep) in
        [(1, 1 << 16), (64, 1 << 16), (1, 1 << 22), (5, 1 << 22), (64, Stats::DEFAULT_KEEP)]
    {
        let mut gpu = TestGpu::new();
        let stats = Stats::builder().channels(channels).keep(keep).build(&gpu)?;
        // Both could record far more than they do, the first by its bound and the second for all that anyone knows.
        for (threads, body) in [
            (keep / 32, "for (uint k = 0; k < 64; k++) fieldStatsRecord(0, k);"),
            (3, "for (uint k = i; k < count; k++) fieldStatsRecord(0, k);"),
        ] {
            let mut kernel = recording(&gpu, &stats, 64, body)?;
            let groups = gpu.buffer("groups").write_once(&[1, 1, 1])?;
            // SAFETY: the shader touches only the stats.
            unsafe { gpu.run(kernel.bind("count", 3_u32)?, Indirect::new(&groups, 0, threads.into()), 2) }?;
            assert!(!stats.read(&mut gpu, 0)?.is_draw());
            let bytes = gpu.memory().usage().bytes;
            assert!(
                bytes <= 6 * u64::from(keep) + (16 << 20),
                "{bytes} bytes for {channels} channels and {keep}"
            );
        }
    }
    Ok(())
}
