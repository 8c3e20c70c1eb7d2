//! Colours for the text of a slot or a shader. They are only a guide for the eye: the report says what the text means.

use std::ops::Range;

use egui::text::LayoutJob;
use egui::{Color32, Stroke, TextFormat};
use field_slot::Language;

use super::theme;

pub(super) const LINE_HEIGHT: f32 = 17.0;
/// A wrapped line goes on further in than it began, by letters of about this width.
const LETTER_WIDTH: f32 = 7.5;
const MOST_INDENT: usize = 12;
const CALL: Color32 = Color32::from_rgb(0x7f, 0xd6, 0xd0);
const COMMENT: Color32 = Color32::from_rgb(0x74, 0x80, 0x99);

/// A part of the text that is pointed out.
pub(super) struct Highlight {
    pub(super) bytes: Range<usize>,
    pub(super) colour: Color32,
}

pub(super) fn layout(text: &str, language: Language, marks: &[Highlight]) -> LayoutJob {
    let mut job = LayoutJob::default();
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

/// One line of a longer text, and whether it ends inside a comment.
pub(super) fn line(text: &str, language: Language, starts_in_comment: bool) -> (LayoutJob, bool) {
    let (open, close) = if language == Language::StackSl { ("(", ")") } else { ("/*", "*/") };
    let (mut job, mut rest, mut is_in_comment) = (LayoutJob::default(), text, starts_in_comment);
    job.keep_trailing_whitespace = true;
    while !rest.is_empty() {
        let (length, colour) = if is_in_comment || rest.starts_with(open) {
            let opening = if is_in_comment { 0 } else { open.len() };
            let end = rest[opening..].find(close).map(|inside| opening + inside + close.len());
            is_in_comment = end.is_none();
            (end.unwrap_or(rest.len()), COMMENT)
        } else {
            token(rest, language)
        };
        job.append(&rest[..length], 0.0, format(colour));
        rest = &rest[length..];
    }
    if text.is_empty() {
        job.append("", 0.0, format(theme::TEXT));
    }
    let indent = (text.len() - text.trim_start().len()).min(MOST_INDENT) + 4;
    job.sections.iter_mut().for_each(|section| section.wrap_indent = indent as f32 * LETTER_WIDTH);
    (job, is_in_comment)
}

fn format(colour: Color32) -> TextFormat {
    TextFormat { line_height: Some(LINE_HEIGHT), ..TextFormat::simple(theme::CODE, colour) }
}

/// Of GLSL and of WGSL.
fn is_keyword(word: &str) -> bool {
    const KEYWORDS: &str = "return if else for while do switch case default break continue discard const struct layout \
        in out inout uniform buffer shared flat readonly writeonly coherent restrict precise true false fn let var loop \
        continuing override alias";
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

fn is_type(word: &str) -> bool {
    let stems = ["vec", "mat", "sampler", "image"];
    let is_sized = |word: &str| {
        stems
            .iter()
            .filter_map(|stem| word.strip_prefix(stem))
            .any(|rest| rest.starts_with(['1', '2', '3', '4']))
    };
    matches!(
        word,
        "void" | "float" | "double" | "int" | "uint" | "bool" | "f16" | "f32" | "i32" | "u32" | "array"
    ) || is_sized(word)
        || word.strip_prefix(['i', 'u', 'b', 'd']).is_some_and(is_sized)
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
    let is_directive = !is_stack && rest.starts_with(['#', '@']);
    let start = usize::from(is_directive);
    let word = &rest[..rest[start..].find(ends_word).map_or(rest.len(), |end| start + end).max(first)];
    let is_mark = word.starts_with(['>', '<', '=']) && word[1..].starts_with(char::is_alphabetic);
    let colour = match word {
        _ if word.trim_start_matches(['-', '+', '.']).starts_with(|letter: char| letter.is_ascii_digit()) => {
            theme::ORANGE
        }
        ":" | ";" | "input" if is_stack => theme::VIOLET,
        _ if is_stack && !is_mark => theme::TEXT,
        _ if is_keyword(word) || is_directive => theme::VIOLET,
        _ if is_type(word) => theme::BLUE,
        _ if word.starts_with(char::is_alphabetic) && rest[word.len()..].starts_with('(') => CALL,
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
