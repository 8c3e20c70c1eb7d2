use std::fs;

use super::*;

#[test]
fn includes_are_found_beside_in_memory_and_in_directories() {
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path().join("my shäders (1)");
    fs::create_dir_all(root.join("lib")).unwrap();
    let text = "#version 450\n#include \"lib//ä b.glsl\" // why\n#include <m.glsl>\n#include \"d.glsl\"\n\
                void main() { int n = A + M + D; }";
    fs::write(root.join("sim.comp"), text).unwrap();
    fs::write(root.join("lib/ä b.glsl"), "#include \"c.glsl\"").unwrap();
    fs::write(root.join("lib/c.glsl"), "const int A = 100;").unwrap();
    fs::write(dir.path().join("d.glsl"), "const int D = 3;").unwrap();
    let compiler = Compiler::new().include("m.glsl", "const int M = 20;").include_dir(dir.path());
    let source = Source::file(root.join("sim.comp"));
    let compiled = compiler.compile(&source, Stage::Compute).unwrap();
    assert!(has_constant(&compiled, 123));
    assert_eq!(compiled.files().iter().filter(|file| file.was_found()).count(), 4);

    fs::write(root.join("lib/c.glsl"), "\n\nconst int A = oops;").unwrap();
    assert_eq!(compiled.files().iter().filter(|file| file.again() != **file).count(), 1);
    assert_fault(compiler.compile(&source, Stage::Compute), "c.glsl", 3, "oops");
}

#[test]
fn a_missing_include_is_listed_for_watching() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("a.comp"), "#version 450\n#include \"b.glsl\"\n").unwrap();
    let result = Compiler::new().expand(&Source::file(dir.path().join("a.comp")));
    let error = result.as_ref().unwrap_err();
    assert_eq!(error.files()[1].path(), dir.path().join("b.glsl"));
    assert!(!error.files()[1].was_found());
    assert_fault(result, "a.comp", 2, "b.glsl");
}

#[test]
fn guards_allow_repeats_and_cycles() {
    let compiler = Compiler::new()
        .include("a", "#pragma once\n#include \"b\"\nconst int A = 5;")
        .include("b", "#ifndef B_H\n#define B_H\n#include \"a\"\n#include \"b\"\nconst int B = 70;\n#endif");
    let text = "#version 450\n#ifdef NO\n#include \"a\"\n#endif\n#include \"a\"\n#include \"b\"\n#include \"a\"\n\
                void main() { int n = A + B; }";
    assert!(has_constant(&compile(&compiler, text).unwrap(), 75));
}

#[test]
fn an_unguarded_cycle_is_refused() {
    let compiler = Compiler::new().include("a", "#include \"b\"").include("b", "\n#include \"a\"");
    assert_fault(compile(&compiler, "#version 450\n#include \"a\""), "b", 2, "a -> b -> a");
}

#[test]
fn a_fault_counts_only_in_a_branch_that_is_taken() {
    let text = "#version 450\n#ifdef WANTED\n#include \"absent\"\n#endif\nvoid main() {}";
    compile(&Compiler::new(), text).unwrap();
    let result = compile(&Compiler::new().define("WANTED", 1), text);
    assert_eq!(result.as_ref().unwrap_err().diagnostics().len(), 1, "{result:?}");
    assert_fault(result, "user.comp", 3, "cannot find the include");
}
