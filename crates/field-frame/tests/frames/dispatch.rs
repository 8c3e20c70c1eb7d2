use field_core::{Error, Result};
use field_frame::{Folded, Gpu, Grid, Groups, Indirect, Threads};
use field_testkit::{TestGpu, kernel};

use crate::add_one;

fn cells_after(gpu: &mut TestGpu, count: u32, grid: impl Into<Grid>) -> Result<Vec<u32>> {
    let cells = gpu.buffer("cells").zero_init::<u32>(count as usize)?;
    let mut add = add_one(gpu)?;
    add.bind("next", &cells)?.bind("previous", &cells)?.bind("count", count)?;
    // SAFETY: the shader stops at `count`.
    unsafe { gpu.run(&mut add, grid, 1) }?;
    cells.read(gpu, ..)
}

#[test]
fn every_thread_runs_once() -> Result<()> {
    let mut gpu = TestGpu::new();
    for count in [0, 1, 65] {
        assert_eq!(cells_after(&mut gpu, count, Threads(count))?, vec![1; count as usize]);
    }
    let arguments = gpu.buffer("arguments").write_once(&[0, 2, 1, 1])?;
    for grid in [Grid::from(Groups(2)), Groups([1, 1, 2]).into(), Indirect::new(&arguments, 1, 128).into()] {
        assert_eq!(cells_after(&mut gpu, 130, grid)?, [&[1; 128][..], &[0; 2]].concat());
    }
    Ok(())
}

#[test]
fn more_groups_than_one_axis_holds_are_refused_or_folded() -> Result<()> {
    const COUNT: u32 = 4_194_241;
    let mut gpu = TestGpu::new();
    let limit = gpu.device().properties().limits.max_compute_work_group_count[0];
    match cells_after(&mut gpu, COUNT, Threads(COUNT)) {
        Ok(cells) => assert!(limit > 65_535 && cells.iter().all(|&cell| cell == 1)),
        Err(error) => {
            let message = error.to_string();
            assert!(message.contains("65535") && message.contains("Folded"), "{message}");
            assert_eq!(gpu.steps(), 0);
        }
    }
    assert!(cells_after(&mut gpu, COUNT, Folded(COUNT))?.iter().all(|&cell| cell == 1));
    Ok(())
}

#[test]
fn storage_blocks_bind_by_name_across_sets_in_three_dimensions() -> Result<()> {
    let mut gpu = TestGpu::new();
    let glsl = "layout(local_size_x = 4, local_size_y = 2, local_size_z = 2) in;
        layout(set = 2, binding = 5) buffer A { uint a[]; } sums;
        layout(set = 0, binding = 1) readonly buffer B { uint by; } scale;
        void main() {
            uvec3 p = gl_GlobalInvocationID;
            if (all(lessThan(p, uvec3(5, 3, 3)))) sums.a[p.x + 5 * (p.y + 3 * p.z)] += scale.by * (p.x + 5 * p.y + 15 * p.z);
        }";
    let sums = gpu.buffer("sums").zero_init::<u32>(45)?;
    let mut add = kernel(glsl).build(&gpu)?;
    add.bind("sums", &sums)?.bind("scale", gpu.buffer("scale").hosted(&[2_u32])?)?;
    for _ in 0..3 {
        // SAFETY: the shader stays within 45 elements. So many steps fill more than one descriptor pool.
        unsafe { gpu.run(&mut add, Threads([5, 3, 3]), 200) }?;
    }
    assert_eq!(sums.read(&mut gpu, ..)?, (0..45).map(|i| i * 1200).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn an_unbound_member_stops_the_dispatch_before_the_step_begins() -> Result<()> {
    let mut gpu = TestGpu::new();
    let mut add = add_one(&gpu)?;
    // SAFETY: it is refused.
    let message = unsafe { gpu.run(&mut add, Threads(1), 1) }.unwrap_err().to_string();
    assert!(message.starts_with("add one: ") && message.contains("previous"), "{message}");
    assert_eq!(gpu.steps(), 0);
    Ok(())
}

#[test]
fn a_shader_beyond_the_device_is_refused_by_the_limit_or_feature() {
    let gpu = TestGpu::with(Gpu::builder().without_feature("shaderFloat64"));
    for (glsl, named) in [
        (
            "layout(local_size_x = 1024, local_size_y = 64) in; void main() {}",
            "maxComputeWorkGroupInvocations",
        ),
        ("shared vec4 big[65536]; void main() { big[0] = vec4(1); }", "maxComputeSharedMemorySize"),
        (
            "layout(push_constant) uniform P { vec4 a[512]; } p; void main() { p.a[0]; }",
            "maxPushConstantsSize",
        ),
        ("layout(binding = 0) buffer B { double d; }; void main() { d *= 2.0; }", "shaderFloat64"),
        (
            "layout(binding = 0) uniform samplerCube albedo; void main() { textureLod(albedo, vec3(1), 0.0); }",
            "albedo",
        ),
    ] {
        let message = kernel(glsl).build(&gpu).unwrap_err().to_string();
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn an_unknown_device_name_lists_the_devices() {
    let error = Gpu::builder().device("no such card").build().unwrap_err();
    assert!(matches!(&error, Error::Unsupported(text) if text.contains("turned down")), "{error}");
}

#[test]
fn passes_are_timed_by_name_and_add_up_within_their_frames() -> Result<()> {
    let mut gpu = TestGpu::new();
    let cells = gpu.buffer("cells").zero_init::<u32>(100_000)?;
    let mut add = add_one(&gpu)?;
    add.bind("next", &cells)?.bind("previous", &cells)?.bind("count", 100_000_u32)?;
    gpu.set_pass_timing(true);
    for _ in 0..3 {
        // SAFETY: the shader stops at `count`.
        unsafe { gpu.run(&mut add, Threads(100_000), 4) }?;
    }
    gpu.wait()?;
    let timing = gpu.take_timing()?;
    let [pass] = &timing.passes[..] else { panic!("{timing:?}") };
    assert_eq!((timing.frames, timing.steps, &*pass.name, pass.runs), (3, 12, "add one", 12));
    assert!(!pass.total.is_zero() && pass.total <= timing.total, "{timing:?}");
    Ok(())
}

#[test]
fn only_a_feature_whose_lack_would_be_noticed_can_be_left_off() {
    let _turn = TestGpu::new();
    let refusal = |name| Gpu::builder().without_feature(name).build().unwrap_err().to_string();
    for name in ["bufferDeviceAddress", "scalarBlockLayout", "shaderSubgroupExtendedTypes", "maintenance4"] {
        assert!(refusal(name).contains(&format!("{name} is required")));
    }
    let misspelt = refusal("shaderFloat46");
    assert!(misspelt.contains("\"shaderFloat46\"") && misspelt.contains("shaderFloat64"), "{misspelt}");
    assert!(!misspelt.contains("scalarBlockLayout"), "{misspelt}");
}
