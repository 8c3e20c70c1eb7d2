//! Reflection and binding, against shaders compiled here and offsets worked out from the layout rules.

mod allocation;
mod binding;
mod damaged;
mod reflection;
mod reload;
mod requirements;

use ash::vk::{self, Handle};
use field_glsl::{Compiler, Source, SpirvVersion, Stage};
use field_push::{Bindings, BufferRef, Reflection, Result};

const PRELUDE: &str = "#version 460
    #extension GL_EXT_buffer_reference : enable
    #extension GL_EXT_scalar_block_layout : enable
    #extension GL_EXT_shader_explicit_arithmetic_types : enable
    #extension GL_KHR_shader_subgroup_arithmetic : enable
";

/// The push block of a particle simulation: seven members.
const SIM: &str = "
    layout(buffer_reference, std430) buffer State { vec4 v[]; };
    layout(push_constant) uniform P {
        State state; State prevState; State anchors; State heat; vec4 knobs; uint count; float dt;
    } pc;";

fn compile_for(version: SpirvVersion, stage: Stage, glsl: &str) -> Vec<u32> {
    let main = if glsl.contains("void main") { "" } else { "void main() {}" };
    let source = Source::text("test", format!("{PRELUDE}{glsl}\n{main}"));
    let compiled = Compiler::new().spirv_version(version).compile(&source, stage);
    compiled.unwrap_or_else(|error| panic!("{error}")).into_words()
}

fn stage(stage: Stage, glsl: &str) -> Reflection {
    Reflection::new(&compile_for(SpirvVersion::default(), stage, glsl)).unwrap()
}

fn reflect(glsl: &str) -> Reflection {
    stage(Stage::Compute, glsl)
}

fn bindings(glsl: &str) -> Bindings {
    Bindings::new([&reflect(glsl)]).unwrap()
}

fn push(members: &str) -> Bindings {
    bindings(&format!(
        "struct Knobs {{ float gain; vec3 wind; }};
        layout(buffer_reference, std430) buffer Points {{ vec3 v[]; }};
        layout(buffer_reference, scalar) buffer Packed {{ vec3 v[]; }};
        layout(push_constant) uniform P {{ {members} }} pc;"
    ))
}

fn buffer(address: u64, len: u64, stride: u32) -> BufferRef {
    BufferRef::new("points", vk::Buffer::from_raw(address + 1), address, len * u64::from(stride))
        .with_stride(stride)
}

fn words(bindings: &mut Bindings, step: u64) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(bindings.resolve(step).unwrap().push_bytes())
}

fn floats(bindings: &mut Bindings, step: u64) -> Vec<f32> {
    words(bindings, step).into_iter().map(f32::from_bits).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, parts: &[&str]) {
    let message = result.err().expect("it should fail").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
