//! A grid of neighbours in a scene.

use serde_json::json;

use crate::sandbox::{Sandbox, shader};

/// Gives each point the sum of its neighbours' indices, each with 100 more.
fn summing(declarations: &str, more: &str) -> String {
    let body = format!(
        "if (i >= nearCount()) return;
        float sum = 0.0;
        FieldNeighbour n = nearFrom(nearPosition(i));
        while (nearNext(n)) sum += 100.0 + float(n.index);
        cells[nearOrder(i)] = sum;
        {more}"
    );
    shader(
        &format!(
            "{{% property \"near\" %}}\nlayout(binding = 0) buffer Cells {{ float cells[]; }};\n{declarations}"
        ),
        &body,
    )
}

fn scene(points: &str, rebuild: &str, bind: &str) -> String {
    format!(
        "neighbours.near = {{ radius = 0.25, min = [0, 0], max = [1, 1], periodic = [true, false] }}
        buffers.cells = {{ type = 'float', count = 4 }}
        {points}
        passes = [{{ neighbours = 'near', {rebuild} }}, {{ shader = 'sim.comp', threads = 4, bind = {{ cells = 'cells'{bind} }} }}]"
    )
}

const POINTS: &str =
    "buffers.points = { type = 'vec2', init = [[0.05, 0.5], [0.5, 0.5], [0.9, 0.5], [0.5, 7]] }";
const SUMS: [f64; 4] = [202.0, 101.0, 202.0, 103.0];

#[test]
fn a_grid_serves_the_next_pass_and_shows_in_every_output() {
    let sandbox = Sandbox::with(&scene(POINTS, "positions = 'points'", ""), &summing("", ""));
    let outcome = sandbox.line("run . --headless --steps 2 --json --races --save cells=cells.npy --series rows.csv --report out.html").succeeded();
    assert_eq!(sandbox.array("cells.npy").1, SUMS);
    let third = 1.0 / 3.0;
    let census = json!({ "points": 4, "left_out": 0, "outside": 1, "cells": [3, 3], "cell_size": [third, third], "occupied": 4, "fullest": 1 });
    assert_eq!((&outcome.json()["neighbours"]["near"], &outcome.json()["faults"]), (&census, &json!([])));
    assert!(
        [&outcome.stderr, &sandbox.text("out.html")]
            .iter()
            .all(|text| text.contains("points in an occupied cell"))
    );
    let rows = sandbox.text("rows.csv");
    assert!(
        rows.starts_with("steps,time,near.points,near.left_out,near.outside,near.occupied,near.fullest\n"),
        "{rows}"
    );
    assert_eq!(rows.lines().filter(|row| row.ends_with(",4,0,1,4,1")).count(), 2, "{rows}");
}

#[test]
fn positions_come_from_every_other_element_a_member_or_a_pools_living() {
    let interleaved = "buffers.points = { type = 'vec4', init = [[9, 9, 9, 9], [0.05, 0.5, 3, 3], [9, 9, 9, 9], [0.5, 0.5, 4, 4], \
        [9, 9, 9, 9], [0.9, 0.5, 5, 5], [9, 9, 9, 9], [0.5, 7, 6, 6]] }";
    let sandbox = Sandbox::with(
        &scene(interleaved, "positions = 'points', first = 1, stride = 2", ""),
        &summing("", ""),
    );
    assert_eq!(sandbox.cells("--steps 1"), SUMS);

    let bodies = "buffers.bodies = { type = 'Body', init = [{ mass = 1, at = [0.05, 0.5] }, { mass = 1, at = [0.5, 0.5] }, \
        { mass = 1, at = [0.9, 0.5] }, { mass = 1, at = [0.5, 7] }] }";
    let block = "struct Body { float mass; vec2 at; };\nlayout(binding = 1) buffer Bodies { uint steps; Body a[]; } bodies;";
    let sandbox = Sandbox::with(
        &scene(bodies, "positions = 'bodies'", ", bodies = 'bodies'"),
        &summing(block, "bodies.a[i].mass = sum;"),
    );
    sandbox
        .line("check .")
        .failed_with(&["`Body` has no member `position`; give `member` the one of `mass`, `at`"]);
    sandbox.edit("scene.toml", "positions = 'bodies'", "positions = 'bodies', member = 'at'");
    assert_eq!(sandbox.cells("--steps 1"), SUMS);

    let pool = format!("{POINTS}\npools.some = {{ capacity = 4, alive = 2 }}");
    let sandbox = Sandbox::with(&scene(&pool, "positions = 'points', over = 'some'", ""), &summing("", ""));
    assert_eq!(sandbox.cells("--steps 1"), [100.0, 101.0, 0.0, 0.0]);
}

#[test]
fn a_grid_that_is_seldom_rebuilt_resumes_as_it_was() {
    let moving = summing(
        "layout(binding = 1) buffer Points { vec2 points[]; };",
        "if (nearOrder(i) == 1u) points[1].x += 0.1;",
    );
    let sandbox =
        Sandbox::with(&scene(POINTS, "positions = 'points', every = 4", ", points = 'points'"), &moving);
    sandbox.run("--steps 2 --checkpoint run.npz");
    let checkpoint = field_checkpoint::CheckpointFile::open(sandbox.path("run.npz")).unwrap();
    assert!(
        !checkpoint.contains("addresses/cells"),
        "the grid's own addresses are no reason to search the buffers for any"
    );
    assert_eq!(sandbox.cells("--resume run.npz --steps 2"), SUMS);
    assert_eq!(sandbox.cells("--resume run.npz --steps 3"), [303.0, 303.0, 303.0, 103.0]);

    sandbox.edit("scene.toml", "radius = 0.25", "radius = 0.42");
    sandbox.line("run . --headless --resume run.npz --steps 1").failed_with(&["grid `near`", "radius 0.42"]);
    assert_eq!(sandbox.cells("--resume run.npz --steps 1 --allow-changes"), [202.0, 203.0, 303.0, 103.0]);
    sandbox.edit("scene.toml", "every = 4", "every = 4, stride = 2");
    sandbox
        .line("run . --headless --resume run.npz --steps 1 --allow-changes")
        .succeeded()
        .said_once("no points that fit the grid `near`");
}

#[test]
fn mistakes_are_named_with_their_numbers() {
    for (from, to, wanted) in [
        ("radius = 0.25", "radius = 0", "scene.toml:1: error: grid \"near\" has a radius of 0.0"),
        (
            "radius = 0.25",
            "radius = 0.6",
            "a radius of 0.6, which is over half of its periodic x axis of length 1.0",
        ),
        ("max = [1, 1]", "max = [1, -1]", "reversed bounds along y: its min is 0.0 and its max -1.0"),
        ("max = [1, 1]", "max = [1, 1, 1]", "both need two numbers, or both three"),
        ("[true, false]", "[true]", "has 2 axes, but `periodic` has 1 flags"),
        (
            "[0, 0], max = [1, 1], periodic = [true, false]",
            "[0, 0, 0], max = [1, 1, 1]",
            "needs positions of at least 3 floats of 32 bits",
        ),
        ("neighbours = 'near'", "neighbours = 'nearr'", "scene.toml:4: error: there is no grid `nearr`"),
        ("positions = 'points'", "positions = 'cells'", "`cells` has 4 of float"),
        ("positions = 'points'", "first = 0", "a `neighbours` pass needs the key `positions`"),
        (
            "positions = 'points'",
            "positions = 'points', first = 4",
            "`first` needs a whole number from 0 to 3",
        ),
        ("positions = 'points'", "positions = 'points', member = 'x'", "`member` needs a buffer of structs"),
        (
            "positions = 'points'",
            "positions = 'points', over = 'many'",
            "has 4 positions, but the pool `many` has 5 places",
        ),
    ] {
        let text =
            scene(POINTS, "positions = 'points'", "").replace(from, to) + "\npools.many = { capacity = 5 }";
        Sandbox::with(&text, &summing("", "")).line("check .").failed_with(&[wanted]);
    }
    let unbuilt = scene(POINTS, "", "").replace("{ neighbours = 'near',  }, ", "");
    Sandbox::with(&unbuilt, &summing("", ""))
        .line("check .")
        .succeeded()
        .said_once("no pass builds the grid `near`");
}

#[test]
fn a_query_that_would_find_the_wrong_points_is_told() {
    let (usual, sum) = (scene(POINTS, "positions = 'points'", ""), summing("", ""));
    let rebuild = "{ neighbours = 'near', positions = 'points' }";
    let late = usual.replace(&format!("{rebuild}, "), "").replace("} }]", &format!("}} }}, {rebuild}]"));
    let sandbox = Sandbox::with(&late, &sum);
    sandbox.line("check .").succeeded().said_once("asks the grid `near` before any pass has built it");
    sandbox.edit(
        "scene.toml",
        "passes = [",
        "passes = [{ neighbours = 'near', positions = 'points', once = true }, ",
    );
    assert_eq!(sandbox.line("check .").succeeded().stderr, "");

    let two = format!("{usual}\nneighbours.far = {{ radius = 1, min = [0, 0], max = [1, 1] }}");
    let crossed = summing("{% property \"far\" %}", "").replace("nearNext", "farNext");
    Sandbox::with(&two, &crossed)
        .line("check .")
        .succeeded()
        .said_once("calls `farNext` but never `farFrom`");

    let headed = scene(POINTS, "positions = 'points'", ", points = 'points'");
    let list = summing("layout(binding = 1) buffer Points { uint used; vec2 points[]; };", "used = 3u;");
    let sandbox = Sandbox::with(&headed, &list);
    sandbox.line("check .").failed_with(&["would take the 8 bytes before `points` for elements"]);
    sandbox.edit("scene.toml", "positions = 'points'", "positions = 'points', first = 1");
    sandbox.line("check .").succeeded();
}

#[test]
fn only_a_plane_is_asked_with_a_vec2() {
    let asking = |position| summing("", "").replace("nearPosition(i)", position);
    let plane = scene(POINTS, "positions = 'points'", "");
    for position in ["nearPosition(i).xy", "vec4(nearPosition(i), 5.0)"] {
        assert_eq!(Sandbox::with(&plane, &asking(position)).cells("--steps 1"), SUMS);
    }
    let space = scene("buffers.points = { type = 'vec3', count = 4 }", "positions = 'points'", "")
        .replace("[0, 0], max = [1, 1], periodic = [true, false]", "[0, 0, 0], max = [1, 1, 1]");
    Sandbox::with(&space, &asking("nearPosition(i).xy")).line("check .").failed_with(&["nearFrom"]);
}

#[test]
fn a_point_that_is_left_out_fails_a_strict_run_though_a_later_step_mends_it() {
    let declarations = "layout(binding = 1) buffer Points { vec2 points[]; };
        layout(push_constant) uniform Push { uint step; } pc;";
    let spoil = "if (i == 0u) points[2].x = pc.step == 2u ? uintBitsToFloat(0x7fc00000u) : 0.9;";
    let scene = scene(POINTS, "positions = 'points'", ", points = 'points', step = 'step'");
    let sandbox = Sandbox::with(&scene, &summing(declarations, spoil));
    // A guard would see the NaN being stored.
    let strict = |options| sandbox.line(&format!("run . --headless --json --no-guard --strict {options}"));
    strict("--steps 3").succeeded();

    let outcome = strict("--steps 100000");
    outcome.failed_with(&["--strict: the grid `near` left out 1 of its points as NaN or Inf at step 3"]);
    assert!(outcome.json()["steps"].as_u64().unwrap() < 100_000);

    sandbox.run("--no-guard --steps 4 --checkpoint run.npz");
    strict("--resume run.npz --steps 0").failed_with(&["the grid `near` left out 1 of its points"]);
}
