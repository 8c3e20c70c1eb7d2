//! The sample's size and fairness, and the counts of large and repeated passes.

use std::collections::HashSet;

use field_frame::Threads;
use field_inspect::{Method, ValueFigures};

use crate::rig::{METHODS, Rig, kernel, value};

/// Of 1,024 fair draws, the share under some value is off by more than this about once in 10⁹.
const FAIR_WITHIN: f64 = 0.103;

fn sample(value: &ValueFigures) -> Vec<f64> {
    value.samples().map(|sample| sample[0].to_f64()).collect()
}

/// The largest gap between the sample's distribution and that of all the runs.
fn unfairness(value: &ValueFigures, runs: impl Iterator<Item = u32>) -> f64 {
    let (mut all, mut sample) = (Vec::from_iter(runs.map(f64::from)), sample(value));
    assert_eq!((all.len() as u64, sample.len()), (value.finite_count(), 1024), "{}", value.name);
    all.sort_by(f64::total_cmp);
    sample.sort_by(f64::total_cmp);
    let share =
        |values: &[f64], up_to: f64| values.partition_point(|&it| it <= up_to) as f64 / values.len() as f64;
    all.iter().map(|&it| (share(&all, it) - share(&sample, it)).abs()).fold(0.0, f64::max)
}

#[test]
fn a_sample_has_every_run_up_to_its_size_and_then_distinct_ones() {
    for method in METHODS {
        let mut rig = Rig::with(method);
        let glsl = "layout(push_constant) uniform P { uint n; };\nvoid main() { if (I < n) { uvec2 pair = uvec2(I, ~I); } }";
        let mut kernel = rig.build(kernel(glsl));
        for count in [1, 1023, 1024, 1025, 2600, 2750, 5400, 100_000, 3_u32] {
            kernel.bind("n", count).unwrap();
            let found = rig.steps(&mut kernel, Threads(count), 1);
            let pairs =
                value(&found, "pair").samples().map(|it| [it[0].to_f64() as u32, it[1].to_f64() as u32]);
            let pairs: HashSet<_> = pairs.collect();
            assert_eq!(pairs.len() as u32, count.min(1024), "{method:?}, {count}");
            assert!(
                pairs.iter().all(|&[index, inverted]| index < count && inverted == !index),
                "{method:?}, {count}"
            );
        }
    }
}

#[test]
fn a_sample_is_uniform_over_runs_however_they_fall_on_invocations() {
    const COUNT: u32 = 64 * 1000;
    for method in METHODS {
        let found = Rig::with(method).run(
            "void main() {
                uint all_ = I;
                if (I % 50u == 7u) { uint rare = I; }
                float mostlyNan = I % 40u == 0u ? float(I) : uintBitsToFloat(0x7fc00000u);
                uint trips = I < 1500u ? I % 200u : I % 2u;
                for (uint k = 0u; k < trips; k++) {
                    uint trip = k;
                    uint owner = I;
                }
            }",
            Threads(COUNT),
        );
        let trips = |index: u32| if index < 1500 { index % 200 } else { index % 2 };
        let gaps = [
            unfairness(value(&found, "all_"), 0..COUNT),
            unfairness(value(&found, "rare"), (7..COUNT).step_by(50)),
            unfairness(value(&found, "mostlyNan"), (0..COUNT).step_by(40)),
            unfairness(value(&found, "trip"), (0..COUNT).flat_map(|index| 0..trips(index))),
            unfairness(
                value(&found, "owner"),
                (0..COUNT).flat_map(|index| (0..trips(index)).map(move |_| index)),
            ),
        ];
        assert!(gaps.iter().all(|&gap| gap < FAIR_WITHIN), "{method:?}: {gaps:?}");
    }
}

#[test]
fn the_passes_of_a_step_add_up_and_the_next_step_begins_anew() {
    for method in [Method::Pages, Method::Mixed] {
        let mut rig = Rig::with(method);
        let glsl = "layout(push_constant) uniform P { uint n; };
            void main() { if (I > 1u) return;\nuint pass = n;\nfor (uint k = 0u; k < 10u; k++) { uint trip = k; } }";
        let mut kernel = rig.build(kernel(glsl));
        kernel.bind_with_run("n", |run| run.iteration).unwrap();
        let mut frame = rig.gpu.frame().unwrap();
        for passes in [7, 1500] {
            // SAFETY: the shader touches no buffer.
            frame.repeat(passes, |frame| unsafe { frame.dispatch(&mut kernel, Threads(2)) }).unwrap();
            frame.end_step().unwrap();
        }
        frame.submit().unwrap();
        let found = rig.read();
        let gaps = [
            unfairness(value(&found, "pass"), (0..3000).map(|run| run / 2)),
            unfairness(value(&found, "trip"), (0..30_000).map(|run| run % 10)),
        ];
        assert!(gaps.iter().all(|&gap| gap < FAIR_WITHIN), "{method:?}: {gaps:?}");
    }
}

#[test]
fn programs_that_share_a_file_share_its_sample_by_their_runs() {
    let mut rig = Rig::new();
    let glsl = "layout(push_constant) uniform P { uint first; };\nvoid main() { uint index = first + I; }";
    let mut kernels = [(); 2].map(|()| rig.build(kernel(glsl)));
    let mut frame = rig.gpu.frame().unwrap();
    for (kernel, (first, count)) in kernels.iter_mut().zip([(0_u32, 1280), (1280, 12_800)]) {
        kernel.bind("first", first).unwrap();
        // SAFETY: the shader touches no buffer.
        unsafe { frame.dispatch(kernel, Threads(count)) }.unwrap();
    }
    frame.submit().unwrap();
    assert!(unfairness(value(&rig.read(), "index"), 0..14_080) < FAIR_WITHIN);
}

#[test]
fn memory_does_not_grow_with_the_invocations() {
    let mut rig = Rig::new();
    let mut kernel = rig.build(kernel("void main() { uint index = I; }"));
    let mut bytes_after = |count: u32| {
        assert_eq!(value(&rig.steps(&mut kernel, Threads(count), 1), "index").count, count.into());
        rig.gpu.memory().usage().bytes
    };
    assert_eq!(bytes_after(64), bytes_after(1 << 20));
}
