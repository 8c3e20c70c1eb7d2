//! The sample is random, so these bounds are set where a fair draw fails less than once in a billion runs.

use field_core::Result;
use field_frame::Threads;
use field_probe::Probe;
use field_testkit::{PARTED_LANES, TestGpu, kernel};

use crate::{once, probed, sorted_sample, step};

/// Checks that `values` are `len` distinct numbers, spread evenly over `0..population`.
fn assert_fair(values: &[u32], len: usize, population: u32) {
    assert_eq!(values.len(), len);
    assert!(
        values.is_sorted_by(|a, b| a < b) && values[len - 1] < population,
        "a call was sampled twice, or never made"
    );
    let gap = |(rank, &value): (usize, &u32)| {
        (rank as f64 / len as f64 - f64::from(value) / f64::from(population)).abs()
    };
    let distance = values.iter().enumerate().map(gap).fold(0.0, f64::max);
    assert!(distance < 3.4 / (len as f64).sqrt(), "Kolmogorov distance {distance} over {population}");
}

#[test]
fn a_million_vectors_are_sampled_whole_and_evenly_on_the_first_step() -> Result<()> {
    let seen = once(&mut TestGpu::new(), 1_000_000, "fieldProbe(vec4(i));")?;
    assert!(seen.samples().all(|sample| sample == [sample[0]; 4]), "a sample mixes two calls");
    assert_fair(&sorted_sample(&seen), 4096, 1_000_000);
    assert!((seen.vector_summary()[0].mean - 500_000.0).abs() < 20_000.0);
    Ok(())
}

#[test]
fn the_sample_is_full_and_fair_however_the_population_jumps() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().samples(1000).build(&gpu)?;
    let populations = [2_000_000, 200, 1_000_000, 999, 1000, 1001, 1, 2100, 50_000];
    let list = populations.map(|population| format!("{population}u")).join(",");
    // With 200, one invocation in ten thousand calls.
    let body = format!(
        "uint n = uint[]({list})[step], every = 2000000 / n; if (i % every == 0 && i / every < n) fieldProbe(i / every);"
    );
    let mut kernel = probed(&gpu, &probe, 250, &body)?;
    for population in populations {
        let seen = step(&mut gpu, &probe, &mut kernel, Threads(2_000_000))?;
        assert_eq!(seen.finite_count(), u64::from(population));
        assert_fair(&sorted_sample(&seen), population.min(1000) as usize, population);
    }
    Ok(())
}

#[test]
fn the_sample_is_full_and_fair_whichever_level_fills_it() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().samples(1000).build(&gpu)?;
    // Each step doubles the calls, and so moves up a level. The lowest five have cells of another kind.
    let mut kernel = probed(&gpu, &probe, 250, "fieldProbe(i);")?;
    for population in (0..8).map(|level| 1750 << level) {
        let seen = step(&mut gpu, &probe, &mut kernel, Threads(population))?;
        assert_fair(&sorted_sample(&seen), 1000, population);
    }
    Ok(())
}

#[test]
fn zeros_get_their_share_of_the_sample() -> Result<()> {
    let seen = once(&mut TestGpu::new(), 400_000, "fieldProbe(i % 4 == 0 ? i + 1 : 0);")?;
    let sample = sorted_sample(&seen);
    let zeros = sample.partition_point(|&value| value == 0);
    // The standard deviation is 28.
    assert!(sample.len() == 4096 && zeros.abs_diff(3072) < 180, "{zeros} zeros in {}", sample.len());
    assert_fair(&sample[zeros..], 4096 - zeros, 400_000);
    Ok(())
}

#[test]
fn lanes_that_never_meet_their_leader_again_are_counted_and_sampled() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().samples(4096).build(&gpu)?;
    let glsl = r#"{% property "fieldProbe" %}
        layout(local_size_x = 100) in;
        void main() { fieldProbe(gl_GlobalInvocationID.x); }"#;
    let mut parted = kernel(&format!("{PARTED_LANES}{glsl}")).with(&probe).build(&gpu)?;
    let seen = step(&mut gpu, &probe, &mut parted, Threads(100_000))?;
    assert_eq!((seen.invocation_count(), seen.non_zero_count()), (100_000, 99_999));
    assert_eq!((seen.finite_count(), seen.exact_max()), (100_000, &[99_999.0][..]));
    assert_fair(&sorted_sample(&seen), 4096, 100_000);
    Ok(())
}

#[test]
fn a_few_invocations_that_call_many_times_are_sampled_fairly() -> Result<()> {
    let seen = once(&mut TestGpu::new(), 20, "for (uint k = 0; k < 5000; k++) fieldProbe(k * 20 + i);")?;
    assert_fair(&sorted_sample(&seen), 4096, 100_000);
    Ok(())
}

#[test]
fn over_many_steps_each_call_and_each_pair_of_neighbours_is_equally_likely() -> Result<()> {
    const STEPS: usize = 400;
    let mut gpu = TestGpu::new();
    for (population, samples) in [(12, 3), (640, 100), (20_000, 200)] {
        let probe = Probe::builder().samples(samples).build(&gpu)?;
        let mut kernel = probed(&gpu, &probe, 32, &format!("if (i < {population}) fieldProbe(i);"))?;
        let (mut hits, mut neighbours) = (vec![0.0; population as usize], 0.0);
        for _ in 0..STEPS {
            let sample = sorted_sample(&step(&mut gpu, &probe, &mut kernel, Threads(population))?);
            assert_eq!(sample.len(), samples as usize);
            sample.iter().for_each(|&value| hits[value as usize] += 1.0);
            neighbours += sample.windows(2).filter(|pair| pair[1] == pair[0] + 1).count() as f64;
        }
        let (n, k, steps) = (f64::from(population), f64::from(samples), STEPS as f64);
        let (mean, variance) = (steps * k / n, steps * k / n * (1.0 - k / n));
        let chi_square: f64 = hits.iter().map(|hits| (hits - mean) * (hits - mean) / variance).sum();
        assert!((chi_square - n).abs() < 6.5 * (2.0 * n).sqrt() + 30.0, "chi-square {chi_square} for {n}");
        let expected = steps * k * (k - 1.0) / n;
        assert!(
            (neighbours - expected).abs() < 6.5 * expected.sqrt(),
            "{neighbours} neighbours, not {expected}"
        );
    }
    Ok(())
}

#[test]
fn derived_figures_come_from_the_sample_and_an_outlier_leaves_the_histogram_alone() -> Result<()> {
    let seen = once(&mut TestGpu::new(), 1001, "fieldProbe(i == 1000 ? 1e9 : float(i));")?;
    assert_eq!(
        (seen.percentile(0.5), seen.percentile(0.0), seen.percentile(f64::NAN)),
        (Some(500.0), Some(0.0), None)
    );
    assert_eq!(seen.scalar_summary().map(|summary| (summary.max, summary.p95)), Some((1e9, 950.0)));
    let histogram = seen.histogram();
    assert!(histogram.above() >= 1 && histogram.bins().iter().all(|&count| count < 200), "{histogram:?}");
    assert_eq!(seen.percentile(95.0), None, "a percentage must not pass for the maximum");
    #[cfg(feature = "serde")]
    assert_eq!(
        serde_json::from_str::<field_probe::ProbeSnapshot>(&serde_json::to_string(&seen).unwrap()).unwrap(),
        seen
    );
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_snapshot_that_an_earlier_release_serialised_still_reads() -> Result<()> {
    let stored = r#"{ "name": "fieldProbe", "step": 0, "dimensions": 1, "invocation_count": 2, "accepted_count": 2,
        "finite_count": 1, "nan_count": 1, "inf_count": 0, "non_zero_count": 1, "type_mismatch_count": 0,
        "exact_min": [3], "exact_max": [3], "samples": [[3, 0, 0, 0]],
        "first_non_finite": { "step": 0, "invocation": 1 } }"#;
    let seen = once(&mut TestGpu::new(), 2, "fieldProbe(i == 0 ? 3.0 : NAN);")?;
    assert_eq!(serde_json::from_str::<field_probe::ProbeSnapshot>(stored).unwrap(), seen);
    Ok(())
}
