use stacksl::Error;

use crate::{VFIELD, compile};

fn glsl(text: &str) -> String {
    compile(text).to_glsl("force").unwrap().text().to_owned()
}

#[test]
fn a_simple_program_reads_as_one() {
    let expected = "\
vec4 force(vec4 force_in) {
    vec4 ssl_1 = vec4(force_in.xyz, 1.0);
    vec4 ssl_2 = ssl_1 * vec4(0.9);
    return ssl_2;
}
";
    assert_eq!(glsl("input xyz 0.9 *"), expected);
    assert_eq!(glsl(""), "vec4 force(vec4 force_in) {\n    return vec4(0.0);\n}\n");
}

#[test]
fn equal_expressions_are_written_once_and_unused_ones_never() {
    let text = glsl("input 2 * sin input 2.0 * sin + input worley3 drop");
    assert_eq!((text.matches("sin(").count(), text.matches('*').count()), (1, 1), "{text}");
    assert!(!text.contains("stacksl_"), "{text}");
}

#[test]
fn only_the_helpers_in_use_are_written_and_each_once() {
    let text = glsl(VFIELD);
    assert_eq!(text.matches("float stacksl_raised4(").count(), 1);
    for absent in ["noise3", "noise2", "stacksl_div", "stacksl_uniform", "stacksl_octaves"] {
        assert!(!text.contains(absent), "{absent}");
    }
}

#[test]
fn any_number_of_octaves_gives_the_driver_one_sample_to_compile() {
    for (text, count) in [("3 fbm4.2", ", 3)"), ("12 fbm4.2", ", 12)"), ("time fbm4.2", ", stacksl_octaves(")]
    {
        let lowered = glsl(text);
        assert_eq!(lowered.matches("stacksl_raised4(ssl_p)").count(), 1, "{text}");
        assert!(lowered.contains(count), "{lowered}");
    }
}

#[test]
fn a_line_leads_back_to_its_word() {
    let text = "sin\n  3 /\n  cos";
    let glsl = compile(text).to_glsl("f").unwrap();
    let word_at = |needle: &str| {
        let line = glsl.text().lines().position(|line| line.contains(needle)).unwrap() + 1;
        glsl.span_of_line(line).map(|span| (&text[span.range()], span.line()))
    };
    assert_eq!(word_at("= sin("), Some(("sin", 1)));
    assert_eq!(word_at("= stacksl_div("), Some(("/", 2)));
    assert_eq!(word_at("vec4 stacksl_div("), Some(("/", 2)));
    assert_eq!(word_at("= cos("), Some(("cos", 3)));
    assert_eq!(word_at("vec4 f("), None);
    assert_eq!((glsl.span_of_line(0), glsl.span_of_line(999)), (None, None));
}

#[test]
fn a_slot_needs_a_glsl_name() {
    for name in ["", "2f", "a b", "f(){}", "é", "gl_f", "gl", "ssl_1", "stacksl_div"] {
        assert_eq!(compile("sin").to_glsl(name), Err(Error::SlotName(name.into())));
    }
}
