//! Any GLSL or WGSL compiles and gets a drafted scene, or gives errors that are safe to print. A form feed parts the input
//! into the shader and a property, which may be a library. A shader with `fn` in it is WGSL.
#![no_main]

use std::fs;

use field_glsl::{Compiler, Source, Stage};
use field_scene::Loader;
use fieldstate_fuzz::{assert_printable, child_compiler, folder, may_leave_its_folder, parts};
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(init: fieldstate_fuzz::serve_if_child(), |bytes: &[u8]| -> Corpus {
    let text = String::from_utf8_lossy(bytes);
    if may_leave_its_folder(&text) {
        return Corpus::Reject;
    }
    let [shader, property] = parts(&text);
    let path = folder().join(if shader.contains("fn ") { "main.wgsl" } else { "main.comp" });
    fs::write(&path, shader).unwrap();
    let compiler = Compiler::new().compile_in(child_compiler()).property("own", property);
    if let Err(error) = compiler.compile(&Source::file(&path), Stage::Compute) {
        assert_printable(error);
        return Corpus::Keep;
    }
    let loader = Loader::new().compile_in(child_compiler());
    loader.check_shader(&path).diagnostics.into_iter().for_each(assert_printable);
    if let Err(error) = loader.draft(&path, folder()) {
        assert_printable(error.to_diagnostics());
    }
    Corpus::Keep
});
