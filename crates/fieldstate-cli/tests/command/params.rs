//! `[params]`, expressions, `--set` and the kinds of knob.

use serde_json::json;

use crate::sandbox::{Sandbox, shader};

const SCENE: &str = r#"dt = "1 / RATE"
[params]
HALF = "N / 2"
N = 6
RATE = 240
BIG = "2^53 + 1"
[buffers.cells]
type = "double"
count = "2 * HALF + 1"
[[passes]]
shader = "sim.comp"
threads = "N - 5"
defines = { SIDE = "N", THIRD = "1 / HALF", TEXT = "7 / 2" }
constants = { ROUNDS = "N^2" }
bind = { cells = "cells", big = "BIG - N", dt = "dt", scaled = "N * dt" }
"#;

fn sandbox() -> Sandbox {
    let declarations = "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
        layout(std430, buffer_reference) buffer Doubles { double a[]; };
        layout(constant_id = 0) const int ROUNDS = 0;
        layout(push_constant) uniform P { Doubles cells; uint64_t big; double dt, scaled; } pc;
        const int N = -1;";
    let body =
        "double[7] all = double[](SIDE, THIRD, TEXT, ROUNDS, double(pc.big % 1000), pc.dt, N * pc.scaled);
        if (i == 0u) for (int k = 0; k < 7; k++) pc.cells.a[k] = all[k];";
    Sandbox::with(SCENE, &shader(declarations, body))
}

#[test]
fn params_reach_sizes_macros_constants_and_bindings_exactly() {
    let sandbox = sandbox();

    assert_eq!(sandbox.cells("--steps 1"), [6.0, 1.0 / 3.0, 3.0, 36.0, 987.0, 1.0 / 240.0, -0.025]);
    let json =
        sandbox.run("--steps 1 --set N=2^3 --set dt=0.5 --set BIG=9007199254740995 --save cells=cells.npy");
    assert_eq!(sandbox.array("cells.npy").1, [8.0, 0.25, 3.0, 64.0, 987.0, 0.5, -4.0, 0.0, 0.0]);
    assert_eq!(
        json["params"],
        json!({ "HALF": 4, "N": 8, "RATE": 240, "BIG": 9_007_199_254_740_995_u64, "dt": 0.5 })
    );
}

#[test]
fn a_wrong_expression_is_an_error_with_its_line() {
    for (from, to, line, cause) in [
        ("2^53 + 1", "N^30", 6, "overflows"),
        ("2 * HALF + 1", "N / 4", 9, "which is 1.5"),
        ("N = 6", "N = '2 * HALF'", 3, "HALF → N → HALF"),
        ("RATE = 240", "RATE = '1 / dt'", 5, "RATE → dt → RATE"),
        ("N - 5", "HALG", 12, "did you mean `HALF`?"),
        ("N - 5", "N - 7", 12, "which is -1"),
        ("1 / RATE", "1 / (N - 6)", 1, "divides by zero"),
        ("1 / RATE", "-RATE", 1, "above zero"),
        ("1 / HALF", "1 / HALF + M", 13, "no param `M`"),
        ("BIG - N", "BIG / 2", 15, "whole number"),
        ("BIG - N", "BIG - M", 15, "no param `M`"),
        ("BIG - N", "2 * time", 15, "`time` changes as the scene runs"),
        ("BIG - N", "BUG", 15, "did you mean `BIG`?"),
        ("RATE = 240", "'a-b' = 1", 5, "cannot name a param"),
        ("RATE = 240", "dt = 1", 5, "top of the file"),
    ] {
        let sandbox = sandbox();
        sandbox.edit("scene.toml", from, to);
        sandbox.line("check .").failed_with(&[&format!("scene.toml:{line}: error"), cause]);
    }
    let sandbox = sandbox();
    for (setting, cause) in [
        ("RAT=1", "did you mean `RATE`?"),
        ("N=1+", "not arithmetic"),
        ("N=13/2", "scene.toml:9"),
        ("dt=0", "above zero"),
    ] {
        sandbox.line(&format!("check . --set {setting}")).failed_with(&[cause]);
    }
}

#[test]
fn params_are_part_of_a_checkpoints_identity() {
    let sandbox = Sandbox::counter("params.UNUSED = 1");
    sandbox.run("--steps 1 --set UNUSED=2 --checkpoint run.npz");
    sandbox
        .line("run . --headless --steps 1 --resume run.npz")
        .failed_with(&["[params] UNUSED was 2 and is now 1"]);
    assert_eq!(sandbox.cells("--steps 1 --resume run.npz --set UNUSED=4/2"), [2.0]);
}

#[test]
fn the_users_names_hide_ours_and_are_never_taken_for_expressions() {
    for (name, more) in [
        ("serial", "knobs.serial = 7"),
        ("N-1", "params.N = 3\nknobs.N-1 = 7"),
        ("width", "params.width = 7"),
    ] {
        assert_eq!(Sandbox::storing("uint", &format!("'{name}'"), more).cells("--steps 1"), [7.0], "{name}");
    }
    let sandbox = Sandbox::storing("uvec2", "'eye'", "buffers.eye = { type = 'float', init = [7] }");
    sandbox.edit("sim.comp", "float(pc.x)", "Floats(pc.x).a[0]");
    sandbox.edit("sim.comp", "450\n", "450\n#extension GL_EXT_buffer_reference_uvec2 : require\n");
    assert_eq!(sandbox.cells("--steps 1"), [7.0]);
}

#[test]
fn vector_integer_and_boolean_knobs_are_set_reported_and_resumed() {
    let knobs = "knobs = { tint = [1, 0.5, 0], on = true, count = { value = 2, integer = true } }";
    let sandbox = Sandbox::storing("vec3", "'tint', bind.on = 'on', bind.count = 'count'", knobs);
    sandbox.edit("sim.comp", "x; }", "x; bool on; float count; }");
    sandbox.edit("sim.comp", "float(pc.x)", "(pc.on ? pc.count : -1.0) * dot(pc.x, vec3(100, 10, 1))");
    assert_eq!(sandbox.cells("--steps 1"), [210.0]);
    assert_eq!(sandbox.cells("--steps 1 --knob tint=[1,2,3] --knob on=false"), [-123.0]);
    sandbox.run("--steps 1 --set tint=1/4,2,3 --set count=4 --checkpoint run.npz");
    assert_eq!(sandbox.cells("--steps 1 --resume run.npz"), [192.0]);
    let json = sandbox.run("--steps 0 --resume run.npz --set on=false");
    assert_eq!(json["knobs"], json!({ "tint": [0.25, 2, 3], "on": false, "count": 4 }));

    for (setting, cause) in [
        ("tint=1,2", "3 numbers, not 2"),
        ("on=2", "neither true nor false"),
        ("count=1.5", "not a whole number"),
    ] {
        sandbox.line(&format!("run . --headless --steps 0 --set {setting}")).failed_with(&[cause]);
    }
    Sandbox::storing("float", "'tint'", knobs).line("check .").failed_with(&["\"tint\", a vector"]);
}
