//! The device features and extensions that we turn on, by their Vulkan names.

use std::ffi::CStr;

use ash::{amd, ext, google, khr, vk};
use field_core::{Error, Result};

use crate::instance::Instance;

pub(crate) const REQUIRED: [&str; 6] = [
    "bufferDeviceAddress",
    "timelineSemaphore",
    "dynamicRendering",
    // A shader can need these without declaring a capability, so it could not be refused for lack of them.
    "scalarBlockLayout",
    "shaderSubgroupExtendedTypes",
    "maintenance4",
];

/// Extensions for shaders that have no features.
const PLAIN_EXTENSIONS: [&CStr; 10] = [
    amd::gcn_shader::NAME,
    amd::gpu_shader_half_float::NAME,
    amd::gpu_shader_int16::NAME,
    amd::shader_ballot::NAME,
    amd::shader_trinary_minmax::NAME,
    ext::shader_subgroup_ballot::NAME,
    ext::shader_subgroup_vote::NAME,
    google::decorate_string::NAME,
    google::hlsl_functionality1::NAME,
    google::user_type::NAME,
];

/// A validation layer from before this version takes any use of these extensions for an error.
const RECENT_VERSION: u32 = vk::make_api_version(0, 1, 3, 280);
const RECENT_EXTENSIONS: [&CStr; 3] = [
    khr::shader_expect_assume::NAME,
    khr::shader_maximal_reconvergence::NAME,
    khr::shader_subgroup_rotate::NAME,
];

/// Defines `Structures` from the features of Vulkan 1.0, and then each further structure with its extension.
macro_rules! structures {
    (
        v10 { $($core_field:ident $core_name:literal,)* }
        $($part:ident: $structure:ident = $extension:expr => { $($field:ident $name:literal,)* })*
    ) => {
        /// Every feature that we turn on if the device has it.
        pub(crate) const KNOWN: &[&str] = &[$($core_name,)* $($($name,)*)*];
        const EXTENSIONS_WITH_FEATURES: &[Option<&CStr>] = &[$($extension),*];

        #[derive(Default)]
        struct Structures {
            v10: vk::PhysicalDeviceFeatures,
            $($part: vk::$structure<'static>,)*
        }

        impl Structures {
            /// Links the structures that a device with these extensions knows. It is called once.
            fn chain(&mut self, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
                let is_known = |extension: Option<&CStr>| extension.is_none_or(|it| extensions.contains(&it));
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.v10);
                $(if is_known($extension) {
                    chain = chain.push_next(&mut self.$part);
                })*
                chain
            }

            /// A copy with only the known features that are on here and that `keep` agrees to.
            fn filter(&self, mut keep: impl FnMut(&'static str) -> bool) -> Self {
                let mut kept = Self::default();
                $(kept.v10.$core_field = (self.v10.$core_field == vk::TRUE && keep($core_name)).into();)*
                $($(kept.$part.$field = (self.$part.$field == vk::TRUE && keep($name)).into();)*)*
                kept
            }
        }
    };
}

structures! {
    v10 {
        draw_indirect_first_instance "drawIndirectFirstInstance",
        fragment_stores_and_atomics "fragmentStoresAndAtomics",
        geometry_shader "geometryShader",
        large_points "largePoints",
        sample_rate_shading "sampleRateShading",
        shader_clip_distance "shaderClipDistance",
        shader_cull_distance "shaderCullDistance",
        shader_float64 "shaderFloat64",
        shader_image_gather_extended "shaderImageGatherExtended",
        shader_int16 "shaderInt16",
        shader_int64 "shaderInt64",
        shader_storage_image_extended_formats "shaderStorageImageExtendedFormats",
        shader_storage_image_read_without_format "shaderStorageImageReadWithoutFormat",
        shader_storage_image_write_without_format "shaderStorageImageWriteWithoutFormat",
        vertex_pipeline_stores_and_atomics "vertexPipelineStoresAndAtomics",
    }
    v11: PhysicalDeviceVulkan11Features = None => {
        multiview "multiview",
        shader_draw_parameters "shaderDrawParameters",
        storage_buffer16_bit_access "storageBuffer16BitAccess",
        storage_input_output16 "storageInputOutput16",
        storage_push_constant16 "storagePushConstant16",
        uniform_and_storage_buffer16_bit_access "uniformAndStorageBuffer16BitAccess",
        variable_pointers "variablePointers",
        variable_pointers_storage_buffer "variablePointersStorageBuffer",
    }
    v12: PhysicalDeviceVulkan12Features = None => {
        buffer_device_address "bufferDeviceAddress",
        scalar_block_layout "scalarBlockLayout",
        shader_buffer_int64_atomics "shaderBufferInt64Atomics",
        shader_float16 "shaderFloat16",
        shader_int8 "shaderInt8",
        shader_shared_int64_atomics "shaderSharedInt64Atomics",
        shader_subgroup_extended_types "shaderSubgroupExtendedTypes",
        storage_buffer8_bit_access "storageBuffer8BitAccess",
        storage_push_constant8 "storagePushConstant8",
        subgroup_broadcast_dynamic_id "subgroupBroadcastDynamicId",
        timeline_semaphore "timelineSemaphore",
        uniform_and_storage_buffer8_bit_access "uniformAndStorageBuffer8BitAccess",
        uniform_buffer_standard_layout "uniformBufferStandardLayout",
        vulkan_memory_model "vulkanMemoryModel",
        vulkan_memory_model_device_scope "vulkanMemoryModelDeviceScope",
    }
    v13: PhysicalDeviceVulkan13Features = None => {
        dynamic_rendering "dynamicRendering",
        maintenance4 "maintenance4",
        robust_image_access "robustImageAccess",
        shader_demote_to_helper_invocation "shaderDemoteToHelperInvocation",
        shader_integer_dot_product "shaderIntegerDotProduct",
        shader_terminate_invocation "shaderTerminateInvocation",
        shader_zero_initialize_workgroup_memory "shaderZeroInitializeWorkgroupMemory",
    }
    atomic_float: PhysicalDeviceShaderAtomicFloatFeaturesEXT =
        Some(ext::shader_atomic_float::NAME) => {
        shader_buffer_float32_atomics "shaderBufferFloat32Atomics",
        shader_buffer_float32_atomic_add "shaderBufferFloat32AtomicAdd",
        shader_buffer_float64_atomics "shaderBufferFloat64Atomics",
        shader_buffer_float64_atomic_add "shaderBufferFloat64AtomicAdd",
        shader_image_float32_atomics "shaderImageFloat32Atomics",
        shader_image_float32_atomic_add "shaderImageFloat32AtomicAdd",
        shader_shared_float32_atomics "shaderSharedFloat32Atomics",
        shader_shared_float32_atomic_add "shaderSharedFloat32AtomicAdd",
        shader_shared_float64_atomics "shaderSharedFloat64Atomics",
        shader_shared_float64_atomic_add "shaderSharedFloat64AtomicAdd",
    }
    atomic_float2: PhysicalDeviceShaderAtomicFloat2FeaturesEXT =
        Some(ext::shader_atomic_float2::NAME) => {
        shader_buffer_float16_atomics "shaderBufferFloat16Atomics",
        shader_buffer_float16_atomic_add "shaderBufferFloat16AtomicAdd",
        shader_buffer_float16_atomic_min_max "shaderBufferFloat16AtomicMinMax",
        shader_buffer_float32_atomic_min_max "shaderBufferFloat32AtomicMinMax",
        shader_buffer_float64_atomic_min_max "shaderBufferFloat64AtomicMinMax",
        shader_image_float32_atomic_min_max "shaderImageFloat32AtomicMinMax",
        shader_shared_float16_atomics "shaderSharedFloat16Atomics",
        shader_shared_float16_atomic_add "shaderSharedFloat16AtomicAdd",
        shader_shared_float16_atomic_min_max "shaderSharedFloat16AtomicMinMax",
        shader_shared_float32_atomic_min_max "shaderSharedFloat32AtomicMinMax",
        shader_shared_float64_atomic_min_max "shaderSharedFloat64AtomicMinMax",
    }
    clock: PhysicalDeviceShaderClockFeaturesKHR =
        Some(khr::shader_clock::NAME) => {
        shader_device_clock "shaderDeviceClock",
        shader_subgroup_clock "shaderSubgroupClock",
    }
    expect_assume: PhysicalDeviceShaderExpectAssumeFeaturesKHR =
        Some(khr::shader_expect_assume::NAME) => {
        shader_expect_assume "shaderExpectAssume",
    }
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR =
        Some(khr::shader_maximal_reconvergence::NAME) => {
        shader_maximal_reconvergence "shaderMaximalReconvergence",
    }
    rotate: PhysicalDeviceShaderSubgroupRotateFeaturesKHR =
        Some(khr::shader_subgroup_rotate::NAME) => {
        shader_subgroup_rotate "shaderSubgroupRotate",
        shader_subgroup_rotate_clustered "shaderSubgroupRotateClustered",
    }
    uniform_flow: PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR =
        Some(khr::shader_subgroup_uniform_control_flow::NAME) => {
        shader_subgroup_uniform_control_flow "shaderSubgroupUniformControlFlow",
    }
    portability: PhysicalDevicePortabilitySubsetFeaturesKHR =
        Some(khr::portability_subset::NAME) => {
        shader_sample_rate_interpolation_functions "shaderSampleRateInterpolationFunctions",
    }
}

/// What to open a device with.
pub(crate) struct Features {
    structures: Structures,
    pub(crate) extensions: Vec<&'static CStr>,
    /// The features and the extensions that are on.
    pub(crate) names: Vec<&'static str>,
}

impl Features {
    /// Whatever a shader may ask for and the device has, but for `without`. None of it slows other shaders down.
    ///
    /// # Safety
    /// `physical` is one of `instance`'s, and both have Vulkan 1.3.
    pub(crate) unsafe fn wanted(
        instance: &Instance,
        physical: vk::PhysicalDevice,
        without: &[String],
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let available = unsafe { instance.raw.enumerate_device_extension_properties(physical) }
            .map_err(Error::vulkan("vkEnumerateDeviceExtensionProperties"))?;
        let mut extensions: Vec<_> = shader_extensions()
            .chain(instance.has_surfaces.then_some(khr::swapchain::NAME))
            .filter(|&name| available.iter().any(|it| it.extension_name_as_c_str() == Ok(name)))
            .collect();
        let is_recent = |name: &&CStr| RECENT_EXTENSIONS.contains(name);
        if extensions.iter().any(is_recent) && instance.layer_version().is_some_and(|it| it < RECENT_VERSION)
        {
            extensions.retain(|name| !is_recent(name));
        }

        let mut has = Structures::default();
        let mut chain = has.chain(&extensions);
        // SAFETY: the caller's promise, and the device knows each structure in the chain.
        unsafe { instance.raw.get_physical_device_features2(physical, &mut chain) };
        has.v10 = chain.features;

        let is_allowed = |name: &str| without.iter().all(|left_off| left_off != name);
        let has_device_scope = has.v12.vulkan_memory_model_device_scope == vk::TRUE
            && is_allowed("vulkanMemoryModelDeviceScope");
        let mut names: Vec<_> = extensions.iter().filter_map(|name| name.to_str().ok()).collect();
        let structures = has.filter(|name| {
            let is_kept = is_allowed(name)
                && match name {
                    // Alone, it would forbid the scope that every ordinary atomic has.
                    "vulkanMemoryModel" => has_device_scope,
                    "variablePointers" => is_allowed("variablePointersStorageBuffer"),
                    _ => true,
                };
            names.extend(is_kept.then_some(name));
            is_kept
        });
        Ok(Self { structures, extensions, names })
    }

    /// The structures for `vkCreateDevice`. It is called once.
    pub(crate) fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
        self.structures.chain(&self.extensions)
    }
}

fn shader_extensions() -> impl Iterator<Item = &'static CStr> {
    EXTENSIONS_WITH_FEATURES.iter().flatten().copied().chain(PLAIN_EXTENSIONS)
}

/// Whether we turn this feature or extension on where a device has it.
pub(crate) fn is_known(name: &str) -> bool {
    KNOWN.contains(&name) || shader_extensions().any(|extension| extension.to_bytes() == name.as_bytes())
}
