use field_core::Result;
use field_frame::{Gpu, Threads};
use field_pingpong::SwapPair;
use field_stats::Stats;
use field_testkit::{TestGpu, kernel};

use crate::add_one;

#[test]
fn each_iteration_reads_the_last_and_knows_its_numbers() -> Result<()> {
    let mut gpu = TestGpu::new();
    let state = SwapPair::try_from_fn(|| gpu.buffer("state").hosted(&[1_u32]))?;
    let sum = gpu.buffer("sum").hosted(&[99_u32])?;
    let glsl = "layout(buffer_reference) buffer Cell { uint value; };
        layout(push_constant) uniform Push { Cell next, last, sum; uint added; } pc;
        void main() { pc.next.value = 3u * pc.last.value + pc.added; pc.sum.value += 1u; }";
    let mut mix = kernel(glsl).build(&gpu)?;
    mix.bind_with("next", state.current())?.bind_with("last", state.previous())?.bind("sum", &sum)?;
    mix.bind_with_run("added", |run| run.iteration + 10 * run.serial as u32 + 1000 * run.step as u32)?;

    let (mut expected, mut serial) = (1_u32, 0);
    for (step, count) in (0..).zip([3, 9, 0, 9, 2, 9, 1]) {
        let mut frame = gpu.frame()?;
        frame.zero(&sum)?;
        frame.every(2, |frame| {
            frame.repeat(2, |frame| {
                let outer = frame.iteration();
                frame.repeat(count, |frame| {
                    state.swap();
                    // SAFETY: the shader touches one number of each buffer.
                    unsafe { frame.dispatch(&mut mix, Threads(1)) }
                })?;
                assert_eq!(frame.iteration(), outer);
                Ok(())
            })
        })?;
        frame.end_step()?;
        frame.submit()?;

        let count = if step % 2 == 0 { count } else { 0 };
        for iteration in (0..count).chain(0..count) {
            expected = expected.wrapping_mul(3).wrapping_add(iteration + 10 * serial + 1000 * step);
            serial += 1;
        }
        assert_eq!(
            (state.newest().read(&mut gpu, ..)?, sum.read(&mut gpu, ..)?),
            (vec![expected], vec![2 * count])
        );
    }
    assert_eq!((mix.serial(), gpu.steps()), (serial.into(), 7));
    Ok(())
}

#[test]
fn a_long_repeat_is_many_submissions_and_one_step() -> Result<()> {
    const COUNT: u32 = 20_001;
    for frames_in_flight in [1, 2] {
        let mut gpu = TestGpu::with(Gpu::builder().frames_in_flight(frames_in_flight));
        let (stats, state) = (
            Stats::builder().build(&gpu)?,
            SwapPair::try_from_fn(|| gpu.buffer("state").zero_init::<u32>(1))?,
        );
        let mut add = add_one(&gpu)?;
        add.bind_with("next", state.current())?
            .bind_with("previous", state.previous())?
            .bind("count", 1_u32)?;
        let glsl = r#"{% property "fieldStats" %} void main() { fieldStatsRecord(0, 1.0); }"#;
        let mut record = kernel(glsl).with(&stats).build(&gpu)?;

        let (mut frame, mut ticks) = (gpu.frame()?, Vec::new());
        frame.end_step()?;
        frame.repeat(COUNT, |frame| {
            ticks.push(frame.recorder().tick());
            state.swap();
            // SAFETY: the shaders stop at `count`, or touch only the stats.
            unsafe {
                frame.dispatch(&mut add, Threads(1))?;
                if frame.iteration() % 1000 == 0 { frame.dispatch(&mut record, Threads(1)) } else { Ok(()) }
            }
        })?;
        frame.submit()?;

        let runs: Vec<_> = ticks.chunk_by(|a, b| a == b).map(<[u64]>::len).collect();
        assert!(
            runs[0] == 1 && runs.iter().all(|&run| run <= 16_384),
            "nothing is known of a new pass: {runs:?}"
        );
        let seen = stats.read(&mut gpu, 0)?;
        assert_eq!((state.newest().read(&mut gpu, ..)?[0], seen.step(), seen.finite_count()), (COUNT, 1, 21));
        let timing = gpu.take_timing()?;
        assert_eq!((gpu.steps(), timing.steps, timing.frames), (2, 2, 1));
    }
    Ok(())
}
