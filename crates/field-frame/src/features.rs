//! The device features that we turn on, by their Vulkan names.

use ash::vk;

pub(crate) const REQUIRED: [&str; 6] = [
    "bufferDeviceAddress",
    "timelineSemaphore",
    "dynamicRendering",
    // A shader can need these without declaring a capability, so it could not be refused for lack of them.
    "scalarBlockLayout",
    "shaderSubgroupExtendedTypes",
    "maintenance4",
];

#[derive(Default)]
pub(crate) struct Features {
    pub(crate) v10: vk::PhysicalDeviceFeatures,
    pub(crate) v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub(crate) v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub(crate) v13: vk::PhysicalDeviceVulkan13Features<'static>,
    pub(crate) names: Vec<&'static str>,
    /// Those that we would turn on if the device had them, too.
    pub(crate) known: Vec<&'static str>,
}

impl Features {
    /// Whatever a shader may ask for and the device has, but for `without`. None of it slows other shaders down.
    ///
    /// # Safety
    /// `physical` is one of `instance`'s, and both have Vulkan 1.3.
    pub(crate) unsafe fn wanted(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        without: &[String],
    ) -> Self {
        let mut has = Self::default();
        let mut all = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut has.v11)
            .push_next(&mut has.v12)
            .push_next(&mut has.v13);
        // SAFETY: the caller's promise.
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        has.v10 = all.features;

        let mut wanted = Self::default();
        macro_rules! want {
            ($($version:ident . $field:ident $name:literal,)*) => {$(
                wanted.known.push($name);
                if has.$version.$field == vk::TRUE && !without.iter().any(|name| name == $name) {
                    wanted.$version.$field = vk::TRUE;
                    wanted.names.push($name);
                }
            )*};
        }
        want! {
            v10.fragment_stores_and_atomics "fragmentStoresAndAtomics",
            v10.vertex_pipeline_stores_and_atomics "vertexPipelineStoresAndAtomics",
            v10.large_points "largePoints",
            v10.draw_indirect_first_instance "drawIndirectFirstInstance",
            v10.shader_clip_distance "shaderClipDistance",
            v10.shader_cull_distance "shaderCullDistance",
            v10.shader_float64 "shaderFloat64",
            v10.shader_int16 "shaderInt16",
            v10.shader_int64 "shaderInt64",
            v11.shader_draw_parameters "shaderDrawParameters",
            v11.storage_buffer16_bit_access "storageBuffer16BitAccess",
            v11.storage_input_output16 "storageInputOutput16",
            v11.storage_push_constant16 "storagePushConstant16",
            v11.uniform_and_storage_buffer16_bit_access "uniformAndStorageBuffer16BitAccess",
            v12.buffer_device_address "bufferDeviceAddress",
            v12.scalar_block_layout "scalarBlockLayout",
            v12.shader_buffer_int64_atomics "shaderBufferInt64Atomics",
            v12.shader_float16 "shaderFloat16",
            v12.shader_int8 "shaderInt8",
            v12.shader_shared_int64_atomics "shaderSharedInt64Atomics",
            v12.shader_subgroup_extended_types "shaderSubgroupExtendedTypes",
            v12.storage_buffer8_bit_access "storageBuffer8BitAccess",
            v12.storage_push_constant8 "storagePushConstant8",
            v12.timeline_semaphore "timelineSemaphore",
            v12.uniform_and_storage_buffer8_bit_access "uniformAndStorageBuffer8BitAccess",
            v12.vulkan_memory_model "vulkanMemoryModel",
            v12.vulkan_memory_model_device_scope "vulkanMemoryModelDeviceScope",
            v13.dynamic_rendering "dynamicRendering",
            v13.maintenance4 "maintenance4",
            v13.shader_demote_to_helper_invocation "shaderDemoteToHelperInvocation",
            v13.shader_terminate_invocation "shaderTerminateInvocation",
        }
        wanted
    }
}
