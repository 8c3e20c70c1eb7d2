//! Mistakes that would otherwise give other numbers in silence.

use crate::sandbox::{Sandbox, shader};

const FROM_TO: &str = "layout(push_constant) uniform P { Floats from; Floats to; } pc;";
const COPY: &str = "if (i == 0u) pc.to.a[0] = pc.from.a[0] + 1.0;";

fn scene(buffer: &str, binds: &[&str]) -> String {
    let pass = |bind| format!("[[passes]]\nshader = \"sim.comp\"\nthreads = 1\nbind = {{ {bind} }}\n");
    format!("buffers.cells = {{ {buffer} }}\n{}", binds.iter().map(pass).collect::<String>())
}

fn ping_pong(binds: &[&str], declarations: &str, body: &str) -> Sandbox {
    Sandbox::with(
        &scene(r#"type = "float", count = 2, ping-pong = true"#, binds),
        &shader(declarations, body),
    )
}

/// Both `check` and `run` give this one warning, or none if there are no phrases.
#[track_caller]
fn assert_warns(sandbox: &Sandbox, phrases: &[&str]) {
    for line in ["check scene.toml", "run scene.toml --headless --steps 1"] {
        let said = sandbox.line(line).succeeded().stderr;
        assert_eq!(said.matches("warning").count(), phrases.len().min(1), "{said}");
        assert!(phrases.iter().all(|phrase| said.contains(phrase)), "{said}");
    }
}

#[test]
fn a_ping_pong_that_is_updated_in_place() {
    let declarations = "layout(binding = 0) buffer X { float a[]; } x;";
    let in_place = ping_pong(&[r#"x = "cells""#], declarations, "if (i == 0u) x.a[0] += 1.0;");
    assert_warns(&in_place, &["scene.toml:5", "pass1 (sim.comp) reads `cells` before", "cells.previous"]);
    assert_warns(&ping_pong(&[r#"x = "cells""#], declarations, "if (i < x.a.length()) x.a[i] = 1.0;"), &[]);
    let written_first = format!("{declarations}\nvoid fill() {{ x.a[0] = 1.0; }}");
    assert_warns(&ping_pong(&[r#"x = "cells""#], &written_first, "fill(); x.a[0] *= 2.0;"), &[]);
}

#[test]
fn one_half_as_both_source_and_destination() {
    let by_way_of_locals = "void copy(Floats from, Floats to) { to.a[0] = from.a[1]; }";
    for (declarations, body) in [
        (FROM_TO.into(), COPY),
        (format!("{FROM_TO}\n{by_way_of_locals}"), "Floats f = pc.from; copy(f, pc.to);"),
    ] {
        let aliased = ping_pong(&[r#"from = "cells", to = "cells""#], &declarations, body);
        assert_warns(
            &aliased,
            &["pass1 (sim.comp) only reads `from` and only writes `to`", "bind `from` to \"cells.previous\""],
        );
        assert_warns(&ping_pong(&[r#"from = "cells.previous", to = "cells""#], &declarations, body), &[]);
    }
}

#[test]
fn two_passes_that_each_make_the_next_state() {
    let twice = [r#"from = "cells.previous", to = "cells""#; 2];
    assert_warns(
        &ping_pong(&twice, FROM_TO, COPY),
        &["scene.toml:9", "pass2 (sim.comp) writes `cells`", "as pass1"],
    );
    assert_warns(&ping_pong(&twice, FROM_TO, &format!("{COPY} pc.to.a[0] *= 2.0;")), &["may overwrite"]);
    let builds_on_the_first = ping_pong(&twice, FROM_TO, COPY);
    builds_on_the_first.write("add.comp", shader(FROM_TO, "if (i == 0u) pc.to.a[0] += pc.from.a[0];"));
    let text = builds_on_the_first.text("scene.toml");
    let (first, second) = text.rsplit_once("sim.comp").unwrap();
    builds_on_the_first.write("scene.toml", format!("{first}add.comp{second}"));
    assert_warns(&builds_on_the_first, &[]);
}

#[test]
fn push_constants_that_are_indexed_by_invocation() {
    let sandbox = Sandbox::storing("float[2]", "[1, 2]", "");
    sandbox.edit("sim.comp", "float(pc.x)", "pc.x[i % 2u]");
    assert_warns(&sandbox, &["sim.comp:9: warning: push constants are indexed"]);
}

#[test]
fn numbers_that_the_shader_takes_for_another_type() {
    let with = |buffer: &str, element: &str| {
        let declarations = format!(
            "struct Body {{ vec3 at; uint kind; }};\nlayout(binding = 0) buffer X {{ {element} a[]; }} x;"
        );
        Sandbox::with(&scene(buffer, &[r#"x = "cells""#]), &shader(&declarations, ""))
    };
    assert_warns(
        &with(r#"type = "vec4", init = [[1, 2, 3, 7]]"#, "Body"),
        &["member `kind` for uint", "no conversion"],
    );
    assert_warns(&with(r#"type = "float", init = [1, 2]"#, "double"), &["float buffer `cells` as double"]);
    assert_warns(&with(r#"type = "vec4", count = 1"#, "Body"), &[]);
    assert_warns(&with(r#"type = "vec4", init = [[1, 2, 3, 4]]"#, "mat2"), &[]);
}

#[cfg(unix)]
#[test]
fn a_reload_brings_the_same_warnings() {
    let declarations = "layout(push_constant) uniform P { Floats x; float gains[2]; } pc;";
    let sandbox =
        ping_pong(&[r#"x = "cells", gains = [1, 2]"#], declarations, "if (i == 0u) pc.x.a[0] = pc.gains[0];");
    let mut running = crate::running::Running::start(&sandbox, "run scene.toml --headless");
    running.wait_for("Running");
    sandbox.edit("sim.comp", "= pc.gains[0]", "+= pc.gains[i]");
    running.wait_for("push constants are indexed");
    running.wait_for("reads `cells` before");
    running.interrupt().said_once("reads `cells` before");
}

#[test]
fn a_folded_pass_updates_every_cell_once_without_field_index() {
    let scene = r#"buffers.cells = { type = "float", count = 70_001 }
        passes = [{ shader = "sim.comp", threads = 70_001, fold = true, bind.cells = "cells" }]"#;
    let sandbox = Sandbox::with(
        scene,
        &shader(
            "layout(push_constant) uniform P { Floats cells; } pc;",
            "if (i < 70001u) pc.cells.a[i] += 1.0;",
        ),
    );
    sandbox.edit("sim.comp", "local_size_x = 64", "local_size_x = 1");
    assert!(sandbox.cells("--steps 1").iter().all(|&cell| cell == 1.0));
}

#[test]
fn instruments_and_slots_give_right_figures_in_old_versions_beside_the_users_names() {
    let scene = r#"probes.fieldProbe = {}
        stats = {}
        passes = [{ shader = "sim.comp", threads = 8, slots.f.stack = "input floor 2 * 3 max" }]"#;
    // ES forbids a global with a built-in function's name.
    for (version, names) in
        [("430", "const float max = 8.0, floor = 0.5;"), ("310 es", "#define max 8.0\n#define floor 0.5")]
    {
        let shader = format!(
            "#version {version}\n#define count 8\n#define sum 0\n{names}\nprecision mediump float;
            layout(local_size_x = count) in;
            {{% property \"fieldProbe\" %}}\n{{% property \"fieldStats\" %}}\n{{{{ stack.auto.f }}}}
            void main() {{ highp float v = f(vec4(fieldIndex())).x; fieldProbe(v); fieldStatsRecord(0, v); }}"
        );
        let json = Sandbox::with(scene, &shader).run("--steps 1");
        assert_eq!(
            (&json["probes"]["fieldProbe"]["exact_max"][0], &json["stats"][0]["sum"]),
            (&14.into(), &60.into())
        );
    }
}
