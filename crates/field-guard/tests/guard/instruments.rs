use field_core::{ComputePipeline, Instrument, Pass, Submit};
use field_frame::{Living, Threads};
use field_glsl::{Compiler, Source, Stage};
use field_guard::{Guard, GuardedPass, Shaders};
use field_memory::Memory;
use field_pool::{Births, Pool};
use field_probe::Probe;
use field_push::BufferRef;
use field_stats::Stats;
use field_testkit::PlainAsh;

use crate::rig::{Rig, kernel, modes};

#[test]
fn instruments_give_the_same_figures_and_raise_no_alarm() {
    for mode in modes() {
        let mut rig = Rig::with(mode);
        let (probe, stats) = (
            Probe::builder().build(&rig.gpu).unwrap(),
            Stats::builder().channels(2).build(&rig.gpu).unwrap(),
        );
        let builder = kernel(
            "{% property \"fieldProbe\" %}\n{% property \"fieldStats\" %}\n{% property \"fieldRandom\" %}
            layout(push_constant) uniform P { Floats to; } pc;
            void main() {
                fieldProbe(I == 5u ? sqrt(-float(I)) : float(I));
                fieldStatsRecord(I % 2u, float(I));
                fieldStatsRecord(I * 1000003u + 2u, 1.0);
                uint wild = I * 1000003u;
                pc.to.a[I] = float(isnan(fieldStatsSmoothedMean(wild, I % 2u, 4.0) + fieldStatsSmoothedMean(0u, wild, 4.0)));
            }",
        );
        let (mut kernel, to) =
            (rig.build(builder.with(&probe).with(&stats)), rig.buffer("to", &[0.0_f32; 1024]));
        rig.steps(kernel.bind("to", &to).unwrap(), Threads(1024), 3);
        assert_eq!(rig.faults(), []);
        let snapshot = probe.read(&mut rig.gpu).unwrap();
        assert_eq!((snapshot.finite_count(), snapshot.nan_count()), (1023, 1));
        assert_eq!(stats.read(&mut rig.gpu, 1).unwrap().mean(), Some(512.0));
    }
}

#[test]
fn a_probe_records_in_your_own_pipeline_though_the_guard_was_not_given_its_constants() {
    let mut renderer = PlainAsh::new();
    let memory = Memory::new(renderer.device()).unwrap();
    let (guard, probe) = (Guard::builder().quiet().build(&memory), Probe::builder().build(&memory).unwrap());
    let heat = memory.buffer("heat").zero_init::<f32>(60).unwrap();
    let shader = "#version 450
        #extension GL_EXT_buffer_reference : require
        layout(local_size_x = 64) in;
        #include \"probe.glsl\"
        layout(buffer_reference) buffer Floats { float a[]; };
        layout(push_constant) uniform P { Floats heat; };
        void main() { fieldProbe(heat.a[gl_GlobalInvocationID.x] + float(gl_GlobalInvocationID.x)); }";
    let compiler = Compiler::new().include("probe.glsl", probe.glsl(6));
    let words = compiler.compile(&Source::text("own.comp", shader), Stage::Compute).unwrap().module().words();
    let mut program = guard.program(Shaders::new("own.comp", &[&words]).unwrap()).unwrap();
    let code = bytemuck::cast_slice(&program.stages()[0]);
    // SAFETY: the SPIR-V is valid, has no descriptors, and has few push constants.
    let pipeline = unsafe { ComputePipeline::new(renderer.device(), code, &probe.constants(6)) }.unwrap();

    let own_push = heat.address().to_ne_bytes();
    let submitted = renderer.submit_and_wait(&mut |recorder| {
        memory.record_transfers(recorder)?;
        probe.before_pass(recorder, Pass::new(64))?;
        let push = program.before_pass(recorder, GuardedPass::dispatch(&own_push, 1, 64))?;
        // SAFETY: the guard keeps the shader within its buffer.
        unsafe { pipeline.dispatch(recorder, push, [1, 1, 1]) };
        program.after_pass(recorder)?;
        probe.end_step(recorder)
    });
    submitted.unwrap();
    let snapshot = probe.latest().unwrap();
    assert_eq!((snapshot.finite_count(), snapshot.exact_max()), (64, &[63.0][..]));
    let faults = Vec::from_iter(guard.faults().into_iter().map(|it| (it.at.to_string(), it.invocation)));
    assert_eq!(faults, [("own.comp:7".to_owned(), 60)]);
}

#[test]
fn a_users_code_cannot_reach_an_instruments_memory() {
    let mut rig = Rig::new();
    let probe = Probe::builder().build(&rig.gpu).unwrap();
    let mut kernel = rig
        .build(kernel("layout(push_constant) uniform P { Uints to; } pc; void main() { pc.to.a[I] = ~0u; }"));
    let header = BufferRef::new("header", Default::default(), probe.address(), 256);
    rig.steps(kernel.bind("to", header).unwrap(), Threads(1), 1);
    assert!(rig.faults()[0].to_string().contains("leads into no buffer"));
}

#[test]
fn a_fault_in_a_pass_over_a_pool_has_the_bodys_place() {
    let mut rig = Rig::new();
    let pool = Pool::builder(100).build(&rig.gpu).unwrap();
    drop(pool.spawn(Births::new(100)).unwrap());
    let builder = kernel(
        "{% property \"fieldPool\" %}
        layout(push_constant) uniform P { Floats ages; uint step; } pc;
        void main() {
            if (I >= fieldPoolCount()) return;
            uint place = fieldPoolPlace(I);
            if (pc.step == 0u && place < 30u) fieldPoolKill(fieldPoolId(place));
            if (pc.step == 1u) pc.ages.a[place] += 1.0;
        }",
    );
    let (mut kernel, ages) = (rig.build(builder.with(&pool)), rig.buffer("ages", &[0.0_f32; 80]));
    kernel.bind("ages", &ages).unwrap().bind_with("step", |step| step as u32).unwrap();
    rig.steps(&mut kernel, Living(&pool), 2);
    let faults = rig.faults();
    assert_eq!(
        Vec::from_iter(faults.iter().map(|it| (it.step, it.invocation, it.place))),
        [(1, 50, Some(80)); 2]
    );
    assert!(faults[0].to_string().contains("the body in place 80"), "{}", faults[0]);
}
