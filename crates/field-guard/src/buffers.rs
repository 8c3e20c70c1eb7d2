//! The buffers that users' code may touch, and the table in which shaders search them.

use std::collections::BTreeMap;
use std::sync::Arc;

use field_core::Result;
use field_memory::{Buffer, Memory};

use crate::layout::Landing;

/// A buffer from some address on.
pub(crate) struct Rest {
    pub(crate) name: Arc<str>,
    pub(crate) bytes: u64,
}

/// What `_reach.glsl` searches.
pub(crate) struct Table {
    pub(crate) entries: Buffer<[u32; 8]>,
    pub(crate) names: Arc<[Arc<str>]>,
    revision: u64,
}

pub(crate) struct Buffers {
    memory: Memory,
    /// Those that the allocator does not know, by address.
    foreign: BTreeMap<u64, Rest>,
    table: Option<Table>,
}

impl Buffers {
    pub(crate) fn new(memory: &Memory) -> Self {
        Self { memory: memory.clone(), foreign: BTreeMap::new(), table: None }
    }

    pub(crate) fn set_foreign(&mut self, address: u64, buffer: Option<Rest>) {
        self.table = None;
        match buffer {
            Some(buffer) => self.foreign.insert(address, buffer),
            None => self.foreign.remove(&address),
        };
    }

    pub(crate) fn at(&self, address: u64) -> Option<Rest> {
        let rest =
            |name, start: u64, bytes: u64| Some(Rest { name, bytes: bytes.checked_sub(address - start)? });
        let foreign = self.foreign.range(..=address).next_back();
        let foreign = foreign.and_then(|(&start, it)| rest(it.name.clone(), start, it.bytes));
        let own = self.memory.buffer_at(address).filter(|it| !it.is_private);
        // An address at the end of one buffer can be the start of the next.
        let both = foreign.into_iter().chain(own.and_then(|it| rest(it.name, it.address, it.bytes)));
        both.max_by_key(|rest| rest.bytes)
    }

    /// A new table takes new memory, since passes in flight still search the old one.
    pub(crate) fn table(&mut self) -> Result<&Table> {
        let known = self.table.take();
        let table = match (self.memory.buffers_unless(known.as_ref().map(|table| table.revision)), known) {
            (None, Some(known)) => known,
            (news, _) => {
                let (revision, own) = news.unwrap_or_default();
                let own = own.into_iter().map(|it| (it.address, it.bytes, it.name));
                let foreign = self.foreign.iter().map(|(&address, it)| (address, it.bytes, it.name.clone()));
                let mut all: Vec<_> = own.chain(foreign).collect();
                all.sort();
                let entries = all.iter().enumerate().map(|(index, &(address, bytes, _))| {
                    let [low, high, few, many] =
                        [address, address >> 32, bytes, bytes >> 32].map(|it| it as u32);
                    [low, high, few, many, Landing::Listed(index).to_word(), 0, 0, 0]
                });
                let entries: Vec<_> = std::iter::once([0; 8]).chain(entries).collect();
                let entries = self.memory.buffer("guard table").private().hosted(&entries)?;
                Table { entries, names: all.into_iter().map(|(.., name)| name).collect(), revision }
            }
        };
        Ok(self.table.insert(table))
    }
}
