//! A scene's rows, kept as columns.

use std::collections::HashMap;
use std::num::NonZero;

use field_scene::{Outline, Row};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

#[derive(Clone, Default)]
pub(crate) struct Series {
    /// `None` while it is not growing.
    pub(crate) interval: Option<NonZero<u64>>,
    quantiles: Vec<f64>,
    steps: Vec<i64>,
    times: Vec<f64>,
    /// A figure that does not exist is a NaN.
    columns: Vec<(String, Vec<f64>)>,
    places: HashMap<String, usize>,
}

impl Series {
    pub(crate) fn new(outline: &Outline, interval: Option<NonZero<u64>>, quantiles: Vec<f64>) -> Self {
        let names = outline.columns(&quantiles);
        let mut series = Self { interval, quantiles, ..Self::default() };
        names.into_iter().for_each(|name| _ = series.column(name));
        series
    }

    pub(crate) fn add(&mut self, row: &Row) {
        let earlier = self.steps.len();
        self.steps.push(row.steps.cast_signed());
        self.times.push(row.time);
        self.columns.iter_mut().for_each(|(_, figures)| figures.push(f64::NAN));
        for (name, figure) in row.cells(&self.quantiles) {
            self.column(name)[earlier] = figure.unwrap_or(f64::NAN);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.steps.clear();
        self.times.clear();
        self.columns.iter_mut().for_each(|(_, figures)| figures.clear());
    }

    /// A probe turns out to be of vectors, and to have more columns, only once it has been called.
    fn column(&mut self, name: String) -> &mut [f64] {
        let place = *self.places.entry(name).or_insert_with_key(|name| {
            self.columns.push((name.clone(), vec![f64::NAN; self.steps.len()]));
            self.columns.len() - 1
        });
        &mut self.columns[place].1
    }

    pub(crate) fn into_arrays(self, py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        let arrays = PyDict::new(py);
        arrays.set_item("steps", self.steps.into_pyarray(py))?;
        arrays.set_item("time", self.times.into_pyarray(py))?;
        self.columns
            .into_iter()
            .try_for_each(|(name, figures)| arrays.set_item(name, figures.into_pyarray(py)))?;
        Ok(arrays)
    }
}
