//! Our errors as the exceptions of `fieldstate._errors`.

use field_core::{Diagnostic, Diagnostics, Error as GpuError};
use field_diagnostic::printable;
use field_scene::{Error, Remedy, Setting};
use pyo3::prelude::*;

use crate::records;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// It can be made without the GIL.
pub(crate) enum Failure {
    Scene(Error),
    UnknownName(Error),
    Closed,
    Forked,
    Panicked,
    Python(PyErr),
}

impl Failure {
    pub(crate) fn invalid(message: impl ToString) -> Self {
        Error::Invalid(message.to_string()).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Scene(error)
    }
}

impl From<GpuError> for Failure {
    fn from(error: GpuError) -> Self {
        Self::Scene(error.into())
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        let plain = |message: &str| Error::Invalid(message.into());
        let (class, error) = match failure {
            Failure::Python(error) => return error,
            Failure::Scene(error) => (class_of(&error), error),
            Failure::UnknownName(error) => ("UnknownNameError", error),
            Failure::Closed => ("ClosedError", plain("the scene has been closed")),
            Failure::Panicked => ("Error", plain("a fault in Fieldstate itself ended this call")),
            Failure::Forked => (
                "ForkError",
                plain(
                    "this process was forked from one that had used a Vulkan device, and a driver does not survive that; \
                     spawn it instead, as with multiprocessing.get_context(\"spawn\"), and make its scenes there",
                ),
            ),
        };
        Python::attach(|py| exception(py, class, &error).map_or_else(|failed| failed, Self::from_value))
    }
}

fn class_of(error: &Error) -> &'static str {
    match error {
        Error::Scene(_) | Error::Gpu(GpuError::Shader(_) | GpuError::Binding(_)) => "SceneError",
        Error::Invalid(_) | Error::Gpu(GpuError::Invalid(_)) => "ArgumentError",
        Error::Resume { .. } => "ResumeError",
        Error::File(_) | Error::Io(_) | Error::Gpu(GpuError::Io { .. }) => "FileError",
        Error::Gpu(_) => "DeviceError",
        _ => "Error",
    }
}

fn exception<'py>(py: Python<'py>, class: &str, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let (message, diagnostics) = match error {
        Error::Resume { remedy: Some(remedy), .. } => {
            let advice = advice(*remedy);
            (format!("{error}\n{advice}"), Diagnostics::from(Diagnostic::error(error).with_note(advice)))
        }
        _ => (error.to_string(), error.to_diagnostics()),
    };
    let diagnostics: Vec<_> =
        diagnostics.iter().map(|it| records::diagnostic(py, it)).collect::<PyResult<_>>()?;
    let exception =
        py.import("fieldstate._errors")?.call_method1(class, (&*printable(message.trim_end()),))?;
    exception.setattr("diagnostics", diagnostics)?;
    Ok(exception)
}

/// A remedy in the words of `Scene`'s arguments.
pub(crate) fn advice(Remedy { when, setting, .. }: Remedy) -> String {
    let argument = match setting {
        Setting::AllowChanges => "allow_changes=True",
        Setting::RestartStats => "restart_stats=True",
        Setting::Knob => "it in knobs=",
    };
    format!("{when}, pass {argument}")
}
