//! The rules for capabilities, extensions and execution modes.

use field_core::Result;
use rspirv::dr::Operand;
use rspirv::spirv::{Capability as Spirv, ExecutionMode as Mode, Op};

use super::{Found, ParsedEntryPoint, forbidden};
use crate::reflect::capability::{Capability, Need};
use field_spirv::analysis::{Parsed, word};

pub(super) fn capabilities(capabilities: &[Capability], found: &mut Found) -> Result<()> {
    for capability in capabilities {
        match capability.0 {
            Spirv::Kernel | Spirv::Addresses | Spirv::Linkage | Spirv::AtomicStorage => {
                let what = format_args!("it declares the capability {}", capability.name());
                return Err(forbidden(what, "compile and link it for Vulkan"));
            }
            // Each of these stands for several features or properties, and its uses have said which.
            Spirv::Int64Atomics
            | Spirv::AtomicFloat16AddEXT
            | Spirv::AtomicFloat32AddEXT
            | Spirv::AtomicFloat64AddEXT
            | Spirv::AtomicFloat16MinMaxEXT
            | Spirv::AtomicFloat32MinMaxEXT
            | Spirv::AtomicFloat64MinMaxEXT
            | Spirv::ShaderClockKHR
            | Spirv::SignedZeroInfNanPreserve
            | Spirv::DenormPreserve
            | Spirv::DenormFlushToZero
            | Spirv::RoundingModeRTE
            | Spirv::RoundingModeRTZ
                if found.0.iter().any(|it| is_alternative(it.need, capability.need())) => {}
            _ => found.add(capability.name(), capability.need()),
        }
    }
    Ok(())
}

/// Whether two needs differ at most in the kind of memory, the clock, or a float control's width.
fn is_alternative(used: Need, usual: Need) -> bool {
    match (used, usual) {
        (Need::Feature(used), Need::Feature(usual)) => {
            used.replace("Shared", "Buffer")
                .replace("Image", "Buffer")
                .replace("DeviceClock", "SubgroupClock")
                == usual
        }
        (Need::Property(used), Need::Property(usual)) => used.starts_with(usual.trim_end_matches("32")),
        _ => false,
    }
}

pub(super) fn extensions(module: &Parsed, found: &mut Found) {
    // glslang imports some extensions' instructions without declaring the extension.
    for instruction in module.all(Op::Extension).chain(module.all(Op::ExtInstImport)) {
        if let Some(Operand::LiteralString(name)) = instruction.operands.first() {
            found.add(name.escape_debug(), extension_need(name));
        }
    }
}

fn extension_need(name: &str) -> Need {
    Need::Extension(match name {
        _ if name == "GLSL.std.450" || name.starts_with("NonSemantic.") => return Need::Nothing,
        // Vulkan 1.3 has these. Where one has a feature, a capability asks for it.
        "SPV_EXT_demote_to_helper_invocation"
        | "SPV_EXT_descriptor_indexing"
        | "SPV_EXT_physical_storage_buffer"
        | "SPV_EXT_shader_viewport_index_layer"
        | "SPV_KHR_16bit_storage"
        | "SPV_KHR_8bit_storage"
        | "SPV_KHR_device_group"
        | "SPV_KHR_float_controls"
        | "SPV_KHR_integer_dot_product"
        | "SPV_KHR_multiview"
        | "SPV_KHR_no_integer_wrap_decoration"
        | "SPV_KHR_non_semantic_info"
        | "SPV_KHR_physical_storage_buffer"
        | "SPV_KHR_shader_draw_parameters"
        | "SPV_KHR_storage_buffer_storage_class"
        | "SPV_KHR_terminate_invocation"
        | "SPV_KHR_variable_pointers"
        | "SPV_KHR_vulkan_memory_model" => return Need::Nothing,
        "SPV_KHR_expect_assume" => return Need::Feature("shaderExpectAssume"),
        "SPV_KHR_maximal_reconvergence" => return Need::Feature("shaderMaximalReconvergence"),
        "SPV_KHR_subgroup_rotate" => return Need::Feature("shaderSubgroupRotate"),
        "SPV_KHR_subgroup_uniform_control_flow" => return Need::Feature("shaderSubgroupUniformControlFlow"),
        "SPV_AMD_gcn_shader" => "VK_AMD_gcn_shader",
        "SPV_AMD_gpu_shader_half_float" => "VK_AMD_gpu_shader_half_float",
        "SPV_AMD_gpu_shader_int16" => "VK_AMD_gpu_shader_int16",
        "SPV_AMD_shader_ballot" => "VK_AMD_shader_ballot",
        "SPV_AMD_shader_trinary_minmax" => "VK_AMD_shader_trinary_minmax",
        "SPV_EXT_shader_atomic_float_add" => "VK_EXT_shader_atomic_float",
        "SPV_EXT_shader_atomic_float16_add" | "SPV_EXT_shader_atomic_float_min_max" => {
            "VK_EXT_shader_atomic_float2"
        }
        "SPV_GOOGLE_decorate_string" => "VK_GOOGLE_decorate_string",
        "SPV_GOOGLE_hlsl_functionality1" => "VK_GOOGLE_hlsl_functionality1",
        "SPV_GOOGLE_user_type" => "VK_GOOGLE_user_type",
        "SPV_KHR_shader_ballot" => "VK_EXT_shader_subgroup_ballot",
        "SPV_KHR_shader_clock" => "VK_KHR_shader_clock",
        "SPV_KHR_subgroup_vote" => "VK_EXT_shader_subgroup_vote",
        _ => return Need::Unknown,
    })
}

pub(super) fn modes(shader: &ParsedEntryPoint<'_>, found: &mut Found) -> Result<()> {
    let (mut denormals, mut rounding) = (Vec::new(), Vec::new());
    let all = shader.module.all(Op::ExecutionMode).chain(shader.module.all(Op::ExecutionModeId));
    for instruction in all.filter(|instruction| word(instruction, 0) == Some(shader.entry)) {
        let Some(&Operand::ExecutionMode(mode)) = instruction.operands.get(1) else { continue };
        let bits = word(instruction, 2).unwrap_or(0);
        macro_rules! float_control {
            ($name:literal) => {
                match bits {
                    16 => Need::Property(concat!($name, "Float16")),
                    32 => Need::Property(concat!($name, "Float32")),
                    64 => Need::Property(concat!($name, "Float64")),
                    _ => Need::Unknown,
                }
            };
        }
        let need = match mode {
            Mode::PixelCenterInteger | Mode::OriginLowerLeft => {
                let remedy = "gl_FragCoord counts from the top left, with the centres of pixels at halves";
                return Err(forbidden(format_args!("it has the execution mode {mode:?}"), remedy));
            }
            Mode::LocalSizeId => Need::Feature("maintenance4"),
            Mode::MaximallyReconvergesKHR => Need::Feature("shaderMaximalReconvergence"),
            Mode::SubgroupUniformControlFlowKHR => Need::Feature("shaderSubgroupUniformControlFlow"),
            Mode::SignedZeroInfNanPreserve => float_control!("shaderSignedZeroInfNanPreserve"),
            Mode::DenormPreserve => float_control!("shaderDenormPreserve"),
            Mode::DenormFlushToZero => float_control!("shaderDenormFlushToZero"),
            Mode::RoundingModeRTE => float_control!("shaderRoundingModeRTE"),
            Mode::RoundingModeRTZ => float_control!("shaderRoundingModeRTZ"),
            // The rest of SPIR-V's own modes come with a capability, if they need anything.
            _ if mode as u32 <= Mode::LocalSizeHintId as u32 => Need::Nothing,
            _ => Need::Unknown,
        };
        found.add(format_args!("the execution mode {mode:?}"), need);
        match mode {
            Mode::DenormPreserve | Mode::DenormFlushToZero => denormals.push((mode, bits)),
            Mode::RoundingModeRTE | Mode::RoundingModeRTZ => rounding.push((mode, bits)),
            _ => {}
        }
    }
    independence(
        &denormals,
        ["denormBehaviorIndependence", "denormBehaviorIndependence of all widths"],
        found,
    );
    independence(&rounding, ["roundingModeIndependence", "roundingModeIndependence of all widths"], found);
    Ok(())
}

/// Some devices treat all widths of float alike, and some can set only 32-bit floats apart.
fn independence(modes: &[(Mode, u32)], [of_32_bits, of_all]: [&'static str; 2], found: &mut Found) {
    let mode_of = |width| modes.iter().find(|(_, bits)| *bits == width).map(|(mode, _)| mode);
    for (a, b, property) in [(16, 32, of_32_bits), (32, 64, of_32_bits), (16, 64, of_all)] {
        if mode_of(a).zip(mode_of(b)).is_some_and(|(a, b)| a != b) {
            found.add("float controls that differ by width", Need::Property(property));
        }
    }
}
