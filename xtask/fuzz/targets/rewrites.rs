//! A valid module is still valid with a guard's checks, with an inspector's records, and with both. The input's bytes choose
//! among the rules of a small grammar, so every input is a shader that compiles.
#![no_main]

use std::io::Write;
use std::process::{Command, Stdio};

use field_glsl::{Compiler, Source, Stage};
use field_guard::Guard;
use field_inspect::{Method, Overview, Selection, Sources};
use field_spirv::Module;

/// `$` and a letter stand for one of that letter's [`rules`].
const SHADER: &str = r#"#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_debug_printf : require
{% property "fieldAssert" %}
layout(local_size_x = 8) in;
struct Body { vec4 at; float masses[3]; mat2 turn; };
layout(buffer_reference) buffer Link;
layout(buffer_reference) buffer Link { Link next; float a[]; };
layout(binding = 0) buffer Bodies { uint count; Body bodies[]; };
layout(binding = 1, r32ui) uniform uimage2D marks;
layout(binding = 2) uniform sampler2D heat;
layout(push_constant) uniform Push { Link link; uint n; vec4 gains[2]; };
shared float tile[8];
float x, table[4];
uint i;
vec4 v;
Body body;
void touch(inout float x, out vec4 v) { v = vec4(x); if (x > 1.0) return; x += tile[i]; }
void helper(Link link, uint i) {
$s
$s
}
void main() {
i = gl_LocalInvocationIndex;
$s
helper(link, $u);
float x = $f;
$s
$s
$s
}
"#;

/// Statements, floats, places of floats, unsigned integers, vectors and conditions. The first rule of each needs no other.
#[rustfmt::skip]
fn rules(letter: char) -> &'static [&'static str] {
    match letter {
        's' => &[
            "x += 1.0;", "$p = $f;", "$p *= $f;", "v = $v;", "i = $u;", "$s\n$s", "bodies[$u].at.zx = $v.xy;",
            "body = bodies[$u];", "bodies[$u] = body;", "bodies[$u].turn[$u] = $v.xy;", "touch($p, bodies[$u].at);",
            "if ($b) {\n$s\n}", "if ($b) {\n$s\n} else {\n$s\n}", "if ($b) return;", "{ float x = $f;\n$s\n}",
            "for (uint i = 0u; i < $u; i++) {\n$s\nif ($b) continue;\n$s\n}", "while ($b) {\n$s\nif ($b) break;\n}",
            "do {\n$s\n} while ($b);", "for (;;) {\n$s\nreturn;\n}", "for (; $b; $p += $f) {}",
            "switch ($u) {\ncase 0u: $s\ncase 1u: $s\nbreak;\ndefault: $s\n}", "barrier();", "fieldAssert($b);",
            "imageStore(marks, ivec2($u), uvec4($u));", "debugPrintfEXT(\"%f %v4f\", $f, $v);",
            "{ Link link = link.next;\n$s\n}",
        ],
        'f' => &[
            "x", "$p", "($f + $f)", "($f / $f)", "sqrt($f)", "pow($f, $f)", "($b ? $f : $f)", "dot($v, $v)", "float($u)",
            "$v[$u]", "($p += $f)", "modf($f, bodies[$u].masses[$u])", "float(double($f) * 2.0)",
        ],
        'p' => &[
            "x", "link.a[$u]", "link.next.a[$u]", "tile[$u]", "table[$u]", "v[$u]", "bodies[$u].masses[$u]",
            "bodies[$u].at[$u]", "bodies[$u].turn[$u][$u]", "body.masses[$u]",
        ],
        'u' => &[
            "i", "n", "1u", "count", "($u + $u)", "($u / $u)", "uint($f)", "(i++)", "atomicAdd(count, $u)",
            "uint(bodies.length())", "imageLoad(marks, ivec2($u)).x", "imageAtomicMax(marks, ivec2($u), $u)",
        ],
        'v' => &[
            "v", "vec4($f)", "gains[$u]", "bodies[$u].at", "normalize($v)", "($v * $f)", "$v.wzyx",
            "texelFetch(heat, ivec2($u), 0)", "textureLod(heat, $v.xy, $f)", "(bodies[$u].turn * $v.xy).xyxy",
        ],
        _ => &["x > 0.0", "$f < $f", "$u == $u", "($b && $b)", "($b || $b)", "isnan($f)", "any(lessThan($v, $v))"],
    }
}

const DEEPEST: usize = 5;

fn expand(text: &str, choices: &mut std::slice::Iter<'_, u8>, depth: usize) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let rules = rules(piece.chars().next().unwrap());
        let choice = if depth < DEEPEST { choices.next().copied().unwrap_or(0) } else { 0 };
        expanded += &expand(rules[usize::from(choice) % rules.len()], choices, depth + 1);
        expanded += &piece[1..];
    }
    expanded
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&settings, choices)) = bytes.split_first() else { return };
    let glsl = expand(SHADER, &mut choices.iter(), 0);
    let compiled = match Compiler::new().compile(&Source::text("main.comp", &*glsl), Stage::Compute) {
        Ok(compiled) => compiled,
        // A sum of constants can be too large an index.
        Err(error) => return assert!(error.to_string().contains("out of range"), "{error}"),
    };
    let mut module = compiled.module().clone();

    let method =
        [None, Some(Method::Mixed), Some(Method::Table), Some(Method::Pages)][usize::from(settings >> 3) % 4];
    if let Some(method) = method {
        let sources =
            Sources { texts: [("main.comp".into(), glsl.as_str().into())].into(), ..Sources::default() };
        let selection = Selection::everything().following(settings & 4 != 0);
        let inspected = Overview::new([&module], &sources).unwrap().preview(&selection, method).unwrap();
        module = Module::new(&inspected[0]).unwrap();
    }
    let guard = Guard::builder().origins(settings & 1 != 0).races(settings & 2 != 0);
    let rewritten = guard.preview(&[&module], &[]).unwrap_or_else(|error| panic!("{error}\n{glsl}"));
    if let Err(why) = validate(&rewritten[0]) {
        assert!(validate(compiled.words()).is_err(), "{why}\n{glsl}");
    }
});

fn validate(words: &[u32]) -> Result<(), String> {
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.3", "--scalar-block-layout", "-"]);
    let mut child =
        command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("spirv-val, from spirv-tools");
    child.stdin.take().unwrap().write_all(bytemuck::cast_slice(words)).unwrap();
    let output = child.wait_with_output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}
