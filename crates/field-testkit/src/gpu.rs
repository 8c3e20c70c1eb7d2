use std::ops::{Deref, DerefMut};

use field_core::{Recorder, Result, Submit};
use field_frame::{Compute, Gpu, GpuBuilder, Grid, Kernel, ProgramBuilder, ValidationLog};
use field_glsl::Source;
use field_memory::Memory;

/// A [`Gpu`] that fails the test, when it is dropped, if the validation layer has spoken. Declare it first, so that
/// it is dropped last and leaks are seen.
pub struct TestGpu {
    gpu: Gpu,
    _verdict: Verdict,
}

struct Verdict(ValidationLog);

impl TestGpu {
    /// The default device.
    #[expect(clippy::new_without_default, reason = "it panics without a device")]
    pub fn new() -> Self {
        Self::with(Gpu::builder())
    }

    /// The device that `builder` makes.
    pub fn with(builder: GpuBuilder) -> Self {
        crate::turn::take();
        let log = ValidationLog::default();
        let gpu = builder.validation(&log).build().unwrap_or_else(|error| panic!("{error}"));
        Self { gpu, _verdict: Verdict(log) }
    }

    /// Submits one frame of `steps` steps, each one dispatch.
    ///
    /// # Safety
    /// As for `Frame::dispatch`.
    pub unsafe fn run(&mut self, kernel: &mut Kernel, grid: impl Into<Grid>, steps: u32) -> Result<()> {
        let (mut frame, grid) = (self.gpu.frame()?, grid.into());
        for _ in 0..steps {
            // SAFETY: the caller's promise.
            unsafe { frame.dispatch(kernel, grid.clone()) }?;
            frame.end_step()?;
        }
        frame.submit()
    }
}

/// A kernel from GLSL that follows `#version 450` and the buffer-reference extension.
pub fn kernel(glsl: &str) -> ProgramBuilder<Compute> {
    Kernel::glsl(Source::text(
        "test.comp",
        format!("#version 450\n#extension GL_EXT_buffer_reference : require\n{glsl}"),
    ))
}

impl Drop for Verdict {
    fn drop(&mut self) {
        let messages = self.0.messages();
        assert!(std::thread::panicking() || messages.is_empty(), "validation messages: {messages:#?}");
    }
}

impl Deref for TestGpu {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.gpu
    }
}

impl DerefMut for TestGpu {
    fn deref_mut(&mut self) -> &mut Gpu {
        &mut self.gpu
    }
}

impl AsRef<Memory> for TestGpu {
    fn as_ref(&self) -> &Memory {
        self.gpu.memory()
    }
}

impl Submit for TestGpu {
    fn submit_and_wait(&mut self, record: &mut dyn FnMut(&Recorder) -> Result<()>) -> Result<()> {
        self.gpu.submit_and_wait(record)
    }
}
