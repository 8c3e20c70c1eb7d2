//! The passes of the sort, which `_digits.glsl` describes.

use bytemuck::{Pod, Zeroable};
use field_core::{ComputePipeline, Error, Recorder, Result};
use field_memory::{Buffer, Memory};

use crate::Number;
use crate::count::Count;

const TILE_KEYS: u32 = 4864;
const DIGIT_BITS: u32 = 8;
const DIGITS: u32 = 1 << DIGIT_BITS;
/// Every device can dispatch this many tiles.
pub(super) const MOST_KEYS: u32 = 65_535 * TILE_KEYS;
/// Up to here, it is quicker for each workgroup to add up the table than to wait for a pass that does.
const FEW_TILES: u32 = 32;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Push {
    keys: u64,
    sorted_keys: u64,
    values: u64,
    sorted_values: u64,
    table: u64,
    count: Count,
    has_values: u32,
    row_quads: u32,
    kind: u32,
    shift: u32,
    is_table_summed: u32,
    padding: u32,
}

/// The addresses of keys and their values.
#[derive(Clone, Copy, Debug)]
pub struct Words {
    /// Of the keys.
    pub keys: u64,
    /// Of the values.
    pub values: Option<u64>,
}

/// A sort of only the lowest digits, between two sides that the caller owns.
#[derive(Debug)]
pub struct DigitPasses {
    table: Buffer<[u32; 4]>,
    count: ComputePipeline,
    sum: ComputePipeline,
    scatter: ComputePipeline,
}

fn row_quads(keys: u32) -> u32 {
    (keys.div_ceil(TILE_KEYS) + 1).div_ceil(4)
}

fn new_table(memory: &Memory, keys: u32) -> Result<Buffer<[u32; 4]>> {
    memory.buffer("a sort's counts").private().uncleared((DIGITS * row_quads(keys)) as usize)
}

impl DigitPasses {
    /// Makes the pipelines.
    pub fn new(memory: &Memory) -> Result<Self> {
        // SAFETY: these are our own shaders, which need only buffer addresses and push 80 bytes.
        let pipeline = |spirv: &[u8]| unsafe { ComputePipeline::new(memory.device(), spirv, &[]) };
        Ok(Self {
            table: new_table(memory, 0)?,
            count: pipeline(include_bytes!("../../generated/count_digits.comp.spv"))?,
            sum: pipeline(include_bytes!("../../generated/sum_digits.comp.spv"))?,
            scatter: pipeline(match memory.device().properties().is_cpu() {
                true => include_bytes!("../../generated/scatter_cpu.comp.spv"),
                false => include_bytes!("../../generated/scatter.comp.spv"),
            })?,
        })
    }

    /// How many digits keys up to this one have.
    pub fn digits_for(greatest: u32) -> u32 {
        (u32::BITS - greatest.leading_zeros()).div_ceil(DIGIT_BITS)
    }

    /// Makes room in the table for this many keys.
    pub fn reserve(&mut self, keys: usize) -> Result<()> {
        let Some(keys) = u32::try_from(keys).ok().filter(|&keys| keys <= MOST_KEYS) else {
            return Err(Error::Invalid(format!("a sort takes at most {MOST_KEYS} keys, not {keys}")));
        };
        if self.table.len() < (DIGITS * row_quads(keys)) as usize {
            self.table = new_table(self.table.memory(), keys)?;
        }
        Ok(())
    }

    /// Sorts what is on the first side. Each digit moves it to the other.
    ///
    /// # Safety
    /// The recorder is this device's, and room has been reserved for `most` keys. The sides are distinct, have `most` words
    /// at each address, and both or neither have values. Any `count_address` is that of a word outside them.
    pub unsafe fn record<K: Number>(
        &self,
        recorder: &Recorder,
        [mut from, mut to]: [Words; 2],
        most: u32,
        count_address: Option<u64>,
        digits: u32,
    ) {
        let tiles = most.div_ceil(TILE_KEYS);
        let is_table_summed = tiles > FEW_TILES;
        for digit in (0..digits).filter(|_| tiles > 0) {
            let push = Push {
                keys: from.keys,
                sorted_keys: to.keys,
                values: from.values.unwrap_or(from.keys),
                sorted_values: to.values.unwrap_or(to.keys),
                table: self.table.address(),
                count: Count::new(count_address, most, self.table.address()),
                has_values: from.values.is_some().into(),
                row_quads: row_quads(most),
                kind: K::KIND,
                shift: digit * DIGIT_BITS,
                is_table_summed: is_table_summed.into(),
                padding: 0,
            };
            let push = bytemuck::bytes_of(&push);
            // SAFETY: the caller's promise. Nothing changes the keys or their count between the three passes, so the
            // scatter's places are those that were counted.
            unsafe {
                self.count.dispatch(recorder, push, [tiles, 1, 1]);
                if is_table_summed {
                    self.sum.dispatch(recorder, push, [DIGITS, 1, 1]);
                }
                self.scatter.dispatch(recorder, push, [tiles, 1, 1]);
            }
            (from, to) = (to, from);
        }
    }
}
