//! What went wrong, and which files could mend it.

use std::fmt;

use field_diagnostic::Diagnostics;

use crate::{Diagnostic, FileRead};

/// A shader that did not compile.
#[derive(Clone)]
pub struct Error {
    pub(crate) diagnostics: Diagnostics,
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
        self.diagnostics.fmt(f)
    }
}

/// The message, as a `main` that returns an error prints this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

pub(crate) fn about_file(file: &str, message: impl fmt::Display) -> Diagnostic {
    Diagnostic::error(message).in_file(file)
}
