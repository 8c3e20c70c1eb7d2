//! Checks, prepares and writes what a pass has bound to its descriptors.

use ash::vk;
use field_core::{Device, Error, Recorder, Result};
use field_memory::{BoundImage, Memory};
use field_push::{BindingKind, DescriptorSlot, Given, Resolved};

use crate::Gpu;
use crate::frame_slot::FrameSlot;

/// This many writes go to the driver in one call, from the stack.
const BATCH: usize = 8;

/// Fails if something is bound that this device cannot take.
pub(crate) fn check(device: &Device, resolved: &Resolved<'_>) -> Result<()> {
    let most = device.properties().limits.max_storage_buffer_range;
    resolved.descriptors().try_for_each(|(slot, given)| match given {
        Given::Buffer(buffer) if slot.kind() == BindingKind::StorageBlock && buffer.size() > most.into() => {
            Err(Error::Unsupported(format!(
                "buffer {:?} has {} bytes, but storage block `{}` can reach only {most} on this device \
                 (maxStorageBufferRange); pass it as a buffer reference, which reaches 4 GiB",
                buffer.name(),
                buffer.size(),
                slot.name()
            )))
        }
        Given::Image(image) => {
            BoundImage::of(image).map_or(Ok(()), |own| own.device().require_same(device, image.name()))
        }
        _ => Ok(()),
    })
}

/// Whether a buffer stands for a uniform block, which the barrier before the pass must then cover.
pub(crate) fn has_uniform_buffer(resolved: &Resolved<'_>) -> bool {
    resolved
        .descriptors()
        .any(|(slot, given)| slot.kind() == BindingKind::UniformBlock && matches!(given, Given::Buffer(_)))
}

/// Brings the mip levels that the pass samples up to date, and notes which it will make stale.
pub(crate) fn prepare_mips(gpu: &Gpu, recorder: &Recorder, resolved: &Resolved<'_>) -> Result<()> {
    let images = || {
        resolved.descriptors().filter_map(|(slot, given)| match given {
            Given::Image(image) if image.has_mips() => Some((slot, BoundImage::of(image)?)),
            _ => None,
        })
    };
    let mut sampled = images().filter(|(slot, _)| slot.kind() != BindingKind::StorageImage);
    sampled.try_for_each(|(slot, image)| match gpu.can_draw() {
        true => image.record_mips(recorder),
        false => Err(Error::Unsupported(format!(
            "`{}` has mip levels, which a device that only computes cannot make",
            slot.name()
        ))),
    })?;
    images().filter(|(slot, _)| slot.is_written()).for_each(|(_, image)| image.mark_written());
    Ok(())
}

/// Fills a new set.
///
/// # Safety
/// The set's layout has these descriptors, and what they are given is alive.
pub(crate) unsafe fn write<'a>(
    memory: &Memory,
    frame: &mut FrameSlot,
    set: vk::DescriptorSet,
    descriptors: impl Iterator<Item = (&'a DescriptorSlot, Given<'a>)>,
) -> Result<()> {
    let mut descriptors = descriptors.peekable();
    while descriptors.peek().is_some() {
        let mut targets = [(vk::DescriptorBufferInfo::default(), vk::DescriptorImageInfo::default()); BATCH];
        let (mut writes, mut count) = ([vk::WriteDescriptorSet::default(); BATCH], 0);
        for ((buffer, image), (slot, given)) in targets.iter_mut().zip(&mut descriptors) {
            let ty = slot.kind().descriptor_type().unwrap_or_default();
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(slot.binding())
                .descriptor_type(ty);
            match given {
                Given::Bytes(bytes) => *buffer = frame.uniforms.push(bytes)?,
                Given::Buffer(given) if slot.size() > 0 => {
                    *buffer = buffer.buffer(given.handle()).range(slot.size() as u64)
                }
                // A range cannot be empty, and one byte holds no element.
                Given::Buffer(given) => *buffer = buffer.buffer(given.handle()).range(given.size().max(1)),
                Given::Sampler(sampler) => image.sampler = memory.sampler(sampler)?,
                Given::Image(given) => {
                    *image = image.image_view(given.view(slot.kind())).image_layout(vk::ImageLayout::GENERAL);
                    if slot.kind() == BindingKind::SampledImage {
                        image.sampler = memory.sampler(given.sampler())?;
                    }
                }
            }
            writes[count] = match given {
                Given::Bytes(_) | Given::Buffer(_) => write.buffer_info(std::slice::from_ref(buffer)),
                Given::Sampler(_) | Given::Image(_) => write.image_info(std::slice::from_ref(image)),
            };
            count += 1;
        }
        // SAFETY: the caller's promise.
        unsafe { memory.device().raw().update_descriptor_sets(&writes[..count], &[]) };
    }
    Ok(())
}
