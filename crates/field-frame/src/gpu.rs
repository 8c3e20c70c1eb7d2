use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use field_core::{Device, Format, Recorder, Result, Submit};
use field_memory::{BufferBuilder, ImageBuilder, Memory};
use parking_lot::Mutex;

use crate::frame_slot::FrameSlot;
use crate::guarding::GuardsInFlight;
use crate::pacing::NamedCosts;
use crate::queue::{Queue, Semaphores};
use crate::steps::{StepClaim, StepCounter};
use crate::{Frame, GpuBuilder, Timing};

/// A device with its queue, its memory, its frames in flight and the simulation's step counter.
///
/// Dropping it waits for submitted work. Buffers, kernels and instruments may outlive it.
pub struct Gpu {
    slots: Vec<FrameSlot>,
    pub(crate) steps: StepCounter,
    pub(crate) memory: Memory,
    #[cfg(feature = "glsl")]
    pub(crate) live_programs: std::sync::Arc<crate::live::LivePrograms>,
    pub(crate) times_passes: bool,
    timing: Timing,
    /// After the slots, whose pools it frees once it has waited.
    pub(crate) queue: Queue,
    /// After the queue, so that they hear of the last frames.
    pub(crate) guards: GuardsInFlight,
    pub(crate) named_costs: NamedCosts,
    entry: ash::Entry,
    #[cfg(feature = "glsl")]
    _warm_up: Option<field_glsl::WarmUp>,
}

impl Gpu {
    /// Opens the best device, with the defaults of [`GpuBuilder`].
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// For choosing the device and more.
    pub fn builder() -> GpuBuilder {
        GpuBuilder::new()
    }

    pub(crate) fn open(entry: ash::Entry, queue: Queue, frames_in_flight: usize) -> Result<Self> {
        let memory = Memory::new(&queue.device)?;
        Ok(Self {
            slots: (0..frames_in_flight).map(|_| FrameSlot::new(&queue, &memory)).collect::<Result<_>>()?,
            steps: StepCounter::default(),
            memory,
            #[cfg(feature = "glsl")]
            live_programs: Default::default(),
            times_passes: false,
            timing: Timing::default(),
            queue,
            guards: GuardsInFlight::default(),
            named_costs: NamedCosts::default(),
            entry,
            #[cfg(feature = "glsl")]
            _warm_up: None,
        })
    }

    #[cfg(feature = "glsl")]
    pub(crate) fn keeping(self, warm_up: Option<field_glsl::WarmUp>) -> Self {
        Self { _warm_up: warm_up, ..self }
    }

    /// The device, with its name, limits and ash handles.
    pub fn device(&self) -> &Device {
        &self.queue.device
    }

    /// The allocator.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Starts a buffer.
    pub fn buffer(&self, name: impl Into<String>) -> BufferBuilder<'_> {
        self.memory.buffer(name)
    }

    /// Starts an image of this width and height, and perhaps depth.
    pub fn image(
        &self,
        name: impl Into<String>,
        size: impl AsRef<[u32]>,
        format: Format,
    ) -> ImageBuilder<'_> {
        self.memory.image(name, size, format)
    }

    /// The loader, for making a surface. The surface and swapchain extensions are on wherever they exist.
    pub fn entry(&self) -> &ash::Entry {
        &self.entry
    }

    /// The queue and the index of its family, for presenting.
    pub fn queue(&self) -> (vk::Queue, u32) {
        (*self.queue.raw.lock(), self.queue.family)
    }

    /// The queue, for a window: its callbacks can move this `Gpu` to another thread, so a borrow does not protect it.
    #[doc(hidden)]
    pub fn shared_queue(&self) -> Arc<Mutex<vk::Queue>> {
        self.queue.raw.clone()
    }

    /// How many steps have been recorded, which is also the number of the next.
    pub fn steps(&self) -> u64 {
        self.steps.count()
    }

    /// Sets the step counter, to start again or to resume.
    pub fn set_steps(&mut self, steps: u64) {
        self.steps.set_count(steps);
    }

    /// For a simulation that must not share the step counter with another. It gives `None` while an earlier claim lives.
    pub fn claim_steps(&mut self) -> Option<StepClaim> {
        self.steps.claim()
    }

    /// The tick of the last submission, which has finished once [`Device::poll`] gives as much.
    pub fn submitted_tick(&self) -> u64 {
        self.queue.submitted
    }

    /// Starts a frame. It waits only if all the frames in flight are still running, and then for the oldest.
    pub fn frame(&mut self) -> Result<Frame<'_>> {
        let recorder = self.begin()?;
        Ok(Frame::new(self, recorder))
    }

    /// Waits for everything submitted.
    pub fn wait(&mut self) -> Result<()> {
        self.catch_up(0, None).map(drop)
    }

    /// Waits until at most `unfinished` submissions are left to finish, and says whether that came about within `patience`.
    /// With no such limit it waits until the device's timeout.
    #[doc(hidden)]
    pub fn catch_up(&mut self, unfinished: u64, patience: Option<Duration>) -> Result<bool> {
        let tick = self.queue.submitted.saturating_sub(unfinished);
        let has_finished = match patience {
            Some(patience) => self.queue.wait_at_most(tick, patience)?,
            None => self.queue.wait(tick).map(|()| true)?,
        };
        if has_finished {
            self.guards.finish(tick);
        }
        Ok(has_finished)
    }

    /// Turns timing of single passes on or off, for the first thousand or so of each frame. It is off at first,
    /// because a timestamp after each pass costs GPU time. Whole frames are always timed.
    pub fn set_pass_timing(&mut self, on: bool) {
        self.times_passes = on;
    }

    /// The GPU time of the frames that have finished since the last call. It never waits.
    pub fn take_timing(&mut self) -> Result<Timing> {
        let finished = self.device().poll()?;
        for slot in self.slots.iter_mut().filter(|slot| slot.tick <= finished) {
            slot.stopwatch.collect(&mut self.timing)?;
        }
        Ok(std::mem::take(&mut self.timing))
    }

    pub(crate) fn slot(&mut self) -> &mut FrameSlot {
        let index = self.slot_index();
        &mut self.slots[index]
    }

    pub(crate) fn can_draw(&self) -> bool {
        self.queue.properties.queue_flags.contains(vk::QueueFlags::GRAPHICS)
    }

    pub(crate) fn memory_and_slot(&mut self) -> (&Memory, &mut FrameSlot) {
        let index = self.slot_index();
        (&self.memory, &mut self.slots[index])
    }

    pub(crate) fn close_step(&mut self, recorder: &Recorder) -> Result<()> {
        let index = self.slot_index();
        self.steps.close(recorder, &mut self.slots[index].stopwatch)
    }

    fn slot_index(&self) -> usize {
        (self.queue.submitted % self.slots.len() as u64) as usize
    }

    pub(crate) fn begin(&mut self) -> Result<Recorder> {
        let (tick, index) = (self.queue.submitted + 1, self.slot_index());
        let slot = &mut self.slots[index];
        if slot.tick == tick {
            // A frame was leaked, and what it recorded will never run.
            self.queue.device.fail(&field_core::Error::DeviceLost);
        }
        self.queue.wait(slot.tick)?;
        self.guards.finish(slot.tick);
        slot.stopwatch.collect(&mut self.timing)?;
        // SAFETY: the slot's last tick has finished. Its callers hold `&mut self` until they have ended the
        // recorder and handed the commands to the queue, which fails the device if it cannot submit them.
        let mut recorder = unsafe {
            slot.begin()?;
            self.queue.device.record(slot.commands, tick)?
        };
        slot.tick = tick;
        recorder.set_step(self.steps.newest());
        Ok(recorder)
    }

    /// # Safety
    /// The semaphores are null or fit for their uses.
    pub(crate) unsafe fn end(&mut self, recorder: Recorder, semaphores: Semaphores) -> Result<()> {
        let commands = recorder.commands();
        recorder.end();
        // SAFETY: the recorder's commands are recording, and the caller answers for the semaphores.
        unsafe { self.queue.submit(commands, semaphores) }
    }
}

impl Submit for Gpu {
    fn submit_and_wait(&mut self, record: &mut dyn FnMut(&Recorder) -> Result<()>) -> Result<()> {
        let recorder = self.begin()?;
        // Uploads may have been consumed before a panic, so the commands must still run.
        let recorded = catch_unwind(AssertUnwindSafe(|| record(&recorder)));
        // SAFETY: there are no semaphores.
        let submitted = unsafe { self.end(recorder, Semaphores::default()) };
        let recorded = recorded.unwrap_or_else(|panic| resume_unwind(panic));
        submitted.and_then(|()| self.wait()).and(recorded)
    }
}

impl AsRef<Memory> for Gpu {
    fn as_ref(&self) -> &Memory {
        &self.memory
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu")
            .field("device", self.device())
            .field("steps", &self.steps())
            .finish_non_exhaustive()
    }
}
