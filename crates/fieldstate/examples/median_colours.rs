//! Orbiting bodies, blue when slower than the smoothed median and amber when faster. The median goes from the
//! statistics to the vertex shader without leaving the device: `cargo run --example median_colours [FILE.png]`.

use fieldstate::glam::Vec4;
use fieldstate::{Blend, Draw, Gpu, Guard, Kernel, Result, Source, Stats, Target, Threads, Vertices};

const COUNT: u32 = 60_000;
const DT: f32 = 0.004;

macro_rules! shader {
    ($path:literal) => {
        Source::text($path, include_str!(concat!("../generated/", $path)))
    };
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("median-colours.png".into());
    let mut gpu = Gpu::new()?;
    let mut target = Target::new(&gpu, [1024, 1024])?;
    orbit(&mut gpu, &mut target, 400)?;
    println!("{} bytes came back from the device in {} steps", gpu.memory().usage().bytes_read, gpu.steps());
    target.read(&mut gpu)?.save_png(&path)?;
    println!("wrote {}", path.display());
    Ok(())
}

pub(crate) fn orbit(gpu: &mut Gpu, target: &mut Target, steps: u32) -> Result<()> {
    let bodies = gpu.buffer("bodies").zero_init::<Vec4>(COUNT as usize)?;
    // sim.comp records the speed in channel 0, and the distance from the star in channel 1.
    let stats = Stats::builder().channels(2).build(gpu)?;
    stats.set_readback(false)?;
    let guard = Guard::new(gpu);

    let mut setup = Kernel::glsl(shader!("scenes/orbits/setup.comp")).guard(&guard).build(gpu)?;
    setup.bind("bodies", &bodies)?.bind("count", COUNT)?;
    let gravity = include_str!("../generated/scenes/orbits/gravity.stack");
    let mut sim = Kernel::glsl(shader!("scenes/orbits/sim.comp"))
        .with(&stats)
        .slot("gravity", gravity)
        .guard(&guard)
        .build(gpu)?;
    sim.bind("bodies", &bodies)?.bind("count", COUNT)?.bind("planet", 0.01_f32)?;
    sim.bind("dt", DT)?.bind_with("time", |step| step as f32 * DT)?;
    let dots = Draw::glsl(shader!("examples/median_colours.vert"), shader!("scenes/orbits/streaks.frag"));
    let mut dots = dots.with(&stats.reader()).blend(Blend::Add).guard(&guard).build(gpu)?;
    dots.bind("bodies", &bodies)?;

    let mut frame = gpu.frame()?;
    frame.setup_guarded(&mut setup, Threads(COUNT))?;
    frame.submit()?;
    for step in 1..=steps {
        let mut frame = gpu.frame()?;
        frame.dispatch_guarded(&mut sim, Threads(COUNT))?;
        if step % 100 == 0 || step == steps {
            frame.clear(target, [0.012, 0.012, 0.03, 1.0])?;
            frame.draw_guarded(&mut dots, target, Vertices(6 * COUNT))?;
        }
        frame.submit()?;
    }
    guard.check(gpu)
}
