//! From the arguments of `Scene` to a scene that runs.

use std::path::PathBuf;

use field_checkpoint::NpyFile;
use field_scene::{ChildCompiler, Files, Guard, Loader, built_in};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::device::Device;
use crate::errors::{Failure, Result};
use crate::running::Running;

/// Each field is the attribute of that name of a `fieldstate._request.Request`.
#[derive(FromPyObject)]
pub(crate) struct Request {
    /// Unless there is a `text`.
    path: PathBuf,
    text: Option<String>,
    texts: Vec<(String, String)>,
    arrays: Vec<(String, PyBackedBytes)>,
    params: Vec<(String, String)>,
    knobs: Vec<(String, Vec<f64>)>,
    device: Option<String>,
    resume: Option<PathBuf>,
    allow_changes: bool,
    restart_stats: bool,
    guard: bool,
    origins: bool,
    races: bool,
    inspect: Vec<String>,
    probe: Vec<String>,
    capture: Vec<String>,
    follow: Option<u32>,
}

impl Request {
    pub(crate) fn start(self, compiler: ChildCompiler) -> Result<Running> {
        let mut gpu = Device::open(self.device.as_deref())?;

        // On a CPU driver, a shader that left its buffers would be in the interpreter's own memory.
        let is_guarded = self.guard || gpu.device().properties().is_cpu();
        let guard = is_guarded.then(|| Guard::builder().origins(self.origins).races(self.races));
        let loader = self.configure(Loader::new().compile_in(compiler).guard(guard));
        let mut scene = match &self.text {
            Some(text) => loader.load_text(text, files(self.texts, self.arrays)?),
            None => loader.load(&self.path),
        }?;
        self.knobs.iter().try_for_each(|(name, lanes)| scene.set_knob_lanes(name, lanes))?;
        // SAFETY: the guard keeps the shaders within their buffers. For one without it, that is its author's promise.
        let simulation = unsafe { scene.start(&mut gpu) }?;
        Running::new(simulation, gpu, self.guard)
    }

    fn configure(&self, loader: Loader) -> Loader {
        let loader = self.params.iter().fold(loader, |loader, (name, value)| loader.set(name, value));
        let loader = self.resume.iter().fold(loader, Loader::resume);
        let loader = self.inspect.iter().fold(loader, Loader::inspect);
        let loader = self.probe.iter().fold(loader, Loader::probe);
        let loader = self.capture.iter().fold(loader, Loader::capture);
        let loader = self.follow.into_iter().fold(loader, Loader::follow);
        loader.allow_changes(self.allow_changes).restart_stats(self.restart_stats)
    }
}

fn files(texts: Vec<(String, String)>, arrays: Vec<(String, PyBackedBytes)>) -> Result<Files> {
    let files = texts.into_iter().fold(Files::new(), |files, (name, text)| files.text(name, text));
    arrays.into_iter().try_fold(files, |files, (name, bytes)| Ok(files.array(array(&name, bytes)?)))
}

/// `bytes` are those of a `.npy` file.
pub(crate) fn array(name: &str, bytes: PyBackedBytes) -> Result<NpyFile> {
    NpyFile::from_bytes(name, bytes).map_err(Failure::invalid)
}

/// The names of the scenes that come with Fieldstate.
#[pyfunction]
pub(crate) fn built_in_names() -> Vec<&'static str> {
    built_in::names().collect()
}
