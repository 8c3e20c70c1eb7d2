use std::path::PathBuf;

use ash::vk;
use field_diagnostic::{Diagnostic, Diagnostics};

/// The result of any Fieldstate GPU call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. The text names the cause and, where there is one, the remedy.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The host or the device has no room for the named thing.
    #[error("out of memory: {0}")]
    OutOfMemory(String),
    /// The device was lost, or recorded work could not be submitted. Nothing more runs on it.
    #[error("the device was lost, or a submission to it failed; create a new device to go on")]
    DeviceLost,
    /// Submitted work did not finish in time. Nothing more runs on the device.
    #[error("the device did not finish its work in time; look for a loop that never ends")]
    Timeout,
    /// A loader, driver, feature or limit falls short of what was asked for.
    #[error("{0}")]
    Unsupported(String),
    /// An argument is out of range, or a call came at the wrong time.
    #[error("{0}")]
    Invalid(String),
    /// A member is unbound, misspelt or bound to the wrong type.
    #[error("{0}")]
    Binding(String),
    /// A shader does not compile, or its SPIR-V cannot be read.
    #[error("{0}")]
    Shader(Diagnostics),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// Any other failure of a Vulkan call.
    #[error("{call} failed: {result}")]
    Vulkan {
        /// The call.
        call: &'static str,
        /// What it returned.
        result: vk::Result,
    },
}

/// The message, as a `main` that returns an error prints this form.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl From<field_pingpong::InvalidTimestep> for Error {
    fn from(error: field_pingpong::InvalidTimestep) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<Diagnostic> for Error {
    fn from(fault: Diagnostic) -> Self {
        Self::Shader(fault.into())
    }
}

impl Error {
    /// An [`Error::Shader`] that has no place.
    pub fn shader(message: impl std::fmt::Display) -> Self {
        Diagnostic::error(message).into()
    }

    /// A shader's own diagnostics, or else one that has this error's text. Those without a file get this one.
    pub fn to_diagnostics(&self, file: &str) -> Diagnostics {
        match self {
            Self::Shader(diagnostics) => diagnostics.clone(),
            other => Diagnostic::error(other).into(),
        }
        .or_in_file(file)
    }

    /// Sorts the failure of a Vulkan call into its variant; made for `map_err`.
    pub fn vulkan(call: &'static str) -> impl Fn(vk::Result) -> Self {
        move |result| match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Self::OutOfMemory(format!("{call} ran out of host memory"))
            }
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_POOL_MEMORY => {
                Self::OutOfMemory(format!("{call} ran out of device memory"))
            }
            vk::Result::ERROR_DEVICE_LOST => Self::DeviceLost,
            vk::Result::TIMEOUT => Self::Timeout,
            result => Self::Vulkan { call, result },
        }
    }
}
