use std::sync::Arc;

use field_core::{Device, Instrument, Pass, Recorder, Result};
use field_frame::__wrappers::Buffer;
use field_frame::Groups;
use field_testkit::TestGpu;

use crate::shaders::tallied::{Kernel, Params};

#[derive(Clone)]
struct Tally(Buffer<u32>);

impl Instrument for Tally {
    fn name(&self) -> &str {
        "tally"
    }

    fn glsl(&self, _: u32) -> String {
        unreachable!("the shader was compiled ahead of time")
    }

    fn address(&self) -> u64 {
        self.0.address()
    }

    fn device(&self) -> &Device {
        self.0.device()
    }

    fn share(&self) -> Arc<dyn Instrument> {
        Arc::new(self.clone())
    }

    fn before_pass(&self, _: &Recorder, _: Pass) -> Result<()> {
        Ok(())
    }

    fn end_step(&self, _: &Recorder) -> Result<()> {
        Ok(())
    }
}

#[test]
fn a_compiled_in_instrument_must_be_given_and_then_records() -> Result<()> {
    let mut gpu = TestGpu::new();
    let error = Kernel::new(&gpu).unwrap_err().to_string();
    assert!(error.contains("tallied.comp includes the instrument tally"), "{error}");

    let tally = Tally(gpu.buffer("tally").zero_init(1)?);
    let mut kernel = Kernel::with(&gpu, |builder| builder.with(&tally))?;
    // SAFETY: the shader touches only the tally's one word.
    unsafe { kernel.run(&mut gpu, Groups(3), &Params {})? };
    assert_eq!(tally.0.read(&mut gpu, ..)?, [24]);
    Ok(())
}
