//! Two clouds of bodies collide. The statistics steer the timestep on the device, so it shortens as they clump
//! and no step waits for the CPU: `cargo run --example n_body [FILE.png]`.

use std::f32::consts::TAU;

use fieldstate::glam::{Vec2, Vec4, vec2};
use fieldstate::{Blend, Buffer, Draw, Gpu, Guard, Kernel, Picture, PingPong, Result, Source, Stats, Target};
use fieldstate::{Threads, Topology, Vertices, rng};

pub(crate) const SOFTENING: f32 = 0.04;
pub(crate) const ACCURACY: f32 = 0.1;

macro_rules! shader {
    ($path:literal) => {
        Source::text($path, include_str!(concat!("../generated/", $path)))
    };
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("n-body.png".into());
    let mut gpu = Gpu::new()?;
    let mut clouds = Clouds::new(&gpu, 2048)?;
    for _ in 0..8 {
        clouds.run(&mut gpu, 40)?;
        let time = clouds.time.read(&mut gpu, ..)?;
        println!("step {:3}: time {:.3}, dt {:.5}", gpu.steps(), time[0], time[1]);
    }
    println!("{}", clouds.pulls.read(&mut gpu, 0)?);
    clouds.picture(&mut gpu)?.save_png(&path)?;
    println!("wrote {}", path.display());
    Ok(())
}

pub(crate) struct Clouds {
    /// Position in xy, velocity in zw.
    pub(crate) bodies: PingPong<Buffer<Vec4>>,
    /// The simulated time, and the last timestep.
    pub(crate) time: Buffer<f32>,
    pulls: Stats,
    guard: Guard,
    sim: Kernel,
    count: u32,
}

impl Clouds {
    pub(crate) fn new(gpu: &Gpu, count: u32) -> Result<Self> {
        let start: Vec<Vec4> = (0..count).map(body).collect();
        let bodies = PingPong::try_from_fn(|| gpu.buffer("bodies").hosted(&start))?;
        let time = gpu.buffer("time").zero_init(2)?;
        let pulls = Stats::builder().build(gpu)?;
        let guard = Guard::new(gpu);

        let mut sim = Kernel::glsl(shader!("examples/n_body.comp")).with(&pulls).guard(&guard).build(gpu)?;
        sim.bind_with("next", bodies.current())?.bind_with("previous", bodies.previous())?;
        sim.bind("time", &time)?.bind("softening", SOFTENING)?.bind("accuracy", ACCURACY)?;
        Ok(Self { bodies, time, pulls, guard, sim, count })
    }

    pub(crate) fn run(&mut self, gpu: &mut Gpu, steps: u32) -> Result<()> {
        let mut frame = gpu.frame()?;
        for _ in 0..steps {
            frame.dispatch_guarded(&mut self.sim, Threads(self.count))?;
            frame.end_step()?;
        }
        frame.submit()
    }

    pub(crate) fn picture(&self, gpu: &mut Gpu) -> Result<Picture> {
        let dots = Draw::glsl(shader!("examples/n_body.vert"), shader!("scenes/orbits/streaks.frag"));
        let mut dots =
            dots.topology(Topology::TriangleStrip).blend(Blend::Add).guard(&self.guard).build(gpu)?;
        dots.bind_with("bodies", self.bodies.current())?;
        let mut target = Target::new(gpu, [768, 768])?;
        let mut frame = gpu.frame()?;
        frame.clear(&mut target, [0.012, 0.012, 0.03, 1.0])?;
        frame.draw_guarded(&mut dots, &mut target, Vertices(4).instances(self.count))?;
        frame.submit()?;
        self.guard.check(gpu)?;
        target.read(gpu)
    }
}

/// Even bodies are in one spinning disc, and odd ones in the other.
fn body(index: u32) -> Vec4 {
    let [area, turn, ..] = rng::uniform(1, index.into(), 0);
    let side = if index.is_multiple_of(2) { 1.0 } else { -1.0 };
    let offset = 0.3 * area.sqrt() * Vec2::from_angle(TAU * turn);
    let position = side * vec2(0.7, 0.0) + offset;
    let velocity = side * vec2(-0.1, 0.25) + 4.0 * offset.perp();
    Vec4::from((position, velocity))
}
