//! The instruments and StackSL are compiled apart from a shader, so nothing that the shader says can reach into them.

use field_glsl::{Compiler, Source, SpirvVersion, Stage};
use field_slot::{Modules, Shader};
use field_spirv::spirv::Decoration;
use field_spirv::{Module, Op};
use field_testkit::validate;

use crate::inventory::with_default_instruments;

const PROPERTIES: &str = r#"{% property "fieldProbe" %}
    {% property "fieldStats" %}
    {% property "fieldPool" %}
    {% property "fieldRandom" %}
    layout(push_constant) uniform Push { highp vec3 wind; highp int turns; } pc;
    {{ stack.auto.force }}
    highp vec4 useAll(highp uint i) {
        highp uvec2 id;
        fieldProbe(fieldRandomNormal(1u, 2u, i));
        fieldStatsRecord(0, fieldStatsRead(0u).variance);
        if (fieldPoolSpawn(id) && id != fieldPoolNobody) fieldProbe(id);
        return force(vec4(i));
    }"#;

/// Compiles a kernel and a draw that have `above` before the properties, and validates them.
fn compile(above: &str, compiler: Compiler) -> [Modules; 2] {
    let source = |main: &str| Source::text("user", format!("{above}\n{PROPERTIES}\n{main}"));
    let kernel =
        Shader::compute(source("void main() { useAll(fieldIndex()); }\nlayout(local_size_x = 8) in;"));
    let draw = Shader::graphics(
        source("void main() { gl_Position = useAll(uint(gl_VertexIndex)); }"),
        source("layout(location = 0) out highp vec4 colour; void main() { colour = useAll(1u); }"),
    );
    [kernel, draw].map(|shader| {
        let shader =
            shader.compiler(compiler.clone()).slot("force", "input ?pc.wind + noise3 0.5 * ?pc.turns fbm3");
        let modules = shader.check().unwrap_or_else(|error| panic!("{above}\n{error}"));
        modules.stages().for_each(|(_, words)| validate(above, words));
        modules
    })
}

#[test]
fn they_work_beside_any_names_of_the_users() {
    let macros =
        "count size seed k sum min mean x y value address stream Record channel bits n constant_id word"
            .split(' ');
    let macros: String = macros.map(|name| format!("#define {name} 8\n")).collect();
    let globals = ["max", "mix", "floor", "clamp", "abs", "findMSB", "lanes"]
        .map(|name| format!("const float {name} = 1.0;\n"));
    let macros = macros.replace("#define constant_id 8\n", "");
    compile(
        &format!("#version 450\n{macros}{}", globals.concat()),
        with_default_instruments().define("rank", 3),
    );
}

#[test]
fn they_work_in_every_version() {
    for version in ["430", "440 core", "460", "310 es", "320 es"] {
        compile(&format!("#version {version}"), with_default_instruments());
    }
    for version in [SpirvVersion::V1_3, SpirvVersion::V1_4, SpirvVersion::V1_6] {
        compile("#version 450", with_default_instruments().spirv_version(version));
    }
    let vulkan_memory_model =
        "#extension GL_KHR_memory_scope_semantics : require\n#pragma use_vulkan_memory_model";
    compile(&format!("#version 450\n{vulkan_memory_model}"), with_default_instruments());
}

#[test]
fn a_default_of_mediump_does_not_narrow_them() {
    let relaxed = |above: &str| {
        let modules = compile(above, with_default_instruments());
        let stages =
            modules.iter().flat_map(|modules| modules.stages()).map(|(_, words)| Module::new(words).unwrap());
        stages.map(|module| module.decorated(Decoration::RelaxedPrecision).count()).collect::<Vec<_>>()
    };
    // glslang marks the subgroup's built-in variables so, whatever the default.
    let usual = relaxed("#version 450");
    assert_eq!(relaxed("#version 450\nprecision mediump float;\nprecision mediump int;"), usual);
    assert_eq!(relaxed("#version 310 es\nprecision mediump float;"), usual);
}

#[test]
fn they_draw_no_warning_that_the_user_cannot_act_on() {
    let text = "#version 450\n{% property \"fieldStats\" %}\n{{ stack.auto.f }}\nvoid main() { fieldStatsRecord(0, f(vec4(1)).x); }";
    let compiled =
        with_default_instruments().compile(&Source::text("a.frag", text), Stage::Fragment).unwrap();
    assert_eq!(compiled.warnings(), []);
}

#[test]
fn a_function_of_the_users_that_stands_in_for_one_is_left_alone() {
    let text = "#version 450
        layout(binding = 0) buffer Cells { float last; };
        #ifdef PROBED
        {% property \"fieldProbe\" %}
        {% property \"fieldStats\" %}
        #else
        void fieldProbe(float value) { last = value; }
        struct FieldScalarStats { float mean; };
        FieldScalarStats fieldStatsRead(uint channel) { return FieldScalarStats(1.0); }
        #endif
        void main() { fieldProbe(fieldStatsRead(0u).mean); }";
    let records = |compiler: Compiler| {
        let compiled = compiler.compile(&Source::text("a.comp", text), Stage::Compute).unwrap();
        compiled.module().all(Op::AtomicIAdd).next().is_some()
    };
    assert!(records(with_default_instruments().define("PROBED", 1)));
    assert!(!records(with_default_instruments()));
}

#[test]
fn they_are_still_plain_includes_alone_or_beside_a_property() {
    let compiler = with_default_instruments()
        .include("stats.glsl", field_stats::GLSL)
        .include("probe.glsl", field_probe::GLSL);
    let includes = "#define FIELD_STATS_NAME own\n#define FIELD_STATS_CONSTANT_ID 0\n#include \"stats.glsl\"
        #define FIELD_PROBE_NAME look\n#define FIELD_PROBE_CONSTANT_ID 2\n#include \"probe.glsl\"";
    let main = "void main() { look(ownRead(0u).mean); ownRecord(0, fieldIndex()); ALSO; }";
    let beside =
        format!("{{% property \"fieldStats\" %}}\n{includes}\n#define ALSO look(fieldStatsRead(0u).max)");
    for declarations in [format!("{includes}\n#define ALSO"), beside] {
        let source = Source::text(
            "a.comp",
            format!("#version 450\nlayout(local_size_x = 8) in;\n{declarations}\n{main}"),
        );
        let expanded = compiler.expand(&source).unwrap();
        validate(&declarations, expanded.compile(Stage::Compute).unwrap().words());
        let for_other_compilers = Source::text("flat.comp", expanded.text().unwrap());
        validate(
            &declarations,
            Compiler::new().compile(&for_other_compilers, Stage::Compute).unwrap().words(),
        );
    }
}

#[test]
fn stacksl_reads_push_members_of_every_number_type() {
    let shader = "#version 450
        #extension GL_EXT_shader_8bit_storage : require
        #extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
        struct Well { bool on; mat2 turn; };
        layout(push_constant) uniform Push { int8_t a; u16vec2 b; float16_t c; dvec2 d; int64_t e; Well wells[2]; } pc;
        layout(binding = 0) buffer Cells { vec4 cell; };
        {{ stack.auto.f }}
        void main() { cell = f(cell); }";
    let program = "?pc.a ?pc.b + ?pc.c + ?pc.d.y + ?pc.e + ?pc.wells[1].on + ?pc.wells[0].turn[1] + +";
    let modules = Shader::compute(Source::text("a.comp", shader)).slot("f", program).check().unwrap();
    validate(program, modules.words(Stage::Compute));
}
