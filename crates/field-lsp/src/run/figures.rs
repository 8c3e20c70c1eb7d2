//! A file's figures as hints and as hovers.

use field_core::card::Colour;
use field_inspect::{FileFigures, LineFigures, Moment, ValueFigures};
use lsp_types::Position;

use crate::markdown::code_block;
use crate::position::{Lines, word_around};

/// More would not fit in a hover.
const MOST_CARDS: usize = 4;

/// The end of each line of `text` that has figures, and those in a few words.
pub(super) fn hints(figures: &FileFigures, text: &str) -> Vec<(Position, String)> {
    let lines = Lines::new(text);
    let hint = |line: &LineFigures| {
        (
            lines.position(lines.line(line.line.saturating_sub(1)).end),
            field_diagnostic::printable_line(&line.summary()),
        )
    };
    figures.moved_to(text).lines.iter().map(hint).collect()
}

/// Markdown with the card of the value at this byte, or if there is none, those of its line.
pub(super) fn cards(figures: &FileFigures, text: &str, offset: usize) -> Option<String> {
    let (lines, figures) = (Lines::new(text), figures.moved_to(text));
    let number = lines.position(offset).line;
    let (line, step) = (figures.line(number + 1)?, figures.moment.map_or(0, Moment::step));

    let typed = word_around(text, offset, |c| !c.is_whitespace());
    let column = 1 + text[lines.line(number).start..typed.start].chars().count() as u32;
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let name = &text[word_around(text, offset, is_in_name)];
    let is_meant = |value: &&ValueFigures| match value.column {
        Some(own) => own == column,
        None => !name.is_empty() && value.name.split(|c| !is_in_name(c)).any(|part| part == name),
    };
    let ran = || line.values.iter().filter(|value| value.count > 0);
    let meant = Vec::from_iter(ran().filter(is_meant));
    let shown = if meant.is_empty() { ran().collect() } else { meant };

    let mut parts = line.flow_summaries();
    parts.extend(shown.iter().take(MOST_CARDS).map(|it| it.card(&it.name, step).to_text(Colour::Plain)));
    parts.extend(shown.iter().skip(MOST_CARDS).map(|it| it.summary()));
    (!parts.is_empty()).then(|| code_block("text", &parts.join("\n\n")))
}
