//! Slots among a user's own GLSL.

use field_frame::Threads;
use field_glsl::{Compiler, Source, Stage};
use field_testkit::{TestGpu, kernel};
use glam::{IVec2, UVec3, Vec4};
use stacksl::{Externals, MemberType::Components, Program, limits};

use crate::{Numbers, compile, points, run, run_glsl, vocabulary};

const VFIELD: &str = "
    : vfield >c <c fbm4 <c [11.3,4.1,7.7,0] + fbm4 <c [2.9,17.7,13.3,0] + fbm4 vec3 ;
    input [7.0,7.0,7.0,0.048] * vfield 0.5 - 6.0 *";

#[test]
fn vfield_equals_the_force_written_by_hand() {
    let by_hand = include_str!("../../../../shaders/benches/vfield_by_hand.glsl");
    let inputs: Vec<_> =
        points(2000).into_iter().map(|[x, y, z, w]| [x / 3.0, y / 3.0, z / 3.0, w * 20.0]).collect();
    let (mut gpu, program) = (TestGpu::new(), compile(VFIELD));
    let mut results = run_glsl(&mut gpu, by_hand, &["force".into()], &[], &inputs);
    results.extend(run(&mut gpu, &[VFIELD.into()], Numbers::InCode, &inputs));
    results.extend(run(&mut gpu, &[VFIELD.into()], Numbers::Knobs, &inputs));
    for (i, &input) in inputs.iter().enumerate() {
        let expected = Vec4::from(program.eval(input, &[]).unwrap());
        for actual in results.iter().map(|version| Vec4::from(version[i])) {
            assert!(actual.abs_diff_eq(expected, 1e-4), "at {input:?}: GPU {actual}, CPU {expected}");
        }
    }
}

#[test]
fn push_constants_of_each_type_widen() {
    let members = [("knobs", 4), ("cell", 2), ("size", 3), ("gains[1]", 1), ("k.gain", 1), ("on", 1)];
    let block =
        members.iter().fold(Externals::block("pc"), |block, &(path, n)| block.member(path, Components(n)));
    let (mut slots, mut stores) = (String::new(), String::new());
    for (n, (path, _)) in members.iter().chain(&[("knobs.wy", 2)]).enumerate() {
        let program = Program::compile(&format!("?pc.{path}"), &block).unwrap();
        slots += program.to_glsl(&format!("slot{n}")).unwrap().text();
        stores += &format!("results.at[{n}] = slot{n}(vec4(0.0));");
    }
    let mut gpu = TestGpu::new();
    let source = format!(
        "struct K {{ float gain; }};
        layout(push_constant) uniform P {{ vec4 knobs; ivec2 cell; uvec3 size; float gains[2]; K k; bool on; }} pc;
        layout(binding = 0) buffer Results {{ vec4 at[]; }} results;
        {slots}
        void main() {{ {stores} }}"
    );
    let mut kernel = kernel(&source).build(&gpu).unwrap();
    let results = gpu.buffer("results").zero_init::<[f32; 4]>(7).unwrap();
    kernel.bind("results", &results).unwrap().bind("knobs", Vec4::new(1.0, 2.0, 3.0, 4.0)).unwrap();
    kernel.bind("cell", IVec2::new(-5, 6)).unwrap().bind("size", UVec3::new(7, 8, 9)).unwrap();
    kernel.bind("gains", [0.25_f32, 0.5]).unwrap().bind("k.gain", 1.5_f32).unwrap().bind("on", true).unwrap();
    // SAFETY: the shader writes the buffer's seven elements.
    unsafe { gpu.run(&mut kernel, Threads(1), 1) }.unwrap();
    let expected = [
        [1.0, 2.0, 3.0, 4.0],
        [-5.0, 6.0, 0.0, 1.0],
        [7.0, 8.0, 9.0, 1.0],
        [0.5; 4],
        [1.5; 4],
        [1.0; 4],
        [4.0, 2.0, 0.0, 1.0],
    ];
    assert_eq!(results.read(&mut gpu, ..).unwrap(), expected);
}

fn assert_compiles(text: &str, stage: Stage) {
    let shader = Source::text("shader", "#version 450\n{{ stack.auto.f }}\nvoid main() { f(vec4(0.0)); }");
    let mut shader = Compiler::new().expand(&shader).unwrap();
    shader.fill("f", &Source::text("slot", compile(text).to_glsl("f").unwrap().text())).unwrap();
    let compiled = shader.compile(stage).unwrap_or_else(|error| panic!("{text:.80}\n{error}"));
    assert!(compiled.warnings().is_empty(), "{text:.80}");
}

/// Alone, so that no other slot can supply a helper that it forgot.
#[test]
fn every_word_compiles_alone_on_awkward_numbers_in_every_stage() {
    let stages = [Stage::Compute, Stage::Vertex, Stage::Fragment].into_iter().cycle();
    for ((word, operands), stage) in vocabulary().into_iter().zip(stages) {
        let with = |number: &str| format!("{}{word} ", number.repeat(operands));
        let uses = ["-0 ", "-3e38 ", "[1e-45,-1] "].map(with).concat();
        assert_compiles(&(uses + if word == "drop" || word == "noop" { "" } else { "+ +" }), stage);
    }
}

#[test]
fn the_largest_programs_compile() {
    assert_compiles(&"1 + sin ".repeat(limits::OPERATIONS / 2), Stage::Compute);
    assert_compiles(&"12 fbm4.2 ".repeat(limits::NOISE_SAMPLES / 12), Stage::Compute);
}
