use stacksl::{Externals, Program, Severity, limits};

use crate::{INPUT, compile, eval, messages, report, word_names};

/// Definitions `d0` to `d{count}`, each of which calls the last one `calls` times.
fn tower(count: usize, base: &str, calls: usize) -> String {
    let floors: String =
        (1..=count).map(|i| format!(": d{i} {};\n", format!("d{} ", i - 1).repeat(calls))).collect();
    format!(": d0 {base} ;\n{floors}d{count}")
}

#[track_caller]
fn assert_refused(text: &str, phrase: &str) {
    let errors = messages(text, Severity::Error);
    assert!(errors.len() == 1 && errors[0].contains(phrase), "{errors:?}");
}

#[test]
fn doubling_definitions_are_refused_without_expanding_them() {
    for base in ["1 +", "", "dup", "drop"] {
        assert_refused(&tower(30, base, 2), "expands past the limit of 100000 words");
        assert_refused(&tower(60, base, 9), "expands past the limit of 100000 words");
    }
    assert_eq!(eval(&tower(10, "1 +", 2))[0], 1025.0);
}

#[test]
fn nesting_is_limited() {
    assert_eq!(eval(&tower(limits::CALL_DEPTH - 1, "1 +", 1))[0], 2.0);
    assert_refused(&tower(limits::CALL_DEPTH, "1 +", 1), "limit of 64");
    assert_refused(&tower(10_000, "1 +", 1), "limit of 64");
    // Met from the bottom up, no one walk goes deep.
    let calls: String = (0..100).map(|i| format!("d{i} ")).collect();
    assert_refused(&(calls + &tower(100, "1 +", 1)), "limit of 64");
    assert_refused(&"(".repeat(200_000), "no closing");
}

#[test]
fn length_is_limited() {
    assert!(report(&" ".repeat(limits::TEXT_BYTES)).is_clean());
    assert_refused(&" ".repeat(limits::TEXT_BYTES + 1), "too long");
}

#[test]
fn the_work_asked_of_a_driver_is_limited() {
    let longest = compile(&"1 + ".repeat(limits::OPERATIONS));
    assert_eq!(longest.eval(INPUT, &[]).unwrap()[0], 10_001.0);
    assert_eq!(longest.to_glsl("f").unwrap().text().lines().count(), limits::OPERATIONS + 3);
    assert_refused(&"1 + ".repeat(limits::OPERATIONS + 1), "limit of 10000 operations");
    assert!(report(&"noise4 ".repeat(limits::NOISE_SAMPLES)).is_clean());
    assert_refused(&"0.1 12 curl3.3 ".repeat(4), "limit of 512 noise samples");
}

#[test]
fn a_flood_of_errors_gives_a_short_report() {
    let shown = report(&format!("{} {}", "q".repeat(50_000), "sinn ".repeat(20_000))).to_string();
    assert_eq!(shown.matches("error: ").count(), limits::MESSAGES);
    assert!(shown.ends_with("and 19981 more") && shown.len() < 10_000, "{shown}");
}

#[test]
fn no_text_panics_or_points_outside_itself() {
    let odd = ": ; f k >m =m <m [ ] , ( ) # \n \r ? ?pc.a .2 .4 1 -0.5 1e38 [1,2] é İ \u{200b} \u{2212} \0 . > = xy";
    let (words, odd): (_, Vec<&str>) = (word_names(), odd.split(' ').collect());
    let mut rng = fastrand::Rng::with_seed(1);
    let mut compiled = 0;
    for _ in 0..5000 {
        let mut text = "1 2 3 ".to_owned();
        for _ in 0..rng.usize(..10) {
            text +=
                if rng.u8(..3) == 0 { odd[rng.usize(..odd.len())] } else { &words[rng.usize(..words.len())] };
            text += if rng.u8(..10) == 0 { "" } else { " " };
        }
        let report = match Program::compile(&text, &Externals::unchecked()) {
            Ok(program) => {
                program.to_glsl_with_knobs("f", 1, |i| format!("k[{i}]")).unwrap();
                assert!(program.eval(INPUT, &[]).is_ok() || program.externals().count() > 0);
                compiled += 1;
                program.report().clone()
            }
            Err(report) => report,
        };
        assert!(
            report.diagnostics().iter().all(|found| text.get(found.span().range()).is_some()),
            "{text:?}"
        );
    }
    assert!(compiled > 1000, "{compiled}");
}
