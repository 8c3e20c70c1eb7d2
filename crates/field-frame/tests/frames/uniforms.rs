//! Uniform blocks and loose uniforms.

use std::fs;

use field_core::Result;
use field_frame::{Draw, Groups, Kernel, Target, Vertices};
use field_glsl::Source;
use field_testkit::{TestGpu, kernel};

const OUT: &str = "layout(binding = 0) buffer Out { float seen[]; };";

/// Runs one invocation, which must write no more than `count` floats to `seen`.
fn seen_by(gpu: &mut TestGpu, kernel: &mut Kernel, count: usize) -> Result<Vec<f32>> {
    let seen = gpu.buffer("seen").zero_init(count)?;
    // SAFETY: each shader here writes only the cells that its test reads.
    unsafe { gpu.run(kernel.bind("seen", &seen)?, Groups(1), 1) }?;
    seen.read(gpu, ..)
}

#[test]
fn each_member_reaches_the_shader_in_each_layout() -> Result<()> {
    let mut gpu = TestGpu::new();
    for layout in ["std140", "scalar", "std140, row_major"] {
        let glsl = format!(
            "#extension GL_EXT_scalar_block_layout : require
            struct Well {{ vec3 at; float depth[2]; }};
            layout({layout}, binding = 1) uniform Settings {{
                float dt; vec3 wind; int count; float weights[3]; mat2x3 turn; bool is_on; Well wells[2];
            }} settings;
            {OUT}
            void main() {{
                float all[] = {{ settings.dt, settings.wind.z, settings.count, settings.weights[2], settings.turn[1][0],
                    settings.turn[0][2], float(settings.is_on), settings.wells[1].at.y, settings.wells[1].depth[1] }};
                for (int i = 0; i < all.length(); i++) seen[i] = all[i];
            }}"
        );
        let mut kernel = kernel(&glsl).build(&gpu)?;
        kernel.bind("dt", 1_f32)?.bind("settings.wind", [0_f32, 0.0, 2.0])?.bind("Settings.count", -3)?;
        kernel.bind("weights", [0_f32, 0.0, 4.0])?.bind("turn", [[0_f32, 0.0, 6.0], [5.0, 0.0, 0.0]])?;
        kernel.bind("is_on", true)?.bind("wells[0].at", [0_f32; 3])?.bind("wells[0].depth", [0_f32; 2])?;
        kernel.bind("wells[1].at", [0_f32, 8.0, 0.0])?.bind("wells[1].depth", [0_f32, 9.0])?;
        assert_eq!(
            seen_by(&mut gpu, &mut kernel, 9)?,
            [1.0, 2.0, -3.0, 4.0, 5.0, 6.0, 1.0, 8.0, 9.0],
            "{layout}"
        );
    }
    Ok(())
}

#[test]
fn every_dispatch_of_every_frame_in_flight_has_its_own_values() -> Result<()> {
    let mut gpu = TestGpu::new();
    // Each size fills more than one block of a frame's memory.
    for (padding, dispatches) in [(1, 4_200_u32), (1_000, 20)] {
        let glsl = format!(
            "layout(binding = 1) uniform U {{ uint cell; vec4 unread[{padding}]; float step; }};
            {OUT}
            void main() {{ seen[cell] = step + 0.5 * float(cell % 2u); }}"
        );
        let (mut kernel, frames, first) = (kernel(&glsl).build(&gpu)?, 5, gpu.steps() as u32);
        let seen = gpu.buffer("seen").zero_init::<f32>((frames * dispatches) as usize)?;
        kernel.bind("seen", &seen)?.bind_with("step", |step| step as f32)?;
        for number in 0..frames {
            let mut frame = gpu.frame()?;
            for cell in (number * dispatches..).take(dispatches as usize) {
                // SAFETY: the buffer has this cell.
                unsafe { frame.dispatch(kernel.bind("cell", cell)?, Groups(1)) }?;
            }
            frame.submit()?;
        }
        let expected =
            (0..frames * dispatches).map(|cell| (first + cell / dispatches) as f32 + 0.5 * (cell % 2) as f32);
        assert!(seen.read(&mut gpu, ..)?.into_iter().eq(expected), "{padding}");
    }
    Ok(())
}

#[test]
fn a_buffer_that_a_pass_has_just_written_stands_for_a_whole_block() -> Result<()> {
    let mut gpu = TestGpu::new();
    let mut write = kernel(
        "layout(binding = 0) buffer B { float gain; uint cell; } b; void main() { b.gain += 2.0; b.cell++; }",
    )
    .build(&gpu)?;
    let glsl = format!(
        "layout(binding = 1) uniform U {{ float gain; uint cell; }} u; {OUT} void main() {{ seen[u.cell] = u.gain; }}"
    );
    let mut read = kernel(&glsl).build(&gpu)?;
    let (block, seen) = (gpu.buffer("block").zero_init::<u32>(2)?, gpu.buffer("seen").zero_init::<f32>(51)?);
    write.bind("b", &block)?;
    read.bind("u", &block)?.bind("seen", &seen)?;
    let mut frame = gpu.frame()?;
    for _ in 0..50 {
        // SAFETY: `cell` goes up to 50.
        unsafe { frame.dispatch(&mut write, Groups(1)).and_then(|()| frame.dispatch(&mut read, Groups(1))) }?;
    }
    frame.submit()?;
    assert_eq!(seen.read(&mut gpu, ..)?, Vec::from_iter((0..=50).map(|cell| 2.0 * cell as f32)));

    let short = gpu.buffer("short").zero_init::<u32>(1)?;
    assert!(read.bind("u", &short).unwrap_err().to_string().contains("short"));
    Ok(())
}

#[test]
fn loose_uniforms_start_from_their_initialisers() -> Result<()> {
    let mut gpu = TestGpu::new();
    let glsl = "#version 430
        layout(local_size_x = 1) in;
        #define HALF 0.5
        uniform float Gravity = 9.0 + HALF, Unset, Drag = -1.0 / 4.0;
        layout(location = 3) uniform vec3 Hole = vec3(5,
            6, 7);
        uniform int Counts[] = int[](10, 20, 30);
        uniform bool IsOn = true;
        uniform mat2 Turn = mat2(1, 2, 3, 4);
        uniform float NeverRead;
        layout(std430, binding = 0) buffer Out { float seen[]; };
        void main() {
            float all[] = { Gravity, Unset, Drag, Hole.z, Counts[2], float(IsOn), Turn[1][0] };
            for (int i = 0; i < all.length(); i++) seen[i] = all[i];
        }";
    let mut kernel = Kernel::source(Source::text("old.cs", glsl)).build(&gpu)?;
    let refusal = seen_by(&mut gpu, &mut kernel, 7).unwrap_err().to_string();
    assert!(
        refusal.contains("Unset") && !refusal.contains("Gravity") && !refusal.contains("NeverRead"),
        "{refusal}"
    );
    assert_eq!(seen_by(&mut gpu, kernel.bind("Unset", 2_f32)?, 7)?, [9.5, 2.0, -0.25, 7.0, 30.0, 1.0, 3.0]);

    kernel.bind("Gravity", 1.5_f32)?.bind("Counts[2]", 8)?.bind("IsOn", false)?;
    assert_eq!(seen_by(&mut gpu, &mut kernel, 7)?, [1.5, 2.0, -0.25, 7.0, 8.0, 0.0, 3.0]);
    assert!(kernel.bind("Gravity", 1).unwrap_err().to_string().contains("float"));
    assert!(kernel.bind("Gravty", 1_f32).unwrap_err().to_string().contains("`Gravity`"));
    Ok(())
}

#[test]
fn the_stages_of_a_draw_share_loose_uniforms_by_name() -> Result<()> {
    let mut gpu = TestGpu::new();
    let vertex = "#version 430
        uniform float own; uniform float both;
        layout(location = 0) flat out vec2 passed;
        void main() {
            passed = vec2(own, both);
            gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4 - 1, 0, 1);
        }";
    let fragment = "#version 430
        uniform float both; uniform float late = 7.0;
        layout(location = 0) flat in vec2 passed;
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(passed, both + late, 255) / 255.0; }";
    let mut draw = Draw::glsl(Source::text("v", vertex), Source::text("f", fragment)).build(&gpu)?;
    draw.bind("own", 10_f32)?.bind("both", 20_f32)?;
    let mut target = Target::new(&gpu, [1, 1])?;
    let mut frame = gpu.frame()?;
    // SAFETY: the shaders touch no buffer.
    unsafe { frame.draw(&mut draw, &mut target, Vertices(3)) }?;
    frame.submit()?;
    assert_eq!(target.read(&mut gpu)?.pixels(), [[10, 20, 27, 255]]);
    Ok(())
}

#[test]
fn a_name_in_two_blocks_needs_its_block_and_a_block_has_a_limit() -> Result<()> {
    let mut gpu = TestGpu::new();
    let glsl = format!(
        "layout(binding = 1) uniform A {{ float x; }} a; layout(set = 2, binding = 0) uniform B {{ float x; }} b;
        {OUT} void main() {{ seen[0] = a.x - b.x; }}"
    );
    let mut twice = kernel(&glsl).build(&gpu)?;
    let refusal = twice.bind("x", 1_f32).unwrap_err().to_string();
    assert!(refusal.contains("a.x") && refusal.contains("b.x"), "{refusal}");
    assert_eq!(seen_by(&mut gpu, twice.bind("a.x", 5_f32)?.bind("b.x", 3_f32)?, 1)?, [2.0]);

    let of = |vectors: usize| {
        kernel(&format!(
            "layout(binding = 1) uniform Big {{ vec4 v[{vectors}]; }}; {OUT} void main() {{ seen[0] = v[{vectors} - 1].w; }}"
        ))
    };
    let most = gpu.device().properties().limits.max_uniform_buffer_range.min(1 << 16) as usize / 16;
    let mut largest = of(most).build(&gpu)?;
    largest.bind("v", Vec::from_iter((0..most).map(|i| [i as f32; 4])))?;
    assert_eq!(seen_by(&mut gpu, &mut largest, 1)?, [most as f32 - 1.0]);
    assert!(of(most + 1).build(&gpu).unwrap_err().to_string().contains("Big"));
    Ok(())
}

#[test]
fn values_follow_their_names_through_an_edit_and_a_slot_reads_them() -> Result<()> {
    let (mut gpu, folder) = (TestGpu::new(), tempfile::tempdir().unwrap());
    let path = folder.path().join("k.comp");
    let save = |declarations: &str| {
        let main = "void main() { seen[0] = a; seen[1] = b; seen[2] = c; seen[3] = mixed(vec4(0)).x; }";
        fs::write(&path, format!("#version 450\n{OUT}\n{declarations}\n{{{{ stack.auto.mixed }}}}\n{main}"))
            .unwrap();
    };
    save("layout(binding = 1) uniform U { float a; float b; }; uniform float c = 3.0;");
    let mut kernel = Kernel::file(&path).slot("mixed", "?a ?c *").build(&gpu)?;
    assert_eq!(seen_by(&mut gpu, kernel.bind("a", 10_f32)?.bind("b", 20_f32)?, 4)?, [10.0, 20.0, 3.0, 30.0]);

    for (declarations, expected) in [
        (
            "layout(binding = 1) uniform U { float b; float a; }; uniform float c = 4.0;",
            [10.0, 20.0, 4.0, 40.0],
        ),
        (
            "layout(push_constant) uniform P { float a; }; uniform float b = 1.0, c = 5.0;",
            [10.0, 20.0, 5.0, 50.0],
        ),
        // Nothing would give `c` a value, so the last version runs on.
        ("uniform float a, b, c;", [10.0, 20.0, 5.0, 50.0]),
    ] {
        save(declarations);
        kernel.editor().unwrap().reload();
        let _ = kernel.editor().unwrap().wait();
        assert_eq!(seen_by(&mut gpu, &mut kernel, 4)?, expected, "{declarations}");
    }
    Ok(())
}
