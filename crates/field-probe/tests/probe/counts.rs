use field_core::Result;
use field_frame::{Groups, Threads};
use field_probe::Probe;
use field_testkit::{TestGpu, kernel};

use crate::{once, probed, sorted_sample, step};

#[test]
fn nans_and_infs_are_counted_apart_and_stay_out_of_the_rest() -> Result<()> {
    let mut gpu = TestGpu::new();
    let bits = "uint[](0x7fc00000u, 0xffc00001u, 0x7f800000u, 0xff800000u, 0x3f800000u)";
    let seen = once(&mut gpu, 5, &format!("fieldProbe(uintBitsToFloat({bits}[i]));"))?;
    assert_eq!(
        (seen.nan_count(), seen.inf_count(), seen.finite_count(), seen.accepted_count()),
        (2, 2, 1, 5)
    );
    assert_eq!((seen.exact_min(), seen.exact_max(), sorted_sample(&seen)), (&[1.0][..], &[1.0][..], vec![1]));
    assert!(seen.any_nan() && seen.any_inf() && seen.to_string().contains("2 NaN"), "{seen}");

    let seen = once(
        &mut gpu,
        4,
        "fieldProbe(vec3[](vec3(9, INF, NAN), vec3(-9, -INF, 0), vec3(0), vec3(0, 2, -3))[i]);",
    )?;
    assert_eq!(
        (seen.nan_count(), seen.inf_count(), seen.finite_count(), seen.non_zero_count()),
        (1, 1, 2, 1)
    );
    assert_eq!((seen.exact_min(), seen.exact_max()), (&[0.0, 0.0, -3.0][..], &[0.0, 2.0, 0.0][..]));
    Ok(())
}

#[test]
fn neighbours_that_add_to_different_counters_are_each_counted_once() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().samples(4096).ordinal_range(3..2990).build(&gpu)?;
    // The first call settles the type, and the second has another.
    let body = "fieldProbe(float[](i, 0.0, NAN, i, INF, -0.0, 0.0)[i % 7]); if (i % 5 == 0) fieldProbe(i);";
    let mut kernel = probed(&gpu, &probe, 100, body)?;
    let seen = step(&mut gpu, &probe, &mut kernel, Threads(3000))?;
    let callers = |places: &'static [u32]| (3..2990).filter(move |i| places.contains(&(i % 7)));
    let count = |places| callers(places).count() as u64;
    assert_eq!(
        [seen.non_zero_count(), seen.finite_count(), seen.nan_count(), seen.inf_count()],
        [count(&[0, 3]), count(&[0, 1, 3, 5, 6]), count(&[2]), count(&[4])]
    );
    assert_eq!((seen.type_mismatch_count(), seen.invocation_count()), (597, 3600));
    assert_eq!(seen.first_non_finite().map(|first| first.invocation), Some(4));
    let sample: Vec<u32> = callers(&[1, 5, 6]).map(|_| 0).chain(callers(&[0, 3])).collect();
    assert_eq!(sorted_sample(&seen), sample);
    Ok(())
}

#[test]
fn extremes_are_exact_for_negatives_and_integers() -> Result<()> {
    let mut gpu = TestGpu::new();
    for (threads, value, min, max, non_zero) in [
        (3, "uintBitsToFloat(uint[](0x80000000u, 0xbf800000u, 0x40000000u)[i])", -1.0, 2.0, 2),
        (19, "-1.0 - i", -19.0, -1.0, 19),
        (2, "i == 0 ? 16777217u : 4294967295u", 16_777_217.0, 4_294_967_295.0, 2),
        (3, "int[](-2147483647 - 1, 0, 2147483647)[i]", -2_147_483_648.0, 2_147_483_647.0, 2),
        (1, "0u", 0.0, 0.0, 0),
    ] {
        let seen = once(&mut gpu, threads, &format!("fieldProbe({value});"))?;
        assert_eq!(
            (seen.exact_min(), seen.exact_max(), seen.non_zero_count()),
            (&[min][..], &[max][..], non_zero),
            "{value}"
        );
    }
    Ok(())
}

#[test]
fn extremes_and_the_first_nan_are_exact_from_a_loop() -> Result<()> {
    let body = "for (uint k = 0; k < 64; k++) {
        float x = (i * 7919 + 13) % 10007 + 0.5 * k;
        fieldProbe(vec3(x, -x, i % 1000 == 777 && k == 40 ? NAN : k));
    }";
    let seen = once(&mut TestGpu::new(), 10_007, body)?;
    assert_eq!(seen.exact_min(), [0.0, -10_037.5, 0.0]);
    assert_eq!(seen.exact_max(), [10_037.5, 0.0, 63.0]);
    assert_eq!((seen.nan_count(), seen.first_non_finite().map(|first| first.invocation)), (10, Some(777)));
    Ok(())
}

#[test]
fn every_type_keeps_its_components() -> Result<()> {
    let mut gpu = TestGpu::new();
    for (prefix, sign) in [("", -1.0), ("i", -1.0), ("u", 1.0)] {
        for lanes in 2..=4 {
            let seen =
                once(&mut gpu, 1, &format!("fieldProbe({prefix}vec{lanes}({sign} * vec4(1, 2, 3, 4)));"))?;
            let expected = &[sign, 2.0 * sign, 3.0 * sign, 4.0 * sign][..lanes];
            assert_eq!(
                (seen.exact_min(), seen.exact_max(), seen.samples().next()),
                (expected, expected, Some(expected))
            );
            assert_eq!(seen.vector_summary().len(), lanes);
        }
    }
    Ok(())
}

#[test]
fn any_local_size_and_any_branch_counts_each_call_once() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().build(&gpu)?;
    for local_size in [1, 7, 64, 256] {
        let mut kernel = probed(
            &gpu,
            &probe,
            local_size,
            "if (i >= 1000) return; if (step % 2 == 0 || i % 2 == 1) fieldProbe(i);",
        )?;
        for (count, sum) in [(1000, 499_500), (500, 250_000)] {
            let seen = step(&mut gpu, &probe, &mut kernel, Threads(1000))?;
            assert_eq!(
                (seen.invocation_count(), sorted_sample(&seen).iter().sum::<u32>()),
                (count, sum),
                "{local_size}"
            );
        }
    }
    Ok(())
}

#[test]
fn loops_and_several_dispatches_make_one_step() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().samples(4096).build(&gpu)?;
    let mut kernel = probed(&gpu, &probe, 50, "for (uint k = 0; k < i % 7; k++) fieldProbe(i * 10 + k);")?;
    let mut frame = gpu.frame()?;
    for _ in 0..3 {
        // SAFETY: the shader touches only the probe.
        unsafe { frame.dispatch(&mut kernel, Threads(200)) }?;
    }
    frame.submit()?;
    let expected: Vec<u32> = (0..200).flat_map(|i| (0..i % 7).flat_map(move |k| [i * 10 + k; 3])).collect();
    assert_eq!(sorted_sample(&probe.read(&mut gpu)?), expected);
    Ok(())
}

#[test]
fn the_first_type_wins_for_one_step() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().build(&gpu)?;
    let mut kernel = probed(
        &gpu,
        &probe,
        64,
        "if (step == 0) fieldProbe(1.0); fieldProbe(vec3(2)); fieldProbe(ivec3(3));",
    )?;
    for (dimensions, mismatches) in [(1, 12_800), (3, 6400)] {
        let seen = step(&mut gpu, &probe, &mut kernel, Threads(6400))?;
        assert_eq!(
            (seen.dimensions(), seen.accepted_count(), seen.type_mismatch_count()),
            (dimensions, 6400, mismatches)
        );
        assert_eq!(seen.invocation_count(), 6400 + mismatches);
    }
    Ok(())
}

#[test]
fn named_probes_share_a_shader_and_ordinals_are_linear() -> Result<()> {
    let mut gpu = TestGpu::new();
    let all = Probe::builder().build(&gpu)?;
    let some = Probe::builder().name("probeDensity").ordinal_range(70..200).build(&gpu)?;
    let glsl = r#"{% property "probeDensity" %}
        layout(local_size_x = 4, local_size_y = 2, local_size_z = 2) in;
        {% property "fieldProbe" %}
        void main() { uvec3 p = gl_GlobalInvocationID; fieldProbe(p); probeDensity(p.x + 12 * p.y + 48 * p.z); }"#;
    let mut kernel = kernel(glsl).with(&all).with(&some).build(&gpu)?;
    let seen = step(&mut gpu, &some, &mut kernel, Groups([3, 2, 3]))?;
    assert_eq!((seen.invocation_count(), sorted_sample(&seen)), (288, (70..200).collect()));
    assert_eq!(all.read(&mut gpu)?.exact_max(), [11.0, 3.0, 5.0]);
    Ok(())
}

#[test]
fn the_first_nan_is_remembered_until_it_is_cleared() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().build(&gpu)?;
    probe.set_max_read_hz(Some(1e-9))?;
    let body = "fieldProbe(step == 17 && (i == 31337 || i == 90000) ? NAN : (step == 40 || step == 102) && i == 5 ? INF : 1.0);";
    let mut kernel = probed(&gpu, &probe, 100, body)?;
    // SAFETY: the shader touches only the probe.
    unsafe { gpu.run(&mut kernel, Threads(100_000), 100) }?;
    for (expected, then_clear) in [(Some((17, 31_337)), true), (None, false), (Some((102, 5)), false)] {
        let seen = step(&mut gpu, &probe, &mut kernel, Threads(100_000))?;
        assert_eq!(
            seen.first_non_finite().map(|first| (first.step, first.invocation)),
            expected,
            "step {}",
            seen.step()
        );
        if then_clear {
            probe.clear_first_non_finite();
        }
    }
    assert_eq!(probe.latest().map(|seen| seen.step()), Some(0), "no later step was read back");
    Ok(())
}

#[test]
fn a_nan_cleared_between_two_steps_of_one_frame_stays_cleared() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().build(&gpu)?;
    let mut kernel = probed(&gpu, &probe, 64, "fieldProbe(step != 1 && i == 7 + step ? NAN : 1.0);")?;
    let mut frame = gpu.frame()?;
    for step in 0..3 {
        // SAFETY: the shader touches only the probe.
        unsafe { frame.dispatch(&mut kernel, Threads(64)) }?;
        frame.end_step()?;
        if step == 0 {
            probe.clear_first_non_finite();
        }
    }
    frame.submit()?;
    let first = probe.read(&mut gpu)?.first_non_finite();
    assert_eq!(first.map(|first| (first.step, first.invocation)), Some((2, 9)));
    Ok(())
}

#[test]
fn a_probe_never_changes_what_the_shader_computes() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().build(&gpu)?;
    let mut results = Vec::new();
    for call in ["", "fieldProbe(x); if (x > 0.5) fieldProbe(vec2(x));"] {
        let glsl = format!(
            r#"layout(local_size_x = 64) in;
            layout(binding = 0) buffer Out {{ float a[]; }} values;
            {{% property "fieldProbe" %}}
            void main() {{
                // Without `precise`, a driver may fuse operations differently once a value has one more use.
                precise float x = (gl_GlobalInvocationID.x + 1) / 7000.0;
                for (int k = 0; k < 30; k++) {{ x = 3.9 * x * (1 - x); {call} }}
                values.a[gl_GlobalInvocationID.x] = x;
            }}"#
        );
        let values = gpu.buffer("values").zero_init::<u32>(6400)?;
        let mut chaos = kernel(&glsl).with(&probe).build(&gpu)?;
        chaos.bind("values", &values)?;
        step(&mut gpu, &probe, &mut chaos, Threads(6400))?;
        results.push(values.read(&mut gpu, ..)?);
    }
    assert!(results[0] == results[1] && results[0][100] != 0);
    Ok(())
}
