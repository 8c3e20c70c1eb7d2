use field_push::{Calls, Need, Scalar, Type};

use crate::*;

const VERSIONS: [SpirvVersion; 4] =
    [SpirvVersion::V1_3, SpirvVersion::V1_4, SpirvVersion::V1_5, SpirvVersion::V1_6];

fn offsets(shader: &Reflection) -> (Vec<u32>, u32) {
    let block = shader.push_block().unwrap();
    (block.members().iter().map(|member| member.offset()).collect(), block.size())
}

#[test]
fn std430_and_scalar_offsets() {
    let block = |layout| {
        reflect(&format!(
            "layout(push_constant, {layout}) uniform P {{ uint a, b, c, d, e; vec3 v; float f; }};"
        ))
    };
    assert_eq!(offsets(&block("std430")), (vec![0, 4, 8, 12, 16, 32, 44], 48));
    assert_eq!(offsets(&block("scalar")), (vec![0, 4, 8, 12, 16, 20, 32], 36));
    assert_eq!(block("scalar").push_block().unwrap().instance_name(), None);
}

#[test]
fn references_in_every_spirv_version() {
    let glsl = "layout(local_size_x = 8, local_size_y = 4) in;
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, std430) buffer Node { Node next; float weight; vec3 points[]; };
        layout(push_constant) uniform P { uint n; Node six[6]; Node last; } pc;
        layout(set = 1, binding = 3) buffer Out { float sum; } result;
        void main() { result.sum = pc.last.next.next.weight + pc.six[5].points[pc.n].x; }";
    for version in VERSIONS {
        let shader = Reflection::new(&compile_for(version, Stage::Compute, glsl)).unwrap();
        assert_eq!(offsets(&shader), (vec![0, 8, 56], 64));
        assert_eq!(shader.workgroup_size(), Some([8, 4, 1]));
        let members = shader.push_block().unwrap().members();
        assert_eq!(members[1].ty().to_string(), "buffer Node[6]");
        let Type::Reference { layout: Some(node), .. } = members[2].ty() else { panic!() };
        let points = node.array().unwrap();
        assert_eq!(
            (points.name(), points.offset(), points.stride(), node.fixed_size()),
            ("points", 16, 16, 16)
        );
        assert!(
            matches!(node.members()[0].ty(), Type::Reference { name, layout: None, .. } if name == "Node")
        );
        let [out] = shader.storage_blocks() else { panic!() };
        assert_eq!((out.name(), out.layout().name(), out.set(), out.binding()), ("result", "Out", 1, 3));
        assert_eq!(out.layout().fixed_size(), 4);
    }
}

#[test]
fn runtime_array_of_arrays_of_structs() {
    let shader = reflect(
        "struct Body { vec2 p; float16_t h; int8_t tag; mat2x3 m; };
        layout(binding = 0) buffer Bodies { uint count; Body grid[][2][3]; };",
    );
    let block = &shader.storage_blocks()[0];
    let grid = block.layout().array().unwrap();
    assert_eq!(
        (block.name(), block.instance_name(), grid.offset(), grid.stride()),
        ("Bodies", None, 16, 288)
    );
    assert_eq!(grid.element().to_string(), "Body[2][3]");
    let Type::Array { element, stride: 144, .. } = grid.element() else { panic!() };
    let Type::Array { element, stride: 48, .. } = &**element else { panic!() };
    let Type::Struct(body) = &**element else { panic!() };
    assert_eq!(body.member("h").unwrap().ty(), &Type::Scalar(Scalar::F16));
    assert_eq!(body.member("tag").unwrap().offset(), 10);
    assert!(matches!(body.members()[3].ty(), Type::Matrix { columns: 2, rows: 3, stride: 16, .. }));
}

#[test]
fn specialization_constants_size_workgroups_and_arrays() {
    let glsl = "layout(local_size_x = 32, local_size_x_id = 7, local_size_y = 2) in;
        layout(constant_id = 3) const uint N = 5;
        shared vec3 tile[N * 2 + 1];
        shared float sums[gl_WorkGroupSize.x];
        layout(binding = 0) buffer B { float first; float values[N]; } b;
        void main() { b.first = tile[0].x + sums[0]; }";
    for version in VERSIONS {
        let words = compile_for(version, Stage::Compute, glsl);
        let shader = Reflection::new(&words).unwrap();
        assert_eq!((shader.constant_id("N"), shader.constant_id("M")), (Some(3), None));
        assert_eq!(shader.workgroup_size(), Some([32, 2, 1]));
        assert_eq!(shader.shared_memory_bytes(), 11 * 16 + 32 * 4);
        assert_eq!(shader.storage_blocks()[0].layout().fixed_size(), 24);
        let shader = Reflection::specialized(&words, &[(7, 128), (3, 1)]).unwrap();
        assert_eq!(shader.workgroup_size(), Some([128, 2, 1]));
        assert_eq!(shader.storage_blocks()[0].layout().fixed_size(), 8);
    }
}

#[test]
fn other_descriptors_are_named() {
    let shader = stage(
        Stage::Fragment,
        "layout(binding = 1) uniform sampler2D albedo;
        layout(set = 2, binding = 0) uniform Camera { mat4 view; };
        layout(binding = 4) buffer Many { float x; } many[3];",
    );
    let mut others: Vec<_> = shader.other_descriptors().iter().map(ToString::to_string).collect();
    others.sort();
    assert_eq!(
        others,
        [
            "array of descriptors `many` (set 0, binding 4)",
            "sampled image `albedo` (set 0, binding 1)",
            "uniform block `Camera` (set 2, binding 0)"
        ]
    );
    assert_eq!((shader.stage(), shader.workgroup_size()), (vk::ShaderStageFlags::FRAGMENT, None));
}

#[test]
fn capabilities_say_what_they_need() {
    let shader = reflect(
        "layout(binding = 0) buffer B { float16_t h; int64_t n; float f; };
        void main() { h *= h; n += 1; f = subgroupAdd(f); }",
    );
    let needs: Vec<_> = shader.capabilities().iter().map(|capability| capability.need()).collect();
    let arithmetic = Need::Subgroup(vk::SubgroupFeatureFlags::ARITHMETIC);
    for need in [Need::Feature("shaderFloat16"), Need::Feature("shaderInt64"), arithmetic] {
        assert!(needs.contains(&need), "{need:?} is not in {needs:?}");
    }
    assert!(!needs.contains(&Need::Unknown));
}

#[test]
fn calls_follow_the_call_graph() {
    let calls = |body: &str| {
        let glsl = format!(
            "layout(binding = 0) buffer B {{ uint n; }};
            void probe(float v) {{ n++; }}
            void probe(vec2 v) {{ n++; }}
            void probeOther(float v) {{ n++; }}
            void twice() {{ probe(1.0); probe(vec2(1)); }}
            void unused() {{ for (;;) probe(0.0); }}
            bool test() {{ probe(0.0); return n < 9; }}
            void main() {{ {body} }}"
        );
        reflect(&glsl).calls("probe")
    };
    assert_eq!(calls("probeOther(1.0);"), Calls::Never);
    assert_eq!(calls("twice(); twice(); probe(1.0);"), Calls::AtMost(5));
    assert_eq!(calls("if (n > 0) twice(); else probe(1.0);"), Calls::AtMost(2));
    assert_eq!(
        calls("switch (n) { case 0: twice(); case 1: probe(1.0); break; default: twice(); }"),
        Calls::AtMost(3)
    );
    assert_eq!(calls("while (n < 9) n++; probe(1.0);"), Calls::AtMost(1));
    assert_eq!(calls("while (n < 9) { if (n++ == 3) { probe(1.0); break; } }"), Calls::AtMost(1));
    assert_eq!(calls("while (n < 9) twice();"), Calls::Unbounded);
    assert_eq!(calls("while (test()) {}"), Calls::Unbounded);
}

#[test]
fn counted_loops_multiply_and_no_other_loop_has_a_bound() {
    let calls = |body: &str, specialization: &[(u32, u32)]| {
        let glsl = format!(
            "layout(binding = 0) buffer B {{ uint n; }};
            layout(constant_id = 3) const uint LANES = 5;
            uint global;
            void probe() {{ n++; }}
            void thrice() {{ for (int c = 0; c < 3; ++c) probe(); }}
            void rewind(inout uint c) {{ c = n; }}
            void main() {{ {body} }}"
        );
        let words = compile_for(SpirvVersion::default(), Stage::Compute, &glsl);
        Reflection::specialized(&words, specialization).unwrap().calls("probe")
    };
    for (body, most) in [
        ("for (uint c = 0; c < 4; c++) probe();", 4),
        ("for (int c = -3; c <= 3; c++) { probe(); probe(); } probe();", 15),
        ("for (uint c = 1; c < 11; c += 3) probe();", 4),
        ("for (uint c = 1; c <= 10; c = c + 3) probe();", 4),
        ("for (uint c = 0; c < 2 * LANES; c++) probe();", 10),
        ("for (uint c = 0; c < 4; c++) { probe(); for (uint d = 0; d < 5; d++) thrice(); }", 64),
        ("for (uint c = 0; c < 4; c++) { if (n == c) continue; if (n > 9) thrice(); else probe(); }", 12),
        ("for (uint c = 0; c < 4; c++) { probe(); if (n > 9) break; while (n < 5) n++; }", 4),
        ("for (uint c = 9; c < 4; c++) probe();", 1),
    ] {
        assert_eq!(calls(body, &[]), Calls::AtMost(most), "{body}");
    }
    assert_eq!(calls("for (uint c = 0; c < 2 * LANES; c++) probe();", &[(3, 50)]), Calls::AtMost(100));
    for body in [
        "for (uint c = 0; c < n; c++) probe();",
        "for (int c = int(n); c < 4; c++) probe();",
        "for (uint c = 0; c < 4; c += n) probe();",
        "for (uint c = 0; c < 4; c += 0) probe();",
        "for (int c = 0; c < 4; c += -1) probe();",
        "for (int c = 0; c < 4; c--) probe();",
        "for (uint c = 0; c < 4; c = n + 1) probe();",
        "for (uint c = 0; c < 4 || n < 9; c++) probe();",
        "for (uint c = 0; probe(), c < 4; c++) {}",
        "for (uint c = 0; c < 4; c++) { probe(); if (n < 9) c--; }",
        "for (uint c = 0; c < 4; c++) { probe(); rewind(c); }",
        "for (uint c = 0; c < 4; c++) { probe(); uaddCarry(n, n, c); }",
        "for (global = 0; global < 4; global++) probe();",
        "for (uint c = 4294967290u; c <= 4294967295u; c++) probe();",
        "for (int c = 2147483640; c < 2147483647; c += 4) probe();",
        "for (uint8_t c = uint8_t(0); c <= uint8_t(255); c++) probe();",
        "for (uint c = 0; c < 4; c++) while (n < 9) probe();",
        "while (n < 9) for (uint c = 0; c < 4; c++) probe();",
        "for (uint c = 0; c < 65536; c++) for (uint d = 0; d < 65536; d++) probe();",
    ] {
        assert_eq!(calls(body, &[]), Calls::Unbounded, "{body}");
    }
}
