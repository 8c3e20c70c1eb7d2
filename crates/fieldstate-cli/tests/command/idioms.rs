//! Shaders written as other engines have them, under a short scene and under one that `new --for` drafts.

use serde_json::json;

#[cfg(unix)]
use crate::running::Running;
use crate::sandbox::Sandbox;

const SHADERS: [(&str, &str); 5] = [
    ("block.comp", include_str!("idioms/block.comp")),
    ("loose.cs", include_str!("idioms/loose.cs")),
    ("godot.glsl", include_str!("idioms/godot.glsl")),
    ("flock.wgsl", include_str!("idioms/flock.wgsl")),
    ("stages.wesl", include_str!("idioms/stages.wesl")),
];

fn with_shaders(scene: &str) -> Sandbox {
    let sandbox = Sandbox::with(scene, "");
    SHADERS.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox
}

#[test]
fn a_uniform_block_takes_live_values_or_a_whole_buffer() {
    let sandbox = with_shaders(
        r#"dt = 0.5
        buffers.particles = { type = "Particle", init = [{ pos = [0, 0, 0, 1], vel = [0, 0] }, { pos = [8, 0, 0, 2], vel = [0, 2] }] }
        buffers.settings = { type = "UBO", init = [{ deltaT = 0.5, particleCount = 2 }] }
        [[passes]]
        shader = "block.comp"
        threads = 2
        constants = { PULL = 1, "0" = 128 }
        bind = { particles = "particles", deltaT = "dt", particleCount = 2 }"#,
    );
    for whole in ["deltaT = \"dt\", particleCount = 2", "ubo = \"settings\""] {
        sandbox.edit("scene.toml", "deltaT = \"dt\", particleCount = 2", whole);
        assert_eq!(sandbox.run("--steps 2 --races --save particles=out.npy")["faults"], json!([]));
        assert_eq!(sandbox.record_floats("out.npy")[6..], [2.5, 1.75, 0.0, 2.0, -7.0, 1.5]);
    }
}

#[test]
fn loose_uniforms_keep_their_defaults() {
    let sandbox = with_shaders(
        r#"dt = 3
        buffers.velocity = { type = "vec4", count = 100 }
        images.shown.size = [10, 10]
        passes = [{ shader = "loose.cs", groups = 1, bind = { Vel = "velocity", imgOutput = "shown", t = "time" } }]"#,
    );
    sandbox.run("--steps 3 --save shown=out.npy");
    assert_eq!(sandbox.array("out.npy"), (vec![10, 10, 4], [0.0, -6.0, 6.0, 1.0].repeat(100)));
}

#[test]
fn a_godot_shader_shifts_an_image() {
    let sandbox = with_shaders(
        r#"images.water = { format = "r32f", init = "in.npy", ping-pong = true }
        [[passes]]
        shader = "godot.glsl"
        threads = [4, 1]
        bind = { before = "water.previous", after = "water", texture_size = [4, 1], damp = 0.5 }"#,
    );
    sandbox.write_doubles("in.npy", &[1, 4], &[4.0, 8.0, 12.0, 16.0]);
    sandbox.run("--steps 2 --save water=out.npy");
    assert_eq!(sandbox.array("out.npy").1, [3.0, 4.0, 4.0, 4.0]);
}

#[test]
fn wgsl_structs_ping_pong_and_reload() {
    let sandbox = with_shaders(
        r#"buffers.birds = { type = "Bird", ping-pong = true, init = [{ pos = [0, 0], vel = [0, 1] }, { pos = [8, 0], vel = [0, 0] }] }
        [[passes]]
        shader = "flock.wgsl"
        threads = 2
        constants.blockSize = 1
        bind = { source = "birds.previous", destination = "birds", deltaT = 1, "rules.cohesion" = 0.25 }"#,
    );
    sandbox.run("--steps 2 --save birds=out.npy");
    assert_eq!(sandbox.record_floats("out.npy"), [5.0, 1.75, 3.0, 0.75, 3.0, 0.25, -3.0, 0.25]);

    #[cfg(unix)]
    {
        let mut running = Running::start(&sandbox, "run scene.toml --headless --save birds=out.npy");
        running.wait_for("Running");
        sandbox.edit("flock.wgsl", "= bird;", "= Bird(vec2(7.0), vec2(9.0));");
        running.wait_for("Reloaded the shader");
        sandbox.edit("flock.wgsl", "vec2(7.0)", "seven");
        running.wait_for("flock.wgsl:20");
        running.interrupt().succeeded();
        assert_eq!(sandbox.record_floats("out.npy"), [7.0, 7.0, 9.0, 9.0].repeat(2));
    }
}

#[test]
fn two_entry_points_of_one_file_set_up_and_step() {
    let sandbox = with_shaders(
        r#"images.cells = { size = [8, 8], format = "r32f", ping-pong = true }
        passes = [
            { shader = "stages.wesl", entry = "init", once = true, groups = 1, bind = { input = "cells.previous", output = "cells" } },
            { shader = "stages.wesl", entry = "update", groups = 1, bind = { input = "cells.previous", output = "cells" } },
        ]"#,
    );
    assert_eq!(sandbox.cells("--steps 3"), Vec::from_iter((0..64).map(|i| f64::from(3 + i / 8))));
}

#[test]
fn a_drafted_scene_runs_as_it_is_and_marks_its_guesses() {
    for (name, _) in SHADERS {
        let sandbox = with_shaders("");
        sandbox.line(&format!("new drafted --for {name}")).succeeded();
        let scene = sandbox.text("drafted/scene.toml");
        assert!(scene.lines().any(|line| line.starts_with("threads") && line.contains("# guess")), "{scene}");
        let outcome =
            sandbox.line("run drafted --headless --json --steps 2 --races --report out.html").succeeded();
        assert!(
            outcome.json()["faults"] == json!([]) && !outcome.stderr.contains("warning"),
            "{name}: {}",
            outcome.stderr
        );
        sandbox.line(&format!("new drafted --for {name}")).failed_with(&["already exists"]);
    }
    let sandbox = Sandbox::with("", "#version 450\nvoid main() { oops; }");
    sandbox.line("new drafted --for sim.comp").failed_with(&["sim.comp:2"]);
    assert!(!sandbox.path("drafted").exists());
}

#[test]
fn a_draft_makes_a_ping_pong_only_of_bindings_that_are_named_alike() {
    let blocks = ["PosIn", "PosOut", "vel_prev", "vel_next", "Rest"]
        .map(|name| format!("buffer {name} {{ vec4 {name}_[]; }};"));
    let body = "void main() { uint i = gl_GlobalInvocationID.x; PosOut_[i] = PosIn_[i]; vel_next_[i] = vel_prev_[i] + Rest_[i]; }";
    let sandbox = Sandbox::with("", &format!("#version 430\n{}\n{body}", blocks.join("\n")));
    sandbox.line("new drafted --for sim.comp").succeeded();
    let scene = sandbox.text("drafted/scene.toml");
    for line in [r#"PosIn = "PosOut.previous""#, r#"vel_prev = "vel_next.previous""#, r#"Rest = "Rest""#] {
        assert!(scene.contains(line), "{scene}");
    }
}

#[test]
fn wgsl_computes_in_halves() {
    let scene = r#"
        buffers.cells = { type = "float", init = [3] }
        passes = [{ shader = "halve.wgsl", threads = 1, bind = { cells = "cells" } }]
    "#;
    let sandbox = Sandbox::with(scene, "");
    sandbox.write(
        "halve.wgsl",
        "enable f16;
        @group(0) @binding(0) var<storage, read_write> cells: array<f32>;
        @compute @workgroup_size(1) fn main() { cells[0] = f32(f16(cells[0]) * 0.5h); }",
    );
    assert_eq!(sandbox.cells("--steps 1"), [1.5]);
}
