//! A number that the user gave, or gets, is right, or there is an error with the cause.

use crate::sandbox::{Sandbox, shader};

#[test]
fn a_number_that_would_vanish_or_overflow_is_refused_wherever_it_is_given() {
    for (value, more, phrase) in [
        ("1e-50", "", "too small for a float"),
        ("1e-400", "", "too small"),
        ("1e39", "", "range"),
        ("\"dt\"", "dt = 1e-50", "too small for a float"),
        ("\"time\"", "dt = 1e-50", "too small for a float"),
        ("\"gain\"", "knobs.gain = -1e-50", "too small for a float"),
        ("1", "buffers.mass = { type = \"float\", init = [1, 1e-50] }", "too small for a float"),
    ] {
        Sandbox::storing("float", value, more).line("check scene.toml").failed_with(&["scene.toml:", phrase]);
    }
    Sandbox::storing("double", "\"dt\"", "dt = 1e-50").line("check scene.toml").succeeded();

    let sandbox = Sandbox::storing("float", "\"gain\"", "knobs.gain = 1");
    sandbox
        .line("run scene.toml --headless --steps 1 --knob gain=1e-50")
        .failed_with(&["`gain`", "too small"]);
    assert_eq!(sandbox.cells("--steps 1 --knob gain=2e-38"), [f64::from(2e-38_f32)]);
    for line in [
        "run --knob gain=1e-400",
        "stack eval input --input 1e-50,0,0,0",
        "stack eval input --input 1e39,0,0,0",
    ] {
        assert_eq!(sandbox.line(line).status, Some(2), "{line}");
    }
}

#[test]
fn an_arrays_far_tail_may_round_to_zero_but_a_whole_column_may_not() {
    let sandbox = Sandbox::with("buffers.cells = { type = \"vec2\", init = \"start.npy\" }", "");
    sandbox.write_doubles("start.npy", &[2, 2], &[1.0, 2.0, 3.0, 1e-200]);
    sandbox.line("check scene.toml").said_once("start.npy has 1e-200 at index [1, 1]");
    assert_eq!(sandbox.cells("--steps 0"), [1.0, 2.0, 3.0, 0.0]);
    sandbox.write_doubles("start.npy", &[2, 2], &[1.0, 2e-50, 3.0, 4e-50]);
    sandbox.line("check scene.toml").failed_with(&["2e-50 at index [0, 1]", "only zeros"]);
}

#[test]
fn a_time_that_stands_still_is_said_once() {
    let sandbox = Sandbox::storing("float", "\"time\"", "dt = 1");
    assert!(
        !sandbox
            .line("run . --headless --steps 3 --checkpoint run.npz")
            .succeeded()
            .stderr
            .contains("warning")
    );
    sandbox.edit_checkpoint("run.npz", Some((1 << 24) - 2), &[]);
    assert!(
        !sandbox.line("run . --headless --steps 3 --resume run.npz").succeeded().stderr.contains("warning")
    );
    sandbox
        .line("run . --headless --steps 9 --resume run.npz")
        .said_once("at step 16777217, \"time\" stays at 16777216");
}

#[test]
fn a_dotted_key_binds_a_member_of_the_block_or_of_a_struct() {
    let scene = r#"buffers.cells = { type = "float", count = 3 }
        passes = [{ shader = "sim.comp", threads = 1, bind = { pc.cells = "cells", pc.g = 2, wall.at = 3, pc.wall.depth = 4 } }]"#;
    let declarations = "struct Wall { float at, depth; };
        layout(push_constant) uniform P { Floats cells; float g; Wall wall; } pc;";
    let body = "pc.cells.a[0] = pc.g; pc.cells.a[1] = pc.wall.at; pc.cells.a[2] = pc.wall.depth;";
    let sandbox = Sandbox::with(scene, &shader(declarations, body));
    assert_eq!(sandbox.cells("--steps 1"), [2.0, 3.0, 4.0]);
    sandbox.edit("scene.toml", "pc.g ", "pc.gg ");
    sandbox.line("check scene.toml").failed_with(&["scene.toml:2:", "gg"]);
}

#[test]
fn quantiles_are_printed_without_json_too() {
    let scene = "stats = {}\npasses = [{ shader = \"sim.comp\", threads = 64 }]";
    let sandbox =
        Sandbox::with(scene, &shader("{% property \"fieldStats\" %}", "fieldStatsRecord(0, float(i));"));
    let outcome = sandbox.line("run . --headless --steps 1 --quantiles 0.5,1").succeeded();
    assert_eq!(outcome.stdout, "channel 0, quantile 0.5: 31.5\nchannel 0, quantile 1: 63\n");
}
