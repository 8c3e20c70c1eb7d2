//! Vulkan allows only uniform indices into a push-constant array. AMD's drivers give every lane the first lane's element.

use field_glsl::{Compiler, Source, Stage};
use field_program::passes::PushIndices;
use field_spirv::{Diagnostic, Module, Rewrite};

use crate::inventory::all_programs;

fn warnings(mut module: Module) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    PushIndices.rewrite(&mut module, &mut warnings).unwrap();
    warnings
}

#[test]
fn no_shader_of_ours_indexes_push_constants_by_invocation() {
    for program in all_programs() {
        for words in &program.stages {
            assert_eq!(warnings(Module::new(words).unwrap()), [], "{}", program.name);
        }
    }
}

/// The functions that are blamed when `main` has this body, in which `i` varies and `k` is a uniform zero.
fn blamed(body: &str) -> Vec<String> {
    let text = format!(
        "#version 450
        #extension GL_EXT_buffer_reference : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 16) in;
        layout(buffer_reference) buffer Words {{ uint a[]; }};
        struct Pair {{ uint both[2]; }};
        layout(push_constant) uniform Push {{ uint shapes[16]; Pair pairs[2]; uint n; Words words; }} pc;
        layout(binding = 0) buffer Results {{ uint result; uint stored[]; }};
        shared uint sharedWord;
        uint global;

        uint shapeOf(uint slot) {{ return pc.shapes[slot]; }}
        uint shapeAfter(uint slot) {{ return shapeOf(slot + 1u); }}
        uint twice(uint x) {{ return 2u * x; }}
        uint lane() {{ return gl_LocalInvocationIndex; }}
        uint isOdd(uint x) {{ if (x % 2u == 1u) return 1u; return 0u; }}
        void copy(uint from, out uint to) {{ to = from; }}
        void setGlobal() {{ global = gl_LocalInvocationIndex; }}

        void main() {{ uint i = gl_LocalInvocationIndex, k = 0u; {body} }}"
    );
    let compiled = Compiler::new().compile(&Source::text("case.comp", &text), Stage::Compute);
    let compiled = compiled.unwrap_or_else(|error| panic!("{body}\n{error}"));
    let function_on_line = |warning: Diagnostic| {
        let line = text.lines().nth(warning.line().unwrap() - 1).unwrap();
        line.split([' ', '(']).filter(|word| !word.is_empty()).nth(1).unwrap().to_owned()
    };
    warnings(compiled.module().clone()).into_iter().map(function_on_line).collect()
}

#[test]
fn an_index_that_is_passed_to_a_function_is_followed() {
    for body in [
        "result = shapeOf(gl_LocalInvocationIndex);",
        "result = shapeAfter(i);",
        "result = shapeOf(0u) + shapeOf(i) + shapeOf(1u);",
        "for (uint slot = i; slot < 16u; slot += 4u) result += shapeOf(slot);",
    ] {
        assert_eq!(blamed(body), ["shapeOf"], "{body}");
    }
}

#[test]
fn every_way_for_an_index_to_vary_is_caught() {
    for setup in [
        "k = i;",
        "k = min(gl_GlobalInvocationID.x + pc.n, 15u);",
        "k = stored[i];",
        "k = pc.words.a[i];",
        "if (i > 3u) global = 1u; k = global;",
        "k = atomicAdd(result, 1u);",
        "k = subgroupExclusiveAdd(1u);",
        "k = lane();",
        "k = twice(i);",
        "k = isOdd(i);",
        "copy(i, k);",
        "setGlobal(); k = global;",
        "uaddCarry(i, pc.n, k);",
        "float whole; modf(float(i), whole); k = uint(whole);",
        "uvec2 v = uvec2(0u); v.x = i; v.y = 1u; k = v.x;",
        "uint a[2] = uint[](0u, 0u); a[i] = 1u; k = a[0];",
        "uint a[2] = uint[](0u, 1u); k = a[i];",
        "k = i > 3u ? 1u : 2u;",
        "k = uint(i > 3u && pc.shapes[0] > 1u);",
        "if (i > 3u) k = 1u;",
        "if (i > 3u) { if (pc.n > 0u) return; k = 1u; }",
        "if (pc.n > 0u) k = i; else k = 1u;",
        "switch (i) { case 1u: k = 1u; break; default: break; }",
        "switch (pc.n) { case 1u: if (i > 3u) break; k = 1u; }",
        "while (k < i) k++;",
        "do k++; while (k < i);",
        "for (; k < 16u; k++) if (k == i) break;",
        "for (uint j = 0u; j < 4u; j++) { if (j == i) continue; k++; }",
        "for (; k < 9u; k++) { if (k == i) continue; if (k >= pc.n) break; }",
        "uint late = 0u; for (uint j = 0u; j < 4u; j++) { k = late; late = i; }",
    ] {
        assert_eq!(blamed(&format!("{setup} result = pc.shapes[k];")), ["main"], "{setup}");
    }
    for body in [
        "result = pc.pairs[i].both[0];",
        "result = pc.pairs[0].both[i];",
        "for (uint j = 0u; j < 4u; j++) { result += pc.shapes[k]; if (j == i) k++; }",
        "for (uint j = 0u; j < 4u; j++) { result += pc.shapes[k]; if (j == i) continue; k++; }",
    ] {
        assert_eq!(blamed(body), ["main"], "{body}");
    }
}

#[test]
fn uniform_indices_are_accepted() {
    for body in [
        "stored[i] = pc.shapes[3] + pc.shapes[pc.n] + pc.shapes[pc.shapes[0]];",
        "stored[i] = pc.shapes[gl_WorkGroupID.x];",
        "stored[i] = pc.words.a[i];",
        "stored[i] = pc.shapes[stored[0]] + pc.shapes[pc.words.a[pc.n]] + pc.shapes[sharedWord];",
        "global = pc.n; stored[i] = pc.shapes[global];",
        "stored[twice(i)] = shapeAfter(twice(pc.n)) + pc.shapes[isOdd(pc.n)];",
        "k = i; k = 2u; stored[i] = pc.shapes[k];",
        "if (pc.n > 3u) k = 1u; stored[i] = pc.shapes[k];",
        "if (i > 3u) { k = 1u; stored[i] = pc.shapes[k]; }",
        "if (i >= pc.n) return; for (; k < 16u; k++) stored[i] += pc.shapes[k];",
        "for (; k < 16u; k++) if (k == i) stored[i] = shapeOf(k);",
        "for (; k < i; k++) stored[i] += pc.shapes[k];",
        "for (; k < 16u; k++) { if (k != i) continue; stored[i] = pc.shapes[k]; }",
        "uint copied[16] = pc.shapes; stored[i] = copied[i];",
    ] {
        assert_eq!(blamed(body), [""; 0], "{body}");
    }
}
