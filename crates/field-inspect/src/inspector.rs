//! The handle that programs share, and that the host asks for figures.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Weak};

use field_core::{Device, Error, Recorder, Result, Submit};
use field_memory::{Memory, Readback};
use field_spirv::Module;
use parking_lot::Mutex;

use crate::recording::{Reading, Recording, Tools};
use crate::{InspectedProgram, Inspection, Method, Selection, Sources, decode};

/// Collects the figures of the lines of any number of programs. Clones share everything.
#[derive(Clone)]
pub struct Inspector(Arc<Shared>);

struct Shared {
    memory: Memory,
    settings: Mutex<Settings>,
    /// Counts the changes of the selection.
    revision: AtomicU64,
    is_recording: AtomicBool,
    /// Counts the times that recording has been on.
    requests: AtomicU64,
    serial: AtomicU64,
    tools: Mutex<Option<Arc<Tools>>>,
    recordings: Mutex<Vec<Weak<Recording>>>,
    arrivals: Mutex<Arrivals>,
}

#[derive(Default)]
struct Settings {
    selection: Selection,
    followed: Option<u32>,
    method: Option<Method>,
}

#[derive(Default)]
struct Arrivals {
    on_its_way: Option<Vec<Reading<Readback<u32>>>>,
    latest: Option<Arc<Inspection>>,
}

impl Inspector {
    /// The most numbers that one program's selected lines can have. A `vec4` is four.
    pub const MAX_NUMBERS: usize = 10_000;
    /// The most values that are listed of the followed invocation, in each stage of each program.
    pub const MAX_FOLLOWED: usize = crate::layout::TRAIL_ROOM;

    /// An inspector of every line, on a `Gpu` or a [`Memory`]. It takes memory only once it has programs.
    pub fn new(memory: &impl AsRef<Memory>) -> Self {
        Self::of(memory, Selection::everything())
    }

    /// An inspector of these lines.
    pub fn of(memory: &impl AsRef<Memory>, selection: Selection) -> Self {
        Self(Arc::new(Shared {
            memory: memory.as_ref().clone(),
            settings: Settings { selection, ..Settings::default() }.into(),
            revision: 0.into(),
            is_recording: true.into(),
            requests: 0.into(),
            serial: 1.into(),
            tools: Mutex::default(),
            recordings: Mutex::default(),
            arrivals: Mutex::default(),
        }))
    }

    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        self.0.memory.device()
    }

    /// Adds the code that records the selected lines to the stages of a pipeline that you make yourself: a compute shader,
    /// or a vertex and a fragment shader. They need lines, as `glslangValidator -g` writes them. It can run on any thread.
    ///
    /// # Errors
    /// [`Error::Shader`] with the reason, if they have no lines, too many, or a stage that the device cannot record from.
    pub fn program(&self, name: &str, stages: &[&[u32]]) -> Result<InspectedProgram> {
        let modules = stages.iter().map(|words| Module::new(words).map_err(|why| why.in_file(name)));
        let modules = modules.collect::<Result<Vec<_>, _>>()?;
        self.program_of_modules(name, &Vec::from_iter(&modules), Sources::default())
    }

    /// As [`program`](Self::program), for stages that have been parsed. With their texts, a listing can show the code.
    #[doc(hidden)]
    pub fn program_of_modules(
        &self,
        name: &str,
        stages: &[&Module],
        sources: Sources,
    ) -> Result<InspectedProgram> {
        InspectedProgram::new(self, name, stages, sources)
    }

    /// The lines that new programs record.
    pub fn selection(&self) -> Selection {
        self.0.settings.lock().selection.clone()
    }

    /// Changes that. Kernels and draws that were made from source get new pipelines in the background, as after an edit.
    pub fn select(&self, selection: Selection) {
        self.0.settings.lock().selection = selection;
        self.0.revision.fetch_add(1, Relaxed);
    }

    /// Grows whenever the selection is set.
    #[doc(hidden)]
    pub fn revision(&self) -> u64 {
        self.0.revision.load(Relaxed)
    }

    /// From the next step on, lists the values of this invocation, if the selection [allows](Selection::following) it.
    ///
    /// It is the linear global index in a dispatch, or the body's place in one over a pool. In a draw it is
    /// `vertex + vertices * instance` for the vertex shader, and `65536 * y + x` for the fragment shader.
    pub fn follow(&self, invocation: Option<u32>) {
        self.0.settings.lock().followed = invocation;
    }

    /// The invocation that is followed.
    pub fn followed(&self) -> Option<u32> {
        self.0.settings.lock().followed
    }

    /// Says whether the next steps are recorded, as they are at first. The others cost less, but run the same
    /// code, so that their results are the same. A program that did not run while this was on records its next step.
    pub fn set_enabled(&self, enabled: bool) {
        if !self.0.is_recording.swap(enabled, Relaxed) && enabled {
            self.0.requests.fetch_add(1, Relaxed);
        }
    }

    /// Waits for all submitted work, and returns the figures of the last step that each program recorded.
    pub fn read(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Inspection> {
        let mut readings = Vec::new();
        if !self.recordings().is_empty() {
            queue.submit_and_wait(&mut |recorder| self.read_all(recorder).map(|read| readings = read))?;
        }
        arrived(&readings)?.ok_or(Error::DeviceLost)
    }

    /// Records a copy of those figures for [`latest`](Self::latest), unless one is still on its way. Call it between steps.
    pub fn request(&self, recorder: &Recorder) -> Result<()> {
        self.latest();
        let mut arrivals = self.0.arrivals.lock();
        if arrivals.on_its_way.is_none() {
            arrivals.on_its_way = Some(self.read_all(recorder)?);
        }
        Ok(())
    }

    /// The newest figures that [`request`](Self::request) has brought. It never waits.
    pub fn latest(&self) -> Option<Arc<Inspection>> {
        let mut arrivals = self.0.arrivals.lock();
        // A failed device is reported by frames and by `read`, and what arrived before it stands.
        if let Some(Ok(Some(inspection))) = arrivals.on_its_way.as_deref().map(arrived) {
            *arrivals = Arrivals { on_its_way: None, latest: Some(inspection.into()) };
        }
        arrivals.latest.clone()
    }

    /// Forgets all figures. Call it when the steps begin again from an earlier number.
    pub fn reset(&self) {
        self.recordings().iter().for_each(|recording| recording.forget());
        *self.0.arrivals.lock() = Arrivals::default();
    }

    /// Has new programs record by this method, whatever suits the device.
    #[doc(hidden)]
    pub fn force_method(&self, method: Method) {
        self.0.settings.lock().method = Some(method);
    }

    /// Runs `work`, which makes programs to replace those so far. It neither reads nor clears their figures, which stand
    /// if it fails.
    #[doc(hidden)]
    pub fn try_replacing<T, E>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let (latest, earlier) = (self.latest(), std::mem::take(&mut *self.0.recordings.lock()));
        work().inspect_err(|_| {
            self.0.recordings.lock().splice(..0, earlier);
            self.0.arrivals.lock().latest = latest;
        })
    }

    fn read_all(&self, recorder: &Recorder) -> Result<Vec<Reading<Readback<u32>>>> {
        self.recordings().iter().map(|recording| recording.read(recorder)).collect()
    }

    fn recordings(&self) -> Vec<Arc<Recording>> {
        self.0.recordings.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn add(&self, recording: &Arc<Recording>) {
        let mut recordings = self.0.recordings.lock();
        recordings.retain(|known| known.strong_count() > 0);
        recordings.push(Arc::downgrade(recording));
    }

    pub(crate) fn tools(&self) -> Result<Arc<Tools>> {
        match &mut *self.0.tools.lock() {
            Some(tools) => Ok(tools.clone()),
            none => Ok(none.insert(Tools::new(&self.0.memory)?.into()).clone()),
        }
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.0.memory
    }

    pub(crate) fn method(&self) -> Option<Method> {
        self.0.settings.lock().method
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.0.is_recording.load(Relaxed)
    }

    pub(crate) fn requests(&self) -> u64 {
        self.0.requests.load(Relaxed)
    }

    pub(crate) fn next_serial(&self) -> u64 {
        self.0.serial.fetch_add(1, Relaxed)
    }
}

fn arrived(readings: &[Reading<Readback<u32>>]) -> Result<Option<Inspection>> {
    let readings: Option<Vec<_>> = readings.iter().map(Reading::poll).collect::<Result<_>>()?;
    Ok(readings.map(decode::inspection))
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Inspector").field(&self.selection()).finish()
    }
}
