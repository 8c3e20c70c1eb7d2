//! Diagnostics for files that no scene uses.

use crate::client::{Client, assert_clean, place, says};
use crate::folder::{BODY, SCENE, shader};

#[test]
fn sound_files_have_no_diagnostics() {
    let instruments = shader(
        "{% property \"heat\" %}\n#include \"drops.glsl\"\n{% property \"fieldStats\" %}\n{{ stack.auto.force }}",
        "heat(force(vec4(0))); fieldStatsRecord(0, float(alive()));",
    );
    let stages = "override n: u32;\n@compute @workgroup_size(n) fn a() {}\n@compute @workgroup_size(1) fn b() {}\n\
        @fragment fn c() -> @location(0) vec4f { return vec4f(1); }";
    let files = [
        ("sim.comp", &*instruments),
        (
            "drops.glsl",
            "{% property \"drops\" %}\nuint alive() { return dropsCount() + uint(pc.cells.a[0]); }",
        ),
        ("body.glsl", "return force_in * 2.0;"),
        ("paint.glsl", "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = gl_FragCoord; }"),
        ("stages.wgsl", stages),
        ("library.wgsl", "fn twice(x: f32) -> f32 { return 2 * x; }"),
        ("force.stack", "input ?pc.anything *"),
        ("Cargo.toml", "[package]"),
    ];
    let mut client = Client::new(&files);
    files.iter().rev().for_each(|(name, _)| assert_clean(client.open(name)));
}

#[test]
fn each_language_has_its_errors() {
    let files = [
        ("other.comp", &*shader("", "float x = absent;"), [BODY, 10, 16]),
        ("a.wgsl", "fn f() {}\nfn g() { absent(); }", [1, 9, 15]),
        ("b.stack", "( 🌀 )\r\n( 🌀 ) absent", [1, 7, 13]),
    ];
    let mut client = Client::new(&[("scene.toml", SCENE), ("sim.comp", &shader("", ""))]);
    for (name, text, expected) in files {
        client.folder.write(name, text);
        let found = client.open(name);
        assert!(says(&found[0], "absent") && found[0]["severity"] == 1, "{found:?}");
        assert_eq!(place(&found[0]), expected);
    }
}

#[test]
fn what_a_program_may_supply_is_no_error() {
    let files = [
        ("a.comp", &*shader("", "float x = GAIN;")),
        ("b.comp", &shader("{% property \"mine\" %}", "helper();")),
    ];
    let mut client = Client::new(&files);
    for ((name, _), phrase) in files.into_iter().zip(["GAIN", "the property \"mine\""]) {
        let found = client.open(name);
        assert!(says(&found[0], phrase) && found.iter().all(|it| it["severity"] == 2), "{found:?}");
    }
}
