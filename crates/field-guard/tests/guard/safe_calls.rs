use field_frame::{Indirect, Kernel, Threads};
use field_glsl::{Compiler, Source, Stage};
use field_guard::{FaultKind, Guard};
use field_push::BufferRef;
use field_testkit::TestGpu;

use crate::rig::{Rig, kernel};

const BLOCK: &str =
    "layout(binding = 0) buffer Cells { float a[]; } cells; void main() { cells.a[I] = 1.0; }";

#[test]
fn what_no_guard_covers_is_refused_by_name_and_begins_no_step() {
    let mut rig = Rig::new();
    let (cells, arguments) = (rig.buffer("cells", &[0.0_f32; 4]), rig.buffer("arguments", &[1_u32; 3]));
    let (mut plain, mut guarded) = (kernel(BLOCK).build(&rig.gpu).unwrap(), rig.build(kernel(BLOCK)));
    let mut frame = rig.gpu.frame().unwrap();
    let mut refusal = |kernel: &mut Kernel, grid: field_frame::Grid| {
        frame.dispatch_guarded(kernel, grid).unwrap_err().to_string()
    };

    let why = refusal(plain.bind("cells", &cells).unwrap(), Threads(1).into());
    assert!(why.contains("test.comp") && why.contains("no guard"), "{why}");
    let why = refusal(guarded.bind("cells", &cells).unwrap(), Indirect::new(&arguments, 0, 64).into());
    assert!(why.contains("`Indirect`"), "{why}");
    let made_up = BufferRef::new("made up", cells.raw(), cells.address(), 1 << 20);
    let why = refusal(guarded.bind("cells", made_up).unwrap(), Threads(1).into());
    assert!(why.contains("`cells`") && why.contains("made up"), "{why}");
    assert_eq!(frame.step(), 0);

    // SAFETY: the arguments are within every device's limits, and the guard answers for the rest.
    unsafe { frame.dispatch(guarded.bind("cells", &cells).unwrap(), Indirect::new(&arguments, 0, 64)) }
        .unwrap();
    frame.submit().unwrap();
    assert_eq!(rig.faults()[0].index, Some(4));
}

#[test]
fn a_guard_of_another_device_is_refused() {
    let (gpu, other) = (TestGpu::new(), TestGpu::new());
    let why = kernel(BLOCK).guard(&Guard::new(&other)).build(&gpu).unwrap_err().to_string();
    assert_eq!(why, "the guard was made on another device");
}

#[test]
fn code_that_cannot_be_guarded_is_refused_or_runs_as_it_is() {
    let glsl = format!(
        "#extension GL_EXT_debug_printf : require
        void main() {{\ndebugPrintfEXT(\"many\"{});\n}}",
        ", uvec4(I)".repeat(65)
    );
    let mut rig = Rig::new();
    let why = kernel(&glsl).guard(&rig.guard).build(&rig.gpu).unwrap_err().to_string();
    assert!(
        why.starts_with("test.comp:10: error: it cannot be guarded, because it prints more than 256"),
        "{why}"
    );

    let mut lenient = kernel(&glsl).prepare().unwrap().guard_if_possible(&rig.guard).build(&rig.gpu).unwrap();
    assert_eq!(lenient.why_unguarded().unwrap().to_string(), why);
    assert_eq!(
        rig.gpu.frame().unwrap().dispatch_guarded(&mut lenient, Threads(1)).unwrap_err().to_string(),
        why
    );
}

#[test]
fn spirv_without_lines_is_guarded_under_the_programs_name() {
    let text = format!("#version 450\n#define I gl_GlobalInvocationID.x\n{BLOCK}");
    let compiled = Compiler::new().compile(&Source::text("any", text), Stage::Compute).unwrap();
    let mut rig = Rig::new();
    let cells = rig.buffer("heat", &[0.0_f32; 4]);
    // SAFETY: it comes from glslang.
    let mut kernel = rig.build(unsafe { Kernel::spirv("fill", &compiled.module().words_without_lines()) });
    rig.steps(kernel.bind("cells", &cells).unwrap(), Threads(8), 1);
    let [fault] = &rig.faults()[..] else { panic!() };
    assert_eq!((fault.kind, fault.at.to_string(), fault.index), (FaultKind::Write, "fill".into(), Some(4)));
}

#[test]
fn a_constant_sets_the_length_of_an_array() {
    let glsl =
        "layout(constant_id = 0) const uint N = 64u; shared float tile[N]; void main() { tile[I] = 1.0; }";
    let mut rig = Rig::new();
    let mut kernel = rig.build(kernel(glsl).constant(0, 40));
    rig.steps(&mut kernel, Threads(64), 1);
    assert_eq!(rig.faults()[0].length, Some(40));
}
