//! A slot's file. The editor works on Unicode with line feeds.

use std::path::Path;

use field_slot::{Language, Source};

pub(crate) fn language_of(path: &Path) -> Language {
    if path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("glsl")) {
        Language::Glsl
    } else {
        Language::StackSl
    }
}

pub(crate) fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub(super) fn read(path: &Path) -> Option<String> {
    Source::file(path).read(&mut Vec::new()).ok().map(|text| with_line_feeds(&text))
}
