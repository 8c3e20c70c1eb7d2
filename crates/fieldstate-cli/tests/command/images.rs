//! Images in passes, draws and checkpoints.

use serde_json::json;

use crate::built_in::pixels;
use crate::sandbox::Sandbox;

const LIFE: &str = "#version 430
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0, r8ui) readonly uniform uimage2D last;
    layout(binding = 1, r8ui) writeonly uniform uimage2D next;
    {% property \"fieldProbe\" %}
    void main() {
        ivec2 at = ivec2(gl_GlobalInvocationID.xy), size = imageSize(next);
        if (any(greaterThanEqual(at, size))) return;
        uint own = imageLoad(last, at).r, around = 0u - own;
        for (int i = 0; i < 9; i++) around += imageLoad(last, (at + size + ivec2(i % 3, i / 3) - 1) % size).r;
        imageStore(next, at, uvec4(around == 3u || (around == 2u && own == 1u)));
        fieldProbe(float(own));
    }";

/// A glider on a board of 10 by 7, this many places down and to the right.
fn glider(moved: usize) -> Vec<f64> {
    let mut board = vec![0.0; 70];
    for (x, y) in [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)] {
        board[(x + moved) % 10 + 10 * ((y + moved) % 7)] = 1.0;
    }
    board
}

fn life() -> Sandbox {
    let scene = r#"
        images.board = { format = "r8ui", ping-pong = true, init = "start.npy" }
        probes.fieldProbe = {}
        passes = [{ shader = "sim.comp", threads = [10, 7], bind = { last = "board.previous", next = "board" } }]"#;
    let sandbox = Sandbox::with(scene, LIFE);
    sandbox.write_doubles("start.npy", &[7, 10], &glider(0));
    sandbox
}

#[test]
fn a_glider_crosses_a_ping_pong_and_a_checkpoint() {
    let sandbox = life();
    let seen = sandbox.run("--steps 24 --races --save board=whole.npy");
    assert_eq!(sandbox.array("whole.npy"), (vec![7, 10], glider(6)));
    assert_eq!((&seen["faults"], &seen["probes"]["fieldProbe"]["non_zero_count"]), (&json!([]), &json!(5)));

    sandbox.run("--steps 13 --checkpoint run.npz");
    std::fs::remove_file(sandbox.path("start.npy")).unwrap();
    sandbox.run("--steps 11 --resume run.npz --save board=resumed.npy");
    assert_eq!(sandbox.read("resumed.npy"), sandbox.read("whole.npy"));

    sandbox.edit("scene.toml", "init = \"start.npy\"", "size = [7, 10]");
    sandbox.line("run scene.toml --headless --steps 1 --resume run.npz").failed_with(&["board", "10 × 7"]);
}

#[test]
fn a_texel_outside_is_a_fault_with_its_line() {
    let sandbox = life();
    sandbox.edit("sim.comp", "imageStore(next, at,", "imageStore(next, at + ivec2(0, 1),");
    let fault = json!({ "kind": "write", "file": "sim.comp", "line": 11, "step": 0, "invocation": 96, "buffer": "board",
        "index": 7, "length": 7 });
    assert_eq!(sandbox.run("--steps 2")["faults"], json!([fault]));
}

#[test]
fn draws_into_an_image_run_once_a_step_after_the_passes_and_resume() {
    let scene = r#"
        images.trail = { size = [2, 1], format = "rgba16f", mips = true }
        picture.size = [1, 1]
        passes = [{ shader = "sim.comp", threads = 2, bind.trail = "trail" }]
        draws = [
            { fragment = "show.frag", bind.trail = "trail" },
            { fragment = "add.frag", into = "trail", blend = "add", bind.step = "step" },
        ]"#;
    let halve = "#version 450
        layout(rgba16f) uniform image2D trail;
        void main() { ivec2 at = ivec2(gl_WorkGroupID.x, 0); imageStore(trail, at, 0.5 * imageLoad(trail, at)); }";
    let sandbox = Sandbox::with(scene, halve);
    let fragment = |rest| {
        format!("#version 450\nlayout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour; {rest}")
    };
    sandbox.write(
        "add.frag",
        fragment("uniform float step; void main() { colour = vec4(64.0 * uv.x, step, 0, 1); }"),
    );
    let show =
        "uniform sampler2D trail; void main() { colour = vec4(textureLod(trail, uv, 1.0).rgb / 255.0, 1); }";
    sandbox.write("show.frag", fragment(show));

    sandbox.run("--steps 3 --checkpoint run.npz");
    sandbox.run("--steps 1 --resume run.npz --save trail=trail.npy --png out.png");
    let (shape, texels) = sandbox.array("trail.npy");
    assert_eq!(
        (&shape[..], &texels[..3], &texels[4..7]),
        (&[1, 2, 4][..], &[30.0, 4.25, 0.0][..], &[90.0, 4.25, 0.0][..])
    );
    assert_eq!(pixels(sandbox.read("out.png")).1, [[60, 4, 0]]);
}

#[test]
fn a_slot_samples_a_volume_with_each_way_to_name_a_sampler() {
    let scene = r#"
        images.fog = { size = [2, 1, 2], format = "r32f", init = "fog.npy", wrap = "clamp" }
        buffers.cells = { type = "vec4", count = 1 }
        [[passes]]
        shader = "sim.comp"
        threads = 1
        bind = { cells = "cells", whole = "fog", bare = "fog", same = "fog", own = { filter = "nearest", wrap = "repeat" } }
        slots.look = "look.glsl""#;
    let shader = "#version 450
        uniform sampler3D whole; uniform texture3D bare; uniform sampler same, own, unbound;
        buffer Cells { vec4 cells[]; };
        {{ stack.auto.look }}
        void main() { cells[0] = look(vec4(1.25, 0.5, 0.625, 0)); }";
    let sandbox = Sandbox::with(scene, shader);
    let samples = ["whole", "sampler3D(bare, same)", "sampler3D(bare, own)", "sampler3D(bare, unbound)"]
        .map(|sampler| format!("textureLod({sampler}, at.xyz, 0.0).r"));
    sandbox.write("look.glsl", format!("vec4 look(vec4 at) {{ return vec4({}); }}", samples.join(", ")));
    sandbox.write_doubles("fog.npy", &[2, 1, 2], &[1.0, 4.0, 2.0, 8.0]);
    assert_eq!(sandbox.cells("--steps 1"), [7.0, 7.0, 2.0, 7.0]);
}

#[test]
fn what_cannot_work_is_named_before_a_device_is_opened() {
    for (file, from, to, phrases) in [
        ("scene.toml", "r8ui", "rgb8ui", &["scene.toml:2", "`rgba8ui`"][..]),
        ("scene.toml", "r8ui", "r32ui", &["`board`", "r8ui", "r32ui"]),
        ("scene.toml", "r8ui", "rgba8ui", &["`board`", "(7, 10)", "4 channels"]),
        ("scene.toml", "ping-pong", "size = [7, 10], ping-pong", &["`board`", "10 × 7", "7 × 10"]),
        ("scene.toml", "ping-pong", "filter = \"linear\", ping-pong", &["`board`", "cannot blend integers"]),
        ("scene.toml", "init = \"start.npy\"", "size = [16385, 1]", &["`board`", "16384"]),
        ("scene.toml", "init = \"start.npy\"", "size = [2048, 2048, 1025]", &["`board`", "4 GiB"]),
        ("scene.toml", "init = \"start.npy\"", "size = [4, 4, 4]", &["`board`", "3 dimensions"]),
        ("scene.toml", ", init = \"start.npy\"", "", &["`board`", "needs a `size`"]),
        ("scene.toml", "next = \"board\"", "next = \"bord\"", &["`bord`", "`board`"]),
        ("scene.toml", "next = \"board\"", "next = 1", &["`next`", "image"]),
        ("scene.toml", ", next = \"board\"", "", &["next", "uimage2D"]),
        (
            "scene.toml",
            "probes.fieldProbe = {}",
            "buffers.board = { type = \"int\", count = 1 }",
            &["`board`"],
        ),
        (
            "sim.comp",
            "{% property",
            "uniform samplerCube sky; vec4 up = texture(sky, vec3(1));\n{% property",
            &["`sky`"],
        ),
    ] {
        let sandbox = life();
        sandbox.edit(file, from, to);
        sandbox.line("check scene.toml").failed_with(phrases);
    }
}
