use field_core::{ComputePipeline, Error, Recorder, Result};
use field_memory::Memory;

use crate::parts::{MOST_WORDS, PartReducer};
use crate::{Elements, Number, Reduction};

/// Gives each element the sum of those before it. Integers wrap, and the same floats always give the same bits.
#[derive(Debug)]
pub struct Scan {
    parts: PartReducer,
    scan: ComputePipeline,
}

impl Scan {
    /// The most elements that it takes: 2³⁰.
    pub const MAX_LEN: usize = MOST_WORDS;

    /// Makes the pipelines, and 16 KiB of scratch memory that serves any number of elements.
    pub fn new(memory: &impl AsRef<Memory>) -> Result<Self> {
        let (memory, spirv) = (memory.as_ref(), include_bytes!("../generated/scan_parts.comp.spv"));
        // SAFETY: it is our own shader, which needs only buffer addresses.
        let scan = unsafe { ComputePipeline::new(memory.device(), spirv, &[]) }?;
        Ok(Self { parts: PartReducer::new(memory)?, scan })
    }

    /// Records passes that write the sums to `into`, which may be the elements themselves. The rest of `into` stays.
    ///
    /// # Errors
    /// If `into` is shorter than the elements or holds their count, there are too many, or anything is of another device.
    pub fn record<'a, T: Number>(
        &self,
        recorder: &Recorder,
        elements: impl Into<Elements<'a, T>>,
        into: impl Into<Elements<'a, T>>,
    ) -> Result<()> {
        let elements = elements.into();
        let into = into.into().take(elements.len)?;
        into.require_clear_of_count(elements.count_address)?;
        if elements.overlaps(&into) && elements.address != into.address {
            let (name, into) = (elements.name, into.name);
            return Err(Error::Invalid(format!(
                "cannot scan {name:?} into {into:?}, which overlaps it in part"
            )));
        }
        let (push, parts) = self.parts.record(recorder, Reduction::Sum, elements, into)?;
        // SAFETY: the first pass has checked the devices, and `into` has room for every element.
        unsafe { self.scan.dispatch(recorder, bytemuck::bytes_of(&push), [parts, 1, 1]) };
        Ok(())
    }
}
