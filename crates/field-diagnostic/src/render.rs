//! The one place where a diagnostic becomes text.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::text::is_invisible;
use crate::{Diagnostic, printable_line, printable_path};

/// The most characters that are shown before a span, and from its start on.
const CONTEXT: usize = 64;
/// A longer span, such as a whole line, is shown up to this length.
const LONGEST_SPAN: usize = 160;

/// The part of a line around a span. A diagnostic keeps this, and not the whole file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Excerpt {
    line: String,
    underlined: Range<usize>,
}

impl Excerpt {
    /// `None` unless the range is one of the text's.
    pub(crate) fn new(text: &str, range: Range<usize>) -> Option<Self> {
        fn shown(chars: impl Iterator<Item = char>, most: usize) -> String {
            let ends_line = |c| matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}');
            let mut chars = chars.take_while(|&c| !ends_line(c)).filter(|&c| !is_invisible(c)).fuse();
            let kept: String = chars.by_ref().take(most).collect();
            printable_line(&kept) + chars.next().map_or("", |_| "…")
        }
        let most = text.get(range.clone())?.chars().take(LONGEST_SPAN).count().max(CONTEXT);
        let underlined = shown(text[range.clone()].chars(), most);
        let before: String =
            shown(text[..range.start].chars().rev(), CONTEXT).trim_end().chars().rev().collect();
        let line = before.clone() + shown(text[range.start..].chars(), most).trim_end();
        let end = line.len().min(before.len() + underlined.len());
        Some(Self { underlined: before.len()..end, line })
    }
}

/// The first line is `file:line:column: severity: message`, which editors and terminals know how to follow.
pub(crate) fn render(diagnostic: &Diagnostic, excerpt: Option<&Excerpt>) -> String {
    let file = Some(printable_path(diagnostic.file())).filter(|file| !file.is_empty());
    let numbers = diagnostic.line().into_iter().chain(diagnostic.column()).map(|number| number.to_string());
    let place = file.into_iter().chain(numbers).collect::<Vec<_>>().join(":");
    let separator = if place.is_empty() { "" } else { ": " };
    let heading = format!("{place}{separator}{}: {}", diagnostic.severity(), diagnostic.message());

    let source = excerpt.filter(|excerpt| !excerpt.line.is_empty()).map(|Excerpt { line, underlined }| {
        let underline = AnnotationKind::Primary.span(underlined.clone());
        Snippet::source(line).line_start(diagnostic.span().line()).annotation(underline)
    });
    let notes = diagnostic.notes().iter().map(|note| Level::NOTE.message(note));
    if source.is_none() && notes.len() == 0 {
        return heading;
    }
    let body = Group::with_level(Level::ERROR).elements(source).elements(notes);
    format!("{heading}\n{}", Renderer::plain().term_width(4 * CONTEXT).render(&[body]))
}

#[cfg(test)]
mod tests {
    use crate::{Diagnostic, Span};

    #[test]
    fn a_long_line_is_cut_around_the_span() {
        let text = format!("{}\u{200b}é\u{1b} oops {}", "a".repeat(1000), "b".repeat(1000));
        let start = text.find("oops").unwrap();
        let shown =
            Diagnostic::warning("odd").at(&text, Span::new(start..start + 4, 1, Some(1005))).to_string();
        let [heading, _, line, underline] = shown.lines().collect::<Vec<_>>()[..] else { panic!("{shown}") };
        assert_eq!(heading, "1:1005: warning: odd");
        assert!(line.len() < 160 && !line.contains('\u{1b}'), "{shown}");
        let column = line[..line.find("oops").unwrap()].chars().count();
        assert_eq!(&underline[column..], "^^^^", "{shown}");
    }

    #[test]
    fn a_whole_line_is_cut_only_if_it_is_very_long() {
        for (length, is_whole) in [(160, true), (161, false)] {
            let text = "a".repeat(length);
            let shown = Diagnostic::warning("odd").at(&text, Span::of_line(&text, 1)).to_string();
            assert_eq!(shown.contains(&text), is_whole, "{shown}");
        }
    }

    #[test]
    fn notes_follow_with_or_without_a_place() {
        let error = Diagnostic::error("no such property").with_note("add a table");
        let shown = error.to_string();
        assert!(
            shown.starts_with("error: no such property\n") && shown.ends_with("= note: add a table"),
            "{shown}"
        );
        assert!(
            error.in_file("a.comp").on_line(3).to_string().starts_with("a.comp:3: error: no such property\n")
        );
    }

    #[test]
    fn no_control_character_but_the_line_feed_is_left() {
        let shown = Diagnostic::error("a\tb\u{9b}").in_file("c\td").with_note("e\tf\r").to_string();
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    }

    #[test]
    fn a_span_that_is_not_the_texts_is_left_out() {
        for range in [1..2, 0..9] {
            assert_eq!(Diagnostic::error("x").at("é", Span::new(range, 1, None)).to_string(), "1: error: x");
        }
    }
}
