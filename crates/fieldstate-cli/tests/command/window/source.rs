//! The source view: edits, the switch for inspection, pins, pictures, following, and the outputs of such a run.

use field_testkit::{Desktop, wait_until};
use serde_json::Value;

use super::{Running, SCREEN};
use crate::sandbox::Sandbox;

const SCENE: &str = "buffers.sum = { type = 'float', count = 64 }\npicture.steps-per-frame = 3\n\
                     [[passes]]\nshader = 'sim.comp'\nthreads = 64\nbind.sum = 'sum'\nslots.force = 'force.stack'\n";
const SHADER: &str = "#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Sum { float sum[]; };
{{ stack.auto.force }}
void main() {
    uint i = gl_GlobalInvocationID.x;
    float root = sqrt(float(i) - 1.0);
    sum[i] += force(vec4(i)).x;
}
";

const ALARM: [u8; 3] = [0xc4, 0x1e, 0x32];
const BOX: [u8; 3] = [0x19, 0x1e, 0x2a];
const GREEN: [u8; 3] = [0x6a, 0xdc, 0x9c];
const MAGENTA: [u8; 3] = [255, 0, 255];
const ORANGE: [u8; 3] = [0xff, 0xb0, 0x5c];
const PINK: [u8; 3] = [0xff, 0x8a, 0x8a];

/// Places in the window. The first two are on the row of `root`, and a row is 17 high.
const NAN_BADGE: [u32; 2] = [667, 233];
const ROOT: &str = "470 240";
const STATUS_DOT: [u32; 2] = [13, 92];
/// Only a pinned card reaches this far down, below the picture and then among the other cards.
const PINNED: [u32; 2] = [723, 450];
const PINNED_AMONG_CARDS: [u32; 2] = [805, 330];
const UNPIN: &str = "884 348";
const PICTURE_BOX: [u32; 2] = [723, 320];
/// The 64 values are 8 by 8 squares, each 22 wide.
const FIRST_VALUE: [u32; 2] = [740, 369];

struct Scene {
    running: Running,
    title: String,
    steps: u64,
    desktop: Desktop,
    sandbox: Sandbox,
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with(SCENE, SHADER);
    sandbox.write("force.stack", "input\n");
    sandbox
}

impl Scene {
    fn start(options: &str) -> Self {
        let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
        let running = Running::start(&sandbox, &desktop, &format!("--paused --save sum=sum.npy{options}"));
        Self {
            title: format!("getwindowname {}", desktop.focus_window()),
            running,
            steps: 0,
            desktop,
            sandbox,
        }
    }

    /// A step also shows that all before it has been taken in.
    fn step(&mut self) {
        self.steps += 1;
        self.desktop.act("key Escape period");
        let paused = format!("paused at step {} ", self.steps);
        wait_until(&paused, || self.desktop.act(&self.title).contains(&paused));
    }

    fn click(&self, place: &str, button: u32) {
        self.desktop.act(&format!("mousemove {place} click {button} mousemove 300 500"));
    }

    #[track_caller]
    fn wait_for(&self, place: [u32; 2], colour: [u8; 3]) {
        wait_until(&format!("{place:?} is {colour:?}"), || self.desktop.pixel(place) == colour);
    }

    /// Returns the JSON, what was said, and what the cell of invocation 1 holds.
    fn close(self) -> (Value, String, f64) {
        self.desktop.act("key ctrl+q");
        let outcome = self.running.finish();
        (outcome.json(), outcome.stderr, self.sandbox.array("sum.npy").1[1])
    }
}

#[test]
fn switching_inspection_keeps_the_state_and_leaves_nothing_in_the_outputs() {
    let mut scene = Scene::start("");
    scene.step();
    scene.desktop.act("key s");
    scene.wait_for(STATUS_DOT, ORANGE);
    scene.step();
    scene.wait_for(NAN_BADGE, ALARM);
    scene.desktop.act("key i");
    scene.step();
    wait_until("the figures go", || scene.desktop.pixel(NAN_BADGE) != ALARM);
    scene.desktop.act("key i");
    scene.step();
    scene.wait_for(NAN_BADGE, ALARM);
    let (json, said, sum) = scene.close();
    assert_eq!(sum, 4.0);
    assert!(json["lines"].as_array().is_none_or(Vec::is_empty) && !said.contains("root"), "{json}\n{said}");
}

#[test]
fn an_edit_runs_and_is_saved_and_no_typed_text_is_lost() {
    let mut scene = Scene::start(" --inspect sim.comp");
    scene.step();
    scene.wait_for(STATUS_DOT, GREEN);
    scene.desktop.act("key ctrl+e ctrl+Home End Return");
    scene.desktop.type_text("oops");
    scene.wait_for(STATUS_DOT, PINK);
    // The figures have moved down by the new line, and by the error below it.
    scene.wait_for([NAN_BADGE[0], NAN_BADGE[1] + 2 * 17], ALARM);
    scene.step();

    scene.desktop.act("key ctrl+e BackSpace BackSpace BackSpace BackSpace ctrl+End Up Up End Left");
    scene.desktop.type_text("*10.");
    scene.step();
    assert_eq!(scene.sandbox.text("sim.comp"), SHADER);
    scene.desktop.act("key ctrl+s");
    let saved = SHADER.replace("450\n", "450\n\n").replace(").x;", ").x*10.;");
    wait_until("it is saved", || scene.sandbox.text("sim.comp") == saved);

    // This outlasts another tab and a reload of the scene file, until a save from outside replaces it.
    scene.desktop.act("key ctrl+e ctrl+End Up Up End Left Left 0 ctrl+Next ctrl+End");
    scene.desktop.type_text("2 *");
    scene.step();
    scene.sandbox.edit("scene.toml", "picture.steps", "picture.background = [1, 0, 1]\npicture.steps");
    scene.wait_for([920, 160], MAGENTA);
    scene.step();
    scene.desktop.act("key ctrl+Prior");
    scene.sandbox.write("sim.comp", format!("{SHADER}oops"));
    scene.wait_for(STATUS_DOT, PINK);

    let (_, said, sum) = scene.close();
    assert_eq!(sum, 1.0 + 1.0 + 10.0 + 200.0 + 200.0);
    let replaced = format!(
        "sim.comp was edited and not saved. Its text, before it was replaced:\n{}",
        saved.replace("10.", "100.")
    );
    assert!(said.contains(&replaced) && said.contains("input\n2 *"), "{said}");
}

#[test]
fn a_value_is_pinned_and_pictured_and_a_click_there_follows_an_invocation() {
    let mut scene = Scene::start(" --inspect sim.comp:8");
    scene.step();
    scene.wait_for(NAN_BADGE, ALARM);
    scene.click(ROOT, 1);
    scene.wait_for(PINNED, BOX);
    scene.desktop.act("key s");
    scene.wait_for(PINNED_AMONG_CARDS, BOX);
    scene.desktop.act("key s");
    scene.wait_for(PINNED, BOX);
    scene.click(UNPIN, 1);
    wait_until("the card goes", || scene.desktop.pixel(PINNED) != BOX);

    scene.click(ROOT, 3);
    scene.wait_for(PICTURE_BOX, BOX);
    scene.step();
    scene.wait_for(FIRST_VALUE, MAGENTA);
    // The tick of invocation 21 is a third of the way along the histogram of `i`.
    let has_tick = |scene: &Scene| (520..525).any(|x| scene.desktop.pixel([x, 223]) == ORANGE);
    assert!(!has_tick(&scene));
    scene.click(&format!("{} {}", FIRST_VALUE[0] + 5 * 22, FIRST_VALUE[1] + 2 * 22), 1);
    scene.step();
    wait_until("its value is marked", || has_tick(&scene));

    let (json, ..) = scene.close();
    assert_eq!(Vec::from_iter(json["lines"].as_array().unwrap().iter().map(|it| &it["line"])), [8]);
    assert!(json["followed"].as_array().is_none_or(Vec::is_empty), "{json}");
}

#[test]
fn the_inspected_outputs_are_those_of_a_headless_run() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
    let options = |name| {
        format!(
            "--steps 50 --inspect sim.comp:8 --inspect force.stack --follow 5 --capture sim.comp:8={name}.npy"
        )
    };
    let shown = Running::start(&sandbox, &desktop, &options("shown")).finish().json();
    let [shown, headless] = [shown, sandbox.run(&options("headless"))].map(|mut json| {
        // The order of a sample is not fixed.
        for line in json["lines"].as_array_mut().unwrap() {
            line["values"][0]["samples"].as_array_mut().unwrap().sort_by_key(ToString::to_string);
        }
        (json["lines"].take(), json["followed"].take())
    });
    assert_eq!(shown, headless);
    assert_eq!((sandbox.array("shown.npy").1[1], &shown.1[1]["value"][0]), (50.0, &250.into()));
}
