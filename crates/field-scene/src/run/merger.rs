//! Brings a ping-pong's halves together after a setup pass that can write to either.
//!
//! It works on the device, because a submission for a read would split what the setup passes record.

use field_core::{Error, Result};
use field_frame::{Folded, Frame, Gpu, Kernel};
use field_memory::Buffer;
use field_push::BufferRef;

use super::buffers::SceneBuffer;

const SHADER: &[u8] = include_bytes!("../../generated/merge_halves.comp.spv");

pub(super) struct Merger {
    kernel: Kernel,
    agreed: Buffer<u32>,
}

impl Merger {
    pub(super) fn new(buffer: &SceneBuffer, gpu: &Gpu) -> Result<Self> {
        let (previous, current) = (buffer.halves.at(true), buffer.halves.at(false));
        // A buffer has room up to a whole word.
        let words = current.len().div_ceil(size_of::<u32>());
        let [previous, current] =
            [previous, current].map(|half| BufferRef::from(half).with_stride(size_of::<u32>() as u32));
        let count = u32::try_from(words)
            .map_err(|_| Error::Invalid("the buffer is too large to merge its halves".into()))?;
        let agreed = gpu.buffer("merged halves").zero_init::<u32>(words)?;
        // SAFETY: the module is ours, and was validated when it was generated.
        let mut kernel =
            unsafe { Kernel::spirv("merge halves", &bytemuck::pod_collect_to_vec(SHADER)) }.build(gpu)?;
        kernel.bind("agreed", &agreed)?.bind("previous", previous)?.bind("current", current)?;
        kernel.bind("count", count)?;
        Ok(Self { kernel, agreed })
    }

    /// Record it before the pass, while the halves are equal, and again after it.
    pub(super) fn record(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        // SAFETY: the shader keeps below `count`, which is the length of all three buffers.
        unsafe { frame.setup(&mut self.kernel, Folded(self.agreed.len())) }
    }
}
