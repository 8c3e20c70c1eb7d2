//! A scene as a library. The command's tests cover the scene file and checkpoints in depth.

mod hosting;
mod mouse;
mod reloading;

use std::fs;

use field_core::Severity;
use field_scene::{Error, Loader, Notice, Scene, Setting, Simulation};
use field_slot::SlotSource;
use field_testkit::TestGpu;
use tempfile::TempDir;

const SCENE: &str = r#"
buffers.points = { type = "vec3", init = [[1, 2, 3], [4, 5, 6]], ping-pong = true }
knobs.gain = 2
probes.height = {}
stats = {}
pools.herd = { capacity = 4, alive = 3 }

[[passes]]
shader = "sim.comp"
threads = 2
bind = { from = "points.previous", to = "points", gain = "gain" }
slots.force = { stack = "0 *" }
"#;

const SHADER: &str = r#"#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer From { vec3 a[]; } from;
layout(binding = 1) buffer To { vec3 a[]; } to;
layout(push_constant) uniform Push { float gain; } pc;
{% property "height" %}
{% property "fieldStats" %}
{{ stack.auto.force }}
void main() {
    uint i = gl_GlobalInvocationID.x;
    to.a[i] = from.a[i] + pc.gain + force(vec4(1)).x;
    height(to.a[i].z);
    fieldStatsRecord(0, to.a[i].x);
}"#;

fn folder(scene: &str, shader: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scene.toml"), scene).unwrap();
    fs::write(folder.path().join("sim.comp"), shader).unwrap();
    folder
}

fn start(scene: Scene, gpu: &mut TestGpu) -> Simulation {
    // SAFETY: these scenes and the built-in ones keep within their buffers.
    unsafe { scene.start(gpu) }.unwrap()
}

#[test]
fn a_program_steps_steers_reads_writes_and_resumes_a_scene() {
    let (folder, mut gpu) = (folder(SCENE, SHADER), TestGpu::new());
    let mut sim = start(Scene::load(&folder).unwrap(), &mut gpu);
    sim.step(&mut gpu, 3).unwrap();
    assert_eq!(sim.read::<f32>(&mut gpu, "points").unwrap(), [7.0, 8.0, 9.0, 10.0, 11.0, 12.0]);

    sim.knob("gain").unwrap().set(0.5).unwrap();
    sim.set_slot("force", "?pc.gain 3 * *").unwrap();
    sim.write(&mut gpu, "points", &[0.0_f32, 0.0, 10.0, 2.0, 0.0, 20.0]).unwrap();
    sim.step(&mut gpu, 2).unwrap();
    let snapshots = sim.snapshots(&mut gpu).unwrap();
    assert_eq!(snapshots.probe("height").unwrap().exact_max(), [24.0]);
    assert_eq!(
        (snapshots.stats[0].mean(), snapshots.pools[0].counters.alive, gpu.steps()),
        (Some(5.0), 3, 5)
    );

    let checkpoint = folder.path().join("run.npz");
    sim.checkpoint(&mut gpu, &checkpoint).unwrap();
    sim.step(&mut gpu, 4).unwrap();
    let mut other_gpu = TestGpu::new();
    let mut resumed = start(Loader::new().resume(&checkpoint).load(&folder).unwrap(), &mut other_gpu);
    resumed.step(&mut other_gpu, 4).unwrap();
    assert_eq!(resumed.read::<f32>(&mut other_gpu, "points").unwrap(), [12.0, 12.0, 22.0, 14.0, 12.0, 32.0]);
    assert_eq!(
        resumed.read::<f32>(&mut other_gpu, "points").unwrap(),
        sim.read::<f32>(&mut gpu, "points").unwrap()
    );
    let setting =
        |notice| if let Notice::Remark { remedy, .. } = notice { Some(remedy?.setting) } else { None };
    assert_eq!(
        resumed.take_notices().into_iter().map(setting).collect::<Vec<_>>(),
        [Some(Setting::AllowChanges), Some(Setting::Knob)]
    );

    sim.reset(&mut gpu).unwrap();
    assert_eq!((sim.read::<f32>(&mut gpu, "points").unwrap()[5], gpu.steps()), (6.0, 0));
}

#[test]
fn a_step_that_is_drawn_again_adds_nothing_to_the_totals() {
    let scene = "picture.size = [4, 2]\nstats.accumulate = true\ndraws = [{ fragment = 'all.frag' }]";
    let (folder, mut gpu) = (folder(scene, ""), TestGpu::new());
    let fragment = "#version 450\n{% property \"fieldStats\" %}\nvoid main() { fieldStatsRecord(0, 1.0); }";
    fs::write(folder.path().join("all.frag"), fragment).unwrap();
    let mut sim = start(Scene::load(&folder).unwrap(), &mut gpu);
    for steps in [0, 1, 0, 3] {
        sim.step(&mut gpu, steps).unwrap();
        (0..2).for_each(|_| drop(sim.picture(&mut gpu).unwrap()));
        assert_eq!(sim.snapshots(&mut gpu).unwrap().stats[0].calls(), 8 * gpu.steps());
    }
}

#[test]
fn totals_that_a_program_restarts_no_longer_include_earlier_checkpoints() {
    let scene = SCENE.replace("stats = {}", "stats.accumulate = true");
    let (folder, mut gpu) = (folder(&scene, SHADER), TestGpu::new());
    let mut sim = start(Scene::load(&folder).unwrap(), &mut gpu);
    let mut step_and_save = |sim: &mut Simulation| {
        let path = folder.path().join("run.npz");
        sim.step(&mut gpu, 2).and_then(|()| sim.checkpoint(&mut gpu, &path)).unwrap();
        field_scene::Ancestry::of(&mut field_checkpoint::CheckpointFile::open(path).unwrap()).unwrap()
    };
    let (first, second) = (step_and_save(&mut sim), step_and_save(&mut sim));
    assert!(second.includes(&first) && !first.includes(&second));
    sim.stats().unwrap().restart_totals().unwrap();
    assert!(!step_and_save(&mut sim).overlaps(&second));
}

#[test]
fn a_call_that_does_not_fit_changes_nothing() {
    let second = "[[passes]]\nshader = \"plain.comp\"\nthreads = 1";
    let (folder, mut gpu) = (folder(&format!("{SCENE}\n{second}"), SHADER), TestGpu::new());
    fs::write(folder.path().join("plain.comp"), "#version 450\n{{ stack.auto.force }}\nvoid main() {}")
        .unwrap();
    let mut sim = start(Scene::load(&folder).unwrap(), &mut gpu);
    for (outcome, why) in [
        (sim.read::<u32>(&mut gpu, "points").map(drop), "not u32"),
        (sim.read::<f32>(&mut gpu, "ponits").map(drop), "did you mean `points`?"),
        (sim.write(&mut gpu, "points", &[0.0_f32; 8]), "6 numbers, not 8"),
        (sim.knob("gain").unwrap().set(1e300), "out of the range"),
        (sim.set_slot("froce", "1"), "did you mean `force`?"),
        (sim.set_slot("force", SlotSource::glsl("return oops;")), "'oops' : undeclared"),
        // Only the first pass has push constants, and must not take it alone.
        (sim.set_slot("force", "?pc.gain *"), "no push constants"),
    ] {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
    sim.step(&mut gpu, 1).unwrap();
    assert_eq!(sim.read::<f32>(&mut gpu, "points").unwrap(), [3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
}

#[test]
fn errors_are_data_with_their_ranges_in_the_scene_and_the_shader() {
    let broken = SHADER.replace("pc.gain +", "gian +");
    let Err(Error::Scene(faults)) = Scene::load(folder(SCENE, &broken)) else { panic!("it loaded") };
    let [scene, shader, ..] = &faults[..] else { panic!("{faults}") };
    assert!(scene.file().ends_with("scene.toml") && scene.line() == Some(8), "{scene}");
    assert!(shader.file().ends_with("sim.comp") && shader.severity() == Severity::Error, "{shader}");
    assert_eq!((shader.line(), &broken[shader.range().unwrap()]), (Some(11), "gian"));

    let misspelt = SCENE.replace("threads", "thraeds");
    let faults = Scene::load(folder(&misspelt, SHADER)).unwrap_err().to_diagnostics();
    assert_eq!(&misspelt[faults[0].range().unwrap()], "thraeds");
    assert!(faults.to_string().ends_with("10 | thraeds = 2\n   | ^^^^^^^"), "{faults}");
}

#[test]
fn a_changed_scene_names_the_setting_that_would_resume_it() {
    let (folder, mut gpu) = (folder(SCENE, SHADER), TestGpu::new());
    let checkpoint = folder.path().join("run.npz");
    start(Scene::load(&folder).unwrap(), &mut gpu).checkpoint(&mut gpu, &checkpoint).unwrap();
    fs::write(folder.path().join("sim.comp"), SHADER.replace("+ pc.gain", "- pc.gain")).unwrap();
    let loader = Loader::new().resume(checkpoint);
    let Err(Error::Resume { remedy: Some(remedy), .. }) = loader.load(&folder) else { panic!("it loaded") };
    assert_eq!(remedy.setting, Setting::AllowChanges);
    assert!(loader.allow_changes(true).load(&folder).is_ok());
}

#[cfg(unix)]
#[test]
fn a_compiler_that_dies_or_hangs_is_an_error() {
    for (script, why) in [("exit 1", "glslang crashed"), ("exec sleep 600", "did not finish")] {
        let child = field_scene::ChildCompiler::new("sh", ["-c", script])
            .time_limit(std::time::Duration::from_millis(300));
        let plain =
            folder("passes = [{ shader = \"sim.comp\", threads = 1 }]", "#version 450\nvoid main() {}");
        let error = Loader::new().compile_in(child).load(plain).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn every_built_in_scene_loads_without_a_remark_and_one_draws() {
    for name in field_scene::built_in::names() {
        let notices = Scene::load(name).unwrap().take_notices();
        assert!(notices.is_empty(), "{name}: {}", notices[0]);
    }
    let mut gpu = TestGpu::new();
    let mut sim = start(Scene::load("fountain").unwrap(), &mut gpu);
    let before = sim.picture(&mut gpu).unwrap();
    sim.step(&mut gpu, 20).unwrap();
    assert!(sim.picture(&mut gpu).unwrap().pixels() != before.pixels());
}
