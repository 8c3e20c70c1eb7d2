use bytemuck::{Pod, Zeroable};
use fieldstate::glam::{Vec2, vec2};
use fieldstate::{Buffer, Frame, Gpu, Guard, Kernel, Readback, Result, Source, Threads};

const SHADER: &str = include_str!("../../generated/examples/resident_bodies.comp");
const CAPACITY: usize = 1024;
const COUNT: usize = 3;
const ALIVE: u32 = 1;

/// The shader's `Body`: 32 bytes.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Body {
    pub(crate) position: Vec2,
    velocity: Vec2,
    radius: f32,
    health: f32,
    flags: u32,
    padding: u32,
}

pub(crate) struct Bodies {
    buffer: Buffer<Body>,
    pub(crate) kernel: Kernel,
}

impl Bodies {
    /// Everything that allocates or uploads happens here.
    pub(crate) fn new(gpu: &Gpu) -> Result<Self> {
        let body = |position, velocity| Body {
            position,
            velocity,
            radius: 2.0,
            health: 10.0,
            flags: ALIVE,
            padding: 0,
        };
        let mut initial = vec![Body::zeroed(); CAPACITY];
        initial[..COUNT].copy_from_slice(&[
            body(vec2(0.0, 0.0), vec2(30.0, 0.0)),
            body(vec2(10.0, 0.0), vec2(-5.0, 8.0)),
            body(vec2(20.0, 10.0), vec2(0.0, -12.0)),
        ]);
        let buffer = gpu.buffer("bodies").hosted(&initial)?;

        let mut kernel =
            Kernel::glsl(Source::text("resident_bodies.comp", SHADER)).guard(&Guard::new(gpu)).build(gpu)?;
        kernel.bind("bodies", &buffer)?.bind("count", COUNT as u32)?.bind("dt", 1.0_f32 / 60.0)?;
        kernel.bind_with("stepIndex", |step| step as u32)?.bind("padding", 0_u32)?;
        Ok(Self { buffer, kernel })
    }

    pub(crate) fn step(&mut self, frame: &mut Frame) -> Result<()> {
        frame.dispatch_guarded(&mut self.kernel, Threads(COUNT))?;
        frame.end_step()
    }

    pub(crate) fn read_async(&self, frame: &Frame) -> Result<Readback<Body>> {
        self.buffer.read_async(frame.recorder(), ..COUNT)
    }
}
