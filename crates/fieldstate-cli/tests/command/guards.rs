//! Faults in the terminal, the JSON, the report and checkpoints.

use serde_json::json;

use crate::sandbox::{Sandbox, shader};

const SCENE: &str = r#"
    buffers.heat = { type = "float", count = 100 }
    buffers.other = { type = "float", count = 3, init = [5, 5, 5] }
    passes = [{ shader = "sim.comp", threads = 128, bind = { heat = "heat", step = "step" } }]
"#;
const PUSH: &str = "layout(push_constant) uniform P { Floats heat; uint step; } pc;";
const OVERRUN: &str = "if (pc.step >= 3u || i < 100u) pc.heat.a[i] = 1.0; // <b>";

/// The body starts on line 9, plus one for each further line of the declarations.
fn sandbox(declarations: &str, body: &str) -> Sandbox {
    Sandbox::with(SCENE, &shader(&format!("{declarations}{PUSH}"), body))
}

fn overrun(line: u32) -> serde_json::Value {
    json!([{ "kind": "write", "file": "sim.comp", "line": line, "step": 3, "invocation": 100,
        "buffer": "heat", "index": 100, "length": 100 }])
}

#[test]
fn an_overrun_is_blocked_and_told_once_in_every_output() {
    let sandbox = sandbox("", OVERRUN);
    let scene = sandbox.path("scene.toml");
    let options =
        ["--headless", "--json", "--steps", "600", "--report", "run.html", "--save", "other=other.npy"];
    let outcome = sandbox.call(&[&["run", scene.to_str().unwrap()], &options[..]].concat());
    let outcome =
        outcome.said_once("sim.comp:9: warning: a write outside `heat`: index 100, length 100, at step 3");
    assert_eq!(
        outcome.said_once(OVERRUN).said_once("600 steps done, with 1 fault").json()["faults"],
        overrun(9)
    );
    assert_eq!(sandbox.array("other.npy").1, [5.0; 3]);
    let report = sandbox.text("run.html");
    assert!(report.contains("index 100, length 100") && report.contains("// &lt;b&gt;"), "{report}");

    let clean =
        sandbox.line("run scene.toml --headless --json --steps 3 --strict --origins --races").succeeded();
    assert_eq!(clean.json()["faults"], json!([]));
    assert!(!clean.stderr.contains("fault") && !clean.stderr.contains("warning"), "{}", clean.stderr);
}

#[test]
fn origins_and_races_have_their_keys() {
    let body = "if (i < 100u) pc.heat.a[i] = direction(vec2(float(i) - 4.0, float(pc.step) - 17.0)).x;";
    let sandbox = sandbox("#include \"lib/forces.glsl\"\n", body);
    sandbox.write("lib/forces.glsl", "vec2 direction(vec2 v) {\n    return normalize(v);\n}\n");
    let mut nan = json!({ "kind": "non-finite", "file": "sim.comp", "line": 10, "step": 17, "invocation": 4, "buffer": "heat" });
    let plain = sandbox.line("run scene.toml --headless --json --steps 100").said_once("add --origins");
    assert_eq!(plain.json()["faults"], json!([nan]));
    assert_eq!(sandbox.run("--steps 100 --no-guard")["faults"], json!([]));
    sandbox.run("--steps 20 --checkpoint run.npz");
    sandbox.edit_checkpoint("run.npz", Some(17), &[]);
    let traced = sandbox.line("run scene.toml --headless --steps 1 --resume run.npz --origins");
    assert!(!traced.said_once("born in `normalize`").stderr.contains("add --origins"));
    nan["origin"] = json!({ "file": "lib/forces.glsl", "line": 2, "operation": "normalize" });
    assert_eq!(sandbox.run("--steps 100 --origins")["faults"], json!([nan]));

    sandbox.write(
        "sim.comp",
        shader(PUSH, "float old = i == 6u ? pc.heat.a[7] : 0.0;\nif (i < 100u) pc.heat.a[i] = old;"),
    );
    assert_eq!(sandbox.run("--steps 2")["faults"], json!([]));
    let race = json!({ "kind": "race", "file": "sim.comp", "line": 10, "step": 0, "invocation": 7, "buffer": "heat",
        "index": 7, "other": { "file": "sim.comp", "line": 9, "invocation": 6 } });
    assert_eq!(sandbox.run("--steps 2 --races")["faults"], json!([race]));
    assert_eq!(sandbox.line("run scene.toml --no-guard --races").status, Some(2));
}

#[test]
fn a_strict_run_stops_soon_and_still_writes_its_files() {
    let probed = "fieldProbe(1.0 / (float(pc.step) - 17.0));";
    for (body, options, reason) in [
        (OVERRUN, "", "the first fault was at sim.comp:10, in step 3"),
        (probed, " --no-guard", "fieldProbe saw a NaN or Inf at step 17"),
    ] {
        let sandbox = sandbox("{% property \"fieldProbe\" %}\n", body);
        sandbox.edit("scene.toml", "passes =", "probes.fieldProbe = {}\npasses =");
        let outcome =
            sandbox.line(&format!("run scene.toml --headless --json --strict --save heat=heat.npy{options}"));
        outcome.failed_with(&[reason]);
        assert!(outcome.json()["steps"].as_u64().unwrap() < 1000 && sandbox.array("heat.npy").0 == [100]);
    }
}

#[test]
fn faults_survive_a_checkpoint_until_their_line_is_edited() {
    let sandbox = sandbox("", OVERRUN);
    sandbox.run("--steps 5 --checkpoint run.npz");
    assert_eq!(sandbox.run("--resume run.npz --steps 5")["faults"], overrun(9));
    assert_eq!(sandbox.run("--resume run.npz --steps 0 --no-guard")["faults"], overrun(9));
    sandbox.write("renamed.comp", sandbox.text("sim.comp"));
    sandbox.edit("scene.toml", "sim.comp", "renamed.comp");
    assert_eq!(sandbox.run("--resume run.npz --steps 0")["faults"], overrun(9));
    sandbox.edit("scene.toml", "renamed.comp", "sim.comp");
    sandbox.edit("sim.comp", "void main", "// A remark.\nvoid main");
    assert_eq!(sandbox.run("--resume run.npz --steps 5")["faults"], overrun(10));
    sandbox.edit("sim.comp", "pc.step >= 3u || ", "");
    assert_eq!(sandbox.run("--resume run.npz --steps 5 --allow-changes")["faults"], json!([]));
}

#[test]
fn a_print_goes_to_standard_error_as_text() {
    let sandbox =
        sandbox("#extension GL_EXT_debug_printf : require\n", r#"debugPrintfEXT("cell %u\x1b[2J\n", i);"#);
    let outcome =
        sandbox.line("run scene.toml --headless --steps 1").said_once("28 more prints were left out");
    assert_eq!((outcome.stderr.matches(": cell ").count(), &*outcome.stdout), (100, ""));
}

#[test]
fn a_shader_that_cannot_be_guarded_runs_with_a_warning() {
    let body = format!(
        "if (i == 0u) pc.heat.a[0] += 1.0;\nif (i == 200u) debugPrintfEXT(\"\"{});",
        ", uvec4(i)".repeat(65)
    );
    let sandbox = sandbox("#extension GL_EXT_debug_printf : require\n", &body);
    let outcome = sandbox.line("run scene.toml --headless --steps 2 --save heat=heat.npy");
    outcome.said_once("sim.comp:11: warning: it cannot be guarded, because it prints more than");
    assert_eq!(sandbox.array("heat.npy").1[0], 2.0);
}

#[test]
fn no_built_in_scene_raises_an_alarm() {
    for name in field_scene::built_in::names() {
        let line = format!("run {name} --headless --steps 3 --png out.png --origins --races --strict");
        let said = Sandbox::new().line(&line).succeeded().stderr;
        assert!(!said.contains("warning"), "{name}: {said}");
    }
}

#[test]
fn faults_are_listed_by_pass_and_slots_of_one_name_are_told_apart() {
    let pass = |index| {
        let slot = format!("pc.heat.a[{index}] = 1.0; return f_in;");
        format!(
            "{{ shader = 'sim.comp', threads = 64, bind = {{ heat = 'heat', step = 0 }}, slots.f.glsl = '{slot}' }}"
        )
    };
    let scene = format!(
        "buffers.heat = {{ type = 'float', count = 100 }}\npasses = [{}, {}]",
        pass("int(f_in.x) + 50"),
        pass("int(f_in.x) - 7")
    );
    let sandbox = Sandbox::with(&scene, &shader(&format!("{PUSH}\n{{{{ stack.auto.f }}}}"), "f(vec4(i));"));
    let faults = &sandbox.run("--steps 2")["faults"];
    assert_eq!([&faults[0]["index"], &faults[1]["index"]], [100, -7]);
}

#[test]
fn a_strict_run_tries_its_draws() {
    let sandbox = Sandbox::counter(
        "picture.size = [4, 4]\ndraws = [{ vertex = 'a.vert', fragment = 'a.frag', vertices = 3 }]",
    );
    sandbox.write(
        "a.vert",
        "#version 450\nvec4 corners[2];\nvoid main() { gl_Position = corners[gl_VertexIndex]; }",
    );
    sandbox.write("a.frag", "#version 450\nvoid main() {}");
    sandbox
        .line("run scene.toml --headless --steps 1 --strict")
        .failed_with(&["the first fault was at a.vert:3"]);
}

#[test]
#[cfg(unix)]
fn a_message_names_a_file_without_detours_and_the_json_as_the_scene_does() {
    let sandbox = Sandbox::counter("");
    sandbox.edit("sim.comp", "a[0] +=", "a[i + 1u] =");
    sandbox.line("run . --headless --steps 1").said_once("\nsim.comp:");
    std::fs::create_dir_all(sandbox.path("rope/deep")).unwrap();
    std::os::unix::fs::symlink("..", sandbox.path("rope/deep/link")).unwrap();
    sandbox.write("rope/scene.toml", sandbox.text("scene.toml").replace("sim.comp", "../sim.comp"));
    for (scene, shown) in [("./rope", "\nsim.comp:"), ("rope/deep/link", "\nrope/deep/link/../sim.comp:")] {
        let outcome = sandbox.line(&format!("run {scene} --headless --steps 1 --json")).said_once(shown);
        assert_eq!(outcome.json()["faults"][0]["file"], "../sim.comp");
    }
}
