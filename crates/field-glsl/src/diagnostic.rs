//! What went wrong, and where.

use std::fmt;

use crate::FileRead;

/// Whether a diagnostic stops the compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// There is no SPIR-V.
    Error,
    /// The shader compiled all the same.
    Warning,
}

/// One message, at a place in the user's own text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) file: String,
    pub(crate) line: Option<u32>,
    pub(crate) message: String,
    pub(crate) excerpt: String,
}

impl Diagnostic {
    pub(crate) fn about_file(file: &str, message: String) -> Self {
        Self { severity: Severity::Error, file: file.into(), line: None, message, excerpt: String::new() }
    }

    /// Error or warning.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The name of the source, include or property.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1. A fault of the whole file has none.
    pub fn line(&self) -> Option<usize> {
        self.line.map(|line| line as usize)
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", printable(&self.file))?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, ": {severity}: {}", printable(&self.message))?;
        if !self.excerpt.is_empty() {
            write!(f, "\n    {}", printable(&self.excerpt))?;
        }
        Ok(())
    }
}

/// Keeps a file's control characters from reaching a terminal.
fn printable(text: &str) -> String {
    text.replace('\t', " ").replace(char::is_control, "\u{fffd}")
}

/// A shader that did not compile.
#[derive(Clone)]
pub struct Error {
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) files: Vec<FileRead>,
}

impl Error {
    /// At least one error, and any warnings.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The files read or looked for so far. A change to one may mend the shader.
    pub fn files(&self) -> &[FileRead] {
        &self.files
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

/// The message, as a `main` that returns an error prints this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// The end of a message about an unknown name: the nearest known one, and all of them.
pub(crate) fn known_names(unknown: &str, plural: &str, known: &[&str]) -> String {
    if known.is_empty() {
        return format!("there are no {plural}");
    }
    let list = format!("the {plural} are: {}", known.join(", "));
    let unknown: String = unknown.chars().take(256).collect::<String>().to_lowercase();
    let distances = known.iter().map(|name| (strsim::osa_distance(&unknown, &name.to_lowercase()), name));
    match distances.min() {
        Some((distance, name)) if distance <= (unknown.len() / 3).min(2) => {
            format!("did you mean \"{name}\"? All {list}")
        }
        _ => list,
    }
}
