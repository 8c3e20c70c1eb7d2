//! The probe's own pipelines. They are built on a thread, while the program compiles its shaders.

use std::thread::JoinHandle;

use field_core::{ComputePipeline, Device, Result};

pub(crate) struct ProbePasses {
    pub(crate) arm: ComputePipeline,
    pub(crate) gather: ComputePipeline,
}

impl ProbePasses {
    fn new(device: &Device) -> Result<Self> {
        // SAFETY: `cargo xtask shaders` has validated these shaders, which take only push constants.
        let pipeline = |code| unsafe { ComputePipeline::new(device, code, &[]) };
        let gather: &[u8] = if device.properties().is_cpu() {
            include_bytes!("../generated/gather_cpu.comp.spv")
        } else {
            include_bytes!("../generated/gather.comp.spv")
        };
        Ok(Self { arm: pipeline(include_bytes!("../generated/arm.comp.spv"))?, gather: pipeline(gather)? })
    }
}

pub(crate) struct PendingPasses {
    thread: Option<JoinHandle<Result<ProbePasses>>>,
    built: Option<ProbePasses>,
}

impl PendingPasses {
    pub(crate) fn start(device: &Device) -> Self {
        let device = device.clone();
        Self {
            thread: std::thread::Builder::new().spawn(move || ProbePasses::new(&device)).ok(),
            built: None,
        }
    }

    /// Waits for the thread. Where it could not start or has failed before, they are built here.
    pub(crate) fn get(&mut self, device: &Device) -> Result<&ProbePasses> {
        let passes = match (self.built.take(), self.thread.take().map(JoinHandle::join)) {
            (Some(passes), _) => passes,
            (None, Some(Ok(built))) => built?,
            (None, _) => ProbePasses::new(device)?,
        };
        Ok(self.built.insert(passes))
    }
}

impl Drop for PendingPasses {
    fn drop(&mut self) {
        // The thread uses the device, which its owner may destroy once the probe is gone.
        drop(self.thread.take().map(JoinHandle::join));
    }
}
