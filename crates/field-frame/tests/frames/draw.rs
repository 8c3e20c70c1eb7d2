use field_core::Result;
use field_frame::{Blend, Draw, Indirect, Target, Vertices};
use field_glsl::Source;
use field_testkit::TestGpu;

pub(crate) const FULL_SCREEN: &str = "#version 450
    void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1); }";

#[test]
fn each_blend_gives_its_colour_and_the_png_holds_it() -> Result<()> {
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
        assert_eq!(decoded, picture.pixels().as_flattened());
    }
    assert!(Target::new(&gpu, [0, 8]).is_err());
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
