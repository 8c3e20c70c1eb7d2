use field_core::Result;
use field_frame::{Draw, Kernel, Target, Threads, Vertices};
use field_glsl::{Compiler, Source, Stage};
use field_stats::Stats;
use field_testkit::{PARTED_LANES, TestGpu, kernel, optimise};

use crate::{Truth, recording, run};

#[test]
fn any_local_size_and_any_branch_records_each_call_once() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().build(&gpu)?;
    for local_size in [1, 7, 64, 256] {
        let mut kernel =
            recording(&gpu, &stats, local_size, "if (step % 2 == 0 || i % 2 == 1) fieldStatsRecord(0u, i);")?;
        for expected in [(1000, 499_500.0), (500, 250_000.0)] {
            run(&mut gpu, &mut kernel, 1000, 1)?;
            let seen = stats.read(&mut gpu, 0)?;
            assert_eq!((seen.calls(), seen.sum()), expected, "{local_size}");
        }
    }
    Ok(())
}

#[test]
fn lanes_may_name_different_channels_and_channels_out_of_range_are_only_counted() -> Result<()> {
    const COUNT: u32 = 30_000;
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().channels(64).build(&gpu)?;
    let body = "fieldStatsRecord(int(i * 7 % 67) - 1, i); if (i % 3 == 0) fieldStatsRecordVec4(i % 2 == 0 ? 62 : -2, vec4(-1, -2, -3, -4));";
    let mut kernel = recording(&gpu, &stats, 96, body)?;
    run(&mut gpu, &mut kernel, COUNT, 2)?;
    let mut channels = vec![Vec::new(); 67];
    (0..COUNT).for_each(|i| channels[(i as usize * 7 + 66) % 67].push(i as f32));
    channels[62].extend([-1.0; 5000]);
    channels[63].extend([-2.0; 5000]);
    let strays = channels[64..].concat().len() as u64 + 5000 * 2 + 5000 * 4;
    gpu.wait()?;
    for (channel, values) in (0..64).zip(&channels) {
        let seen = stats.latest(channel).unwrap();
        Truth::new(values).check_moments(&seen, "a channel");
        assert!(Truth::new(values).rank_error(0.95, seen.quantile(0.95).unwrap()) <= 0.007);
        assert_eq!((seen.step(), seen.out_of_range_count()), (1, strays));
    }
    Ok(())
}

#[test]
fn four_channels_at_once_get_what_four_calls_would_give() -> Result<()> {
    const COUNT: u32 = 20_011;
    let mut random = fastrand::Rng::with_seed(11);
    let mut value = |lane: usize| match random.u32(..1000) {
        0 => f32::NAN,
        1 => f32::NEG_INFINITY,
        2..100 => [0.0, -0.0][lane % 2],
        _ => (random.f32() - 0.3) * [1.0, -50.0, 1e-3, 1e9][lane % 4],
    };
    let data: Vec<f32> = (0..4 * COUNT as usize).map(&mut value).collect();
    type Filter = fn(u32) -> bool;
    let cases: [(u32, &str, Filter); 4] = [
        (256, "true", |_| true),
        (3, "true", |_| true),
        (64, "i % 32 < 4 || i % 3 == 0", |i| i % 32 < 4 || i % 3 == 0),
        (100, "i % 5 != 1", |i| i % 5 != 1),
    ];
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().channels(6).build(&gpu)?;
    for (local_size, condition, records) in cases {
        let body = format!(
            "vec4 four = vec4(data.a[4 * i], data.a[4 * i + 1], data.a[4 * i + 2], data.a[4 * i + 3]);
            if ({condition}) fieldStatsRecordVec4(i / 1000 % 4, four);"
        );
        let mut kernel = recording(&gpu, &stats, local_size, &body)?;
        kernel.bind("data", gpu.buffer("data").hosted(&data)?)?;
        run(&mut gpu, &mut kernel, COUNT, 2)?;
        let mut channels = vec![Vec::new(); 7];
        for (i, four) in (0..).zip(data.chunks(4)).filter(|&(i, _)| records(i)) {
            channels[i as usize / 1000 % 4..].iter_mut().zip(four).for_each(|(to, &value)| to.push(value));
        }
        for (channel, values) in (0..6).zip(&channels) {
            let (seen, name) = (stats.read(&mut gpu, channel)?, format!("{local_size}, {channel}"));
            let finite: Vec<_> = values.iter().copied().filter(|value| value.is_finite()).collect();
            let truth = Truth::new(&finite);
            truth.check_moments(&seen, &name);
            truth.check_sketch(&seen, &name, 0.007);
            let counts = [seen.calls(), seen.out_of_range_count()];
            assert_eq!(counts, [values.len() as u64, channels[6].len() as u64], "{name}");
        }
    }
    Ok(())
}

#[test]
fn sixteen_million_values_fit_by_default_and_a_small_scene_stays_small() -> Result<()> {
    const COUNT: u32 = 1 << 24;
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().build(&gpu)?;
    let mut once = recording(&gpu, &stats, 256, "fieldStatsRecord(0, i);")?;
    run(&mut gpu, &mut once, 40_000, 1)?;
    assert!(gpu.memory().usage().bytes < 8 << 20, "{:?}", gpu.memory().usage());

    let mut counted = recording(&gpu, &stats, 256, "for (uint k = 0; k < 4; k++) fieldStatsRecord(0, k);")?;
    run(&mut gpu, &mut counted, 40_000, 1)?;
    assert_eq!(stats.read(&mut gpu, 0)?.sum(), 240_000.0);
    assert!(gpu.memory().usage().bytes < 8 << 20, "{:?}", gpu.memory().usage());

    // The bound is a push constant, so the calls cannot be counted beforehand.
    let mut looping = recording(
        &gpu,
        &stats,
        256,
        "for (uint k = 0; k < count / 256; k++) fieldStatsRecord(0, i * 256 + k);",
    )?;
    for (kernel, threads) in [(&mut looping, COUNT / 256), (&mut once, COUNT)] {
        run(&mut gpu, kernel, threads, 1)?;
        let seen = stats.read(&mut gpu, 0)?;
        let count = f64::from(COUNT);
        assert_eq!(
            (seen.finite_count(), seen.kept_count(), seen.sum()),
            (COUNT.into(), COUNT.into(), count * (count - 1.0) / 2.0)
        );
        assert!([0.001, 0.3, 0.999].iter().all(|q| (seen.quantile(*q).unwrap() / count - q).abs() < 0.0005));
        assert!(gpu.memory().usage().bytes < 8 * u64::from(COUNT));
    }
    Ok(())
}

#[test]
fn the_room_grows_in_the_middle_of_a_step_and_then_stays() -> Result<()> {
    const COUNT: u32 = 700_000;
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().channels(3).build(&gpu)?;
    let mut kernels = Vec::new();
    for channel in 0..3 {
        kernels.push(recording(&gpu, &stats, 128, &format!("fieldStatsRecord({channel}, i + {channel});"))?);
        kernels[channel].bind("count", COUNT)?;
    }
    let mut made = Vec::new();
    for _ in 0..2 {
        let mut frame = gpu.frame()?;
        // SAFETY: the shaders touch only the stats.
        kernels.iter_mut().try_for_each(|kernel| unsafe { frame.dispatch(kernel, Threads(COUNT)) })?;
        frame.submit()?;
        for channel in 0..3 {
            let seen = stats.read(&mut gpu, channel)?;
            let mean = f64::from(COUNT - 1) / 2.0 + f64::from(channel);
            assert_eq!((seen.kept_count(), seen.mean()), (COUNT.into(), Some(mean)));
            assert!((seen.quantile(0.5).unwrap() / mean - 1.0).abs() < 0.001);
        }
        made.push(gpu.memory().usage().allocations_made);
    }
    assert_eq!(made[0], made[1]);
    Ok(())
}

#[test]
fn lanes_that_never_meet_again_keep_the_moments_exact_and_the_quantiles_honest() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().build(&gpu)?;
    let glsl = r#"{% property "fieldStats" %}
        layout(local_size_x = 100) in;
        void main() { for (uint k = 0; k < 2; k++) fieldStatsRecord(0, 2 * gl_GlobalInvocationID.x + k); }"#;
    let mut parted = kernel(&format!("{PARTED_LANES}{glsl}")).with(&stats).build(&gpu)?;
    // SAFETY: the shader touches only the stats.
    unsafe { gpu.run(&mut parted, Threads(100_000), 1) }?;
    let (seen, truth) =
        (stats.read(&mut gpu, 0)?, Truth::new(&(0..200_000).map(|i| i as f32).collect::<Vec<_>>()));
    truth.check_moments(&seen, "parted");
    assert_eq!(seen.mean(), Some(99_999.5));
    assert!(truth.rank_error(0.5, seen.quantile(0.5).unwrap()) <= seen.draw_error() + 0.0025, "{seen}");
    Ok(())
}

#[test]
fn draws_record_and_read_and_a_redraw_changes_nothing() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().channels(2).build(&gpu)?;
    let mut kernel = recording(&gpu, &stats, 64, "fieldStatsRecord(0, 10 * (step + 1));")?;
    kernel.bind("count", 5_u32)?;
    let vertex = r#"#version 450
        {% property "fieldStats" %}
        layout(location = 0) flat out float median;
        void main() {
            median = fieldStatsQuantile(0, 0.5);
            gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);
        }"#;
    let fragment = r#"#version 450
        {% property "fieldStats" %}
        layout(location = 0) flat in float median;
        layout(location = 0) out vec4 colour;
        void main() {
            fieldStatsRecord(1, dFdx(gl_FragCoord.x));
            colour = vec4(median, fieldStatsRead(1).sum, 0, 255) / 255;
        }"#;
    let mut draw =
        Draw::glsl(Source::text("v", vertex), Source::text("f", fragment)).with(&stats).build(&gpu)?;
    let mut target = Target::new(&gpu, [5, 3])?;
    for (is_step, pixel) in [(true, [0, 0]), (false, [10, 15]), (true, [10, 15]), (false, [20, 15])] {
        let mut frame = gpu.frame()?;
        // SAFETY: the shaders touch only the stats.
        unsafe {
            if is_step {
                frame.dispatch(&mut kernel, Threads(5))?;
            }
            frame.draw(&mut draw, &mut target, Vertices(3))?;
        }
        frame.submit()?;
        assert_eq!(target.read(&mut gpu)?.pixels()[7][..2], pixel);
        assert_eq!((stats.read(&mut gpu, 0)?.calls(), stats.read(&mut gpu, 1)?.sum()), (5, 15.0));
    }
    Ok(())
}

#[test]
fn a_draws_fragments_are_all_kept_however_many_fall_on_a_pixel() -> Result<()> {
    const LAYERS: u32 = 100;
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().keep(64 * 64 * LAYERS).build(&gpu)?;
    let vertex = "#version 450
        layout(location = 0) flat out float layer;
        void main() {
            layer = gl_InstanceIndex;
            gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);
        }";
    let fragment = r#"#version 450
        {% property "fieldStats" %}
        layout(location = 0) flat in float layer;
        void main() { fieldStatsRecord(0, layer); }"#;
    let mut draw =
        Draw::glsl(Source::text("v", vertex), Source::text("f", fragment)).with(&stats).build(&gpu)?;
    let mut target = Target::new(&gpu, [64, 64])?;
    let mut frame = gpu.frame()?;
    // SAFETY: the shaders touch only the stats.
    unsafe { frame.draw(&mut draw, &mut target, Vertices(3).instances(LAYERS)) }?;
    frame.submit()?;
    let seen = stats.read(&mut gpu, 0)?;
    assert_eq!((seen.kept_count(), seen.mean(), seen.quantile(0.255)), (409_600, Some(49.5), Some(25.0)));

    // On a single pixel and with a single value, nothing tells them apart.
    let same = Source::text("f", fragment.replace("(0, layer)", "(0, 3.0)"));
    let mut draw = Draw::glsl(Source::text("v", vertex), same).with(&stats).build(&gpu)?;
    let (mut pixel, mut frame) = (Target::new(&gpu, [1, 1])?, gpu.frame()?);
    // SAFETY: as above.
    unsafe { frame.draw(&mut draw, &mut pixel, Vertices(3).instances(50_000)) }?;
    frame.submit()?;
    assert_eq!(stats.read(&mut gpu, 0)?.kept_count(), 50_000);
    Ok(())
}

#[test]
fn a_shader_whose_calls_an_optimiser_inlined_still_records() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().build(&gpu)?;
    let glsl = r#"#version 450
        layout(local_size_x = 50) in;
        {% property "fieldStats" %}
        void main() { fieldStatsRecord(0, gl_GlobalInvocationID.x); }"#;
    let compiler = Compiler::new().property("fieldStats", Stats::glsl_for("fieldStats", 0)?);
    let compiled = compiler.compile(&Source::text("record.comp", glsl), Stage::Compute).unwrap();
    let words = optimise(compiled.words(), &["-O"]);
    assert!(!String::from_utf8_lossy(bytemuck::cast_slice(&words)).contains("fieldStats_value"));

    // SAFETY: spirv-opt keeps a module valid, and this one touches only the stats.
    unsafe { gpu.run(&mut Kernel::spirv("inlined", &words).with(&stats).build(&gpu)?, Threads(1000), 2) }?;
    let seen = stats.read(&mut gpu, 0)?;
    assert_eq!((seen.step(), seen.calls(), seen.sum()), (1, 1000, 499_500.0));
    Ok(())
}
