//! Bytes that go to the device again and again.

use ash::vk;
use field_core::Result;
use field_memory::{Buffer, Memory};

/// Its buffer only grows, and is always written whole, so that the same staging blocks fit every frame.
pub(super) struct Stream {
    name: &'static str,
    bytes: Vec<u8>,
    capacity: usize,
    buffer: Option<Buffer<u8>>,
}

impl Stream {
    pub(super) fn new(name: &'static str, capacity: usize) -> Self {
        Self { name, bytes: Vec::new(), capacity, buffer: None }
    }

    /// Returns the offset at which `bytes` will be.
    pub(super) fn push(&mut self, bytes: &[u8]) -> u64 {
        let offset = self.bytes.len() as u64;
        self.bytes.extend_from_slice(bytes);
        offset
    }

    /// Queues what was pushed for the next `record_transfers`, and starts again.
    pub(super) fn send(&mut self, memory: &Memory) -> Result<vk::Buffer> {
        self.capacity = self.capacity.max(self.bytes.len().next_power_of_two());
        // Copied from zeroed memory, as `resize` takes milliseconds in a debug build.
        self.bytes.extend_from_slice(&vec![0; self.capacity - self.bytes.len()]);
        let sent = match &self.buffer {
            Some(buffer) if buffer.len() == self.capacity => {
                buffer.write(0, &self.bytes).map(|()| buffer.raw())
            }
            _ => memory.buffer(self.name).stream_writes(&self.bytes).map(|new| self.buffer.insert(new).raw()),
        };
        self.bytes.clear();
        sent
    }
}
