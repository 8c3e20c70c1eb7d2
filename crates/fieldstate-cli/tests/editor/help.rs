//! Hover and completion.

use serde_json::Value;

use crate::client::{Client, place};
use crate::folder::{BODY, SCENE, shader};

fn labels(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect()
}

#[test]
fn stack_words_are_explained_and_completed() {
    let mut client = Client::new(&[("a.stack", "( 🌀 sin ) 3 FBM3.2\r\n1 >")]);
    client.open("a.stack");
    assert!(client.hover("a.stack", [0, 14]).contains("octaves"));
    assert_eq!(place(&client.ask_at("textDocument/hover", "a.stack", [0, 14])), [0, 13, 19]);
    assert_eq!(client.hover("a.stack", [0, 6]), "", "a comment has no words");

    let items = client.ask_at("textDocument/completion", "a.stack", [1, 3]);
    assert_eq!(place(&items[0]["textEdit"]), [1, 2, 3]);
    let reference = stacksl::word_reference();
    let rows =
        reference.lines().filter(|row| row.starts_with("| `")).map(|row| row.split(" | ").next().unwrap());
    assert_eq!(labels(&items), Vec::from_iter(rows.flat_map(|names| names.split('`').skip(1).step_by(2))));
}

#[test]
fn helpers_have_the_names_that_the_scene_gives_them() {
    let scene = format!("probes.heat = {{}}\npools.drops.capacity = 8\n{SCENE}");
    let text = shader("{% property \"drops\" %}", "dropsKill(dropsId(i));\nfieldRandomNormal(1u, 2u, i);");
    let mut client = Client::new(&[("scene.toml", &scene), ("sim.comp", &text)]);
    client.open("sim.comp");
    assert!(client.hover("sim.comp", [BODY, 3]).contains("bool dropsKill(uvec2 id)"));
    assert!(client.hover("sim.comp", [BODY + 1, 3]).contains("{% property \"fieldRandom\" %}"));
    assert!(client.hover("sim.comp", [5, 14]).contains("`dropsSpawn`"));
    assert_eq!(client.hover("sim.comp", [BODY - 1, 1]), "");

    let properties = client.ask_at("textDocument/completion", "sim.comp", [5, 13]);
    assert_eq!(labels(&properties), ["fieldRandom", "fieldIndex", "fieldAssert", "heat", "drops"]);
    let helpers = client.ask_at("textDocument/completion", "sim.comp", [BODY, 2]);
    let offered = ["heat", "dropsNobody", "fieldIndex", "fieldAssert", "fieldStatsRecord"]
        .map(|it| labels(&helpers).contains(&it));
    assert_eq!(offered, [true, true, true, true, false]);
}

#[test]
fn a_lone_shader_is_offered_the_usual_instruments() {
    let mut client = Client::new(&[("a.comp", &shader("", "field"))]);
    client.open("a.comp");
    let helpers = client.ask_at("textDocument/completion", "a.comp", [BODY, 5]);
    assert!(
        ["fieldProbe", "fieldStatsQuantile", "fieldPoolSpawn"].iter().all(|it| labels(&helpers).contains(it))
    );
}
