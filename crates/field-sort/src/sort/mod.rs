mod passes;

use bytemuck::Pod;
use field_core::{Error, Recorder, Result};
use field_memory::{Buffer, Memory};

pub use self::passes::{DigitPasses, Words};
use crate::{Elements, Number};

/// Sorts keys in place, in ascending order. Equal keys keep their order.
///
/// Among floats, −0 equals 0 and every NaN comes last. No key's bits change.
#[derive(Debug)]
pub struct Sort {
    memory: Memory,
    passes: DigitPasses,
    spare_keys: Option<Buffer<u32>>,
    spare_values: Option<Buffer<u32>>,
}

impl Sort {
    /// The most keys that it takes: 318,762,240.
    pub const MAX_LEN: usize = passes::MOST_KEYS as usize;

    /// Makes the pipelines. Scratch memory is taken by the first sort, and again only for a longer one.
    pub fn new(memory: &impl AsRef<Memory>) -> Result<Self> {
        let memory = memory.as_ref().clone();
        Ok(Self { passes: DigitPasses::new(&memory)?, memory, spare_keys: None, spare_values: None })
    }

    /// Takes the scratch memory for sorting this many keys now: 4.2 bytes a key, and 4 more for a value.
    ///
    /// # Errors
    /// If there are too many, or memory runs out.
    pub fn reserve(&mut self, keys: usize, with_values: bool) -> Result<()> {
        self.spare_words(keys, with_values).map(drop)
    }

    /// Records passes that sort the keys.
    ///
    /// # Errors
    /// If there are too many, they hold their own count, memory runs out, or anything is of another device.
    pub fn keys<'a, K: Number>(
        &mut self,
        recorder: &Recorder,
        keys: impl Into<Elements<'a, K>>,
    ) -> Result<()> {
        self.record(recorder, keys.into(), None)
    }

    /// Records passes that sort the keys, and move a value with each. A value is any type of four bytes.
    ///
    /// # Errors
    /// As for [`keys`](Self::keys), or if the values are fewer than the keys or overlap them.
    pub fn pairs<'a, K: Number, V: Pod>(
        &mut self,
        recorder: &Recorder,
        keys: impl Into<Elements<'a, K>>,
        values: impl Into<Elements<'a, V>>,
    ) -> Result<()> {
        const { assert!(size_of::<V>() == 4, "a value has four bytes; sort indices in place of larger ones") };
        let keys = keys.into();
        let values = values.into().take(keys.len)?;
        values.require_on(self.memory.device())?;
        values.require_clear_of_count(keys.count_address)?;
        if keys.overlaps(&values) {
            let (keys, values) = (keys.name, values.name);
            return Err(Error::Invalid(format!("the keys {keys:?} overlap their values {values:?}")));
        }
        self.record(recorder, keys, Some(values.address))
    }

    /// `values` is the address of one for each key.
    fn record<K: Number>(
        &mut self,
        recorder: &Recorder,
        keys: Elements<'_, K>,
        values: Option<u64>,
    ) -> Result<()> {
        let most = keys.len_within(Self::MAX_LEN, "a sort")?;
        keys.require_on(self.memory.device())?;
        keys.require_clear_of_count(keys.count_address)?;
        let sides = [Words { keys: keys.address, values }, self.spare_words(keys.len, values.is_some())?];
        self.memory.record_transfers(recorder)?;
        // SAFETY: both sides have been found to be distinct, long enough and on the recorder's device, and the table has
        // room. Four digits make a key, so it ends on the first side.
        unsafe { self.passes.record::<K>(recorder, sides, most, keys.count_address, size_of::<K>() as u32) };
        Ok(())
    }

    fn spare_words(&mut self, len: usize, with_values: bool) -> Result<Words> {
        self.passes.reserve(len)?;
        let address = |spare: &mut Option<Buffer<u32>>, name: &str| -> Result<u64> {
            spare.take_if(|spare| spare.len() < len);
            Ok(match spare {
                Some(spare) => spare.address(),
                None => spare.insert(self.memory.buffer(name).private().uncleared(len)?).address(),
            })
        };
        Ok(Words {
            keys: address(&mut self.spare_keys, "a sort's spare keys")?,
            values: with_values
                .then(|| address(&mut self.spare_values, "a sort's spare values"))
                .transpose()?,
        })
    }
}
