//! Any text gives a sound report, and a program that evaluates, lowers, and keeps its GLSL when a knob turns.
#![no_main]

use stacksl::{Externals, Glsl, MemberType, Program, Report};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let block = Externals::block("pc")
        .member("state", MemberType::BufferReference)
        .member("knobs", MemberType::Components(4))
        .member("k.gains[1]", MemberType::Components(2));
    check_report(&text, &stacksl::check(&text, &Externals::unchecked()));
    let program = match Program::compile(&text, &block) {
        Ok(program) => program,
        Err(report) => {
            assert!(report.has_errors());
            return check_report(&text, &report);
        }
    };
    program.eval([0.3, -1.5, 0.0, 9.0], &[("pc.knobs", &[1.0; 4]), ("pc.k.gains[1]", &[2.0; 2])]).unwrap();
    check_glsl(&program.to_glsl("force").unwrap());

    let lower = |program: &Program| program.to_glsl_with_knobs("force", 3, |i| format!("k[{i}]")).unwrap();
    let before = lower(&program);
    check_glsl(&before);
    if let Some(knob) = before.knobs().last() {
        let mut edited = text.to_string();
        edited.replace_range(knob.span().range(), "-7.5");
        let after = lower(&Program::compile(&edited, &block).unwrap());
        assert_eq!(after.text(), before.text());
        assert_eq!(after.knob_table()[knob.index()][knob.lane()], -7.5);
    }
});

fn check_report(text: &str, report: &Report) {
    fieldstate_fuzz::assert_printable(report);
    assert!(report.diagnostics().iter().all(|found| text.get(found.span().range()).is_some()));
}

fn check_glsl(glsl: &Glsl) {
    let text = glsl.text();
    assert!(text.is_ascii());
    let (_, body) = text.split_once("vec4 force(vec4 force_in) {").unwrap();
    assert_eq!(body.matches('(').count(), body.matches(')').count());
    assert!(!["{", "inf", "NaN", "--"].iter().any(|fault| body.contains(fault)));
}
