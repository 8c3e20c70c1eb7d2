//! A pipeline's layout, and the recording of the push constants and descriptors that fill it.

use ash::vk;
use field_core::{Device, Error, Recorder, Result};
use field_push::{Bindings, Resolved, StorageBlock};

use crate::frame_slot::FrameSlot;

pub(crate) struct PipelineLayout {
    pub(crate) raw: vk::PipelineLayout,
    /// Each set's layout, and how many blocks it has.
    sets: Vec<(vk::DescriptorSetLayout, u32)>,
    push_stages: vk::ShaderStageFlags,
    pub(crate) device: Device,
}

impl PipelineLayout {
    /// The bindings' shaders must have passed `support::check`. A guard has a push size of its own.
    pub(crate) fn new(
        device: &Device,
        bindings: &Bindings,
        stages: vk::ShaderStageFlags,
        guarded_push: Option<u32>,
    ) -> Result<Self> {
        bindings.check_push_limit(device.properties().limits.max_push_constants_size)?;
        let guarded_push =
            guarded_push.map(|size| vk::PushConstantRange { stage_flags: stages, offset: 0, size });
        let push = guarded_push.or(bindings.push_range()).filter(|range| range.size > 0);
        let blocks = bindings.storage_blocks();
        // Every stage is given every block, so those of a draw's two stages count together.
        let most = device.properties().limits.max_per_stage_descriptor_storage_buffers as usize;
        if blocks.chunk_by(|a, b| (a.set(), a.binding()) == (b.set(), b.binding())).count() > most {
            return Err(Error::Unsupported(format!(
                "the stages together have more than this device's {most} storage blocks \
                 (maxPerStageDescriptorStorageBuffers); pass some as buffer references"
            )));
        }
        let push_stages = push.unwrap_or_default().stage_flags;
        let mut layout =
            Self { raw: vk::PipelineLayout::null(), sets: Vec::new(), push_stages, device: device.clone() };
        for set in 0..blocks.last().map_or(0, |block| block.set() + 1) {
            let entry = |block: &StorageBlock| {
                let entry = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stages);
                Some(entry.binding(block.binding()).descriptor_type(block.kind().descriptor_type()?))
            };
            let mut entries: Vec<_> =
                blocks.iter().filter(|block| block.set() == set).filter_map(entry).collect();
            entries.dedup_by_key(|entry| entry.binding);
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            // SAFETY: the bindings are distinct and within the device's limits.
            let created = unsafe { device.raw().create_descriptor_set_layout(&info, None) };
            layout
                .sets
                .push((created.map_err(Error::vulkan("vkCreateDescriptorSetLayout"))?, entries.len() as u32));
        }
        let sets: Vec<_> = layout.sets.iter().map(|&(set, _)| set).collect();
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(push.as_slice());
        // SAFETY: the sets and the range are within the device's limits.
        layout.raw = unsafe { device.raw().create_pipeline_layout(&info, None) }
            .map_err(Error::vulkan("vkCreatePipelineLayout"))?;
        Ok(layout)
    }

    pub(crate) fn check(&self, resolved: &Resolved<'_>) -> Result<()> {
        let most = self.device.properties().limits.max_storage_buffer_range;
        match resolved.storage().find(|(_, buffer)| buffer.size() > most.into()) {
            None => Ok(()),
            Some((block, buffer)) => Err(Error::Unsupported(format!(
                "buffer {:?} has {} bytes, but storage block `{}` can reach only {most} on this device \
                 (maxStorageBufferRange); pass it as a buffer reference, which reaches 4 GiB",
                buffer.name(),
                buffer.size(),
                block.name()
            ))),
        }
    }

    /// # Safety
    /// `resolved` comes from bindings for this layout and passed `check`, and its buffers are live. `push` fills the
    /// layout's range.
    pub(crate) unsafe fn record(
        &self,
        recorder: &Recorder,
        slot: &mut FrameSlot,
        bind_point: vk::PipelineBindPoint,
        resolved: &Resolved<'_>,
        push: &[u8],
    ) -> Result<()> {
        let (raw, commands) = (self.device.raw(), recorder.commands());
        for (index, &(layout, blocks)) in (0..).zip(&self.sets).filter(|(_, (_, blocks))| *blocks > 0) {
            let set = slot.descriptor_set(layout, blocks)?;
            for (block, buffer) in resolved.storage().filter(|(block, _)| block.set() == index) {
                // A range cannot be empty, and one byte holds no element.
                let range = [vk::DescriptorBufferInfo {
                    buffer: buffer.handle(),
                    offset: 0,
                    range: buffer.size().max(1),
                }];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(block.binding())
                    .descriptor_type(block.kind().descriptor_type().unwrap_or_default())
                    .buffer_info(&range);
                // SAFETY: the set is new, and the caller answers for the buffer.
                unsafe { raw.update_descriptor_sets(&[write], &[]) };
            }
            // SAFETY: the recorder is recording, and the set has this layout.
            unsafe { raw.cmd_bind_descriptor_sets(commands, bind_point, self.raw, index, &[set], &[]) };
        }
        if !push.is_empty() {
            // SAFETY: the bytes are exactly the layout's range.
            unsafe { raw.cmd_push_constants(commands, self.raw, self.push_stages, 0, push) };
        }
        Ok(())
    }
}

impl Drop for PipelineLayout {
    fn drop(&mut self) {
        let (layout, sets) = (self.raw, std::mem::take(&mut self.sets));
        // SAFETY: this runs after every submission that can have used them; a null layout is ignored.
        self.device.defer(move |raw| unsafe {
            raw.destroy_pipeline_layout(layout, None);
            sets.into_iter().for_each(|(set, _)| raw.destroy_descriptor_set_layout(set, None));
        });
    }
}
