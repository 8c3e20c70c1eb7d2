//! How soon an edit to the gpu-state scene runs.

use std::time::Duration;

use anyhow::{Result, ensure};
use field_core::{Error, Instrument};
use field_frame::Gpu;
use field_glsl::{Compiler, Source, Stage};
use field_slot::Shader;

use super::{Options, edit_frames, open};
use crate::gpu_state::{Force, GpuState, PARTICLES, SIM, edited_force};
use crate::measure::{median, median_micros, micros, quantile, wall_time, warm_up};
use crate::plain_ash::PlainPipeline;
use crate::report::{Figure, attempt};

const LATENCY: &str = "From an edit until a step that runs it has finished";

const AIM_MILLIS: f64 = 30.0;

/// The row that a peer's edit is compared with.
pub const MEDIAN_EDIT_ROW: &str = "structural edit, median";

struct Session {
    scene: GpuState,
    gpu: Gpu,
    shapes_used: u32,
}

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    let count = options.particles(&gpu, &[PARTICLES], &[256])[0];
    let mut scene = GpuState::new(&mut gpu, count, Force::StackSl, |_| {})?;
    warm_up(|| scene.submit(&mut gpu, 1))?;
    let mut session = Session { scene, gpu, shapes_used: 0 };
    attempt("structural edits", || session.structural_edits(options.rounds));
    attempt("frames", || session.frames(options.rounds));
    attempt("number edits", || session.number_edits());
    Ok(())
}

impl Session {
    fn new_force(&mut self, gain: f32) -> String {
        self.shapes_used += 1;
        edited_force(self.shapes_used, gain)
    }

    fn structural_edits(&mut self, rounds: u32) -> Result<()> {
        let millis = |time| micros(time) / 1e3;
        let (mut totals, mut stages, mut driver) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..rounds {
            let text = self.new_force(1.0);
            totals.push(millis(self.scene.edit_to_live(&mut self.gpu, &text)?));
            let timing = self.scene.sim.slot("force")?.report().timing();
            ensure!(!timing.compiling.is_zero(), "a structural edit was not compiled");
            stages.push([timing.lowering, timing.compiling, timing.pipeline].map(millis));
            driver.push(millis(self.driver_time()?));
        }
        self.scene.top_speed(&mut self.gpu)?;
        let limit = [AIM_MILLIS, 1.2 * median(&driver) + 10.0];
        Figure::new(LATENCY, "the driver's own pipeline creation, median", median(&driver), "ms").send();
        Figure::new(LATENCY, "the driver's own pipeline creation, worst", quantile(&driver, 1.0), "ms")
            .send();
        for (row, time) in [
            ("structural edit, first", totals[0]),
            (MEDIAN_EDIT_ROW, median(&totals)),
            ("structural edit, worst", quantile(&totals, 1.0)),
        ] {
            Figure::new(LATENCY, row, time, "ms").at_most(&limit).send();
        }
        for (index, stage) in ["lowering", "compiling and preparing", "the driver"].into_iter().enumerate() {
            let times: Vec<_> = stages.iter().map(|times| times[index]).collect();
            Figure::new(LATENCY, format!("of the median: {stage}"), median(&times), "ms").send();
            Figure::new(LATENCY, format!("of the first: {stage}"), times[0], "ms").send();
        }
        Ok(())
    }

    /// What plain ash needs for a pipeline of the same length that the driver has not seen.
    fn driver_time(&mut self) -> Result<Duration> {
        let (text, probe, device) = (self.new_force(1.0), &self.scene.probe, self.gpu.device().clone());
        let address = probe.constants(1000);
        let compiler = Compiler::new().property(probe.name(), probe.glsl(1000));
        let shader = Shader::compute(Source::text("sim.comp", SIM)).compiler(compiler).slot("force", &*text);
        let (_, (time, _)) = shader.start(self.gpu.memory(), move |modules| {
            let constants = [modules.constants(), &address].concat();
            // SAFETY: the words come from glslang, and the shader takes only push constants.
            let create = || unsafe { PlainPipeline::new(&device, modules.words(Stage::Compute), &constants) };
            wall_time(create).map_err(|error| Error::shader(error.to_string()))
        })?;
        Ok(time)
    }

    fn frames(&mut self, rounds: u32) -> Result<()> {
        let Self { scene, gpu, shapes_used } = self;
        edit_frames::run(scene, gpu, rounds, || {
            *shapes_used += 1;
            edited_force(*shapes_used, 1.0)
        })
    }

    /// This goes last, as its proofs that an edit runs fling the particles away.
    fn number_edits(&mut self) -> Result<()> {
        let text = self.new_force(1e4);
        let Self { scene, gpu, shapes_used } = self;
        let calm = scene.top_speed(gpu)?;
        scene.edit_to_live(gpu, &text)?;
        let fast = scene.top_speed(gpu)?;
        ensure!(
            fast > 10.0 * calm,
            "a structural edit did not run: the top speed went from {calm} to {fast}"
        );

        let before = gpu.steps();
        scene.edit_to_live(gpu, &edited_force(*shapes_used, 1e8))?;
        let (steps, faster) = (gpu.steps() - before, scene.top_speed(gpu)?);
        ensure!(
            faster > 10.0 * fast,
            "a number edit did not run: the top speed went from {fast} to {faster}"
        );

        let mut gain = 1.0;
        let time = median_micros(|| {
            gain += 0.125;
            scene.edit_to_live(gpu, &edited_force(*shapes_used, gain))
        })?;
        Figure::new(LATENCY, "number edit", time / 1e3, "ms").send();
        Figure::new(LATENCY, "number edit: steps until it has run", steps as f64, "steps")
            .at_most(&[1.0])
            .send();
        Ok(())
    }
}
