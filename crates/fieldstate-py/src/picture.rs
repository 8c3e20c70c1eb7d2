//! `fieldstate.Picture`.

use std::io::Write;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::{Failure, Result};
use crate::records::{self, Object};

/// What a scene's draws made. A notebook shows it, and NumPy and Matplotlib take it as an array.
#[pyclass(frozen, module = "fieldstate")]
pub(crate) struct Picture(pub(crate) field_frame::Picture);

#[pymethods]
impl Picture {
    /// The height, the width and 4.
    #[getter]
    fn shape(&self) -> (usize, usize, usize) {
        let [width, height] = self.0.size();
        (height as usize, width as usize, 4)
    }

    /// A new `uint8` array of red, green, blue and alpha, row by row from the top. It is opaque, as in a window.
    #[getter]
    fn pixels<'py>(&self, py: Python<'py>) -> Object<'py> {
        records::array(py, self.0.opaque_pixels().into_flattened(), &<[usize; 3]>::from(self.shape()))
    }

    /// The bytes of a PNG file.
    fn to_png<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &py.detach(|| self.0.to_png())?))
    }

    /// Writes a PNG file, atomically.
    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        if let Some(ending) = path.extension().filter(|ending| !ending.eq_ignore_ascii_case("png")) {
            return Err(Failure::invalid(format_args!(
                "a picture is saved as a PNG, so its name cannot end in {ending:?}"
            )));
        }
        py.detach(|| {
            let png = self.0.to_png()?;
            Ok(field_checkpoint::write_atomically(path, |out| out.write_all(&png))
                .map_err(field_scene::Error::from)?)
        })
    }

    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> Object<'py> {
        if copy == Some(false) {
            return Err(Failure::invalid("a picture's pixels are always copied").into());
        }
        py.import("numpy")?.call_method1("asarray", (self.pixels(py)?, dtype))
    }

    fn _repr_png_<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        self.to_png(py)
    }

    fn __repr__(&self) -> String {
        let [width, height] = self.0.size();
        format!("<fieldstate.Picture of {width} × {height}>")
    }
}
