//! The rewriting of OpenGL's GLSL keeps each line where it was, and any log of glslang's gives messages that are safe to
//! print. A form feed parts the input into the GLSL and the log.
#![no_main]

use std::collections::BTreeMap;
use std::sync::Arc;

use field_diagnostic::Diagnostic;
use fieldstate_fuzz::{assert_printable, parts};
use line::{LineKind, Origin};

// These read what glslang writes. They are compiled in here, so that they get any text, and without waiting for it.
#[path = "../../../crates/field-glsl/src/constant_address.rs"]
mod constant_address;
#[path = "../../../crates/field-glsl/src/defaults.rs"]
mod defaults;
#[expect(dead_code)]
#[path = "../../../crates/field-glsl/src/line.rs"]
mod line;
#[path = "../../../crates/field-glsl/src/log.rs"]
mod log;
#[expect(dead_code)]
#[path = "../../../crates/field-glsl/src/sampler_name.rs"]
mod sampler_name;

mod error {
    pub fn about_file(file: &str, message: &str) -> crate::Diagnostic {
        crate::Diagnostic::error(message).in_file(file)
    }
}

struct Compiler {
    properties: BTreeMap<String, ()>,
}

struct Source {
    name: Arc<str>,
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let [glsl, log] = parts(&text);
    let rewrites = [defaults::keep_initialisers, sampler_name::hide, constant_address::hide];
    for rewritten in rewrites.into_iter().filter_map(|rewrite| rewrite(glsl)) {
        assert_eq!(rewritten.matches('\n').count(), glsl.matches('\n').count());
    }

    let start = Origin::start(&Source { name: "main.comp".into() }, glsl.into());
    let numbered = (1..).zip(field_diagnostic::lines(glsl));
    let lines = Vec::from_iter(
        numbered.map(|(line, text)| Origin { line, ..start.clone() }.line(LineKind::Code, text)),
    );
    log::has_syntax_error(log);
    let compiler = Compiler { properties: [("near".into(), ())].into() };
    for found in compiler.read_log("main.comp", &[], log, &lines) {
        assert!(glsl.get(found.span().range()).is_some());
        assert_printable(found);
    }
});
