use fastrand::Rng;
use field_core::Result;
use field_stats::Stats;

use crate::{Bench, Truth};

pub(crate) type Source = fn(&mut Rng, u32) -> f64;

fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

pub(crate) const SMOOTH: [(&str, Source); 9] = [
    ("uniform", |r, _| r.f64()),
    ("normal", |r, _| normal(r)),
    ("negative exponential", |r, _| (1.0 - r.f64()).ln()),
    ("Cauchy", |r, _| (std::f64::consts::PI * (r.f64() - 0.5)).tan()),
    ("log-normal", |r, _| (6.0 * normal(r)).exp()),
    ("two far modes", |r, _| normal(r) + if r.f64() < 0.313 { 1000.0 } else { 0.0 }),
    ("sorted", |_, i| f64::from(i).sqrt()),
    ("reversed", |_, i| -f64::from(i)),
    ("sixty decades", |r, _| 10_f64.powf(60.0 * r.f64() - 30.0) * if r.bool() { 1.0 } else { -1.0 }),
];

pub(crate) const ROUGH: [(&str, Source); 12] =
    [
        ("huge outliers", |r, i| if i % 70_001 == 5 { [3e38, -3e38][i as usize % 2] } else { normal(r) }),
        ("narrow and far", |r, _| 1e6 + normal(r)),
        ("narrow and far, with one zero", |r, i| if i == 77 { 0.0 } else { -1e6 + normal(r) }),
        ("narrow and far, with outliers", |r, i| {
            if i % 9001 == 0 { 1e30 * normal(r) } else { 1e4 + 0.01 * normal(r) }
        }),
        ("many ties", |r, _| r.u32(..137).into()),
        ("periodic", |_, i| f64::from(i % 32) * 3.3),
        ("mostly zero", |r, _| if r.f64() < 0.9 { 0.0 } else { normal(r) }),
        ("clamped", |r, _| normal(r).clamp(-0.3, 1.1)),
        ("atoms in a continuum", |r, _| {
            if r.f64() < 0.85 { f64::from(r.u32(..100)) * 0.0123 } else { r.f64() * 1.3 }
        }),
        ("tight clusters", |r, _| 1.7_f64.powi(r.i32(-60..60)) * (1.0 + 1e-5 * normal(r))),
        ("denormal", |r, _| 1e-40 * normal(r)),
        ("tiny", |r, _| 1e-30 * (5.0 + r.f64())),
    ];

pub(crate) fn values(source: Source, count: u32) -> Vec<f32> {
    let mut random = Rng::with_seed(count.into());
    (0..count).map(|i| source(&mut random, i) as f32).collect()
}

fn check_all(sources: &[(&str, Source)], bound: f64) -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    for count in [40_000, 200_003] {
        for &(name, source) in sources {
            let values = values(source, count);
            let (seen, truth) = (bench.record(&values)?, Truth::new(&values));
            truth.check_moments(&seen, name);
            truth.check_sketch(&seen, name, bound);
        }
    }
    Ok(())
}

#[test]
fn smooth_distributions_are_within_a_quarter_of_a_percent() -> Result<()> {
    check_all(&SMOOTH, 0.0025)
}

#[test]
fn any_distribution_is_within_seven_tenths_of_a_percent() -> Result<()> {
    check_all(&ROUGH, 0.007)
}

#[test]
fn ties_and_outliers_are_right_on_both_sides_of_a_million_values() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    for (count, (name, source)) in [(1_024_000, ROUGH[4]), (1 << 20, ROUGH[0]), ((1 << 20) + 1, SMOOTH[3])] {
        let values = values(source, count);
        let (seen, truth) = (bench.record(&values)?, Truth::new(&values));
        truth.check_moments(&seen, name);
        truth.check_sketch(&seen, name, 0.007);
    }
    Ok(())
}

#[test]
fn small_populations_are_exact() -> Result<()> {
    for (sketch_size, counts) in [(256, [1, 2, 255, 768]), (16, [3, 16, 47, 48])] {
        let mut bench = Bench::new(Stats::builder().sketch_size(sketch_size))?;
        for (count, (name, source)) in
            counts.into_iter().flat_map(|count| [SMOOTH[8], ROUGH[1], ROUGH[9]].map(|source| (count, source)))
        {
            let values = values(source, count);
            let (seen, truth) = (bench.record(&values)?, Truth::new(&values));
            for (index, &value) in (0..).zip(&truth.0) {
                let (value, q) = (f64::from(value), f64::from(index) / f64::from(count - 1).max(1.0));
                let neighbour = truth.0[(index as usize + 1).min(count as usize - 1)]
                    .abs()
                    .max(truth.0[(index as usize).saturating_sub(1)].abs());
                assert!(
                    (seen.quantile(q).unwrap() - value).abs() <= 1e-12 * f64::from(neighbour),
                    "{name}, {count}, {q}"
                );
                assert_eq!(seen.cdf(value), Some(truth.share(|x| x <= value)), "{name}, {count}");
            }
        }
    }
    Ok(())
}

#[test]
fn the_same_values_give_the_same_counts_and_quantiles_in_any_order() -> Result<()> {
    let mut bench = Bench::new(Stats::builder())?;
    for (name, source) in [SMOOTH[3], ROUGH[8]] {
        let mut values = values(source, 150_000);
        let mut states = Vec::new();
        for seed in 0..3 {
            Rng::with_seed(seed).shuffle(&mut values);
            let seen = bench.record(&values)?;
            let quantiles: Vec<_> = (0..=1000).map(|step| seen.quantile(f64::from(step) / 1000.0)).collect();
            states.push((seen.non_zero_count(), quantiles));
        }
        assert!(states[0] == states[1] && states[1] == states[2], "{name}");
    }
    Ok(())
}

#[test]
fn shaders_get_the_same_answers_as_rust() -> Result<()> {
    const ASKED: u32 = 1001;
    let mut bench = Bench::new(Stats::builder())?;
    let glsl = r#"layout(local_size_x = 7) in;
        layout(binding = 0) buffer Answers { vec4 a[]; } answers;
        {% property "fieldStats" %}
        void main() {
            uint i = gl_GlobalInvocationID.x;
            FieldScalarStats s = fieldStatsRead(0);
            float figures[] = float[](s.calls, s.finiteCount, s.nonZeroCount, s.min, s.max, s.mean, s.variance, s.sum);
            float q = i / 1000.0, value = fieldStatsQuantile(0, q);
            answers.a[i] = vec4(q, value, fieldStatsCdf(0, value), figures[i % 8]);
        }"#;
    let answers = bench.gpu.buffer("answers").zero_init::<[f32; 4]>(ASKED as usize)?;
    let mut ask = field_testkit::kernel(glsl).with(&bench.stats.reader()).build(&bench.gpu)?;
    ask.bind("answers", &answers)?;
    for (count, (name, source)) in
        [(50_000, SMOOTH[1]), (50_000, SMOOTH[4]), (300, SMOOTH[0]), (50_000, ROUGH[1]), (50_000, ROUGH[4])]
    {
        let values = values(source, count);
        let seen = bench.record(&values)?;
        // SAFETY: there is an answer for each thread.
        unsafe { bench.gpu.run(&mut ask, field_frame::Threads(ASKED), 1) }?;
        let answers: Vec<_> =
            answers.read(&mut bench.gpu, ..)?.into_iter().map(|answer| answer.map(f64::from)).collect();
        assert!(answers.is_sorted_by(|a, b| a[1] <= b[1]), "{name}");
        for &[q, value, share, _] in &answers {
            // Single precision may move the rank by a hair, and the value by its last bits.
            let (low, high) = (seen.quantile(q - 2e-7).unwrap(), seen.quantile(q + 2e-7).unwrap());
            let slack = 3e-7 * value.abs() + 1e-8;
            assert!(
                low - slack <= value && value <= high + slack,
                "{name}: {value} at {q}, not {low} to {high}"
            );
            assert!(
                (share - seen.cdf(value).unwrap()).abs() <= 1.01 / f64::from(count),
                "{name}: cdf {share} at {value}"
            );
        }
        let counts =
            [seen.calls(), seen.finite_count(), seen.non_zero_count()].map(|count| Some(count as f64));
        let figures = counts.into_iter().chain([
            seen.min(),
            seen.max(),
            seen.mean(),
            seen.variance(),
            Some(seen.sum()),
        ]);
        for (figure, answer) in figures.flatten().zip(&answers) {
            assert!(
                (answer[3] - figure).abs() <= 1e-5 * figure.abs(),
                "{name}: {} is not {figure}",
                answer[3]
            );
        }
    }
    Ok(())
}
