//! The compiler as its users see it.

mod bad_input;
mod includes;
mod slots;

use field_glsl::{Compiled, Compiler, Error, Source, SpirvVersion, Stage};

fn compile(compiler: &Compiler, text: &str) -> Result<Compiled, Error> {
    compiler.compile(&Source::text("user.comp", text), Stage::Compute)
}

/// Asserts that the first diagnostic is at `file:line` and mentions `words`.
#[track_caller]
fn assert_fault<T: std::fmt::Debug>(result: Result<T, Error>, file: &str, line: usize, words: &str) {
    let error = result.map(drop).unwrap_err();
    let first = &error.diagnostics()[0];
    assert!(first.file().ends_with(file) && first.line() == Some(line), "{error}");
    assert!(first.message().contains(words), "{error}");
}

fn has_constant(compiled: &Compiled, value: u32) -> bool {
    const OP_CONSTANT: u32 = 4 << 16 | 43;
    compiled.words().windows(4).any(|words| words[0] == OP_CONSTANT && words[3] == value)
}

#[test]
fn every_stage_compiles_to_every_version_with_its_names() {
    use SpirvVersion::*;
    for (version, word) in [(V1_3, 0x10300), (V1_4, 0x10400), (V1_5, 0x10500), (V1_6, 0x10600)] {
        let source = Source::text("s", "#version 450\nfloat keptName;\nvoid main() { keptName = 1.0; }");
        for stage in [Stage::Compute, Stage::Vertex, Stage::Fragment] {
            let words = Compiler::new().spirv_version(version).compile(&source, stage).unwrap().into_words();
            assert_eq!(words[..2], [0x0723_0203, word]);
            let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            assert!(bytes.windows(8).any(|name| name == b"keptName"));
        }
    }
}

#[test]
fn defines_reach_the_shader_and_leave_lines_alone() {
    let compiler = Compiler::new().define("N", 4711);
    let compiled = compile(&compiler, "// first\n#version 450\nvoid main() { int n = N; }").unwrap();
    assert!(has_constant(&compiled, 4711));
    assert_fault(compile(&compiler, "#version 450\n#line 90\n\nvoid main() { M; }"), "user.comp", 4, "'M'");
    assert_fault(compile(&compiler.define("A", "1\nvoid f();"), "#version 450"), "\"A\"", 1, "one line");
}

#[test]
fn a_property_comes_once_with_its_extensions_and_its_epilogue_last() {
    let property = "#ifndef SIZE_GLSL\n#define SIZE_GLSL\n\
        #extension GL_EXT_buffer_reference : require\n#extension GL_KHR_shader_subgroup_arithmetic : require\n\
        layout(buffer_reference) buffer Cell { uint value; };\nuint size();\n\
        #pragma field_epilogue\nuint size() { return subgroupAdd(gl_WorkGroupSize.x * 1000u); }\n#endif";
    let compiler = Compiler::new().property("size", property);
    let compiled = compile(
        &compiler,
        "#version 450\nfloat before() { return 1.0; }\n#if 0\n{% property \"size\" %}\n#endif\n\
         {% property \"size\" %} {%property \"size\"%}\nlayout(local_size_x = 37) in;\nvoid main() { size(); }",
    );
    assert!(has_constant(&compiled.unwrap(), 37_000));
    let unused = compile(&compiler, "#version 450\n#if 0\n{% property \"size\" %}\n#endif\nvoid main() {}");
    assert!(!has_constant(&unused.unwrap(), 1000));
}

#[test]
fn an_unknown_property_lists_the_known_ones() {
    let compiler = Compiler::new().property("fieldProbe", "").property("fieldStats", "");
    let result = compile(&compiler, "#version 450\n\n{% property \"fieldprobe\" %}");
    assert_fault(
        result,
        "user.comp",
        3,
        "`fieldProbe`? (known: fieldAssert, fieldIndex, fieldProbe, fieldRandom, fieldStats)",
    );
}

#[test]
fn random_numbers_need_no_registering() {
    let text = "#version 450\n{% property \"fieldRandom\" %}\nvoid main() { fieldRandomNormal(42, 0, 7); }";
    for stage in [Stage::Compute, Stage::Vertex, Stage::Fragment] {
        let compiled = Compiler::new().compile(&Source::text("user", text), stage).unwrap();
        assert!(has_constant(&compiled, 0xD251_1F53));
    }
}

#[test]
fn tags_in_comments_and_initialisers_are_left_alone() {
    let text = "#version 450\n// {% property \"a\" %}\n/* {{ stack.auto.b }}\n#include \"c\" */\n\
                mat2 m = {{1, 0}, {0, 1}};\nvoid main() {}";
    assert!(compile(&Compiler::new(), text).unwrap().slots().is_empty());
}

#[test]
fn a_call_without_its_property_names_the_remedy() {
    let compiler = Compiler::new().property("speed", "void speedRecord(float value) {}");
    let message = |text: &str| compile(&compiler, &format!("#version 450\n{text}")).unwrap_err().to_string();
    assert!(message("void main() { speedRecord(1.0); }").contains(r#"{% property "speed" %} missing"#));
    assert!(message("void main() { fieldProbe(1.0); }").contains(r#"{% property "fieldProbe" %} missing"#));
    assert!(!message("{% property \"speed\" %}\nvoid main() { speedRecord(vec2(1)); }").contains("missing"));
    assert!(!message("void main() { other(); }").contains("missing"));
}
