//! The commands, and the guard's faults.

use serde_json::{Value, json};

use crate::client::{Client, assert_clean, place, says};
use crate::folder::{BODY, SCENE, shader};

const OVERRUN: &str = "pc.cells.a[i + 1u] = 1.0;";

fn actions(client: &mut Client, name: &str) -> Vec<Value> {
    let start = json!({ "line": 0, "character": 0 });
    let params = json!({ "textDocument": client.document(name), "range": { "start": start, "end": start }, "context": { "diagnostics": [] } });
    let actions = client.result("textDocument/codeAction", params);
    assert!(actions.as_array().unwrap().iter().all(|it| it["arguments"] == json!([client.folder.uri(name)])));
    actions.as_array().unwrap().iter().map(|action| action["command"].clone()).collect()
}

#[test]
fn only_the_command_runs_the_unsaved_text_and_stopping_clears_its_faults() {
    let mut client = Client::new(&[("scene.toml", SCENE), ("sim.comp", &shader("", ""))]);
    client.open("sim.comp");
    assert_clean(client.retype("sim.comp", &shader("", OVERRUN)));
    assert_eq!(actions(&mut client, "sim.comp"), ["fieldstate.run"]);
    assert_eq!(client.command("fieldstate.stop", "sim.comp"), "No scene is running");
    assert_eq!(client.count("workspace/inlayHint/refresh"), 0);

    client.run("sim.comp");
    let found = client.diagnostics("sim.comp", |all| !all.is_empty());
    assert!(says(&found[0], "a write outside `cells`: index 64, length 64"), "{found:?}");
    assert_eq!(place(&found[0]), [BODY, 0, OVERRUN.len() as u64]);
    assert_eq!(actions(&mut client, "sim.comp"), ["fieldstate.stop", "fieldstate.run"]);

    assert!(client.command("fieldstate.stop", "sim.comp").starts_with("Stopped"));
    client.diagnostics("sim.comp", <[_]>::is_empty);
}

#[test]
fn a_fault_follows_its_line_and_goes_when_another_line_mends_it() {
    let mut client = Client::new(&[("scene.toml", SCENE), ("sim.comp", &shader("", OVERRUN))]);
    client.open("sim.comp");
    client.run("sim.comp");
    client.diagnostics("sim.comp", |all| !all.is_empty());
    let found = client.retype("sim.comp", &shader("", &format!("if (i == last) return;\n{OVERRUN}")));
    assert!(found.iter().any(|it| says(it, "a write outside") && place(it)[0] == BODY + 1), "{found:?}");
    client.retype("sim.comp", &shader("", &format!("if (i == 63u) return;\n{OVERRUN}")));
    client.diagnostics("sim.comp", <[_]>::is_empty);
}

#[test]
fn an_unsaved_scene_file_is_taken_live_and_a_slot_in_it_has_its_faults_there() {
    let text = shader("{{ stack.auto.f }}", "pc.cells.a[i] = f(vec4(i)).x;");
    let mut client = Client::new(&[("scene.toml", SCENE), ("sim.comp", &text)]);
    client.open("scene.toml");
    client.run("scene.toml");
    client.retype(
        "scene.toml",
        &format!("{SCENE}slots.f.glsl = \"return vec4(pc.cells.a[int(f_in.x) + 1]);\""),
    );
    let found = client.diagnostics("scene.toml", |all| all.iter().any(|it| says(it, "a read outside")));
    assert!(found.iter().any(|it| says(it, "slot \"f\"")), "{found:?}");
}

#[test]
fn what_cannot_run_says_why_and_the_server_lives_on() {
    let (good, broken) = (shader("", ""), shader("", "absent;"));
    let files = [
        ("lone/a.stack", "sin"),
        ("a/scene.toml", SCENE),
        ("a/sim.comp", &broken),
        ("b/scene.toml", SCENE),
        ("b/sim.comp", &good),
    ];
    let mut client =
        Client::uninitialized(&files, &[("FIELDSTATE_DEVICE", "no such")]).initialized(json!({}));
    for (file, phrase) in
        [("lone/a.stack", "no scene.toml"), ("a/sim.comp", "sim.comp:9: 'absent'"), ("b/sim.comp", "no such")]
    {
        let message = client.command("fieldstate.run", file);
        assert!(message.contains(phrase), "{message}");
    }
    assert!(actions(&mut client, "lone/a.stack").is_empty());
    assert_clean(client.open("lone/a.stack"));
}
