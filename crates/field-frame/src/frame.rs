use std::fmt;
use std::mem::ManuallyDrop;

use ash::vk;
use field_core::{Error, Pass, Recorder, Result, Work};

use crate::grid::Launch;
use crate::pipeline::Pipeline;
use crate::program::Current;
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

    /// Runs a kernel as part of the current step. If it fails, it does not run and begins no step.
    ///
    /// # Safety
    /// With its bindings and this grid, the shader touches only live buffers of this device, within their bounds.
    /// That goes for what is later typed into its slots or saved to its files too. Indirect arguments are within the
    /// device's limits.
    pub unsafe fn dispatch(&mut self, kernel: &mut Kernel, grid: impl Into<Grid>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.compute(kernel, &grid.into(), Phase::Step) }
    }

    /// Runs a kernel outside any step, to prepare state. It ends the current step, and its closures get the number
    /// of the next.
    ///
    /// # Safety
    /// As for [`dispatch`](Self::dispatch).
    pub unsafe fn setup(&mut self, kernel: &mut Kernel, grid: impl Into<Grid>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.compute(kernel, &grid.into(), Phase::Setup) }
    }

    /// Ends the current step, so that the next dispatch begins another. Without a dispatch, it counts an empty step.
    pub fn end_step(&mut self) -> Result<()> {
        self.enter(Phase::Step)?;
        self.gpu.steps.phase = Phase::Ended;
        Ok(())
    }

    /// Fills a target with a colour.
    pub fn clear(&mut self, target: &mut Target, colour: [f32; 4]) -> Result<()> {
        target.clear(&self.recorder, colour)
    }

    /// Draws over what the target holds. Its closures get the newest step, so a ping-pong's `current()` is the half
    /// that was written last.
    ///
    /// # Safety
    /// As for [`dispatch`](Self::dispatch).
    pub unsafe fn draw(
        &mut self,
        draw: &mut Draw,
        target: &mut Target,
        count: impl Into<DrawCount>,
    ) -> Result<()> {
        #[cfg(feature = "glsl")]
        draw.take_edits(&self.gpu.steps, self.gpu.steps.phase, None)?;
        let Current { pipeline, bindings, .. } = &mut *draw.current.lock();
        let device = &pipeline.layout.device;
        device.require_same(self.gpu.device(), &draw.name)?;
        let resolved = bindings.resolve(self.gpu.steps.newest()).map_err(|error| named(&draw.name, error))?;
        pipeline.layout.check(&resolved)?;
        // It may hold the last handle to its arguments, whose upload has yet to be recorded.
        let count = count.into();
        let (launch, vertices) = count.launch(&draw.name, &self.recorder)?;
        target.prepare(&self.recorder)?;
        let [width, height] = target.size();
        self.before_pass(pipeline, vertices.saturating_add(u64::from(width) * u64::from(height)), false)?;

        let (raw, commands) = (device.raw(), self.recorder.commands());
        let area = vk::Rect2D::from(vk::Extent2D { width, height });
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        let attachment = [vk::RenderingAttachmentInfo::default()
            .image_view(target.image().view())
            .image_layout(vk::ImageLayout::GENERAL)];
        let rendering =
            vk::RenderingInfo::default().render_area(area).layer_count(1).color_attachments(&attachment);
        // SAFETY: the recorder is recording, the target is ready, the bindings are this pipeline's and were checked,
        // and the caller answers for what the shaders do.
        unsafe {
            pipeline.layout.record(
                &self.recorder,
                self.gpu.slot(),
                vk::PipelineBindPoint::GRAPHICS,
                &resolved,
            )?;
            self.recorder.barrier(Work::Any);
            raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline.raw);
            raw.cmd_begin_rendering(commands, &rendering);
            raw.cmd_set_viewport(commands, 0, &[viewport]);
            raw.cmd_set_scissor(commands, 0, &[area]);
            match launch {
                Launch::Direct([vertices, instances, _]) => raw.cmd_draw(commands, vertices, instances, 0, 0),
                Launch::Indirect(buffer, offset) => raw.cmd_draw_indirect(commands, buffer, offset, 1, 16),
            }
            raw.cmd_end_rendering(commands);
        }
        self.gpu.slot().stopwatch.lap(&self.recorder, &draw.name);
        Ok(())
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

    unsafe fn compute(&mut self, kernel: &mut Kernel, grid: &Grid, phase: Phase) -> Result<()> {
        let step = if phase == Phase::Step { self.step() } else { self.gpu.steps() };
        #[cfg(feature = "glsl")]
        kernel.take_edits(&self.gpu.steps, phase, Some(grid))?;
        let current = &mut *kernel.current.lock();
        let (device, pipeline) = (&current.pipeline.layout.device, &current.pipeline);
        device.require_same(self.gpu.device(), &kernel.name)?;
        let (launch, invocations) = grid.launch(&kernel.name, pipeline.group, device)?;
        let resolved = current.bindings.resolve(step).map_err(|error| named(&kernel.name, error))?;
        pipeline.layout.check(&resolved)?;
        let is_first = self.gpu.steps.phase != phase;
        self.enter(phase)?;
        let prepared = grid.finish_launch(launch, pipeline.group, &self.recorder).and_then(|launch| {
            self.before_pass(pipeline, invocations, true)?;
            let (slot, bind_point) = (self.gpu.slot(), vk::PipelineBindPoint::COMPUTE);
            // SAFETY: the bindings are this pipeline's and were checked, and the caller answers for the buffers.
            unsafe { pipeline.layout.record(&self.recorder, slot, bind_point, &resolved) }.map(|()| launch)
        });
        if prepared.is_err() && is_first {
            // A step in which nothing ran would still flip every ping-pong.
            self.gpu.steps.abandon(&mut self.recorder);
        }
        let launch = prepared?;

        let (raw, commands) = (device.raw(), self.recorder.commands());
        self.recorder.barrier(if matches!(launch, Launch::Direct(_)) {
            Work::Compute
        } else {
            Work::IndirectCompute
        });
        // SAFETY: the recorder is recording, the bindings are this pipeline's, they and the grid were checked, and
        // the caller answers for what the shader does.
        unsafe {
            raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
            match launch {
                Launch::Direct([x, y, z]) => raw.cmd_dispatch(commands, x, y, z),
                Launch::Indirect(buffer, offset) => raw.cmd_dispatch_indirect(commands, buffer, offset),
            }
        }
        self.gpu.slot().stopwatch.lap(&self.recorder, &kernel.name);
        #[cfg(feature = "glsl")]
        current.demand.note(grid);
        Ok(())
    }

    fn enter(&mut self, phase: Phase) -> Result<()> {
        if self.gpu.steps.phase != phase {
            self.gpu.close_step(&self.recorder)?;
            self.gpu.steps.enter(phase, &mut self.recorder);
        }
        Ok(())
    }

    fn before_pass(&mut self, pipeline: &Pipeline, invocations: u64, is_dispatch: bool) -> Result<()> {
        for &(ref joined, Pass { calls, may_read, .. }) in &pipeline.instruments {
            let pass = Pass::new(invocations).with_calls(calls).with_reads(may_read);
            joined.instrument.before_pass(&self.recorder, pass)?;
            // A shader that includes an instrument and never calls it does not feed it.
            self.gpu.steps.join(joined, is_dispatch && calls != Some(0));
        }
        self.gpu.memory.record_transfers(&self.recorder)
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

fn named(name: &str, error: Error) -> Error {
    match error {
        Error::Binding(cause) => Error::Binding(format!("{name}: {cause}")),
        other => other,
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
