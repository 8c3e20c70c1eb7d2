//! The words that divide or square, over the whole range of floats. Both the device and the evaluator are compared
//! with the word's definition in double precision, and an error counts relative to the result, however small that is.

use fastrand::Rng;
use field_testkit::TestGpu;

use crate::{Numbers, Vec4, compile, run};

/// A program whose result's x depends on the input's lanes, and that x.
type Case = (&'static str, fn([f64; 4]) -> f64);

/// Every pair of some awkward numbers, and seeded points whose lanes have like or unlike sizes.
fn inputs(least: f32) -> Vec<Vec4> {
    let sizes =
        [0.0, 1e-45, 3e-40, 1.2e-38, 1e-30, 1e-20, 1e-9, 3e-9, 1e-6, 0.1, 1.0, 41.0, 64.0, 1e20, 1e38, 3e38];
    let awkward = || sizes.into_iter().flat_map(|size| [size, -size]);
    let mut inputs: Vec<Vec4> =
        awkward().flat_map(|x| awkward().map(move |y| [x, y, -0.5 * y, 0.0])).collect();
    let mut rng = Rng::with_seed(38);
    for spread in [2, 12, 40, 255].repeat(1000) {
        let lowest = rng.u32(..=255 - spread);
        let lane = |()| f32::from_bits((rng.u32(..) & 0x807f_ffff) | ((lowest + rng.u32(..spread)) << 23));
        inputs.push([(); 4].map(lane));
    }
    inputs.retain(|input| input.iter().all(|lane| *lane == 0.0 || lane.abs() >= least));
    inputs
}

fn assert_right(cases: &[Case], inputs: &[Vec4], allowed: f64) {
    let texts: Vec<String> = cases.iter().map(|case| case.0.to_owned()).collect();
    let mut faults = Vec::new();
    for ((text, define), results) in
        cases.iter().zip(run(&mut TestGpu::new(), &texts, Numbers::Knobs, inputs))
    {
        let (program, mut compared) = (compile(text), 0);
        for (&input, [device, ..]) in inputs.iter().zip(results) {
            let right = define(input.map(f64::from));
            // Nearer to the ends than this, a rounding, or the t² of 3t², can leave the range.
            if right != 0.0 && !(4e-38..3.4e38).contains(&right.abs()) {
                continue;
            }
            compared += 1;
            let evaluator = program.eval(input, &[]).unwrap()[0];
            let is_right = |seen: f32| (f64::from(seen) - right).abs() <= allowed * right.abs();
            if !is_right(device) || !is_right(evaluator) {
                faults.push(format!(
                    "`{text}` at {input:?}: device {device:e}, CPU {evaluator:e}, not {right:e}"
                ));
                break;
            }
        }
        assert!(compared > inputs.len() / 3 || !faults.is_empty(), "`{text}` seldom fits a float");
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn or_else(divisor: f64, instead: f32) -> f64 {
    if divisor == 0.0 { instead.into() } else { divisor }
}

fn length(lanes: &[f64]) -> f64 {
    lanes.iter().fold(0.0, |length, &lane| length.hypot(lane))
}

fn ramp(x: f64, lo: f64, hi: f64) -> f64 {
    if lo == hi { f64::from(x >= lo) } else { ((x - lo) / (hi - lo)).clamp(0.0, 1.0) }
}

fn smooth(t: f64) -> f64 {
    t * t * (3.0 - 2.0 * t)
}

#[test]
fn a_quotient_is_right_for_any_operands_and_only_a_zero_divisor_is_replaced() {
    assert_right(&[("x input y /", |[x, y, ..]| x / or_else(y, 1e-5))], &inputs(0.0), 2e-6);
}

#[test]
fn ramps_are_right_however_narrow_or_wide() {
    let cases: [Case; 3] = [
        ("x input y input z ramp", |[x, y, z, _]| ramp(x, y, z)),
        ("y input z input x smoothstep", |[x, y, z, _]| smooth(ramp(x, y, z))),
        ("x 0 input y pulse", |[x, y, ..]| smooth(ramp(-x.abs(), -y.abs(), 0.0))),
    ];
    assert_right(&cases, &inputs(f32::MIN_POSITIVE), 2e-6);
}

#[test]
fn a_remainder_is_exact_however_large_the_quotient() {
    let remainder = |[x, y, ..]: [f64; 4]| {
        let y = or_else(y, 1.0);
        let rest = (x.copysign(x * y).rem_euclid(y.abs()).copysign(y) as f32).into();
        if rest == y { 0.0 } else { rest }
    };
    // From here up, no remainder is a denormal.
    assert_right(&[("x input y mod", remainder)], &inputs(1e-30), 0.0);
}

#[test]
fn lengths_and_directions_are_right_where_their_squares_fit_no_float() {
    let cases: [Case; 12] = [
        ("normalize", |v| v[0] / length(&v)),
        ("normalize3", |v| v[0] / or_else(length(&v[..3]), 1.0)),
        ("length", |v| length(&v[..2])),
        ("length3", |v| length(&v[..3])),
        ("length4", |v| length(&v)),
        ("polar", |v| length(&v[..2])),
        ("0 distance2", |v| length(&v[..2])),
        ("0 distance3", |v| length(&v[..3])),
        ("0 distance", |v| length(&v)),
        ("0 sd-sphere", |v| length(&v[..3])),
        ("0 sd-box", |v| length(&v[..3])),
        ("0 0 sd-torus", |v| length(&v[..3])),
    ];
    assert_right(&cases, &inputs(f32::MIN_POSITIVE), 2e-6);
}

#[test]
fn blends_keep_small_operands_and_small_widths() {
    let cases: [Case; 5] = [
        ("x input y 1 mix", |v| v[1]),
        ("x input y 0 mix", |v| v[0]),
        ("0 0 input x smin", |v| -0.25 * v[0].abs()),
        ("0 0 input x smax", |v| 0.25 * v[0].abs()),
        ("x input y 0 smin", |v| v[0].min(v[1])),
    ];
    assert_right(&cases, &inputs(f32::MIN_POSITIVE), 2e-6);
}

#[test]
fn powers_and_angles_are_right_to_the_precision_of_vulkan() {
    let cases: [Case; 8] = [
        ("x 0.5 pow.safe", |v| v[0].abs().sqrt()),
        ("x -1 pow.safe", |v| 1.0 / or_else(v[0].abs(), 1e-5)),
        ("x -1 pow", |v| 1.0 / v[0]),
        ("x abs sqrt", |v| v[0].abs().sqrt()),
        ("x abs inversesqrt", |v| 1.0 / v[0].abs().sqrt()),
        ("x abs log2 200 +", |v| v[0].abs().log2() + 200.0),
        ("tanh", |v| v[0].tanh()),
        ("y abs input x atan2", |[x, y, ..]| if (x, y) == (0.0, 0.0) { 0.0 } else { y.abs().atan2(x) }),
    ];
    assert_right(&cases, &inputs(f32::MIN_POSITIVE), 5e-4);
}
