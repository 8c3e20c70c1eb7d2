//! Bounds are about five standard errors.

use crate::{correlation, covariance, function, lane, mean};

/// Seeds as alike as a simulation's: a counter in one lane, and zeros.
fn draws(text: &str, seed_lane: usize) -> Vec<[f32; 4]> {
    let f = function(text);
    (0..10_000)
        .map(|i| f(std::array::from_fn(|lane| if lane == seed_lane { i as f32 } else { 0.0 })))
        .collect()
}

#[test]
fn uniform_numbers_are_uniform_and_unrelated() {
    for seed_lane in 0..4 {
        let draws = draws("rand4", seed_lane);
        for i in 0..4 {
            let values = lane(&draws, i);
            assert!(values.iter().all(|value| (0.0..1.0).contains(value)));
            assert!((mean(&values) - 0.5).abs() < 0.015);
            assert!((covariance(&values, &values) - 1.0 / 12.0).abs() < 0.004);
            assert!(correlation(&values[1..], &values[..values.len() - 1]).abs() < 0.05);
            assert!(correlation(&values, &lane(&draws, (i + 1) % 4)).abs() < 0.05);
        }
    }
    let splats = draws("rand", 0);
    assert!(splats.iter().all(|draw| *draw == [draw[0]; 4] && (0.0..1.0).contains(&draw[0])));
    assert!((mean(&lane(&splats, 0)) - 0.5).abs() < 0.015);
}

#[test]
fn the_words_are_unrelated_for_one_seed() {
    let draws = draws("rand input rand4 input randn abs input rand-dir z vec4", 0);
    for (i, j) in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)] {
        assert!(correlation(&lane(&draws, i), &lane(&draws, j)).abs() < 0.05);
    }
}

#[test]
fn normals_have_unit_variance_and_normal_tails() {
    let draws = draws("randn", 1);
    for i in 0..4 {
        let values = lane(&draws, i);
        assert!(mean(&values).abs() < 0.05 && (covariance(&values, &values) - 1.0).abs() < 0.07);
        assert!((395..=605).contains(&values.iter().filter(|value| value.abs() > 1.96).count()));
        assert!((0..i).all(|j| correlation(&values, &lane(&draws, j)).abs() < 0.05));
    }
}

#[test]
fn directions_cover_the_sphere_evenly() {
    let draws = draws("rand-dir", 2);
    assert!(draws.iter().all(|[x, y, z, w]| (x * x + y * y + z * z - 1.0).abs() < 1e-5 && *w == 0.0));
    for axis in 0..3 {
        let values = lane(&draws, axis);
        assert!(mean(&values).abs() < 0.03 && (covariance(&values, &values) - 1.0 / 3.0).abs() < 0.015);
    }
}
