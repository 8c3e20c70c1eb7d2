//! The gpu-state scene, with Rust in the place of its `scene.toml`.

use fieldstate::glam::{Vec4, vec4};
use fieldstate::{
    Blend, Buffer, Draw, Frame, Gpu, Guard, Kernel, Picture, PingPong, Probe, Result, Source, Target,
};
use fieldstate::{Threads, Vertices};

const COUNT: u32 = 40_000;
const DT: f32 = 1.0 / 60.0;
const GAIN: f32 = 1.0;

macro_rules! shader {
    ($name:literal) => {
        Source::text($name, include_str!(concat!("../../generated/scenes/gpu-state/", $name)))
    };
}

pub(crate) struct Particles {
    pub(crate) speed: Probe,
    /// Two elements a particle: position and age, then velocity.
    state: PingPong<Buffer<Vec4>>,
    heat: Buffer<f32>,
    guard: Guard,
    sim: Kernel,
}

impl Particles {
    pub(crate) fn new(gpu: &mut Gpu) -> Result<Self> {
        let state = PingPong::try_from_fn(|| gpu.buffer("state").zero_init::<Vec4>(2 * COUNT as usize))?;
        let anchors = gpu.buffer("anchors").zero_init::<Vec4>(COUNT as usize)?;
        let heat = gpu.buffer("heat").zero_init::<f32>(COUNT as usize)?;
        let speed = Probe::builder().samples(4096).build(gpu)?;
        let guard = Guard::new(gpu);

        let mut setup = Kernel::glsl(shader!("setup.comp")).guard(&guard).build(gpu)?;
        setup.bind_with("state", state.previous())?.bind("anchors", &anchors)?.bind("count", COUNT)?;
        let mut frame = gpu.frame()?;
        frame.setup_guarded(&mut setup, Threads(COUNT))?;
        frame.submit()?;

        let force = include_str!("../../generated/scenes/gpu-state/force.stack");
        let mut sim =
            Kernel::glsl(shader!("sim.comp")).with(&speed).slot("force", force).guard(&guard).build(gpu)?;
        sim.bind_with("state", state.current())?.bind_with("prevState", state.previous())?;
        sim.bind("anchors", &anchors)?.bind("heat", &heat)?.bind("count", COUNT)?.bind("dt", DT)?;
        sim.bind_with("knobs", |step| vec4(step as f32 * DT, GAIN, 0.0, 0.0))?;
        Ok(Self { speed, state, heat, guard, sim })
    }

    pub(crate) fn step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        frame.dispatch_guarded(&mut self.sim, Threads(COUNT))?;
        frame.end_step()
    }

    /// Small quads, blue when slow and amber when fast, then wide ones that make crowds glow.
    pub(crate) fn picture(&self, gpu: &mut Gpu) -> Result<Picture> {
        let layer = |blend, radius: f32, strength: f32| -> Result<Draw> {
            let mut quads = Draw::glsl(shader!("quads.vert"), shader!("quads.frag"))
                .blend(blend)
                .guard(&self.guard)
                .build(gpu)?;
            quads.bind_with("state", self.state.current())?.bind("heat", &self.heat)?;
            quads.bind("aspect", 1.0_f32)?.bind("radius", radius)?.bind("strength", strength)?;
            Ok(quads)
        };
        let layers = [layer(Blend::Add, 0.0065, 0.125)?, layer(Blend::Amplify, 0.026, 0.135)?];
        let mut target = Target::new(gpu, [1024, 1024])?;
        let mut frame = gpu.frame()?;
        frame.clear(&mut target, [0.02, 0.025, 0.05, 1.0])?;
        for mut quads in layers {
            frame.draw_guarded(&mut quads, &mut target, Vertices(6 * COUNT))?;
        }
        frame.submit()?;
        self.guard.check(gpu)?;
        target.read(gpu)
    }
}
