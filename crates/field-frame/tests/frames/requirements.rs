//! Shaders that need a feature which no capability names. They run where the device has it, and are refused by name
//! where it is off.

use field_core::{Error, Result};
use field_frame::{Gpu, Threads};
use field_testkit::{TestGpu, kernel};

struct Case {
    needs: &'static str,
    /// Vulkan 1.3 promises the feature.
    is_certain: bool,
    extension: &'static str,
    glsl: &'static str,
    /// `result`, which starts as 1, after one invocation.
    expected: f32,
}

const CASES: &[Case] = &[
    Case {
        needs: "shaderZeroInitializeWorkgroupMemory",
        is_certain: true,
        extension: "GL_EXT_null_initializer",
        glsl: "shared uint s = {}; void main() { result = atomicAdd(s, 1) + 5; }",
        expected: 5.0,
    },
    Case {
        needs: "subgroupBroadcastDynamicId",
        is_certain: true,
        extension: "GL_KHR_shader_subgroup_ballot",
        glsl: "void main() { result = subgroupBroadcast(result + 2, gl_SubgroupInvocationID); }",
        expected: 3.0,
    },
    Case {
        needs: "shaderBufferFloat32Atomics",
        is_certain: false,
        extension: "GL_EXT_shader_atomic_float",
        glsl: "void main() { atomicExchange(result, 2.5); }",
        expected: 2.5,
    },
    Case {
        needs: "shaderSharedFloat32AtomicAdd",
        is_certain: false,
        extension: "GL_EXT_shader_atomic_float",
        glsl: "shared float s; void main() { s = result; atomicAdd(s, 0.5); result = s; }",
        expected: 1.5,
    },
    Case {
        needs: "shaderBufferFloat32AtomicMinMax",
        is_certain: false,
        extension: "GL_EXT_shader_atomic_float2",
        glsl: "void main() { atomicMax(result, 4.0); }",
        expected: 4.0,
    },
    Case {
        needs: "shaderMaximalReconvergence",
        is_certain: false,
        extension: "GL_EXT_maximal_reconvergence",
        glsl: "void main() [[maximally_reconverges]] { result += 6; }",
        expected: 7.0,
    },
    Case {
        needs: "shaderSubgroupUniformControlFlow",
        is_certain: false,
        extension: "GL_EXT_subgroup_uniform_control_flow",
        glsl: "void main() [[subgroup_uniform_control_flow]] { result += 7; }",
        expected: 8.0,
    },
    Case {
        needs: "VK_AMD_shader_trinary_minmax",
        is_certain: false,
        extension: "GL_AMD_shader_trinary_minmax",
        glsl: "void main() { result = max3(result, 9.0, 2.0); }",
        expected: 9.0,
    },
];

fn check(gpu: &mut TestGpu, case: &Case) -> Result<()> {
    let Case { needs, extension, glsl, .. } = case;
    let glsl = format!(
        "#extension {extension} : require\nlayout(binding = 0) buffer Out {{ float result; }}; {glsl}"
    );
    let built = kernel(&glsl).build(gpu);
    if !gpu.device().has_feature(needs) {
        assert!(matches!(&built, Err(Error::Unsupported(why)) if why.contains(needs)), "{needs}: {built:?}");
        return Ok(());
    }
    let (mut kernel, result) = (built?, gpu.buffer("result").hosted(&[1_f32])?);
    kernel.bind("Out", &result)?;
    // SAFETY: the shader touches only `result`.
    unsafe { gpu.run(&mut kernel, Threads(1), 1) }?;
    assert_eq!(result.read(gpu, ..)?, [case.expected], "{needs}");
    Ok(())
}

#[test]
fn each_runs_where_the_device_has_its_feature() -> Result<()> {
    let mut gpu = TestGpu::new();
    for case in CASES {
        assert!(gpu.device().has_feature(case.needs) || !case.is_certain, "{}", case.needs);
        check(&mut gpu, case)?;
    }
    Ok(())
}

#[test]
fn each_is_refused_by_name_without_it() -> Result<()> {
    let features = CASES.iter().filter(|case| !case.needs.starts_with("VK_"));
    let builder = features.clone().fold(Gpu::builder(), |builder, case| builder.without_feature(case.needs));
    let mut gpu = TestGpu::with(builder);
    for case in features {
        assert!(!gpu.device().has_feature(case.needs));
        check(&mut gpu, case)?;
    }
    Ok(())
}
