//! A dict as the text of a scene file, with its keys in their order.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString};
use serde::ser::{Error, Serialize, Serializer};

use crate::errors::{Failure, Result};

/// A dict can hold itself.
const DEEPEST: usize = 64;

struct Value<'py> {
    object: Bound<'py, PyAny>,
    depth: usize,
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (object, inner) = (&self.object, |object| Value { object, depth: self.depth + 1 });
        if self.depth > DEEPEST {
            Err(S::Error::custom(format_args!("it is nested more than {DEEPEST} deep")))
        } else if let Ok(table) = object.cast::<PyDict>() {
            let items = table.copy().map_err(S::Error::custom)?;
            serializer.collect_map(items.iter().map(|(key, value)| (inner(key), inner(value))))
        } else if let Ok(list) = object.cast::<PyList>() {
            serializer.collect_seq(list.iter().map(inner))
        } else if let Ok(text) = object.cast::<PyString>() {
            serializer.serialize_str(text.to_str().map_err(S::Error::custom)?)
        } else if let Ok(flag) = object.cast::<PyBool>() {
            serializer.serialize_bool(flag.is_true())
        } else if object.is_instance_of::<PyInt>() {
            serializer.serialize_i128(object.extract().map_err(S::Error::custom)?)
        } else {
            serializer.serialize_f64(object.extract().map_err(S::Error::custom)?)
        }
    }
}

/// The TOML of a dict of dicts, lists, strings, booleans and numbers.
#[pyfunction]
pub(crate) fn scene_text(scene: Bound<'_, PyDict>) -> Result<String> {
    let written = toml::to_string(&Value { object: scene.into_any(), depth: 0 });
    written.map_err(|why| Failure::invalid(format_args!("the dict is not a scene: {why}")))
}
