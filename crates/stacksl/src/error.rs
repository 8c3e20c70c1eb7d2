use std::fmt;

use crate::text::quoted;

/// Why a sound program could not be lowered or evaluated as asked. Faults in the program's own text
/// are in its [`Report`](crate::Report).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// This cannot be the name of a GLSL function.
    SlotName(String),
    /// The program reads the external with this path, and was given no value for it.
    MissingExternal(String),
    /// The value given for the external with this path has the wrong number of components.
    ExternalSize(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SlotName(name) => write!(
                f,
                "{} cannot name a slot: use a GLSL identifier that does not start with gl_, ssl_ or stacksl_",
                quoted(name)
            ),
            Self::MissingExternal(path) => {
                write!(f, "the program reads the push constant {}, which has no value here", quoted(path))
            }
            Self::ExternalSize(path) => {
                write!(f, "the value given for {} has the wrong number of components", quoted(path))
            }
        }
    }
}

impl std::error::Error for Error {}
