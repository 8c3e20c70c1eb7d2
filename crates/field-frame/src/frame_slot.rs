//! What one frame in flight has to itself, reused once its tick has finished.

use ash::vk;
use field_core::{Device, Error, Result};
use field_memory::{Memory, UniformArena};
use field_push::BindingKind;

use crate::queue::Queue;
use crate::recent_sets::RecentSets;
use crate::timing::Stopwatch;

const SETS_PER_POOL: u32 = 256;
/// Of each kind, and so the most that one pipeline can have.
pub(crate) const DESCRIPTORS_PER_POOL: u32 = 2048;

pub(crate) struct FrameSlot {
    pub(crate) tick: u64,
    pub(crate) commands: vk::CommandBuffer,
    pub(crate) stopwatch: Stopwatch,
    pub(crate) uniforms: UniformArena,
    pub(crate) recent_sets: RecentSets,
    pool: vk::CommandPool,
    descriptor_pools: Vec<vk::DescriptorPool>,
    pools_used: usize,
    /// The sets and descriptors left in the last pool used.
    room: (u32, u32),
    device: Device,
}

impl FrameSlot {
    pub(crate) fn new(queue: &Queue, memory: &Memory) -> Result<Self> {
        let (stopwatch, raw) = (Stopwatch::new(queue)?, queue.device.raw());
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(queue.family);
        // SAFETY: the family is the device's.
        let pool =
            unsafe { raw.create_command_pool(&info, None) }.map_err(Error::vulkan("vkCreateCommandPool"))?;
        let mut slot = Self {
            tick: 0,
            commands: vk::CommandBuffer::null(),
            stopwatch,
            uniforms: UniformArena::new(memory),
            recent_sets: RecentSets::default(),
            pool,
            descriptor_pools: Vec::new(),
            pools_used: 0,
            room: (0, 0),
            device: queue.device.clone(),
        };
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool is new.
        slot.commands = unsafe { raw.allocate_command_buffers(&info) }
            .map_err(Error::vulkan("vkAllocateCommandBuffers"))?[0];
        Ok(slot)
    }

    /// # Safety
    /// The slot's last tick has finished.
    pub(crate) unsafe fn begin(&mut self) -> Result<()> {
        let raw = self.device.raw();
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        self.recent_sets.clear();
        // SAFETY: nothing uses the pools or the uniform blocks any more.
        unsafe {
            self.uniforms.reset();
            for &pool in &self.descriptor_pools[..self.pools_used] {
                raw.reset_descriptor_pool(pool, Default::default())
                    .map_err(Error::vulkan("vkResetDescriptorPool"))?;
            }
            (self.pools_used, self.room) = (0, (0, 0));
            raw.reset_command_pool(self.pool, Default::default())
                .map_err(Error::vulkan("vkResetCommandPool"))?;
            raw.begin_command_buffer(self.commands, &once).map_err(Error::vulkan("vkBeginCommandBuffer"))
        }
    }

    /// A set that lasts for this frame. `layout` has this many descriptors.
    pub(crate) fn descriptor_set(
        &mut self,
        layout: vk::DescriptorSetLayout,
        descriptors: u32,
    ) -> Result<vk::DescriptorSet> {
        let raw = self.device.raw();
        if self.room.0 == 0 || self.room.1 < descriptors {
            if self.pools_used == self.descriptor_pools.len() {
                let sizes = BindingKind::BOUND
                    .map(|(_, ty)| vk::DescriptorPoolSize { ty, descriptor_count: DESCRIPTORS_PER_POOL });
                let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_PER_POOL).pool_sizes(&sizes);
                // SAFETY: the description is valid.
                let pool = unsafe { raw.create_descriptor_pool(&info, None) };
                self.descriptor_pools.push(pool.map_err(Error::vulkan("vkCreateDescriptorPool"))?);
            }
            self.pools_used += 1;
            self.room = (SETS_PER_POOL, DESCRIPTORS_PER_POOL);
        }
        self.room = (self.room.0 - 1, self.room.1 - descriptors);
        let (layouts, mut set) = ([layout], vk::DescriptorSet::null());
        let pool = self.descriptor_pools[self.pools_used - 1];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        // SAFETY: there is room for the one set asked for. Ash's wrapper would allocate a `Vec` at every dispatch.
        let result = unsafe { (raw.fp_v1_0().allocate_descriptor_sets)(raw.handle(), &info, &mut set) };
        result.result_with_success(set).map_err(Error::vulkan("vkAllocateDescriptorSets"))
    }
}

impl Drop for FrameSlot {
    fn drop(&mut self) {
        let (pool, descriptor_pools) = (self.pool, std::mem::take(&mut self.descriptor_pools));
        // SAFETY: this runs after every submission that can have used them.
        self.device.defer(move |raw| unsafe {
            raw.destroy_command_pool(pool, None);
            descriptor_pools.into_iter().for_each(|pool| raw.destroy_descriptor_pool(pool, None));
        });
    }
}
