use field_core::Result;
use field_frame::{Draw, Target, Threads, Vertices};
use field_glsl::Source;
use field_pingpong::PingPong;
use field_testkit::{TestGpu, kernel};

use crate::add_one;
use crate::draw::FULL_SCREEN;

#[test]
fn reader_and_draw_agree_over_frames_of_any_number_of_steps() -> Result<()> {
    let mut gpu = TestGpu::new();
    let state = PingPong::try_from_fn(|| gpu.buffer("state").hosted(&[7_u32]))?;
    let mut add = add_one(&gpu)?;
    add.bind_with("next", state.current())?.bind_with("previous", state.previous())?.bind("count", 1_u32)?;
    let fragment = "#version 450
        layout(binding = 0) readonly buffer State { uint a[]; } state;
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(state.a[0] / 255.0, 0, 0, 1); }";
    let mut draw = Draw::glsl(Source::text("v", FULL_SCREEN), Source::text("f", fragment)).build(&gpu)?;
    draw.bind_with("state", state.current())?;
    let mut target = Target::new(&gpu, [2, 2])?;

    for (steps, expected) in [(0, 7), (1, 8), (2, 10), (0, 10), (3, 13)] {
        let mut frame = gpu.frame()?;
        for _ in 0..steps {
            // SAFETY: the shader stops at `count`.
            unsafe { frame.dispatch(&mut add, Threads(1)) }?;
            frame.end_step()?;
        }
        // SAFETY: the shader reads element 0.
        unsafe { frame.draw(&mut draw, &mut target, Vertices(3)) }?;
        frame.submit()?;
        assert_eq!(state.newest_after(gpu.steps()).read(&mut gpu, ..)?, [expected]);
        assert_eq!(target.read(&mut gpu)?.pixels(), [[expected as u8, 0, 0, 255]; 4]);
    }
    Ok(())
}

#[test]
fn a_glider_comes_home_on_a_torus() -> Result<()> {
    let mut gpu = TestGpu::new();
    let mut start = [0_u32; 256];
    [1, 18, 32, 33, 34].into_iter().for_each(|cell| start[cell] = 1);
    let grid = PingPong::try_from_fn(|| gpu.buffer("grid").hosted(&start))?;
    let glsl = "layout(local_size_x = 8, local_size_y = 8) in;
        layout(buffer_reference) buffer Grid { uint a[]; };
        layout(push_constant) uniform Push { Grid next; Grid last; };
        uint at(int x, int y) { return (gl_GlobalInvocationID.x + x & 15) + 16 * (gl_GlobalInvocationID.y + y & 15); }
        void main() {
            uint block = 0;
            for (int i = 0; i < 9; i++) block += last.a[at(i % 3 - 1, i / 3 - 1)];
            next.a[at(0, 0)] = block == 3 ? 1 : block == 4 ? last.a[at(0, 0)] : 0;
        }";
    let mut life = kernel(glsl).build(&gpu)?;
    life.bind_with("next", grid.current())?.bind_with("last", grid.previous())?;
    for (steps, is_home) in [(31, false), (33, true)] {
        // SAFETY: indices wrap within the 256 cells.
        unsafe { gpu.run(&mut life, Threads([16, 16]), steps) }?;
        assert_eq!(grid.newest_after(gpu.steps()).read(&mut gpu, ..)? == start, is_home);
    }
    Ok(())
}

#[test]
fn what_is_dropped_in_flight_is_freed_later() -> Result<()> {
    let mut gpu = TestGpu::new();
    let memory = gpu.memory().clone();
    let (input, output) =
        (gpu.buffer("in").zero_init::<u32>(1 << 16)?, gpu.buffer("out").zero_init::<u32>(1 << 16)?);
    let mut add = add_one(&gpu)?;
    add.bind("next", &output)?.bind("previous", input)?.bind("count", 1_u32 << 16)?;
    let mut frame = gpu.frame()?;
    // SAFETY: the shader stops at `count`.
    unsafe { frame.dispatch(&mut add, Threads(1 << 16)) }?;
    drop(add);
    assert_eq!(memory.usage().allocations, 2);
    drop(frame);
    gpu.wait()?;
    assert_eq!(memory.usage().allocations, 1);
    assert_eq!(output.read(&mut gpu, 65_535..)?, [1]);
    Ok(())
}

#[test]
fn setup_passes_are_not_steps() -> Result<()> {
    let mut gpu = TestGpu::new();
    let cell = gpu.buffer("cell").hosted(&[0_u32])?;
    let mut add = add_one(&gpu)?;
    add.bind("next", &cell)?.bind("previous", &cell)?.bind("count", 1_u32)?;
    let mut frame = gpu.frame()?;
    // SAFETY: the shader stops at `count`.
    unsafe {
        frame.setup(&mut add, Threads(1))?;
        assert_eq!(frame.step(), 0);
        frame.dispatch(&mut add, Threads(1))?;
        frame.dispatch(&mut add, Threads(1))?;
    }
    frame.submit()?;
    assert_eq!((gpu.steps(), cell.read(&mut gpu, ..)?), (1, vec![3]));
    Ok(())
}
