//! What a bind has to say.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use field_core::{Diagnostic, Diagnostics, Error, Result};

use crate::edit::Edit;

/// The outcome of setting a slot or of reloading a shader. Its display is safe to print on a terminal, and is
/// empty when there is nothing to say.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) diagnostics: Diagnostics,
    file: Arc<str>,
    pub(crate) text: Arc<str>,
    pub(crate) revision: u64,
    pub(crate) timing: Box<Timing>,
}

/// Where the time of a bind went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// Checking StackSL and writing it as GLSL.
    pub lowering: Duration,
    /// From GLSL to prepared SPIR-V. It is zero for an edit that needed no compile.
    pub compiling: Duration,
    /// Inside the function that makes the pipeline.
    pub pipeline: Duration,
    /// From the edit until it was ready for the next step, with any wait behind earlier edits.
    pub total: Duration,
}

impl Report {
    pub(crate) fn new(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self { diagnostics: diagnostics.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn about(edit: &Edit, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self { file: edit.origin.name().into(), text: edit.text.clone(), ..Self::new(diagnostics) }
    }

    /// Errors, problems, warnings and notes.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether the edit was refused, so that what ran before still runs.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.has_errors()
    }

    /// Whether there is nothing at all to say.
    pub fn is_clean(&self) -> bool {
        self.diagnostics.is_empty()
    }

    /// What diagnostics call the slot's text: its file, or `slot "NAME"`. It is empty in a shader's report.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The slot's text as it was bound. The diagnostics of [`file`](Self::file) have their ranges in this, though typing
    /// may have moved on since. It is empty in a shader's report.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Grows with each report of one slot or shader, so that a caller can show each once.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// How long the bind took.
    pub fn timing(&self) -> Timing {
        *self.timing
    }

    pub(crate) fn replace_with(&mut self, next: Self, timing: Timing) {
        *self = Self { revision: self.revision + 1, timing: timing.into(), ..next };
    }

    pub(crate) fn into_result(self) -> Result<Self> {
        if self.has_errors() { Err(self.into_error()) } else { Ok(self) }
    }

    pub(crate) fn into_error(self) -> Error {
        Error::Shader(self.diagnostics)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.fmt(f)
    }
}
