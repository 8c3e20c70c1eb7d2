use super::*;

fn workspace(files: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in [("crates/a/Cargo.toml", "")].iter().chain(files) {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

#[test]
fn copies_inlines_and_removes_then_reports_drift() {
    let workspace = workspace(&[
        ("shaders/include/shared.glsl", "#pragma once\nshared\n"),
        ("shaders/a/_private.glsl", "#include <shared.glsl>\nprivate"),
        (
            "shaders/a/a.glsl",
            "#include \"_private.glsl\"\r\n# include \"shared.glsl\"\n/*\n#include \"x\"\n*/\n",
        ),
        ("shaders/scenes/one/scene.toml", "steps = 1"),
        ("crates/a/generated/old/stale.spv", ""),
    ]);
    let root = workspace.path();
    let read = |path| fs::read_to_string(root.join("crates").join(path)).unwrap();
    assert!(check(root).unwrap_err().to_string().contains("stale.spv has no source"));
    write(root).unwrap();
    check(root).unwrap();
    assert_eq!(read("a/generated/a.glsl"), "shared\nprivate\n/*\n#include \"x\"\n*/\n");
    assert_eq!(read("field-scene/generated/scenes/one/scene.toml"), "steps = 1");
    assert_eq!(entries(&root.join("crates/a/generated")).unwrap().len(), 1);

    fs::write(root.join("shaders/include/shared.glsl"), "changed").unwrap();
    assert!(check(root).unwrap_err().to_string().contains("a.glsl differs"));
}

#[test]
fn a_bad_source_is_named_and_nothing_is_written() {
    for (file, text, expected) in [
        ("shaders/a/bad.comp", "#version 450\nvoid main() { oops; }", "bad.comp:2"),
        ("shaders/a/bad.glsl", "\n#include \"gone.glsl\"", "bad.glsl:2"),
        ("shaders/a/bad.glsl", "#include \"bad.glsl\"", "includes itself"),
        ("shaders/b/good.glsl", "", "not named after a crate"),
    ] {
        let workspace = workspace(&[(file, text), ("shaders/a/good.glsl", "")]);
        let error = format!("{:#}", write(workspace.path()).unwrap_err());
        assert!(error.contains(expected), "{error}");
        assert!(!workspace.path().join("crates/a/generated").exists());
    }
}
