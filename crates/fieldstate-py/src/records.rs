//! Our findings as the dataclasses of `fieldstate._records`.

use field_core::card::{Card, Colour};
use field_core::{Diagnostic, NonFinite, Severity};
use field_diagnostic::printable;
use field_guard::Fault;
use field_inspect::{Capture, FileFigures, Inspection, Kind, LineFigures, Number, ValueFigures};
use field_scene::{Census, Notice, PoolSnapshot, html};
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::errors::advice;
use crate::new_array::NewArray;

pub(crate) type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// Makes one, with the syntax of a struct.
macro_rules! record {
    ($py:expr, $class:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let fields = pyo3::types::PyDict::new($py);
        $(fields.set_item(stringify!($field), record!(@value $field $($value)?))?;)*
        $py.import("fieldstate._records")?.call_method(stringify!($class), (), Some(&fields))
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}

pub(crate) use record;

pub(crate) fn each<'py, T>(
    items: impl IntoIterator<Item = T>,
    convert: impl FnMut(T) -> Object<'py>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    items.into_iter().map(convert).collect()
}

pub(crate) fn array<'py, T: Element>(py: Python<'py>, numbers: Vec<T>, shape: &[usize]) -> Object<'py> {
    Ok(PyArray1::from_vec(py, numbers).reshape(shape)?.into_any())
}

fn shown(py: Python<'_>, card: Card) -> Object<'_> {
    record!(py, Shown { text: card.to_text(Colour::Plain), html: card.to_html() })
}

pub(crate) fn diagnostic<'py>(py: Python<'py>, diagnostic: &Diagnostic) -> Object<'py> {
    record!(
        py,
        Diagnostic {
            severity: diagnostic.severity().to_string(),
            message: diagnostic.message(),
            file: Some(diagnostic.file()).filter(|file| !file.is_empty()),
            line: diagnostic.line(),
            column: diagnostic.column(),
            notes: diagnostic.notes(),
        }
    )
}

pub(crate) fn non_finite(py: Python<'_>, first: Option<NonFinite>) -> PyResult<Option<Bound<'_, PyAny>>> {
    first.map(|NonFinite { step, invocation }| record!(py, NonFinite { step, invocation })).transpose()
}

pub(crate) fn fault<'py>(py: Python<'py>, fault: &Fault) -> Object<'py> {
    let &Fault { step, invocation, index, length, place, .. } = fault;
    let origin = fault
        .origin
        .as_ref()
        .map(|it| record!(py, Origin { file: &*it.at.file, line: it.at.line, operation: &it.operation }));
    let other = fault
        .other
        .as_ref()
        .map(|it| record!(py, Rival { file: &*it.at.file, line: it.at.line, invocation: it.invocation }));
    record!(
        py,
        Fault {
            kind: fault.kind.to_string(),
            file: &*fault.at.file,
            line: fault.at.line,
            step,
            invocation,
            buffer: &fault.buffer,
            index,
            length,
            place,
            origin: origin.transpose()?,
            other: other.transpose()?,
            message: &*printable(&fault.to_string()),
        }
    )
}

/// A warning, or else text to print: a note, or what the shaders have printed.
pub(crate) fn news(py: Python<'_>, notice: Notice) -> Object<'_> {
    let warning = |class: &str, text: String| {
        py.import("fieldstate._errors")?.call_method1(class, (&*printable(text.trim_end()),))
    };
    match notice {
        Notice::Prints(prints) => printable(&prints.to_string()).into_bound_py_any(py),
        Notice::Fault(found) => {
            let warning = warning("FaultWarning", found.to_string())?;
            warning.setattr("fault", fault(py, &found)?).map(|()| warning)
        }
        Notice::Remark { diagnostic, remedy } => {
            let remark = remedy.map(advice).into_iter().fold(diagnostic, Diagnostic::with_note);
            match remark.severity() {
                Severity::Note => printable(&remark.to_string()).into_bound_py_any(py),
                _ => warning("SceneWarning", remark.to_string()),
            }
        }
        other => warning("SceneWarning", other.to_string()),
    }
}

pub(crate) fn pool<'py>(py: Python<'py>, pool: &PoolSnapshot) -> Object<'py> {
    let PoolSnapshot { name, step, capacity, counters, .. } = pool;
    record!(
        py,
        PoolSnapshot {
            name,
            step,
            capacity,
            alive: counters.alive,
            births: counters.births,
            deaths: counters.deaths,
            refused: counters.refused,
            _shown: shown(py, pool.card())?,
        }
    )
}

pub(crate) fn grid<'py>(py: Python<'py>, census: &Census) -> Object<'py> {
    let Census { name, step, points, left_out, outside, cells, cell_size, occupied, fullest, .. } = census;
    let _shown = shown(py, census.card())?;
    record!(
        py,
        GridSnapshot { name, step, points, left_out, outside, cells, cell_size, occupied, fullest, _shown }
    )
}

pub(crate) fn inspection<'py>(py: Python<'py>, inspection: &Inspection, faults: &[Fault]) -> Object<'py> {
    let lines = inspection
        .files
        .iter()
        .flat_map(|file| file.lines.iter().filter(|it| it.has_figures()).map(move |it| (file, it)));
    let followed = each(inspection.trail.iter().flat_map(|trail| &trail.values), |it| {
        record!(
            py,
            Followed {
                file: &*it.file,
                line: it.line,
                name: &it.name,
                column: it.column,
                value: exact(py, &it.value)?
            }
        )
    });
    let text = inspection.to_texts(Colour::Plain).join("\n\n");
    record!(
        py,
        Inspection {
            lines: each(lines, |(file, figures)| line(py, file, figures))?,
            followed: followed?,
            followed_is_cut: inspection.trail.as_ref().is_some_and(|trail| trail.is_cut),
            shown: record!(py, Shown { text, html: html::listing(inspection, faults) })?,
        }
    )
}

fn line<'py>(py: Python<'py>, file: &FileFigures, figures: &LineFigures) -> Object<'py> {
    let step = file.moment.map(|moment| moment.step());
    let title = |value: &ValueFigures| format!("{}:{} {}", file.name, figures.line, value.name);
    record!(
        py,
        Line {
            file: &*file.name,
            line: figures.line,
            step,
            runs: figures.runs,
            values: each(&figures.values, |it| value(py, it, it.card(&title(it), step.unwrap_or(0))))?,
            branches: each(&figures.branches, |it| record!(
                py,
                Branch { reached: it.reached, taken: it.taken }
            ))?,
            loops: each(&figures.loops, |it| record!(py, Loop { entered: it.entered, trips: it.trips }))?,
        }
    )
}

fn value<'py>(py: Python<'py>, value: &ValueFigures, card: Card) -> Object<'py> {
    let ValueFigures { name, column, count, nan_count, inf_count, .. } = value;
    let (samples, shape) = (value.samples().flatten(), [value.samples().len(), value.lanes]);
    // A double does not hold every 64-bit integer.
    let whole = |number| if let Number::Whole(whole) = number { whole } else { 0 };
    let samples = match value.kind {
        Kind::Int64 => array(py, samples.map(|number| whole(number) as i64).collect(), &shape),
        Kind::Uint64 => array(py, samples.map(|number| whole(number) as u64).collect(), &shape),
        _ => array(py, samples.map(Number::to_f64).collect(), &shape),
    }?;
    let (min, max) = (exact(py, &value.min())?, exact(py, &value.max())?);
    record!(
        py,
        Value { name, column, count, nan_count, inf_count, min, max, samples, _shown: shown(py, card)? }
    )
}

fn exact<'py>(py: Python<'py>, numbers: &[Number]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    each(numbers, |number| match *number {
        Number::Real(real) => real.into_bound_py_any(py),
        Number::Whole(whole) => whole.into_bound_py_any(py),
    })
}

pub(crate) fn capture<'py>(py: Python<'py>, capture: &Capture) -> Object<'py> {
    let (item, bytes) = field_scene::capture_array(capture);
    let mut array = NewArray::of(py, bytes.len() as u64)?;
    array.bytes().copy_from_slice(&bytes);
    array.into_items(py, &item, capture.shape())
}
