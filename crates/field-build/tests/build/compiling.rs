use std::fs;
use std::process::Command;

use field_build::Build;
use tempfile::TempDir;

const EMPTY: &str = "#version 450\nvoid main() {}\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn wrappers(files: &[(&str, &str)]) -> Result<String, field_build::Error> {
    Build::new().shaders(folder(files).path()).compile()?.wrappers()
}

#[test]
fn every_glsl_error_points_at_its_own_line() {
    let error = wrappers(&[
        ("a.comp", "\u{feff}#version 450\r\n#include \"lib.glsl\"\r\nvoid main() {}"),
        ("lib.glsl", "// größe\n\nfloat f() { return missing; }"),
        ("b.frag", "#version 450\n{% property \"fieldRandom\" %}\n\nvoid main() { absent(); }"),
    ]);
    let shown = format!("{:?}", error.unwrap_err());
    assert!(
        shown.contains("lib.glsl:3: error") && shown.contains("\n") && shown.contains("b.frag:4: error"),
        "{shown}"
    );
}

#[test]
fn raw_instructions_get_no_safe_wrapper() {
    let glsl = "#version 450\n#extension GL_EXT_spirv_intrinsics : require
        spirv_instruction(id = 128) float add(int a);
        void main() { float x = add(1); }";
    let error = wrappers(&[("raw.comp", glsl)]).unwrap_err().to_string();
    assert!(error.contains("raw.comp") && error.contains("which cannot be checked"), "{error}");
}

#[test]
fn bad_inputs_are_named() {
    let folder = folder(&[("a/sim.comp", EMPTY), ("b/SIM.comp", EMPTY), ("c/notes.txt", "")]);
    for (paths, expected) in [
        (&["a", "b"][..], "has the same name"),
        (&["c"], "no .comp"),
        (&["c/notes.txt"], "notes.txt: error: a shader's name ends in"),
        (&["gone"], "gone: error"),
    ] {
        let build = paths.iter().fold(Build::new(), |build, path| build.shaders(folder.path().join(path)));
        let error = build.compile().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let huge = "#version 450\nuniform Huge { vec4 v[5000]; };\nvoid main() {}";
    let error = wrappers(&[("x.comp", huge)]).unwrap_err().to_string();
    assert!(error.contains("x.comp: error") && error.contains("`Huge`"), "{error}");
}

#[test]
fn any_file_name_gives_a_module_of_its_own() {
    let names = ["2d-blur.comp", "2d_blur.comp", "self.comp", "structs.comp", "a_vert.comp", "a.vert"];
    let code = wrappers(&names.map(|name| (name, EMPTY))).unwrap();
    let modules: Vec<_> =
        code.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")).collect();
    let expected = ["_2d_blur", "_2d_blur_", "a_vert", "a_vert_", "self_", "structs", "structs_"];
    assert_eq!(modules, expected.map(|name| format!("{name} {{")));
}

/// Runs a second time in a child process, as the build script, so that its output and `OUT_DIR` are its own.
#[test]
fn a_build_script_writes_its_files_and_tells_cargo_what_to_watch() {
    if std::env::var_os("FIELD_BUILD_TEST_CHILD").is_some() {
        let build = Build::new().shaders("shaders").include_dir("lib").define("SIDE", 8);
        return build.property("extra", "const uint EXTRA = 4;").run().unwrap();
    }
    let shader = "#version 450\n#include \"depth.glsl\"\n{% property \"extra\" %}\n{{ stack.auto.force }}
        layout(local_size_x = SIDE, local_size_y = EXTRA, local_size_z = DEPTH) in;\nvoid main() {}";
    let project = folder(&[("shaders/sim.comp", shader), ("lib/depth.glsl", "#define DEPTH 2")]);
    let out = project.path().join("out");
    let run = || {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["a_build_script_writes", "--nocapture"]).current_dir(project.path());
        let output = child.env("FIELD_BUILD_TEST_CHILD", "1").env("OUT_DIR", &out).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let printed = run();
    let watched: Vec<_> =
        printed.lines().filter_map(|line| Some(line.split_once("cargo::rerun-if-changed=")?.1)).collect();
    for path in ["shaders", "sim.comp", "depth.glsl"] {
        assert!(watched.iter().any(|watched| watched.ends_with(path)), "{printed}");
    }
    assert!(printed.contains("cargo::warning=") && printed.contains("slot `force`"), "{printed}");
    let code = fs::read_to_string(out.join("shaders.rs")).unwrap();
    assert!(
        code.contains("WORKGROUP_SIZE: [u32; 3] = [8, 4, 2]") && code.contains("use ::fieldstate::"),
        "{code}"
    );

    let written = || fs::metadata(out.join("sim.comp.spv")).unwrap().modified().unwrap();
    let first = written();
    run();
    assert_eq!(written(), first);
}
