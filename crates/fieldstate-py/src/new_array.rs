//! NumPy's memory, to be filled without the GIL and without another copy.

use field_checkpoint::ItemType;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::records::{Object, each};

/// An array that no Python code has seen yet.
pub(crate) struct NewArray {
    owner: Py<PyArray1<u8>>,
    bytes: *mut [u8],
}

// SAFETY: the bytes are the array's, which it keeps alive and which nothing else can reach.
unsafe impl Send for NewArray {}

impl NewArray {
    pub(crate) fn of(py: Python<'_>, bytes: u64) -> PyResult<Self> {
        // NumPy's own function raises `MemoryError`, where the crate's would panic.
        let array =
            py.import("numpy")?.call_method1("zeros", (bytes, "uint8"))?.cast_into::<PyArray1<u8>>()?;
        let bytes: *mut [u8] = array.try_readwrite()?.as_slice_mut()?;
        Ok(Self { owner: array.unbind(), bytes })
    }

    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: as for `Send`.
        unsafe { &mut *self.bytes }
    }

    pub(crate) fn into_items<'py>(self, py: Python<'py>, item: &ItemType, shape: Vec<u64>) -> Object<'py> {
        self.owner.bind(py).call_method1("view", (dtype(py, item)?,))?.call_method1("reshape", (shape,))
    }
}

/// As `numpy.dtype` takes it.
fn dtype<'py>(py: Python<'py>, item: &ItemType) -> Object<'py> {
    match item {
        ItemType::Number(scalar) => scalar.to_string().into_bound_py_any(py),
        ItemType::Record(fields) => {
            let described = each(fields, |field| {
                (&field.name, dtype(py, &field.ty)?, PyTuple::new(py, &field.shape)?).into_bound_py_any(py)
            });
            described?.into_bound_py_any(py)
        }
    }
}
