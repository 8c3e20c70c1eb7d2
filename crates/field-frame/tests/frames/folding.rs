//! A folded dispatch does each invocation's work once, or is refused.

use std::sync::Arc;

use field_frame::{Compute, Folded, Groups, Kernel, ProgramBuilder, Threads};
use field_glsl::Source;
use field_testkit::{TestGpu, validate};

fn counting(local_size: &str, index: &str, value: &str) -> ProgramBuilder<Compute> {
    let glsl = format!(
        "#version 450
        layout({local_size}) in;
        {{% property \"fieldIndex\" %}}
        layout(binding = 0) buffer Cells {{ uint a[]; }} cells;
        void main() {{ uint i = {index}; if (i < cells.a.length()) atomicAdd(cells.a[i], {value}); }}"
    );
    Kernel::glsl(Source::text("count.comp", glsl))
}

fn run(
    gpu: &mut TestGpu,
    builder: ProgramBuilder<Compute>,
    grid: impl Into<field_frame::Grid> + Clone,
    count: u32,
) -> field_core::Result<Vec<u32>> {
    let prepared = builder.prepare()?;
    validate("count.comp", prepared.prepared().stages()[0].words());
    let (cells, mut kernel) = (gpu.buffer("cells").zero_init::<u32>(count as usize)?, prepared.build(gpu)?);
    kernel.bind("cells", &cells)?;
    // SAFETY: the shader stays below the length of its one buffer.
    unsafe { gpu.run(&mut kernel, grid, 1) }?;
    cells.read(gpu, ..)
}

#[test]
fn a_shader_that_ignores_the_rows_is_unfolded_or_refused() {
    let mut gpu = TestGpu::new();
    let most_groups = gpu.device().properties().limits.max_compute_work_group_count[0];
    // A device that takes any dispatch in one row has no fold to try.
    let one_row = 4 * most_groups.min(65_535);
    for count in [one_row, one_row + 1] {
        let along_x = || counting("local_size_x = 4", "gl_GlobalInvocationID.x", "1u");
        let with_index = counting("local_size_x = 4", "fieldIndex()", "1u");
        for builder in [along_x().folded(), with_index] {
            assert!(run(&mut gpu, builder, Folded(count), count).unwrap().iter().all(|&times| times == 1));
        }
        match run(&mut gpu, along_x(), Folded(count), count) {
            Ok(cells) => assert!(cells.iter().all(|&times| times == 1)),
            Err(error) => {
                assert!(count.div_ceil(4) > most_groups && error.to_string().contains("2 rows"), "{error}")
            }
        }
    }
}

#[test]
fn unfolded_rows_give_what_one_plain_row_does() {
    let inputs = ["gl_GlobalInvocationID", "gl_WorkGroupID", "gl_NumWorkGroups", "gl_LocalInvocationID"];
    let (mut gpu, mut random) = (TestGpu::new(), fastrand::Rng::with_seed(3));
    for _ in 0..8 {
        let mut term = || {
            let (input, factor) = (inputs[random.usize(..4)], random.u32(1..1000));
            let part = [".x", ".y", ".z", "[i % 3u]", ".yx.y"][random.usize(..5)];
            format!("{input}{part} * {factor}u")
        };
        let value = [(); 6].map(|()| term()).join(" + ");
        let (size, [width, rows]) = (format!("local_size_x = {}", random.u32(1..17)), [5, 3]);
        let plain =
            run(&mut gpu, counting(&size, "fieldIndex()", &value), Groups(width * rows), 240).unwrap();
        let unfolded =
            run(&mut gpu, counting(&size, "fieldIndex()", &value).folded(), Groups([width, rows]), 240)
                .unwrap();
        assert!(plain == unfolded && plain.iter().any(|&cell| cell != 0), "{value}");
    }
}

#[test]
fn building_a_prepared_kernel_uses_the_code_that_was_prepared() {
    let (mut gpu, prepared) =
        (TestGpu::new(), counting("local_size_x = 4", "fieldIndex()", "i").prepare().unwrap());
    let (code, cells) = (prepared.prepared(), gpu.buffer("cells").zero_init::<u32>(3).unwrap());
    let mut kernel = prepared.build(&gpu).unwrap();
    assert!(Arc::ptr_eq(&code, kernel.editor().unwrap().modules().prepared()));
    kernel.bind("cells", &cells).unwrap();
    // SAFETY: the shader stays below the length of its one buffer.
    unsafe { gpu.run(&mut kernel, Threads(3), 1) }.unwrap();
    assert_eq!(cells.read(&mut gpu, ..).unwrap(), [0, 1, 2]);
}

#[test]
fn a_workgroup_with_rows_of_its_own_is_unfolded_or_refused_too() {
    let mut gpu = TestGpu::new();
    let square = |index| counting("local_size_x = 8, local_size_y = 4, local_size_z = 2", index, "1u");
    for builder in
        [square("gl_GlobalInvocationID.x").folded(), square("fieldIndex()").folded(), square("fieldIndex()")]
    {
        assert_eq!(run(&mut gpu, builder, Folded(640), 640).unwrap(), [1; 640]);
    }
    let error = run(&mut gpu, square("gl_GlobalInvocationID.x"), Folded(640), 640).unwrap_err();
    assert!(error.to_string().contains("8 rows"), "{error}");
}
