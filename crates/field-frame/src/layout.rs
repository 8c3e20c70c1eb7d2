//! A pipeline's layout, and the recording of the push constants and descriptors that fill it.

use ash::vk;
use field_core::{Device, Error, Recorder, Result};
use field_push::{Bindings, DescriptorSlot, Resolved};

use crate::{Gpu, descriptors};

pub(crate) struct PipelineLayout {
    pub(crate) raw: vk::PipelineLayout,
    /// Each set's layout, and how many descriptors it has.
    sets: Vec<(vk::DescriptorSetLayout, u32)>,
    push_stages: vk::ShaderStageFlags,
    pub(crate) device: Device,
}

impl PipelineLayout {
    /// The bindings must have passed `support::check_descriptors`. A guard has a push size of its own.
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
        let slots = bindings.descriptors();
        let push_stages = push.unwrap_or_default().stage_flags;
        let mut layout =
            Self { raw: vk::PipelineLayout::null(), sets: Vec::new(), push_stages, device: device.clone() };
        for set in 0..slots.last().map_or(0, |slot| slot.set() + 1) {
            let entry = |slot: &DescriptorSlot| {
                let entry = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stages);
                Some(entry.binding(slot.binding()).descriptor_type(slot.kind().descriptor_type()?))
            };
            let entries: Vec<_> = slots.iter().filter(|slot| slot.set() == set).filter_map(entry).collect();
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

    /// # Safety
    /// `resolved` comes from bindings for this layout and passed `descriptors::check`, and its buffers and images are
    /// live. `push` fills the layout's range.
    pub(crate) unsafe fn record(
        &self,
        recorder: &Recorder,
        gpu: &mut Gpu,
        bind_point: vk::PipelineBindPoint,
        resolved: &Resolved<'_>,
        push: &[u8],
    ) -> Result<()> {
        let (raw, commands) = (self.device.raw(), recorder.commands());
        let (memory, frame) = gpu.memory_and_slot();
        for (index, &(layout, count)) in (0..).zip(&self.sets).filter(|(_, (_, count))| *count > 0) {
            let own = || resolved.descriptors().filter(|(slot, _)| slot.set() == index);
            let set = match frame.recent_sets.find(layout, own()) {
                Some(set) => set,
                None => {
                    let set = frame.descriptor_set(layout, count)?;
                    // SAFETY: the set was made for these descriptors, and the caller answers for what they are given.
                    unsafe { descriptors::write(memory, frame, set, own()) }?;
                    frame.recent_sets.remember(set);
                    set
                }
            };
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
