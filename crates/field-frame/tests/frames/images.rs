//! Images in passes and draws.

use field_core::{Encoding, Error, Filter, Format, Result, Sampler, Wrap};
use field_frame::{Blend, Draw, Groups, Kernel, Target, Threads, Vertices};
use field_glsl::Source;
use field_memory::Image;
use field_pingpong::PingPong;
use field_testkit::{TestGpu, kernel};

/// The value of a `vec4` expression for each `i` below `count`.
fn evaluated(
    gpu: &mut TestGpu,
    declarations: &str,
    expression: &str,
    count: u32,
    bind: impl FnOnce(&mut Kernel) -> Result<&mut Kernel>,
) -> Result<Vec<[f32; 4]>> {
    let glsl = format!(
        "{declarations}
        layout(binding = 7) buffer Out {{ vec4 seen[]; }};
        void main() {{ int i = int(gl_GlobalInvocationID.x); seen[i] = vec4({expression}); }}"
    );
    let (mut kernel, seen) = (kernel(&glsl).build(gpu)?, gpu.buffer("seen").zero_init(count as usize)?);
    // SAFETY: each invocation has a cell, and the expressions stay inside their images.
    unsafe { gpu.run(bind(&mut kernel)?.bind("seen", &seen)?, Groups(count), 1) }?;
    seen.read(gpu, ..)
}

fn reds(texels: Vec<[f32; 4]>) -> Vec<f32> {
    texels.into_iter().map(|texel| texel[0]).collect()
}

#[test]
fn what_a_shader_stores_in_each_format_has_the_bits_that_its_name_says() -> Result<()> {
    let mut gpu = TestGpu::new();
    for &format in Format::ALL {
        let bits = 8 * format.lane_bytes();
        let (prefix, texel, stored): (_, _, [i64; 4]) = match format.encoding() {
            Encoding::Float if bits == 16 => ("", "1, -2, 0.5, 0", [0x3c00, 0xc000, 0x3800, 0]),
            Encoding::Float => ("", "1, -2, 0.5, 0", [0x3f80_0000, 0xc000_0000, 0x3f00_0000, 0]),
            Encoding::Unorm => {
                ("", "0.2, 7, 0, 1", [1, 5, 0, 5].map(|fifths| ((1 << bits) - 1) / 5 * fifths))
            }
            Encoding::Snorm => ("", "-1, 1, 0, 7", [-1, 1, 0, 1].map(|sign| sign * ((1 << (bits - 1)) - 1))),
            Encoding::Int => ("i", "-100, 2, 3, 4", [-100, 2, 3, 4]),
            Encoding::Uint => ("u", "200, 2, 3, 4", [200, 2, 3, 4]),
        };
        let glsl = format!(
            "layout({format}) uniform {prefix}image2D image; void main() {{ imageStore(image, ivec2(1, 0), {prefix}vec4({texel})); }}"
        );
        let (mut kernel, image) = (kernel(&glsl).build(&gpu)?, gpu.image("image", [2, 1], format).zeroed()?);
        // SAFETY: the texel is inside the image.
        unsafe { gpu.run(kernel.bind("image", &image)?, Groups(1), 1) }?;

        let mut bytes = vec![1; image.row_bytes()];
        image.read_bytes_into(&mut gpu, 0, &mut bytes)?;
        let lanes = stored[..format.lanes() as usize].iter();
        let second = lanes.flat_map(|lane| lane.to_le_bytes().into_iter().take(format.lane_bytes() as usize));
        assert_eq!(bytes, Vec::from_iter(vec![0; bytes.len() / 2].into_iter().chain(second)), "{format}");
    }
    Ok(())
}

#[test]
fn a_3d_ping_pong_diffuses_as_on_the_cpu() -> Result<()> {
    const SIZE: [usize; 3] = [9, 6, 5];
    let glsl = "layout(local_size_x = 4, local_size_y = 4, local_size_z = 2) in;
        layout(binding = 0) uniform sampler3D last;
        layout(binding = 1) writeonly uniform image3D next;
        void main() {
            ivec3 at = ivec3(gl_GlobalInvocationID), size = imageSize(next);
            if (any(greaterThanEqual(at, size))) return;
            float moved = texelFetch(last, (at + ivec3(1, 2, 3)) % size, 0).r;
            imageStore(next, at, vec4(0.5 * (texelFetch(last, at, 0).r + moved)));
        }";
    let (mut gpu, [width, height, depth]) = (TestGpu::new(), SIZE);
    let mut cells = Vec::from_iter((0..width * height * depth).map(|i| (i * i % 61) as f32));
    let pair = PingPong::try_from_fn(|| {
        gpu.image("heat", SIZE.map(|side| side as u32), Format::R32f).filled(&cells)
    })?;
    let mut kernel = kernel(glsl).build(&gpu)?;
    kernel.bind_with("last", pair.previous())?.bind_with("next", pair.current())?;
    // SAFETY: the shader stays inside the images.
    unsafe { gpu.run(&mut kernel, Threads(SIZE.map(|side| side as u32)), 7) }?;

    for _ in 0..7 {
        let moved = |i: usize| {
            (i + 1) % width
                + (i / width + 2) % height * width
                + (i / width / height + 3) % depth * width * height
        };
        cells = (0..cells.len()).map(|i| 0.5 * (cells[i] + cells[moved(i)])).collect();
    }
    assert_eq!(pair.written_at(6).read::<f32>(&mut gpu, ..)?, cells);
    Ok(())
}

#[test]
fn combined_and_separate_samplers_filter_and_wrap() -> Result<()> {
    let mut gpu = TestGpu::new();
    let image = gpu.image("ramp", [4, 1], Format::R32f).filled(&[0_f32, 8.0, 16.0, 32.0])?;
    // In texels, these are a quarter of the way from one centre to the next.
    let place = "vec2(float[](0.75, 3.75, 5.75)[i] / 4.0, 0.5), 0.0";
    for (filter, wrap, expected) in [
        (Filter::Linear, Wrap::Repeat, [2.0, 24.0, 10.0]),
        (Filter::Linear, Wrap::Clamp, [2.0, 32.0, 32.0]),
        (Filter::Linear, Wrap::Mirror, [2.0, 32.0, 14.0]),
        (Filter::Nearest, Wrap::Repeat, [0.0, 32.0, 8.0]),
    ] {
        let (sampler, call) = (Sampler { filter, wrap }, format!("textureLod(ramp, {place})"));
        let combined = evaluated(&mut gpu, "uniform sampler2D ramp;", &call, 3, |it| {
            it.bind("ramp", image.with_sampler(sampler))
        })?;
        let (declarations, call) =
            ("uniform texture2D ramp; uniform sampler how;", call.replace("ramp", "sampler2D(ramp, how)"));
        let separate =
            evaluated(&mut gpu, declarations, &call, 3, |it| it.bind("ramp", &image)?.bind("how", sampler))?;
        assert_eq!([reds(combined), reds(separate)], [expected; 2], "{sampler:?}");
    }
    Ok(())
}

#[test]
fn passes_of_one_frame_that_differ_in_one_binding_each_get_their_own() -> Result<()> {
    let mut gpu = TestGpu::new();
    let mut kernel = kernel(
        "uniform sampler2D combined; uniform texture2D plain; uniform sampler how; uniform float number;
        buffer Added { float added; };
        buffer Out { uint count; uint seen[]; };
        void main() {
            const vec2 PAST_THE_EDGE = vec2(1.25, 0.5);
            float sampled = texture(combined, PAST_THE_EDGE).r + 4.0 * texture(sampler2D(plain, how), PAST_THE_EDGE).r;
            seen[count++] = uint(sampled + added + number);
        }",
    )
    .build(&gpu)?;
    let samplers = [Wrap::Repeat, Wrap::Clamp].map(|wrap| Sampler { filter: Filter::Nearest, wrap });
    let images =
        [[0_f32, 1.0], [2.0, 3.0]].map(|row| gpu.image("row", [2, 1], Format::R32f).filled(&row).unwrap());
    let added = [0_f32, 16.0].map(|value| gpu.buffer("added").hosted(&[value]).unwrap());

    // Each bit of a choice picks one binding. A frame remembers its last 32 sets.
    for choices in [32, 33, 64] {
        let seen = gpu.buffer("seen").zero_init::<u32>(1 + 2 * choices)?;
        let (twice, mut frame) = ((0..choices).chain(0..choices), gpu.frame()?);
        for choice in twice.clone() {
            let bit = |index: usize| (choice >> index) & 1;
            kernel.bind("combined", images[bit(1)].with_sampler(samplers[bit(0)]))?;
            kernel.bind("how", samplers[bit(2)])?.bind("plain", &images[bit(3)])?;
            kernel.bind("Added", &added[bit(4)])?.bind("number", 32.0 * bit(5) as f32)?;
            // SAFETY: each dispatch has a cell.
            unsafe { frame.dispatch(kernel.bind("Out", &seen)?, Groups(1)) }?;
        }
        frame.submit()?;
        assert_eq!(seen.read(&mut gpu, 1..)?, Vec::from_iter(twice.map(|choice| choice as u32)));
    }
    Ok(())
}

#[test]
fn atomics_count_every_invocation() -> Result<()> {
    let mut gpu = TestGpu::new();
    let glsl = "layout(local_size_x = 64) in;
        layout(r32ui) uniform uimage2D counts; layout(r32i) uniform iimage2D lowest;
        void main() {
            uint i = gl_GlobalInvocationID.x;
            imageAtomicAdd(counts, ivec2(i * i % 5u, i % 2u), 1u);
            imageAtomicMin(lowest, ivec2(0), -int(i));
        }";
    let counts = gpu.image("counts", [5, 2], Format::R32ui).zeroed()?;
    let (lowest, mut kernel) =
        (gpu.image("lowest", [1, 1], Format::R32i).zeroed()?, kernel(glsl).build(&gpu)?);
    // SAFETY: the remainders are inside the image.
    unsafe { gpu.run(kernel.bind("counts", &counts)?.bind("lowest", &lowest)?, Threads(6400), 2) }?;
    let mut expected = [0_u32; 10];
    (0..6400).for_each(|i| expected[i * i % 5 + 5 * (i % 2)] += 2);
    assert_eq!(counts.read::<u32>(&mut gpu, ..)?, expected);
    assert_eq!(lowest.read::<i32>(&mut gpu, ..)?, [-6399]);
    Ok(())
}

fn cover(gpu: &mut TestGpu, image: &Image, colour: &str, blend: Blend, times: u32) -> Result<()> {
    let fragment = format!(
        "#version 450\nlayout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour; void main() {{ colour = vec4({colour}); }}"
    );
    let mut draw =
        Draw::covering(Source::text("f", fragment)).into_images(image.format()).blend(blend).build(gpu)?;
    let (mut frame, mut target) = (gpu.frame()?, Target::of(image)?);
    // SAFETY: the shaders touch no buffer.
    (0..times).try_for_each(|_| unsafe { frame.draw(&mut draw, &mut target, Vertices(3)) })?;
    frame.submit()
}

#[test]
fn mip_levels_follow_uploads_passes_and_draws() -> Result<()> {
    let mut gpu = TestGpu::new();
    let image = gpu
        .image("heat", [4, 2], Format::R32f)
        .mips()
        .filled(&[1_f32, 3.0, 10.0, 30.0, 5.0, 7.0, 50.0, 70.0])?;
    let levels = |gpu: &mut TestGpu| {
        let fetch = "texelFetch(heat, ivec2(i % 2, 0), 1 + i / 2)";
        evaluated(gpu, "uniform sampler2D heat;", fetch, 3, |it| it.bind("heat", &image)).map(reds)
    };
    assert_eq!((image.levels(), levels(&mut gpu)?), (3, vec![4.0, 40.0, 22.0]));

    image.write(1, &[9_f32, 11.0, 50.0, 70.0])?;
    assert_eq!(levels(&mut gpu)?, [6.0, 40.0, 23.0]);
    let glsl = "layout(r32f) uniform image2D heat; void main() { imageStore(heat, ivec2(0), vec4(9)); }";
    let mut store = kernel(glsl).build(&gpu)?;
    // SAFETY: the texel is inside the image.
    unsafe { gpu.run(store.bind("heat", &image)?, Groups(1), 1) }?;
    assert_eq!(levels(&mut gpu)?, [8.0, 40.0, 24.0]);
    cover(&mut gpu, &image, "100, 0, 0, 1", Blend::Add, 1)?;
    assert_eq!(levels(&mut gpu)?, [108.0, 140.0, 124.0]);
    Ok(())
}

#[test]
fn draws_blend_into_a_float_image_past_one() -> Result<()> {
    let mut gpu = TestGpu::new();
    let image = gpu.image("glow", [2, 2], Format::Rgba32f).zeroed()?;
    cover(&mut gpu, &image, "uv, -3, 1", Blend::Add, 8)?;
    cover(&mut gpu, &image, "0, 0, 0, 0.25", Blend::Alpha, 1)?;
    let colours =
        image.read::<[f32; 4]>(&mut gpu, ..)?.into_iter().map(|[red, green, blue, _]| [red, green, blue]);
    assert_eq!(
        Vec::from_iter(colours),
        [[1.5, 1.5, -18.0], [4.5, 1.5, -18.0], [1.5, 4.5, -18.0], [4.5, 4.5, -18.0]]
    );
    Ok(())
}

#[test]
fn a_draw_refuses_a_target_of_another_format_and_one_that_it_samples() -> Result<()> {
    let mut gpu = TestGpu::new();
    let fragment = "#version 450
        uniform sampler2D source; layout(location = 0) out vec4 colour; void main() { colour = texture(source, vec2(0)); }";
    let mut draw = Draw::covering(Source::text("f", fragment)).into_images(Format::Rgba16f).build(&gpu)?;
    let own = gpu.image("own", [2, 2], Format::Rgba16f).zeroed()?;
    let other = gpu.image("other", [2, 2], Format::R32f).zeroed()?;
    draw.bind("source", &own)?;
    for (image, named) in [(&other, "r32f"), (&own, "own")] {
        // SAFETY: the shaders touch no buffer.
        let refusal =
            unsafe { gpu.frame()?.draw(&mut draw, &mut Target::of(image)?, Vertices(3)) }.unwrap_err();
        assert!(refusal.to_string().contains(named), "{refusal}");
    }
    assert!(Target::of(&gpu.image("volume", [2, 2, 2], Format::R32f).zeroed()?).is_err());
    Ok(())
}

#[test]
fn an_image_that_does_not_fit_its_declaration_is_named() -> Result<()> {
    let gpu = TestGpu::new();
    let linear = Sampler { filter: Filter::Linear, wrap: Wrap::Clamp };
    for (declaration, size, format, cause) in [
        ("layout(rgba8) uniform image2D", &[2, 2][..], Format::Rgba32f, "declares the format rgba8"),
        ("layout(r32f) uniform image3D", &[2, 2], Format::R32f, "2 dimensions"),
        ("uniform sampler2D", &[2, 2], Format::R32ui, "need usampler2D"),
        ("uniform usampler3D", &[2, 2, 2], Format::R32ui, "cannot blend integers"),
    ] {
        let mut kernel = kernel(&format!("{declaration} it; void main() {{}}")).build(&gpu)?;
        let image = gpu.image("mine", size, format).sampler(linear).zeroed()?;
        let refusal = kernel.bind("it", &image).unwrap_err();
        assert!(
            matches!(&refusal, Error::Binding(text) if text.contains("`mine`") && text.contains(cause)),
            "{refusal}"
        );
    }
    Ok(())
}

#[test]
fn an_image_outlives_its_handles_while_a_frame_uses_it() -> Result<()> {
    let mut gpu = TestGpu::new();
    let glsl = "uniform sampler2D part; buffer Out { float sum; }; void main() { sum += texelFetch(part, ivec2(0), 0).r; }";
    let (mut kernel, sum) = (kernel(glsl).build(&gpu)?, gpu.buffer("sum").zero_init::<f32>(1)?);
    kernel.bind("sum", &sum)?;
    for value in 1..=20 {
        kernel.bind("part", gpu.image("part", [1, 1], Format::R32f).filled(&[value as f32])?)?;
        // SAFETY: the shader touches one cell and one texel.
        unsafe { gpu.run(&mut kernel, Groups(1), 1) }?;
    }
    assert_eq!(sum.read(&mut gpu, ..)?, [210.0]);
    Ok(())
}
