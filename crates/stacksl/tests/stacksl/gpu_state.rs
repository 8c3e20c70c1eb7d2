//! The programs of the gpu-state scene, and what is said of them.

use std::array::from_fn;

use stacksl::{Externals, MemberType, Program, Severity};

use crate::{VFIELD, assert_error, correlation, function, lane, mean, messages, points, report};

/// Each particle's offset from its anchor and its velocity, after ten seconds on the scene's spring.
fn settle(text: &str) -> Vec<([f32; 4], [f32; 3], [f32; 3])> {
    const DT: f32 = 1.0 / 60.0;
    let force = function(text);
    let anchors = points(80, 0.86).filter(|[x, y, ..]| x.hypot(*y) < 0.86);
    let simulate = |[x, y, ..]: [f32; 4]| {
        let (mut offset, mut velocity) = ([0.0; 3], [0.0; 3]);
        for step in 0..600 {
            let push = force([x, y, 0.0, step as f32 * DT]);
            velocity = from_fn(|i| velocity[i] + (push[i] - 4.0 * offset[i] - 0.9 * velocity[i]) * DT);
            offset = from_fn(|i| offset[i] + velocity[i] * DT);
        }
        ([x, y, 0.0, 0.0], offset, velocity)
    };
    anchors.map(simulate).collect()
}

fn norm(v: [f32; 3]) -> f32 {
    v.iter().map(|lane| lane * lane).sum::<f32>().sqrt()
}

#[test]
fn vfield_is_clean_and_keeps_the_disc_moving_slowly() {
    assert!(report(VFIELD).is_clean());
    let speeds: Vec<f32> = settle(VFIELD).into_iter().map(|(_, _, velocity)| norm(velocity)).collect();
    assert!((0.02..0.08).contains(&mean(&speeds)), "{}", mean(&speeds));
}

#[test]
fn vfield_is_three_unrelated_and_unbiased_pushes() {
    let forces: Vec<[f32; 4]> = points(8000, 100.0).map(function(VFIELD)).collect();
    for axis in 0..3 {
        // A bias like the two-dimensional fbm's would be 0.094.
        assert!(mean(&lane(&forces, axis)).abs() < 0.03);
        assert!(correlation(&lane(&forces, axis), &lane(&forces, (axis + 1) % 3)).abs() < 0.05);
    }
}

#[test]
fn an_outward_push_inflates_the_disc_and_stops() {
    for (anchor, offset, velocity) in settle("input xyz 0.9 *") {
        assert!((0..3).all(|i| (offset[i] - anchor[i] * 0.9 / 4.0).abs() < 0.003));
        assert!(norm(velocity) < 0.005);
    }
}

#[test]
fn the_scale_sets_how_fine_the_field_is_and_its_w_how_fast() {
    let likeness = |scale: &str, step: [f32; 4]| {
        let f = function(&VFIELD.replace("7.0,7.0,7.0,0.048", scale));
        let at =
            |by: f32| points(600, 5.0).map(|p| f(from_fn(|i| p[i] + by * step[i]))[0]).collect::<Vec<_>>();
        correlation(&at(0.0), &at(1.0))
    };
    let nearby =
        ["3,3,3,0.048", "7,7,7,0.048", "14,14,14,0.048"].map(|scale| likeness(scale, [0.05, 0.0, 0.0, 0.0]));
    assert!(nearby[0] > nearby[1] + 0.05 && nearby[1] > nearby[2] + 0.05, "{nearby:?}");
    let later = ["7,7,7,0", "7,7,7,0.048", "7,7,7,0.5"].map(|scale| likeness(scale, [0.0, 0.0, 0.0, 5.0]));
    assert!(later[0] > 0.9999 && (0.5..0.95).contains(&later[1]) && later[2] < 0.2, "{later:?}");
}

#[test]
fn time_changes_the_field_in_place_and_does_not_slide_it() {
    let f = function("fbm4");
    let at =
        |step: [f32; 4]| points(1500, 50.0).map(|p| f(from_fn(|i| p[i] + step[i]))[0]).collect::<Vec<_>>();
    let now = at([0.0; 4]);
    let in_place = correlation(&now, &at([0.0, 0.0, 0.0, 0.2]));
    for (axis, slide) in (0..3).flat_map(|axis| [(axis, -0.15), (axis, 0.15)]) {
        let mut step = [0.0, 0.0, 0.0, 0.2];
        step[axis] = slide;
        assert!(correlation(&now, &at(step)) < in_place);
    }
}

#[test]
fn opening_vfield_with_a_copy_is_a_problem_that_still_binds() {
    let copied = VFIELD.replace(">c", "=c");
    let report = report(&copied);
    assert!(!report.has_errors());
    assert!(
        report.to_string().contains(": problem: definition `vfield` ends with 2 values on the stack, not 1")
    );
    assert_eq!(messages(&copied, Severity::Problem).len(), 1);
    assert!(points(20, 1.0).all(|point| function(&copied)(point) == function(VFIELD)(point)));
}

#[test]
fn a_definition_cannot_shadow_fbm3() {
    let slices = ">c <c xy fbm <c yz fbm + <c zx fbm + ;";
    assert_error(
        &format!(": fbm3 {slices} input fbm3"),
        "fbm3",
        "Definition 'fbm3' shadows a built-in StackSL word",
    );
    assert!(report(&format!(": slices {slices} input slices")).is_clean());
}

#[test]
fn one_flat_fbm_pushes_along_the_diagonal_and_is_only_sheared_by_z() {
    let f = function("input xyz 2.0 * fbm x 0.5 - 8.0 *");
    for [x, y, z, w] in points(50, 1.0) {
        let push = f([x, y, z, w]);
        assert_eq!(push, [push[0]; 4]);
        assert!((push[0] - f([x + 0.07 * z, y, 0.0, 0.0])[0]).abs() < 1e-4);
    }
}

#[test]
fn the_flat_fbm_is_biased_until_it_is_corrected() {
    let raw = lane(&points(30_000, 500.0).map(function("fbm")).collect::<Vec<_>>(), 0);
    assert!(raw.iter().all(|value| (0.0..=0.96875).contains(value)));
    assert!((mean(&raw) - 0.5 + 0.0156).abs() < 0.004, "{}", mean(&raw));
    assert!((mean(&raw) * 1.032258 - 0.5).abs() < 0.004);
}

#[test]
fn the_force_gain_comes_from_the_push_block() {
    let block = Externals::block("pc").member("knobs", MemberType::Components(4));
    let program = Program::compile(&format!("{VFIELD} ?pc.knobs y *"), &block).unwrap();
    let point = [0.1, 0.2, 0.0, 3.0];
    let doubled = program.eval(point, &[("pc.knobs", &[3.0, 2.0, 0.0, 0.0])]).unwrap();
    assert_eq!(doubled, function(VFIELD)(point).map(|lane| 2.0 * lane));
}
