//! Setting slots.

use super::*;

#[test]
fn slots_start_blank_and_take_either_language() {
    let mut rig = Rig::new("");
    let names: Vec<_> =
        rig.kernel.editor().unwrap().slots().iter().map(|slot| slot.name().to_owned()).collect();
    assert_eq!(names, ["force", "other"]);
    assert_eq!(rig.value(), 0.0);
    assert_eq!(rig.bind("input y 3 *"), 6.0);
    assert_eq!(rig.bind(SlotSource::glsl("return force_in.zzzz * pc.gain;")), 1.5);
    let whole = "float twice(float x) { return 2.0 * x; }\nvec4 force(vec4 p) { return vec4(twice(p.w)); }";
    assert_eq!(rig.bind(SlotSource::glsl(whole)), 8.0);
    assert_eq!((rig.force().language(), rig.force().text()), (Language::Glsl, whole.to_owned()));
    assert_eq!(rig.bind("?pc.gain ?pc.shift *"), 3.5);
    assert_eq!(rig.bind("# nothing"), 0.0);
}

#[test]
fn numbers_are_live_on_the_next_step_with_frames_in_flight() {
    let mut rig = Rig::new("input y 0 *");
    let other = rig.kernel.slot("other").unwrap();
    other.set("[0,1] x");
    other.wait().unwrap();
    for n in 1..=50 {
        rig.force().set(format!("input y {n} *"));
        other.set(format!("[{},1] x", n * 1000));
        rig.step();
        assert_eq!(rig.force().report().timing().compiling, Duration::ZERO);
    }
    assert_eq!(rig.history(), (1..=50).map(|n| (n * 1002) as f32).collect::<Vec<_>>());
}

#[test]
fn old_and_new_pipelines_each_see_their_own_numbers() {
    let mut rig = Rig::new("input y 3 *");
    let force = rig.force();
    let mut frame = rig.gpu.frame().unwrap();
    for text in ["input y 100 +", "input y 200 +", "input y 5 *", ""] {
        // SAFETY: as in `Rig::step`.
        unsafe { frame.dispatch(&mut rig.kernel, Threads(1)) }.unwrap();
        force.set(text);
        force.wait().unwrap();
        // The step is under way, so this pass must not see the edit.
        // SAFETY: as in `Rig::step`.
        unsafe { frame.dispatch(&mut rig.kernel, Threads(1)) }.unwrap();
        frame.end_step().unwrap();
    }
    frame.submit().unwrap();
    assert_eq!(rig.history(), [6.0, 6.0, 102.0, 102.0, 202.0, 202.0, 10.0, 10.0]);
}

#[test]
fn a_knob_rewrites_its_number() {
    let mut rig = Rig::new("( größe ) input [2, 9] * x 0.25 +");
    let (force, text) = (rig.force(), rig.force().text());
    let knobs: Vec<_> = force.knobs().iter().map(|knob| (knob.value(), &text[knob.span().range()])).collect();
    assert_eq!(knobs, [(2.0, "2"), (9.0, "9"), (0.25, "0.25")]);
    force.set_knob(0, -10.5).unwrap();
    force.set_knob(2, 1e20).unwrap();
    assert_eq!(rig.value(), 1e20);
    force.set_knob(2, 1.0).unwrap();
    assert_eq!((rig.value(), force.text().as_str()), (-9.5, "( größe ) input [-10.5, 9] * x 1.0 +"));
    assert!(force.set_knob(3, 1.0).is_err() && force.set_knob(0, f32::NAN).is_err());
}

#[test]
fn a_failed_edit_leaves_the_old_one_running_and_a_clean_one_clears_the_report() {
    let mut rig = Rig::new("5");
    let force = rig.force();
    for (bad, place) in [
        (SlotSource::from("input\n  nois3"), "nois3"),
        (SlotSource::from("1\n?pc.log"), "?pc.log"),
        (SlotSource::glsl("float a = 1.0;\r\n  return b;\r\n"), "b"),
    ] {
        force.set(bad);
        assert!(force.wait().unwrap_err().to_string().starts_with("slot \"force\":2"));
        let report = force.report();
        assert_eq!(&report.text()[report.diagnostics()[0].range().unwrap()], place);
        assert_eq!((rig.value(), force.running().1.as_str()), (5.0, "5"));
    }
    // This one's error turns up in the shader's own `main`.
    force.set(SlotSource::glsl("void main() {}\nvec4 force(vec4 p) { return p; }"));
    assert!(force.wait().is_err());
    // A broken slot does not hold up its neighbour.
    let other = rig.kernel.slot("other").unwrap();
    other.set("10");
    other.wait().unwrap();
    assert!(rig.value() == 15.0 && force.report().has_errors());
    let revision = force.report().revision();
    assert_eq!(rig.bind("6"), 16.0);
    assert!(force.report().is_clean() && force.report().revision() > revision);
}

#[test]
fn the_shaders_macros_do_not_reach_a_stacksl_program() {
    let shader = SHADER.replace("{{ stack.auto.force }}", "#define cos oops\n{{ stack.auto.force }}");
    let mut rig = Rig::with(Kernel::glsl(Source::text("sim.comp", shader)));
    assert_eq!(rig.bind("input 0 * cos"), 1.0);
}

#[test]
fn stacksl_fills_the_slots_own_function_whatever_that_is_called() {
    let value_with = |in_place_of_the_slot: &str| {
        let shader = SHADER.replace("{{ stack.auto.force }}", in_place_of_the_slot);
        Rig::with(Kernel::glsl(Source::text("sim.comp", shader)).slot("force", "3")).value()
    };
    assert_eq!(value_with("#define force renamed\n{{ stack.auto.force }}"), 3.0);
    assert_eq!(
        value_with("#if 0\n{{ stack.auto.force }}\n#else\nvec4 force(vec4 p) { return vec4(5); }\n#endif"),
        5.0
    );
}

#[test]
fn an_unbalanced_definition_is_a_problem_and_still_binds() {
    let mut rig = Rig::new("");
    assert_eq!(rig.bind(": half >v <v 0.5 * ; 2 half 10 half +"), 6.0);
    assert!(rig.force().report().is_clean());
    assert_eq!(rig.bind(": half =v <v 0.5 * ; 2 half 10 half +"), 15.0);
    let report = rig.force().report();
    assert_eq!(report.diagnostics()[0].severity(), Severity::Problem);
    assert!(report.to_string().contains("problem: definition `half` ends with 2 values on the stack, not 1"));
}

#[test]
fn a_negative_gain_keeps_fbm_within_its_range() {
    assert!((0.0..=1.0).contains(&Rig::new("input 2 2 -0.9 fbm3.4").value()));
}

#[test]
fn text_pasted_from_a_web_page_means_the_same() {
    let mut rig = Rig::new("input\u{a0}y \u{2212}3\u{a0}* 1 \u{2212}");
    assert_eq!(rig.value(), -7.0);
    assert_eq!(rig.bind(SlotSource::glsl("return\u{a0}\u{2212}force_in;")), -1.0);
}

#[test]
fn mistakes_about_names_say_what_there_is() {
    let mut rig = Rig::new("");
    assert!(rig.kernel.slot("forse").unwrap_err().to_string().contains("`force`? (known: force, other)"));
    assert!(rig.kernel.bind("force", 1.0_f32).unwrap_err().to_string().contains(".slot(\"force\")"));
    let shader = || Shader::compute(Source::text("sim.comp", SHADER));
    assert!(
        shader()
            .slot("forse", "1")
            .check()
            .unwrap_err()
            .to_string()
            .contains("`force`? (known: force, other)")
    );
    assert!(shader().slot("force", "?pc.gian").check().unwrap_err().to_string().contains("pc.gain"));
    let error = shader().slot("force", SlotSource::file("law.txt")).check().unwrap_err();
    assert!(error.to_string().contains(".stack or .glsl"));
}

#[test]
fn handles_outlive_their_kernel() {
    let force = Rig::new("1").force();
    force.set("2 sin");
    assert!(force.wait().unwrap_err().to_string().contains("dropped"));
}

#[test]
fn two_hundred_quick_edits_end_on_the_last_and_never_go_back() {
    let mut rig = Rig::new("");
    for n in 1..=200 {
        rig.force().set(match n % 3 {
            0 => SlotSource::glsl(format!("return vec4({n});")),
            _ => n.to_string().into(),
        });
        rig.step();
    }
    rig.force().wait().unwrap();
    assert_eq!(rig.value(), 200.0);
    let history = rig.history();
    assert!(history.is_sorted() && history.len() == 201, "{history:?}");
}
