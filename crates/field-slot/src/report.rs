//! What a bind has to say.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use field_core::{Error, Result};
use stacksl::{Severity, Span};

use crate::edit::Edit;

/// The outcome of setting a slot or of reloading a shader. Its display is safe to print on a terminal, and is
/// empty when there is nothing to say.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) text: Arc<str>,
    pub(crate) revision: u64,
    pub(crate) timing: Timing,
}

/// Where the time of a bind went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// Checking StackSL and writing it as GLSL.
    pub lowering: Duration,
    /// From GLSL to SPIR-V. It is zero for an edit that needed no compile.
    pub compiling: Duration,
    /// Inside the function that makes the pipeline.
    pub pipeline: Duration,
    /// From the edit until it was ready for the next step, with any wait behind earlier edits.
    pub total: Duration,
}

/// One message about one place.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    severity: Severity,
    message: String,
    file: String,
    line: Option<usize>,
    column: Option<usize>,
    range: Option<Range<usize>>,
    shown: String,
}

impl Report {
    pub(crate) fn new(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self { diagnostics: diagnostics.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn about(edit: &Edit, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self { text: edit.text.clone(), ..Self::new(diagnostics) }
    }

    /// Errors, problems, warnings and notes.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether the edit was refused, so that what ran before still runs.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|found| found.severity == Severity::Error)
    }

    /// Whether there is nothing at all to say.
    pub fn is_clean(&self) -> bool {
        self.diagnostics.is_empty()
    }

    /// The slot's text that [`Diagnostic::range`] refers to. Typing may have moved on since. It is empty in a
    /// shader's report.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Grows with each report of one slot or shader, so that a caller can show each once.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// How long the bind took.
    pub fn timing(&self) -> Timing {
        self.timing
    }

    pub(crate) fn replace_with(&mut self, next: Self, timing: Timing) {
        *self = Self { revision: self.revision + 1, timing, ..next };
    }

    pub(crate) fn into_result(self) -> Result<Self> {
        if self.has_errors() { Err(self.into_error()) } else { Ok(self) }
    }

    pub(crate) fn into_error(self) -> Error {
        Error::Shader(self.to_string())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> = self.diagnostics.iter().map(|found| found.shown.as_str()).collect();
        f.write_str(&shown.join("\n"))
    }
}

impl Diagnostic {
    /// An error about the whole of `file`.
    pub(crate) fn error(file: &str, message: impl fmt::Display) -> Self {
        Self::about_file(Severity::Error, file, message)
    }

    pub(crate) fn about_file(severity: Severity, file: &str, message: impl fmt::Display) -> Self {
        let message = printable(&message.to_string());
        let shown = format!("{}: {severity}: {message}", printable(file));
        Self { severity, message, file: file.into(), line: None, column: None, range: None, shown }
    }

    pub(crate) fn from_stacksl(found: &stacksl::Diagnostic, file: &str) -> Self {
        Self::at_span(found.severity(), found.message(), file, found.span(), found)
    }

    /// A fault that glslang found in the GLSL of the StackSL word at `span`.
    pub(crate) fn from_word(found: &field_glsl::Diagnostic, edit: &Edit, span: Span) -> Self {
        let word = printable(edit.text.get(span.range()).unwrap_or_default());
        let message = format!("`{word}` does not compile in this shader: {}", printable(found.message()));
        let severity = severity(found);
        Self::at_span(severity, &message, edit.origin.name(), span, format_args!("{severity}: {message}"))
    }

    fn at_span(severity: Severity, message: &str, file: &str, span: Span, shown: impl fmt::Display) -> Self {
        Self {
            severity,
            message: message.into(),
            file: file.into(),
            line: Some(span.line()),
            column: Some(span.column()),
            range: Some(span.range()),
            shown: format!("{}:{}:{}: {shown}", printable(file), span.line(), span.column()),
        }
    }

    /// `slot_text` is given when the diagnostic is about that text.
    pub(crate) fn from_glsl(found: &field_glsl::Diagnostic, slot_text: Option<&str>) -> Self {
        let line = found.line();
        Self {
            severity: severity(found),
            message: printable(found.message()),
            file: found.file().into(),
            line,
            column: None,
            range: slot_text.zip(line).and_then(|(text, line)| line_range(text, line)),
            shown: found.to_string(),
        }
    }

    /// How much it matters. Only an error stops a bind.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The file, or `slot "NAME"` for a slot that follows none.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The column, in characters from 1. Only StackSL has them.
    pub fn column(&self) -> Option<usize> {
        self.column
    }

    /// The bytes of [`Report::text`] to underline: a StackSL word, or a line of GLSL.
    pub fn range(&self) -> Option<Range<usize>> {
        self.range.clone()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

fn severity(found: &field_glsl::Diagnostic) -> Severity {
    if found.severity() == field_glsl::Severity::Error { Severity::Error } else { Severity::Warning }
}

fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

fn line_range(text: &str, line: usize) -> Option<Range<usize>> {
    let breaks = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
    let start = std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).nth(line.checked_sub(1)?)?;
    let whole = text[start..].split(['\n', '\r']).next()?.trim_end();
    Some(start + whole.len() - whole.trim_start().len()..start + whole.len())
}
