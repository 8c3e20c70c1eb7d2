//! Any shader expands, or gives an error that is safe to print. Form feeds part the input into the shader,
//! an include, a property and a slot's text.
#![no_main]

use field_glsl::{Compiler, Error, Source};
use fieldstate_fuzz::{assert_printable, may_leave_its_folder, parts};
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    let text = String::from_utf8_lossy(bytes);
    if may_leave_its_folder(&text) {
        return Corpus::Reject;
    }
    match expand(&text) {
        Ok(glsl) => assert!(glsl.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte))),
        Err(error) => assert_printable(error),
    }
    Corpus::Keep
});

fn expand(text: &str) -> Result<String, Error> {
    let [shader, include, property, filling] = parts(text);
    let compiler = Compiler::new().include("a.glsl", include).property("probe", property);
    let mut expanded = compiler.expand(&Source::text("main.comp", shader))?;
    expanded.text()?;
    for slot in expanded.slots().to_vec() {
        expanded.fill(&slot, &Source::text("slot.glsl", filling))?;
    }
    expanded.text()
}
