//! Colours for a slot's text. They are only a guide for the eye: the report says what the text means.

use std::ops::Range;

use egui::text::LayoutJob;
use egui::{Color32, Stroke, TextFormat};
use field_slot::Language;

use super::theme;

const COMMENT: Color32 = Color32::from_rgb(0x74, 0x80, 0x99);

/// A part of the text that is pointed out.
pub(super) struct Highlight {
    pub(super) bytes: Range<usize>,
    pub(super) colour: Color32,
}

pub(super) fn layout(text: &str, language: Language, marks: &[Highlight]) -> LayoutJob {
    let mut job = LayoutJob::default();
    let format = |colour| TextFormat { line_height: Some(17.0), ..TextFormat::simple(theme::CODE, colour) };
    let mut start = 0;
    while start < text.len() {
        let (length, colour) = token(&text[start..], language);
        let (end, mut format) = (start + length, format(colour));
        if let Some(mark) = marks.iter().find(|mark| mark.bytes.start < end && start < mark.bytes.end) {
            (format.underline, format.background) =
                (Stroke::new(1.5, mark.colour), mark.colour.gamma_multiply(0.22));
        }
        job.append(&text[start..end], 0.0, format);
        start = end;
    }
    if text.is_empty() {
        job.append("", 0.0, format(theme::TEXT));
    }
    job
}

/// The length, never 0, and the colour of what `rest` starts with.
fn token(rest: &str, language: Language) -> (usize, Color32) {
    let is_stack = language == Language::StackSl;
    let comments: &[_] = if is_stack { &[("#", "\n"), ("(", ")")] } else { &[("//", "\n"), ("/*", "*/")] };
    if let Some((open, close)) = comments.iter().find(|(open, _)| rest.starts_with(open)) {
        let inside = rest[open.len()..].find(close);
        return (inside.map_or(rest.len(), |inside| open.len() + inside + close.len()), COMMENT);
    }
    let ends_word = |letter: char| match is_stack {
        true => letter.is_whitespace() || "[],".contains(letter),
        false => !(letter.is_alphanumeric() || "._".contains(letter)),
    };
    let first = rest.chars().next().map_or(1, char::len_utf8);
    let word = &rest[..rest.find(ends_word).unwrap_or(rest.len()).max(first)];
    let is_mark = word.starts_with(['>', '<', '=']) && word[1..].starts_with(char::is_alphabetic);
    let colour = match word {
        _ if word.trim_start_matches(['-', '+', '.']).starts_with(|letter: char| letter.is_ascii_digit()) => {
            theme::ORANGE
        }
        ":" | ";" | "input" if is_stack => theme::VIOLET,
        "return" | "if" | "else" | "for" | "while" | "const" if !is_stack => theme::VIOLET,
        "float" | "int" | "uint" | "bool" | "vec2" | "vec3" | "vec4" if !is_stack => theme::BLUE,
        _ if is_mark => theme::BLUE,
        _ => theme::TEXT,
    };
    (word.len(), colour)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prefix_of_odd_text_is_laid_out_whole() {
        let text = "\u{feff}: é\u{a0}>é ( ü ) [1,−2]\r\n# ñ\n/*/ x */ // \0 < (";
        for (end, _) in text.char_indices() {
            for language in [Language::StackSl, Language::Glsl] {
                let marks = [Highlight { bytes: 1..999, colour: theme::PINK }];
                assert_eq!(layout(&text[..end], language, &marks).text, text[..end]);
            }
        }
    }

    #[test]
    fn a_digit_inside_a_word_is_not_a_number() {
        assert_eq!(token("fbm3.4 1", Language::StackSl), (6, theme::TEXT));
        assert_eq!(token("-0.5,1]", Language::StackSl), (4, theme::ORANGE));
        assert_eq!(token("( 1 ) 2", Language::StackSl), (5, COMMENT));
    }
}
