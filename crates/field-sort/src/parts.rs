//! The two passes of a scan or a reduction. `_parts.glsl` says how they divide the work.

use bytemuck::{Pod, Zeroable};
use field_core::{ComputePipeline, Recorder, Result};
use field_memory::{Buffer, Memory};

use crate::count::Count;
use crate::{Elements, Reducible, Reduction};

/// An index into an array is only sure to reach 4 GiB.
pub(crate) const MOST_WORDS: usize = 1 << 30;
const TILE_WORDS: u32 = 4096;
const MOST_PARTS: u32 = 1024;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Push {
    source: u64,
    target: u64,
    part_results: u64,
    count: Count,
    lanes: u32,
    kind: u32,
    operation: u32,
    identity: u32,
}

/// The first pass, which reduces each part.
#[derive(Debug)]
pub(crate) struct PartReducer {
    memory: Memory,
    results: Buffer<[u32; 4]>,
    pipeline: ComputePipeline,
}

impl PartReducer {
    pub(crate) fn new(memory: &Memory) -> Result<Self> {
        let spirv = include_bytes!("../generated/reduce_parts.comp.spv");
        Ok(Self {
            memory: memory.clone(),
            results: memory.buffer("results of parts").private().uncleared(MOST_PARTS as usize)?,
            // SAFETY: it is our own shader, which needs only buffer addresses.
            pipeline: unsafe { ComputePipeline::new(memory.device(), spirv, &[]) }?,
        })
    }

    /// Records it, and returns the push block of the second pass with the most parts that there can be.
    pub(crate) fn record<T: Reducible>(
        &self,
        recorder: &Recorder,
        reduction: Reduction,
        source: Elements<'_, T>,
        target: Elements<'_, T>,
    ) -> Result<(Push, u32)> {
        let lanes = size_of::<T>() / size_of::<u32>();
        let most = source.len_within(MOST_WORDS / lanes, "a scan or a reduction")?;
        source.require_on(self.memory.device())?;
        target.require_on(self.memory.device())?;
        self.memory.record_transfers(recorder)?;

        let [least, greatest] = T::EXTREMES;
        let (operation, identity) = match reduction {
            Reduction::Sum => (0, 0),
            Reduction::Min => (1, greatest),
            Reduction::Max => (2, least),
        };
        let push = Push {
            source: source.address,
            target: target.address,
            part_results: self.results.address(),
            count: Count::new(source.count_address, most, self.results.address()),
            lanes: lanes as u32,
            kind: T::KIND,
            operation,
            identity,
        };
        let parts = (most * push.lanes).div_ceil(TILE_WORDS).clamp(1, MOST_PARTS);
        // SAFETY: `record_transfers` has checked the recorder. The shader reads at most `most` elements, and there is a
        // result for each workgroup.
        unsafe { self.pipeline.dispatch(recorder, bytemuck::bytes_of(&push), [parts, 1, 1]) };
        Ok((push, parts))
    }
}
