use field_core::Instrument;
use field_frame::{Living, Threads};
use field_pool::{Births, Pool};
use field_probe::Probe;
use field_push::BufferRef;
use field_stats::Stats;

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
