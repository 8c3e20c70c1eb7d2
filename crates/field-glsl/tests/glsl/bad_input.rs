use std::fs;

use super::*;

const PLAIN: &str = "#version 450\nvoid main() {\n float x = -1.5; // note\n}\n";

fn compile_bytes(bytes: &[u8]) -> Result<Compiled, Error> {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("user.comp"), bytes).unwrap();
    Compiler::new().compile(&Source::file(dir.path().join("user.comp")), Stage::Compute)
}

#[test]
fn text_as_people_save_it_gives_the_same_words() {
    let expected = compile_bytes(PLAIN.as_bytes()).unwrap();
    let (before, after) = PLAIN.split_once("note").unwrap();
    for bytes in [
        format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")).into_bytes(),
        PLAIN.replace('\n', "\r").replace(' ', "\t").into_bytes(),
        PLAIN.replace("note", "größe 速度 \0").into_bytes(),
        PLAIN.replace(' ', "\u{a0}").replace('-', "\u{2212}").into_bytes(),
        PLAIN.replace("450", "/* a\nb */ 4\\\n50").into_bytes(),
        [before.as_bytes(), b"gr\xf6\xdfe", after.as_bytes()].concat(),
        format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(compile_bytes(&bytes).unwrap().words(), expected.words());
    }
}

#[test]
fn a_member_can_be_taken_straight_from_a_constant_address() {
    let head = "#version 450
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        #define BAKED uvec2(4096, 0)
        layout(buffer_reference) buffer Floats { float a[]; };
        layout(buffer_reference) buffer Pair { float x, y; Floats rest; };
        const uint LOW = 4096, HIGH = 0;
        const uvec2 NAMED = uvec2(LOW, HIGH);
        Floats global = Floats(NAMED);";
    for member in [
        "Floats(uvec2(4096, 0)).a[1]",
        "(Pair(BAKED)).y",
        "Pair(Floats(NAMED.xy)).x",
        "Floats(Pair(NAMED).rest).a[0]",
        "global.a[1]",
    ] {
        let compiled =
            compile(&Compiler::new(), &format!("{head}\nvoid main() {{ {member} = 1.0; }}")).unwrap();
        assert!(has_constant(&compiled, 4096), "{member}");
    }
    let unclosed = format!("{head}\nvoid main() {{ Floats(uvec2(1, 0); const");
    assert_fault(compile(&Compiler::new(), &unclosed), "user.comp", 10, "syntax");
}

#[test]
fn stray_bytes_are_named_with_their_line() {
    assert_fault(compile_bytes(b"#version 450\r\n\r\nint \0a;"), "user.comp", 3, "NUL");
    assert_fault(compile_bytes(b"#version 450\nint \xf6;"), "user.comp", 2, "UTF-8");
    assert_fault(compile_bytes("#version 450\nint π;".as_bytes()), "user.comp", 2, "U+03C0");
    assert_fault(compile_bytes(b"#version 450\x05 compatibility"), "user.comp", 1, "U+0005");
    assert_fault(compile_bytes(b"\nvoid main() {}"), "user.comp", 2, "#version");
    assert_fault(compile_bytes(b"#version 451\nvoid main() {}"), "user.comp", 1, "version");
    assert_fault(compile_bytes(b"#version 450\n#if 1\n"), "user.comp", 2, "#endif");
    assert!(compile_bytes(b"").unwrap_err().to_string().contains("empty"));
    assert!(compile_bytes(b"#version 450").unwrap_err().to_string().contains("entry point"));
    let shown = compile_bytes(b"#version 450\n#include \"\x1b[2J\"").unwrap_err().to_string();
    assert!(!shown.contains('\x1b'));
}

#[test]
fn a_comment_in_another_encoding_cannot_swallow_code() {
    let with = |comment: &[u8], next: &str| {
        compile_bytes(
            &[b"#version 450\nvoid main() {\n// ", comment, b"\r\n", next.as_bytes(), b"\n}"].concat(),
        )
    };
    // One character in Shift JIS.
    assert_fault(with(b"\x95\x5c", "int a = 4711;"), "user.comp", 3, "not UTF-8");
    assert!(has_constant(&with(b"\x95\x5c", "  // more\nint a = 4711;").unwrap(), 4711));
    assert!(has_constant(&with(b"\x95\x5c", "\nint a = 4711;").unwrap(), 4711));
    assert!(has_constant(&with(b"\x95\x5c", "/* more */\nint a = 4711;").unwrap(), 4711));
    assert_fault(with(b"\x95\x5c", "/* more */ int a = 4711;"), "user.comp", 3, "not UTF-8");
    assert!(has_constant(&with(b"\x95\x5c.", "int a = 4711;").unwrap(), 4711));
    assert!(!has_constant(&with("größe \\".as_bytes(), "int a = 4711;").unwrap(), 4711));
}

#[test]
fn a_file_that_is_included_once_is_not_read_without_end() {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join("d")).unwrap();
    fs::write(dir.path().join("a"), format!("#pragma once\n//{}", "x".repeat(1 << 20))).unwrap();
    let compiler = Compiler::new().include_dir(dir.path());
    let shader = |includes: String| compile(&compiler, &format!("#version 450\n{includes}void main() {{}}"));
    shader("#include \"a\"\n".repeat(100)).unwrap();
    let spellings = (0..100).map(|n| format!("#include \"{}a\"\n", "d/../".repeat(n)));
    assert!(shader(spellings.collect()).unwrap_err().to_string().contains("limit"));
}

#[cfg(unix)]
#[test]
fn a_child_that_dies_or_hangs_is_an_error() {
    let error = |program: &str, script: &str, seconds| {
        let limit = std::time::Duration::from_secs_f64(seconds);
        let child = field_glsl::ChildCompiler::new(program, ["-c", script]).time_limit(limit);
        compile(&Compiler::new().compile_in(child), PLAIN).unwrap_err().to_string()
    };
    assert!(error("sh", "kill -SEGV $$", 600.0).starts_with("user.comp: error: glslang crashed"));
    assert!(error("sh", "exec sleep 600", 0.1).contains("did not finish within the limit of 100ms"));
    assert!(error("no-such-program", "", 600.0).contains("cannot start no-such-program"));
}

#[test]
fn oversized_shaders_are_refused() {
    let doubling = (0..30).fold(Compiler::new().include("30", "int a;"), |compiler, n| {
        compiler.include(n.to_string(), format!("#include \"{0}\"\n#include \"{0}\"", n + 1))
    });
    let deep =
        (0..99).fold(Compiler::new(), |c, n| c.include(n.to_string(), format!("#include \"{}\"", n + 1)));
    let macros: String = (0..40).map(|n| format!("#define M{n} M{0} + M{0}\n", n + 1)).collect();
    let structs: String = (0..40).map(|n| format!("struct S{} {{ S{n} a, b; }};\n", n + 1)).collect();
    let calls: String =
        (0..24).map(|n| format!("int f{}(int x) {{ return f{n}(f{n}(x)); }}\n", n + 1)).collect();
    for (compiler, text) in [
        (Compiler::new(), format!("int f0(int x) {{ return x; }}\n{calls}void main() {{ f24(1); }}")),
        (Compiler::new(), format!("struct S0 {{ float x; }};\n{structs}")),
        (Compiler::new().include("a", "#pragma once"), "#include \"a\"\n".repeat(10_001)),
        (doubling, "#include \"0\"".to_owned()),
        (deep, "#include \"0\"".into()),
        (Compiler::new(), " ".repeat(5 << 20)),
        (Compiler::new(), format!("{macros}int a = M0;")),
        (Compiler::new(), format!("#define D(x) x + x\nint a = {}1{};", "D(".repeat(40), ")".repeat(40))),
        (Compiler::new(), format!("int b; int a = b{};", "+b".repeat(30_000))),
    ] {
        let error = compile(&compiler, &format!("#version 450\n{text}")).unwrap_err();
        assert!(error.to_string().contains("limit"), "{error}");
    }
    let longest = format!("#version 450\nvoid main() {{ int b; int a = b{}; }}", "+b".repeat(19_990));
    compile(&Compiler::new(), &longest).unwrap();
}

#[test]
fn random_text_compiles_or_is_refused_with_a_place() {
    let pieces: Vec<_> = "\n|\n|\n| |{|}|{{|}}|{%|%}|\"|\\|/*|*/|//|#|#if 1|#else|#endif|#define A(x) x|A(|)|;|é|\0\
        |#include \"a\"|#pragma once|#pragma field_epilogue|{% property \"p\" %}|{{ stack.auto.s }}|stack.auto.\
        |void main() {}|layout(push_constant)|#version|#line 7|\"\\xff\""
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut text =
        || (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
    let mut compiled = 0;
    for _ in 0..1500 {
        let compiler = Compiler::new().include("a", text()).property("p", text());
        let shader = format!("#version 450\n{}\nvoid main() {{}}", text());
        match compile(&compiler, &shader) {
            Ok(_) => compiled += 1,
            Err(error) => {
                assert!(!error.diagnostics()[0].file().is_empty());
                assert!(!error.to_string().contains("could not be run"), "{shader:?}");
            }
        }
    }
    assert!(compiled > 100);
}
