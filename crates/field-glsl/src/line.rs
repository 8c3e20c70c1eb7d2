//! A line of the flattened shader, which remembers where it came from.

use std::sync::Arc;

use field_diagnostic::Span;

use crate::{Diagnostic, Source};

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) file: Arc<str>,
    /// All of the file, as it was read.
    pub(crate) text: Arc<str>,
    pub(crate) line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LineKind {
    Code,
    /// A preprocessor line, or the continuation of one.
    Directive,
    /// Where the named slot was asked for.
    Slot(String),
    /// An `#error` that stands for this fault. Only glslang knows whether its branch is taken.
    Fault(Diagnostic),
    /// The function of the named slot, while that has no text.
    Blank(Arc<str>),
    /// Where the named property was asked for, if it is a library. Its text or its header takes this line's place.
    Library(Arc<str>),
    /// A line of the named library's header.
    #[cfg(feature = "glslang")]
    Stub(Arc<str>),
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) text: Arc<str>,
    pub(crate) kind: LineKind,
    pub(crate) origin: Origin,
}

impl Origin {
    pub(crate) fn line(&self, kind: LineKind, text: impl Into<Arc<str>>) -> Line {
        Line { text: text.into(), kind, origin: self.clone() }
    }

    pub(crate) fn start(source: &Source, text: Arc<str>) -> Self {
        Self { file: source.name.clone(), text, line: 1 }
    }

    pub(crate) fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(message)
            .in_file(&*self.file)
            .at(&self.text, Span::of_line(&self.text, self.line as usize))
    }
}

pub(crate) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_word_char)
}

/// Words and single punctuation marks, without the spaces between them.
pub(crate) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_ascii_start();
        let first = text.chars().next()?;
        let length = match first {
            '"' => text[1..].find('"').map_or(text.len(), |end| end + 2),
            _ if is_word_char(first) => text.find(|c| !is_word_char(c)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        let (token, rest) = text.split_at(length);
        text = rest;
        Some(token)
    })
}

/// The tokens of the lines that are not directives.
pub(crate) fn code_tokens(lines: &[Line]) -> impl Iterator<Item = &str> {
    lines.iter().filter(|line| line.kind == LineKind::Code).flat_map(|line| tokens(&line.text))
}
