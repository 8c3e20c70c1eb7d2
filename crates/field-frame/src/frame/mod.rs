mod open_recorder;
mod passes;
mod repeat;

use std::fmt;

use ash::vk;
use bytemuck::Pod;
use field_core::{Recorder, Result, Work};
use field_memory::Buffer;

use self::open_recorder::OpenRecorder;
use self::passes::Surety;
use crate::queue::Semaphores;
use crate::steps::Phase;
use crate::{Draw, DrawCount, Gpu, Grid, Kernel, Target};

/// One submission being recorded. It holds zero, one or many steps, with a barrier before every pass.
///
/// A step begins at a dispatch, and ends at [`end_step`](Self::end_step) or with the frame. Draws and reads see
/// the newest step. Dropping a frame submits it too, but hides any error until the next call.
#[must_use = "call `submit`"]
pub struct Frame<'a> {
    gpu: &'a mut Gpu,
    recorder: OpenRecorder,
    /// The first step that no submission has counted yet.
    first_step: u64,
    /// Of the nearest repeat.
    iteration: Option<u32>,

    is_timed: bool,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(gpu: &'a mut Gpu, recorder: Recorder) -> Self {
        let times_passes = gpu.times_passes;
        gpu.slot().stopwatch.start(&recorder, times_passes);
        Self { first_step: gpu.steps(), gpu, recorder: recorder.into(), iteration: None, is_timed: true }
    }

    /// The step that the next dispatch belongs to.
    pub fn step(&self) -> u64 {
        if self.gpu.steps.phase == Phase::Step { self.gpu.steps.newest() } else { self.gpu.steps.count() }
    }

    /// The recorder, for asynchronous reads and for commands of your own, which begin with [`Recorder::barrier`].
    ///
    /// # Panics
    /// If a [`repeat`](Self::repeat) of this frame has returned the failure of the device.
    pub fn recorder(&self) -> &Recorder {
        self.recorder.forget_pipeline();
        &self.recorder
    }

    /// Runs a [guarded](crate::ProgramBuilder::guard) kernel as part of the current step. If it fails, it does not run
    /// and begins no step. A kernel without a guard is refused, and so is an [`Indirect`](crate::Indirect) size.
    pub fn dispatch_guarded(&mut self, kernel: &mut Kernel, grid: impl Into<Grid>) -> Result<()> {
        // SAFETY: the guard is made to answer for it.
        unsafe { self.compute(kernel, &grid.into(), Phase::Step, Surety::Guard) }
    }

    /// Runs a guarded kernel outside any step, to prepare state. It ends the current step, and its closures get the
    /// number of the next.
    pub fn setup_guarded(&mut self, kernel: &mut Kernel, grid: impl Into<Grid>) -> Result<()> {
        // SAFETY: the guard is made to answer for it.
        unsafe { self.compute(kernel, &grid.into(), Phase::Setup, Surety::Guard) }
    }

    /// Draws over what the target holds, with a guarded draw. Its closures get the newest step, so a ping-pong's
    /// `current()` is the half that was written last.
    pub fn draw_guarded(
        &mut self,
        draw: &mut Draw,
        target: &mut Target,
        count: impl Into<DrawCount>,
    ) -> Result<()> {
        // SAFETY: the guard is made to answer for it.
        unsafe { self.render(draw, target, count.into(), Surety::Guard) }
    }

    /// As [`dispatch_guarded`](Self::dispatch_guarded), for any kernel and any size.
    ///
    /// # Safety
    /// With its bindings and this grid, the shader touches only live buffers and images of this device, within their bounds.
    /// That goes for what is later typed into its slots or saved to its files too. Indirect arguments are within the
    /// device's limits.
    pub unsafe fn dispatch(&mut self, kernel: &mut Kernel, grid: impl Into<Grid>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.compute(kernel, &grid.into(), Phase::Step, Surety::Caller) }
    }

    /// As [`setup_guarded`](Self::setup_guarded), for any kernel and any size.
    ///
    /// # Safety
    /// As for [`dispatch`](Self::dispatch).
    pub unsafe fn setup(&mut self, kernel: &mut Kernel, grid: impl Into<Grid>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.compute(kernel, &grid.into(), Phase::Setup, Surety::Caller) }
    }

    /// Ends the current step, so that the next dispatch begins another. Without a dispatch, it counts an empty step.
    pub fn end_step(&mut self) -> Result<()> {
        self.enter(Phase::Step)?;
        self.gpu.steps.phase = Phase::Ended;
        Ok(())
    }

    /// Fills a buffer with zeros, such as a sum before the pass that adds to it.
    pub fn zero<T: Pod>(&mut self, buffer: &Buffer<T>) -> Result<()> {
        self.recorder.check()?;
        buffer.memory().record_transfers(&self.recorder)?;
        self.recorder.barrier(Work::Transfer);
        let (raw, commands) = (self.recorder.device().raw(), self.recorder.commands());
        // SAFETY: the recorder is recording, `record_transfers` has checked the device, and the buffer is freed only
        // after this submission has finished.
        unsafe { raw.cmd_fill_buffer(commands, buffer.raw(), 0, vk::WHOLE_SIZE, 0) };
        Ok(())
    }

    /// Fills a target with a colour, and forgets its depth.
    pub fn clear(&mut self, target: &mut Target, colour: [f32; 4]) -> Result<()> {
        self.recorder.check()?;
        target.clear_depth();
        target.image().record_clear(&self.recorder, colour)
    }

    /// As [`draw_guarded`](Self::draw_guarded), for any draw and any count.
    ///
    /// # Safety
    /// As for [`dispatch`](Self::dispatch).
    pub unsafe fn draw(
        &mut self,
        draw: &mut Draw,
        target: &mut Target,
        count: impl Into<DrawCount>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.render(draw, target, count.into(), Surety::Caller) }
    }

    /// Records commands as part of the current step, such as a sort between two dispatches. They are timed as the pass `name`.
    pub fn pass<T>(&mut self, name: &str, record: impl FnOnce(&Recorder) -> Result<T>) -> Result<T> {
        self.recorded_pass(name, Phase::Step, record)
    }

    /// As [`pass`](Self::pass), outside any step, as [`setup`](Self::setup) runs a kernel.
    pub fn setup_pass<T>(&mut self, name: &str, record: impl FnOnce(&Recorder) -> Result<T>) -> Result<T> {
        self.recorded_pass(name, Phase::Setup, record)
    }

    /// Ends the current step with its draws, then records commands of your own, which are timed as the pass `name`.
    pub fn own_pass<T>(&mut self, name: &str, record: impl FnOnce(&Recorder) -> Result<T>) -> Result<T> {
        self.recorder.check()?;
        self.gpu.close_step(&self.recorder)?;
        let recorded = record(&self.recorder);
        self.gpu.slot().stopwatch.lap(&self.recorder, &name.into());
        recorded
    }

    /// Keeps this frame out of [`Gpu::take_timing`], as suits one that only takes a picture of timed steps.
    #[doc(hidden)]
    pub fn leave_untimed(&mut self) {
        self.is_timed = false;
    }

    /// Ends the current step, and submits without waiting.
    pub fn submit(self) -> Result<()> {
        // SAFETY: there are no semaphores.
        unsafe { self.submit_between(vk::Semaphore::null(), vk::Semaphore::null()) }
    }

    /// Submits, waiting for one binary semaphore and signalling another: for presenting. Either may be null.
    ///
    /// # Safety
    /// They are this device's. `wait` has a signal pending, and `signal` has none. A [`repeat`](Self::repeat) may have
    /// submitted a part of the frame already, so the commands that need `wait` come after the last of those.
    pub unsafe fn submit_between(mut self, wait: vk::Semaphore, signal: vk::Semaphore) -> Result<()> {
        // SAFETY: the caller answers for the semaphores.
        unsafe { self.finish(Semaphores { wait, signal }) }
    }

    /// # Safety
    /// The semaphores are null or fit for their uses.
    unsafe fn finish(&mut self, semaphores: Semaphores) -> Result<()> {
        let recorder = self.recorder.take()?;
        let closed = self.gpu.close_step(&recorder).and(self.gpu.memory.record_transfers(&recorder));
        let steps = self.gpu.steps() - self.first_step;
        self.gpu.slot().stopwatch.stop(&recorder, self.is_timed.then_some((1, steps)));
        // SAFETY: the caller's promise.
        unsafe { self.gpu.end(recorder, semaphores) }.and(closed)
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        // Steps have been counted and uploads consumed, so the commands must run. A failure ends the device.
        // SAFETY: there are no semaphores.
        let _ = unsafe { self.finish(Semaphores::default()) };
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame").field("step", &self.step()).finish_non_exhaustive()
    }
}
