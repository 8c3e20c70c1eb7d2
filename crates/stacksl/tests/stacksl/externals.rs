use stacksl::{Error, Externals, MemberType, Program, check};

use crate::INPUT;

fn block() -> Externals {
    Externals::block("pc")
        .member("state", MemberType::BufferReference)
        .member("knobs", MemberType::Components(4))
        .member("Mouse", MemberType::Components(2))
        .member("k.gain", MemberType::Components(1))
        .member("gains[0]", MemberType::Components(3))
        .member("gains[1]", MemberType::Components(3))
        .member("odd", MemberType::Other)
}

const VALUES: &[(&str, &[f32])] = &[
    ("pc.knobs", &[5.0, 6.0, 7.0, 8.0]),
    ("pc.Mouse", &[5.0, 6.0]),
    ("pc.k.gain", &[5.0]),
    ("pc.gains[1]", &[5.0, 6.0, 7.0]),
];

#[test]
fn members_widen_as_swizzles_do() {
    for (text, value) in [
        ("?pc.knobs", [5.0, 6.0, 7.0, 8.0]),
        ("?pc.gains[1]", [5.0, 6.0, 7.0, 1.0]),
        ("?pc.Mouse", [5.0, 6.0, 0.0, 1.0]),
        ("?pc.k.gain", [5.0; 4]),
        ("?pc.knobs y", [6.0; 4]),
        ("?pc.knobs.y", [6.0; 4]),
    ] {
        for externals in
            [block(), Externals::unchecked()].iter().take(if text.ends_with(".y") { 1 } else { 2 })
        {
            assert_eq!(Program::compile(text, externals).unwrap().eval(INPUT, VALUES), Ok(value), "{text}");
        }
    }
}

#[test]
fn a_member_that_cannot_be_read_is_an_error_that_lists_the_members() {
    for (text, phrase) in [
        ("?pc.knob", "did you mean `?pc.knobs`?"),
        ("?pc.mouse", "did you mean `?pc.Mouse`?"),
        ("?knobs", "not in the push block"),
        ("?pc.gains[2]", "not in the push block"),
        ("?pc.Mouse.z", "not in the push block"),
        ("?pc.state", "is a buffer reference"),
        ("?pc.state.cells[0]", "is a buffer reference"),
        ("?pc.k", "has parts"),
        ("?pc.gains", "has parts"),
        ("?pc.odd", "not a number or a vector"),
    ] {
        let report = check(text, &block());
        let message = report.diagnostics()[0].message();
        assert!(report.has_errors() && message.contains(phrase), "{report}");
        assert!(message.contains("pc.knobs, pc.Mouse, pc.k.gain, pc.gains[0]"), "{report}");
    }
    assert!(check("?pc.knobs", &Externals::none()).to_string().contains("no push constants"));
}

#[test]
fn a_block_with_no_instance_name_is_read_by_member() {
    let program =
        Program::compile("?dt", &Externals::block("").member("dt", MemberType::Components(1))).unwrap();
    assert!(program.to_glsl("f").unwrap().text().contains("vec4(float(dt))"));
}

#[test]
fn only_a_path_can_reach_the_glsl() {
    for text in ["?", "?pc.", "?pc..a", "?1", "?a);evil", "?a[i]", "?a[1", "?a[010]", "?a[+1]", "?a/*", "?é"]
    {
        assert!(check(text, &Externals::unchecked()).has_errors(), "{text}");
    }
}

#[test]
fn the_evaluator_never_guesses_a_value() {
    let program = Program::compile("?pc.knobs drop ?pc.Mouse ?pc.Mouse *", &block()).unwrap();
    assert_eq!(program.externals().collect::<Vec<_>>(), ["pc.Mouse"]);
    assert_eq!(program.eval(INPUT, &[]), Err(Error::MissingExternal("pc.Mouse".into())));
    assert_eq!(program.eval(INPUT, &[("pc.Mouse", &[1.0])]), Err(Error::ExternalSize("pc.Mouse".into())));
}
