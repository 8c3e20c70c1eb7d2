//! Recording turned on and off, selections that change, and edits.

use field_frame::{Kernel, Threads};
use field_glsl::{Compiler, Source, Unsaved};
use field_inspect::{Inspection, Moment, Selection, Spot};

use crate::rig::{FILE, Rig, kernel, names, reals, value};

/// The line on which a test's own text begins.
const FIRST: u32 = 5;
const COUNTER: &str =
    "layout(binding = 0) buffer Counts { uint counts[]; };\nvoid main() { counts[I] += 1u; }";

#[test]
fn steps_that_are_not_recorded_leave_the_last_recorded_one() {
    let mut rig = Rig::new();
    let mut kernel = rig.build(kernel(COUNTER));
    kernel.bind("Counts", rig.gpu.buffer("counts").zero_init::<u32>(64).unwrap()).unwrap();
    let mut after = |rig: &mut Rig, is_recording, steps| {
        rig.inspector.set_enabled(is_recording);
        let found = rig.steps(&mut kernel, Threads(64), steps);
        (found.files[0].moment.unwrap().step(), found.files[0].lines[0].values[0].summary())
    };
    assert_eq!(after(&mut rig, true, 2), (1, "counts[gl_GlobalInvocationID.x] 2".into()));
    assert_eq!(after(&mut rig, false, 3), (1, "counts[gl_GlobalInvocationID.x] 2".into()));
    assert_eq!(after(&mut rig, true, 1), (5, "counts[gl_GlobalInvocationID.x] 6".into()));
    // A program that missed a request answers it at its next run.
    rig.inspector.set_enabled(false);
    rig.inspector.set_enabled(true);
    assert_eq!(after(&mut rig, false, 3).0, 6);

    assert!(rig.inspector.latest().is_none());
    let frame = rig.gpu.frame().unwrap();
    rig.inspector.request(frame.recorder()).unwrap();
    frame.submit().unwrap();
    rig.gpu.wait().unwrap();
    assert_eq!(rig.inspector.latest().unwrap().files[0].moment, Some(Moment::new(6, false)));
}

#[test]
fn a_new_selection_keeps_the_state_and_frees_the_old_memory() {
    let mut rig = Rig::of(Selection::nothing());
    let (mut kernel, counts) =
        (rig.build(kernel(COUNTER)), rig.gpu.buffer("counts").zero_init::<u32>(64).unwrap());
    kernel.bind("Counts", &counts).unwrap();
    let mut with = |rig: &mut Rig, selection| {
        rig.inspector.select(selection);
        kernel.follow_selection();
        kernel.editor().unwrap().wait().unwrap();
        let found = rig.steps(&mut kernel, Threads(64), 1);
        (
            found.files.iter().map(|file| reals(file.lines[0].values[0].max())[0]).next(),
            kernel.pipelines_replaced(),
        )
    };
    assert_eq!(with(&mut rig, Selection::nothing().file("another.comp")), (None, 0));
    assert_eq!(with(&mut rig, Selection::nothing().file(FILE)), (Some(2.0), 1));
    let inspected_bytes = rig.gpu.memory().usage().bytes;
    assert_eq!(with(&mut rig, Selection::nothing()), (None, 2));
    assert_eq!(counts.read(&mut rig.gpu, ..).unwrap(), [3; 64]);
    assert!(rig.gpu.memory().usage().bytes < inspected_bytes);
}

#[test]
fn lines_of_a_pipeline_that_is_yet_to_run_have_no_figures() {
    let mut rig = Rig::of(Selection::nothing().line(Spot::new(FILE, FIRST)));
    let mut kernel = rig.build(kernel("void main() { float a = I;\nfloat b = a; }"));
    let lines = |found: Inspection| Vec::from_iter(found.files[0].lines.iter().map(|it| (it.line, it.runs)));
    assert_eq!(lines(rig.steps(&mut kernel, Threads(64), 1)), [(FIRST, 64)]);
    rig.inspector.select(Selection::everything());
    kernel.follow_selection();
    kernel.editor().unwrap().wait().unwrap();
    assert_eq!(lines(rig.inspector.read(&mut rig.gpu).unwrap()), [(FIRST, 64)]);
    assert_eq!(lines(rig.steps(&mut kernel, Threads(64), 1)), [(FIRST, 64), (FIRST + 1, 64)]);
}

#[test]
fn the_error_of_a_refused_selection_ends_with_the_next_one() {
    let mut rig = Rig::of(Selection::nothing());
    let kernel = kernel(&format!("void main() {{ mat4 m;\n{}}}", "m = mat4(I);\n".repeat(700)));
    let mut kernel = rig.build(kernel);
    let one_line = Selection::nothing().line(Spot::new(FILE, FIRST + 1));
    for (selection, is_refused) in [(Selection::everything(), true), (one_line, false)] {
        rig.inspector.select(selection);
        kernel.follow_selection();
        assert_eq!(kernel.editor().unwrap().wait().is_err(), is_refused);
        assert_eq!(kernel.editor().unwrap().report().has_errors(), is_refused);
        rig.steps(&mut kernel, Threads(64), 1);
    }
}

#[test]
fn selected_lines_and_their_figures_follow_an_edit() {
    let old = "#version 450\nvoid main() {\nfloat a = 1.0;\nfloat b = 2.0;\n}\n";
    let mut rig = Rig::of(Selection::nothing().line(Spot::new("a.comp", 4).as_of(old)));
    let unsaved = Unsaved::default();
    let mut kernel =
        rig.build(Kernel::glsl(Source::text("a.comp", old)).compiler(Compiler::new().unsaved(&unsaved)));
    let before = rig.steps(&mut kernel, Threads(1), 1);

    let moved = old.replace("float a", "// One more line.\nfloat a");
    assert_eq!(names(before.files[0].moved_to(&moved).line(5).unwrap()), ["b"]);
    let changed = moved.replace("2.0", "3.0");
    assert!(before.files[0].moved_to(&changed).lines.is_empty(), "the figures are of other code");
    unsaved.set("a.comp", changed);
    kernel.editor().unwrap().reload();
    kernel.editor().unwrap().wait().unwrap();
    let after = rig.steps(&mut kernel, Threads(1), 1);
    assert_eq!((after.files[0].lines[0].line, reals(value(&after, "b").max())), (5, vec![3.0]));
}
