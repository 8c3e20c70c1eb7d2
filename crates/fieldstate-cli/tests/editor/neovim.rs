//! A real client, set up as the manual says. `cargo xtask test` installs it.

use std::path::Path;
use std::process::Command;

use crate::folder::{Folder, SCENE, binary, shader};

#[test]
fn neovim_checks_explains_and_runs_with_the_manuals_lines() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = std::fs::read_to_string(package.join("../../docs/editor.md")).unwrap();
    let set_up = manual.split("```lua").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let text = shader("{{ stack.auto.f }}", "float x = float(i);\npc.cells.a[i] = f(vec4(x)).x;");
    let scene = format!("{SCENE}slots.f = \"f.stack\"");
    let folder = Folder::with(&[
        ("init.lua", set_up),
        ("scene.toml", &scene),
        ("sim.comp", &text),
        ("f.stack", "abs"),
    ]);

    let first =
        [binary().parent().unwrap().to_owned(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("../neovim/bin")];
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut neovim = Command::new("nvim");
    neovim
        .args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l"])
        .arg(package.join("tests/editor/neovim.lua"));
    neovim.env("PATH", std::env::join_paths(first.into_iter().chain(std::env::split_paths(&path))).unwrap());
    // The user's own plug-ins and logs stay out of it.
    neovim.envs(
        ["CONFIG", "DATA", "STATE", "CACHE"].map(|kind| (format!("XDG_{kind}_HOME"), folder.path("home"))),
    );
    let output = neovim.current_dir(folder.path("")).output().expect("this test needs Neovim 0.11 or later");
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("all was seen"), "{said}");
    assert_eq!(folder.read("sim.comp"), text, "nothing was saved");
}
