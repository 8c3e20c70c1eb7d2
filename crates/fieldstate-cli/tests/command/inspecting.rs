//! `--inspect`, `--probe`, `--capture` and `--follow`.

use serde_json::{Value, json};

use crate::built_in::pixels;
use crate::sandbox::{Sandbox, shader};

const SCENE: &str = r#"
    buffers.cells = { type = "float", count = 640 }
    passes = [{ shader = "sim.comp", threads = 640, bind = { cells = "cells", step = "step" } }]
"#;
const PUSH: &str = "layout(push_constant) uniform P { Floats cells; uint step; } pc;";
/// It begins on line 9.
const BODY: &str = "float speed = sqrt(float(i) - 39.0);
    vec2 pair = vec2(i, pc.step);
    if (i < 12u)
        pair.y = -1.0;
    // Nothing happens here, not even </pre><script>.
    for (uint k = 0u; k < (i & 3u); k++)
        pair.x += 1.0;
    if (i > 9999u)
        pair.x = 0.0;
    pc.cells.a[i] = pair.x;";

fn sandbox() -> Sandbox {
    Sandbox::with(SCENE, &shader(PUSH, BODY))
}

#[track_caller]
fn line<'a>(json: &'a Value, file: &str, number: u32) -> &'a Value {
    let found =
        json["lines"].as_array().unwrap().iter().find(|it| it["file"] == file && it["line"] == number);
    found.unwrap_or_else(|| panic!("no {file}:{number} in {}", json["lines"]))
}

/// Its name, count, minimum and maximum.
fn brief(value: &Value) -> Value {
    json!([value["name"], value["count"], value["min"], value["max"]])
}

#[test]
fn the_json_has_the_figures_of_the_last_step() {
    let json = sandbox().run("--steps 5 --inspect sim.comp");
    let speed = &line(&json, "sim.comp", 9)["values"][0];
    assert_eq!(
        [&speed["count"], &speed["nan_count"], &speed["inf_count"], &speed["min"][0]],
        [640, 39, 0, 0]
    );
    assert!((speed["max"][0].as_f64().unwrap() - 600_f64.sqrt()).abs() < 1e-4);
    assert_eq!(speed["samples"].as_array().unwrap().len(), 601);
    assert_eq!(brief(&line(&json, "sim.comp", 10)["values"][0]), json!(["pair", 640, [0, 4], [639, 4]]));
    assert_eq!(line(&json, "sim.comp", 11)["branch"], json!({ "reached": 640, "taken": 12 }));
    assert_eq!(line(&json, "sim.comp", 14)["loop"], json!({ "entered": 640, "trips": 960 }));
    assert_eq!(brief(&line(&json, "sim.comp", 17)["values"][0]), json!(["pair.x", 0, [null], [null]]));

    let json = sandbox().run("--steps 1 --inspect sim.comp:12 --inspect ./sim.comp:15");
    let lines = json["lines"].as_array().unwrap().iter();
    assert_eq!(
        json!(Vec::from_iter(lines.map(|it| [&it["line"], &it["runs"]]))),
        json!([[12, 12], [15, 960]])
    );
}

#[test]
fn the_terminal_and_the_report_show_the_listing_with_text_as_text() {
    let sandbox = sandbox();
    let outcome = sandbox.line("run scene.toml --headless --steps 1 --inspect sim.comp --report out.html");
    let (printed, report) = (outcome.succeeded().stderr, sandbox.text("out.html"));
    for phrase in ["float speed = sqrt(float(i) - 39.0);", "39 NaN", "never ran", "true 12 of 640"] {
        assert!(printed.contains(phrase), "no {phrase:?} in {printed}");
        assert!(report.contains(phrase), "the report has no {phrase:?}");
    }
    assert!(report.contains("&lt;/pre&gt;&lt;script&gt;") && !report.contains("<script>"));
}

#[test]
fn what_cannot_be_inspected_is_refused_with_the_cause() {
    let sandbox = sandbox();
    sandbox.write("other.comp", shader("", ""));
    let refuses = |options: &str, phrases: &[&str]| {
        sandbox.line(&format!("run scene.toml --headless --steps 1 {options}")).failed_with(phrases);
    };
    refuses("--inspect sim.comp:13", &["sim.comp:13", "line 13 has no value", "nearest line with one is 12"]);
    refuses("--probe sim.comp:99", &["line 99 has no value"]);
    refuses("--inspect other.comp", &["does not use the file `other.comp`"]);
    refuses("--inspect sim.cmop", &["did you mean `sim.comp`?"]);
    refuses("--capture sim.comp:9:sped=out.npy", &["`sped`", "`speed`"]);

    let source = field_glsl::Source::text("sim.comp", sandbox.text("sim.comp"));
    let compiled = field_glsl::Compiler::new().compile(&source, field_glsl::Stage::Compute).unwrap();
    sandbox.write("sim.spv", bytemuck::cast_slice(&compiled.module().words_without_lines()));
    sandbox.edit("scene.toml", "sim.comp", "sim.spv");
    refuses("--inspect sim.spv", &["sim.spv", "SPIR-V with no lines"]);
    sandbox.write("sim.spv", bytemuck::cast_slice(&compiled.module().words()));
    let json = sandbox.run("--steps 1 --inspect sim.spv");
    assert_eq!(line(&json, "sim.comp", 9)["values"][0]["nan_count"], 39);
}

#[test]
fn a_pinned_probe_equals_one_that_is_written_in() {
    let sandbox = sandbox();
    let pinned = sandbox.run("--steps 3 --probe sim.comp:9 --probe sim.comp:15:pair.x");
    assert_eq!(pinned["probes"]["sim.comp:15:pair.x"]["invocation_count"], 960);

    sandbox.edit("sim.comp", "void main", "{% property \"speeds\" %}\nvoid main");
    sandbox.edit("sim.comp", "39.0);", "39.0); speeds(speed);");
    sandbox.edit("scene.toml", "passes", "probes.speeds = {}\npasses");
    let written = sandbox.run("--steps 3");
    for key in ["invocation_count", "finite_count", "nan_count", "exact_min", "exact_max"] {
        let wanted = &written["probes"]["speeds"][key];
        assert!(!wanted.is_null() && pinned["probes"]["sim.comp:9"][key] == *wanted, "{key}");
    }
}

#[test]
fn a_run_can_be_resumed_with_or_without_what_looks_at_it() {
    let sandbox = sandbox();
    sandbox.edit("sim.comp", "a[i] = pair.x", "a[i] += pair.x * pair.y");
    let (looking, whole) = ("--inspect sim.comp --probe sim.comp:9", sandbox.cells("--steps 6"));
    sandbox.run(&format!("--steps 2 --checkpoint run.npz {looking}"));
    sandbox.run("--steps 2 --resume run.npz --checkpoint run.npz");
    assert_eq!(sandbox.cells(&format!("--steps 2 --resume run.npz {looking}")), whole);
}

#[test]
fn a_capture_keeps_every_bit_of_a_64_bit_integer() {
    let body = "if (i > 0u) {\nuint64_t high = 0xfffffffffffffffful - i;\nint64_t low = -9007199254740992l - int(i);\n}";
    let extension = "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require";
    let sandbox =
        Sandbox::with(r#"passes = [{ shader = "sim.comp", threads = 64 }]"#, &shader(extension, body));
    sandbox.run("--steps 1 --capture sim.comp:10=high.npy --capture sim.comp:11=low.npy");
    for (name, code, first) in
        [("high.npy", "<u8", u64::MAX), ("low.npy", "<i8", (-1_i64 << 53).cast_unsigned())]
    {
        let file = sandbox.read(name);
        let (header, records) = file.split_at(file.len() - 64 * 9);
        assert!(String::from_utf8_lossy(header).contains(&format!("[('value', '{code}'), ('ran', '|u1')]")));
        let ran = (1..64).flat_map(|i| (first - i).to_le_bytes().into_iter().chain([1]));
        assert_eq!(records, Vec::from_iter([0; 9].into_iter().chain(ran)));
    }
}

#[test]
fn a_capture_is_an_array_or_a_picture_in_the_shape_of_the_dispatch() {
    let body = "uvec2 at = gl_GlobalInvocationID.xy;\nif (at.x > 0u) {\nfloat root = sqrt(float(at.x) - float(at.y));\n}";
    let sandbox =
        Sandbox::with(r#"passes = [{ shader = "sim.comp", threads = [64, 3] }]"#, &shader("", body));
    sandbox.run("--steps 1 --capture sim.comp:11=root.npy --capture sim.comp:11=root.png --capture sim.comp:9:at=at.npy");
    let (shape, roots) = sandbox.array("root.npy");
    assert_eq!(shape, [3, 64]);
    for (index, root) in roots.into_iter().enumerate() {
        let (x, y) = ((index % 64) as f64, (index / 64) as f64);
        assert!(
            if x == 0.0 || x < y { root.is_nan() } else { (root - (x - y).sqrt()).abs() < 1e-5 },
            "{x}, {y}"
        );
    }
    let (shape, places) = sandbox.array("at.npy");
    assert_eq!((shape, &places[2 * 69..2 * 70]), (vec![3, 64, 2], &[5.0, 1.0][..]));

    let (width, pixels) = pixels(sandbox.read("root.png"));
    let brightness = |at: usize| pixels[at].iter().map(|&it| u32::from(it)).sum::<u32>();
    assert_eq!((width, pixels.len(), pixels[2 * 64 + 1]), (64, 192, [255, 0, 255]));
    assert!(brightness(1) < brightness(20) && brightness(20) < brightness(63));
}

#[test]
fn following_lists_what_one_invocation_did() {
    let json = sandbox().run("--steps 2 --inspect sim.comp --follow 6");
    let followed = json["followed"].as_array().unwrap().iter();
    let wanted = json!([
        [8, "i", [6]],
        [9, "speed", [null]],
        [10, "pair", [6, 1]],
        [12, "pair.y", [-1]],
        [14, "k", [0]],
        [15, "pair.x", [7]],
        [14, "k", [1]],
        [15, "pair.x", [8]],
        [14, "k", [2]],
        [18, "pc.cells.a[i]", [8]]
    ]);
    assert_eq!(json!(Vec::from_iter(followed.map(|it| [&it["line"], &it["name"], &it["value"]]))), wanted);
    assert_eq!(json["followed"][1]["text"], "NaN");
}

#[test]
fn includes_slots_and_wgsl_are_inspected_and_probed() {
    let scene = r#"
        buffers.cells = { type = "float", count = 64 }
        [[passes]]
        shader = "sim.comp"
        threads = 64
        slots.law = "law.stack"
        [[passes]]
        shader = "fill.wgsl"
        threads = 64
        bind.cells = "cells"
    "#;
    let declarations = "#include \"lib/half.glsl\"\n{{ stack.auto.law }}";
    let sandbox = Sandbox::with(scene, &shader(declarations, "vec4 v = law(vec4(halve(float(i))));"));
    sandbox.write("lib/half.glsl", "\u{feff}float halve(float x) {\r\n    return x / 2.0;\r\n}\r\n");
    sandbox.write("law.stack", "input\n1 +");
    sandbox.write(
        "fill.wgsl",
        "@group(0) @binding(0) var<storage, read_write> cells: array<f32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
            let thrice = 3.0 * f32(id.x);
            cells[id.x] = thrice;
        }",
    );
    let json = sandbox
        .run("--steps 1 --inspect half.glsl --inspect law --inspect fill.wgsl --probe fill.wgsl:3 --probe lib/half.glsl:2");
    assert_eq!(brief(&line(&json, "lib/half.glsl", 2)["values"][0]), json!(["return", 64, [0], [31.5]]));
    assert_eq!(brief(&line(&json, "fill.wgsl", 3)["values"][0]), json!(["thrice", 64, [0], [189]]));
    let words = line(&json, "law.stack", 2)["values"].as_array().unwrap().iter();
    let words = Vec::from_iter(words.map(|it| [&it["name"], &it["max"][0]]));
    assert_eq!(json!(words), json!([["1", 1], ["+", 32.5]]));
    assert_eq!(
        [&json["probes"]["fill.wgsl:3"]["exact_max"][0], &json["probes"]["lib/half.glsl:2"]["exact_max"][0]],
        [189.0, 31.5]
    );
}

#[test]
fn a_word_that_stands_twice_on_a_line_goes_by_its_number() {
    let scene = r#"passes = [{ shader = "sim.comp", threads = 64, slots.law = "law.stack" }]"#;
    let sandbox = Sandbox::with(scene, &shader("{{ stack.auto.law }}", "vec4 v = law(vec4(i));"));
    sandbox.write("law.stack", "input 1 + 10 + 2 *");
    let json = sandbox.run("--steps 1 --probe law:1:+#1 --probe law:1:+#2 --probe law:1");
    let highest = ["law:1:+#1", "law:1:+#2", "law:1"].map(|name| &json["probes"][name]["exact_max"][0]);
    assert_eq!(highest, [64, 74, 148]);
    sandbox
        .line("run scene.toml --headless --steps 1 --probe law:1:+")
        .failed_with(&["more than once", ":1:+#2"]);
}

#[test]
fn a_pass_that_is_not_in_the_last_step_counts_nothing_there() {
    let sandbox = sandbox();
    sandbox.edit("scene.toml", "threads = 640", "threads = 640, every = 2");
    for (steps, count) in [(3, 640), (4, 0)] {
        let json = sandbox.run(&format!("--steps {steps} --inspect sim.comp:9"));
        assert_eq!(line(&json, "sim.comp", 9)["values"][0]["count"], count, "after {steps} steps");
    }
    let sandbox = Sandbox::counter("");
    sandbox.edit("scene.toml", "threads = 1", "threads = 1, once = true");
    let json = sandbox.run("--steps 2 --inspect sim.comp:9");
    assert_eq!(
        [&line(&json["setup"], "sim.comp", 9)["values"][0]["count"], &line(&json, "sim.comp", 9)["runs"]],
        [1, 0]
    );
}

#[test]
fn inspecting_every_file_of_a_scene_leaves_its_results() {
    let sandbox = Sandbox::new();
    sandbox.line("new . --from fountain").succeeded();
    let plain = sandbox.run("--steps 4 --save state=plain.npy");
    let files = ["drops.frag", "drops.vert", "emit.comp", "fall.comp", "wind.stack"];
    let options = files.map(|file| format!("--inspect {file}")).join(" ");
    let json = sandbox.run(&format!("--steps 4 --save state=seen.npy {options} --follow 0"));
    assert_eq!([&json["pools"], &json["faults"]], [&plain["pools"], &json!([])]);
    for file in files {
        let mut lines = json["lines"].as_array().unwrap().iter();
        assert!(lines.any(|line| line["file"] == file && line["runs"] != 0), "{file}");
    }
    // A driver may regroup float arithmetic that is not `precise` only while nothing looks at its parts.
    for (plain, seen) in sandbox.array("plain.npy").1.into_iter().zip(sandbox.array("seen.npy").1) {
        assert!((plain - seen).abs() <= 1e-6, "{plain} became {seen}");
    }
}
