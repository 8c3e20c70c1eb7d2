use crate::sandbox::{Sandbox, shader};

const SCENE: &str = r#"dt = 0.5
[buffers.cells]
type = "float"
count = 4
[[passes]]
shader = "sim.comp"
threads = 4
[passes.bind]
cells = "cells"
count = 4
[passes.slots]
force = { stack = "input" }
"#;

fn sandbox() -> Sandbox {
    let declarations =
        "layout(push_constant) uniform P { Floats cells; uint count; } pc;\n{{ stack.auto.force }}";
    Sandbox::with(SCENE, &shader(declarations, "if (i < pc.count) pc.cells.a[i] += force(vec4(i)).x;"))
}

/// Each fault is a change to [`SCENE`].
fn check_refuses(faults: &[(&str, &str, &[&str])]) {
    let sandbox = sandbox();
    sandbox.write_doubles("pairs.npy", &[3, 2], &[0.0; 6]);
    sandbox.write_doubles("huge.npy", &[2], &[0.0, 1e40]);
    sandbox.write("typo.stack", "input\n  nosie3");
    for (from, to, phrases) in faults {
        sandbox.write("scene.toml", SCENE.replacen(from, to, 1));
        sandbox.line("check scene.toml").failed_with(phrases);
    }
}

#[test]
fn a_shader_in_place_of_a_scene_leads_to_the_draft() {
    let sandbox = sandbox();
    for line in ["check sim.comp", "run sim.comp --headless --steps 1"] {
        sandbox.line(line).failed_with(&["sim.comp is a shader", "fieldstate new DIR --for SHADER"]);
    }
    sandbox.write("named.comp/scene.toml", "buffers.cells = { type = 'float', count = 1 }");
    sandbox.line("check named.comp").succeeded();
}

#[test]
fn a_fault_in_the_scene_file_has_its_line_and_the_nearest_name() {
    check_refuses(&[
        ("count = 4", "cuont = 4", &["scene.toml:4:", "did you mean `count`?"]),
        ("count = 4", "count = 4\nping_pong = true", &["scene.toml:5:", "did you mean `ping-pong`?"]),
        ("[buffers.", "[bufers.", &["scene.toml:2:", "did you mean `buffers`?"]),
        ("\"float\"", "\"flaot\"", &["scene.toml:3:", "did you mean `float`?"]),
        ("count = 4", "count = -4", &["scene.toml:4:", "whole number"]),
        ("count = 4", "", &["scene.toml:2:", "`count`"]),
        (SCENE, "", &["scene.toml:1:", "no buffers, passes or draws"]),
        ("dt = 0.5", "dt = 0", &["scene.toml:1:", "above zero"]),
        ("threads = 4", "threads = 4 4", &["scene.toml:7:"]),
        ("threads = 4", "threads = 4\ngroups = 1", &["scene.toml:8:", "not both"]),
        ("[[passes]]", "[passes]", &["scene.toml:5:", "[[passes]]"]),
        ("sim.comp", "gone.comp", &["scene.toml:6:", "gone.comp"]),
        ("count = 4", "init = \"gone.npy\"", &["scene.toml:4:", "gone.npy"]),
        ("count = 4", "init = \"pairs.npy\"", &["scene.toml:4:", "pairs.npy", "(3, 2)", "(n,)"]),
        ("count = 4", "count = 1\ninit = [1, 2]", &["scene.toml:5:", "2 elements"]),
        ("count = 4", "init = [\n1,\n[2, 3]]", &["scene.toml:6:", "a float for each element"]),
    ]);
}

#[test]
fn a_fault_that_needs_the_shader_is_found_without_a_device() {
    check_refuses(&[
        ("\"cells\"\ncount = 4", "\"cells\"\ncount = 4.5", &["scene.toml:10:", "`count`", "uint", "float"]),
        ("\"cells\"\ncount = 4", "\"cells\"\ncount = -1", &["scene.toml:10:", "range"]),
        ("\"cells\"\ncount = 4", "\"cells\"\ncuont = 4", &["scene.toml:10:", "did you mean `count`?"]),
        ("\"cells\"\ncount = 4", "\"cells\"", &["scene.toml:5:", "count", "not bound"]),
        ("\"cells\"\ncount = 4", "\"cells\"\nforce = \"input\"", &["scene.toml:10:", "`slots` table"]),
        ("= \"cells\"", "= \"cels\"", &["scene.toml:9:", "did you mean `cells`?"]),
        ("= \"cells\"", "= \"cells.previous\"", &["scene.toml:9:", "ping-pong = true"]),
        ("{ stack = \"input\" }", "\"typo.stack\"", &["scene.toml:12:", "typo.stack:2", "noise3"]),
        ("force =", "forse =", &["scene.toml:12:", "`force`"]),
        ("count = 4", "init = \"huge.npy\"", &["scene.toml:4:", "1e40", "[1]"]),
        ("count = 4", "count = 1_000_000_000_000", &["scene.toml:4:", "too large"]),
    ]);
    let sandbox = sandbox();
    let mut no_driver = sandbox.command(&["check", "scene.toml"]);
    assert!(
        no_driver
            .env("VK_ICD_FILENAMES", "none")
            .env("VK_DRIVER_FILES", "none")
            .output()
            .unwrap()
            .status
            .success()
    );
    sandbox.edit("sim.comp", "{{", "{% property \"fieldProbe\" %}\n{{");
    sandbox.line("check scene.toml").failed_with(&["sim.comp:7:", "[probes.NAME]"]);
    sandbox.edit("sim.comp", "{% property \"fieldProbe\" %}\n", "");
    sandbox.edit("sim.comp", "pc.count)", "pc.cuont)");
    sandbox.line("check scene.toml").failed_with(&["sim.comp:10:", "cuont"]);
}

#[test]
fn a_run_that_cannot_finish_does_not_start() {
    let sandbox = sandbox();
    sandbox.write("old.npy", "old");
    let run =
        |options: &str| sandbox.line(&format!("run scene.toml --headless --save cells=old.npy {options}"));
    run("--save cels=a.npy").failed_with(&["did you mean `cells`?"]);
    run("--checkpoint absent/run.npz").failed_with(&["absent"]);
    run("--checkpoint old.npy").failed_with(&["two outputs"]);
    run("--report scene.toml").failed_with(&["part of the scene"]);
    run("--png a.png").failed_with(&["[[draws]]"]);
    run("--knob gain=2").failed_with(&["no knob `gain`"]);
    run("--device no-such-card").failed_with(&["no-such-card"]);
    sandbox.edit("scene.toml", "count = 4\n[[", "count = 200_000_000_000\n[[");
    run("--steps 1").failed_with(&["scene.toml:4:", "too large"]);
    assert_eq!(sandbox.text("old.npy"), "old");
    sandbox.line("run gpu-stat").failed_with(&["did you mean `gpu-state`?"]);
}

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = Sandbox::new();
    let lines = [
        "fly",
        "check",
        "run --steps -1",
        "run --steps 1.5",
        "run --quantiles 50",
        "run --save state",
        "stack eval 1 --input 1,2",
    ];
    for line in lines {
        let outcome = sandbox.line(line);
        assert_eq!((outcome.status, &*outcome.stdout), (Some(2), ""), "{line}");
    }
}

#[test]
fn messages_name_the_true_cause() {
    let sandbox = sandbox();
    sandbox.edit("scene.toml", "threads = 4", "threads = 4\nloops = 2");
    let unlike = sandbox.line("check scene.toml");
    unlike.failed_with(&["unknown key `loops`", "threads"]);
    assert!(!unlike.stderr.contains("did you mean"), "{}", unlike.stderr);

    sandbox.write("scene.toml", SCENE.replace("{ stack = \"input\" }", "\"force.stack\""));
    sandbox.write("force.stack", " \n");
    sandbox.line("check scene.toml").said_once("force.stack: warning: the file is empty");
    sandbox.write("force.stack", "# no force");
    assert!(!sandbox.line("check scene.toml").succeeded().stderr.contains("the file is empty"));

    let scene = "draws = [{ vertex = \"a.vert\", fragment = \"b.frag\", vertices = 3 }]";
    sandbox.write("scene.toml", scene);
    sandbox.write("a.vert", "#version 450\nvoid main() { gl_Position = vec4(0); }");
    for fault in [
        "void main() { oops; }",
        "layout(binding = 0) uniform samplerCube sky; void main() { texture(sky, vec3(1)); }",
        "layout(location = 0) in float y; void main() { y; }",
    ] {
        sandbox.write("b.frag", format!("#version 450\n{fault}"));
        let outcome = sandbox.line("check scene.toml");
        outcome.failed_with(&["scene.toml:1: error: b.frag"]);
        // The message quotes the scene's line, which names both shaders.
        assert!(!outcome.stderr.replace(scene, "").contains("a.vert"), "{}", outcome.stderr);
    }

    let mut coloured = sandbox.command(&["run", "--steps", "\x1b]0;title\x07\x1b[2J\r"]);
    let usage = coloured.env("CLICOLOR_FORCE", "1").output().unwrap();
    assert_eq!(usage.status.code(), Some(2));
    assert!(!usage.stderr.iter().any(|byte| b"\x1b\x07\r".contains(byte)));
}

#[test]
fn files_as_editors_save_them_give_the_same_result() {
    let sandbox = sandbox();
    let windows =
        |name| format!("\u{feff}{}", sandbox.text(name).replace(" = ", "\t=\t").replace('\n', "\r\n"));
    let utf16 =
        (windows("scene.toml") + "# größe\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    sandbox.write("scene.toml", utf16);
    sandbox.write("sim.comp", [windows("sim.comp").as_bytes(), b"// gr\xf6\xdfe"].concat());
    let outcome = sandbox.line("run . --steps 2 --save cells=out.npy").succeeded();
    assert!(outcome.stderr.contains("no display") && outcome.stdout.is_empty(), "{}", outcome.stderr);
    assert_eq!(sandbox.array("out.npy").1, [0.0, 2.0, 4.0, 6.0]);
}
