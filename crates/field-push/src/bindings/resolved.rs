//! What one dispatch or draw must record.

use field_core::{Error, Result, Sampler};

use crate::interface::{CELL, DescriptorSlot, Interface};
use crate::target::{Resource, Store};
use crate::{BufferRef, ImageRef, StorageBlock};

/// What one dispatch or draw must record.
#[derive(Clone, Copy, Debug)]
pub struct Resolved<'a> {
    pub(super) store: &'a Store,
    pub(super) interface: &'a Interface,
}

/// What is bound to a descriptor.
#[derive(Clone, Copy, Debug)]
pub enum Given<'a> {
    /// To a storage block, or to a whole uniform block.
    Buffer(&'a BufferRef),
    /// The members of a uniform block, laid out for the shader. They need memory that lasts as long as the pass.
    Bytes(&'a [u8]),
    /// To any kind of image.
    Image(&'a ImageRef),
    /// To a sampler without an image.
    Sampler(Sampler),
}

impl<'a> Resolved<'a> {
    /// The bytes for `vkCmdPushConstants`, from offset 0. They are empty if there is no push block.
    #[inline]
    pub fn push_bytes(&self) -> &'a [u8] {
        &self.store.bytes[..self.interface.push_size as usize]
    }

    /// Each storage block with its buffer, by set and then by binding.
    #[inline]
    pub fn storage(&self) -> impl Iterator<Item = (&'a StorageBlock, &'a BufferRef)> + use<'a> {
        let cells = &self.store.resources[(self.interface.push_size as usize).div_ceil(CELL)..];
        self.interface.storage.iter().zip(cells).filter_map(|(block, cell)| match cell {
            Some(Resource::Buffer(buffer)) => Some((block, buffer)),
            _ => None,
        })
    }

    /// Each descriptor that the pipeline uses, with what is bound to it, by set and then by binding.
    #[inline]
    pub fn descriptors(&self) -> impl Iterator<Item = (&'a DescriptorSlot, Given<'a>)> + use<'a> {
        let store = self.store;
        self.interface.used.iter().filter_map(move |slot| {
            let given = match &store.resources[slot.cell] {
                Some(Resource::Buffer(buffer)) => Given::Buffer(buffer),
                Some(Resource::Image(image)) => Given::Image(image),
                &Some(Resource::Sampler(sampler)) => Given::Sampler(sampler),
                None if slot.bytes.is_empty() => return None,
                None => Given::Bytes(&store.bytes[slot.bytes.clone()]),
            };
            Some((slot, given))
        })
    }

    /// Fails if a shader joins a texture to a sampler that cannot filter it.
    #[inline]
    pub(super) fn check_samplings(&self) -> Result<()> {
        for &(texture, sampler) in &self.interface.samplings {
            if let (Some(Resource::Image(image)), &Some(Resource::Sampler(given))) =
                (&self.store.resources[texture], &self.store.resources[sampler])
                && let Some(why) = image.misfit_with(given)
            {
                let name =
                    self.interface.used.iter().find(|slot| slot.cell == sampler).map_or("", |it| it.name());
                return Err(Error::Binding(format!("`{name}`: {why}")));
            }
        }
        Ok(())
    }
}
