//! Slots in vertex and fragment shaders, which here have no push block.

use field_frame::{Blend, Draw, Target, Vertices};

use super::*;

const VERTEX: &str = "#version 450
{{ stack.auto.place }}
{{ stack.auto.shade }}
layout(location = 0) out float blue;
void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 8.0 - vec2(1, 2);
    gl_Position = vec4(corner + place(vec4(0)).xy, 0, 1);
    blue = shade(vec4(0)).z;
}";

const FRAGMENT: &str = "#version 450
layout(location = 0) in float blue;
layout(location = 0) out vec4 colour;
{{ stack.auto.shade }}
{{ stack.auto.green }}
void main() { colour = vec4(shade(gl_FragCoord).x, green(gl_FragCoord).x, blue, 1); }";

#[test]
fn both_stages_take_edits_without_a_step() {
    let mut gpu = TestGpu::new();
    let mut target = Target::new(&gpu, [2, 1]).unwrap();
    let builder = Draw::glsl(Source::text("a.vert", VERTEX), Source::text("a.frag", FRAGMENT));
    let mut draw = builder.blend(Blend::Opaque).slot("shade", "[1,0,0]").build(&gpu).unwrap();
    let editor = draw.editor().unwrap().clone();
    assert_eq!(editor.slots().len(), 3);
    const NONE: [u8; 4] = [0; 4];
    for (slot, text, expected) in [
        ("place", SlotSource::from(""), [[255, 0, 0, 255]; 2]),
        ("shade", "[0,0,1]".into(), [[0, 0, 255, 255]; 2]),
        ("green", "input x 1 >".into(), [[0, 0, 255, 255], [0, 255, 255, 255]]),
        ("place", "[1,0]".into(), [NONE, [0, 255, 255, 255]]),
        ("shade", SlotSource::glsl("return vec4(1, 0, 0, 0);"), [NONE, [255, 255, 0, 255]]),
        ("place", "[0,0]".into(), [[255, 0, 0, 255], [255, 255, 0, 255]]),
    ] {
        draw.slot(slot).unwrap().set(text);
        editor.wait().unwrap();
        let mut frame = gpu.frame().unwrap();
        frame.clear(&mut target, [0.0; 4]).unwrap();
        // SAFETY: the shaders touch no buffer.
        unsafe { frame.draw(&mut draw, &mut target, Vertices(3)) }.unwrap();
        frame.submit().unwrap();
        assert_eq!(target.read(&mut gpu).unwrap().pixels(), expected, "after setting {slot}");
    }
}
