use std::sync::Arc;

use field_core::{Error, Result};
use field_memory::Readback;
use parking_lot::Mutex;

/// A pool's size between two steps, and its totals so far. `alive` is always `births` minus `deaths`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// How many are alive.
    pub alive: u32,
    /// How many have been born.
    pub births: u64,
    /// How many have died.
    pub deaths: u64,
    /// How many births found no place.
    pub refused: u64,
}

impl Counters {
    /// From the words of [`crate::layout::COUNTERS`].
    pub(crate) fn from_words(words: &[u32]) -> Self {
        let total = |at: usize| u64::from(words[at]) | u64::from(words[at + 1]) << 32;
        Self { alive: words[1], births: total(2), deaths: total(4), refused: total(6) }
    }
}

/// Filled when the copy is recorded. The pool holds it until then.
pub(crate) type CountersRead = Arc<Mutex<Option<Readback<u32>>>>;

/// [`Counters`] that are on their way from the device.
#[derive(Debug)]
#[must_use]
pub struct CountersReadback {
    pub(crate) step: u64,
    pub(crate) read: CountersRead,
}

impl CountersReadback {
    /// The step that was being recorded.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The counters if they have arrived, without waiting.
    ///
    /// # Errors
    /// If the device failed first, or the copy was never recorded.
    pub fn poll(&self) -> Result<Option<Counters>> {
        let is_waiting = Arc::strong_count(&self.read) > 1;
        match &*self.read.lock() {
            Some(read) => Ok(read.poll()?.map(|words| Counters::from_words(&words))),
            None if is_waiting => Ok(None),
            None => {
                Err(Error::Invalid("the pool's counters could not be copied at the end of their step".into()))
            }
        }
    }
}
