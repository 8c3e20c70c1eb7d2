//! Draws and instruments: no output changes another, or the state.

use crate::sandbox::{Sandbox, shader};

const SCENE: &str = r#"
    probes.seen = {}
    stats.accumulate = true
    picture.size = [10, 10]
    passes = [{ shader = "sim.comp", threads = 64, bind.step = "step" }]
    draws = [{ vertex = "cover.vert", fragment = "paint.frag", vertices = 3 }]
"#;
const PROPERTIES: &str = "{% property \"fieldStats\" %}\n{% property \"seen\" %}";

fn sandbox(pass: &str, draw: &str) -> Sandbox {
    let declarations = format!("layout(push_constant) uniform P {{ uint step; }} pc;\n{PROPERTIES}");
    let sandbox = Sandbox::with(SCENE, &shader(&declarations, pass));
    let corner = "vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0";
    sandbox
        .write("cover.vert", format!("#version 450\nvoid main() {{ gl_Position = vec4({corner}, 0, 1); }}"));
    let fragment = format!("#version 450\n{PROPERTIES}\nlayout(location = 0) out vec4 pixel;");
    sandbox.write("paint.frag", format!("{fragment}\nvoid main() {{ pixel = vec4(1); {draw} }}"));
    sandbox
}

#[test]
fn an_instrument_that_passes_only_include_describes_the_draw() {
    let sandbox = sandbox("", "seen(1.0); fieldStatsRecord(0, 1.0);");
    for options in ["--steps 3 --png out.png", "--steps 3"] {
        let json = sandbox.run(options);
        assert_eq!([&json["probes"]["seen"]["invocation_count"], &json["stats"][0]["calls"]], [100, 300]);
    }
}

#[test]
fn totals_that_only_draws_feed_count_each_step_once_however_it_is_drawn_or_resumed() {
    let sandbox = sandbox("", "fieldStatsRecord(0, gl_FragCoord.x);");
    let whole = sandbox.run("--steps 7")["stats"].clone();
    assert_eq!([&whole[0]["calls"], &whole[0]["mean"]], [700, 5]);
    assert_eq!(sandbox.run("--steps 0 --checkpoint run.npz")["stats"][0]["calls"], 0);
    sandbox.run("--steps 3 --resume run.npz --checkpoint run.npz --png {step}.png --series rows.csv");
    assert_eq!(sandbox.run("--steps 0 --resume run.npz --checkpoint run.npz")["stats"][0]["calls"], 300);
    assert_eq!(sandbox.run("--steps 4 --resume run.npz --checkpoint last.npz")["stats"], whole);
    assert_eq!(sandbox.line("merge run.npz last.npz --json").succeeded().json()["stats"], whole);
}

#[test]
fn a_checkpoint_has_the_last_pictures_stats_and_changes_no_picture() {
    let sandbox = sandbox("", "fieldStatsRecord(0, 0.5); pixel.r = fieldStatsRead(0).mean;");
    sandbox.edit("scene.toml", "accumulate = true", "channels = 1");
    let whole = sandbox.run("--steps 5 --png whole.png")["stats"].clone();
    sandbox.run("--steps 2 --checkpoint run.npz");
    let resumed = sandbox.run("--steps 3 --resume run.npz --checkpoint run.npz --png resumed.png");
    assert_eq!((&whole[0]["calls"], &resumed["stats"]), (&100.into(), &whole));
    assert!(sandbox.read("whole.png") == sandbox.read("resumed.png"));
    assert_eq!(sandbox.line("merge run.npz --json").succeeded().json()["stats"], whole);
}

#[test]
fn a_smoothed_value_that_only_draws_feed_moves_once_a_step() {
    let draw = "fieldStatsRecord(0, 16.0 * step); pixel.r = fieldStatsSmoothedMean(0, 0, 1.0) / 255.0;";
    let sandbox = sandbox("", draw);
    sandbox.edit("paint.frag", "void main", "layout(push_constant) uniform P { uint step; };\nvoid main");
    sandbox.edit("scene.toml", "vertices = 3", "vertices = 3, bind.step = 'step'");
    sandbox.run("--steps 4 --png plain.png");
    sandbox.run("--steps 4 --png {step}.png");
    // Half of the way from 0 to 16, and from there to 32.
    let reds = ["plain.png", "000004.png"].map(|name| crate::built_in::pixels(sandbox.read(name)).1[0][0]);
    assert_eq!(reds, [20, 20]);
}

#[test]
fn a_picture_changes_neither_the_figures_nor_the_checkpoint() {
    let sandbox = sandbox("fieldStatsRecord(0, 1.0);", "fieldStatsRecord(0, 1000.0);");
    let plain = sandbox.run("--steps 3 --checkpoint plain.npz");
    assert_eq!([&plain["stats"][0]["calls"], &plain["stats"][0]["mean"]], [192, 1]);
    let resumed = sandbox.run("--steps 0 --resume plain.npz --png out.png --checkpoint drawn.npz");
    assert_eq!(resumed["stats"], plain["stats"]);
    assert!(sandbox.read("plain.npz") == sandbox.read("drawn.npz"));
    assert_eq!(sandbox.run("--steps 0 --png out.png")["stats"][0]["calls"], 0);
}

#[test]
fn a_smoothed_value_that_only_a_draw_asks_for_moves_at_every_step() {
    let sandbox = sandbox(
        "fieldStatsRecord(0, 10.0 * pc.step);",
        "pixel.r = fieldStatsSmoothedMean(0, 0, 4.0) / 255.0;",
    );
    let share = 1.0 - 0.5_f64.powf(0.25);
    let expected = (1..20).fold(0.0, |old, step| old + share * (10.0 * f64::from(step) - old));
    sandbox.run("--steps 20 --png whole.png");
    let red = crate::built_in::pixels(sandbox.read("whole.png")).1[0][0];
    assert_eq!(f64::from(red), expected.round());
    sandbox.run("--steps 9 --checkpoint run.npz");
    sandbox.run("--steps 11 --resume run.npz --png resumed.png");
    assert!(sandbox.read("whole.png") == sandbox.read("resumed.png"));
}

#[test]
fn draws_ask_from_the_first_step_whatever_the_frame_and_from_a_checkpoint_in_which_they_had_not() {
    let smoothed = "pixel.r = fieldStatsSmoothedMean(0, 0, 1.0) / 255.0;";
    let sandbox = sandbox("fieldStatsRecord(0, 16.0 * pc.step);", smoothed);
    let red = |options: &str| {
        sandbox.run(&format!("{options} --png out.png"));
        crate::built_in::pixels(sandbox.read("out.png")).1[0][0]
    };
    sandbox.edit("scene.toml", "picture.size", "picture.steps-per-frame = 16\npicture.size");
    // Half of the way from 0 to 16, and from there to 32.
    assert_eq!(red("--steps 3"), 20);
    sandbox.edit("paint.frag", smoothed, "/**/");
    sandbox.run("--steps 9 --checkpoint run.npz");
    sandbox.edit("paint.frag", "/**/", smoothed);
    // From 128 to 144, and from there to 160.
    assert_eq!(red("--steps 2 --resume run.npz"), 148);
}

#[test]
fn a_draw_that_the_state_depends_on_runs_at_every_frame_and_across_a_checkpoint() {
    let cells = "layout(binding = 0) buffer Cells { float sum; } cells;\n{%";
    let (read, ask) =
        ("if (i == 0u) cells.sum += fieldStatsRead(0).mean;", "fieldStatsSmoothedMean(0, 0, 4.0);");
    let store = format!("if (gl_FragCoord.xy == vec2(0.5)) cells.sum += 2.0; {ask}");
    for (pass, draw) in [(read, "fieldStatsRecord(0, 2.0);"), ("fieldStatsRecord(0, 1.0);", &store)] {
        let sandbox = sandbox(pass, draw);
        sandbox.edit(
            "scene.toml",
            "bind.step = \"step\" }",
            "bind = { step = \"step\", cells = \"cells\" } }, SETUP",
        );
        sandbox.edit("scene.toml", "SETUP", "{ shader = \"setup.comp\", threads = 1, once = true }");
        sandbox.edit(
            "scene.toml",
            "3 }]",
            "3, bind.cells = \"cells\" }]\nbuffers.cells = { type = \"float\", count = 1 }",
        );
        sandbox.write("setup.comp", shader(PROPERTIES, "fieldStatsRecord(0, 0.0);"));
        for file in ["sim.comp", "paint.frag"] {
            sandbox.write(file, sandbox.text(file).replacen("{%", cells, 1));
        }
        // There is a draw between each two steps.
        assert_eq!(sandbox.cells("--steps 10"), [18.0], "{draw}");
        sandbox.run("--steps 5 --checkpoint run.npz");
        assert_eq!(sandbox.cells("--steps 5 --resume run.npz"), [18.0], "{draw}");
    }
}
