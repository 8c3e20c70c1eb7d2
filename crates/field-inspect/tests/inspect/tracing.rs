//! Captures, and following one invocation.

use field_frame::{Living, Threads};
use field_inspect::{CapturePicture, Inspection, Inspector, Selection, Spot};
use field_pool::{Births, Pool};

use crate::rig::{FILE, Rig, kernel};

fn listed(found: &Inspection) -> Vec<String> {
    found
        .trail
        .iter()
        .flat_map(|trail| &trail.values)
        .map(|it| format!("{} {}", it.name, it.value_text()))
        .collect()
}

#[test]
fn a_capture_has_each_invocations_last_value_in_the_shape_of_the_dispatch() {
    let spots = [Spot::new(FILE, 7).named("last"), Spot::new(FILE, 8)];
    let mut rig = Rig::of(spots.into_iter().fold(Selection::nothing(), Selection::capture));
    let found = rig.run(
        "void main() {
            uvec3 at = gl_GlobalInvocationID;
            for (uint k = 0u; k < at.x; k++) { vec2 last = vec2(k, at.y); }
            double wide = at.x == 1u ? packDouble2x32(uvec2(0u, 0x7ff00000u)) : 1e-12lf + at.x;
        }",
        Threads([3, 2]),
    );
    let [last, wide] = &found.captures[..] else { panic!("{found:?}") };
    assert_eq!((last.shape(), wide.shape(), found.files.len()), (vec![2, 3, 2], vec![2, 3], 0));
    let values = Vec::from_iter(last.values().map(|value| value.to_string())).join(" ");
    assert_eq!(values, "NaN NaN 0 0 1 0 NaN NaN 0 1 1 1");
    assert_eq!(
        (wide.value(5), last.value(3), last.invocation(4), last.invocation(6)),
        (Some(vec![2.0 + 1e-12]), None, Some(65), None)
    );

    let (picture, ends) = (wide.picture(None), [0.0, 1.0].map(CapturePicture::colour));
    assert_eq!((picture.size, picture.range), ([3, 2], Some([1e-12, 2.0 + 1e-12])));
    assert_eq!(picture.pixels[..3], [ends[0], CapturePicture::INF, ends[1]]);
    assert_eq!(last.picture(Some(1)).pixels[3..], [[0; 4], ends[1], ends[1]]);
}

#[test]
fn a_trail_goes_through_calls_programs_and_repeats_in_order() {
    let mut rig = Rig::of(Selection::everything().following(true));
    rig.inspector.follow(Some(70));
    let glsl = "float inner(float x) { return x / 2.0; }\nvoid main() { float a = float(I); float b = inner(a); bool c = b > 1.0; }";
    let mut first = rig.build(kernel(glsl));
    let mut second = rig.build(kernel("void main() { dvec3 d = dvec3(I, 1, -0.1lf); }"));
    let mut frame = rig.gpu.frame().unwrap();
    // SAFETY: the shaders touch no buffer.
    frame
        .repeat(2, |frame| unsafe {
            frame.dispatch(&mut first, Threads(128)).and(frame.dispatch(&mut second, Threads(128)))
        })
        .unwrap();
    frame.submit().unwrap();
    assert_eq!(
        listed(&rig.read()),
        ["a 70.0", "return 35.0", "b 35.0", "c true", "d (70.0, 1.0, -0.1)"].repeat(2)
    );

    rig.inspector.follow(Some(128));
    let trail = rig.steps(&mut first, Threads(128), 1).trail.unwrap();
    assert!(trail.values.is_empty() && trail.note().unwrap().contains("no such invocation"));
}

#[test]
fn a_trail_says_when_it_is_cut() {
    let mut rig = Rig::of(Selection::everything().following(true));
    let mut kernel = rig.build(kernel("void main() { for (uint k = 0u; k < I; k++) {} }"));
    let most = Inspector::MAX_FOLLOWED;
    for (invocation, is_cut) in [(most - 1, false), (most, true)] {
        rig.inspector.follow(Some(invocation as u32));
        let trail = rig.steps(&mut kernel, Threads(most + 1), 1).trail.unwrap();
        assert_eq!((trail.values.len(), trail.is_cut), (most, is_cut));
        assert_eq!(trail.values[most - 1].value_text(), (most - 1).to_string());
    }
}

#[test]
fn over_a_pool_invocations_go_by_their_places() {
    let mut rig = Rig::of(Selection::everything().following(true).capture(Spot::new(FILE, 7)));
    rig.inspector.follow(Some(5));
    let pool = Pool::builder(8).name("bodies").build(&rig.gpu).unwrap();
    pool.spawn(Births::new(8)).unwrap();
    let glsl = "{% property \"bodies\" %}\nvoid main() { if (I >= bodiesCount()) return;\nuint place = bodiesPlace(I);\nif (place < 3u) bodiesKill(bodiesId(place)); }";
    let mut kernel = rig.build(kernel(glsl).with(&pool));
    let found = rig.steps(&mut kernel, Living(&pool), 2);
    assert_eq!(listed(&found), ["place 5"]);
    assert_eq!(
        Vec::from_iter(found.captures[0].values().map(|it| it.to_string())).join(" "),
        "NaN NaN NaN 3 4 5 6 7"
    );
}
