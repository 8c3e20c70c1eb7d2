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
