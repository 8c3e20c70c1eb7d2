use super::*;

const PUSH: &str = "layout(push_constant) uniform P {\n vec4 knobs;\n}\npc;\n";
const SLOT: &str = "{{ stack.auto.force }}\n";
const MAIN: &str = "void main() {\n vec4 f = force(vec4(1));\n}\n";

fn filled(shader: &str, slot: &str) -> Result<Compiled, Error> {
    let mut expanded =
        Compiler::new().expand(&Source::text("user.comp", format!("#version 450\n{shader}")))?;
    assert_eq!(expanded.slots(), ["force"]);
    expanded.fill("force", &Source::text("force.glsl", slot))?;
    expanded.compile(Stage::Compute)
}

#[test]
fn a_slot_sees_the_push_block_wherever_its_line_stands() {
    let either = format!("#ifdef OTHER\n{PUSH}#else\n{PUSH}#endif\n");
    let inside = format!("void main() {{\n{SLOT} vec4 f = force(vec4(1));\n}}\n");
    for shader in [
        [SLOT, PUSH, MAIN].concat(),
        [PUSH, SLOT, MAIN].concat(),
        [PUSH, MAIN, SLOT].concat(),
        [SLOT, MAIN, PUSH].concat(),
        [SLOT, PUSH, SLOT, MAIN].concat(),
        [SLOT, &either, MAIN].concat(),
        [PUSH, &inside].concat(),
        [SLOT, PUSH, MAIN].concat().replace('\n', " "),
    ] {
        let compiled =
            filled(&shader, "return pc.knobs * force_in * 2.5;").unwrap_or_else(|e| panic!("{shader}{e}"));
        assert!(has_constant(&compiled, 2.5_f32.to_bits()), "{shader}");
    }
}

#[test]
fn a_slot_takes_a_body_a_whole_function_or_nothing_without_a_push_block() {
    let shader = ["float above() { return 1.0; }\n", SLOT, MAIN].concat();
    for text in
        ["return vec4(2.5 * above());", "float k() { return 2.5; }\nvec4 force (vec4 p) { return p * k(); }"]
    {
        assert!(has_constant(&filled(&shader, text).unwrap(), 2.5_f32.to_bits()));
    }
    assert!(has_constant(&filled(&shader, " // nothing yet").unwrap(), 0));
}

#[test]
fn faults_are_blamed_on_the_text_that_has_them() {
    let shader = [SLOT, PUSH, MAIN].concat();
    assert_fault(filled(&shader, "float a = 1.0;\nreturn b;"), "force.glsl", 2, "'b'");
    assert_fault(filled(&shader, "\nif (true) {\nreturn force_in;"), "force.glsl", 2, "never closed");
    assert_fault(filled(&shader, "return force_in; } /*"), "force.glsl", 1, "never closed");
    assert_fault(filled(&shader, "return force_in"), "force.glsl", 1, "syntax error");
    assert_fault(
        filled(&shader.replace("vec4 f =", "vec5 f ="), "\n\n\nreturn force_in;"),
        "user.comp",
        8,
        "vec5",
    );
    assert_fault(filled(&[SLOT, "void main() {\n"].concat(), ""), "user.comp", 3, "never closed");
}
