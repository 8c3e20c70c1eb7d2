use std::fmt;

use crate::{
    Span, limits,
    text::{is_invisible, is_line_end, printable},
};

/// How much a [`Diagnostic`] matters, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The program cannot run. Only this stops a bind.
    Error,
    /// The program runs, but probably takes the wrong operands.
    Problem,
    /// Something may not mean what its author thinks.
    Warning,
    /// Worth knowing, and harmless.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Problem => "problem",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

/// One message about one place in a program. It displays with the line that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    severity: Severity,
    message: String,
    span: Span,
    excerpt: Excerpt,
}

impl Diagnostic {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// One line with no control characters, without the severity or the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The text that it is about.
    pub fn span(&self) -> Span {
        self.span
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Excerpt { line, indent, width } = &self.excerpt;
        writeln!(f, "{}: {}", self.severity, self.message)?;
        writeln!(f, "  --> {}", self.span)?;
        writeln!(f, "   | {line}")?;
        write!(f, "   | {}{}", " ".repeat(*indent), "^".repeat(*width))
    }
}

/// The part of a line around a span, and where to underline it.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    line: String,
    indent: usize,
    width: usize,
}

impl Excerpt {
    fn new(text: &str, span: Span) -> Self {
        fn shown(chars: impl Iterator<Item = char>, most: usize) -> Vec<char> {
            let mut chars = chars.take_while(|&c| !is_line_end(c)).filter(|&c| !is_invisible(c));
            let mut kept: Vec<char> = chars.by_ref().take(most).map(printable).collect();
            if kept.len() == most {
                kept.extend(chars.next().map(|_| '…'));
            }
            kept
        }
        let before = shown(text[..span.start].chars().rev(), 50);
        let after = shown(text[span.start..].chars(), 50);
        let line: String = before.iter().rev().chain(&after).collect();
        let width = shown(text[span.range()].chars(), 50).len().max(1);
        Self { line: line.trim_end().to_owned(), indent: before.len(), width }
    }
}

/// All that checking a program found. Its display is safe to print on a terminal, and empty when the
/// report is clean.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    unlisted: usize,
}

impl Report {
    /// The gravest first, then in the order of the text.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether the program is refused.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|found| found.severity == Severity::Error)
    }

    /// Whether there is nothing at all to say.
    pub fn is_clean(&self) -> bool {
        self.diagnostics.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, diagnostic) in self.diagnostics.iter().enumerate() {
            write!(f, "{}{diagnostic}", if i == 0 { "" } else { "\n" })?;
        }
        if self.unlisted > 0 {
            write!(f, "\n… and {} more", self.unlisted)?;
        }
        Ok(())
    }
}

impl std::error::Error for Report {}

/// A report being written.
pub(crate) struct Findings<'t> {
    text: &'t str,
    report: Report,
}

impl<'t> Findings<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        Self { text, report: Report::default() }
    }

    /// The message is lazy because a suggestion is costly, and most of a flood is only counted.
    pub(crate) fn add(&mut self, severity: Severity, span: Span, message: impl FnOnce() -> String) {
        let listed = &mut self.report.diagnostics;
        let alike = || listed.iter().filter(|found| found.severity == severity);
        if alike().any(|found| found.span == span) {
            return;
        }
        if alike().count() == limits::MESSAGES {
            self.report.unlisted += 1;
            return;
        }
        listed.push(Diagnostic {
            severity,
            message: message(),
            span,
            excerpt: Excerpt::new(self.text, span),
        });
    }

    pub(crate) fn error(&mut self, span: Span, message: impl FnOnce() -> String) {
        self.add(Severity::Error, span, message);
    }

    pub(crate) fn warn(&mut self, span: Span, message: impl FnOnce() -> String) {
        self.add(Severity::Warning, span, message);
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.report.has_errors()
    }

    /// The user's own spelling of a word.
    pub(crate) fn spelling(&self, span: Span) -> &'t str {
        &self.text[span.range()]
    }

    pub(crate) fn finish(mut self) -> Report {
        self.report.diagnostics.sort_by_key(|found| (found.severity, found.span));
        self.report
    }
}
