use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use field_core::{Diagnostic, Result};
use field_push::{Bindings, Value};
use parking_lot::Mutex;

use crate::guarding::Guarding;
use crate::pipeline::Pipeline;
use crate::{Grid, descriptors};

/// A compute shader with its bindings, for [`Frame::dispatch`](crate::Frame::dispatch).
pub type Kernel = Program<Compute>;

/// A vertex and a fragment shader with their bindings, for [`Frame::draw`](crate::Frame::draw). It has no vertex
/// inputs: the vertex shader pulls what it needs from buffers.
pub type Draw = Program<Graphics>;

/// Marks a [`Program`] as a [`Kernel`].
#[derive(Debug)]
pub enum Compute {}

/// Marks a [`Program`] as a [`Draw`].
#[derive(Debug)]
pub enum Graphics {}

/// A [`Kernel`] or a [`Draw`]. It keeps its buffers, images and instruments alive, and can be dropped with frames in flight.
pub struct Program<K> {
    pub(crate) name: Arc<str>,
    pub(crate) current: Arc<Mutex<Current>>,
    pub(crate) runs: Arc<RunCounter>,
    #[cfg(feature = "glsl")]
    pub(crate) live: Option<crate::live::LivePart>,
    pub(crate) kind: PhantomData<K>,
}

/// Which of a program's runs is being recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The step.
    pub step: u64,
    /// Counts from 0 in the nearest [`Frame::repeat`](crate::Frame::repeat).
    pub iteration: u32,
    /// Counts all the program's runs from 0. It never comes round, so it is the index for random numbers.
    pub serial: u64,
}

/// Shared with the closures that ask for a [`Run`].
#[derive(Default)]
pub(crate) struct RunCounter {
    iteration: AtomicU32,
    serial: AtomicU64,
}

impl RunCounter {
    pub(crate) fn set_iteration(&self, iteration: u32) {
        self.iteration.store(iteration, Relaxed);
    }

    pub(crate) fn count_one(&self) {
        self.serial.fetch_add(1, Relaxed);
    }
}

/// What a program runs. A save can change several programs at once, so whichever runs first swaps this in them all.
pub(crate) struct Current {
    pub(crate) pipeline: Pipeline,
    pub(crate) bindings: Bindings,
    #[cfg(feature = "glsl")]
    pub(crate) demand: crate::grid::LargestDispatch,
    pub(crate) pipelines_replaced: u64,
}

impl Current {
    pub(crate) fn new((pipeline, bindings): (Pipeline, Bindings)) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self {
            pipeline,
            bindings,
            #[cfg(feature = "glsl")]
            demand: Default::default(),
            pipelines_replaced: 0,
        }))
    }
}

impl<K> Program<K> {
    /// The name that errors and timings use: by default, the first shader's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Binds a push or uniform member, a path into one (`k.gain`, `gains[1]`), a block, an image or a sampler.
    pub fn bind(&mut self, name: &str, value: impl Value) -> Result<&mut Self> {
        self.current.lock().bindings.bind(name, value)?;
        Ok(self)
    }

    /// Binds it to a closure, which is asked once at each dispatch or draw, with the step.
    pub fn bind_with<V: Value>(
        &mut self,
        name: &str,
        closure: impl FnMut(u64) -> V + Send + 'static,
    ) -> Result<&mut Self> {
        self.current.lock().bindings.bind_with(name, closure)?;
        Ok(self)
    }

    /// As [`bind_with`](Self::bind_with), with the iteration and the serial beside the step.
    pub fn bind_with_run<V: Value>(
        &mut self,
        name: &str,
        mut closure: impl FnMut(Run) -> V + Send + 'static,
    ) -> Result<&mut Self> {
        let runs = self.runs.clone();
        self.bind_with(name, move |step| {
            closure(Run { step, iteration: runs.iteration.load(Relaxed), serial: runs.serial.load(Relaxed) })
        })
    }

    /// How often it has run, which is the [`serial`](Run::serial) of its next run.
    pub fn serial(&self) -> u64 {
        self.runs.serial.load(Relaxed)
    }

    /// Sets that count, to start again or to resume.
    pub fn set_serial(&mut self, serial: u64) {
        self.runs.serial.store(serial, Relaxed);
    }

    /// Fails now if a run at this step would be refused for its bindings or, for a kernel, for this size.
    #[doc(hidden)]
    pub fn rehearse(&mut self, step: u64, grid: Option<&Grid>) -> Result<()> {
        let Current { pipeline, bindings, .. } = &mut *self.current.lock();
        let device = &pipeline.layout.device;
        grid.map(|grid| grid.launch(&self.name, pipeline.group, device)).transpose()?;
        descriptors::check(device, &bindings.resolve(step)?)
    }

    /// Why the version that it runs has no checks, if [`guard_if_possible`](crate::PreparedProgram::guard_if_possible)
    /// had to leave them out.
    pub fn why_unguarded(&self) -> Option<Diagnostic> {
        if let Guarding::Impossible(why) = &self.current.lock().pipeline.guarding {
            Some(why.clone())
        } else {
            None
        }
    }

    /// How often an edit has given it a new pipeline.
    #[doc(hidden)]
    pub fn pipelines_replaced(&self) -> u64 {
        self.current.lock().pipelines_replaced
    }

    /// Looks at the bindings, which know each member's type.
    #[doc(hidden)]
    pub fn with_bindings<T>(&mut self, look: impl FnOnce(&Bindings) -> T) -> T {
        look(&self.current.lock().bindings)
    }
}

impl Kernel {
    /// The threads in a workgroup, along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.current.lock().pipeline.group.size
    }
}

impl<K> fmt::Debug for Program<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("name", &self.name).finish_non_exhaustive()
    }
}
