use field_core::Result;
use field_stats::Stats;
use field_testkit::{TestGpu, kernel};

use crate::{recording, run};

#[test]
fn smoothed_values_move_once_a_step_and_are_the_same_for_all() -> Result<()> {
    const COUNT: usize = 1001;
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().channels(2).build(&gpu)?;
    stats.set_readback(false)?;
    // Step 4 records nothing, slot 2 is first asked at step 3, and channel 1 stays empty.
    let body = "if (step != 4) fieldStatsRecord(0, 100 * step + 7 + (i == 0 ? 1001 : 0));
        data.a[4 * i] = fieldStatsSmoothedMean(0, 0, 2.0);
        data.a[4 * i + 1] = fieldStatsSmoothedQuantile(1, 0, 0.5, 500.0);
        data.a[4 * i + 2] = step < 3 ? 0.0 : fieldStatsSmoothedMean(2, 0, 1.0);
        data.a[4 * i + 3] = fieldStatsSmoothedMean(3, 1, 1.0);";
    let answers = gpu.buffer("answers").zero_init::<f32>(4 * COUNT)?;
    let mut smooth = recording(&gpu, &stats, 64, body)?;
    smooth.bind("data", &answers)?;
    let mut expected = [None::<f64>; 4];
    for step in 0..8 {
        let bytes_read = gpu.memory().usage().bytes_read;
        run(&mut gpu, &mut smooth, COUNT as u32, 1)?;
        assert_eq!((gpu.memory().usage().bytes_read, stats.latest(0)), (bytes_read, None));
        let answers = answers.read(&mut gpu, ..)?;
        assert!(answers.chunks(4).all(|four| four == &answers[..4]));
        for (&answer, expected) in answers.iter().zip(expected) {
            assert!(
                (f64::from(answer) - expected.unwrap_or(0.0)).abs() < 1e-4,
                "step {step}: {answer}, not {expected:?}"
            );
        }
        let median = f64::from(100 * step + 7);
        for (slot, now, half_life, from) in
            [(0, median + 1.0, 2.0, 0), (1, median, 500.0, 0), (2, median + 1.0, 1.0, 2)]
        {
            if step != 4 && step >= from {
                let past = expected[slot].unwrap_or(now);
                expected[slot] = Some(past + (now - past) * (1.0 - 0.5_f64.powf(1.0 / half_life)));
            }
        }
    }
    assert!(!stats.read(&mut gpu, 0)?.has_bad_slot());
    Ok(())
}

#[test]
fn a_slot_out_of_range_is_reported_and_a_reader_cannot_record() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().state_slots(2).build(&gpu)?;
    let mut asking =
        recording(&gpu, &stats, 1, "fieldStatsRecord(0, fieldStatsSmoothedMean(2, 0, 9.0) + 1.0);")?;
    run(&mut gpu, &mut asking, 1, 3)?;
    let seen = stats.read(&mut gpu, 0)?;
    assert_eq!((seen.has_bad_slot(), seen.mean()), (true, Some(3.0)));
    let glsl = r#"{% property "fieldStats" %} void main() { fieldStatsRecord(0, 1.0); }"#;
    let message = kernel(glsl).with(&stats.reader()).build(&gpu).unwrap_err().to_string();
    assert!(message.contains("fieldStatsRecord"), "{message}");
    Ok(())
}

#[test]
fn two_sets_of_stats_share_a_shader() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (first, second) = (Stats::builder().build(&gpu)?, Stats::builder().name("energy").build(&gpu)?);
    let glsl = r#"{% property "fieldStats" %} {% property "energy" %}
        void main() { fieldStatsRecord(0, 2.0); energyRecord(0, fieldStatsRead(0).max + 1.0); }"#;
    let mut both = kernel(glsl).with(&first).with(&second).build(&gpu)?;
    // SAFETY: the shader touches only the stats.
    unsafe { gpu.run(&mut both, field_frame::Threads(4), 2) }?;
    assert_eq!((first.read(&mut gpu, 0)?.sum(), second.read(&mut gpu, 0)?.sum()), (8.0, 12.0));
    Ok(())
}

#[test]
fn a_smoothed_value_moves_by_less_than_its_last_bit_a_step_and_across_the_whole_range() -> Result<()> {
    const STEPS: u32 = 400;
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().channels(2).build(&gpu)?;
    let body = "fieldStatsRecord(0, step == 0 ? 300.0 : 300.4); fieldStatsRecord(1, step == 0 ? -3e38 : 3e38);
        data.a[0] = fieldStatsSmoothedMean(0, 0, 20000.0);
        data.a[1] = fieldStatsSmoothedQuantile(1, 1, 0.5, 100.0);
        if (step == 2) data.a[2] = fieldStatsSmoothedMean(2, 1, 0.5); else fieldStatsSmoothedMean(2, 1, 0.5);";
    let (mut smooth, answers) =
        (recording(&gpu, &stats, 1, body)?, gpu.buffer("answers").zero_init::<f32>(3)?);
    run(&mut gpu, smooth.bind("data", &answers)?, 1, STEPS + 2)?;
    let after = |from: f32, to: f32, half_lives: f64| {
        f64::from(to) + (f64::from(from) - f64::from(to)) * 0.5_f64.powf(half_lives)
    };
    let steps = f64::from(STEPS);
    let expected =
        [after(300.0, 300.4, steps / 20_000.0), after(-3e38, 3e38, steps / 100.0), after(-3e38, 3e38, 2.0)];
    for (answer, expected) in answers.read(&mut gpu, ..)?.into_iter().zip(expected) {
        assert!((f64::from(answer) / expected - 1.0).abs() < 2e-7, "{answer}, not {expected}");
    }
    Ok(())
}

#[test]
fn each_figure_that_fits_a_float_is_right_even_where_another_does_not_fit() -> Result<()> {
    let mut bench = crate::Bench::new(Stats::builder())?;
    let body = "FieldScalarStats s = fieldStatsRead(0);
        data.a[i] = float[](s.mean, s.variance, s.standardDeviation, s.sum, s.sumSquares, fieldStatsQuantile(0, 0.25))[i];";
    let (mut ask, answers) =
        (recording(&bench.gpu, &bench.stats, 6, body)?, bench.gpu.buffer("answers").zero_init::<f32>(6)?);
    ask.bind("data", &answers)?;
    for pair in [[-3e38, 2e38], [1e-30, 3e-30], [2e-41, 6e-41], [1e10, 1e10], [-1e-20, 5e-20_f32]] {
        let seen = bench.record(&pair.repeat(3))?;
        run(&mut bench.gpu, &mut ask, 6, 1)?;
        let [low, high] = pair.map(f64::from);
        let (mean, deviation) = ((low + high) / 2.0, (high - low) / 2.0);
        let expected =
            [mean, deviation * deviation, deviation, 6.0 * mean, 3.0 * (low * low + high * high), low];
        for (answer, expected) in
            answers.read(&mut bench.gpu, ..)?.into_iter().zip(expected.map(|it| it as f32))
        {
            assert!(
                answer.to_bits().abs_diff(expected.to_bits()) <= 4,
                "{answer:e}, not {expected:e}: {seen}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_pass_that_reads_only_now_and_then_never_sees_a_step_still_being_reduced() -> Result<()> {
    const COUNT: u32 = 200_000;
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().build(&gpu)?;
    let mut record = recording(&gpu, &stats, 256, "fieldStatsRecord(0, step + i % 3);")?;
    let mut ask = recording(
        &gpu,
        &stats,
        1,
        "data.a[step / 3] = fieldStatsQuantile(0, 0.5) + fieldStatsRead(0).mean;",
    )?;
    let answers = gpu.buffer("answers").zero_init::<f32>(10)?;
    record.bind("count", 3 * (COUNT / 3))?;
    ask.bind("count", 1_u32)?.bind("data", &answers)?;
    let mut frame = gpu.frame()?;
    for step in 0..30 {
        // SAFETY: there is an answer for every third step.
        unsafe {
            if step % 3 == 2 {
                frame.dispatch(&mut ask, field_frame::Threads(1))?;
            }
            frame.dispatch(&mut record, field_frame::Threads(COUNT))?;
        }
        frame.end_step()?;
    }
    frame.submit()?;
    assert_eq!(answers.read(&mut gpu, ..)?, (0..10).map(|third| (6 * third + 4) as f32).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_slot_out_of_range_is_reported_though_a_later_pass_is_the_first_to_record() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().build(&gpu)?;
    let mut ask = recording(&gpu, &stats, 1, "if (step < 2) fieldStatsSmoothedMean(99, 0, 1.0);")?;
    let mut record = recording(&gpu, &stats, 256, "fieldStatsRecord(0, 1.0);")?;
    // The second step needs more room.
    for (count, is_reported) in [(1_u32, true), (300_000, true), (1, false)] {
        let mut frame = gpu.frame()?;
        // SAFETY: the shaders touch only the stats.
        unsafe {
            frame.dispatch(ask.bind("count", 1_u32)?, field_frame::Threads(1))?;
            frame.dispatch(record.bind("count", count)?, field_frame::Threads(count))?;
        }
        frame.submit()?;
        let seen = stats.read(&mut gpu, 0)?;
        assert_eq!((seen.has_bad_slot(), seen.calls()), (is_reported, count.into()));
    }
    Ok(())
}
