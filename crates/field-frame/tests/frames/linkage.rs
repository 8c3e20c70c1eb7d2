//! Shaders that compile, but that no driver may be shown.

use field_core::Result;
use field_frame::{Draw, Gpu, Topology};
use field_glsl::Source;
use field_testkit::{TestGpu, kernel};

/// Each stage is its declarations, then `;;`, then its statements.
fn draw(gpu: &Gpu, vertex: &str, fragment: &str, topology: Topology) -> Result<Draw> {
    let source = |name, parts: &str, first| {
        let (declarations, statements) = parts.split_once(";;").unwrap_or(("precision highp float", parts));
        let header = "#version 450\n#extension GL_EXT_buffer_reference : require";
        Source::text(name, format!("{header}\n{declarations};\nvoid main() {{ {first} {statements} }}"))
    };
    Draw::glsl(source("v", vertex, "gl_Position = vec4(0);"), source("f", fragment, ""))
        .topology(topology)
        .build(gpu)
}

#[test]
fn stages_that_do_not_fit_are_refused_by_name() {
    let gpu = TestGpu::new();
    let gives = "layout(location = 0) out vec2 uv;; uv = vec2(0);";
    for (vertex, fragment, cause) in [
        (
            "layout(location = 0) in vec4 corner;;",
            "",
            "`corner` (4 x float at location 0), but a draw has no",
        ),
        (gives, "layout(location = 1) in vec2 st;;", "`st` (2 x float at location 1), which the vertex"),
        (gives, "layout(location = 0) in vec3 st;;", "`st` (3 x float at location 0), but"),
        (gives, "layout(location = 0) flat in ivec2 st;;", "gives `uv` (2 x float"),
        (
            gives,
            "layout(location = 0) in Block { vec2 a; float b; } block;;",
            "`b` (1 x float at location 1)",
        ),
        ("layout(location = 200) out vec4 far;; far = vec4(0);", "", "maxVertexOutputComponents"),
        ("", "layout(location = 0) out uvec4 id;; id = uvec4(0);", "`id` (4 x uint at location 0)"),
        ("", "layout(location = 1) out vec4 glow;; glow = vec4(0);", "`glow`"),
    ] {
        let error = draw(&gpu, vertex, fragment, Topology::Triangles).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(draw(&gpu, "", "", Topology::Points).unwrap_err().to_string().contains("gl_PointSize"));
}

#[test]
fn matrices_arrays_and_blocks_pass() -> Result<()> {
    let gpu = TestGpu::new();
    let shared = |way| {
        format!(
            "layout(location = 0) {way} mat2 turn; layout(location = 2) {way} Block {{ vec3 a[2]; flat int b; }} block;
            layout(location = 5, component = 2) {way} vec2 late;;"
        )
    };
    let statements = "turn = mat2(1); block.a = vec3[](vec3(0), vec3(0)); block.b = 1; late = vec2(0);";
    draw(
        &gpu,
        &format!("{} {statements} gl_PointSize = 1;", shared("out")),
        &shared("in"),
        Topology::Points,
    )?;
    Ok(())
}

#[test]
fn only_a_stage_that_writes_needs_the_feature_for_it() -> Result<()> {
    let features = ["vertexPipelineStoresAndAtomics", "fragmentStoresAndAtomics"];
    let gpu = TestGpu::with(Gpu::builder().without_feature(features[0]).without_feature(features[1]));
    let cells = "layout(buffer_reference) buffer Cells { uint at[]; };
        layout(push_constant) uniform Push { Cells cells; };;";
    let reads = format!("layout(binding = 0) readonly buffer B {{ uint b; }}; {cells} uint x = cells.at[b];");
    draw(&gpu, &reads, &reads, Topology::Triangles)?;
    for writes in [
        format!("{cells} cells.at[0] = 1;"),
        format!("{cells} atomicAdd(cells.at[0], 1);"),
        "layout(binding = 0) buffer B { uint b; };;".into(),
    ] {
        for ((vertex, fragment), feature) in [(&*writes, ""), ("", &*writes)].into_iter().zip(features) {
            let error = draw(&gpu, vertex, fragment, Topology::Triangles).unwrap_err().to_string();
            assert!(error.contains(feature), "{error}");
        }
    }
    Ok(())
}

#[test]
fn a_wide_constant_cannot_be_given_32_bits() {
    let gpu = TestGpu::new();
    let glsl = "layout(constant_id = 3) const double gain = 1; shared double x; void main() { x = gain; }";
    let error = kernel(glsl).constant(3, 1).build(&gpu).unwrap_err().to_string();
    assert!(error.contains("`gain`") && error.contains("64 bits"), "{error}");
}

#[test]
fn a_constant_cannot_empty_an_array() {
    let gpu = TestGpu::new();
    let glsl = "layout(constant_id = 0) const int taps = 4; void main() { float x[taps]; x[0] = 1; }";
    for taps in [0, -1_i32] {
        let error = kernel(glsl).constant(0, taps as u32).build(&gpu).unwrap_err().to_string();
        assert!(error.contains("`taps` sizes an array"), "{error}");
    }
}

#[test]
fn glsl_cannot_carry_raw_instructions() {
    let gpu = TestGpu::new();
    let glsl = "#extension GL_EXT_spirv_intrinsics : require
        spirv_instruction(id = 128) float add(int a);
        void main() { float x = add(1); }";
    let error = kernel(glsl).build(&gpu).unwrap_err().to_string();
    assert!(error.contains("GL_EXT_spirv_intrinsics, which cannot be checked"), "{error}");
}
