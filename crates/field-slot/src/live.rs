//! The side of a live shader that the owner of the pipeline holds.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, OnceLock};

use field_core::{Error, Result};
use field_memory::{Buffer, Memory};
use parking_lot::{Condvar, Mutex};

use crate::build::Build;
use crate::crew::{self, Membership};
use crate::lower::{ADDRESS_IDS, TABLE_LEN};
use crate::state::Shared;
use crate::worker::Worker;
use crate::{Editor, Modules, Shader};

/// Two stages, each with as many slots as `field-glsl` allows.
const MAX_SLOTS: usize = 64;

/// The things of the device's that pass from the background thread to the owner.
pub(crate) struct Handover<P> {
    /// The pipeline of `State::waiting`. It is only touched under the state's lock.
    pub(crate) pipeline: Mutex<Option<P>>,
    /// One buffer serves every pipeline: a write is ordered between passes, and a poll writes as it swaps.
    numbers: OnceLock<Buffer<[f32; 4]>>,
}

/// A running shader, whose edits become pipelines of type `P`. Made by [`Shader::start`].
///
/// It owns the buffer that those pipelines read their numbers from, so keep it as long as you record them.
/// Dropping it waits for a compile that is under way.
pub struct Live<P> {
    editor: Editor,
    handover: Arc<Handover<P>>,
    /// What the buffer holds, bit for bit.
    uploaded: Vec<[u32; 4]>,
    worker: Option<Membership>,
}

impl<P: Send + 'static> Live<P> {
    pub(crate) fn start(
        shader: Shader,
        memory: &Memory,
        mut make: impl FnMut(&Modules) -> Result<P> + Send + 'static,
    ) -> Result<(Self, P)> {
        let handover = Arc::new(Handover { pipeline: Mutex::new(None), numbers: OnceLock::new() });
        let (memory, for_worker) = (memory.clone(), handover.clone());
        let mut make = move |build: &Build| {
            let constants =
                if build.slots.is_empty() { Vec::new() } else { for_worker.constants(&memory)? };
            make(&Modules { build: build.clone(), constants })
        };
        let (state, pipeline, files) = shader.first_build(&mut make)?;
        let make = Box::new(move |build: &Build| {
            let panicked = |_| Err(Error::Shader("the function that makes the pipeline panicked".into()));
            catch_unwind(AssertUnwindSafe(|| make(build))).unwrap_or_else(panicked)
        });

        let editor = Editor(Arc::new(Shared {
            state: Mutex::new(state),
            editing: Mutex::new(()),
            changed: true.into(),
            settled: Condvar::new(),
        }));
        let mut live =
            Self { editor: editor.clone(), handover: handover.clone(), uploaded: Vec::new(), worker: None };
        live.poll(|_| Ok(()))?;
        live.worker = Some(crew::join(Worker::new(shader, editor, handover, make, files))?);
        Ok((live, pipeline))
    }
}

impl<P> Live<P> {
    /// The handle by which slots are set and reports are read.
    pub fn editor(&self) -> &Editor {
        &self.editor
    }

    /// Applies what has changed. Call it between steps, and [`Memory::record_transfers`] before the next pass.
    ///
    /// If a new pipeline is ready, `adopt` gets it, and from then on only that one may be recorded. It can
    /// refuse with an error, which goes into the report, and the old pipeline then stays right. `adopt` must not
    /// call this shader's handles. This never waits for a compile, and is one atomic load if nothing changed.
    ///
    /// # Errors
    /// If the numbers cannot be uploaded. Record nothing until a later poll has succeeded.
    #[inline]
    pub fn poll(&mut self, adopt: impl FnOnce(P) -> Result<()>) -> Result<()> {
        if self.editor.0.changed.load(Acquire) { self.apply(adopt) } else { Ok(()) }
    }

    #[cold]
    fn apply(&mut self, adopt: impl FnOnce(P) -> Result<()>) -> Result<()> {
        let shared = &self.editor.0;
        let mut state = shared.state.lock();
        shared.changed.store(false, Release);
        let pipeline = self.handover.pipeline.lock().take();
        if let Some((build, pipeline)) = state.waiting.take().zip(pipeline) {
            match adopt(pipeline) {
                Ok(()) => state.running = build,
                Err(why) => {
                    state.roll_back(&build, &why);
                    crew::wake();
                }
            }
        }
        let numbers = state.running.numbers();
        drop(state);
        let bits: Vec<_> = numbers.iter().map(|entry| entry.map(f32::to_bits)).collect();
        if let Some(buffer) = self.handover.numbers.get().filter(|_| !self.uploaded.starts_with(&bits)) {
            buffer.write(0, &numbers).inspect_err(|_| shared.changed.store(true, Release))?;
            self.uploaded = bits;
        }
        Ok(())
    }
}

impl<P> Handover<P> {
    fn constants(&self, memory: &Memory) -> Result<Vec<(u32, u32)>> {
        let address = match self.numbers.get() {
            Some(buffer) => buffer.address(),
            None => {
                let buffer = memory.buffer("slot numbers").hosted(&vec![[0.0; 4]; MAX_SLOTS * TABLE_LEN])?;
                self.numbers.get_or_init(|| buffer).address()
            }
        };
        Ok(ADDRESS_IDS.into_iter().zip([address as u32, (address >> 32) as u32]).collect())
    }
}

impl<P> Drop for Live<P> {
    fn drop(&mut self) {
        self.editor.0.state.lock().closed = true;
        // The worker uses the device, which its owner may destroy next.
        self.worker = None;
    }
}

impl<P> fmt::Debug for Live<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Live").field(&self.editor).finish()
    }
}
