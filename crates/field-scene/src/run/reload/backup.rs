//! Lets the setup passes of a new scene run on buffers that must keep both their contents and their addresses.

use field_core::Submit;
use field_frame::Gpu;
use field_memory::Buffer;

use crate::Result;
use crate::file::BufferSpec;
use crate::run::buffers::{SceneBuffer, record_copy};
use crate::run::halves::Turns;

pub(super) struct Backup<'a> {
    buffer: &'a SceneBuffer,
    /// In the order of its distinct halves.
    copies: Vec<Buffer<u8>>,
    newest_address: u64,
}

impl<'a> Backup<'a> {
    pub(super) fn take(buffer: &'a SceneBuffer, spec: &BufferSpec, gpu: &mut Gpu) -> Result<Self> {
        let halves = buffer.halves.distinct();
        let copies = halves.iter().map(|half| gpu.buffer(&spec.name).zeroed(spec.policy, half.len()));
        let copies = copies.collect::<field_core::Result<Vec<_>>>()?;
        copy(halves, &copies, gpu)?;
        Ok(Self { buffer, copies, newest_address: buffer.halves.newest().address() })
    }

    pub(super) fn put_back(self, gpu: &mut Gpu) -> Result<()> {
        let halves = &self.buffer.halves;
        if halves.newest().address() != self.newest_address {
            halves.turn();
        }
        copy(&self.copies, halves.distinct(), gpu)
    }
}

fn copy(from: &[Buffer<u8>], to: &[Buffer<u8>], gpu: &mut Gpu) -> Result<()> {
    let memory = gpu.memory().clone();
    Ok(gpu.submit_and_wait(&mut |recorder| {
        // A waiting clear or write would otherwise come after the copy.
        memory.record_transfers(recorder)?;
        from.iter().zip(to).for_each(|(from, to)| record_copy(from, to, recorder));
        Ok(())
    })?)
}
