//! Runs the program that the Rust blocks of `docs/tutorial-ash.md` make up, and compares what it prints with the page.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

mod program {
    include!(concat!(env!("OUT_DIR"), "/ash_tutorial.rs"));

    pub(crate) fn run() {
        main().unwrap();
    }
}

/// Set in the child process that is the tutorial's program, whose output and working directory are its own.
const IS_PROGRAM: &str = "FIELDSTATE_TUTORIAL_PROGRAM";

fn cargo_run(folder: &Path) -> String {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--nocapture", "--quiet"]).current_dir(folder).env(IS_PROGRAM, "1");
    let output = child.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").output().unwrap();
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert!(output.status.success() && !text.contains("Validation"), "{text}");
    text
}

#[test]
fn the_overrun_is_reported_until_it_is_mended() {
    if env::var_os(IS_PROGRAM).is_some() {
        return program::run();
    }
    let (folder, mut faults) = (tempfile::tempdir().unwrap(), Vec::new());
    field_testkit::follow_tutorial(include_str!("../../../docs/tutorial-ash.md"), folder.path(), |command| {
        assert_eq!(command, "cargo run");
        let output = cargo_run(folder.path());
        faults.push(output.matches("warning:").count());
        output
    });
    assert_eq!(faults, [2, 0]);

    let manifest = fs::read_to_string(folder.path().join("Cargo.toml")).unwrap();
    let code = include_str!(concat!(env!("OUT_DIR"), "/ash_tutorial.rs"));
    for name in code.lines().filter_map(|line| line.strip_prefix("use field_")?.split("::").next()) {
        assert!(
            manifest.contains(&format!("crates/field-{name}\"")),
            "the page's manifest lacks field-{name}"
        );
    }
}
