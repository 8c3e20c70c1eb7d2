//! Why a scene could not be loaded or run.

use std::fmt::{self, Display};
use std::io;

use field_core::{Diagnostic, Diagnostics};

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A fault at a place in the scene file, followed by any in the shader or the slot that it names there.
    #[error("{0}")]
    Scene(Diagnostics),
    /// A name or a value that the scene has no use for, or a scene that is not there.
    #[error("{0}")]
    Invalid(String),
    /// The checkpoint does not fit the scene.
    #[error("cannot resume: {why}")]
    Resume {
        /// What stands in the way.
        why: String,
        /// The setting with which it would resume, if there is one.
        remedy: Option<Remedy>,
    },
    /// The device refused or failed, or a slot's new text has an error.
    #[error(transparent)]
    Gpu(#[from] field_core::Error),
    /// A checkpoint or an array could not be read or written.
    #[error(transparent)]
    File(#[from] field_checkpoint::Error),
    /// The caller's writer failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A setting that would change the outcome. Each host has its own name for it, such as a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remedy {
    /// When to use it, as the start of a sentence: "if that is meant".
    pub when: &'static str,
    /// What to use.
    pub setting: Setting,
}

/// The settings that a [`Remedy`] can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// [`Loader::allow_changes`](crate::Loader::allow_changes).
    AllowChanges,
    /// [`Loader::restart_stats`](crate::Loader::restart_stats).
    RestartStats,
    /// [`Scene::set_knob`](crate::Scene::set_knob).
    Knob,
}

impl Setting {
    pub(crate) fn when(self, when: &'static str) -> Remedy {
        Remedy { when, setting: self }
    }
}

impl Error {
    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::Invalid(message.to_string())
    }

    pub(crate) fn unresumable(why: impl Display, remedy: impl Into<Option<Remedy>>) -> Self {
        Self::Resume { why: why.to_string(), remedy: remedy.into() }
    }

    /// A fault of the checkpoint's own becomes a reason not to resume.
    pub(crate) fn in_resuming(self) -> Self {
        match self {
            Self::Invalid(_) | Self::File(_) | Self::Gpu(field_core::Error::Invalid(_)) => {
                Self::unresumable(self, None)
            }
            other => other,
        }
    }

    /// Its diagnostics, or else one that has its text.
    pub fn to_diagnostics(&self) -> Diagnostics {
        match self {
            Self::Scene(diagnostics) | Self::Gpu(field_core::Error::Shader(diagnostics)) => {
                diagnostics.clone()
            }
            other => Diagnostic::error(other).into(),
        }
    }
}

/// The message, as a `main` that returns an error prints this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
