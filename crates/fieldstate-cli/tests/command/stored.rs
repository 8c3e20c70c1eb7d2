//! What users stored with earlier releases must go on working.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn a_scene_and_its_checkpoint_in_format_1_resume_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", include_bytes!("stored/1/scene.toml"));
    sandbox.write("sim.comp", include_bytes!("stored/1/sim.comp"));
    sandbox.write("push.glsl", include_bytes!("stored/1/push.glsl"));
    sandbox.write("run.npz", include_bytes!("stored/1/run.npz"));
    // The checkpoint has the slot's text, and the knob.
    sandbox.write("force.glsl", "");
    let seen = sandbox.run("--resume run.npz --steps 2 --save state=state.npy --save smoothed=smoothed.npy");

    assert_eq!(sandbox.array("state.npy").1, [50.0, 51.0, 52.0, 53.0]);
    // The means of the first four steps, each taken half of the way.
    let smoothed = [11.5, 21.5, 31.5, 41.5].into_iter().reduce(|old, new| (old + new) / 2.0).unwrap();
    assert!((sandbox.array("smoothed.npy").1[0] - smoothed).abs() < 1e-4);
    let figures = ["calls", "min", "max", "mean"].map(|name| seen["stats"][0][name].as_f64());
    assert_eq!(figures, [20.0, 10.0, 53.0, 31.5].map(Some));
    assert!((seen["stats"][0]["variance"].as_f64().unwrap() - 201.25).abs() < 1e-6);
    assert_eq!(seen["probes"]["fieldProbe"]["first_non_finite"], json!({ "step": 1, "invocation": 2 }));
    assert_eq!(
        seen["pools"]["cells"],
        json!({ "capacity": 4, "alive": 4, "births": 4, "deaths": 0, "refused": 1 })
    );

    sandbox.run("--resume run.npz --steps 2 --checkpoint later.npz");
    for (files, calls) in [("run.npz run.npz", 12), ("run.npz later.npz", 20)] {
        assert_eq!(
            sandbox.line(&format!("merge {files} --json")).succeeded().json()["stats"][0]["calls"],
            calls
        );
    }
}

#[test]
fn a_checkpoint_with_no_clock_and_no_facts_about_its_draws_resumes_in_a_changed_scene() {
    let sandbox = Sandbox::new();
    let scene = include_str!("stored/1-drawn/scene.toml");
    sandbox.write("scene.toml", scene);
    sandbox.write("sim.comp", include_bytes!("stored/1-drawn/sim.comp"));
    sandbox.write("blocks.glsl", include_bytes!("stored/1-drawn/blocks.glsl"));
    sandbox.write("dot.vert", include_bytes!("stored/1-drawn/dot.vert"));
    sandbox.write("dot.frag", include_bytes!("stored/1-drawn/dot.frag"));
    sandbox.write("run.npz", include_bytes!("stored/1-drawn/run.npz"));
    std::fs::create_dir(sandbox.path("sub")).unwrap();

    let mut lines: Vec<_> = scene.lines().collect();
    let first_draw = lines.iter().position(|line| line.contains("vertex")).unwrap();
    lines.swap(first_draw, first_draw + 1);
    sandbox.write("scene.toml", lines.join("\n"));
    assert_eq!(sandbox.cells("--resume run.npz --steps 6 --png out.png"), [10.5]);
    assert_eq!(crate::built_in::pixels(sandbox.read("out.png")).1, [[255, 0, 0], [0, 0, 255]]);

    sandbox.edit("scene.toml", "dt = 0.1", "dt = 0.25");
    assert_eq!(sandbox.cells("--resume run.npz --allow-changes --steps 2"), [10.25]);
}

#[test]
fn the_faults_in_a_checkpoint_resume_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", include_bytes!("stored/1-faults/scene.toml"));
    sandbox.write("sim.comp", include_bytes!("stored/1-faults/sim.comp"));
    sandbox.write("run.npz", include_bytes!("stored/1-faults/run.npz"));
    let outcome = sandbox.line("run scene.toml --headless --json --resume run.npz --steps 0");
    let file = "sim.comp";
    assert_eq!(
        outcome.said_once("it is born in `/` of 1.0 and 0.0").json()["faults"],
        json!([
            { "kind": "non-finite", "file": file, "line": 6, "step": 0, "invocation": 0, "buffer": "cells",
                "origin": { "file": file, "line": 6, "operation": "/" } },
            { "kind": "race", "file": file, "line": 7, "step": 0, "invocation": 1, "buffer": "cells", "index": 1,
                "other": { "file": file, "line": 6, "invocation": 0 } },
            { "kind": "write", "file": file, "line": 8, "step": 0, "invocation": 1, "buffer": "cells", "index": -1,
                "length": 2 },
        ])
    );
}

#[test]
fn structs_references_and_images_in_a_checkpoint_resume_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", include_bytes!("stored/1-resources/scene.toml"));
    sandbox.write("sim.comp", include_bytes!("stored/1-resources/sim.comp"));
    sandbox.write("run.npz", include_bytes!("stored/1-resources/run.npz"));
    // The body's height and mass after each of three steps.
    let sum = (4.0 + 1.0) + (5.0 + 2.0) + (6.0 + 4.0);
    assert_eq!(sandbox.cells("--resume run.npz --steps 1 --save heat=heat.npy"), [sum]);
    assert_eq!(sandbox.array("heat.npy"), (vec![1, 2, 2], vec![0.0, 0.0, 3.0, -0.75]));
}

#[test]
fn params_loops_serials_and_vector_knobs_in_a_checkpoint_resume_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", include_bytes!("stored/1-steps/scene.toml"));
    sandbox.write("sim.comp", include_bytes!("stored/1-steps/sim.comp"));
    sandbox.write("run.npz", include_bytes!("stored/1-steps/run.npz"));
    // Steps 0 and 2 each have three iterations, under the checkpoint's weights of 2 and 10.
    let expected = (0..6).fold(0.0, |last, serial| 2.0 * last + 10.0 * f64::from(serial) + 8.0);
    assert_eq!(sandbox.cells("--resume run.npz --set RATE=8 --steps 2 --save sum=sum.npy"), [expected]);
    assert_eq!(sandbox.array("sum.npy").1, [3.0 + 4.0 + 5.0]);
}

#[test]
fn a_grid_and_passes_without_shaders_in_a_checkpoint_resume_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", include_bytes!("stored/1-neighbours/scene.toml"));
    sandbox.write("sim.comp", include_bytes!("stored/1-neighbours/sim.comp"));
    sandbox.write("run.npz", include_bytes!("stored/1-neighbours/run.npz"));
    // The points' sums are 22, 11 and 22.
    assert_eq!(sandbox.cells("--resume run.npz --steps 1 --save total=total.npy"), [0.0, 11.0, 33.0]);
    assert_eq!(sandbox.array("total.npy").1, [44.0]);
}

#[test]
fn checkpoints_that_name_their_ancestors_and_their_code_merge_and_resume_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", include_bytes!("stored/1-totals/scene.toml"));
    sandbox.write("sim.comp", include_bytes!("stored/1-totals/sim.comp"));
    // Two steps of two calls each, and then three more.
    sandbox.write("early.npz", include_bytes!("stored/1-totals/early.npz"));
    sandbox.write("late.npz", include_bytes!("stored/1-totals/late.npz"));
    let resumed = sandbox.run("--resume late.npz --steps 1 --checkpoint now.npz");
    assert_eq!(resumed["faults"][0]["step"], 0, "the code is the same, so the old fault stands");
    for (files, calls) in [("early.npz late.npz", 10), ("now.npz late.npz early.npz", 12)] {
        let merged = sandbox.line(&format!("merge {files} --json")).succeeded().json();
        assert_eq!(merged["stats"][0]["calls"], calls, "{files}");
    }
}
