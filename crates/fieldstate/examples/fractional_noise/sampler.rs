//! The GPU sampler. It keeps its kernel and buffers between calls.

use fieldstate::glam::{Vec2, uvec2};
use fieldstate::{Buffer, Gpu, Groups, Guard, Kernel, Result, Source};

use super::embedding::Embedding;

const SHADER: &str = include_str!("../../generated/examples/fractional_noise.comp");

pub(crate) struct Sampler {
    kernel: Kernel,
    guard: Guard,
    paths: Buffer<f32>,
    path_count: u32,
}

impl Sampler {
    pub(crate) fn new(gpu: &Gpu, embedding: &Embedding, path_count: u32) -> Result<Self> {
        let twiddles: Vec<Vec2> = embedding.twiddles.iter().copied().map(Vec2::from).collect();
        let paths = gpu.buffer("paths").zero_init(path_count as usize * embedding.length)?;
        let guard = Guard::new(gpu);
        let mut kernel =
            Kernel::glsl(Source::text("fractional_noise.comp", SHADER)).guard(&guard).build(gpu)?;
        kernel
            .bind("scales", &gpu.buffer("scales").write_once(&embedding.scales)?)?
            .bind("twiddles", &gpu.buffer("twiddles").write_once(&twiddles)?)?
            .bind("paths", &paths)?
            .bind("size", embedding.scales.len() as u32)?
            .bind("pathLength", embedding.length as u32)?
            .bind("pathCount", path_count)?;
        Ok(Self { kernel, guard, paths, path_count })
    }

    /// The paths one after another.
    pub(crate) fn sample(&mut self, gpu: &mut Gpu, seed: u64) -> Result<Vec<f32>> {
        self.kernel.bind("seed", uvec2(seed as u32, (seed >> 32) as u32))?;
        let mut frame = gpu.frame()?;
        frame.dispatch_guarded(&mut self.kernel, Groups(self.path_count.div_ceil(2)))?;
        frame.submit()?;
        self.guard.check(gpu)?;
        self.paths.read(gpu, ..)
    }
}
