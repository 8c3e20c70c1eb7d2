//! Statistical bounds are about five standard errors.

use std::array::from_fn;

use crate::{correlation, covariance, function, lane, mean, points};

fn samples(text: &str, count: usize) -> Vec<f32> {
    points(count, 200.0).map(function(text)).map(|value| value[0]).collect()
}

fn moved(mut point: [f32; 4], axis: usize, by: f32) -> [f32; 4] {
    point[axis] += by;
    point
}

/// At whole coordinates, noise is the hash itself.
#[test]
fn every_plane_of_the_lattice_is_white_noise() {
    const SIDE: usize = 80;
    for (word, axes) in [("noise", 2), ("noise3", 3), ("noise4", 4)] {
        let f = function(word);
        for (across, up) in (0..axes).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let at = |i: usize| {
                moved(moved([0.0; 4], across, (i % SIDE) as f32 - 40.0), up, (i / SIDE) as f32 - 40.0)
            };
            let plane: Vec<f32> = (0..SIDE * SIDE).map(|i| f(at(i))[0]).collect();
            let name = format!("{word}, axes {across} and {up}");
            assert!((mean(&plane) - 0.5).abs() < 0.018, "{name}");
            assert!((covariance(&plane, &plane) - 1.0 / 12.0).abs() < 0.0047, "{name}");
            for lag in [1, 2, 3, 4, 16, SIDE - 1, SIDE, SIDE + 1, SIDE + 2, 2 * SIDE, 2 * SIDE + 1, 16 * SIDE]
            {
                assert!(
                    correlation(&plane[lag..], &plane[..plane.len() - lag]).abs() < 0.065,
                    "{name}, {lag}"
                );
            }
            // Stripes would move the means of whole rows or columns, and a mirror would show as correlation.
            let transposed: Vec<f32> = (0..SIDE * SIDE).map(|i| plane[i % SIDE * SIDE + i / SIDE]).collect();
            assert!(
                plane.chunks(SIDE).chain(transposed.chunks(SIDE)).all(|row| (mean(row) - 0.5).abs() < 0.16)
            );
            assert!(correlation(&plane, &transposed).abs() < 0.1, "{name}");
        }
    }
}

#[test]
fn noise_fades_between_corners_by_the_cubic() {
    for (word, axes) in [("noise", 2), ("noise3", 3), ("noise4", 4)] {
        let f = function(word);
        for (point, axis) in points(200, 3.0).zip((0..axes).cycle()) {
            let mut start = if axes == 2 { [point[0], point[1], 0.0, 0.0] } else { point };
            start[axis] = start[axis].floor();
            let at = |t| f(moved(start, axis, t))[0];
            assert!((at(0.25) - (at(0.0) + (at(1.0) - at(0.0)) * 0.15625)).abs() < 1e-6, "{word}");
            assert!((at(0.999) - at(1.0)).abs() < 1e-5, "{word} jumps at a cell's edge");
        }
    }
}

#[test]
fn each_word_reads_the_lanes_that_it_should() {
    for point in points(20, 3.0) {
        let [x, y, z, w] = point;
        for word in ["noise", "fbm"] {
            assert_eq!(function(word)(point), function(word)([x + 0.07 * z, y + 0.07 * w, 0.0, 0.0]));
        }
        for word in ["noise3", "fbm3", "fbmd3", "warp3", "curl3", "worley3"] {
            assert_eq!(function(word)(point), function(word)([x, y, z, 9.5]));
            assert_ne!(function(word)(point), function(word)([x, y, 9.5, w]));
        }
    }
}

#[test]
fn fractals_stay_within_0_and_1_with_mean_a_half_for_any_operands() {
    for operands in [
        "5 2 0.5",
        "2 2 -0.9",
        "2 2 -1",
        "1 2 0",
        "-4 2 0.5",
        "5 0 0.5",
        "6 -3 1",
        "1e30 1e30 1e30",
        "12 -1e38 -1e38",
        "-1 sqrt dup dup",
        "1e38 dup * dup dup",
    ] {
        for word in ["fbm3.4", "fbm4.4"] {
            let values = samples(&format!("input {operands} {word}"), 2000);
            assert!(values.iter().all(|value| (0.0..=1.0).contains(value)), "{operands} {word}");
            assert!((mean(&values) - 0.5).abs() < 0.03, "{operands} {word}: {}", mean(&values));
            assert!(covariance(&values, &values) > 1e-3, "{operands} {word}");
        }
    }
    assert!(samples("1e36 * 12 16 fbm4.3", 200).iter().all(|value| (0.0..=1.0).contains(value)));
}

/// Noise is flat across a lattice plane, so octaves that lined up would leave creases there.
#[test]
fn octaves_do_not_line_up() {
    for (first, whole, axes) in [("noise", "fbm", 2), ("1 fbm3.2", "fbm3", 3), ("1 fbm4.2", "fbm4", 4)] {
        for axis in 0..axes {
            let steepness = |text: &str, offset: f32| {
                let f = function(text);
                let slope = |point: [f32; 4]| {
                    let at = moved(point.map(f32::floor), axis, offset);
                    let at = if axes == 2 { [at[0], at[1], 0.0, 0.0] } else { at };
                    (f(moved(at, axis, 0.002))[0] - f(moved(at, axis, -0.002))[0]).abs() / 0.004
                };
                mean(&points(300, 30.0).map(slope).collect::<Vec<_>>())
            };
            assert!(steepness(first, 0.0) < 0.01);
            assert!(steepness(whole, 0.0) > 0.6 * steepness(whole, 0.3), "{whole}, axis {axis}");
        }
    }
}

#[test]
fn fbmd3_is_fbm3_and_its_gradient() {
    let (with_gradient, plain) = (function("0.001 2 fbmd3.3"), function("2 fbm3.2"));
    for point in points(50, 3.0) {
        let [value, gradient @ ..] = with_gradient(point);
        assert_eq!(value, plain(point)[0]);
        for (axis, slope) in gradient.into_iter().enumerate() {
            let measured =
                (plain(moved(point, axis, 0.004))[0] - plain(moved(point, axis, -0.004))[0]) / 0.008;
            assert!((slope - measured).abs() < 0.01, "{slope} {measured}");
        }
    }
    assert!(function("0 fbmd3.2")([0.5; 4]).iter().all(|lane| lane.is_finite()));
}

#[test]
fn warp3_moves_the_point_by_up_to_its_strength() {
    assert_eq!(samples("0 warp3.2", 20), samples("fbm3", 20));
    // One octave's slope is at most 1.5 an axis.
    let (warped, plain) = (samples("0.01 1 warp3.3", 500), samples("noise3", 500));
    assert!(warped.iter().zip(&plain).all(|(a, b)| (a - b).abs() <= 0.045));
    assert!(correlation(&samples("5 warp3.2", 500), &samples("fbm3", 500)) < 0.5);
}

#[test]
fn curl3_has_no_divergence() {
    let f = function("curl3");
    let mut stretch = 0.0;
    for point in points(40, 3.0) {
        let terms: [f32; 3] =
            from_fn(|axis| f(moved(point, axis, 0.05))[axis] - f(moved(point, axis, -0.05))[axis]);
        assert!(terms.iter().sum::<f32>().abs() < 1e-3, "{terms:?}");
        assert_eq!(f(point)[3], 0.0);
        stretch += terms[0].abs() / 40.0;
    }
    assert!(stretch > 0.03, "{stretch}");
}

#[test]
fn worley3_measures_the_distance_to_scattered_points() {
    let f = function("worley3");
    let cells: Vec<[f32; 4]> = points(1000, 50.0).map(&f).collect();
    assert!(cells.iter().all(|&[f1, f2, gap, tag]| 0.0 <= f1 && f1 <= f2 && gap == f2 - f1 && tag < 1.0));
    assert!((mean(&lane(&cells, 3)) - 0.5).abs() < 0.046);
    // One point a cell: a small ball holds one as often as its volume says, 0.113 at radius 0.3.
    assert!((63..=163).contains(&cells.iter().filter(|cell| cell[0] < 0.3).count()));
    for (point, here) in points(1000, 50.0).zip(cells) {
        let there = f(moved(point, 0, 0.05));
        assert!((here[0] - there[0]).abs() < 0.0501);
        assert!(here[2] < 0.11 || here[3] == there[3]);
    }
}
