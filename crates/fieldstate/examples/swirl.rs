//! A galaxy of 100,000 quads, with a probe on how far each moves in a step. The probe shows its cards from its own
//! thread while the frames go on: `cargo run --example swirl [FILE.png]`.

use fieldstate::core::card::Colour;
use fieldstate::glam::Vec4;
use fieldstate::{
    Blend, Draw, Gpu, Guard, Kernel, Picture, Probe, Result, Source, Target, Threads, Vertices,
};

const COUNT: u32 = 100_000;
const DT: f32 = 1.0 / 60.0;

macro_rules! shader {
    ($name:literal) => {
        Source::text($name, include_str!(concat!("../generated/scenes/swirl/", $name)))
    };
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("swirl.png".into());
    let mut gpu = Gpu::new()?;
    let probe = Probe::builder().samples(4096).build(&gpu)?;
    let colour = Colour::for_stream(&std::io::stdout());
    probe.set_max_display_hz(1.0)?;
    probe.display(move |card| println!("{}", card.to_text(colour)))?;
    swirl(&mut gpu, &probe, 300)?.save_png(&path)?;
    println!("wrote {}", path.display());
    Ok(())
}

pub(crate) fn swirl(gpu: &mut Gpu, probe: &Probe, steps: u32) -> Result<Picture> {
    let seeds = gpu.buffer("seeds").zero_init::<Vec4>(COUNT as usize)?;
    let stars = gpu.buffer("stars").zero_init::<Vec4>(COUNT as usize)?;
    let mut target = Target::new(gpu, [1280, 900])?;
    let guard = Guard::new(gpu);

    let mut setup = Kernel::glsl(shader!("setup.comp")).guard(&guard).build(gpu)?;
    setup.bind("seeds", &seeds)?.bind("count", COUNT)?;
    let mut sim = Kernel::glsl(shader!("sim.comp")).with(probe).guard(&guard).build(gpu)?;
    sim.bind("seeds", &seeds)?.bind("stars", &stars)?.bind("count", COUNT)?;
    sim.bind("dt", DT)?.bind_with("time", |step| step as f32 * DT)?;
    sim.bind("twist", 7.5_f32)?.bind("squash", 0.2_f32)?;
    let mut quads = Draw::glsl(shader!("quads.vert"), shader!("quads.frag"))
        .blend(Blend::Add)
        .guard(&guard)
        .build(gpu)?;
    quads.bind("stars", &stars)?.bind("aspect", 1280.0_f32 / 900.0)?;

    let mut frame = gpu.frame()?;
    frame.setup_guarded(&mut setup, Threads(COUNT))?;
    frame.submit()?;
    for _ in 0..steps {
        let mut frame = gpu.frame()?;
        frame.dispatch_guarded(&mut sim, Threads(COUNT))?;
        frame.submit()?;
    }
    let mut frame = gpu.frame()?;
    frame.clear(&mut target, [0.012, 0.014, 0.035, 1.0])?;
    frame.draw_guarded(&mut quads, &mut target, Vertices(6 * COUNT))?;
    frame.submit()?;
    guard.check(gpu)?;
    target.read(gpu)
}
