//! Records one pass, with all that its instruments and its guard need around it.

use ash::vk;
use field_core::{Error, Pass, Recorder, Result, Work};
use field_inspect::InspectedPass;
use field_push::{BindingKind, Given, Resolved};

use crate::grid::Launch;
use crate::pipeline::Pipeline;
use crate::program::Current;
use crate::steps::Phase;
use crate::{Draw, DrawCount, Frame, Grid, Kernel, Target, descriptors};

/// Who answers for what a pass's shaders touch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Surety {
    Caller,
    Guard,
}

impl Frame<'_> {
    /// # Safety
    /// As for [`draw`](Self::draw), if the caller is the surety.
    pub(super) unsafe fn render(
        &mut self,
        draw: &mut Draw,
        target: &mut Target,
        count: DrawCount,
        surety: Surety,
    ) -> Result<()> {
        self.recorder.check()?;
        #[cfg(feature = "glsl")]
        draw.take_edits(&self.gpu.steps, self.gpu.steps.phase, None)?;
        let Current { pipeline, bindings, .. } = &mut *draw.current.lock();
        let device = &pipeline.layout.device;
        device.require_same(self.gpu.device(), &draw.name)?;
        draw.runs.set_iteration(self.iteration());
        let resolved = bindings.resolve(self.gpu.steps.newest()).map_err(|error| named(&draw.name, error))?;
        descriptors::check(device, &resolved)?;
        check_target(&draw.name, pipeline, target, &resolved)?;
        if surety == Surety::Guard {
            pipeline.guarding.vouch_for(&draw.name, &resolved, count.is_indirect(), &self.gpu.memory)?;
        }
        // `count` must outlive the transfers below: it may hold the last handle to arguments that await their upload.
        let (launch, vertices) = count.launch(&draw.name, &self.recorder)?;

        let [width, height] = target.size();
        let invocations = vertices.saturating_add(u64::from(width) * u64::from(height));
        self.before_pass(pipeline, invocations, target.is_state)?;
        if let Some(inspected) = &pipeline.inspected {
            let [each, instances] = match launch {
                Launch::Direct([each, instances, _]) => [each, instances],
                Launch::Indirect(..) => [vertices.try_into().unwrap_or(u32::MAX), 1],
            };
            let pass = InspectedPass::draw(each, instances, [width, height]);
            inspected.before_pass(&self.recorder, pass.turn(self.gpu.steps.closed))?;
        }
        descriptors::prepare_mips(self.gpu, &self.recorder, &resolved)?;
        target.image().mark_written();
        let pass = || count.guarded_pass(resolved.push_bytes()).drawing_into(target.image().shared_name());
        let push = pipeline.guarding.before_pass(&self.recorder, &resolved, pass)?;

        let (raw, commands) = (self.recorder.device().raw(), self.recorder.commands());
        let area = vk::Rect2D::from(vk::Extent2D { width, height });
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        let attachment = [vk::RenderingAttachmentInfo::default()
            .image_view(target.image().first_level())
            .image_layout(vk::ImageLayout::GENERAL)];
        // SAFETY: the bindings are this pipeline's and were checked, and the surety answers for the buffers.
        unsafe {
            pipeline.layout.record(&self.recorder, self.gpu, vk::PipelineBindPoint::GRAPHICS, &resolved, push)
        }?;
        let depth = pipeline.tests_depth.then(|| target.depth_attachment(&self.recorder)).transpose()?;
        let rendering =
            vk::RenderingInfo::default().render_area(area).layer_count(1).color_attachments(&attachment);
        let rendering = depth.iter().fold(rendering, vk::RenderingInfo::depth_attachment);
        // SAFETY: the recorder is recording, the target is ready, the pipeline's layout has been filled, and the surety
        // answers for what the shaders do.
        unsafe {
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
        draw.runs.count_one();
        self.pace(pipeline, invocations);
        pipeline.guarding.after_pass(&self.recorder)
    }

    /// # Safety
    /// As for [`dispatch`](Self::dispatch), if the caller is the surety.
    pub(super) unsafe fn compute(
        &mut self,
        kernel: &mut Kernel,
        grid: &Grid,
        phase: Phase,
        surety: Surety,
    ) -> Result<()> {
        self.recorder.check()?;
        let step = if phase == Phase::Step { self.step() } else { self.gpu.steps() };
        #[cfg(feature = "glsl")]
        kernel.take_edits(&self.gpu.steps, phase, Some(grid))?;
        let current = &mut *kernel.current.lock();
        let pipeline = &mut current.pipeline;
        let device = &pipeline.layout.device;
        device.require_same(self.gpu.device(), &kernel.name)?;
        let (launch, invocations) = grid.launch(&kernel.name, pipeline.group, device)?;
        kernel.runs.set_iteration(self.iteration());
        let resolved = current.bindings.resolve(step).map_err(|error| named(&kernel.name, error))?;
        descriptors::check(device, &resolved)?;
        if surety == Surety::Guard {
            pipeline.guarding.vouch_for(&kernel.name, &resolved, grid.is_indirect(), &self.gpu.memory)?;
        }
        let is_first = self.gpu.steps.phase != phase;
        self.enter(phase)?;
        let prepared = grid.finish_launch(launch, pipeline.group, &self.recorder).and_then(|launch| {
            self.before_pass(pipeline, invocations, true)?;
            if let Some(inspected) = &pipeline.inspected {
                let pass = grid.inspected_pass(pipeline.group).setup(phase == Phase::Setup);
                inspected.before_pass(&self.recorder, pass.turn(self.gpu.steps.closed))?;
            }
            descriptors::prepare_mips(self.gpu, &self.recorder, &resolved)?;
            let group = pipeline.group;
            let pass = || grid.guarded_pass(resolved.push_bytes(), invocations, group);
            let push = pipeline.guarding.before_pass(&self.recorder, &resolved, pass)?;
            let bind_point = vk::PipelineBindPoint::COMPUTE;
            // SAFETY: the bindings are this pipeline's and were checked, and the surety answers for the buffers.
            unsafe { pipeline.layout.record(&self.recorder, self.gpu, bind_point, &resolved, push) }
                .map(|()| launch)
        });
        if prepared.is_err() && is_first {
            // A step in which nothing ran would still flip every ping-pong.
            self.gpu.steps.abandon(&mut self.recorder);
        }
        let launch = prepared?;

        let (raw, commands) = (pipeline.layout.device.raw(), self.recorder.commands());
        let is_bound = self.recorder.keeps_pipeline(pipeline.raw);
        self.recorder.barrier(match launch {
            _ if descriptors::has_uniform_buffer(&resolved) => Work::UniformCompute,
            Launch::Direct(_) => Work::Compute,
            Launch::Indirect(..) => Work::IndirectCompute,
        });
        // SAFETY: the recorder is recording, the bindings are this pipeline's, they and the grid were checked, and
        // the surety answers for what the shader does.
        unsafe {
            if !is_bound {
                raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
            }
            match launch {
                Launch::Direct([x, y, z]) => raw.cmd_dispatch(commands, x, y, z),
                Launch::Indirect(buffer, offset) => raw.cmd_dispatch_indirect(commands, buffer, offset),
            }
        }
        self.recorder.note_pipeline(pipeline.raw);
        self.gpu.slot().stopwatch.lap(&self.recorder, &kernel.name);
        kernel.runs.count_one();
        self.pace(pipeline, invocations);
        #[cfg(feature = "glsl")]
        current.demand.note(grid);
        pipeline.guarding.after_pass(&self.recorder)
    }

    pub(super) fn recorded_pass<T>(
        &mut self,
        name: &str,
        phase: Phase,
        record: impl FnOnce(&Recorder) -> Result<T>,
    ) -> Result<T> {
        let is_first = self.gpu.steps.phase != phase;
        self.enter(phase)?;
        let recorded = record(&self.recorder);
        self.recorder.forget_pipeline();
        if recorded.is_err() && is_first {
            self.gpu.steps.abandon(&mut self.recorder);
        }
        let (recorded, (name, mut cost)) = (recorded?, self.gpu.named_costs.of(name));
        self.gpu.slot().stopwatch.lap(&self.recorder, &name);
        if self.iteration.is_some() {
            self.gpu.slot().stopwatch.repeated.add_run(&mut cost, 0);
        }
        Ok(recorded)
    }

    pub(super) fn enter(&mut self, phase: Phase) -> Result<()> {
        self.recorder.check()?;
        if self.gpu.steps.phase != phase {
            self.gpu.close_step(&self.recorder)?;
            self.gpu.steps.enter(phase, &mut self.recorder);
        }
        Ok(())
    }

    fn pace(&mut self, pipeline: &mut Pipeline, invocations: u64) {
        if self.iteration.is_some() {
            self.gpu.slot().stopwatch.repeated.add_run(&mut pipeline.cost, invocations);
        }
    }

    fn before_pass(&mut self, pipeline: &Pipeline, invocations: u64, simulates: bool) -> Result<()> {
        for &(ref joined, Pass { calls, may_read, .. }) in &pipeline.instruments {
            let pass = Pass::new(invocations).with_calls(calls).with_reads(may_read);
            joined.instrument.before_pass(&self.recorder, pass)?;
            // A shader that includes an instrument and never calls it does not feed it.
            self.gpu.steps.join(joined, simulates && calls != Some(0));
        }
        if let Some(program) = pipeline.guarding.program() {
            self.gpu.guards.add(program.guard(), self.recorder.tick());
        }
        self.gpu.memory.record_transfers(&self.recorder)
    }
}

fn check_target(name: &str, pipeline: &Pipeline, target: &Target, resolved: &Resolved<'_>) -> Result<()> {
    let (image, built_for) = (target.image(), pipeline.target_format);
    image.device().require_same(&pipeline.layout.device, "the target")?;
    let is_target =
        |given| matches!(given, Given::Image(bound) if bound.view(BindingKind::Texture) == image.view());
    let (image, format) = (image.name(), image.format());
    if let Some((slot, _)) = resolved.descriptors().find(|&(_, given)| is_target(given)) {
        return Err(Error::Binding(format!(
            "{name} draws into image `{image}`, so that cannot be bound to `{}` too",
            slot.name()
        )));
    } else if format != built_for {
        return Err(Error::Invalid(format!(
            "{name} draws into {built_for}, but image `{image}` is {format}; give its builder `into_images`"
        )));
    }
    Ok(())
}

fn named(name: &str, error: Error) -> Error {
    match error {
        Error::Binding(cause) => Error::Binding(format!("{name}: {cause}")),
        other => other,
    }
}
