use field_core::Result;
use field_frame::{Draw, Target, Threads, Vertices};
use field_glsl::Source;
use field_probe::Probe;
use field_testkit::TestGpu;

use crate::{probed, sorted_sample};

/// A triangle with a slanted edge, whose derivatives need helper invocations.
const VERTEX: &str = r#"#version 450
    {% property "fieldProbe" %}
    void main() {
        fieldProbe(gl_VertexIndex);
        gl_Position = vec4(vec2[](vec2(-0.9, -0.8), vec2(0.7, -0.3), vec2(-0.2, 0.9))[gl_VertexIndex], 0, 1);
    }"#;
const FRAGMENT: &str = r#"#version 450
    {% property "pixels" %}
    layout(location = 0) out vec4 colour;
    void main() {
        float x = gl_FragCoord.x;
        pixels(uint(x) + 61 * uint(gl_FragCoord.y));
        colour = vec4(dFdx(x));
    }"#;

fn triangle(gpu: &TestGpu, vertices: &Probe, pixels: &Probe) -> Result<Draw> {
    Draw::glsl(Source::text("v", VERTEX), Source::text("f", FRAGMENT)).with(vertices).with(pixels).build(gpu)
}

#[test]
fn vertices_and_covered_pixels_are_counted_and_helpers_are_not() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (vertices, pixels) =
        (Probe::builder().build(&gpu)?, Probe::builder().name("pixels").samples(4096).build(&gpu)?);
    let (mut draw, mut target) = (triangle(&gpu, &vertices, &pixels)?, Target::new(&gpu, [61, 47])?);
    // SAFETY: the shaders touch only the probes.
    unsafe { gpu.frame()?.draw(&mut draw, &mut target, Vertices(3)) }?;
    let picture = target.read(&mut gpu)?;
    let covered: Vec<u32> =
        (0..).zip(picture.pixels()).filter(|(_, pixel)| pixel[0] == 255).map(|(index, _)| index).collect();
    let seen = pixels.read(&mut gpu)?;
    assert!(covered.len() > 500);
    assert_eq!((seen.invocation_count(), sorted_sample(&seen)), (covered.len() as u64, covered));
    assert_eq!(sorted_sample(&vertices.read(&mut gpu)?), [0, 1, 2]);
    Ok(())
}

#[test]
fn a_draw_joins_its_step_and_a_redraw_joins_none() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (probe, pixels) = (Probe::builder().build(&gpu)?, Probe::builder().name("pixels").build(&gpu)?);
    let (mut draw, mut target) = (triangle(&gpu, &probe, &pixels)?, Target::new(&gpu, [8, 8])?);
    let mut kernel = probed(&gpu, &probe, 10, "fieldProbe(int(i));")?;
    for (steps, last_step) in [(2, 1), (0, 1), (1, 2)] {
        let mut frame = gpu.frame()?;
        // SAFETY: the shaders touch only the probes.
        unsafe {
            for _ in 0..steps {
                frame.dispatch(&mut kernel, Threads(10))?;
                frame.end_step()?;
            }
            frame.draw(&mut draw, &mut target, Vertices(3))?;
        }
        frame.submit()?;
        let seen = probe.read(&mut gpu)?;
        assert_eq!((seen.step(), seen.invocation_count()), (last_step, 13));
    }
    Ok(())
}
