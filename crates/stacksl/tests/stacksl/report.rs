use stacksl::Severity::{Error, Note, Problem, Warning};
use stacksl::{Externals, MemberType::Components};

use crate::{assert_error, eval, messages, report};

#[test]
fn a_move_balances_a_definition_and_a_copy_does_not() {
    let moved = ": half >v <v 0.5 * ; 2 half 10 half +";
    assert_eq!(eval(moved), [6.0; 4]);
    assert!(report(moved).is_clean());
    assert_eq!(report(moved).to_string(), "");

    let copied = moved.replace(">v", "=v");
    assert_eq!(eval(&copied), [15.0; 4]);
    let problems = messages(&copied, Problem);
    assert_eq!(problems.len(), 1);
    assert!(problems[0].starts_with("definition `half` ends with 2 values on the stack, not 1"));
    assert!(problems[0].contains("`=name`") && problems[0].contains("`>name`"));
}

#[test]
fn each_called_definition_is_checked_alone_on_one_value() {
    assert!(messages(": add + ; 1 add", Problem)[0].starts_with("definition `add` needs 2 values"));
    assert_eq!(eval(": add + ; 1 add"), [2.0, 3.0, 4.0, 5.0]);
    assert!(messages(": lose drop ; dup lose", Problem)[0].contains("ends with 0 values"));
    // The caller is balanced, though the two that it calls are not.
    let problems = messages(": more dup ; : less * ; : square more less ; square", Problem);
    assert_eq!(problems.len(), 2);
    assert!(!problems.concat().contains("square"));
    assert!(messages(": idle dup ; 1 +", Problem).is_empty());
}

#[test]
fn warnings_do_not_stop_a_program() {
    for (text, phrase) in [
        (": idle 1 + ; 2 *", "`idle` is never called"),
        ("=m 2 *", "`m` is set and never read"),
        ("40 fbm3.2", "counts as 12"),
        ("2.5 fbm3.2", "counts as 2"),
        ("-3 fbm3.2", "counts as 1"),
    ] {
        assert!(!report(text).has_errors());
        assert!(messages(text, Warning)[0].contains(phrase), "{}", report(text));
    }
}

#[test]
fn a_note_counts_unused_values() {
    assert!(messages("2 * sin drop 1", Note)[0].starts_with("1 value was computed and never used"));
    assert!(messages("sin input cos input tan", Note)[0].starts_with("2 values were"));
    assert!(report("input input 2 *").is_clean());
}

#[test]
fn a_near_miss_gets_a_suggestion() {
    assert_error("smoothstpe", "smoothstpe", "did you mean `smoothstep`?");
    assert_error("normalise", "normalise", "did you mean `normalize`?");
    assert_error("3 fmb3.2", "fmb3.2", "did you mean `fbm3`?");
    assert_error(": Swirl sin ; swril", "swril", "did you mean `Swirl`?");
    assert_error(">centre <center", "<center", "did you mean `centre`?");
    assert_error(":f", ":f", "need a space");
    assert_eq!(messages("quaternion", Error), ["unknown word `quaternion`"]);
}

#[test]
fn a_word_that_resembles_none_gets_no_suggestion() {
    for word in ["lerp", "push", "cube", "for", "div", "loop", "zq", "then", "else", "repeat", "wind", "%"] {
        assert_eq!(messages(word, Error), [format!("unknown word `{word}`")]);
    }
    let block = Externals::block("params").member("dt", Components(1)).member("mass", Components(1));
    let suggests = |text| stacksl::check(text, &block).to_string().contains("did you mean");
    assert_eq!(
        ["?params.k", "?params.gain", "?params.mas", "?parms.dt"].map(suggests),
        [false, false, true, true]
    );
}

#[test]
fn a_number_that_a_float_cannot_hold_is_reported() {
    assert_error("1e-46 *", "1e-46", "too small");
    assert_error("[1, -0.07e-60]", "-0.07e-60", "too small");
    assert_error("[1, -3.5e38]", "-3.5e38", "too large");
    assert!(messages("1e-40 *", Warning)[0].contains("may take it for 0"));
    assert!(report("[0e-99, -0.000E12, 1.1754944e-38, 3.4028235e38] *").is_clean());
}

#[test]
fn places_count_characters_and_every_kind_of_line_end() {
    let text = "\u{feff}1 +\r\n2 +\r3 +\n( é… )\tsinn cosine";
    let report = report(text);
    let places: Vec<_> = report.diagnostics().iter().map(|found| found.span()).collect();
    assert_eq!(places.iter().map(|at| (at.line(), at.column())).collect::<Vec<_>>(), [(4, 8), (4, 13)]);
    assert_eq!(&text[places[0].range()], "sinn");
    let shown = [
        "4:8: error: unknown word `sinn`; did you mean `sin`?",
        "  |",
        "4 | ( é… ) sinn cosine",
        "  |        ^^^^",
    ];
    assert_eq!(report.diagnostics()[0].to_string(), shown.join("\n"));
}

#[test]
fn the_gravest_comes_first() {
    let report = report("sin =m : two dup ; 1 two +");
    let order: Vec<_> = report.diagnostics().iter().map(|found| found.severity()).collect();
    assert_eq!(order, [Problem, Warning, Note]);
}

#[test]
fn a_report_cannot_steer_a_terminal() {
    let shown =
        report("( \u{1b}]0;x\u{7} ) \u{1b}c\u{9b}2J\u{202e}x ?\u{8}\0 : \u{1b} ; [\u{7f}]").to_string();
    assert_eq!(shown.matches("error: ").count(), 4);
    assert!(!shown.chars().any(|c| c.is_control() && c != '\n' || c == '\u{202e}'), "{shown:?}");
}
