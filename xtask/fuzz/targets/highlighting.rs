//! The window colours any text, as GLSL and as StackSL, and loses none of it.
#![no_main]

use field_slot::Language;

// The window's own entry points need a display, so the file that does it is compiled in here.
#[path = "../../../crates/field-view/src/ui/highlight.rs"]
mod highlight;

mod theme {
    use egui::{Color32, FontId};

    pub const CODE: FontId = FontId::monospace(13.0);
    pub const TEXT: Color32 = Color32::WHITE;
    pub const BLUE: Color32 = Color32::BLUE;
    pub const ORANGE: Color32 = Color32::ORANGE;
    pub const VIOLET: Color32 = Color32::PURPLE;
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let marks = [highlight::Highlight { bytes: 1..bytes.len() / 2, colour: theme::TEXT }];
    for language in [Language::Glsl, Language::StackSl] {
        assert_eq!(highlight::layout(&text, language, &marks).text, text);
        for starts_in_comment in [false, true] {
            assert_eq!(highlight::line(&text, language, starts_in_comment).0.text, text);
        }
    }
});
