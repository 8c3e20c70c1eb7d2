use std::fmt;

use crate::{Diagnostic, Severity, Span, limits};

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
        self.diagnostics.iter().any(|found| found.severity() == Severity::Error)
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
        let alike = || listed.iter().filter(|found| found.severity() == severity);
        if alike().any(|found| found.span() == span) {
            return;
        }
        if alike().count() == limits::MESSAGES {
            self.report.unlisted += 1;
            return;
        }
        listed.push(Diagnostic::new(severity, message()).at(self.text, span));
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
        self.report.diagnostics.sort_by_key(|found| (found.severity(), found.span()));
        self.report
    }
}
