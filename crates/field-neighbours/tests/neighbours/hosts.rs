//! On plain ash, and in other shapes of shader.

use field_core::{ComputePipeline, Instrument, Result, Submit};
use field_frame::{Draw, Target, Threads, Vertices};
use field_glsl::{Compiler, Source};
use field_memory::Memory;
use field_neighbours::Neighbours;
use field_testkit::{PlainAsh, TestGpu, kernel};

use crate::{Space, uniform};

#[test]
fn it_works_as_a_plain_include_on_a_device_made_with_plain_ash() -> Result<()> {
    let cube = Space::unit_cube(0.2, false);
    assert_eq!(count_on_plain_ash(&cube, &cube.builder(3).glsl(0)?)?, [2, 2, 1, 1]);
    Ok(())
}

#[test]
fn the_text_for_no_grid_in_particular_serves_every_kind() -> Result<()> {
    let text = Neighbours::glsl_for("near", 0)?;
    let plane = |is_periodic| Space {
        radius: 0.2,
        min: vec![0.0; 2],
        max: vec![1.0; 2],
        periodic: vec![is_periodic; 2],
    };
    assert_eq!(count_on_plain_ash(&Space::unit_cube(0.2, false), &text)?, [2, 2, 1, 1]);
    assert_eq!(count_on_plain_ash(&Space::unit_cube(0.2, true), &text)?, [3, 2, 2, 1]);
    assert_eq!(count_on_plain_ash(&plane(false), &text)?, [3, 3, 1, 3]);
    assert_eq!(count_on_plain_ash(&plane(true), &text)?, [4, 3, 2, 3]);
    Ok(())
}

/// The third point is near the first only round the bounds, and the last is near the first two only in a plane.
fn count_on_plain_ash(space: &Space, include: &str) -> Result<Vec<u32>> {
    let mut ash = PlainAsh::new();
    let points = [[0.05_f32; 3], [0.15; 3], [0.95; 3], [0.15, 0.15, 0.6]];
    let memory = Memory::new(ash.device())?;
    let grid = space.builder(points.len()).build(&memory)?;
    let (points, counts) =
        (memory.buffer("points").hosted(&points)?, memory.buffer("counts").zero_init::<u32>(points.len())?);
    let shader = format!(
        "#version 450\n{include}
        layout(local_size_x = 4) in;
        layout(buffer_reference) buffer Counts {{ uint at[]; }};
        layout(push_constant) uniform Push {{ Counts counts; }};
        void main() {{
            FieldNeighbour n = nearFrom(nearPosition(gl_LocalInvocationIndex));
            while (nearNext(n)) counts.at[nearOrder(gl_LocalInvocationIndex)]++;
        }}"
    );
    let compiled = Compiler::new()
        .compile(&Source::text("count.comp", shader), field_glsl::Stage::Compute)
        .expect("it compiles");
    let address = grid.constants(0);
    // SAFETY: the shader needs only buffer addresses.
    let count =
        unsafe { ComputePipeline::new(ash.device(), bytemuck::cast_slice(compiled.words()), &address) }?;
    ash.submit_and_wait(&mut |recorder| {
        grid.rebuild(recorder, &points)?;
        // SAFETY: there is a count for each point.
        unsafe { count.dispatch(recorder, bytemuck::bytes_of(&counts.address()), [1; 3]) };
        Ok(())
    })?;
    assert_eq!(grid.read(&mut ash)?.points, 4);
    counts.read(&mut ash, ..)
}

#[test]
fn queries_nest_end_early_and_mix_two_grids() -> Result<()> {
    let (mut gpu, points, others) = (TestGpu::new(), uniform(1, 64), uniform(2, 90));
    let (space, wide) = (Space::unit_cube(0.3, false), Space::unit_cube(0.4, true));
    let (near, far) = (space.grid_of(&mut gpu, &points)?, wide.builder(90).name("far").build(&gpu)?);
    let on_device = gpu.buffer("others").hosted(&others)?;
    crate::rebuild(&mut gpu, &far, &on_device)?;
    let shader = r#"{% property "near" %}
        {% property "far" %}
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Counts { uint at[]; } counts;
        void main() {
            uint rank = gl_GlobalInvocationID.x, count = 0;
            for (FieldNeighbour n = nearFrom(nearPosition(rank)); nearNext(n);) {
                if (n.index % 2 == 0) continue;
                FieldNeighbour m = farFrom(nearPosition(n.rank));
                while (farNext(m)) count++;
                FieldNeighbour k = nearFrom(nearPosition(n.rank));
                while (nearNext(k)) if (k.index == n.index) { count += 1000; break; }
            }
            counts.at[nearOrder(rank)] = count;
        }"#;
    let (mut count, counts) =
        (kernel(shader).with(&near).with(&far).build(&gpu)?, gpu.buffer("counts").zero_init::<u32>(64)?);
    count.bind("counts", &counts)?;
    // SAFETY: there is a count for each point.
    unsafe { gpu.run(&mut count, Threads(64), 1) }?;

    let wanted = points.iter().map(|&own| {
        let odd = points.iter().skip(1).step_by(2).filter(|&&other| space.is_near(own, other));
        odd.map(|&other| 1000 + others.iter().filter(|&&third| wide.is_near(other, third)).count() as u32)
            .sum()
    });
    assert_eq!(counts.read(&mut gpu, ..)?, wanted.collect::<Vec<u32>>());
    Ok(())
}

#[test]
fn a_draw_can_ask_at_each_pixel() -> Result<()> {
    let (mut gpu, points) = (TestGpu::new(), uniform(3, 200));
    let plane = Space { radius: 0.15, min: vec![0.0; 2], max: vec![1.0; 2], periodic: vec![false, true] };
    let grid = plane.grid_of(&mut gpu, &points)?;
    let shader = r#"#version 450
        {% property "near" %}
        layout(location = 0) out vec4 pixel;
        void main() {
            pixel = vec4(0, 0, 0, 1);
            FieldNeighbour n = nearFrom(gl_FragCoord.xy / 16);
            while (nearNext(n)) pixel.r += 1.0 / 255;
        }"#;
    let mut draw =
        Draw::glsl(Draw::covering_vertices(), Source::text("count.frag", shader)).with(&grid).build(&gpu)?;
    let mut target = Target::new(&gpu, [16, 16])?;
    let mut frame = gpu.frame()?;
    // SAFETY: it reads only the grid.
    unsafe { frame.draw(&mut draw, &mut target, Vertices(3)) }?;
    frame.submit()?;
    for (index, pixel) in target.read(&mut gpu)?.pixels().iter().enumerate() {
        let middle = [index % 16, index / 16, 0].map(|lane| (lane as f32 + 0.5) / 16.0);
        assert_eq!(
            usize::from(pixel[0]),
            points.iter().filter(|&&point| plane.is_near(middle, point)).count()
        );
    }
    Ok(())
}
