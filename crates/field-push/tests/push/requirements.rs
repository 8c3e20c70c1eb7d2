//! What a shader asks of a device beyond its capabilities, and what no device takes.

use field_push::Need;
use field_spirv::spirv::{Capability, ExecutionMode, Op};
use field_spirv::{Instruction, Module};

use crate::*;

const EXTENSIONS: &str = "
    #extension GL_EXT_shader_atomic_float : enable
    #extension GL_EXT_shader_atomic_int64 : enable
    #extension GL_EXT_shader_realtime_clock : enable
    #extension GL_EXT_shader_subgroup_extended_types_int64 : enable
    #extension GL_KHR_memory_scope_semantics : enable
    #extension GL_KHR_shader_subgroup_quad : enable
    layout(binding = 0) buffer B { float f; double d; uint n; uint64_t wide; uint16_t narrow; };
";

fn reflected(stage: Stage, glsl: &str) -> Result<Reflection> {
    Reflection::new(&compile_for(SpirvVersion::default(), stage, &format!("{EXTENSIONS}{glsl}")))
}

fn needs(shader: &Reflection) -> Vec<Need> {
    shader.requirements().iter().map(|requirement| requirement.need()).collect()
}

#[test]
fn an_operation_needs_the_feature_for_its_type_and_memory_and_no_other() -> Result<()> {
    for (statement, needed, spared) in [
        ("atomicExchange(f, 1.0);", "shaderBufferFloat32Atomics", "shaderBufferFloat32AtomicAdd"),
        ("atomicAdd(d, 1.0);", "shaderBufferFloat64AtomicAdd", "shaderBufferFloat64Atomics"),
        ("atomicAdd(sum, 1.0);", "shaderSharedFloat32AtomicAdd", "shaderBufferFloat32AtomicAdd"),
        ("atomicAdd(count, 1ul);", "shaderSharedInt64Atomics", "shaderBufferInt64Atomics"),
        ("n = clockRealtime2x32EXT().x;", "shaderDeviceClock", "shaderSubgroupClock"),
        ("wide = subgroupAdd(wide);", "shaderSubgroupExtendedTypes", "subgroupBroadcastDynamicId"),
    ] {
        let glsl = format!("shared float sum; shared uint64_t count; void main() {{ {statement} }}");
        let needs = needs(&reflected(Stage::Compute, &glsl)?);
        assert!(
            needs.contains(&Need::Feature(needed)) && !needs.contains(&Need::Feature(spared)),
            "{needs:?}"
        );
    }
    let in_all_stages = Need::Property("subgroupQuadOperationsInAllStages");
    for (stage, is_needed) in [(Stage::Vertex, true), (Stage::Fragment, false)] {
        let shader = reflected(stage, "void main() { float x = subgroupQuadSwapVertical(f); }")?;
        assert_eq!(needs(&shader).contains(&in_all_stages), is_needed);
    }
    Ok(())
}

#[test]
fn a_float_atomic_counts_as_a_write() -> Result<()> {
    let glsl = "#extension GL_EXT_shader_atomic_float : enable
        layout(buffer_reference) buffer R { float x; }; layout(push_constant) uniform P { R r; };
        void main() { atomicAdd(r.x, 1.0); }";
    assert!(Reflection::new(&compile_for(SpirvVersion::default(), Stage::Vertex, glsl))?.io().writes_buffers);
    Ok(())
}

#[test]
fn float_controls_need_the_property_of_their_width() -> Result<()> {
    let mut module = Module::new(&compile_for(SpirvVersion::default(), Stage::Compute, "")).unwrap();
    let entry = module.all(Op::EntryPoint).next().unwrap()[1];
    for (capability, mode, bits) in [
        (Capability::DenormPreserve, ExecutionMode::DenormPreserve, 16),
        (Capability::DenormFlushToZero, ExecutionMode::DenormFlushToZero, 32),
    ] {
        module.declare(Instruction::new(Op::Capability, &[capability as u32]));
        module.declare(Instruction::new(Op::ExecutionMode, &[entry, mode as u32, bits]));
    }
    let expected =
        ["shaderDenormPreserveFloat16", "shaderDenormFlushToZeroFloat32", "denormBehaviorIndependence"];
    assert_eq!(needs(&Reflection::new(&module.words())?), expected.map(Need::Property));
    Ok(())
}

#[test]
fn what_vulkan_forbids_is_an_error_that_names_the_function() {
    let barrier =
        |scopes| format!("controlBarrier({scopes}, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);");
    for (stage, statement, cause) in [
        (Stage::Compute, "n = uint(bitCount(wide));".into(), "`bitCount` on integers of 64 bits"),
        (
            Stage::Compute,
            "n = uint(bitCount(u16vec2(narrow)).x);".into(),
            "`bitCount` on integers of 16 bits",
        ),
        (Stage::Compute, "n = uint(findMSB(wide));".into(), "`findMSB` on integers of 64 bits"),
        (Stage::Compute, "n = uint(findLSB(wide));".into(), "`findLSB` on integers of 64 bits"),
        (Stage::Compute, barrier("gl_ScopeDevice, gl_ScopeDevice"), "more than a workgroup"),
        (Stage::Fragment, barrier("gl_ScopeWorkgroup, gl_ScopeDevice"), "more than a subgroup"),
    ] {
        let glsl = format!("void work() {{ {statement} }} void main() {{ work(); }}");
        assert_fails(reflected(stage, &glsl), &["`work` uses", cause, "Vulkan does not allow"]);
    }
    let centres = "layout(pixel_center_integer) in vec4 gl_FragCoord; void main() { f = gl_FragCoord.x; }";
    assert_fails(reflected(Stage::Fragment, centres), &["PixelCenterInteger"]);
    let allowed = format!(
        "void main() {{ n = bitCount(n) + findMSB(n); {} }}",
        barrier("gl_ScopeWorkgroup, gl_ScopeDevice")
    );
    assert!(reflected(Stage::Compute, &allowed).is_ok());
}
