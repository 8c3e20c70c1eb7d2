//! The buffers of the spring step.

use anyhow::{Context, Result, ensure};
use field_frame::{Gpu, Kernel, Threads};
use field_glsl::Compiler;
use field_memory::Buffer;
use field_pingpong::PingPong;
use glam::Vec4;

pub(crate) const WORKGROUP: u32 = 256;
pub(crate) const DT: f32 = 1.0 / 60.0;

/// Particles on springs, in as many slabs as the limits on one buffer and one dispatch call for.
pub struct Particles {
    pub(crate) slabs: Vec<Slab>,
}

#[derive(Clone)]
pub(crate) struct Slab {
    pub(crate) state: PingPong<Buffer<Vec4>>,
    pub(crate) anchors: Buffer<Vec4>,
    pub(crate) heat: Buffer<Vec4>,
    pub(crate) first: u32,
    pub(crate) count: u32,
}

/// A compiler that knows the benches' includes.
pub(crate) fn compiler() -> Compiler {
    Compiler::new()
        .include("_particles.glsl", shader_text!("benches/_particles.glsl"))
        .include("_spring.glsl", shader_text!("benches/_spring.glsl"))
}

impl Particles {
    /// Makes `count` particles, in motion.
    pub fn new(gpu: &mut Gpu, count: u32) -> Result<Self> {
        ensure!(count > 0, "there must be at least one particle");
        let device = gpu.device().properties();
        let by_groups = u64::from(device.limits.max_compute_work_group_count[0]) * u64::from(WORKGROUP);
        // Drivers may work out an element's offset in 32 bits.
        let most = by_groups.min(device.max_buffer_bytes.min(1 << 31) / 32) as u32;
        let mut scatter = Kernel::glsl(shader!("benches/scatter.comp")).compiler(compiler()).build(gpu)?;
        let mut slabs = Vec::new();
        for first in (0..count).step_by(most as usize) {
            let len = most.min(count - first) as usize;
            let slab = Slab {
                state: PingPong::try_from_fn(|| gpu.buffer("state").zero_init(2 * len))?,
                anchors: gpu.buffer("anchors").zero_init(len)?,
                heat: gpu.buffer("heat").zero_init(len)?,
                first,
                count: len as u32,
            };
            slab.bind(&mut scatter)?;
            let mut frame = gpu.frame()?;
            // SAFETY: the shader returns past the count, which the buffers hold.
            unsafe { frame.setup(&mut scatter, Threads(slab.count)) }?;
            frame.submit()?;
            slabs.push(slab);
        }
        gpu.wait()?;
        Ok(Self { slabs })
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        self.slabs.iter().map(|slab| u64::from(slab.count)).sum()
    }

    /// How many steps the last particle has taken.
    pub(crate) fn last_age(&self, gpu: &mut Gpu) -> Result<f32> {
        let state = self.slabs.last().context("there are no particles")?.state.newest_after(gpu.steps());
        Ok(state.read(gpu, state.len() - 2..)?[0].w)
    }
}

impl Slab {
    /// Makes the seven bindings of `_particles.glsl`.
    pub(crate) fn bind(&self, kernel: &mut Kernel) -> Result<()> {
        kernel.bind_with("state", self.state.current())?.bind_with("previous", self.state.previous())?;
        kernel.bind("anchors", &self.anchors)?.bind("heat", &self.heat)?;
        kernel.bind("first", self.first)?.bind("count", self.count)?.bind("dt", DT)?;
        Ok(())
    }
}
