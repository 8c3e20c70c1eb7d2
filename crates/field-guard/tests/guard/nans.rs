use field_frame::Threads;
use field_glsl::Compiler;
use field_guard::{Fault, FaultKind, Guard};

use crate::rig::{Rig, kernel, modes};

const HEAD: &str = "layout(push_constant) uniform P { Floats from; Floats to; } pc;";

fn origin(fault: &Fault) -> (&str, &str, Vec<&str>) {
    let origin = fault.origin.as_ref().unwrap_or_else(|| panic!("no origin: {fault}"));
    (
        origin.at.text.as_deref().unwrap_or(""),
        &origin.operation,
        origin.operands.iter().map(String::as_str).collect(),
    )
}

/// Runs `body` with `zero`, `one` and `inf` read from memory, so that no compiler can fold them.
fn run(rig: &mut Rig, declarations: &str, body: &str) -> Vec<Fault> {
    let (from, to) = (rig.buffer("from", &[0.0, 1.0, f32::INFINITY, f32::NAN]), rig.buffer("to", &[0.0; 64]));
    let glsl = format!(
        "{HEAD}\n{declarations}\nvoid main() {{ if (I > 0u) return;
        float zero = pc.from.a[0], one = pc.from.a[1], inf = pc.from.a[2];\n{body}\n}}"
    );
    let faults = rig.run(&glsl, &[("from", &from), ("to", &to)], 1);
    assert!(!faults.is_empty() || !rig.read(&to).iter().any(|it| it.is_nan()), "a NaN got past: {body}");
    faults
}

#[test]
fn a_nan_of_one_invocation_and_step_is_known_long_after() {
    for has_origins in [false, true] {
        let mut rig = Rig::with(Guard::builder().origins(has_origins));
        let to = rig.buffer("state", &[0.0_f32; 64]);
        let include = "// Unit vectors.\nvec3 direction(vec3 v) {\n    return normalize(v);\n}";
        let builder = kernel(
            "#include \"forces.glsl\"
            layout(push_constant) uniform P { Floats to; uint step; } pc;
            void main() {
                vec3 d = direction(vec3(float(I) - 4.0, float(pc.step) - 17.0, 0.0));
                vec3 force = 2.0 * d;
                float along = force.x + force.y;
                pc.to.a[I] = along;
            }",
        );
        let mut kernel = rig.build(builder.compiler(Compiler::new().include("forces.glsl", include)));
        kernel.bind("to", &to).unwrap().bind_with("step", |step| step as u32).unwrap();
        (0..10).for_each(|_| rig.steps(&mut kernel, Threads(64), 10));
        let [fault] = &rig.faults()[..] else { panic!() };
        assert_eq!((fault.kind, fault.step, fault.invocation), (FaultKind::NonFinite, 17, 4));
        assert_eq!(
            (fault.at.text.as_deref(), fault.buffer.as_deref()),
            (Some("pc.to.a[I] = along;"), Some("state"))
        );
        assert_eq!(
            fault.origin.as_ref().map(|it| it.at.to_string()),
            has_origins.then(|| "forces.glsl:3".into())
        );
        if has_origins {
            assert_eq!(origin(fault), ("return normalize(v);", "normalize", vec!["(0.0, 0.0, 0.0)"]));
        }
    }
}

#[test]
fn an_inf_that_is_discarded_or_meant_is_no_fault_and_hides_no_origin() {
    let harmless = "float capped = min(one / zero, 5.0);
        float least = 1.0 / 0.0;
        pc.to.a[0] = capped; pc.to.a[1] = least; pc.to.a[2] = min(least, inf); pc.to.a[3] = inf + one;";
    for mode in modes() {
        assert_eq!(run(&mut Rig::with(mode), "", harmless), []);
    }
    let body =
        format!("{harmless}\nfloat root = sqrt(-capped);\npc.to.a[4] = capped + root + min(least, one);");
    let faults = run(&mut Rig::with(modes()[1]), "", &body);
    assert_eq!(
        Vec::from_iter(faults.iter().map(origin)),
        [("float root = sqrt(-capped);", "sqrt", vec!["-5.0"])]
    );
}

#[test]
fn a_component_that_was_never_set_is_no_nan() {
    let declarations = "layout(std430, buffer_reference) buffer Quads { vec4 a[]; }; vec4 kept;";
    let body =
        "vec4 own; own.xyz = vec3(one); kept.x = one; Quads(pc.to).a[0] = own; Quads(pc.to).a[1] = kept;";
    for mode in modes() {
        assert_eq!(run(&mut Rig::with(mode), declarations, body), []);
    }
}

#[test]
fn a_nan_is_found_anywhere_in_a_whole_array_that_is_stored() {
    let glsl = "layout(std430, buffer_reference) buffer Table { vec4 rows[257]; };
        layout(push_constant) uniform P { Table from; Table to; } pc;
        void main() { if (I == 0u) pc.to.rows = pc.from.rows; }";
    for mode in [Guard::builder(), Guard::builder().origins(true)] {
        let mut rig = Rig::with(mode);
        let (from, to) = (rig.buffer("from", &[0.0_f32; 1028]), rig.buffer("to", &[0.0_f32; 1028]));
        let mut kernel = rig.build(kernel(glsl));
        kernel.bind("from", &from).unwrap().bind("to", &to).unwrap();
        for place in [None, Some(0), Some(1027)] {
            let floats = Vec::from_iter((0..1028).map(|it| if place == Some(it) { f32::NAN } else { 1.0 }));
            from.write(0, &floats).unwrap();
            rig.guard.reset();
            rig.steps(&mut kernel, Threads(1), 1);
            let found = Vec::from_iter(rig.faults().into_iter().map(|fault| (fault.kind, fault.buffer)));
            assert_eq!(found, Vec::from_iter(place.map(|_| (FaultKind::NonFinite, Some("to".into())))));
        }
    }
}

#[test]
fn an_origin_follows_its_value_wherever_it_goes() {
    // NVIDIA's compiler takes `zero / zero` for 1.
    let born = "float bad = zero / (one - 1.0);";
    let cases = [
        ("", "vec4 v = vec4(one); v.z = bad; pc.to.a[0] = v.wzyx.y;"),
        ("", "float list[3] = float[](one, one, one); list[int(one)] = bad; pc.to.a[0] = list[1];"),
        ("struct S { int n; vec2 v; };", "S s = S(1, vec2(one, bad)); S t = s; pc.to.a[0] = t.v.y;"),
        ("void twice(float x, out float y) { y = 2.0 * x; }", "float y; twice(bad, y); pc.to.a[0] = y;"),
        ("float kept; void keep(const float x) { kept = x; }", "keep(bad); pc.to.a[0] = kept;"),
        ("", "float sum = 0.0; for (int n = 0; n < 4; n++) sum += n == 2 ? bad : one; pc.to.a[0] = sum;"),
        ("", "pc.to.a[0] = (mat2(one, bad, one, one) * vec2(one)).y;"),
        ("", "float other = sqrt(-one); pc.to.a[0] = isnan(other) ? bad : one;"),
        ("", "float x = bad; float y = x; x = sqrt(-one); pc.to.a[0] = isnan(x) ? y : one;"),
        ("", "float x = sqrt(-one); if (one > 0.0) x = bad; pc.to.a[0] = x;"),
        ("", "float x = bad; if (zero > 0.0) x = sqrt(-one); pc.to.a[0] = x;"),
        ("", "float x = sqrt(-one); switch (int(one)) { case 1: x = bad; case 2: pc.to.a[0] = x; }"),
        ("", "float x = one; for (int n = 0; n <= int(one); n++) { pc.to.a[0] = x; x = bad; }"),
        ("", "vec2 v = vec2(sqrt(-one), one); v.x = bad; pc.to.a[0] = v.x;"),
        ("", "vec2 v = vec2(sqrt(-one), bad); pc.to.a[0] = v[int(one)];"),
        ("", "mat2 m = mat2(sqrt(-one), one, bad, one); if (one > 0.0) pc.to.a[0] = m[1].x;"),
    ];
    let mut rig = Rig::with(modes()[1]);
    for (declarations, way) in cases {
        let faults = run(&mut rig, declarations, &format!("{born}\n{way}"));
        let found: Vec<_> = faults.iter().map(origin).map(|(line, operation, _)| (line, operation)).collect();
        assert_eq!(found, [(born, "/")], "{way}");
    }
}

#[test]
fn an_origin_is_found_through_any_number_of_named_values() {
    let mut rig = Rig::with(modes()[1]);
    let born = "float x0 = sqrt(-one);";
    // Each line is two instructions, and an expression is cut after 32.
    for lines in [13, 14, 15, 16, 50] {
        let chain: String = (0..lines).map(|n| format!("float x{} = x{n} + 1.0;\n", n + 1)).collect();
        let faults = run(&mut rig, "", &format!("{born}\n{chain}pc.to.a[0] = x{lines} * x{lines};"));
        assert_eq!(Vec::from_iter(faults.iter().map(origin)), [(born, "sqrt", vec!["-1.0"])], "{lines}");
    }
}

#[test]
fn origins_name_an_inf_a_nan_from_infs_and_one_from_memory() {
    let mut rig = Rig::with(modes()[1]);
    for (body, message, operation, operands) in [
        ("pc.to.a[0] = 2.0 * (one / zero);", "an Inf is stored", "/", vec!["1.0", "0.0"]),
        ("pc.to.a[0] = (one / zero) - inf;", "a NaN is stored", "-", vec!["inf", "inf"]),
        ("pc.to.a[0] = pc.from.a[3] + one;", "a NaN is stored", "load", vec![]),
    ] {
        let [fault] = &run(&mut rig, "", body)[..] else { panic!("{body}") };
        assert_eq!(origin(fault), (body, operation, operands));
        assert!(fault.to_string().contains(message), "{fault}");
    }
    assert_eq!(run(&mut Rig::new(), "", "pc.to.a[0] = one / zero;"), [], "by default only a NaN is a fault");
}

#[test]
fn an_origin_in_stacksl_is_its_word() {
    let mut rig = Rig::with(modes()[1]);
    let to = rig.buffer("to", &[0.0_f32; 64]);
    let builder = kernel(
        "layout(push_constant) uniform P { Floats to; } pc;\n{{ stack.auto.law }}
        void main() { pc.to.a[I] = law(vec4(float(I))).x; }",
    );
    let mut kernel = rig.build(builder.slot("law", "input 10 *\nexp\n1 +"));
    rig.steps(kernel.bind("to", &to).unwrap(), Threads(64), 1);
    let [fault] = &rig.faults()[..] else { panic!() };
    assert_eq!(
        (fault.invocation, fault.origin.as_ref().unwrap().at.to_string()),
        (9, "slot \"law\":2".into())
    );
    assert_eq!(origin(fault), ("exp", "exp", vec!["(90.0, 90.0, 90.0, 90.0)"]));
}

#[test]
fn an_assertion_names_its_line_and_costs_nothing_without_a_guard() {
    let glsl = "{% property \"fieldAssert\" %}
        void main() {
            fieldAssert(I < 1000u);
            fieldAssert(I % 50u != 49u);
        }";
    let mut rig = Rig::new();
    let [fault] = &rig.run(glsl, &[], 256)[..] else { panic!() };
    assert_eq!((fault.kind, fault.invocation), (FaultKind::Assert, 49));
    assert_eq!(fault.at.text.as_deref(), Some("fieldAssert(I % 50u != 49u);"));

    let mut plain = kernel(glsl).build(&rig.gpu).unwrap();
    // SAFETY: it touches no memory.
    unsafe { rig.gpu.run(&mut plain, Threads(2000), 1) }.unwrap();
    assert_eq!(rig.faults().len(), 1);
}
