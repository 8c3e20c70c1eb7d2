//! Three bodies take 120 steps in one buffer. The CPU sends 16 bytes a step, and reads back once without waiting.

mod bodies;

use std::time::Duration;

use bodies::Bodies;
use fieldstate::{Gpu, Result};

fn main() -> Result<()> {
    let mut gpu = Gpu::new()?;
    let mut bodies = Bodies::new(&gpu)?;
    for _ in 0..119 {
        let mut frame = gpu.frame()?;
        bodies.step(&mut frame)?;
        frame.submit()?;
    }
    let mut frame = gpu.frame()?;
    bodies.step(&mut frame)?;
    let read = bodies.read_async(&frame)?;
    frame.submit()?;

    let arrived = loop {
        match read.poll()? {
            Some(arrived) => break arrived,
            // A game would get on with its next frame.
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    };
    println!("after {} steps:", read.step() + 1);
    for (index, body) in arrived.iter().enumerate() {
        println!("body {index} is at {:.3}", body.position);
    }
    Ok(())
}
