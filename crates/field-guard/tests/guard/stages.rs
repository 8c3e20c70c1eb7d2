use field_frame::{Draw, Target, Vertices};
use field_glsl::Source;
use field_guard::FaultKind;

use crate::rig::{Rig, brief, modes};

#[test]
fn both_stages_of_a_draw_are_guarded() {
    let vertex = "#version 450
        #extension GL_EXT_buffer_reference : require
        layout(std430, buffer_reference) buffer Floats { float a[]; };
        layout(push_constant) uniform P { Floats shifts; } pc;
        const vec2 CORNERS[3] = vec2[](vec2(-1, -1), vec2(3, -1), vec2(-1, 3));
        void main() {
            float shift = pc.shifts.a[gl_VertexIndex];
            gl_Position = vec4(CORNERS[gl_VertexIndex] + shift, 0, 1);
        }";
    let fragment = "#version 450
        layout(binding = 0) readonly buffer Reds { float reds[]; };
        layout(location = 0) out vec4 colour;
        void main() {
            ivec2 pixel = ivec2(gl_FragCoord.xy);
            float red = reds[pixel.x + 4 * pixel.y];
            if (pixel == ivec2(2, 1)) discard;
            colour = vec4(red, 1, 0, 1);
        }";
    for mode in modes() {
        let mut rig = Rig::with(mode);
        let (shifts, reds) = (rig.buffer("shifts", &[0.0_f32; 2]), rig.buffer("reds", &[1.0_f32; 6]));
        let builder = Draw::glsl(Source::text("a.vert", vertex), Source::text("a.frag", fragment));
        let mut draw = builder.guard(&rig.guard).build(&rig.gpu).unwrap();
        draw.bind("shifts", &shifts).unwrap().bind("reds", &reds).unwrap();
        let mut target = Target::new(&rig.gpu, [4, 2]).unwrap();
        let mut frame = rig.gpu.frame().unwrap();
        frame.clear(&mut target, [0.0; 4]).unwrap();
        frame.draw_guarded(&mut draw, &mut target, Vertices(3)).unwrap();
        frame.submit().unwrap();

        let faults = rig.faults();
        assert_eq!(
            Vec::from_iter(faults.iter().map(brief)),
            [
                (
                    "float shift = pc.shifts.a[gl_VertexIndex];",
                    FaultKind::Read,
                    2,
                    "shifts",
                    Some(2),
                    Some(2)
                ),
                (
                    "float red = reds[pixel.x + 4 * pixel.y];",
                    FaultKind::Read,
                    65_538,
                    "reds",
                    Some(6),
                    Some(6)
                ),
            ]
        );
        assert!(faults[1].to_string().contains("pixel (2, 1)"), "{}", faults[1]);
        let picture = target.read(&mut rig.gpu).unwrap();
        assert_eq!(
            [1, 2, 3].map(|x| picture.pixels()[4 + x]),
            [[255, 255, 0, 255], [0; 4], [0, 255, 0, 255]]
        );
    }
}
