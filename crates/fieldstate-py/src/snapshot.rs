//! What the classes of a probe's and a channel's snapshots share.

use crate::errors::{Failure, Result};

/// Declares the class around one of our snapshots. Each of its `figures` becomes a property.
macro_rules! snapshot_class {
    (
        $(#[$doc:meta])* $class:ident($inner:ty);
        figures { $($(#[$figure_doc:meta])* $figure:ident: $kind:ty,)* }
        $($methods:tt)*
    ) => {
        $(#[$doc])*
        #[pyclass(frozen, eq, module = "fieldstate")]
        #[derive(PartialEq)]
        pub(crate) struct $class(pub(crate) $inner);

        #[pymethods]
        impl $class {
            $($(#[$figure_doc])* #[getter] fn $figure(&self) -> $kind { self.0.$figure() })*

            /// The step and the invocation of the first NaN or Inf in any step so far, or `None`.
            #[getter]
            fn first_non_finite<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
                crate::records::non_finite(py, self.0.first_non_finite())
            }

            /// The snapshot as JSON, which every later release reads, in Python or in Rust.
            fn to_json(&self) -> Result<String> {
                serde_json::to_string(&self.0).map_err(Failure::invalid)
            }

            /// The snapshot that `to_json` wrote.
            #[classmethod]
            fn from_json(_class: &Bound<'_, pyo3::types::PyType>, text: &str) -> Result<Self> {
                let refuse = |why| Failure::invalid(format_args!("this is not a {}: {why}", stringify!($class)));
                serde_json::from_str(text).map(Self).map_err(refuse)
            }

            fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
                Ok((py.get_type::<Self>().getattr("from_json")?, (self.to_json()?,)))
            }

            fn _repr_html_(&self) -> String {
                self.0.card().to_html()
            }

            fn __str__(&self) -> String {
                self.0.to_string()
            }

            $($methods)*
        }
    };
}

pub(crate) use snapshot_class;

/// A percentage in its place must not pass for the maximum.
pub(crate) fn share(q: f64) -> Result<f64> {
    if (0.0..=1.0).contains(&q) {
        Ok(q)
    } else {
        Err(Failure::invalid(format_args!("a quantile lies from 0 to 1, and {q} does not")))
    }
}
