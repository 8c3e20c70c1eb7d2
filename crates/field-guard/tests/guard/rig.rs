//! A device with a guard, and a short way to run a kernel on it.

use field_frame::{Compute, Grid, Kernel, ProgramBuilder, Threads};
use field_guard::{Fault, FaultKind, Guard, GuardBuilder};
use field_memory::Buffer;
use field_testkit::TestGpu;

pub(crate) const CANARY: f32 = -77.0;

const HEAD: &str = "#extension GL_EXT_buffer_reference_uvec2 : require
    layout(local_size_x = 64) in;
    layout(std430, buffer_reference, buffer_reference_align = 4) buffer Floats { float a[]; };
    layout(std430, buffer_reference, buffer_reference_align = 4) buffer Uints { uint a[]; };
    #define I gl_GlobalInvocationID.x";

pub(crate) struct Rig {
    pub(crate) guard: Guard,
    canaries: Vec<Buffer<f32>>,
    pub(crate) gpu: TestGpu,
}

/// A kernel of 64 invocations a group, in which `I` is the invocation.
pub(crate) fn kernel(glsl: &str) -> ProgramBuilder<Compute> {
    field_testkit::kernel(&format!("{HEAD}\n{glsl}"))
}

/// The default guard, the one that finds origins, and the one that finds races.
pub(crate) fn modes() -> [GuardBuilder; 3] {
    [Guard::builder(), Guard::builder().origins(true), Guard::builder().races(true)]
}

/// The text of a fault's line, with its kind, invocation, buffer, index and length.
pub(crate) fn brief(fault: &Fault) -> (&str, FaultKind, u32, &str, Option<i128>, Option<u32>) {
    let (text, buffer) = (fault.at.text.as_deref().unwrap_or(""), fault.buffer.as_deref().unwrap_or(""));
    (text, fault.kind, fault.invocation, buffer, fault.index, fault.length)
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::with(Guard::builder())
    }

    pub(crate) fn with(guard: GuardBuilder) -> Self {
        let gpu = TestGpu::new();
        Self { guard: guard.quiet().build(&gpu), canaries: Vec::new(), gpu }
    }

    /// A buffer between two that [`faults`](Self::faults) requires to be untouched.
    pub(crate) fn buffer<T: bytemuck::Pod>(&mut self, name: &str, data: &[T]) -> Buffer<T> {
        let canary = || self.gpu.buffer("canary").hosted(&[CANARY; 1024]).unwrap();
        let (before, buffer, after) = (canary(), self.gpu.buffer(name).hosted(data).unwrap(), canary());
        self.canaries.extend([before, after]);
        buffer
    }

    #[track_caller]
    pub(crate) fn build(&self, builder: ProgramBuilder<Compute>) -> Kernel {
        builder.guard(&self.guard).build(&self.gpu).unwrap()
    }

    pub(crate) fn steps(&mut self, kernel: &mut Kernel, grid: impl Into<Grid>, steps: u32) {
        let (mut frame, grid) = (self.gpu.frame().unwrap(), grid.into());
        for _ in 0..steps {
            frame.dispatch_guarded(kernel, grid.clone()).unwrap();
            frame.end_step().unwrap();
        }
        frame.submit().unwrap();
    }

    /// Runs one step of a kernel with these buffers, and returns its faults alone.
    #[track_caller]
    pub(crate) fn run(&mut self, glsl: &str, buffers: &[(&str, &Buffer<f32>)], threads: u32) -> Vec<Fault> {
        let mut kernel = self.build(kernel(glsl));
        buffers.iter().for_each(|(name, buffer)| _ = kernel.bind(name, *buffer).unwrap());
        self.guard.reset();
        self.steps(&mut kernel, Threads(threads), 1);
        self.faults()
    }

    pub(crate) fn faults(&mut self) -> Vec<Fault> {
        for canary in &self.canaries {
            assert!(canary.read(&mut self.gpu, ..).unwrap() == [CANARY; 1024], "a write got through");
        }
        self.guard.read(&mut self.gpu).unwrap()
    }

    pub(crate) fn read<T: bytemuck::Pod>(&mut self, buffer: &Buffer<T>) -> Vec<T> {
        buffer.read(&mut self.gpu, ..).unwrap()
    }
}
