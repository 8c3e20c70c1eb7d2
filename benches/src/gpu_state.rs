//! The gpu-state scene's simulation, from its own shaders.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use field_frame::{Frame, Gpu, Kernel, Threads};
use field_glsl::Source;
use field_guard::Guard;
use field_memory::Buffer;
use field_pingpong::PingPong;
use field_probe::Probe;
use glam::{Vec4, vec4};
use stacksl::{Externals, Program};

use crate::particles::DT;
use crate::spring::SAMPLES;

/// The scene's number of particles.
pub const PARTICLES: u32 = 40_000;

pub(crate) const SIM: &str = shader_text!("scenes/gpu-state/sim.comp");
pub(crate) const VFIELD: &str = shader_text!("scenes/gpu-state/force.stack");

/// How the force is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Force {
    /// As the scene has it.
    StackSl,
    /// The same, under the default guard.
    Guarded,
    /// In GLSL, with every constant a literal.
    ByHand,
}

/// The simulation, ready for its first step.
pub struct GpuState {
    pub(crate) sim: Kernel,
    pub(crate) probe: Probe,
    pub(crate) state: PingPong<Buffer<Vec4>>,
    pub(crate) heat: Buffer<f32>,
    count: u32,
}

impl GpuState {
    /// Makes it, and submits its setup pass. `done` hears the name of each stage as it ends.
    pub fn new(gpu: &mut Gpu, count: u32, force: Force, mut done: impl FnMut(&'static str)) -> Result<Self> {
        let len = count as usize;
        let state = PingPong::try_from_fn(|| gpu.buffer("state").hosted(&vec![Vec4::ZERO; 2 * len]))?;
        let anchors = gpu.buffer("anchors").zero_init::<Vec4>(len)?;
        let heat = gpu.buffer("heat").zero_init::<f32>(len)?;
        done("buffers");
        let probe = Probe::builder().samples(SAMPLES).build(gpu)?;
        probe.latest();
        done("probe");
        let mut setup = Kernel::glsl(shader!("scenes/gpu-state/setup.comp")).build(gpu)?;
        setup.bind_with("state", state.previous())?.bind("anchors", &anchors)?.bind("count", count)?;
        let mut frame = gpu.frame()?;
        // SAFETY: the shader returns past the count, which the buffers hold.
        unsafe { frame.setup(&mut setup, Threads(count)) }?;
        frame.submit()?;
        done("setup kernel, with the first compile");

        let by_hand = || SIM.replace("{{ stack.auto.force }}", shader_text!("benches/vfield_by_hand.glsl"));
        let builder = match force {
            Force::StackSl => Kernel::glsl(Source::text("sim.comp", SIM)).slot("force", VFIELD),
            Force::Guarded => {
                Kernel::glsl(Source::text("sim.comp", SIM)).slot("force", VFIELD).guard(&Guard::new(gpu))
            }
            Force::ByHand => Kernel::glsl(Source::text("sim.comp", by_hand())),
        };
        let mut sim = builder.with(&probe).build(gpu)?;
        sim.bind_with("state", state.current())?.bind_with("prevState", state.previous())?;
        sim.bind("anchors", &anchors)?.bind("heat", &heat)?.bind("count", count)?.bind("dt", DT)?;
        sim.bind_with("knobs", |step| vec4(step as f32 * DT, 1.0, 0.0, 0.0))?;
        done("step kernel");
        Ok(Self { sim, probe, state, heat, count })
    }

    pub(crate) fn record(&mut self, frame: &mut Frame<'_>, steps: u32) -> Result<()> {
        for _ in 0..steps {
            // SAFETY: the shader returns past the count, which the buffers hold, and StackSL touches no memory.
            unsafe { frame.dispatch(&mut self.sim, Threads(self.count)) }?;
            frame.end_step()?;
        }
        Ok(())
    }

    /// Submits a frame of steps, without waiting.
    pub(crate) fn submit(&mut self, gpu: &mut Gpu, steps: u32) -> Result<()> {
        let mut frame = gpu.frame()?;
        self.record(&mut frame, steps)?;
        Ok(frame.submit()?)
    }

    /// The wall time from setting the force until a step that runs it has finished. Steps go on meanwhile.
    pub fn edit_to_live(&mut self, gpu: &mut Gpu, text: &str) -> Result<Duration> {
        let (slot, start) = (self.sim.slot("force")?, Instant::now());
        slot.set(text);
        loop {
            let is_ready = !slot.is_pending();
            self.submit(gpu, 1)?;
            gpu.wait()?;
            if is_ready {
                let time = start.elapsed();
                ensure!(slot.running().1 == text, "the edit was refused: {}", slot.report());
                return Ok(time);
            }
        }
    }

    /// The greatest speed in the last step, once the probe is seen to have counted every particle in it.
    pub(crate) fn top_speed(&self, gpu: &mut Gpu) -> Result<f64> {
        let snapshot = self.probe.read(gpu)?;
        let (found, wanted) =
            ((snapshot.step() + 1, snapshot.finite_count()), (gpu.steps(), self.count.into()));
        ensure!(found == wanted, "(steps, finite) is {found:?}, not {wanted:?}");
        snapshot.exact_max().first().copied().context("the probe has no maximum")
    }
}

/// The scene's force times `gain`. Each `shape` below 4,096 gives other code of the same length, so no cache helps.
pub fn edited_force(shape: u32, gain: f32) -> String {
    let turns: Vec<_> = (0..12).map(|bit| if shape >> bit & 1 == 0 { "sin" } else { "cos" }).collect();
    format!("{VFIELD}\ndup {} 0.01 * + {gain:?} *", turns.join(" "))
}

/// Checks the scene's force and lowers it to GLSL, as an edit does.
pub fn lower_vfield() -> Result<()> {
    let program = Program::compile(black_box(VFIELD), &Externals::none())?;
    black_box(program.to_glsl_with_knobs("force", 64, |index| format!("knobs.v[{index}]"))?);
    Ok(())
}
