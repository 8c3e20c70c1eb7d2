//! A resumed run equals an unbroken one, or it is refused.

use field_checkpoint::{Array, Checkpoint, Scalar};

use crate::built_in::pixels;
use crate::sandbox::{Sandbox, scalar, shader};

const RESUME: &str = "run scene.toml --headless --steps 1 --resume run.npz";

#[test]
fn time_goes_on_from_where_it_was_under_each_new_dt() {
    let sandbox = Sandbox::storing("float", "\"time\"", "dt = 0.125");
    sandbox.run("--steps 80 --checkpoint run.npz");
    sandbox.edit("scene.toml", "0.125", "0.5");
    assert_eq!(sandbox.cells("--steps 1 --resume run.npz --allow-changes --checkpoint run.npz"), [10.0]);
    assert_eq!(sandbox.cells("--steps 3 --resume run.npz --checkpoint run.npz"), [11.5]);
    sandbox.edit("scene.toml", "0.5", "2");
    assert_eq!(sandbox.cells("--steps 2 --resume run.npz --allow-changes"), [14.0]);
    // This is the same float, so it is the same scene, and the checkpoint's own dt holds.
    sandbox.edit("scene.toml", "dt = 2", "dt = 0.50000001");
    sandbox.line(RESUME).said_once("dt is 0.5 as in the checkpoint");
}

#[test]
fn numbers_edited_with_numpy_are_the_numbers_that_it_shows() {
    let sandbox = Sandbox::storing("float", "\"gain\"", "knobs.gain = 1");
    sandbox.edit("sim.comp", "= float", "+= float");
    sandbox.run("--steps 1 --checkpoint run.npz");
    for gain in [scalar(Scalar::I64, 2_i64), scalar(Scalar::F32, 2_f32)] {
        let cells = Array::new(Scalar::F64, &[1], 0.5_f64.to_le_bytes().into()).unwrap();
        sandbox.edit_checkpoint("run.npz", Some(4), &[("knobs/gain", gain), ("cells", cells)]);
        assert_eq!(sandbox.run("--steps 1 --resume run.npz --save cells=out.npy")["steps"], 5);
        assert_eq!(sandbox.array("out.npy").1, [2.5]);
    }
    let two = Array::new(Scalar::U8, &[2], vec![1, 2]).unwrap();
    for (gain, phrase) in [(two, "one number"), (scalar(Scalar::F64, 1e39), "range")] {
        sandbox.edit_checkpoint("run.npz", None, &[("knobs/gain", gain)]);
        sandbox.line(RESUME).failed_with(&["knobs/gain", phrase]);
    }
    sandbox.edit("scene.toml", "\"float\"", "\"int\"");
    sandbox
        .line(&format!("{RESUME} --allow-changes"))
        .failed_with(&["`cells` is float64 [1] in the checkpoint"]);
}

#[test]
fn resuming_needs_no_init_file() {
    for count in ["count = 1, ", ""] {
        let sandbox = Sandbox::counter("");
        sandbox.edit("scene.toml", "count = 1 ", &format!("{count}init = \"start.npy\" "));
        sandbox.write_doubles("start.npy", &[1], &[10.0]);
        sandbox.run("--steps 1 --checkpoint run.npz");
        std::fs::remove_file(sandbox.path("start.npy")).unwrap();
        assert_eq!(sandbox.cells("--steps 1 --resume run.npz"), [12.0]);
        sandbox.line("run . --headless --steps 1").failed_with(&["start.npy"]);
    }
}

#[test]
fn resuming_needs_no_working_slot_file() {
    let sandbox = Sandbox::counter("");
    sandbox.edit("scene.toml", "bind.cells", "slots.f = \"f.stack\", bind.cells");
    sandbox.edit("sim.comp", "void main", "{{ stack.auto.f }}\nvoid main");
    sandbox.edit("sim.comp", "1.0", "f(vec4(0)).x");
    sandbox.write("f.stack", "5");
    sandbox.run("--steps 1 --checkpoint run.npz");
    sandbox.write("f.stack", "oops");
    sandbox.line(RESUME).said_once("unknown word `oops`");
    sandbox.line(&format!("{RESUME} --allow-changes")).failed_with(&["oops"]);
    std::fs::remove_file(sandbox.path("f.stack")).unwrap();
    assert_eq!(sandbox.cells("--steps 1 --resume run.npz"), [10.0]);
    sandbox.line("check scene.toml").failed_with(&["scene.toml:3:", "f.stack", "cannot read"]);
}

#[cfg(unix)]
#[test]
fn a_checkpoint_goes_out_through_a_pipe_and_comes_back_through_one() {
    let sandbox = Sandbox::counter("");
    let script = "set -o pipefail; run --steps 3 --checkpoint /dev/stdout | run --steps 4 --resume /dev/stdin --save cells=out.npy";
    sandbox.script(script).succeeded();
    assert_eq!(sandbox.array("out.npy").1, [7.0]);
    sandbox.line("run . --headless --resume /dev/zero").failed_with(&["is not a checkpoint"]);
}

const TABLE: &str = r#"
    buffers.cells = { type = "float", count = 2 }
    buffers.table = { type = "uvec2", count = 4 }
    passes = [
        { shader = "setup.comp", threads = 1, once = true, bind = { table = "table", cells = "cells" } },
        { shader = "sim.comp", threads = 1, bind = { table = "table", cells = "cells" } },
    ]
"#;

/// Setup stores the address of `cells` in `table`, and each step adds 1 through it.
fn table_of(ty: &str) -> Sandbox {
    let declarations = format!(
        "#extension GL_EXT_buffer_reference_uvec2 : require
        struct Row {{ uvec2 label; {ty} to; }};
        layout(binding = 0) buffer Table {{ Row rows[]; }} table;
        layout(push_constant) uniform P {{ Floats cells; }} pc;"
    );
    // A stale address is never followed, so a failure here cannot harm the device.
    let step = "if (i == 0u && uvec2(table.rows[1].to) == uvec2(pc.cells)) pc.cells.a[0] += 1.0;";
    let sandbox = Sandbox::with(TABLE, &shader(&declarations, step));
    let stored = if ty == "Floats" { "pc.cells" } else { "uvec2(pc.cells)" };
    sandbox.write("setup.comp", shader(&declarations, &format!("table.rows[1].to = {stored};")));
    sandbox.run("--steps 5 --checkpoint run.npz");

    // Some drivers give the same addresses in every run, so the checkpoint is made to come from elsewhere.
    let address = 0x1234_5678_9a00_u64;
    let table = Array::new(Scalar::U32, &[4, 2], bytemuck::cast_slice(&[0, 0, 0, address]).to_vec()).unwrap();
    sandbox.edit_checkpoint(
        "run.npz",
        None,
        &[("table", table), ("addresses/cells", scalar(Scalar::U64, address))],
    );
    sandbox
}

#[test]
fn a_stored_reference_leads_to_its_buffer_again() {
    assert_eq!(table_of("Floats").cells("--steps 5 --resume run.npz"), [10.0, 0.0]);
}

#[test]
fn an_address_stored_as_numbers_is_refused_with_its_buffer() {
    let sandbox = table_of("uvec2");
    sandbox.line(RESUME).failed_with(&["at byte 24, `table` holds an address within `cells`"]);
    sandbox.line(&format!("{RESUME} --allow-changes")).said_once("warning: at byte 24");
}

#[test]
fn an_address_is_refused_if_the_checkpoint_does_not_say_where_it_led() {
    for ty in ["Floats", "uvec2"] {
        let sandbox = table_of(ty);
        sandbox.run("--steps 5 --checkpoint run.npz");
        let stored = Checkpoint::load(sandbox.path("run.npz")).unwrap();
        let mut bare = Checkpoint::new(stored.identity().clone(), stored.step());
        for name in ["cells", "table"] {
            bare.set_array(name, stored.array(name).unwrap().clone());
        }
        bare.save(sandbox.path("run.npz")).unwrap();
        sandbox.line(RESUME).failed_with(&["at byte 24, `table` holds an address"]);
    }
}

#[test]
fn addresses_are_not_looked_for_where_no_shader_can_store_one() {
    let sandbox = Sandbox::counter("stats = {}\nprobes.seen = {}\npools.drops.capacity = 4");
    let properties =
        ["fieldStats", "seen", "drops"].map(|name| format!("{{% property \"{name}\" %}}\n")).concat();
    let calls =
        "fieldStatsRecord(0, fieldStatsSmoothedMean(0, 0, 1.0)); seen(1.0); uvec2 id; dropsSpawnNth(0, id);";
    sandbox.edit("sim.comp", "void main() {", &format!("{properties}void main() {{ {calls}"));
    sandbox.run("--steps 0 --checkpoint run.npz");
    assert!(!Checkpoint::load(sandbox.path("run.npz")).unwrap().contains("addresses/cells"));
}

#[test]
fn each_draw_keeps_its_own_slots_wherever_it_stands() {
    let draw = |fragment: &str, x: f32, colour: &str| {
        format!(
            "[[draws]]\nvertex = \"dot.vert\"\nfragment = \"{fragment}\"\nvertices = 1\ntopology = \"points\"\n\
             bind.x = {x}\nslots.colour.stack = \"{colour}\"\n"
        )
    };
    let sandbox = Sandbox::new();
    let scene =
        |draws: &[String]| sandbox.write("scene.toml", format!("picture.size = [2, 1]\n{}", draws.concat()));
    let vertex = "#version 450\nlayout(push_constant) uniform P { float x; } pc;
        void main() { gl_PointSize = 1.0; gl_Position = vec4(pc.x, 0, 0, 1); }";
    let fragment = "#version 450\nlayout(location = 0) out vec4 pixel;\n{{ stack.auto.colour }}
        void main() { pixel = vec4(colour(vec4(0)).rgb, 1); }";
    sandbox.write("dot.vert", vertex);
    sandbox.write("dot.frag", fragment);
    sandbox.write("other.frag", fragment.replace(".rgb", ".bgr"));
    let resumed = || {
        sandbox.run("--steps 0 --resume run.npz --png out.png");
        pixels(sandbox.read("out.png")).1
    };
    scene(&[draw("dot.frag", -0.5, "[1, 0, 0]"), draw("dot.frag", 0.5, "[0, 0, 1]")]);
    sandbox.run("--steps 1 --checkpoint run.npz");

    scene(&[draw("dot.frag", 0.5, "[1, 1, 1]"), draw("dot.frag", -0.5, "[1, 1, 1]")]);
    assert_eq!(resumed(), [[255, 0, 0], [0, 0, 255]]);
    // A new draw takes no text from the one that stood in its place.
    scene(&[draw("other.frag", -0.5, "[0, 1, 0]"), draw("dot.frag", 0.5, "[1, 1, 1]")]);
    assert_eq!(resumed(), [[0, 255, 0], [0, 0, 255]]);
}
