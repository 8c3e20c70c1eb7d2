//! Any shader expands, or gives an error that is safe to print. Form feeds part the input into the shader,
//! an include, a property and a slot's text.
#![no_main]

use field_glsl::{Compiler, Error, Source};
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    let text = String::from_utf8_lossy(bytes);
    if may_name_a_file(&text) {
        return Corpus::Reject;
    }
    match expand(&text) {
        Ok(glsl) => assert!(glsl.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte))),
        Err(error) => assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n')),
    }
    Corpus::Keep
});

/// An include with an absolute path is the only way from here to the disk.
fn may_name_a_file(text: &str) -> bool {
    let visible: String = text.chars().filter(|&c| c.is_ascii_graphic() && c != '\\').collect();
    visible.contains("\"/") || visible.contains("</")
}

fn expand(text: &str) -> Result<String, Error> {
    let mut parts = text.split('\x0c');
    let [shader, include, property, filling] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let compiler = Compiler::new().include("a.glsl", include).property("probe", property);
    let mut expanded = compiler.expand(&Source::text("main.comp", shader))?;
    expanded.text()?;
    for slot in expanded.slots().to_vec() {
        expanded.fill(&slot, &Source::text("slot.glsl", filling))?;
    }
    expanded.text()
}
