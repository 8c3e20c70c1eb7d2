//! Seeded random shaders with branches, loops, calls and early returns. Every figure must equal the `model`'s.

mod model;
mod shader;

use field_frame::{Kernel, Threads};
use field_glsl::Source;
use field_inspect::{Method, Selection};

use self::model::{Figures, Model, Value};
use self::shader::RandomShader;
use crate::rig::{Rig, reals};

const INVOCATIONS: u32 = 192;
const FOLLOWED: u32 = 77;

fn check(seed: u64, method: Method, statements: u32) {
    let shader = RandomShader::new(seed, statements);
    let (text, model) = (shader.text(), Model::run(&shader, INVOCATIONS, FOLLOWED));
    let mut rig = Rig::of(Selection::everything().following(seed.is_multiple_of(2)));
    rig.inspector.force_method(method);
    rig.inspector.follow(Some(FOLLOWED));
    let results = rig.gpu.buffer("results").zero_init::<u32>(INVOCATIONS as usize).unwrap();
    let mut kernel = rig.build(Kernel::glsl(Source::text("random.comp", &text)));
    kernel.bind("Results", &results).unwrap();
    let found = rig.steps(&mut kernel, Threads(INVOCATIONS), 2);
    let about = format!("seed {seed}, {method:?}\n{found}");
    assert_eq!(results.read(&mut rig.gpu, ..).unwrap(), model.results, "{about}");

    let file = found.file("random.comp").unwrap();
    for (&number, Figures { values, branch, trips }) in &model.lines {
        let (line, about) =
            (file.line(number).unwrap_or_else(|| panic!("{number}: {about}")), format!("{number}: {about}"));
        assert_eq!(line.branches.first().map(|it| [it.reached, it.taken]), *branch, "{about}");
        assert_eq!(line.loops.first().map(|it| [it.entered, it.trips]), *trips, "{about}");
        assert_eq!(line.values.len(), usize::from(values.is_some()), "{about}");
        for ((name, all), figures) in values.iter().zip(&line.values) {
            let finite = Vec::from_iter(all.iter().filter(|value| value.iter().all(|it| it.is_finite())));
            let nans = all.iter().filter(|value| value.iter().any(|it| it.is_nan())).count();
            let counts = [all.len(), nans, all.len() - nans - finite.len()].map(|count| count as u64);
            assert_eq!(
                (&figures.name, [figures.count, figures.nan_count, figures.inf_count]),
                (name, counts),
                "{about}"
            );
            let extreme = |pick: fn(f64, f64) -> f64| {
                let both = |a: Value, b: Value| a.into_iter().zip(b).map(|(a, b)| pick(a, b)).collect();
                finite.iter().copied().cloned().reduce(both).unwrap_or_default()
            };
            assert_eq!(
                [reals(figures.min()), reals(figures.max())],
                [extreme(f64::min), extreme(f64::max)],
                "{about}"
            );
            assert!(figures.samples().all(|sample| finite.contains(&&reals(sample))), "{about}");
            assert!(figures.samples().len() > 0 || finite.len() < all.len() || all.is_empty(), "{about}");
            assert!(line.runs > 0 || all.is_empty(), "{about}");
        }
    }
    if let Some(trail) = &found.trail {
        let listed = trail.values.iter().filter(|it| model.lines.contains_key(&it.line));
        let listed = Vec::from_iter(listed.map(|it| (it.line, reals(it.value.clone()))));
        assert_eq!(format!("{listed:?}"), format!("{:?}", model.trail), "{about}");
    }
}

#[test]
fn figures_recorded_in_pages_equal_the_models() {
    (0..24).for_each(|seed| check(seed, Method::Pages, 24));
}

/// A CPU driver is slow to compile the methods that are meant for a GPU, so there they get fewer and shorter shaders.
fn check_gpu_method(method: Method, first_seed: u64) {
    let is_cpu = Rig::new().gpu.device().properties().is_cpu();
    let (seeds, statements) = if is_cpu { (6, 8) } else { (20, 40) };
    (first_seed..first_seed + seeds).for_each(|seed| check(seed, method, statements));
}

#[test]
fn figures_recorded_by_code_of_their_own_equal_the_models() {
    check_gpu_method(Method::Mixed, 100);
}

#[test]
fn figures_recorded_through_one_loop_equal_the_models() {
    check_gpu_method(Method::Table, 200);
}
