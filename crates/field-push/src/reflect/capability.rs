//! What each SPIR-V capability asks of a Vulkan device.

use ash::vk::SubgroupFeatureFlags as Subgroup;
use rspirv::spirv::Capability as Spirv;

/// What a device must have before a shader may use something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// Every Vulkan 1.2 device has it.
    Nothing,
    /// A device feature, as the Vulkan specification spells it: `shaderFloat16`.
    Feature(&'static str),
    /// A device extension that has no feature for this: `VK_AMD_shader_trinary_minmax`.
    Extension(&'static str),
    /// A device property that must be true, for [`Properties::has`](field_core::Properties::has).
    Property(&'static str),
    /// A class of subgroup operations, in the shader's stage.
    Subgroup(Subgroup),
    /// An extension or a property that this crate does not know.
    Unknown,
}

/// A capability that a shader declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capability(pub(super) Spirv);

impl Capability {
    /// The name in the SPIR-V specification: `Float16`.
    pub fn name(&self) -> String {
        format!("{:?}", self.0)
    }

    /// What it asks of the device. Where that depends on its use, as for atomics, this is the usual case, and
    /// [`Reflection::requirements`](crate::Reflection::requirements) is exact.
    pub fn need(&self) -> Need {
        let subgroup = Need::Subgroup;
        Need::Feature(match self.0 {
            Spirv::Matrix
            | Spirv::Shader
            | Spirv::InputAttachment
            | Spirv::Sampled1D
            | Spirv::Image1D
            | Spirv::SampledBuffer
            | Spirv::ImageBuffer
            | Spirv::ImageQuery
            | Spirv::DerivativeControl
            | Spirv::StorageImageExtendedFormats
            | Spirv::DeviceGroup
            | Spirv::ShaderNonUniform => return Need::Nothing,
            Spirv::GroupNonUniform => return subgroup(Subgroup::BASIC),
            Spirv::GroupNonUniformVote => return subgroup(Subgroup::VOTE),
            Spirv::GroupNonUniformArithmetic => return subgroup(Subgroup::ARITHMETIC),
            Spirv::GroupNonUniformBallot => return subgroup(Subgroup::BALLOT),
            Spirv::GroupNonUniformShuffle => return subgroup(Subgroup::SHUFFLE),
            Spirv::GroupNonUniformShuffleRelative => return subgroup(Subgroup::SHUFFLE_RELATIVE),
            Spirv::GroupNonUniformClustered => return subgroup(Subgroup::CLUSTERED),
            Spirv::GroupNonUniformQuad => return subgroup(Subgroup::QUAD),
            Spirv::SubgroupBallotKHR => return Need::Extension("VK_EXT_shader_subgroup_ballot"),
            Spirv::SubgroupVoteKHR => return Need::Extension("VK_EXT_shader_subgroup_vote"),
            Spirv::SignedZeroInfNanPreserve => {
                return Need::Property("shaderSignedZeroInfNanPreserveFloat32");
            }
            Spirv::DenormPreserve => return Need::Property("shaderDenormPreserveFloat32"),
            Spirv::DenormFlushToZero => return Need::Property("shaderDenormFlushToZeroFloat32"),
            Spirv::RoundingModeRTE => return Need::Property("shaderRoundingModeRTEFloat32"),
            Spirv::RoundingModeRTZ => return Need::Property("shaderRoundingModeRTZFloat32"),
            Spirv::Float16 => "shaderFloat16",
            Spirv::Float64 => "shaderFloat64",
            Spirv::Int8 => "shaderInt8",
            Spirv::Int16 => "shaderInt16",
            Spirv::Int64 => "shaderInt64",
            Spirv::Int64Atomics => "shaderBufferInt64Atomics",
            Spirv::AtomicFloat16AddEXT => "shaderBufferFloat16AtomicAdd",
            Spirv::AtomicFloat32AddEXT => "shaderBufferFloat32AtomicAdd",
            Spirv::AtomicFloat64AddEXT => "shaderBufferFloat64AtomicAdd",
            Spirv::AtomicFloat16MinMaxEXT => "shaderBufferFloat16AtomicMinMax",
            Spirv::AtomicFloat32MinMaxEXT => "shaderBufferFloat32AtomicMinMax",
            Spirv::AtomicFloat64MinMaxEXT => "shaderBufferFloat64AtomicMinMax",
            Spirv::DotProduct
            | Spirv::DotProductInputAll
            | Spirv::DotProductInput4x8Bit
            | Spirv::DotProductInput4x8BitPacked => "shaderIntegerDotProduct",
            Spirv::ExpectAssumeKHR => "shaderExpectAssume",
            Spirv::GroupNonUniformRotateKHR => "shaderSubgroupRotate",
            Spirv::WorkgroupMemoryExplicitLayoutKHR => "workgroupMemoryExplicitLayout",
            Spirv::PhysicalStorageBufferAddresses => "bufferDeviceAddress",
            Spirv::StorageBuffer8BitAccess => "storageBuffer8BitAccess",
            Spirv::StorageBuffer16BitAccess => "storageBuffer16BitAccess",
            Spirv::UniformAndStorageBuffer8BitAccess => "uniformAndStorageBuffer8BitAccess",
            Spirv::UniformAndStorageBuffer16BitAccess => "uniformAndStorageBuffer16BitAccess",
            Spirv::StoragePushConstant8 => "storagePushConstant8",
            Spirv::StoragePushConstant16 => "storagePushConstant16",
            Spirv::StorageInputOutput16 => "storageInputOutput16",
            Spirv::VariablePointers => "variablePointers",
            Spirv::VariablePointersStorageBuffer => "variablePointersStorageBuffer",
            Spirv::VulkanMemoryModel => "vulkanMemoryModel",
            Spirv::VulkanMemoryModelDeviceScope => "vulkanMemoryModelDeviceScope",
            Spirv::StorageImageReadWithoutFormat => "shaderStorageImageReadWithoutFormat",
            Spirv::StorageImageWriteWithoutFormat => "shaderStorageImageWriteWithoutFormat",
            Spirv::ImageGatherExtended => "shaderImageGatherExtended",
            Spirv::RuntimeDescriptorArray => "runtimeDescriptorArray",
            Spirv::DrawParameters => "shaderDrawParameters",
            Spirv::ClipDistance => "shaderClipDistance",
            Spirv::CullDistance => "shaderCullDistance",
            Spirv::SampleRateShading | Spirv::InterpolationFunction => "sampleRateShading",
            Spirv::Geometry => "geometryShader",
            Spirv::Tessellation => "tessellationShader",
            Spirv::MultiView => "multiview",
            Spirv::DemoteToHelperInvocation => "shaderDemoteToHelperInvocation",
            Spirv::ShaderClockKHR => "shaderSubgroupClock",
            Spirv::RayQueryKHR => "rayQuery",
            Spirv::CooperativeMatrixKHR => "cooperativeMatrix",
            _ => return Need::Unknown,
        })
    }
}
