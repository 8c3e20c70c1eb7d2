//! The live values of a running scene.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::client::{Client, place, says};
use crate::folder::{BODY, SCENE, shader};

/// By line.
type Hints = BTreeMap<u64, String>;

fn inlay_hints(client: &mut Client, name: &str, [first, end]: [u64; 2]) -> Vec<Value> {
    let range = json!({ "start": { "line": first, "character": 0 }, "end": { "line": end, "character": 0 } });
    let params = json!({ "textDocument": client.document(name), "range": range });
    client.result("textDocument/inlayHint", params).as_array().unwrap().clone()
}

/// Asks again at each refresh, until this holds.
#[track_caller]
fn hints(client: &mut Client, name: &str, is_wanted: impl Fn(&Hints) -> bool) -> Hints {
    let by_line =
        |hint: &Value| (hint["position"]["line"].as_u64().unwrap(), hint["label"].as_str().unwrap().into());
    loop {
        let hints = inlay_hints(client, name, [0, 1 << 20]).iter().map(by_line).collect();
        if is_wanted(&hints) {
            return hints;
        }
        client.next(|message| message["method"] == "workspace/inlayHint/refresh");
    }
}

fn running(files: &[(&str, &str)], open: &[&str]) -> Client {
    let mut client = Client::new(files);
    open.iter().for_each(|name| _ = client.open(name));
    client.run(open[0]);
    client
}

fn any(hints: &Hints) -> bool {
    !hints.is_empty()
}

#[test]
fn lines_have_ranges_and_histograms_until_the_run_stops() {
    let first = "int a = int(i) - 3, b = 2 * a; // é🌀";
    let text = shader("", &format!("{first}\nif (a > 99)\n    pc.cells.a[i] = 1.0;")).replace('\n', "\r\n");
    let mut client = running(&[("scene.toml", SCENE), ("sim.comp", &text)], &["sim.comp"]);
    let seen = hints(&mut client, "sim.comp", any);
    let expected = ["a -3 … 60 · b -6 … 120", "true 0 of 64", "never ran"];
    assert_eq!([0, 1, 2].map(|line| &*seen[&(BODY + line)]), expected);
    let only = inlay_hints(&mut client, "sim.comp", [BODY, BODY + 1]);
    assert_eq!((only.len(), &only[0]["position"]["character"]), (1, &json!(first.encode_utf16().count())));

    let [of_b, of_line] = [20, 0].map(|column| client.hover("sim.comp", [BODY, column]));
    assert!(of_b.starts_with("```text\nb ") && of_b.contains("120") && of_b.contains('█'), "{of_b}");
    assert_eq!([of_b, of_line].map(|cards| cards.matches("median").count()), [1, 2]);
    assert!(client.diagnostics("sim.comp", |_| true).is_empty(), "the values are not diagnostics too");

    client.command("fieldstate.stop", "sim.comp");
    client.next(|message| message["method"] == "workspace/inlayHint/refresh");
    assert!(inlay_hints(&mut client, "sim.comp", [0, 99]).is_empty());
    assert_eq!(client.hover("sim.comp", [BODY, 20]), "");
}

#[test]
fn an_edit_keeps_the_state_and_values_follow_their_lines_meanwhile() {
    let text = shader("", "pc.cells.a[i] = float(7u + i);");
    let mut client = running(&[("scene.toml", SCENE), ("sim.comp", &text)], &["sim.comp"]);
    let before = hints(&mut client, "sim.comp", any);
    client.retype("sim.comp", &format!("\n\n{}", text.replace("7u", "broken")));
    assert_eq!(hints(&mut client, "sim.comp", |_| true), [(BODY + 1, before[&(BODY - 1)].clone())].into());

    client.retype("sim.comp", &shader("", "int kept = int(pc.cells.a[i]);"));
    let is_new = |hints: &Hints| hints.contains_key(&BODY);
    assert_eq!(hints(&mut client, "sim.comp", is_new)[&BODY], "kept 7 … 70");
    client.run("sim.comp");
    assert_eq!(hints(&mut client, "sim.comp", is_new)[&BODY], "kept 0", "a new run starts afresh");
}

#[test]
fn setups_slots_includes_and_draws_have_values_even_if_opened_later() {
    let scene = format!(
        "picture.size = [4, 2]\n{SCENE}slots.f = \"f.stack\"\n[[passes]]\nshader = \"setup.wgsl\"\nthreads = 4\nonce = true\n\
         bind.cells = \"cells\"\n[[draws]]\nfragment = \"paint.frag\""
    );
    let files = [
        ("scene.toml", &*scene),
        (
            "sim.comp",
            &shader(
                "#include \"lib/twice.glsl\"\n{{ stack.auto.f }}",
                "pc.cells.a[i] = f(vec4(twice(i))).x;",
            ),
        ),
        ("lib/twice.glsl", "uint twice(uint n) { return 2u * n; }"),
        ("f.stack", "( 🌀 ) -1 * abs"),
        (
            "paint.frag",
            "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() {\nint x = int(gl_FragCoord.x);\nc = vec4(x);\n}",
        ),
        (
            "setup.wgsl",
            "@group(0) @binding(0) var<storage, read_write> cells: array<f32>;\n\
             @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {\n\
             var n = i + 5;\ncells[i] = f32(n);\n}",
        ),
    ];
    let mut client = running(&files, &["setup.wgsl"]);
    assert_eq!(hints(&mut client, "setup.wgsl", any)[&2], "n 5 … 8");
    for (name, line, expected) in
        [("lib/twice.glsl", 0, "return 0 … 126"), ("paint.frag", 3, "x 0 … 3"), ("f.stack", 0, "abs 0 … 126")]
    {
        client.open(name);
        let seen = hints(&mut client, name, any);
        assert!(seen[&line].contains(expected), "{seen:?}");
    }
    let hover = client.hover("f.stack", [0, 13]);
    assert!(
        hover.contains("a abs") && hover.contains("\nabs ─") && hover.matches("median").count() == 1,
        "{hover}"
    );
    assert_eq!(hints(&mut client, "setup.wgsl", |_| true)[&2], "n 5 … 8");
}

#[test]
fn an_editor_that_does_not_refresh_hints_gets_them_as_diagnostics() {
    let files = [("scene.toml", SCENE), ("sim.comp", &shader("", "uint n = i + 1u;"))];
    let mut client = Client::uninitialized(&files, &[]).initialized(json!({}));
    client.open("sim.comp");
    client.run("sim.comp");
    let found = client.diagnostics("sim.comp", |all| all.len() == 2);
    assert!(says(&found[1], "n 1 … 64") && found[1]["severity"] == 4, "{found:?}");
    assert_eq!(place(&found[1]), [BODY, 16, 16]);
    client.command("fieldstate.stop", "sim.comp");
    client.diagnostics("sim.comp", <[_]>::is_empty);
    assert_eq!(client.count("workspace/inlayHint/refresh"), 0);
}

#[test]
fn a_file_too_large_to_inspect_says_so_and_still_runs() {
    let unused = String::from_iter((0..700).map(|n| format!("mat4 m{n} = mat4(i);\n")));
    let text = shader("", &format!("pc.cells.a[i + 1u] = 1.0;\n{unused}"));
    let mut client = running(&[("scene.toml", SCENE), ("sim.comp", &text)], &["sim.comp"]);
    let found = client.diagnostics("sim.comp", |all| all.len() == 2);
    assert!(says(&found[0], "a write outside") && says(&found[1], "not inspected"), "{found:?}");
}
