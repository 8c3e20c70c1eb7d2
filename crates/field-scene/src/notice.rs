//! What a scene has to say without failing. The library prints nothing: each host shows these in its own way.

use std::fmt::{self, Display};

use field_core::Diagnostic;
use field_guard::{Fault, Prints};
use field_slot::Report;

use crate::Remedy;

/// Something that the user should hear of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Notice {
    /// A warning or a note.
    Remark {
        /// What it says, and where.
        diagnostic: Diagnostic,
        /// The setting that would avoid it, if there is one.
        remedy: Option<Remedy>,
    },
    /// A shader or a slot was saved or set. If the report has errors, the last good version keeps running.
    Reload {
        /// Such as "the shader of pass2".
        subject: String,
        /// What came of it.
        report: Report,
    },
    /// The guard has found a fault that it had not found before.
    Fault(Box<Fault>),
    /// Shaders have called `debugPrintfEXT`.
    Prints(Prints),
}

impl From<Diagnostic> for Notice {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Remark { diagnostic, remedy: None }
    }
}

impl Notice {
    pub(crate) fn note(message: impl Display, remedy: impl Into<Option<Remedy>>) -> Self {
        Self::Remark { diagnostic: Diagnostic::note(message), remedy: remedy.into() }
    }
}

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Remark { diagnostic, .. } => diagnostic.fmt(f),
            Self::Fault(fault) => fault.fmt(f),
            Self::Prints(prints) => prints.fmt(f),
            Self::Reload { subject, report } if report.has_errors() => {
                write!(f, "Could not reload {subject}, so the last good one keeps running\n{report}")
            }
            Self::Reload { subject, report } if report.is_clean() => write!(f, "Reloaded {subject}"),
            Self::Reload { subject, report } => write!(f, "Reloaded {subject}\n{report}"),
        }
    }
}
