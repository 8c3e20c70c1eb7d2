//! Vertex and fragment shaders, and a guard beside the inspector.

use field_frame::{Draw, Target, Threads, Vertices};
use field_glsl::Source;
use field_guard::{FaultKind, Guard};
use field_inspect::{Method, Selection, Spot};

use crate::rig::{METHODS, Rig, brief, kernel, line, value};

const VERTEX: &str = "#version 450
    void main() {
        vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0;
        gl_Position = vec4(corner, 0.0, 1.0);
    }";

#[test]
fn a_draw_counts_its_fragments_without_helpers_and_up_to_a_discard() {
    let fragment = "#version 450
        layout(location = 0) out vec3 colour;
        void drop(float x) { if (x < 1.0) discard; }
        void main() {
            ivec2 pixel = ivec2(gl_FragCoord.xy);
            float slope = dFdx(gl_FragCoord.x);
            drop(float(pixel.x));
            colour = vec3(pixel, slope) / 8.0;
        }";
    for method in METHODS {
        let mut rig = Rig::of(Selection::everything().following(true).capture(Spot::new("a.frag", 8)));
        rig.inspector.force_method(method);
        rig.inspector.follow(Some((2 << 16) + 4));
        let builder = || Draw::glsl(Source::text("a.vert", VERTEX), Source::text("a.frag", fragment));
        let mut draws = [builder(), builder().inspect(&rig.inspector)].map(|it| it.build(&rig.gpu).unwrap());
        let mut target = Target::new(&rig.gpu, [5, 3]).unwrap();
        let mut picture_of = |draw: &mut Draw| {
            let mut frame = rig.gpu.frame().unwrap();
            frame.clear(&mut target, [0.0; 4]).unwrap();
            // SAFETY: the shaders touch no buffer.
            unsafe { frame.draw(draw, &mut target, Vertices(3)) }.unwrap();
            frame.submit().unwrap();
            target.read(&mut rig.gpu).unwrap()
        };
        // Drawing the same step again must not count twice.
        let pictures = [0, 1, 1].map(|index| picture_of(&mut draws[index]));
        assert_eq!(pictures[0], pictures[2]);

        let found = rig.read();
        assert_eq!(
            brief(value(&found, "gl_Position")),
            (3, vec![-1.0, -1.0, 0.0, 1.0], vec![3.0, 3.0, 0.0, 1.0])
        );
        assert_eq!(brief(value(&found, "pixel")), (15, vec![0.0, 0.0], vec![4.0, 2.0]), "{method:?}");
        assert_eq!((line(&found, "discard").branches[0].taken, value(&found, "slope").count), (3, 15));
        assert_eq!(brief(value(&found, "colour")), (12, vec![0.125, 0.0, 0.125], vec![0.5, 0.25, 0.125]));
        assert_eq!(found.file("a.frag").unwrap().lines.iter().flat_map(|line| &line.values).count(), 3);
        let (capture, trail) = (&found.captures[0], found.trail.as_ref().unwrap());
        assert_eq!(
            (capture.shape(), capture.value(5), capture.invocation(14)),
            (vec![3, 5, 3], None, Some(trail.invocation))
        );
        assert_eq!(
            Vec::from_iter(trail.values.iter().map(|it| it.value_text())),
            ["(4, 2)", "1.0", "(0.5, 0.25, 0.125)"]
        );
    }
}

#[test]
fn a_guard_finds_the_same_faults_in_an_inspected_shader_and_no_others() {
    let glsl = "struct Cell { float mine; float theirs; };
        layout(binding = 0) buffer Cells { Cell cells[]; };
        void main() {
            Cell next = cells[(I + 1u) % 100u];
            float root = sqrt(next.theirs - float(I == 9u));
            cells[I].mine = root;
        }";
    for method in [Method::Pages, Method::Mixed] {
        let mut rig = Rig::with(method);
        let guard = Guard::builder().origins(true).races(true).quiet().build(&rig.gpu);
        let mut kernel = rig.build(kernel(glsl).guard(&guard));
        kernel.bind("Cells", rig.gpu.buffer("cells").zero_init::<[f32; 2]>(100).unwrap()).unwrap();
        let found = rig.steps(&mut kernel, Threads(128), 1);
        let faults = guard.read(&mut rig.gpu).unwrap();
        let faults = Vec::from_iter(
            faults.iter().map(|it| (it.kind, it.invocation, it.origin.as_ref().and_then(|it| it.at.line))),
        );
        assert_eq!(faults, [(FaultKind::NonFinite, 9, Some(9)), (FaultKind::Write, 100, None)]);
        assert_eq!((value(&found, "root").count, value(&found, "root").nan_count), (128, 1));
    }
}
