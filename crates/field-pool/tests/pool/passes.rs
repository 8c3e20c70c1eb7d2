//! Dispatches and draws whose size comes from a pool.

use ash::vk;
use field_core::{ComputePipeline, Instrument, Pass, Population, Result, Submit, Work};
use field_frame::{Draw, Living, Target, Topology, Vertices};
use field_glsl::{Compiler, Source, Stage};
use field_memory::Memory;
use field_pool::{Births, Pool};
use field_testkit::{PlainAsh, TestGpu, kernel};

use crate::{counts, pool_kernel};

#[test]
fn a_dispatch_has_just_enough_groups_at_more_sizes_than_the_pool_remembers() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(1000).build(&gpu)?;
    let groups = gpu.buffer("groups").zero_init::<u32>(19)?;
    let shader = "layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer Groups { uint at[]; } groups;
        void main() { if (gl_LocalInvocationID.x == 0) atomicAdd(groups.at[gl_WorkGroupSize.x - 1], 1); }";
    let mut kernels = Vec::new();
    for size in 1..=19 {
        let mut count = kernel(shader).constant(0, size).build(&gpu)?;
        count.bind("groups", &groups)?;
        kernels.push(count);
    }
    for births in [0, 100, 1] {
        pool.spawn(Births::new(births))?;
        let mut frame = gpu.frame()?;
        for count in &mut kernels {
            // SAFETY: there is a cell for each local size.
            unsafe { frame.dispatch(count, Living(&pool)) }?;
        }
        frame.submit()?;
    }
    let wanted: Vec<_> = (1..=19).map(|size| 100_u32.div_ceil(size) + 101_u32.div_ceil(size)).collect();
    assert_eq!(groups.read(&mut gpu, ..)?, wanted);
    Ok(())
}

#[test]
fn a_draw_shows_the_outcome_of_its_step_and_so_does_a_redraw() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(8).build(&gpu)?;
    pool.spawn(Births::new(4))?;
    let body = "uvec2 id; if (i == 1) { fieldPoolKill(fieldPoolId(1)); fieldPoolSpawn(id); }";
    let mut change = pool_kernel(&gpu, &pool, "", body)?;
    let vertex = r#"#version 450
        {% property "fieldPool" %}
        void main() {
            gl_PointSize = 1;
            vec2 pixel = vec2(fieldPoolPlace(gl_VertexIndex / 2), gl_VertexIndex % 2) + 0.5;
            gl_Position = vec4(pixel / vec2(4, 1) - 1, 0, 1);
        }"#;
    let fragment = "#version 450\nlayout(location = 0) out vec4 colour; void main() { colour = vec4(1); }";
    let mut dots = Draw::glsl(Source::text("v", vertex), Source::text("f", fragment))
        .topology(Topology::Points)
        .with(&pool)
        .build(&gpu)?;
    let mut target = Target::new(&gpu, [8, 2])?;

    for is_redraw in [false, true] {
        let mut frame = gpu.frame()?;
        frame.clear(&mut target, [0.0; 4])?;
        // SAFETY: they touch only the pool.
        unsafe {
            if !is_redraw {
                frame.dispatch(&mut change, Living(&pool))?;
            }
            frame.draw(&mut dots, &mut target, Vertices(2).for_each(&pool))?;
        }
        frame.submit()?;
        let lit: Vec<_> = target.read(&mut gpu)?.pixels().iter().map(|pixel| pixel[0] / 255).collect();
        assert_eq!(lit, [[1, 0, 1, 1, 0, 0, 0, 1]; 2].concat());
    }
    assert_eq!(counts(pool.read(&mut gpu)?), [4, 5, 1, 0]);
    Ok(())
}

#[test]
fn sizes_that_cannot_work_are_errors_before_the_step_begins() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(70_000).build(&gpu)?;
    let mut square = kernel("layout(local_size_x = 8, local_size_y = 8) in; void main() {}").build(&gpu)?;
    let mut single = kernel("layout(local_size_x = 1) in; void main() {}").build(&gpu)?;
    let is_too_many = gpu.device().properties().limits.max_compute_work_group_count[0] < 70_000;

    let mut frame = gpu.frame()?;
    for vertices in [0, 31_000] {
        let message = pool.draw_arguments(frame.recorder(), vertices).unwrap_err().to_string();
        assert!(message.contains("from 1 to 30678 vertices"), "{message}");
    }
    // SAFETY: neither touches anything.
    let (square, single) =
        unsafe { (frame.dispatch(&mut square, Living(&pool)), frame.dispatch(&mut single, Living(&pool))) };
    assert!(square.unwrap_err().to_string().contains("along x alone"));
    assert_eq!(single.is_err_and(|error| error.to_string().contains("at least 2")), is_too_many);
    assert_eq!(pool.dispatch_arguments(frame.recorder(), 1).is_err(), is_too_many);
    frame.submit()?;
    assert_eq!(gpu.steps(), u64::from(!is_too_many));
    Ok(())
}

#[test]
fn it_works_alone_on_plain_ash() -> Result<()> {
    let mut ash = PlainAsh::new();
    let device = ash.device().clone();
    let pool = Pool::builder(1024).build(&Memory::new(&device)?)?;
    pool.spawn(Births::new(1000))?;

    let shader = format!(
        "#version 450\n{}\nlayout(local_size_x = 64) in;
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            if (i < fieldPoolCount() && i % 2 == 1) fieldPoolKill(fieldPoolId(fieldPoolPlace(i)));
        }}",
        pool.glsl(4)
    );
    let spirv = Compiler::new().compile(&Source::text("halve.comp", shader), Stage::Compute).unwrap();
    let constants = pool.constants(4);
    // SAFETY: the shader has no descriptors and no push block.
    let halve = unsafe { ComputePipeline::new(&device, bytemuck::cast_slice(spirv.words()), &constants) }?;

    ash.submit_and_wait(&mut |recorder| {
        for _ in 0..3 {
            let (buffer, offset): (vk::Buffer, u64) = pool.dispatch_arguments(recorder, 64)?;
            pool.before_pass(recorder, Pass::new(1024))?;
            // SAFETY: the shader touches only the pool. The empty dispatch is there to bind the pipeline.
            unsafe {
                halve.dispatch(recorder, &[0; 4], [0; 3]);
                recorder.barrier(Work::IndirectCompute);
                device.raw().cmd_dispatch_indirect(recorder.commands(), buffer, offset);
            }
            assert!(pool.restore(&[]).unwrap_err().to_string().contains("middle of a step"));
            pool.end_step(recorder)?;
        }
        Ok(())
    })?;
    assert_eq!(counts(pool.read(&mut ash)?), [125, 1000, 875, 0]);
    Ok(())
}
