use std::fmt;
use std::path::Path;

/// Why a build failed. Each line starts with the file at fault and, for GLSL, its line.
///
/// `Debug` prints the same text as `Display`, so it reads well when a build script's `main` returns it.
#[derive(Clone)]
pub struct Error(pub(crate) String);

impl Error {
    pub(crate) fn at(path: &Path, why: impl fmt::Display) -> Self {
        Self(format!("{}: error: {why}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
