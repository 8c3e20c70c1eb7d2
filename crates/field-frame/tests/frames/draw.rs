use field_core::Result;
use field_frame::{Blend, Draw, Indirect, Target, Vertices};
use field_glsl::Source;
use field_testkit::TestGpu;

pub(crate) const FULL_SCREEN: &str = "#version 450
    void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1); }";

#[test]
fn each_blend_gives_its_colour_and_the_png_holds_it_opaque() -> Result<()> {
    let mut gpu = TestGpu::new();
    let fragment = "#version 450
        layout(location = 0) out vec4 colour;
        void main() { if (gl_FragCoord.y > 1) discard; colour = vec4(1, 0, 0, 0.2); }";
    let mut target = Target::new(&gpu, [1, 2])?;
    for (blend, top) in
        [(Blend::Alpha, [51, 0, 204, 255]), (Blend::Add, [51, 0, 255, 255]), (Blend::Opaque, [255, 0, 0, 51])]
    {
        let mut draw = Draw::glsl(Source::text("v", FULL_SCREEN), Source::text("f", fragment))
            .blend(blend)
            .build(&gpu)?;
        let mut frame = gpu.frame()?;
        frame.clear(&mut target, [0.0, 0.0, 1.0, 1.0])?;
        // SAFETY: the shaders touch no buffer.
        unsafe { frame.draw(&mut draw, &mut target, Vertices(3)) }?;
        frame.submit()?;
        let picture = target.read(&mut gpu)?;
        assert_eq!(picture.pixels(), [top, [0, 0, 255, 255]], "{blend:?}");

        let mut decoded = [0; 8];
        let mut reader = png::Decoder::new(std::io::Cursor::new(picture.to_png()?)).read_info().unwrap();
        reader.next_frame(&mut decoded).unwrap();
        assert_eq!(decoded, [top[0], top[1], top[2], 255, 0, 0, 255, 255], "{blend:?}");
    }
    assert!(Target::new(&gpu, [0, 8]).is_err());
    Ok(())
}

/// The pixel after one fragment of this shader has been drawn over a half-clear grey.
fn pixel(gpu: &mut TestGpu, fragment: &str, blend: Blend) -> Result<[u8; 4]> {
    let fragment = Source::text("f", format!("#version 450\n{fragment}"));
    let mut draw = Draw::glsl(Source::text("v", FULL_SCREEN), fragment).blend(blend).build(gpu)?;
    let mut target = Target::new(gpu, [1, 1])?;
    let mut frame = gpu.frame()?;
    frame.clear(&mut target, [0.2, 0.2, 0.2, 0.4])?;
    // SAFETY: the shaders touch no buffer.
    unsafe { frame.draw(&mut draw, &mut target, Vertices(3)) }?;
    frame.submit()?;
    Ok(target.read(gpu)?.pixels()[0])
}

#[test]
fn a_colour_without_alpha_is_solid_in_every_blend() -> Result<()> {
    let mut gpu = TestGpu::new();
    let rgb = "layout(location = 0) out vec3 c; void main() { c = vec3(1, 0.4, 0); }";
    for (blend, expected) in [
        (Blend::Alpha, [255, 102, 0, 255]),
        (Blend::Opaque, [255, 102, 0, 255]),
        (Blend::Add, [255, 153, 51, 255]),
        (Blend::Amplify, [102, 71, 51, 255]),
    ] {
        assert_eq!(pixel(&mut gpu, rgb, blend)?, expected, "{blend:?}");
    }
    Ok(())
}

#[test]
fn channels_that_are_not_written_are_zero_and_no_colour_draws_nothing() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (out, untouched) = ("layout(location = 0) out", [51, 51, 51, 102]);
    for (declarations, statements, expected) in [
        (format!("{out} float c;"), "c = 0.4;", [102, 0, 0, 255]),
        (format!("{out} vec2 c;"), "float x = 0.4; c = vec2(1, x);", [255, 102, 0, 255]),
        (format!("{out} vec3 c[1];"), "c[0] = vec3(0, 1, 0.4);", [0, 255, 102, 255]),
        (format!("{out} vec4 c;"), "c.rb = vec2(1, 0.4);", [255, 0, 102, 255]),
        (format!("{out} vec4 c; void f(out vec4 o) {{ o = vec4(0.4); }}"), "f(c);", [102; 4]),
        ("layout(location = 0, component = 1) out float g;".into(), "g = 1;", [0, 255, 0, 255]),
        (
            format!("{out} vec2 c; layout(location = 0, component = 3) out float a;"),
            "c = vec2(1); a = 0.2;",
            [255, 255, 0, 51],
        ),
        (format!("{out} vec4 c;"), "", untouched),
        (String::new(), "", untouched),
    ] {
        let fragment = format!("{declarations} void main() {{ {statements} }}");
        assert_eq!(pixel(&mut gpu, &fragment, Blend::Opaque)?, expected, "{fragment}");
    }
    Ok(())
}

#[test]
fn amplifying_compounds() -> Result<()> {
    let mut gpu = TestGpu::new();
    let fragment =
        "#version 450\nlayout(location = 0) out vec4 colour; void main() { colour = vec4(1, 0, 1, 1); }";
    let mut target = Target::new(&gpu, [1, 1])?;
    let mut draw = Draw::glsl(Source::text("v", FULL_SCREEN), Source::text("f", fragment))
        .blend(Blend::Amplify)
        .build(&gpu)?;
    let mut frame = gpu.frame()?;
    frame.clear(&mut target, [0.2, 0.2, 0.0, 1.0])?;
    // SAFETY: the shaders touch no buffer.
    unsafe { frame.draw(&mut draw, &mut target, Vertices(3).instances(2)) }?;
    frame.submit()?;
    assert_eq!(target.read(&mut gpu)?.pixels(), [[204, 51, 0, 255]]);
    Ok(())
}

#[test]
fn an_indirect_draw_may_hold_the_only_handle_to_its_arguments() -> Result<()> {
    let mut gpu = TestGpu::new();
    let fragment = "#version 450\nlayout(location = 0) out vec4 colour; void main() { colour = vec4(0.2); }";
    let draw = Draw::glsl(Source::text("v", FULL_SCREEN), Source::text("f", fragment));
    let mut draw = draw.blend(Blend::Add).build(&gpu)?;
    let mut target = Target::new(&gpu, [1, 1])?;
    let mut frame = gpu.frame()?;
    frame.clear(&mut target, [0.0; 4])?;
    frame.submit()?;

    let memory = gpu.memory().clone();
    let mut frame = gpu.frame()?;
    let five_instances = Indirect::new(&memory.buffer("arguments").write_once(&[9, 3, 5, 0, 0])?, 1, 15);
    // SAFETY: the shaders touch no buffer.
    unsafe { frame.draw(&mut draw, &mut target, five_instances) }?;
    frame.submit()?;
    assert_eq!(target.read(&mut gpu)?.pixels()[0][0], 50);
    Ok(())
}
