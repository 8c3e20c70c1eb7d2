//! SPIR-V with an instrument, after an optimiser has worked on it.

use field_core::{Instrument, Result};
use field_frame::{Compute, Kernel, ProgramBuilder, Threads};
use field_glsl::{Compiler, Source, Stage};
use field_pool::Pool;
use field_push::{Calls, Reflection};
use field_spirv::Module;
use field_spirv::spirv::{FunctionControl, Op};
use field_stats::Stats;
use field_testkit::{TestGpu, optimise};

const FIRST_CONSTANT: u32 = 4;
const SPAWN: &str = "uvec2 id; if (fieldPoolCapacity() > 0) fieldPoolSpawn(id);";
const RECORD: &str = "fieldStatsRecord(0, gl_GlobalInvocationID.x);";

fn compile(instrument: &dyn Instrument, statements: &str) -> Vec<u32> {
    let name = instrument.name();
    let glsl = format!(
        "#version 450\nlayout(local_size_x = 10) in;\n{{% property \"{name}\" %}}\nvoid main() {{ {statements} }}"
    );
    let compiler = Compiler::new().property(name, instrument.glsl(FIRST_CONSTANT));
    compiler.compile(&Source::text("k.comp", glsl), Stage::Compute).unwrap().into_words()
}

/// Inlines only the functions whose names start with `prefix`.
fn inline(words: &[u32], prefix: &str) -> Vec<u32> {
    let mut module = Module::new(words).unwrap();
    let names = module.all(Op::Name);
    let is_chosen = |name: &&[u32]| bytemuck::cast_slice(&name[1..]).starts_with(prefix.as_bytes());
    let chosen: Vec<u32> = names.filter(is_chosen).map(|name| name[0]).collect();
    for function in module.instructions.iter_mut().filter(|it| it.is(Op::Function)) {
        if !chosen.contains(&function.operands[1]) {
            function.operands[2] = FunctionControl::DONT_INLINE.bits();
        }
    }
    optimise(&module.words(), &["--inline-entry-points-exhaustive", "--eliminate-dead-functions"])
}

fn builder(words: &[u32]) -> ProgramBuilder<Compute> {
    // SAFETY: glslang and spirv-opt give valid modules.
    unsafe { Kernel::spirv("optimised", words) }
}

fn run(gpu: &mut TestGpu, builder: ProgramBuilder<Compute>) -> Result<()> {
    let mut kernel = builder.build(gpu)?;
    // SAFETY: the shaders touch only their instruments.
    unsafe { gpu.run(&mut kernel, Threads(30), 1) }
}

#[test]
fn calls_that_are_partly_inlined_still_count() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (pool, stats) = (Pool::builder(100).build(&gpu)?, Stats::builder().build(&gpu)?);
    for (instrument, statements) in [(&pool as &dyn Instrument, SPAWN), (&stats, RECORD)] {
        let counted = instrument.counted_function().unwrap();
        let words = inline(&compile(instrument, statements), &counted);
        assert_eq!(Reflection::new(&words)?.calls(&counted), Calls::Never);
        run(&mut gpu, builder(&words).with(instrument))?;
    }
    assert_eq!(pool.read(&mut gpu)?.alive, 30);
    let seen = stats.read(&mut gpu, 0)?;
    assert_eq!((seen.calls(), seen.sum()), (30, 435.0));

    // A shader that only reads is still known to record nothing, so it leaves the figures as they are.
    let reads = compile(&stats, "fieldStatsRead(0); fieldStatsSmoothedMean(0, 0, 1.0);");
    assert!(!Reflection::new(&reads)?.hides_calls(
        stats.name(),
        &stats.counted_function().unwrap(),
        FIRST_CONSTANT
    ));
    Ok(())
}

#[test]
fn an_address_without_names_is_given_by_hand_or_refused() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(100).build(&gpu)?;
    let words = compile(&pool, SPAWN);
    for (passes, alive) in [(&["--strip-debug"][..], 30), (&["-O", "--strip-debug"], 60)] {
        let stripped = optimise(&words, passes);
        for refused in [builder(&stripped), builder(&stripped).with(&pool)] {
            let message = refused.build(&gpu).unwrap_err().to_string();
            assert!(message.contains("stripped of its names") && message.contains("4 and 5"), "{message}");
        }
        let (low, high) = (pool.address() as u32, (pool.address() >> 32) as u32);
        run(
            &mut gpu,
            builder(&stripped).with(&pool).constant(FIRST_CONSTANT, low).constant(FIRST_CONSTANT + 1, high),
        )?;
        assert_eq!(pool.read(&mut gpu)?.alive, alive);
    }
    for (passes, cause) in [
        (&["--freeze-spec-const"][..], "fieldPool fixed at zero"),
        (&["--freeze-spec-const", "--strip-debug"], "fieldPool cannot be found"),
    ] {
        let message = builder(&optimise(&words, passes)).with(&pool).build(&gpu).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    Ok(())
}
