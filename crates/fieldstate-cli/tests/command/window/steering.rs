//! The mouse, the camera, the kinds of knob, and a scene file that changes under the window.

use field_testkit::{Desktop, wait_until};

use super::{Running, SCREEN, sandbox};
use crate::built_in::pixels;
use crate::camera::squares;
use crate::sandbox::Sandbox;

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const ALARM: [u8; 3] = [0xc4, 0x1e, 0x32];
const SAVE_BUTTON: [u32; 2] = [385, 72];

fn run_to(desktop: &Desktop, window: &str, step: u64) {
    desktop.act("key g");
    desktop.type_text(&step.to_string());
    desktop.act("key Return");
    let title = format!("paused at step {step} ");
    wait_until(&title, || desktop.act(&format!("getwindowname {window}")).contains(&title));
}

#[test]
fn the_picture_alone_keeps_its_shape_and_the_camera_orbits_with_depth() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), squares());
    sandbox.edit("scene.toml", "[80, 40]", "[40, 40]\npicture.background = [0, 1, 0]");
    let running = Running::start(&sandbox, &desktop, "--paused --png last.png");
    desktop.focus_window();
    desktop.act("key f");
    // The window is 1140 by 576, and the squares overlap above its middle.
    let shows = |overlap| {
        let expected = [[0; 3], [0, 255, 0], [0, 255, 0], [0; 3], overlap];
        wait_until("it is seen", || {
            [[280, 1], [284, 1], [856, 574], [860, 574], [570, 230]].map(|at| desktop.pixel(at)) == expected
        })
    };
    shows(RED);
    // A drag as long as the picture is high goes half way round.
    let turn = "mousemove 300 288 mousedown 1 mousemove 876 288 mouseup 1";
    desktop.act(turn);
    shows(BLUE);
    desktop.act("key Home");
    shows(RED);
    desktop.act("mousemove 570 288 click --repeat 30 --delay 20 5");
    shows([0, 255, 0]);
    desktop.act("key Home");
    shows(RED);
    desktop.act(turn);
    shows(BLUE);
    desktop.act("key p ctrl+q");

    running.finish().said_once("Wrote screenshot-000000.png");
    for (name, side) in [("screenshot-000000.png", 576), ("last.png", 40)] {
        let (width, picture) = pixels(sandbox.read(name));
        assert_eq!(
            (width, picture.len(), picture[side * 2 / 5 * side + side / 2]),
            (side, side * side, BLUE),
            "{name}"
        );
    }
}

#[test]
fn the_steps_share_the_whole_of_a_drag() {
    let top = "picture = { size = [2, 1], steps-per-frame = 5 }\ndraws = [{ fragment = 'held.frag', bind.mouse = 'mouse' }]";
    let sandbox = Sandbox::storing("vec4", "'mouse', bind.motion = 'mouse-motion'", top);
    sandbox.edit("scene.toml", "count = 1", "count = 4");
    sandbox.edit("sim.comp", "x; }", "x; vec2 motion; }");
    let store = "for (int k = 0; k < 2; k++) { pc.cells.a[k] = pc.x[k]; pc.cells.a[2 + k] += pc.x.z * pc.motion[k]; }";
    sandbox.edit("sim.comp", "pc.cells.a[0] = float(pc.x);", store);
    let fragment = "#version 450\nuniform vec4 mouse;\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(mouse.zw, 1, 1); }";
    sandbox.write("held.frag", fragment);
    let desktop = Desktop::start(SCREEN);
    let running = Running::start(&sandbox, &desktop, "--save cells=cells.npy");
    desktop.focus_window();
    for (action, colour) in [
        ("key f", BLUE),
        ("mousemove 285 60 mousedown 1", [255, 0, 255]),
        ("mousemove 400 400 mousemove 855 288 mousedown 3 mouseup 1", [0, 255, 255]),
    ] {
        desktop.act(action);
        wait_until(action, || desktop.pixel([5, 10]) == colour);
    }
    desktop.act("key ctrl+q");
    running.finish();
    // The picture is 1140 by 570, and begins 3 pixels down.
    let cells = sandbox.array("cells.npy").1;
    assert!(
        cells.iter().zip([0.75, 0.5, 0.5, 0.4]).all(|(found, wanted)| (found - wanted).abs() < 1e-4),
        "{cells:?}"
    );
}

#[test]
fn each_kind_of_knob_is_set_by_the_mouse_and_saved_into_the_file() {
    let knobs = "[knobs]\nrounds = { value = 1, range = [0, 7] } # a count\non = false\ntint = [1, 0, 0]\n";
    let (desktop, sandbox) = (Desktop::start(SCREEN), Sandbox::counter(""));
    sandbox.edit("scene.toml", " }]", &format!(", repeat = 'rounds' }}]\n{knobs}"));
    let running = Running::start(&sandbox, &desktop, "--paused --save cells=cells.npy");
    let window = desktop.focus_window();
    wait_until("the colour is shown", || desktop.pixel([168, 156]) == RED);
    desktop.act("mousemove 330 104 click 1 mousemove 28 130 click 1");
    run_to(&desktop, &window, 2);
    desktop.act("mousemove 168 156 click 1");
    // A click in the picker's dark corner.
    wait_until("the picker opens", || desktop.pixel([165, 440]) != desktop.pixel([5, 440]));
    desktop.act("mousemove 165 440 click 1");
    wait_until("the colour changes", || desktop.pixel([168, 156])[0] < 200);
    desktop.act("key ctrl+s ctrl+q");

    let outcome = running.finish().said_once("Wrote the knobs");
    assert_eq!(sandbox.array("cells.npy").1, [14.0]);
    let saved = sandbox.text("scene.toml");
    assert!(
        saved.contains("rounds = { value = 7, range = [0, 7] } # a count\non = true\ntint = [0."),
        "{saved}"
    );
    assert_eq!(sandbox.run("--steps 0")["knobs"], outcome.json()["knobs"]);
}

#[test]
fn a_reset_keeps_the_numbered_files_so_far_and_a_button_saves_a_changed_knob() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
    let running = Running::start(&sandbox, &desktop, "--paused --save sum={step}.npy --png {step}.png");
    let window = desktop.focus_window();
    run_to(&desktop, &window, 3);
    let without_button = desktop.pixel(SAVE_BUTTON);
    desktop.act("mousemove 330 104 click 1");
    wait_until("the button is shown", || desktop.pixel(SAVE_BUTTON) != without_button);
    desktop.act(&format!("mousemove {} {} click 1", SAVE_BUTTON[0], SAVE_BUTTON[1]));
    wait_until("the knob is saved", || sandbox.text("scene.toml").contains("value = 4"));
    wait_until("the button is gone", || desktop.pixel(SAVE_BUTTON) == without_button);
    run_to(&desktop, &window, 2);
    desktop.act("key ctrl+q");

    running.finish().said_once("is kept as");
    let sums =
        ["1.old-1", "2.old-1", "3", "1", "2"].map(|name| sandbox.array(&format!("00000{name}.npy")).1[1]);
    assert_eq!(sums, [1.0, 2.0, 3.0, 4.0, 8.0]);
    for name in ["1.old-1", "2.old-1", "3", "1", "2"] {
        assert_eq!(pixels(sandbox.read(&format!("00000{name}.png"))).0, 32);
    }
}

#[test]
fn a_reload_keeps_what_was_typed_and_the_run_writes_as_it_goes() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
    let options = "--paused --save sum=sum.npy --series rows.csv --png {step}.png --every png=50";
    let running = Running::start(&sandbox, &desktop, options);
    let window = desktop.focus_window();
    run_to(&desktop, &window, 120);
    desktop.act("key ctrl+e ctrl+End");
    desktop.type_text(" oops");
    desktop.act("key Escape");
    let has_banner = || desktop.pixel([600, 57]) == ALARM;

    sandbox.edit("scene.toml", "value = 1,", "value = 2,,");
    wait_until("the error is shown", has_banner);
    sandbox.edit("scene.toml", ",,", ",");
    wait_until("the error is gone", || !has_banner());
    run_to(&desktop, &window, 130);
    assert_eq!(desktop.pixel([10, 200]), ALARM, "the editor still has its error");
    run_to(&desktop, &window, 3);
    desktop.act("key ctrl+q");

    running.finish().said_once("input oops");
    assert_eq!(sandbox.array("sum.npy").1[1], 6.0);
    assert_eq!(sandbox.column("fieldProbe.max"), [126.0, 252.0, 378.0].map(Some));
    std::fs::rename(sandbox.path("rows.old-1.csv"), sandbox.path("rows.csv")).unwrap();
    let wanted = (1..=130).map(|steps: i32| Some(f64::from(100.max(63 * (steps + (steps - 120).max(0))))));
    assert_eq!(sandbox.column("fieldProbe.max"), Vec::from_iter(wanted));
    assert!(["000050.png", "000100.png"].iter().all(|name| pixels(sandbox.read(name)).0 == 32));
}
