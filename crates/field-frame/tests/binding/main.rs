//! Shaders echo what was bound into a buffer, so the driver, and not our reflection, says where each member lies.

mod random_blocks;

use field_core::Result;
use field_frame::{Groups, Kernel};
use field_glsl::{Compiler, SpirvVersion};
use field_push::half::f16;
use field_push::{Target, Value};
use field_testkit::{TestGpu, kernel};
use glam::{DVec2, Mat3, U16Vec2, Vec3, Vec3A, vec3};

const PRELUDE: &str = "
    #extension GL_EXT_scalar_block_layout : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(binding = 0) buffer Echo { float echo[]; };
    uint echoed = 0;
    void put(float v) { echo[echoed++] = v; }
    void put(vec3 v) { put(v.x); put(v.y); put(v.z); }
";

fn build(gpu: &TestGpu, declarations: &str, body: &str) -> Result<Kernel> {
    kernel(&format!("{PRELUDE}{declarations}\nvoid main() {{ {body} }}")).build(gpu)
}

/// Runs one invocation, and checks that it put these numbers and no more.
#[track_caller]
fn assert_echo(gpu: &mut TestGpu, kernel: &mut Kernel, expected: &[f32]) -> Result<()> {
    const UNTOUCHED: f32 = -999.0;
    let echo = gpu.buffer("echo").hosted(&[UNTOUCHED; 64])?;
    // SAFETY: no shader here puts 64 numbers, or reads past the elements that its test made.
    unsafe { gpu.run(kernel.bind("echo", &echo)?, Groups(1), 1)? };
    assert_eq!(echo.read(gpu, ..=expected.len())?, [expected, &[UNTOUCHED]].concat());
    Ok(())
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, parts: &[&str]) {
    let message = result.err().expect("it should fail").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

fn offsets(kernel: &mut Kernel) -> Vec<u32> {
    kernel.with_bindings(|it| it.push_members().iter().map(|member| member.offset()).collect())
}

#[test]
fn five_uints_a_vec3_and_a_float() -> Result<()> {
    let mut gpu = TestGpu::new();
    for (layout, expected) in [("std430", [32, 44]), ("scalar", [20, 32])] {
        let block =
            format!("layout(push_constant, {layout}) uniform P {{ uint a, b, c, d, e; vec3 v; float f; }};");
        let mut k = build(&gpu, &block, "put(a); put(b); put(c); put(d); put(e); put(v); put(f);")?;
        assert_eq!(offsets(&mut k)[5..], expected);
        for (name, value) in ["a", "b", "c", "d", "e"].into_iter().zip(1u32..) {
            k.bind(name, value)?;
        }
        k.bind("v", vec3(0.1, -0.2, 3e30))?.bind("f", 1e-30f32)?;
        assert_echo(&mut gpu, &mut k, &[1., 2., 3., 4., 5., 0.1, -0.2, 3e30, 1e-30])?;
    }
    Ok(())
}

#[test]
fn a_mat3_in_either_order() -> Result<()> {
    let mut gpu = TestGpu::new();
    for layout in ["column_major", "row_major", "scalar", "scalar, row_major"] {
        let block = format!("layout(push_constant, {layout}) uniform P {{ mat3 m; vec3 v; }};");
        let mut k = build(&gpu, &block, "put(m * v);")?;
        k.bind("m", Mat3::from_cols_array(&[1., 2., 3., 4., 5., 6., 7., 8., 9.]))?
            .bind("v", vec3(0., 1., 1.))?;
        assert_echo(&mut gpu, &mut k, &[11., 13., 15.])?;
    }
    Ok(())
}

#[test]
fn bools_are_four_bytes() -> Result<()> {
    let mut gpu = TestGpu::new();
    let block = "layout(push_constant) uniform P { bool a; bool b; float f; };";
    let mut k = build(&gpu, block, "put(float(a)); put(float(b)); put(f);")?;
    assert_echo(&mut gpu, k.bind("a", true)?.bind("b", false)?.bind("f", 2.5f32)?, &[1., 0., 2.5])
}

#[test]
fn wide_numbers() -> Result<()> {
    let mut gpu = TestGpu::new();
    let block = "layout(push_constant) uniform P { uint pad; int64_t i; dvec2 d; };";
    let mut k = build(&gpu, block, "put(float(int(i >> 40))); put(float(int(i))); put(float(d.y - d.x));")?;
    k.bind("pad", 0u32)?.bind("i", (-3i64 << 40) + 7)?.bind("d", DVec2::new(1e12, 1e12 + 0.5))?;
    assert_echo(&mut gpu, &mut k, &[-3., 7., 0.5])
}

#[test]
fn narrow_numbers() -> Result<()> {
    let mut gpu = TestGpu::new();
    let block = "layout(push_constant) uniform P { int8_t i; float16_t h; u16vec2 u; uint8_t b; };";
    let mut k = build(&gpu, block, "put(float(i)); put(float(h)); put(float(u.y)); put(float(b));")?;
    k.bind("i", -5i8)?.bind("h", f16::from_f32(1.5))?.bind("u", U16Vec2::new(1, 60_000))?.bind("b", 200u8)?;
    assert_echo(&mut gpu, &mut k, &[-5., 1.5, 60_000., 200.])
}

#[test]
fn structs_and_arrays_whole_by_path_and_by_closure() -> Result<()> {
    struct Knobs(f32, Vec3);
    impl Value for Knobs {
        fn write(&self, to: Target<'_>) -> Result<()> {
            to.fields(&[("gain", &self.0), ("wind", &self.1)])
        }
    }
    let mut gpu = TestGpu::new();
    for layout in ["std430", "scalar"] {
        let block = format!(
            "struct Knobs {{ float gain; vec3 wind; }};
            layout(push_constant, {layout}) uniform P {{ Knobs k[2]; vec3 v[2]; }};"
        );
        let mut k = build(&gpu, &block, "put(k[0].gain); put(k[1].gain); put(k[1].wind); put(v[1]);")?;
        k.bind("k", [Knobs(1., Vec3::ZERO), Knobs(0., vec3(3., 4., 5.))])?
            .bind("v", [Vec3::ZERO, vec3(6., 7., 8.)])?;
        k.bind_with("k[1].gain", |step| step as f32)?;
        for _ in 0..2 {
            let step = gpu.steps() as f32;
            assert_echo(&mut gpu, &mut k, &[1., step, 3., 4., 5., 6., 7., 8.])?;
        }
    }
    Ok(())
}

#[test]
fn mistakes_are_errors_before_anything_is_recorded() -> Result<()> {
    let mut gpu = TestGpu::new();
    let mut k =
        build(&gpu, "layout(push_constant) uniform P { uint count; float dt; };", "put(count); put(dt);")?;
    assert_fails(k.bind("count", 1f32), &["`count`", "uint", "f32"]);
    assert_fails(k.bind("cuont", 1u32), &["`cuont`", "did you mean `count`"]);
    assert_fails(assert_echo(&mut gpu, k.bind("count", 1u32)?, &[]), &["float dt", "not bound"]);
    assert_fails(assert_echo(&mut gpu, k.bind_with("dt", |_| 1u32)?, &[]), &["`dt`", "float", "u32"]);
    assert_eq!(gpu.steps(), 0);
    assert_echo(&mut gpu, k.bind("dt", 0.5f32)?, &[1., 0.5])
}

#[test]
fn a_block_over_the_limit_is_refused() {
    let gpu = TestGpu::new();
    let limit = gpu.device().properties().limits.max_push_constants_size;
    let block = format!("layout(push_constant) uniform P {{ float v[{}]; }};", limit / 4 + 1);
    assert_fails(build(&gpu, &block, "put(v[0]);"), &[&format!("{} bytes", limit + 4), &limit.to_string()]);
}

#[test]
fn references_last_in_arrays_and_to_their_own_type() -> Result<()> {
    let glsl = format!(
        "{PRELUDE}
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, std430, buffer_reference_align = 8) buffer Node {{ Node next; uint value; }};
        layout(push_constant) uniform P {{ uint n; Node six[6]; Node last; }};
        void main() {{ for (uint i = 0; i < n; i++) put(six[i].value); put(last.next.next.value); }}"
    );
    let mut gpu = TestGpu::new();
    let mut nodes = vec![gpu.buffer("node").hosted(&[[0u64, 10]])?];
    for value in 11..16 {
        nodes.push(gpu.buffer("node").hosted(&[[nodes[nodes.len() - 1].address(), value]])?);
    }
    for version in [SpirvVersion::V1_3, SpirvVersion::V1_4, SpirvVersion::V1_5, SpirvVersion::V1_6] {
        let mut k = kernel(&glsl).compiler(Compiler::new().spirv_version(version)).build(&gpu)?;
        assert_eq!(
            (offsets(&mut k), k.with_bindings(|it| it.push_range()).map(|range| range.size)),
            (vec![0, 8, 56], Some(64))
        );
        k.bind("n", 6u32)?.bind("six", &nodes)?.bind("last", &nodes[5])?;
        assert_echo(&mut gpu, &mut k, &[10., 11., 12., 13., 14., 15., 13.])?;
    }
    Ok(())
}

#[test]
fn twelve_byte_elements_never_pass_for_a_padded_vec3_array() -> Result<()> {
    let mut gpu = TestGpu::new();
    let blocks = "layout(buffer_reference, std430) buffer Padded { vec3 v[]; };
        layout(buffer_reference, scalar) buffer Packed { vec3 v[]; };
        layout(binding = 1) buffer Block { vec3 v[]; } block;
        layout(push_constant) uniform P { Padded wide; Packed narrow; };";
    let mut k = build(&gpu, blocks, "put(wide.v[1]); put(narrow.v[1]); put(block.v[1]);")?;
    let points = [Vec3::ZERO, vec3(1., 2., 3.)];
    let (narrow, wide) =
        (gpu.buffer("narrow").hosted(&points)?, gpu.buffer("wide").hosted(&points.map(Vec3A::from))?);
    assert_fails(k.bind("wide", &narrow), &["`wide`", "stride of 16", "are 12 bytes"]);
    assert_fails(k.bind("block", &narrow), &["`block`", "stride of 16", "are 12 bytes"]);
    assert_fails(k.bind("narrow", &wide), &["`narrow`", "stride of 12", "are 16 bytes"]);
    k.bind("wide", &wide)?.bind("narrow", &narrow)?.bind("block", &wide)?;
    assert_echo(&mut gpu, &mut k, &[1., 2., 3.].repeat(3))
}

#[test]
fn a_binding_outlives_its_handle() -> Result<()> {
    let mut gpu = TestGpu::new();
    let blocks = "layout(buffer_reference) buffer Values { float v[]; }; layout(push_constant) uniform P { Values a; };";
    let mut k = build(&gpu, blocks, "put(a.v[0]);")?;
    k.bind("a", gpu.buffer("unowned").hosted(&[7f32])?)?;
    for _ in 0..4 {
        // This would take its place if it had been freed.
        let _other = gpu.buffer("other").hosted(&[8f32])?;
        assert_echo(&mut gpu, &mut k, &[7.])?;
    }
    Ok(())
}
