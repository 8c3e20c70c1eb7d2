//! What a physical device is and can do.

use ash::{khr, vk};

use crate::{Error, Result};

/// What Fieldstate needs to know of a physical device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Properties {
    /// The driver's name for the device.
    pub name: String,
    /// Discrete, integrated, a CPU, and so on.
    pub kind: vk::PhysicalDeviceType,
    /// The Vulkan 1.0 limits.
    pub limits: vk::PhysicalDeviceLimits,
    /// The default number of lanes in a subgroup.
    pub subgroup_size: u32,
    /// The stages that have subgroup operations.
    pub subgroup_stages: vk::ShaderStageFlags,
    /// The subgroup operations that those stages have.
    pub subgroup_operations: vk::SubgroupFeatureFlags,
    /// The largest buffer, in bytes: the lesser of `maxMemoryAllocationSize` and `maxBufferSize`.
    pub max_buffer_bytes: u64,
    /// Whether the driver translates to another API, as MoltenVK does to Metal.
    pub is_portability: bool,
    shader_properties: Vec<String>,
}

impl Properties {
    /// Whether the device is a driver that runs on the CPU, such as lavapipe.
    pub fn is_cpu(&self) -> bool {
        self.kind == vk::PhysicalDeviceType::CPU
    }

    /// Whether a property that shaders can depend on is true, by its Vulkan name: a float control such as
    /// `"shaderDenormPreserveFloat32"`, or `"subgroupQuadOperationsInAllStages"`.
    pub fn has(&self, property: &str) -> bool {
        self.shader_properties.iter().any(|name| name == property)
    }
}

/// What Fieldstate's own passes need and these limits do not give.
#[doc(hidden)]
pub fn lacking_limits(limits: &vk::PhysicalDeviceLimits) -> Option<&'static str> {
    let threads = limits.max_compute_work_group_size[0].min(limits.max_compute_work_group_invocations);
    (threads < 256 || limits.max_compute_shared_memory_size < 32 << 10)
        .then_some("workgroups of 256 threads with 32 KiB of shared memory")
}

/// # Safety
/// `physical` is one of `instance`'s, which asked for Vulkan 1.2 or later.
pub(crate) unsafe fn read_properties(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
) -> Result<Properties> {
    // SAFETY: the caller's promise.
    let base = unsafe { instance.get_physical_device_properties(physical) };
    let name = base.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
    if base.api_version < vk::API_VERSION_1_2 {
        return Err(Error::Unsupported(format!("{name} is older than Vulkan 1.2; update its driver")));
    }
    if let Some(lack) = lacking_limits(&base.limits) {
        return Err(Error::Unsupported(format!("{name} lacks {lack}")));
    }
    let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
    let mut maintenance4 = vk::PhysicalDeviceMaintenance4Properties::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
    if base.api_version >= vk::API_VERSION_1_3 {
        all = all.push_next(&mut maintenance4);
    }
    // SAFETY: the chain holds only structures of the device's own version.
    unsafe { instance.get_physical_device_properties2(physical, &mut all) };
    let max_buffer_size =
        if maintenance4.max_buffer_size == 0 { u64::MAX } else { maintenance4.max_buffer_size };
    // SAFETY: the caller's promise.
    let extensions = unsafe { instance.enumerate_device_extension_properties(physical) }
        .map_err(Error::vulkan("vkEnumerateDeviceExtensionProperties"))?;
    let is_subset =
        extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(khr::portability_subset::NAME));
    Ok(Properties {
        name,
        kind: base.device_type,
        limits: base.limits,
        subgroup_size: v11.subgroup_size,
        subgroup_stages: v11.subgroup_supported_stages,
        subgroup_operations: v11.subgroup_supported_operations,
        max_buffer_bytes: v11.max_memory_allocation_size.min(max_buffer_size),
        is_portability: is_subset || v12.driver_id == vk::DriverId::MOLTENVK,
        shader_properties: shader_properties(&v11, &v12),
    })
}

/// The names of the properties that are true, among those that a shader can depend on.
fn shader_properties(
    v11: &vk::PhysicalDeviceVulkan11Properties<'_>,
    v12: &vk::PhysicalDeviceVulkan12Properties<'_>,
) -> Vec<String> {
    use vk::ShaderFloatControlsIndependence as Independence;
    let by_width = [
        (
            "shaderSignedZeroInfNanPreserve",
            [
                v12.shader_signed_zero_inf_nan_preserve_float16,
                v12.shader_signed_zero_inf_nan_preserve_float32,
                v12.shader_signed_zero_inf_nan_preserve_float64,
            ],
        ),
        (
            "shaderDenormPreserve",
            [
                v12.shader_denorm_preserve_float16,
                v12.shader_denorm_preserve_float32,
                v12.shader_denorm_preserve_float64,
            ],
        ),
        (
            "shaderDenormFlushToZero",
            [
                v12.shader_denorm_flush_to_zero_float16,
                v12.shader_denorm_flush_to_zero_float32,
                v12.shader_denorm_flush_to_zero_float64,
            ],
        ),
        (
            "shaderRoundingModeRTE",
            [
                v12.shader_rounding_mode_rte_float16,
                v12.shader_rounding_mode_rte_float32,
                v12.shader_rounding_mode_rte_float64,
            ],
        ),
        (
            "shaderRoundingModeRTZ",
            [
                v12.shader_rounding_mode_rtz_float16,
                v12.shader_rounding_mode_rtz_float32,
                v12.shader_rounding_mode_rtz_float64,
            ],
        ),
    ];
    let mut names = Vec::new();
    for (control, support) in by_width {
        let widths = [16, 32, 64].into_iter().zip(support).filter(|&(_, has)| has == vk::TRUE);
        names.extend(widths.map(|(bits, _)| format!("{control}Float{bits}")));
    }
    for (name, independence) in [
        ("denormBehaviorIndependence", v12.denorm_behavior_independence),
        ("roundingModeIndependence", v12.rounding_mode_independence),
    ] {
        names.extend((independence != Independence::NONE).then(|| name.to_owned()));
        names.extend((independence == Independence::ALL).then(|| format!("{name} of all widths")));
    }
    if v11.subgroup_quad_operations_in_all_stages == vk::TRUE {
        names.push("subgroupQuadOperationsInAllStages".into());
    }
    names
}
