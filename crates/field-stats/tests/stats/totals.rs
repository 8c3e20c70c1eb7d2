use field_core::Result;
use field_frame::Threads;
use field_stats::Stats;
use field_testkit::TestGpu;

use crate::{Bench, Truth, recording, run};

#[test]
fn accumulating_keeps_every_step_however_many_a_frame_has() -> Result<()> {
    const STEPS: u32 = 600;
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().accumulate(true).build(&gpu)?;
    assert!(stats.set_readback(false).is_err());
    // It drifts, and a tenth of it is one value.
    let mut kernel =
        recording(&gpu, &stats, 64, "fieldStatsRecord(0, i % 10 == 0 ? 4000 : i * i / 97 + 13 * step);")?;
    run(&mut gpu, &mut kernel, 1000, STEPS)?;
    let value = |step: u32, i: u32| if i.is_multiple_of(10) { 4000 } else { i * i / 97 + 13 * step } as f32;
    let truth =
        Truth::new(&(0..STEPS).flat_map(|step| (0..1000).map(move |i| value(step, i))).collect::<Vec<_>>());
    let seen = stats.read(&mut gpu, 0)?;
    assert_eq!((seen.steps(), seen.step(), stats.latest(0)), (600, 599, Some(seen.clone())));
    truth.check_moments(&seen, "accumulated");
    truth.check_sketch(&seen, "accumulated", 0.0025);

    stats.reset()?;
    run(&mut gpu, &mut kernel, 10, 1)?;
    assert_eq!(stats.read(&mut gpu, 0)?.calls(), 10);
    Ok(())
}

#[test]
fn a_reset_is_refused_until_the_last_step_is_submitted() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().accumulate(true).build(&gpu)?;
    let mut kernel = recording(&gpu, &stats, 64, "fieldStatsRecord(0, step);")?;
    kernel.bind("count", 10_u32)?;
    let mut frame = gpu.frame()?;
    // SAFETY: the shader touches only the stats.
    unsafe { frame.dispatch(&mut kernel, Threads(10)) }?;
    frame.end_step()?;
    assert!(stats.reset().unwrap_err().to_string().contains("submit the frame first"));
    frame.submit()?;
    stats.reset()?;
    run(&mut gpu, &mut kernel, 10, 1)?;
    let seen = stats.read(&mut gpu, 0)?;
    assert_eq!((seen.calls(), seen.min()), (10, Some(1.0)));
    Ok(())
}

#[test]
fn snapshots_merge_past_32_bit_counts() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    let mut random = fastrand::Rng::with_seed(3);
    let values: Vec<f32> =
        (0..90_000).map(|i| if i < 30_000 { 5e3 + random.f32() } else { random.f32().powi(3) }).collect();
    let mut all = bench.record(&[])?;
    for part in values.chunks(25_000) {
        let part = bench.record(part)?;
        #[cfg(feature = "serde")]
        let part = serde_json::from_str(&serde_json::to_string(&part).unwrap()).unwrap();
        all.merge(&part);
    }
    let truth = Truth::new(&values);
    truth.check_moments(&all, "merged");
    truth.check_sketch(&all, "merged", 0.007);
    (0..20).for_each(|_| all.merge(&all.clone()));
    assert_eq!(all.finite_count(), 90_000 << 20);
    assert!([0.1, 0.5, 0.9].iter().all(|&q| truth.rank_error(q, all.quantile(q).unwrap()) <= 0.007));
    Ok(())
}

#[test]
fn a_saved_state_goes_on_as_if_nothing_had_happened() -> Result<()> {
    let body = "fieldStatsRecord(i % 2, sin(i + step) + 0.9 * fieldStatsSmoothedQuantile(1, 0, 0.7, 3.0) + 0.1 * fieldStatsRead(1).mean);";
    let mut gpu = TestGpu::new();
    let builder = Stats::builder().channels(2).accumulate(true);
    let (whole, resumed) = (builder.clone().build(&gpu)?, builder.build(&gpu)?);
    let mut kernel = recording(&gpu, &whole, 64, body)?;
    run(&mut gpu, &mut kernel, 5000, 7)?;
    let saved = whole.save(&mut gpu)?;
    run(&mut gpu, &mut kernel, 5000, 6)?;

    for damaged in [&saved[..saved.len() - 8], &saved[1..], &[]] {
        assert!(resumed.restore(damaged).unwrap_err().to_string().contains("damaged"));
    }
    let message = Stats::builder().build(&gpu)?.restore(&saved).unwrap_err().to_string();
    assert!(message.contains("was saved with 2 channels"), "{message}");
    resumed.restore(&saved)?;
    gpu.set_steps(7);
    let mut kernel = recording(&gpu, &resumed, 64, body)?;
    run(&mut gpu, &mut kernel, 5000, 6)?;
    assert_eq!(resumed.read(&mut gpu, 1)?, whole.read(&mut gpu, 1)?);
    assert!(resumed.save(&mut gpu)? == whole.save(&mut gpu)?);
    Ok(())
}

#[test]
fn totals_leave_out_early_steps_but_remember_their_first_invalid_value() -> Result<()> {
    let body = "fieldStatsRecord(0, step % 10 == 1 && i >= 7 ? uintBitsToFloat(0x7fc00000u) : float(step));";
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().accumulate_from(3).build(&gpu)?;
    let mut kernel = recording(&gpu, &stats, 64, body)?;
    let mut after = |steps| {
        run(&mut gpu, &mut kernel, 100, steps)?;
        let seen = stats.read(&mut gpu, 0)?;
        assert_eq!(stats.latest(0).as_ref(), Some(&seen));
        Result::<_>::Ok((
            seen.steps(),
            seen.min(),
            seen.first_non_finite().map(|first| (first.step, first.invocation)),
        ))
    };
    assert_eq!([after(3)?, after(2)?], [(0, None, Some((1, 7))), (2, Some(3.0), Some((1, 7)))]);
    stats.restart_totals()?;
    assert_eq!(after(1)?, (1, Some(5.0), Some((1, 7))));
    stats.clear_first_non_finite();
    assert_eq!([after(1)?, after(20)?], [(2, Some(5.0), None), (22, Some(5.0), Some((11, 7)))]);
    Ok(())
}
