//! One message about one place.

use std::fmt::{self, Display};
use std::ops::Range;

use crate::render::{Excerpt, render};
use crate::{Span, printable};

/// How much a [`Diagnostic`] matters, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// It cannot run. Only this stops a compile or an edit.
    Error,
    /// A StackSL program runs, but probably takes the wrong operands.
    Problem,
    /// Something may not mean what its author thinks.
    Warning,
    /// Worth knowing, and harmless.
    Note,
}

impl Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Problem => "problem",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

/// One message about one place. Its display starts `file:line`, and is safe to print on a terminal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Parts {
    severity: Severity,
    message: String,
    file: String,
    span: Span,
    /// There is one if the span's bytes are known.
    excerpt: Option<Excerpt>,
    notes: Vec<String>,
}

impl Diagnostic {
    /// A message that has no place yet.
    pub fn new(severity: Severity, message: impl Display) -> Self {
        let (message, file, span) = (shown(message), String::new(), Span::default());
        Self(Box::new(Parts { severity, message, file, span, excerpt: None, notes: Vec::new() }))
    }

    /// An error that has no place yet.
    pub fn error(message: impl Display) -> Self {
        Self::new(Severity::Error, message)
    }

    /// A warning that has no place yet.
    pub fn warning(message: impl Display) -> Self {
        Self::new(Severity::Warning, message)
    }

    /// A note that has no place yet.
    pub fn note(message: impl Display) -> Self {
        Self::new(Severity::Note, message)
    }

    /// Names the file, or whatever else holds the text.
    pub fn in_file(mut self, file: impl Into<String>) -> Self {
        self.0.file = file.into();
        self
    }

    /// Points at a stretch of `text`, which is the file's.
    pub fn at(mut self, text: &str, span: Span) -> Self {
        (self.0.span, self.0.excerpt) = (span, Excerpt::new(text, span.range()));
        self
    }

    /// Points at a line of a file whose text is not at hand.
    pub fn on_line(mut self, line: usize) -> Self {
        (self.0.span, self.0.excerpt) = (Span::new(0..0, line, None), None);
        self
    }

    /// Adds a remark, such as the remedy.
    pub fn with_note(mut self, note: impl Display) -> Self {
        self.0.notes.push(shown(note));
        self
    }

    /// The same message, as grave as this.
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// What is wrong, without the severity or the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The name of the file, include, property or slot. It is empty if there is none.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// The line, from 1. A fault of a whole file has none.
    pub fn line(&self) -> Option<usize> {
        Some(self.0.span.line()).filter(|&line| line > 0)
    }

    /// The column, in characters from 1. Only StackSL has them.
    pub fn column(&self) -> Option<usize> {
        Some(self.0.span.column()).filter(|&column| column > 0)
    }

    /// The bytes of the file's text to underline.
    pub fn range(&self) -> Option<Range<usize>> {
        self.0.excerpt.as_ref().map(|_| self.0.span.range())
    }

    /// The range, the line and the column together. What is not known is zero.
    pub fn span(&self) -> Span {
        self.0.span
    }

    /// The remarks that go with it.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&render(self, self.0.excerpt.as_ref()))
    }
}

impl std::error::Error for Diagnostic {}

/// A tab in a user's name would only tear a message apart.
fn shown(text: impl Display) -> String {
    printable(&text.to_string().replace('\t', " "))
}
