use field_checkpoint::{Checkpoint, Identity, Scalar};
use field_testkit::TestGpu;

#[test]
fn a_buffer_goes_through_a_file_bit_for_bit() {
    let mut gpu = TestGpu::new();
    let mut random = fastrand::Rng::with_seed(6);
    let bits: Vec<[u32; 4]> = (0..1000).map(|_| [0; 4].map(|_| random.u32(..))).collect();
    let source = gpu.buffer("source").write_once(&bits).unwrap();
    let mut checkpoint = Checkpoint::new(Identity::new(), 3);
    checkpoint.capture(&mut gpu, "state", &source, Scalar::F32).unwrap();
    assert_eq!(checkpoint.array("state").unwrap().shape(), [1000, 4]);

    let folder = tempfile::tempdir().unwrap();
    checkpoint.save(folder.path().join("run.npz")).unwrap();
    let loaded = Checkpoint::load(folder.path().join("run.npz")).unwrap();
    let target = gpu.buffer("target").zero_init::<[u32; 4]>(1000).unwrap();
    loaded.restore("state", &target).unwrap();
    assert_eq!(target.read(&mut gpu, ..).unwrap(), bits);

    let longer = gpu.buffer("longer").zero_init::<[u32; 4]>(1001).unwrap();
    let error = loaded.restore("state", &longer).unwrap_err().to_string();
    assert!(error.contains("16000") && error.contains("16016"), "{error}");
    assert!(loaded.restore("heat", &target).unwrap_err().to_string().contains("no array named \"heat\""));
}
