//! No words may abort, hang or panic. `FIELDSTATE_FUZZ_ROUNDS` makes the search longer.

use crate::*;

const RICH: &str = "layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const uint N = 2;
    struct Inner { mat2x3 m; float16_t h[N + 1]; };
    layout(buffer_reference) buffer Node;
    layout(buffer_reference, std430) buffer Node { Node next; Inner items[][2]; };
    layout(push_constant) uniform P { layout(row_major) mat3 m; Inner inner[2]; Node nodes[2]; uint n; } pc;
    layout(binding = 0) buffer B { uint count; vec3 v[]; } b;
    layout(binding = 1) uniform sampler2D image;
    shared vec3 tile[gl_WorkGroupSize.x];
    void probe() { b.count++; }
    void main() { for (uint i = 0; i < pc.n; i++) switch (i) { case 1: probe(); } tile[0] = b.v[0]; }";

/// Whether the words were accepted.
fn exercise(words: &[u32]) -> bool {
    let Ok(shader) = Reflection::new(words) else { return false };
    shader.calls("probe");
    if let Ok(mut bindings) = Bindings::new([&shader, &shader]) {
        let _ = bindings.bind("m", glam::Mat3::IDENTITY);
        let _ = bindings.bind("nodes[1]", BufferRef::new("any", vk::Buffer::null(), 8, 1 << 20));
        let _ = bindings.resolve(0);
        let _ = bindings.move_onto(Bindings::new([&shader]).unwrap());
    }
    true
}

fn instruction(op: u32, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | op], operands].concat()
}

#[test]
fn broken_framing_is_an_error() {
    let words = compile_for(SpirvVersion::default(), Stage::Compute, RICH);
    assert!(exercise(&words));
    assert_fails(Reflection::new(&[]), &["0 words"]);
    assert_fails(Reflection::new(&[7; 9]), &["0x00000007"]);
    assert_fails(Reflection::new(&[&words[..], &[0]].concat()), &["length of 0"]);
    for len in (0..words.len()).step_by(7) {
        assert!(
            !exercise(&words[..len]) || words[len - 1] == 0x0001_0038,
            "only a whole function may end it"
        );
    }
}

#[test]
fn mutated_modules_give_a_result_or_an_error() {
    let rounds = std::env::var("FIELDSTATE_FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let seeds =
        [SpirvVersion::V1_3, SpirvVersion::V1_6].map(|version| compile_for(version, Stage::Compute, RICH));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for round in 0..rounds {
        let mut words = seeds[round % 2].clone();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..words.len());
            words[at] = match rng.u8(..5) {
                0 => words[at] ^ 1 << rng.u32(..32),
                1 => words[rng.usize(..words.len())],
                2 => [0, u32::MAX, 1 << 31, u32::MAX - 3][rng.usize(..4)],
                _ => words[at] & 0xffff_0000 | rng.u32(..80),
            };
        }
        accepted += usize::from(exercise(&words));
    }
    assert!(accepted > rounds / 10 && accepted < rounds, "{accepted} of {rounds} got past the parser");
}

#[test]
fn every_opcode_with_any_operand_count_is_survived() {
    const SPEC_CONSTANT_OP: u32 = 52;
    let header = [0x0723_0203, 0x0001_0500, 0, 9, 0];
    for op in (0..420).chain(4160..6600) {
        for count in 0..6 {
            let operands = vec![1; count];
            let nested = [&[1, 2, op], &operands[..]].concat();
            for tail in [instruction(op, &operands), instruction(SPEC_CONSTANT_OP, &nested)] {
                assert!(!exercise(&[&header[..], &tail].concat()));
            }
        }
    }
}

#[test]
fn types_that_would_exhaust_the_c_code_are_refused() {
    let nested = |depth: usize, members: &str| {
        let structs: String =
            (1..=depth).map(|n| format!("STRUCT S{n} {{ S{} {members}; }};", n - 1)).collect();
        // The macro takes them past the compiler's own limit, as SPIR-V from elsewhere would come.
        let glsl = format!(
            "\n#define STRUCT struct\nstruct S0 {{ float x; }}; {structs} layout(binding = 0) buffer B {{ S{depth} s; }};"
        );
        Reflection::new(&compile_for(SpirvVersion::default(), Stage::Compute, &glsl))
    };
    assert_eq!(nested(20, "a").unwrap().storage_blocks()[0].layout().fixed_size(), 4);
    assert_fails(nested(40, "a"), &["nest more than"]);
    assert_fails(nested(7, "a, b, c, d, e"), &["too intricate"]);
    let glsl = format!("layout(binding = 0) buffer B {{ float x; }} {};", "n".repeat(1020));
    assert_fails(
        Reflection::new(&compile_for(SpirvVersion::default(), Stage::Compute, &glsl)),
        &["longer than"],
    );
}

#[test]
fn structs_that_double_at_each_level_are_refused_without_being_written_out() {
    const TYPE_FLOAT: u32 = 22;
    const TYPE_STRUCT: u32 = 30;
    const FIRST_ID: u32 = 1000;
    // glslang itself would not finish, so they are added by hand.
    let empty = compile_for(SpirvVersion::default(), Stage::Compute, "");
    let nested = |depth: u32| {
        let structs = (FIRST_ID..FIRST_ID + depth).flat_map(|id| instruction(TYPE_STRUCT, &[id + 1, id, id]));
        Reflection::new(
            &[empty.clone(), instruction(TYPE_FLOAT, &[FIRST_ID, 32]), structs.collect()].concat(),
        )
    };
    assert!(nested(16).is_ok());
    for depth in [17, 30, 200] {
        assert_fails(nested(depth), &["too intricate", "65536 members"]);
    }
}

#[test]
fn an_array_too_long_to_list_is_refused_as_that() {
    let table = |len: usize| {
        let glsl = format!(
            "const int table[] = {{ {} 1 }}; layout(binding = 0) buffer B {{ int i; }}; void main() {{ i = table[i]; }}",
            format!("{}\n", "0,".repeat(100)).repeat((len - 1) / 100) + &"0,".repeat((len - 1) % 100)
        );
        let source = Source::text("test", format!("#version 450\n{glsl}"));
        let compiled = Compiler::new().compile(&source, Stage::Compute);
        Reflection::new(&compiled.map_err(field_core::Error::shader)?.into_words())
    };
    assert!(table(65_532).is_ok());
    for len in [65_533, 70_000] {
        assert_fails(table(len), &[&format!("{len} elements"), "at most 65532", "buffer"]);
    }
}

#[test]
fn a_module_without_names_binds_by_position() -> Result<()> {
    let glsl =
        "layout(push_constant) uniform P { uint a, b; } pc; layout(binding = 2) buffer B { uint v[]; } b;";
    let named = compile_for(SpirvVersion::default(), Stage::Compute, glsl);
    let (mut stripped, mut rest) = (named[..5].to_vec(), &named[5..]);
    while let Some(first) = rest.first() {
        let (instruction, after) = rest.split_at(*first as usize >> 16);
        stripped.extend(instruction.iter().filter(|_| !matches!(first & 0xffff, 5 | 6)));
        rest = after;
    }
    let mut b = Bindings::new([&Reflection::new(&stripped)?])?;
    b.bind("_0", 1u32)?.bind("_1", 2u32)?.bind("set0_binding2", buffer(8, 1, 4))?;
    assert_eq!(words(&mut b, 0), [1, 2]);
    Ok(())
}
