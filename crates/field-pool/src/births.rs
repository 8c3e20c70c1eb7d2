use std::any::Any;
use std::fmt;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use field_core::{Error, Instrument, Result, Submit};
use field_memory::{Buffer, Memory, Readback};
use parking_lot::Mutex;

use crate::Pool;

/// One body, told apart from every other that has had its place. It is laid out as the `uvec2` that shaders use.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Pod, Zeroable)]
pub struct Id {
    place: u32,
    generation: u32,
}

impl Id {
    /// What a refused birth gets. It is never alive.
    pub const NOBODY: Self = Self { place: u32::MAX, generation: 0 };

    /// The body's index in your buffers.
    pub fn place(self) -> u32 {
        self.place
    }

    /// 1 for the first body in a place, 3 for the second, and so on.
    pub fn generation(self) -> u32 {
        self.generation
    }
}

/// Births for [`Pool::spawn`], with what each newborn's place is to hold.
#[must_use]
pub struct Births {
    pub(crate) count: u32,
    pub(crate) columns: Vec<Column>,
}

/// A value for each birth, and the buffer that gets them.
pub(crate) struct Column {
    pub(crate) address: u64,
    pub(crate) element_words: u32,
    pub(crate) words: Vec<u32>,
    pub(crate) memory: Memory,
    name: String,
    len: usize,
    _keep_alive: Box<dyn Any + Send>,
}

impl Births {
    /// `count` births. Unless you add values, their places keep what they held.
    pub fn new(count: u32) -> Self {
        Self { count, columns: Vec::new() }
    }

    /// Puts `values[n]` in `buffer` at the place of birth `n`. Call it for each buffer, and each half of a ping-pong.
    ///
    /// # Errors
    /// Unless there is one value for each birth, and their size is a multiple of 4 bytes.
    pub fn with<T: Pod>(mut self, buffer: &Buffer<T>, values: &[T]) -> Result<Self> {
        let (name, count, size) = (buffer.name(), self.count, size_of::<T>());
        if values.len() != count as usize {
            let given = values.len();
            return Err(Error::Invalid(format!(
                "{count} births were given {given} values for buffer {name:?}"
            )));
        }
        if !size.is_multiple_of(4) || !(4..1 << 31).contains(&size) {
            return Err(Error::Invalid(format!(
                "a birth writes whole 32-bit words, but an element of buffer {name:?} has {size} bytes"
            )));
        }
        self.columns.push(Column {
            address: buffer.address(),
            element_words: size as u32 / 4,
            words: bytemuck::pod_collect_to_vec(values),
            memory: buffer.memory().clone(),
            name: name.to_owned(),
            len: buffer.len(),
            _keep_alive: Box::new(buffer.clone()),
        });
        Ok(self)
    }

    /// Fails unless every buffer is on the pool's device and has an element for each of its places.
    pub(crate) fn check_fits(&self, pool: &Pool) -> Result<()> {
        for Column { memory, name, len, .. } in &self.columns {
            memory.device().require_same(pool.device(), &format!("buffer {name:?}"))?;
            if *len < pool.capacity() as usize {
                let (pool, capacity) = (pool.name(), pool.capacity());
                return Err(Error::Invalid(format!(
                    "buffer {name:?} has {len} elements, but pool {pool:?} has {capacity} places"
                )));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Births {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let buffers: Vec<_> = self.columns.iter().map(|column| &column.name).collect();
        f.debug_struct("Births").field("count", &self.count).field("buffers", &buffers).finish()
    }
}

/// Filled when the births are recorded. The pool holds it until then.
pub(crate) type IdReads = Arc<Mutex<Option<Vec<Readback<u32>>>>>;

/// The ids of some [`Births`], in their order, with [`Id::NOBODY`] for each one refused.
///
/// If it is dropped before the births are recorded, nothing is read back.
#[derive(Debug)]
pub struct BirthIds {
    pub(crate) pool: Pool,
    pub(crate) count: u32,
    pub(crate) reads: IdReads,
}

impl BirthIds {
    /// The ids if they have arrived, without waiting.
    ///
    /// # Errors
    /// If the device failed, or the ids can never come, as when [`Pool::restore`] cancelled the births.
    pub fn poll(&self) -> Result<Option<Vec<Id>>> {
        let is_waiting = Arc::strong_count(&self.reads) > 1;
        let reads = self.reads.lock();
        let Some(reads) = &*reads else {
            self.pool.device().check()?;
            let lost =
                || Error::Invalid("these births were cancelled, or their ids could not be read".into());
            return if is_waiting { Ok(None) } else { Err(lost()) };
        };
        let mut ids = Vec::new();
        for read in reads {
            let Some(words) = read.poll()? else { return Ok(None) };
            ids.extend_from_slice(bytemuck::cast_slice(&words));
        }
        ids.resize(self.count as usize, Id::NOBODY);
        Ok(Some(ids))
    }

    /// Carries out the births if they are still waiting, and waits for the ids.
    pub fn wait(self, queue: &mut (impl Submit + ?Sized)) -> Result<Vec<Id>> {
        self.pool.read(queue)?;
        self.poll()?.ok_or_else(|| Error::Invalid("`Submit::submit_and_wait` did not wait".into()))
    }
}
