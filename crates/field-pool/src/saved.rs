//! A pool as bytes: a tag, then the counters' words and each place's generation, little-endian.
//!
//! Everything else on the device follows from those, so no input can make the lists inconsistent.

use field_core::{Error, Result};

use crate::Counters;
use crate::layout::{COUNTERS, Layout};

const TAG: &[u8; 8] = b"fspool01";

pub(crate) fn to_bytes(counters: &[u32], generations: &[u32]) -> Vec<u8> {
    let words = counters.iter().chain(generations).flat_map(|word| word.to_le_bytes());
    TAG.iter().copied().chain(words).collect()
}

/// The whole buffer of pool `name`, but for its order and indirect commands.
pub(crate) fn to_buffer(name: &str, layout: Layout, bytes: &[u8]) -> Result<Vec<u32>> {
    let refuse = |why: &str| Err(Error::Invalid(format!("cannot restore pool {name:?}: {why}")));
    let Some(body) = bytes.strip_prefix(TAG) else { return refuse("these bytes are not a saved pool") };
    let (words, ragged) = body.as_chunks::<4>();
    let Some((counters, generations)) = words.split_at_checked(COUNTERS.len()) else {
        return refuse("the saved state is cut short");
    };
    let (saved_capacity, capacity) = (u32::from_le_bytes(counters[0]), layout.capacity);
    if saved_capacity != capacity {
        return refuse(&format!("it was saved with capacity {saved_capacity}, and now has {capacity}"));
    }
    if generations.len() != capacity as usize || !ragged.is_empty() {
        return refuse("the saved state has the wrong length for its capacity");
    }

    let mut buffer = bytemuck::allocation::try_zeroed_vec(layout.words())
        .map_err(|()| Error::OutOfMemory(format!("the host has no room to restore pool {name:?}")))?;
    for (word, &bytes) in buffer[COUNTERS].iter_mut().zip(counters) {
        *word = u32::from_le_bytes(bytes);
    }
    let mut alive = 0;
    for (place, &bytes) in generations.iter().enumerate() {
        let generation = u32::from_le_bytes(bytes);
        buffer[layout.generations().start + place] = generation;
        buffer[layout.alive_mask() + place / 32] |= (generation % 2) << (place % 32);
        alive += generation % 2;
    }
    let counters = Counters::from_words(&buffer);
    if counters.alive != alive || counters.births.wrapping_sub(counters.deaths) != u64::from(alive) {
        return refuse("the saved state is damaged: its counters do not match its bodies");
    }
    Ok(buffer)
}
