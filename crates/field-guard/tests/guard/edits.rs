use field_frame::{Kernel, Threads};
use field_slot::SlotSource;

use crate::rig::{Rig, kernel, modes};

fn lines(rig: &mut Rig) -> Vec<(String, u64)> {
    rig.faults().iter().map(|fault| (fault.at.to_string(), fault.step)).collect()
}

#[test]
fn what_is_typed_into_a_slot_is_guarded_and_its_faults_go_with_it() {
    let mut rig = Rig::new();
    let cells = rig.buffer("cells", &[0.0_f32; 64]);
    let mut kernel = rig.build(kernel(
        "layout(push_constant) uniform P { Floats to; } pc;\n{{ stack.auto.law }}
        void main() { pc.to.a[I] = law(vec4(I)).x; }",
    ));
    kernel.bind("to", &cells).unwrap();
    let slot = kernel.slot("law").unwrap();
    let mut step_with = |text: &str| {
        slot.set(SlotSource::glsl(text));
        slot.wait().unwrap();
        rig.steps(&mut kernel, Threads(64), 1);
        lines(&mut rig)
    };
    let wild = "pc.to.a[1000000u + uint(law_in.x)] = 1.0;";
    assert_eq!(step_with("return law_in;"), []);
    assert_eq!(step_with(&format!("{wild}\nreturn law_in;")), [("slot \"law\":1".into(), 1)]);
    assert_eq!(step_with(&format!("\n\n{wild}\nreturn -law_in;")), [("slot \"law\":3".into(), 1)]);
    assert_eq!(step_with("\n\nreturn law_in;"), []);
}

#[test]
fn a_changed_number_clears_the_fault_that_was_born_on_its_line() {
    let mut rig = Rig::with(modes()[1]);
    let cells = rig.buffer("cells", &[0.0_f32; 64]);
    let builder = kernel(
        "layout(push_constant) uniform P { Floats to; } pc;\n{{ stack.auto.law }}
        void main() { pc.to.a[I] = law(vec4(I)).x; }",
    );
    let mut kernel = rig.build(builder.slot("law", "input 10 * exp"));
    kernel.bind("to", &cells).unwrap();
    let slot = kernel.slot("law").unwrap();
    for (step, text, origin) in [
        (0, "input 10 * exp", Some((9, Some(1)))),
        (1, "input 0.5 * exp", None),
        (2, "input 20 * exp", Some((5, Some(1)))),
        (3, "\n\ninput 30 * exp", Some((3, Some(3)))),
        // The code knows only the line that all these words once shared.
        (4, "input 50 *\nexp", Some((2, None))),
        (5, "input 1 *\nexp", None),
    ] {
        slot.set(text);
        slot.wait().unwrap();
        rig.steps(&mut kernel, Threads(64), 1);
        let found: Vec<_> =
            rig.faults().into_iter().map(|it| (it.step, it.invocation, it.origin.unwrap().at.line)).collect();
        assert_eq!(
            found,
            Vec::from_iter(origin.map(|(invocation, line)| (step, invocation, line))),
            "{text}"
        );
    }
}

#[test]
fn a_save_clears_its_lines_faults_also_from_frames_in_flight() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sim.comp");
    let save = |body: &str| {
        let head = "#version 450\nlayout(binding = 0) buffer Cells { float a[]; };\nvoid main() {";
        std::fs::write(&path, format!("{head}\n{body}\n}}")).unwrap();
    };
    save("a[100] = 1.0;\na[200] = 1.0;");
    let mut rig = Rig::new();
    let cells = rig.buffer("cells", &[0.0_f32; 4]);
    let mut kernel = rig.build(Kernel::glsl_file(&path));
    kernel.bind("a", &cells).unwrap();

    let mut frame = rig.gpu.frame().unwrap();
    frame.dispatch_guarded(&mut kernel, Threads(1)).unwrap();
    frame.end_step().unwrap();
    save("// Mended.\na[1] = 1.0;\na[200] = 1.0;");
    kernel.editor().unwrap().reload();
    kernel.editor().unwrap().wait().unwrap();
    frame.dispatch_guarded(&mut kernel, Threads(1)).unwrap();
    frame.submit().unwrap();
    assert_eq!(lines(&mut rig), [(format!("{}:6", path.display()), 0)]);
}
