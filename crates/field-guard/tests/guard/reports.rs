use field_frame::{Kernel, Threads};
use field_glsl::Source;

use crate::rig::{Rig, kernel};

const OVERRUN: &str = "layout(push_constant) uniform P { Floats to; } pc; void main() { pc.to.a[I] = 1.0; }";

#[test]
fn a_million_faults_a_step_are_one_entry_and_take_no_memory() {
    let mut rig = Rig::new();
    let cells = rig.buffer("cells", &[0.0_f32; 777]);
    let mut kernel = rig.build(kernel(OVERRUN));
    rig.steps(kernel.bind("to", &cells).unwrap(), Threads(64), 1);
    assert_eq!(rig.faults(), []);
    let before = rig.gpu.memory().usage();
    (0..3).for_each(|_| rig.steps(&mut kernel, Threads(1 << 20), 2));
    let [fault] = &rig.faults()[..] else { panic!() };
    assert_eq!((fault.step, fault.invocation), (1, 777));
    assert_eq!(rig.gpu.memory().usage().allocations_made, before.allocations_made);
    assert_eq!((rig.guard.take_new_faults().len(), rig.guard.take_new_faults().len()), (1, 0));
}

#[test]
fn each_of_many_lines_has_its_own_fault() {
    let mut rig = Rig::new();
    let cells = rig.buffer("cells", &[0.0; 70]);
    for lines in [31, 32, 33, 70] {
        let body: String = (0..lines).map(|n| format!("pc.to.a[I + {n}u] = 1.0;\n")).collect();
        let glsl = format!("layout(push_constant) uniform P {{ Floats to; }} pc; void main() {{\n{body}}}");
        let found: Vec<_> = rig
            .run(&glsl, &[("to", &cells)], 128)
            .into_iter()
            .map(|it| (it.at.text, it.invocation))
            .collect();
        assert_eq!(
            found,
            Vec::from_iter((0..lines).rev().map(|n| (Some(format!("pc.to.a[I + {n}u] = 1.0;")), 70 - n)))
        );
    }
}

#[test]
fn an_invocation_is_counted_with_x_fastest_and_a_step_has_64_bits() {
    let mut rig = Rig::new();
    let text = "#version 450\n{% property \"fieldAssert\" %}\nlayout(local_size_x = 4, local_size_y = 4) in;
        void main() { fieldAssert(any(lessThan(gl_GlobalInvocationID, uvec3(5, 6, 1)))); }";
    let mut kernel = rig.build(Kernel::glsl(Source::text("grid.comp", text)));
    rig.gpu.set_steps(1 << 40);
    rig.steps(&mut kernel, Threads([12, 8, 2]), 2);
    let [fault] = &rig.faults()[..] else { panic!() };
    assert_eq!((fault.step, fault.invocation), (1 << 40, 5 + 12 * (6 + 8)));
}

#[test]
fn a_fault_names_the_buffer_of_its_own_step_and_outlives_its_kernel() {
    let mut rig = Rig::new();
    let (mut kernel, memory) = (rig.build(kernel(OVERRUN)), rig.gpu.memory().clone());
    let buffer = move |step| {
        memory.buffer(format!("of step {step}")).zero_init::<f32>(if step == 55 { 9 } else { 64 })
    };
    kernel.bind_with("to", move |step| buffer(step).unwrap()).unwrap();
    (0..3).for_each(|_| rig.steps(&mut kernel, Threads(64), 20));
    drop(kernel);
    let [fault] = &rig.faults()[..] else { panic!() };
    assert_eq!((fault.step, fault.buffer.as_deref(), fault.length), (55, Some("of step 55"), Some(9)));
}

#[test]
fn clearing_forgets_the_frames_in_flight_too() {
    let mut rig = Rig::new();
    let cells = rig.buffer("cells", &[0.0_f32; 7]);
    let mut kernel = rig.build(kernel(OVERRUN));
    rig.steps(kernel.bind("to", &cells).unwrap(), Threads(64), 5);
    rig.guard.reset();
    assert!(rig.guard.check(&mut rig.gpu).is_ok());
    rig.steps(&mut kernel, Threads(64), 5);
    let error = rig.guard.check(&mut rig.gpu).unwrap_err().to_string();
    assert!(
        error.starts_with("test.comp:8: error: a write outside `cells`: index 7, length 7, at step 5,"),
        "{error}"
    );
    assert!(error.contains("8 | layout(push_constant)"), "{error}");
}

#[test]
fn a_fault_is_reported_by_whichever_return_its_invocation_takes() {
    let mut rig = Rig::new();
    let cells = rig.buffer("cells", &[0.0_f32; 7]);
    for body in [
        "if (I > 20u) return; pc.to.a[I] = 1.0; if (I == 7u) return;",
        "if (I > 20u) return; write(); if (I == 7u) return;",
        "if (I < 9u) pc.to.a[I] = 1.0; if (I > 3u) return;",
        "if (I > 9u) return; else if (I > 5u) { write(); return; }",
        "for (uint n = 0u; n < I; n++) { if (n == 1u) return; write(); }",
        "for (uint n = 0u; n < I; n++) write(); if (I > 3u) return;",
        "switch (I) { case 3u: return; case 7u: write(); return; default: break; }",
        "switch (I) { case 7u: write(); } return;",
    ] {
        let glsl = format!(
            "layout(push_constant) uniform P {{ Floats to; }} pc;
            void write() {{ pc.to.a[I] = 1.0; }}
            void main() {{ {body} }}"
        );
        let faults = rig.run(&glsl, &[("to", &cells)], 64);
        assert_eq!(
            Vec::from_iter(faults.iter().map(|it| (it.invocation, it.index))),
            [(7, Some(7))],
            "{body}"
        );
    }
}
