use field_rng::{below_from_bits, normal, normal_from_bits, uniform, uniform_from_bits};

const WORDS: f64 = 4_294_967_296.0;

fn density(z: f64) -> f64 {
    (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt()
}

/// Φ(z) − ½ by its power series, which shares nothing with the code under test.
fn mass_from_zero(z: f64) -> f64 {
    let (mut term, mut sum, mut odd) = (z, z, 1.0);
    while term.abs() > sum.abs() * 1e-17 {
        odd += 2.0;
        term *= z * z / odd;
        sum += term;
    }
    sum * density(z)
}

fn relative_error(bits: u32) -> f64 {
    let z = f64::from(normal_from_bits(bits));
    let wanted = (f64::from(bits) + 0.5) / WORDS - 0.5;
    ((mass_from_zero(z) - wanted) / density(z) / z).abs()
}

/// Every word beyond about 4.3 sigma or next to the median, and a spread of the rest.
pub(crate) fn telling_words() -> impl Iterator<Item = u32> {
    let middle = 0x8000_0000 - 1024..0x8000_0000 + 1024;
    (0..40_000).flat_map(|bits| [bits, !bits]).chain(middle).chain((0..=u32::MAX).step_by(32_749))
}

#[test]
fn normals_are_the_true_quantiles_from_the_median_to_the_last_word() {
    for bits in telling_words() {
        assert!(relative_error(bits) < 5e-7, "{bits:#x} is off by {:e}", relative_error(bits));
        assert_eq!(normal_from_bits(!bits), -normal_from_bits(bits));
    }
}

#[test]
#[ignore = "takes minutes; run with --release"]
fn every_word_gives_its_true_quantile() {
    let errors = (0..=u32::MAX / 2).map(relative_error).inspect(|error| assert!(error.is_finite()));
    let worst = errors.fold(0.0, f64::max);
    println!("worst relative error: {worst:e}");
    assert!(worst < 5e-7);
}

#[test]
fn the_share_of_words_beyond_five_sigma_is_right() {
    let beyond = (0..10_000).filter(|&bits| normal_from_bits(bits) < -5.0).count();
    assert!((beyond as f64 - 2.866_515_7e-7 * WORDS).abs() < 1.0, "{beyond}");
}

#[test]
fn normals_have_the_right_moments_and_no_correlation() {
    const DRAWS: u64 = 50_000;
    let mean = |of: &dyn Fn(u64) -> f32| (0..DRAWS).map(|i| f64::from(of(i))).sum::<f64>() / DRAWS as f64;
    let four_errors = 4.0 / (DRAWS as f64).sqrt();
    let z = |i| normal(7, 0, i)[0];
    assert!(mean(&z).abs() < four_errors);
    assert!((mean(&|i| z(i).powi(2)) - 1.0).abs() < four_errors * 2_f64.sqrt());
    assert!((mean(&|i| z(i).powi(4)) - 3.0).abs() < four_errors * 96_f64.sqrt());
    for (seed, stream, lag, lane) in [(8, 0, 0, 0), (7, 1, 0, 0), (7, 0, 1, 0), (7, 0, 0, 1)] {
        assert!(mean(&|i| z(i) * normal(seed, stream, i + lag)[lane]).abs() < four_errors);
    }
}

#[test]
fn uniforms_are_even_and_never_reach_the_ends() {
    assert_eq!(uniform_from_bits(0), 2_f32.powi(-24));
    assert_eq!(uniform_from_bits(u32::MAX), 1.0 - 2_f32.powi(-24));
    let mut bins = [0.0_f64; 100];
    for value in (0..25_000).flat_map(|stream| uniform(1, stream, 0)) {
        bins[(f64::from(value) * 100.0) as usize] += 1.0;
    }
    let chi_squared: f64 = bins.iter().map(|count| (count - 1000.0).powi(2) / 1000.0).sum();
    assert!((61.0..149.0).contains(&chi_squared), "outside the middle 99.8%: {chi_squared}");
}

#[test]
fn bounded_integers_split_the_words_evenly() {
    assert_eq!([0, 0x5555_5555, 0x5555_5556, !0].map(|bits| below_from_bits(bits, 3)), [0, 0, 1, 2]);
    assert_eq!([0, 1, !0].map(|bound| below_from_bits(!0, bound)), [0, 0, !0 - 1]);
}
