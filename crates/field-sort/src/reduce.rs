use field_core::{ComputePipeline, Recorder, Result};
use field_memory::Memory;

use crate::parts::{MOST_WORDS, PartReducer};
use crate::{Elements, Reducible};

/// What a [`Reduce`] works out. A NaN among the elements makes each of them NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// The sum, which wraps for integers. Of no elements it is 0.
    Sum,
    /// The least. Of no elements it is the type's greatest value, which for floats is infinity.
    Min,
    /// The greatest. Of no elements it is the type's least value.
    Max,
}

/// Reduces elements to one, on the device. The same elements always give the same bits.
#[derive(Debug)]
pub struct Reduce {
    parts: PartReducer,
    whole: ComputePipeline,
}

impl Reduce {
    /// The most numbers that it takes, over all lanes: 2³⁰.
    pub const MAX_LEN: usize = MOST_WORDS;

    /// Makes the pipelines, and 16 KiB of scratch memory that serves any number of elements.
    pub fn new(memory: &impl AsRef<Memory>) -> Result<Self> {
        let (memory, spirv) = (memory.as_ref(), include_bytes!("../generated/reduce_whole.comp.spv"));
        // SAFETY: it is our own shader, which needs only buffer addresses.
        let whole = unsafe { ComputePipeline::new(memory.device(), spirv, &[]) }?;
        Ok(Self { parts: PartReducer::new(memory)?, whole })
    }

    /// Records passes that write the result to the first element of `into`.
    ///
    /// # Errors
    /// If `into` is empty, there are too many elements, or anything is of another device.
    pub fn record<'a, T: Reducible>(
        &self,
        recorder: &Recorder,
        reduction: Reduction,
        elements: impl Into<Elements<'a, T>>,
        into: impl Into<Elements<'a, T>>,
    ) -> Result<()> {
        let (push, _) = self.parts.record(recorder, reduction, elements.into(), into.into().take(1)?)?;
        // SAFETY: the first pass has checked the devices, and `into` has the one element that this writes.
        unsafe { self.whole.dispatch(recorder, bytemuck::bytes_of(&push), [1; 3]) };
        Ok(())
    }
}
