//! Diagnostics for the files of a scene.

use serde_json::{Value, json};

use crate::client::{Client, assert_clean, place, says};
use crate::folder::{BODY, SCENE, shader};

fn any(diagnostics: &[Value]) -> bool {
    !diagnostics.is_empty()
}

#[test]
fn every_file_of_every_built_in_scene_is_clean_without_a_device() {
    for scene in field_scene::built_in::names().map(|name| field_scene::built_in::find(name).unwrap()) {
        let mut client =
            Client::uninitialized(scene.files, &[("FIELDSTATE_DEVICE", "no such")]).initialized(json!({}));
        scene.files.iter().for_each(|(name, _)| assert_clean(client.open(name)));
    }
}

#[test]
fn an_unsaved_error_is_placed_in_utf_16_and_goes_when_mended_or_closed() {
    let good = shader("", "/* é🌀 */ pc.cells.a[i] = 1.0;").replace('\n', "\r\n");
    let mut client = Client::new(&[("scene.toml", SCENE), ("sim.comp", &good)]);
    assert_clean(client.open("sim.comp"));
    let range = |from, to| json!({ "start": { "line": BODY, "character": from }, "end": { "line": BODY, "character": to } });
    client.change("sim.comp", json!({ "range": range(26, 29), "text": "nothing" }));
    let found = client.diagnostics("sim.comp", any);
    assert!(says(&found[0], "undeclared") && found[0]["severity"] == 1, "{found:?}");
    assert_eq!(place(&found[0]), [BODY, 26, 33]);

    client.change("sim.comp", json!({ "range": range(26, 33), "text": "2.0" }));
    assert_clean(client.diagnostics("sim.comp", |_| true));
    assert!(any(&client.retype("sim.comp", "#version 450\nvoid main() { x; }")));
    client.close("sim.comp");
    client.diagnostics("sim.comp", <[_]>::is_empty);
    client.diagnostics("scene.toml", <[_]>::is_empty);
}

#[test]
fn a_shader_in_a_subfolder_gets_its_scenes_instruments_and_macros() {
    let scene =
        format!("probes.heat = {{}}\n{}defines.GAIN = 2\n", SCENE.replace("sim.comp", "code/sim.comp"));
    let text = shader("{% property \"heat\" %}", "heat(pc.cells.a[i] *= GAIN);");
    let mut client = Client::new(&[("scene.toml", &scene), ("code/sim.comp", &text)]);
    assert_clean(client.open("code/sim.comp"));
    client.open("scene.toml");
    client.retype("scene.toml", &scene.replace("probes.heat", "probes.warmth"));
    let found = client.diagnostics("code/sim.comp", any);
    assert!(says(&found[0], "unknown property \"heat\""), "{found:?}");
}

#[test]
fn includes_and_slots_are_checked_through_their_shader() {
    let scene =
        format!("{SCENE}bind.gain = 2\nslots = {{ force = \"force.stack\", drag = \"drag.glsl\" }}\n");
    let text = shader(
        "#include \"lib.glsl\"\n{{ stack.auto.force }}\n{{ stack.auto.drag }}",
        "pc.cells.a[i] = force(drag(vec4(gained()))).x;",
    );
    let files = [
        ("lib.glsl", "float gained() { return pc.gain; }"),
        ("force.stack", "?pc.gain *"),
        ("drag.glsl", "return drag_in * pc.gain;"),
    ];
    let text = text.replace("cells; }", "cells; float gain; }");
    let mut client = Client::new(&[&files[..], &[("scene.toml", &scene), ("sim.comp", &text)]].concat());
    for (name, good) in files {
        assert_clean(client.open(name));
        let found = client.retype(name, &format!("\n{}", good.replace("pc.gain", "pc.gian")));
        assert!(says(&found[0], "gian") && place(&found[0])[0] == 1, "{found:?}");
        assert_clean(client.retype(name, good));
    }
}

#[test]
fn one_broken_shader_does_not_hide_anothers_errors() {
    let scene = format!("{SCENE}[[passes]]\nshader = \"next.wgsl\"\nthreads = 1\n");
    let next = "@compute @workgroup_size(1)\nfn main() { let é = absent; }";
    let mut client =
        Client::new(&[("scene.toml", &scene), ("sim.comp", &shader("", "x;")), ("next.wgsl", next)]);
    assert_eq!(place(&client.open("next.wgsl")[0]), [1, 20, 26]);
    assert_eq!(place(&client.diagnostics("sim.comp", any)[0]), [BODY, 0, 1]);
}

#[test]
fn a_scene_files_faults_are_at_their_keys() {
    let mut client = Client::new(&[
        ("scene.toml", SCENE),
        ("sim.comp", &shader("{{ stack.auto.f }}", "pc.cells.a[i] = f(vec4(0)).x;")),
    ]);
    assert_clean(client.open("scene.toml"));
    let found = client.retype("scene.toml", &SCENE.replace("bind.cells", "bind.cels").replace('\n', "\r\n"));
    assert!(says(&found[0], "cels") && place(&found[0])[0] == 4, "{found:?}");
    let found = client.retype("scene.toml", &format!("{SCENE}slots.f.stack = \"sine\""));
    assert!(found.iter().any(|it| says(it, "unknown word `sine`") && place(it)[0] == 5), "{found:?}");

    let found = client.retype("scene.toml", &SCENE.replace("threads", "treads").replace('\n', "\r\n"));
    assert_eq!(place(&found[0]), [3, 0, 6]);
    let found = client.open("sim.comp");
    assert!(says(&found[0], "until its scene is mended") && found[0]["severity"] == 3, "{found:?}");
}

#[test]
fn a_burst_of_edits_ends_with_the_diagnostics_of_the_last() {
    let mut client = Client::new(&[("scene.toml", SCENE), ("sim.comp", &shader("", ""))]);
    client.open("sim.comp");
    (0..500).for_each(|n| client.change("sim.comp", json!({ "text": shader("", &format!("absent{n};")) })));
    assert!(says(&client.diagnostics("sim.comp", any)[0], "absent499"));
}
