//! A scene's `repeat` against the same dispatches and barriers in plain ash.

use std::fs;

use anyhow::{Result, ensure};
use ash::vk;
use bytemuck::{Pod, Zeroable};
use field_frame::Gpu;
use field_glsl::{Compiler, Stage};
use field_guard::Guard;
use field_memory::Buffer;
use field_pingpong::PingPong;
use field_scene::Loader;

use super::{Options, open};
use crate::measure::{is_cpu, median, micros, wall_time, warm_up};
use crate::particles::WORKGROUP;
use crate::plain_ash::PlainPipeline;
use crate::report::{Figure, attempt};

const TABLE: &str = "An iteration of a small pass: wall time, against a plain ash loop";
/// Even, so that each step ends on the half that it began with.
const ITERATIONS: u32 = 1000;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Push {
    next: u64,
    last: u64,
    count: u32,
    iteration: u32,
}

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for cells in options.particles(&gpu, &[4096, 65_536], &[256]) {
        attempt(format!("iterations over {cells} cells"), || compare(&mut gpu, cells, options));
    }
    Ok(())
}

fn compare(gpu: &mut Gpu, cells: u32, options: &Options) -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("relax.comp"), shader_text!("benches/relax.comp"))?;
    let scene = format!(
        "buffers.cells = {{ type = 'float', count = {cells}, ping-pong = true }}
        [[passes]]
        shader = 'relax.comp'
        threads = {cells}
        repeat = {ITERATIONS}
        swap = ['cells']
        bind = {{ next = 'cells', last = 'cells.previous', count = {cells}, iteration = 'iteration' }}"
    );
    fs::write(folder.path().join("scene.toml"), scene)?;
    let start = |guard| -> Result<_> {
        let mut gpu = Gpu::new()?;
        // SAFETY: the shader keeps below the count, which is the buffer's.
        Ok((unsafe { Loader::new().guard(guard).load(folder.path())?.start(&mut gpu) }?, gpu))
    };
    let mut scenes = [start(None)?, start(Some(Guard::builder()))?];
    let (plain, steps) = (PlainLoop::new(gpu, cells)?, if is_cpu(gpu) { 1 } else { 5 * options.steps });

    plain.run(gpu, 1)?;
    let wanted = plain.cells.newest_after(0).read(gpu, ..)?;
    for (scene, gpu) in &mut scenes {
        scene.step(gpu, 1)?;
        ensure!(
            wanted[1] > 0.0 && scene.read::<f32>(gpu, "cells")? == wanted,
            "the scene and the plain loop differ"
        );
    }

    warm_up(|| plain.run(gpu, 1))?;
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..options.rounds {
        times[0].push(wall_time(|| plain.run(gpu, steps))?.0);
        for ((scene, gpu), times) in scenes.iter_mut().zip(&mut times[1..]) {
            times.push(wall_time(|| Ok(scene.step(gpu, steps.into())?))?.0);
        }
    }
    let [plain, bare, guarded] = times
        .map(|times| median(&Vec::from_iter(times.into_iter().map(micros))) / f64::from(steps * ITERATIONS));
    Figure::new(TABLE, "plain ash", plain, "µs").at(cells).send();
    for (row, time) in [("a scene, without the guard", bare), ("a scene", guarded)] {
        Figure::new(TABLE, row, time, "µs").at(cells).against(plain).at_most(&[1.15]).send();
    }
    Ok(())
}

struct PlainLoop {
    pipeline: PlainPipeline,
    cells: PingPong<Buffer<f32>>,
}

impl PlainLoop {
    fn new(gpu: &mut Gpu, cells: u32) -> Result<Self> {
        let spirv = Compiler::new().compile(&shader!("benches/relax.comp"), Stage::Compute)?;
        // SAFETY: the compiler made it, and it takes only its 24 bytes of push constants.
        let pipeline = unsafe { PlainPipeline::new(gpu.device(), spirv.words(), &[]) }?;
        let cells = PingPong::try_from_fn(|| gpu.buffer("cells").zero_init(cells as usize))?;
        // That records the zeros.
        gpu.frame()?.submit()?;
        Ok(Self { pipeline, cells })
    }

    /// A submission a step, with the next recorded while the last runs.
    fn run(&self, gpu: &mut Gpu, steps: u32) -> Result<()> {
        let (Self { pipeline, cells }, count) = (self, self.cells.read_at(0).len() as u32);
        let raw = pipeline.device.raw();
        for _ in 0..steps {
            let frame = gpu.frame()?;
            let commands = frame.recorder().commands();
            // SAFETY: the frame is recording, and the shader keeps below the count of these two buffers.
            unsafe {
                pipeline.for_each_step(commands, 0..ITERATIONS.into(), |iteration| {
                    let (next, last) =
                        (cells.written_at(iteration).address(), cells.read_at(iteration).address());
                    let push = Push { next, last, count, iteration: iteration as u32 };
                    raw.cmd_push_constants(
                        commands,
                        pipeline.layout,
                        vk::ShaderStageFlags::COMPUTE,
                        0,
                        bytemuck::bytes_of(&push),
                    );
                    raw.cmd_dispatch(commands, count.div_ceil(WORKGROUP), 1, 1);
                });
            }
            frame.submit()?;
        }
        Ok(gpu.wait()?)
    }
}
