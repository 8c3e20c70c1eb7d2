mod passes;

use std::fmt;
use std::mem::ManuallyDrop;

use ash::vk;
use field_core::{Recorder, Result};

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
    recorder: ManuallyDrop<Recorder>,
    first_step: u64,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(gpu: &'a mut Gpu, recorder: Recorder) -> Self {
        let times_passes = gpu.times_passes;
        gpu.slot().stopwatch.start(&recorder, times_passes);
        Self { first_step: gpu.steps(), gpu, recorder: ManuallyDrop::new(recorder) }
    }

    /// The step that the next dispatch belongs to.
    pub fn step(&self) -> u64 {
        if self.gpu.steps.phase == Phase::Step { self.gpu.steps.newest() } else { self.gpu.steps.count() }
    }

    /// The recorder, for asynchronous reads and for commands of your own, which begin with [`Recorder::barrier`].
    pub fn recorder(&self) -> &Recorder {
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

    /// Fills a target with a colour.
    pub fn clear(&mut self, target: &mut Target, colour: [f32; 4]) -> Result<()> {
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

    /// Ends the current step with its draws, then records commands of your own, which are timed as the pass `name`.
    pub fn own_pass<T>(&mut self, name: &str, record: impl FnOnce(&Recorder) -> Result<T>) -> Result<T> {
        self.gpu.close_step(&self.recorder)?;
        let recorded = record(&self.recorder);
        self.gpu.slot().stopwatch.lap(&self.recorder, &name.into());
        recorded
    }

    /// Ends the current step, and submits without waiting.
    pub fn submit(self) -> Result<()> {
        // SAFETY: there are no semaphores.
        unsafe { self.submit_between(vk::Semaphore::null(), vk::Semaphore::null()) }
    }

    /// Submits, waiting for one binary semaphore and signalling another: for presenting. Either may be null.
    ///
    /// # Safety
    /// They are this device's. `wait` has a signal pending, and `signal` has none.
    pub unsafe fn submit_between(self, wait: vk::Semaphore, signal: vk::Semaphore) -> Result<()> {
        // SAFETY: the frame is not dropped or used again, and the caller answers for the semaphores.
        unsafe { ManuallyDrop::new(self).finish(Semaphores { wait, signal }) }
    }

    /// # Safety
    /// The frame is not used again, and the semaphores are null or fit for their uses.
    unsafe fn finish(&mut self, semaphores: Semaphores) -> Result<()> {
        // SAFETY: the caller's first promise.
        let recorder = unsafe { ManuallyDrop::take(&mut self.recorder) };
        let closed = self.gpu.close_step(&recorder).and(self.gpu.memory.record_transfers(&recorder));
        let steps = self.gpu.steps() - self.first_step;
        self.gpu.slot().stopwatch.stop(&recorder, steps);
        // SAFETY: the caller's second promise.
        unsafe { self.gpu.end(recorder, semaphores) }.and(closed)
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        // Steps have been counted and uploads consumed, so the commands must run. A failure ends the device.
        // SAFETY: this is the frame's last use, and there are no semaphores.
        let _ = unsafe { self.finish(Semaphores::default()) };
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("tick", &self.recorder.tick())
            .field("step", &self.step())
            .finish_non_exhaustive()
    }
}
