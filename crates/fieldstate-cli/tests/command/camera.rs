//! `[camera]`, depth, and the mouse of a run that has none.

use crate::built_in::pixels;
use crate::sandbox::Sandbox;

/// Two squares that face the eye: a red one around (0, 1, 1) and, drawn later, a larger blue one around the origin.
pub(crate) fn squares() -> Sandbox {
    let draw = |centre: &str, half: f32, colour: &str| {
        format!(
            "[[draws]]\nvertex = 'square.vert'\nfragment = 'paint.frag'\nvertices = 4\ntopology = 'triangle-strip'\ndepth = true
            bind = {{ whole = 'view-projection', centre = [{centre}], halfSide = {half}, colour = [{colour}] }}\n"
        )
    };
    let camera = "picture.size = [80, 40]\ncamera = { eye = [0, 0, 5], target = [0, 0, 0], fov = 90 }\n";
    let sandbox = Sandbox::with(
        &[camera, &draw("0, 1, 1", 1.0, "1, 0, 0"), &draw("0, 0, 0", 2.0, "0, 0, 1")].concat(),
        "",
    );
    let push = "#version 450\nlayout(push_constant) uniform P { mat4 whole; vec3 centre; float halfSide; vec3 colour; } pc;\n";
    let corner =
        "pc.centre + pc.halfSide * vec3(2 * (gl_VertexIndex % 2) - 1, 2 * (gl_VertexIndex / 2) - 1, 0)";
    sandbox
        .write("square.vert", format!("{push}void main() {{ gl_Position = pc.whole * vec4({corner}, 1); }}"));
    sandbox.write(
        "paint.frag",
        format!("{push}layout(location = 0) out vec4 pixel; void main() {{ pixel = vec4(pc.colour, 1); }}"),
    );
    sandbox
}

/// At 90 degrees, the 20 pixels from the middle to the top span as much as the distance.
fn assert_squares(png: Vec<u8>, has_depth: bool) {
    for (index, pixel) in pixels(png).1.into_iter().enumerate() {
        let (x, y) = ((index % 80) as f32 - 39.5, 19.5 - (index / 80) as f32);
        let (is_red, is_blue) = (x.abs() < 5.0 && (0.0..10.0).contains(&y), x.abs().max(y.abs()) < 8.0);
        let red_shows = is_red && (has_depth || !is_blue);
        assert_eq!(
            pixel,
            [red_shows, false, is_blue && !red_shows].map(|on| 255 * u8::from(on)),
            "at {x}, {y}"
        );
    }
}

#[test]
fn the_nearer_square_hides_the_farther_in_perspective_with_y_up() {
    let sandbox = squares();
    sandbox.run("--steps 2 --png {step}.png");
    assert_squares(sandbox.read("000002.png"), true);
    sandbox.edit("scene.toml", "depth = true", "depth = false");
    sandbox.run("--steps 0 --png flat.png");
    assert_squares(sandbox.read("flat.png"), false);
}

#[test]
fn draws_into_an_image_share_a_depth_that_lasts_for_one_step() {
    let sandbox = squares();
    sandbox.edit("scene.toml", "depth = true", "depth = true\ninto = 'shot'");
    sandbox.edit(
        "scene.toml",
        "picture.size",
        "images.shot = { size = [80, 40], format = 'rgba8' }\npasses = []\npicture.size",
    );
    // At step 0 the blue square is the nearer one, and must leave no depth behind.
    sandbox.edit("square.vert", "vec3 colour; }", "vec3 colour; uint step; }");
    sandbox.edit("paint.frag", "vec3 colour; }", "vec3 colour; uint step; }");
    sandbox.edit("square.vert", "1); }", "1); if (pc.step == 0u && pc.colour.b > 0) gl_Position.z = 0; }");
    sandbox.edit("scene.toml", "bind = {", "bind = { step = 'step',");
    sandbox.run("--steps 2 --save shot={step}.png");
    assert_squares(sandbox.read("000001.png"), false);
    assert_squares(sandbox.read("000002.png"), true);
}

#[test]
fn a_pass_sees_the_scenes_camera_and_a_mouse_at_rest() {
    let camera = "camera = { eye = [3, 4, 12], target = [3, 4, 0], fov = 90 }\npicture.size = [20, 10]";
    for (ty, name, value, expected) in [
        ("vec3", "eye", "length(pc.x)", 13.0),
        ("mat4", "view", "(pc.x * vec4(3, 4, 2, 1)).z", -10.0),
        ("mat4", "projection", "pc.x[0].x", 0.5),
        ("vec4", "mouse", "length(pc.x)", 0.0),
        ("vec2", "mouse-motion", "length(pc.x)", 0.0),
    ] {
        let sandbox = Sandbox::storing(ty, &format!("'{name}'"), camera);
        sandbox.edit("sim.comp", "float(pc.x)", value);
        assert!((sandbox.cells("--steps 1")[0] - expected).abs() < 1e-6, "{name}");
    }
    Sandbox::storing("float", "'view'", "").line("check .").failed_with(&["\"view\", a mat4"]);
    Sandbox::counter("camera.eye = [0, 0, 0]").line("check .").failed_with(&["scene.toml:1", "distance"]);
    Sandbox::counter("camera.fov = 180").line("check .").failed_with(&["scene.toml:1", "degrees"]);
}
