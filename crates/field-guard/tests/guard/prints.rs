use field_frame::Threads;

use crate::rig::{Rig, kernel};

const EXTENSION: &str = "#extension GL_EXT_debug_printf : require";

#[test]
fn prints_arrive_in_order_with_their_lines() {
    let mut rig = Rig::new();
    let mut kernel = rig.build(kernel(&format!(
        "{EXTENSION}
        void main() {{
            if (I == 70u || I == 2u) debugPrintfEXT(\"at %u: %.1v2f, %d\\n\", I, vec2(I, -0.5), -3);
            if (I == 9u) debugPrintfEXT(\"Δt\");
        }}"
    )));
    rig.steps(&mut kernel, Threads(128), 2);
    assert_eq!(rig.faults(), []);
    let step = |step| {
        format!(
            "test.comp:10: step {step}, invocation 2: at 2: 2.0, -0.5, -3\n\
             test.comp:11: step {step}, invocation 9: Δt\n\
             test.comp:10: step {step}, invocation 70: at 70: 70.0, -0.5, -3"
        )
    };
    assert_eq!(rig.guard.take_prints().to_string(), format!("{}\n{}", step(0), step(1)));
    assert!(rig.guard.take_prints().is_empty());
}

#[test]
fn printing_is_bounded_and_counts_what_it_leaves_out() {
    let mut rig = Rig::new();
    let mut kernel = rig.build(kernel(&format!(
        "{EXTENSION}\nlayout(push_constant) uniform P {{ uint count; }} pc;
        void main() {{ if (I < pc.count) debugPrintfEXT(\"%u\", I); }}"
    )));
    for (count, steps, kept) in
        [(100, 1, 100), (101, 1, 100), (100_000, 20, 10 * 100 + 10 * 10), (12, 1200, 10_000)]
    {
        rig.guard.reset();
        rig.steps(kernel.bind("count", count).unwrap(), Threads(count), steps);
        rig.faults();
        let prints = rig.guard.take_prints();
        assert_eq!((prints.kept.len() as u64, prints.left_out), (kept, u64::from(count * steps) - kept));
        assert!(prints.kept.iter().all(|print| print.text == print.invocation.to_string()));
        assert_eq!(prints.to_string().ends_with("left out"), prints.left_out > 0);
    }
}
