//! What a host such as Python needs: a scene in memory, arrays, and steps a few at a time. Python's own tests go into depth.

use field_checkpoint::{NpyFile, Scalar, write_npy_header};
use field_scene::{Files, Loader, Stepper};
use field_testkit::TestGpu;

use crate::{SCENE, SHADER, start};

fn doubles(name: &str, shape: &[u64], numbers: &[f64]) -> NpyFile {
    let mut bytes = Vec::new();
    write_npy_header(&mut bytes, Scalar::F64, shape).unwrap();
    bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    NpyFile::from_bytes(name, bytes).unwrap()
}

#[test]
fn a_scene_in_memory_takes_arrays_whole_or_not_at_all() {
    let files = Files::new().text("sim.comp", SHADER).array(doubles("start.npy", &[2, 3], &[1.0; 6]));
    let scene =
        Loader::new().load_text(&SCENE.replace("[[1, 2, 3], [4, 5, 6]]", "'start.npy'"), files).unwrap();
    let mut gpu = TestGpu::new();
    let mut sim = start(scene, &mut gpu);
    sim.step(&mut gpu, 1).unwrap();
    for unfit in
        [doubles("flat", &[6], &[0.0; 6]), doubles("huge", &[2, 3], &[0.0, 0.0, 0.0, 0.0, 0.0, 1e99])]
    {
        assert!(sim.write_array(&mut gpu, "points", &unfit).is_err());
    }
    assert_eq!(sim.read::<f32>(&mut gpu, "points").unwrap(), [3.0; 6]);
    sim.write_array(&mut gpu, "points", &doubles("fit", &[2, 3], &[0.5; 6])).unwrap();
    assert_eq!(sim.read::<f32>(&mut gpu, "points").unwrap(), [0.5; 6]);
}

#[test]
fn an_open_ended_stepper_lengthens_its_submissions_only_once_a_step_has_been_timed() {
    let mut gpu = TestGpu::new();
    let scene = Loader::new().load_text(SCENE, Files::new().text("sim.comp", SHADER)).unwrap();
    let mut sim = start(scene, &mut gpu);
    let mut stepper = Stepper::open_ended(&sim, &mut gpu).unwrap();
    for _ in 0..3 {
        let first_tick = gpu.submitted_tick() + 1;
        for _ in 0..6 {
            stepper.submit(&mut sim, &mut gpu, u64::MAX, || false).unwrap();
            assert!(stepper.pace() == 1 || gpu.device().finished_tick() >= first_tick);
        }
        stepper.forget_pace(&gpu);
        assert_eq!(stepper.pace(), 1);
    }
    assert_eq!(sim.read::<f32>(&mut gpu, "points").unwrap()[0], 1.0 + 2.0 * stepper.done() as f32);
}

#[test]
fn a_gpu_runs_one_simulation_at_a_time() {
    let mut gpu = TestGpu::new();
    let scene = || Loader::new().load_text(SCENE, Files::new().text("sim.comp", SHADER)).unwrap();
    let mut first = start(scene(), &mut gpu);
    first.step(&mut gpu, 3).unwrap();
    // SAFETY: the scene keeps within its buffers.
    let refusal = unsafe { scene().start(&mut gpu) }.unwrap_err().to_string();
    assert!(refusal.contains("already runs a simulation"), "{refusal}");
    first.step(&mut gpu, 1).unwrap();
    assert_eq!((gpu.steps(), first.read::<f32>(&mut gpu, "points").unwrap()[0]), (4, 9.0));
    drop(first);
    let mut second = start(scene(), &mut gpu);
    second.step(&mut gpu, 1).unwrap();
    assert_eq!((gpu.steps(), second.read::<f32>(&mut gpu, "points").unwrap()[0]), (1, 3.0));
}
