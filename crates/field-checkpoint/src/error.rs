use std::io;
use std::path::{Path, PathBuf};

/// Why a checkpoint or an array could not be written, read or used.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file system refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The new file is whole, but could not take its name, as when another program holds the old one open.
    #[error("{}: {cause}; the new file is kept as {}", path.display(), kept.display())]
    KeptElsewhere {
        /// The name that it was to have.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
        /// The name that it has.
        kept: PathBuf,
    },
    /// The file is cut short, damaged, too new, or not what was asked for.
    #[error("{} {reason}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, as the rest of a sentence that starts with its name.
        reason: String,
    },
    /// The checkpoint was written by another simulation. The text lists the differences.
    #[error("the checkpoint is from a different scene: {0}")]
    DifferentIdentity(String),
    /// An entry is missing, or does not fit where it was meant to go.
    #[error("{0}")]
    Invalid(String),
    /// A buffer could not be read or written.
    #[error(transparent)]
    Gpu(#[from] field_core::Error),
}

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The message, as a `main` that returns an error prints this form.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

/// So that `?` works in a function that returns the GPU crates' result.
impl From<Error> for field_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Gpu(error) => error,
            Error::Io { path, cause } => Self::Io { path, cause },
            other => Self::Invalid(other.to_string()),
        }
    }
}

impl Error {
    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn unreadable(path: &Path, reason: impl Into<String>) -> Self {
        Self::Unreadable { path: path.to_owned(), reason: reason.into() }
    }
}
