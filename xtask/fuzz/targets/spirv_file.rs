//! Any `.spv` file compiles and gets a drafted scene, or gives errors that are safe to print.
#![no_main]

use std::fs;

use field_glsl::{Compiler, Source, Stage};
use field_scene::Loader;
use fieldstate_fuzz::{assert_printable, folder};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = folder().join("main.spv");
    fs::write(&path, bytes).unwrap();
    let (compiler, source) = (Compiler::new(), Source::file(&path));
    // The survey reads a module that `spirv-val` has not seen yet.
    let surveyed = compiler.expand(&source).and_then(|expanded| expanded.survey(Stage::Compute));
    if let Err(error) = surveyed.and_then(|_| compiler.compile(&source, Stage::Compute)) {
        return assert_printable(error);
    }
    if let Err(error) = Loader::new().draft(&path, folder()) {
        assert_printable(error.to_diagnostics());
    }
});
