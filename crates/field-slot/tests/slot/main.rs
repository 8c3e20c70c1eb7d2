//! Live editing on a real device.

mod alone;
mod draws;
mod edits;
mod files;
mod together;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use field_frame::{Compute, Kernel, ProgramBuilder, Threads};
use field_memory::Buffer;
use field_slot::{Language, Severity, Shader, Slot, SlotSource, Source, Stage};
use field_testkit::TestGpu;

/// Each dispatch appends `force((1, 2, 3, 4)).x + other(…).x` to a log.
const SHADER: &str = "#version 450
#extension GL_EXT_buffer_reference : require
{{ stack.auto.force }}
layout(buffer_reference) buffer Log { float a[]; };
layout(buffer_reference) buffer Count { uint a[]; };
layout(push_constant) uniform Push { Log log; Count count; float gain; uint shift; } pc;
{{ stack.auto.other }}
void main() {
    vec4 at = vec4(1, 2, 3, 4);
    pc.log.a[pc.count.a[0]++ % 65536] = force(at).x + other(at).x;
}
";

struct Rig {
    kernel: Kernel,
    log: Buffer<f32>,
    count: Buffer<u32>,
    gpu: TestGpu,
}

impl Rig {
    fn new(force: impl Into<SlotSource>) -> Self {
        Self::with(Kernel::glsl(Source::text("sim.comp", SHADER)).slot("force", force))
    }

    fn with(builder: ProgramBuilder<Compute>) -> Self {
        let gpu = TestGpu::new();
        let log = gpu.buffer("log").zero_init(65536).unwrap();
        let count = gpu.buffer("count").zero_init(1).unwrap();
        let mut kernel = builder.build(&gpu).unwrap();
        kernel.bind("log", &log).unwrap().bind("count", &count).unwrap();
        kernel.bind("gain", 0.5_f32).unwrap().bind_with("shift", |_| 7_u32).unwrap();
        Self { kernel, log, count, gpu }
    }

    fn force(&self) -> Slot {
        self.kernel.slot("force").unwrap()
    }

    /// Submits one step, without waiting.
    fn step(&mut self) {
        // SAFETY: one thread writes one cell of the log, whose index wraps.
        unsafe { self.gpu.run(&mut self.kernel, Threads(1), 1) }.unwrap();
    }

    fn history(&mut self) -> Vec<f32> {
        let count = self.count.read(&mut self.gpu, ..).unwrap()[0];
        self.log.read(&mut self.gpu, ..count as usize).unwrap()
    }

    /// What the next step gives.
    fn value(&mut self) -> f32 {
        self.step();
        *self.history().last().unwrap()
    }

    fn bind(&mut self, force: impl Into<SlotSource>) -> f32 {
        self.force().set(force);
        self.force().wait().unwrap();
        self.value()
    }

    /// Keeps stepping until `done`. The deadline only turns a hang into a failure.
    #[track_caller]
    fn step_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !done(self) {
            assert!(Instant::now() < deadline, "{}\n{}", self.shader_report(), self.force().report());
            self.step();
            std::thread::sleep(Duration::from_millis(4));
        }
    }

    fn shader_report(&self) -> String {
        self.kernel.editor().unwrap().report().to_string()
    }
}

fn rename_over(path: &Path, text: &str) {
    let temporary = path.with_extension("tmp");
    fs::write(&temporary, text).unwrap();
    fs::rename(temporary, path).unwrap();
}
