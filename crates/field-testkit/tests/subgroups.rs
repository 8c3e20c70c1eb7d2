//! The suites that run at several subgroup sizes prove nothing unless shaders really get those sizes.

use field_frame::Threads;
use field_testkit::{TestGpu, kernel};

#[test]
fn shaders_get_the_subgroup_size_that_was_asked_for() {
    let mut gpu = TestGpu::new();
    let sizes = gpu.buffer("sizes").zero_init::<[u32; 2]>(128).unwrap();
    let shader = "#extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 128) in;
        layout(binding = 0) buffer Sizes { uvec2 a[]; } sizes;
        void main() {
            uint i = gl_GlobalInvocationID.x;
            sizes.a[i] = uvec2(gl_SubgroupSize, subgroupAdd(sizes.a[i].y + 1));
        }";
    let mut measure = kernel(shader).build(&gpu).unwrap();
    measure.bind("sizes", &sizes).unwrap();
    // SAFETY: there is one invocation for each element.
    unsafe { gpu.run(&mut measure, Threads(128), 1) }.unwrap();

    let device = gpu.device().properties().clone();
    let measured = sizes.read(&mut gpu, ..).unwrap();
    assert!(
        measured.iter().all(|&[size, lanes]| size == device.subgroup_size && (1..=size).contains(&lanes))
    );
    if device.name.contains("llvmpipe") {
        let width = std::env::var("LP_NATIVE_VECTOR_WIDTH").ok();
        let expected = width.map_or(device.subgroup_size, |bits| bits.parse::<u32>().unwrap() / 32);
        assert_eq!(measured, [[expected; 2]; 128]);
    }
}
