//! The few samplers that there can be, each made when it is first asked for.

use ash::vk;
use field_core::{Device, Error, Filter, Result, Sampler, Wrap};
use parking_lot::Mutex;

use crate::Memory;

pub(crate) struct Samplers {
    made: Mutex<Vec<(Sampler, vk::Sampler)>>,
    device: Device,
}

impl Samplers {
    pub(crate) fn new(device: &Device) -> Self {
        Self { made: Mutex::default(), device: device.clone() }
    }
}

impl Memory {
    /// The Vulkan sampler that samples in this way. It lasts as long as this allocator.
    pub fn sampler(&self, sampler: Sampler) -> Result<vk::Sampler> {
        let mut made = self.0.samplers.made.lock();
        if let Some(&(_, raw)) = made.iter().find(|(known, _)| *known == sampler) {
            return Ok(raw);
        }
        let (filter, between_levels) = match sampler.filter {
            Filter::Linear => (vk::Filter::LINEAR, vk::SamplerMipmapMode::LINEAR),
            Filter::Nearest => (vk::Filter::NEAREST, vk::SamplerMipmapMode::NEAREST),
        };
        let wrap = match sampler.wrap {
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            _ => vk::SamplerAddressMode::REPEAT,
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .mipmap_mode(between_levels)
            .address_mode_u(wrap)
            .address_mode_v(wrap)
            .address_mode_w(wrap)
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: every device has these modes.
        let raw = unsafe { self.device().raw().create_sampler(&info, None) }
            .map_err(Error::vulkan("vkCreateSampler"))?;
        Ok(made.push_mut((sampler, raw)).1)
    }
}

impl Drop for Samplers {
    fn drop(&mut self) {
        let made = std::mem::take(self.made.get_mut());
        // SAFETY: this runs after every submission that can have used them.
        self.device
            .defer(move |raw| made.into_iter().for_each(|(_, it)| unsafe { raw.destroy_sampler(it, None) }));
    }
}
