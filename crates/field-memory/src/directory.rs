//! Which buffers are alive, by address. A guard checks a shader's pointers against this.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;

use crate::Memory;

/// A buffer that is alive.
#[derive(Clone, Debug)]
pub struct LiveBuffer {
    /// The name that it was given.
    pub name: Arc<str>,
    /// Its Vulkan handle.
    pub handle: vk::Buffer,
    /// Where it starts.
    pub address: u64,
    /// The size of its elements together.
    pub bytes: u64,
    /// Whether it is an instrument's, which users' code has no business with.
    pub is_private: bool,
}

#[derive(Default)]
pub(crate) struct Directory {
    buffers: BTreeMap<u64, LiveBuffer>,
    /// Counts the changes to the buffers that are not private.
    revision: u64,
}

impl Directory {
    pub(crate) fn add(&mut self, buffer: LiveBuffer) {
        self.revision += u64::from(!buffer.is_private);
        self.buffers.insert(buffer.address, buffer);
    }

    pub(crate) fn remove(&mut self, address: u64) {
        self.revision += u64::from(self.buffers.remove(&address).is_some_and(|buffer| !buffer.is_private));
    }
}

#[doc(hidden)]
impl Memory {
    /// The buffer that an address lies in, or just behind.
    pub fn buffer_at(&self, address: u64) -> Option<LiveBuffer> {
        let directory = self.0.directory.lock();
        let (_, buffer) = directory.buffers.range(..=address).next_back()?;
        (address - buffer.address <= buffer.bytes).then(|| buffer.clone())
    }

    /// The buffers that are not private, with the list's revision, unless that is still `known`.
    pub fn buffers_unless(&self, known: Option<u64>) -> Option<(u64, Vec<LiveBuffer>)> {
        let directory = self.0.directory.lock();
        let public = directory.buffers.values().filter(|buffer| !buffer.is_private);
        (known != Some(directory.revision)).then(|| (directory.revision, public.cloned().collect()))
    }
}
