//! Seeded random shaders, with and without planted faults, against a model of them on the CPU.

mod model;
mod shader;

use field_frame::{Kernel, Threads};
use field_guard::{FaultKind, Guard, Shaders};
use field_testkit::{optimise, validate};

use self::model::{Expected, Finding};
use self::shader::{BLOCK_LEN, INVOCATIONS, OUTPUTS, REFERENCE_LEN, RandomShader};
use crate::rig::{Rig, kernel};

const SEEDS: u64 = 24;

fn run(rig: &mut Rig, mut kernel: Kernel, expected: &Expected) -> Vec<u32> {
    let outputs = rig.buffer("outputs", &[0_u32; (INVOCATIONS * OUTPUTS) as usize]);
    kernel.bind("outputs", &outputs).unwrap();
    kernel.bind("floats", rig.buffer("floats", &[0.0_f32; INVOCATIONS as usize])).unwrap();
    kernel.bind("reference", rig.buffer("reference", &expected.inputs[..REFERENCE_LEN as usize])).unwrap();
    kernel.bind("block", rig.buffer("block", &expected.inputs[..BLOCK_LEN as usize])).unwrap();
    rig.guard.reset();
    // SAFETY: a kernel without a guard is run only if the model has found no fault in it.
    unsafe { rig.gpu.run(&mut kernel, Threads(INVOCATIONS), 1) }.unwrap();
    rig.read(&outputs)
}

#[test]
fn guarded_shaders_do_what_the_model_does() {
    let (mut rig, mut kinds) = (Rig::new(), Vec::new());
    for seed in 0..SEEDS {
        let shader = RandomShader::new(seed, seed % 3 != 0);
        let (glsl, expected) = (shader.glsl(), model::run(&shader));
        let mode = Guard::builder().origins(seed & 1 != 0).races(seed & 2 != 0);
        rig.guard = mode.quiet().build(&rig.gpu);
        let context = format!("seed {seed}, {mode:?}:\n{glsl}");

        let guarded = rig.build(kernel(&glsl));
        assert!(run(&mut rig, guarded, &expected) == expected.outputs, "{context}");
        let mut found: Vec<_> = rig.faults().iter().map(Finding::of).collect();
        found.sort();
        assert_eq!(found, expected.findings, "{context}");
        kinds.extend(found.iter().map(|finding| finding.kind));

        // An optimiser's code has phis and long expressions where glslang's has variables.
        let plain = kernel(&glsl).prepare().unwrap();
        let optimised = optimise(
            plain.prepared().stages()[0].words(),
            &["--eliminate-local-multi-store", "--merge-blocks"],
        );
        validate(&context, &rig.guard.program(Shaders::new("", &[&optimised]).unwrap()).unwrap().stages()[0]);
        // SAFETY: it comes from glslang and spirv-opt.
        let guarded = rig.build(unsafe { Kernel::spirv("optimised", &optimised) });
        assert!(run(&mut rig, guarded, &expected) == expected.outputs, "optimised, {context}");
        assert_eq!(rig.faults().is_empty(), found.is_empty(), "optimised, {context}");

        if found.is_empty() {
            let plain = plain.build(&rig.gpu).unwrap();
            assert!(run(&mut rig, plain, &expected) == expected.outputs, "plain, {context}");
        }
    }
    assert!(
        [FaultKind::Read, FaultKind::Write, FaultKind::NonFinite, FaultKind::Assert]
            .iter()
            .all(|it| kinds.contains(it))
    );
}
