//! 40,000 particles on springs, pushed about by a force in a StackSL slot. It shows the probe's card and writes a
//! picture: `cargo run --example gpu_state [FILE.png]`.

mod particles;

use fieldstate::core::card::Colour;
use fieldstate::{Gpu, Result};
use particles::Particles;

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("gpu-state.png".into());
    let mut gpu = Gpu::new()?;
    let mut particles = Particles::new(&mut gpu)?;
    for _ in 0..60 {
        let mut frame = gpu.frame()?;
        for _ in 0..10 {
            particles.step(&mut frame)?;
        }
        frame.submit()?;
    }
    let card = particles.speed.read(&mut gpu)?.card();
    println!("{}", card.to_text(Colour::for_stream(&std::io::stdout())));
    particles.picture(&mut gpu)?.save_png(&path)?;
    println!("wrote {}", path.display());
    Ok(())
}
