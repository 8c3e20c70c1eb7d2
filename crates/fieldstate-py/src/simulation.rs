//! The object behind a `fieldstate.Scene`, which documents these calls.

use std::num::NonZero;
use std::path::PathBuf;

use field_checkpoint::ItemType;
use field_scene::KnobKind;
use field_slot::{Language, SlotSource};
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyTuple};

use crate::device::FRAMES_IN_FLIGHT;
use crate::errors::{Failure, Result};
use crate::loading::{self, Request};
use crate::new_array::NewArray;
use crate::picture::Picture;
use crate::probe::ProbeSnapshot;
use crate::process;
use crate::records::{self, Object, each, record};
use crate::running::{Need, Running, SUBMISSIONS_AHEAD};
use crate::shared::Shared;
use crate::snapshot::share;
use crate::stats::StatsSnapshot;

/// A scene on its device.
#[pyclass(frozen, module = "fieldstate._native")]
pub(crate) struct Simulation {
    shared: Shared,
    /// What stays the same, as a `Facts`.
    #[pyo3(get)]
    facts: Py<PyAny>,
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(py: Python<'_>, request: Request) -> Result<Self> {
        let compiler = process::compiler(py)?;
        let running = process::apart(py, move |_| request.start(compiler))?;
        Ok(Self { facts: facts(py, &running)?.unbind(), shared: Shared::new(running) })
    }

    /// Does some of the steps, and returns how many.
    fn step(&self, py: Python<'_>, most: u64, will_wait: bool) -> Result<u64> {
        if !will_wait && let Some(is_due) = self.shared.call(py, Need::Nothing, move |it| it.owe(most))? {
            return if is_due { self.shared.call(py, Need::Submitted, move |_| Ok(most)) } else { Ok(most) };
        }
        let unfinished = if will_wait { SUBMISSIONS_AHEAD } else { FRAMES_IN_FLIGHT - 1 };
        self.shared.call(py, Need::Room { unfinished }, move |it| it.step(most, unfinished))
    }

    fn wait(&self, py: Python<'_>) -> Result<()> {
        self.settled(py, Need::Idle, |_| Ok(()))
    }

    /// The steps and the time.
    fn clock(&self, py: Python<'_>) -> Result<(u64, f64)> {
        self.shared.call(py, Need::Nothing, |it| Ok((it.steps(), it.simulation.time(it.steps()))))
    }

    fn read<'py>(&self, py: Python<'py>, name: String) -> Result<Bound<'py, PyAny>> {
        let Some(Layout { bytes, item, shape }) = self.layout(py, name.clone())? else {
            let places = self
                .settled(py, Need::Idle, move |it| Ok(it.simulation.living_places(&mut it.gpu, &name)?))?;
            return Ok(PyArray1::from_vec(py, places.unwrap_or_default()).into_any());
        };
        let mut array = NewArray::of(py, bytes)?;
        let array = self.settled(py, Need::Idle, move |it| {
            it.simulation.read_bytes_into(&mut it.gpu, &name, array.bytes())?;
            Ok(array)
        })?;
        Ok(array.into_items(py, &item, shape)?)
    }

    /// That of an array which can be written.
    fn shape(&self, py: Python<'_>, name: String) -> Result<Vec<u64>> {
        let is_pool = || Failure::invalid(format_args!("`{name}` is a pool, which only shaders can change"));
        Ok(self.layout(py, name.clone())?.ok_or_else(is_pool)?.shape)
    }

    /// `array` is the bytes of a `.npy` file.
    fn write(&self, py: Python<'_>, name: String, array: PyBackedBytes) -> Result<()> {
        let array = loading::array("the array", array)?;
        self.settled(py, Need::Idle, move |it| {
            it.change(|simulation, gpu| Ok(simulation.write_array(gpu, &name, &array)?))
        })
    }

    fn knob<'py>(&self, py: Python<'py>, name: String) -> Result<Bound<'py, PyAny>> {
        let (kind, lanes) = self.shared.call(py, Need::Nothing, move |it| {
            let knob = it.simulation.knob(&name).map_err(Failure::UnknownName)?;
            Ok((knob.kind(), knob.lanes()))
        })?;
        let mut lanes = each(lanes, |lane| match kind {
            KnobKind::Boolean => (lane != 0.0).into_bound_py_any(py),
            KnobKind::Integer if lane.fract() == 0.0 => (lane as i128).into_bound_py_any(py),
            _ => lane.into_bound_py_any(py),
        })?;
        Ok(if lanes.len() == 1 { lanes.remove(0) } else { PyTuple::new(py, lanes)?.into_any() })
    }

    fn set_knob(&self, py: Python<'_>, name: String, lanes: Vec<f64>) -> Result<()> {
        self.shared.call(py, Need::Submitted, move |it| {
            it.change(|simulation, _| {
                Ok(simulation.knob(&name).map_err(Failure::UnknownName)?.set_lanes(&lanes)?)
            })
        })
    }

    /// Its text, and whether that is GLSL.
    fn slot(&self, py: Python<'_>, name: String) -> Result<(String, bool)> {
        self.shared.call(py, Need::Nothing, move |it| {
            let (language, text) =
                it.simulation.slots_named(&name).map_err(Failure::UnknownName)?[0].running();
            Ok((text, language == Language::Glsl))
        })
    }

    fn slot_names(&self, py: Python<'_>) -> Result<Vec<String>> {
        self.shared.call(py, Need::Nothing, |it| {
            let slots = it.simulation.editors().flat_map(|(_, editor)| editor.slots());
            Ok(slots.map(|slot| slot.name().to_owned()).collect())
        })
    }

    fn set_slot(&self, py: Python<'_>, name: String, text: String, is_glsl: bool) -> Result<()> {
        let source = if is_glsl { SlotSource::glsl(text) } else { text.into() };
        self.shared.call(py, Need::Thread, move |it| it.set_slot(&name, source))
    }

    fn snapshots<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        let all = self.settled(py, Need::Idle, Running::snapshots)?;
        Ok(record!(
            py,
            Snapshots {
                probes: Vec::from_iter(all.probes.into_iter().map(ProbeSnapshot)),
                stats: Vec::from_iter(all.stats.into_iter().map(StatsSnapshot)),
                pools: each(&all.pools, |pool| records::pool(py, pool))?,
                grids: each(&all.grids, |census| records::grid(py, census))?,
            }
        )?)
    }

    fn faults<'py>(&self, py: Python<'py>) -> Result<Vec<Bound<'py, PyAny>>> {
        Ok(each(&self.settled(py, Need::Idle, Running::faults)?, |fault| records::fault(py, fault))?)
    }

    fn inspect(&self, py: Python<'_>, lines: Vec<String>, follow: Option<u32>) -> Result<()> {
        self.settled(py, Need::Thread, move |it| {
            it.change(|simulation, _| Ok(simulation.inspect_lines(&lines, follow)?))
        })
    }

    fn inspection<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        let (inspection, faults) = self.settled(py, Need::Idle, |it| Ok((it.inspection()?, it.faults()?)))?;
        Ok(records::inspection(py, &inspection, &faults)?)
    }

    fn captures<'py>(&self, py: Python<'py>, targets: Vec<String>) -> Result<Vec<Option<Bound<'py, PyAny>>>> {
        let captures = self.settled(py, Need::Idle, move |it| {
            let inspection = it.inspection()?;
            Ok(Vec::from_iter(
                targets.iter().map(|target| it.simulation.capture_in(&inspection, target).cloned()),
            ))
        })?;
        let arrays =
            captures.iter().map(|capture| capture.as_ref().map(|it| records::capture(py, it)).transpose());
        Ok(arrays.collect::<PyResult<_>>()?)
    }

    fn record_series(&self, py: Python<'_>, every: Option<NonZero<u64>>, quantiles: Vec<f64>) -> Result<()> {
        quantiles.iter().try_for_each(|&q| share(q).map(drop))?;
        self.settled(py, Need::Idle, move |it| it.record_series(every, quantiles))
    }

    fn series<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        Ok(self.settled(py, Need::Idle, |it| it.take_rows().map(|()| it.series.clone()))?.into_arrays(py)?)
    }

    fn picture(&self, py: Python<'_>) -> Result<Picture> {
        self.settled(py, Need::Thread, Running::picture).map(Picture)
    }

    fn checkpoint(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        self.settled(py, Need::Thread, move |it| Ok(it.simulation.checkpoint(&mut it.gpu, path)?))
    }

    fn reset(&self, py: Python<'_>) -> Result<()> {
        self.settled(py, Need::Thread, Running::reset)
    }

    /// The warnings, the notes and the shaders' prints since the last call.
    fn take_news<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        each(self.shared.take_news(), |notice| records::news(py, notice))
    }

    fn close(&self, py: Python<'_>) -> Result<()> {
        self.shared.close(py)
    }

    fn is_closed(&self) -> bool {
        self.shared.is_closed()
    }
}

/// Of a buffer or an image.
struct Layout {
    bytes: u64,
    item: ItemType,
    shape: Vec<u64>,
}

impl Simulation {
    /// It is `None` for a pool.
    fn layout(&self, py: Python<'_>, name: String) -> Result<Option<Layout>> {
        self.shared.call(py, Need::Nothing, move |it| {
            let outline = it.simulation.outline();
            let bytes = outline.bytes_of(&name).map_err(Failure::UnknownName)?;
            Ok(outline.layout_of(&name).ok().map(|(item, shape)| Layout { bytes, item, shape }))
        })
    }

    /// For a job after which all the news is in.
    fn settled<T: Send + 'static>(
        &self,
        py: Python<'_>,
        need: Need,
        job: impl FnOnce(&mut Running) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.shared.call(py, need, |running| {
            let outcome = job(running);
            running.listen();
            outcome
        })
    }
}

fn facts<'py>(py: Python<'py>, running: &Running) -> Object<'py> {
    let (simulation, outline) = (&running.simulation, running.simulation.outline());
    let params = each(outline.params(), |param| match param.whole() {
        Some(whole) => (param.name(), whole).into_bound_py_any(py),
        None => (param.name(), param.value()).into_bound_py_any(py),
    });
    let buffers = outline.buffers().iter().map(|it| (it.name(), it.description()));
    record!(
        py,
        Facts {
            name: outline.name(),
            device: &running.gpu.device().properties().name,
            params: params?,
            knobs: Vec::from_iter(simulation.knobs().iter().map(|knob| knob.name())),
            arrays: Vec::from_iter(
                buffers.chain(outline.images().iter().map(|it| (it.name(), it.description())))
            ),
            can_be_shown: outline.has_draws() && !outline.pictures_change_the_state(),
        }
    )
}
