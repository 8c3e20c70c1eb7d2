//! Where in a scene file something stands.

use std::fmt::{self, Display};
use std::sync::Arc;

use field_core::{Diagnostic, Diagnostics};
use field_diagnostic::Span;

use crate::Error;

/// A key of a scene file, or an item of a list.
#[derive(Clone)]
pub(crate) struct KeyPlace {
    pub(super) file: Arc<str>,
    pub(super) text: Arc<str>,
    pub(super) span: Span,
}

impl KeyPlace {
    pub(crate) fn warning(&self, message: impl Display) -> Diagnostic {
        self.locate(Diagnostic::warning(message))
    }

    pub(crate) fn error(&self, message: impl Display) -> Error {
        Error::Scene(self.locate(Diagnostic::error(message)).into())
    }

    /// An error here, followed by the one that caused it.
    pub(crate) fn error_with(&self, message: impl Display, cause: &field_core::Error) -> Error {
        let field_core::Error::Shader(causes) = cause else {
            return self.error(format_args!("{message}: {cause}"));
        };
        let mut all = Diagnostics::from(self.locate(Diagnostic::error(message)));
        all.extend(causes.clone());
        Error::Scene(all)
    }

    /// Puts an error of the device's here. A failed device is no fault of the line that happened to notice.
    pub(crate) fn blame(&self, error: field_core::Error) -> Error {
        match error {
            field_core::Error::DeviceLost | field_core::Error::Timeout => error.into(),
            field_core::Error::Shader(_) => self.error_with("this device cannot run it", &error),
            _ => self.error(error),
        }
    }

    fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.in_file(&*self.file).at(&self.text, self.span)
    }
}

impl Display for KeyPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.span.line())
    }
}

impl fmt::Debug for KeyPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
