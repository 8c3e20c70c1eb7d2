//! `fieldstate run` with a window, on an X server or a Wayland compositor of its own.

mod source;
mod steering;

use std::ffi::OsStr;
use std::process::{Child, Command, Stdio};

use field_testkit::{Compositor, Desktop, wait_until};

use crate::sandbox::{Outcome, Sandbox, shader};

const SCREEN: [u32; 2] = [1200, 640];
/// Places in a window on that screen.
const KNOB_NUMBER: &str = "375 104";
const KNOB_DIGITS: [u32; 2] = [375, 98];
const GLSL_TAB: &str = "386 157";
const SELECTION: [u8; 3] = [0x2b, 0x5c, 0xb0];

const SCENE: &str = r#"
    buffers.sum = { type = "float", count = 64, init = [100] }
    probes.fieldProbe = {}
    knobs.gain = { value = 1, range = [0, 4] }
    picture = { size = [32, 16], background = [0.2, 0.4, 0.8], steps-per-frame = 3 }

    [[passes]]
    shader = "sim.comp"
    threads = 64
    bind = { sum = "sum", gain = "gain", height = "height" }
    slots.force = { stack = "input" }

    [[draws]]
    vertex = "dot.vert"
    fragment = "dot.frag"
    vertices = 3
"#;

/// Each step adds `force(i) * gain` to cell `i`, if it sees the scene's own height. The picture is white in its top left
/// corner.
fn sandbox() -> Sandbox {
    let declarations = "layout(push_constant) uniform Step { Floats sum; float gain; uint height; } pc;\n\
                        {% property \"fieldProbe\" %}\n{{ stack.auto.force }}";
    let body = "pc.sum.a[i] += force(vec4(i)).x * pc.gain * pc.height / 16; fieldProbe(pc.sum.a[i]);";
    let sandbox = Sandbox::with(SCENE, &shader(declarations, body));
    let corner = "vec4(gl_VertexIndex % 2 - 1, gl_VertexIndex / 2 - 1, 0, 1)";
    sandbox.write("dot.vert", format!("#version 450\nvoid main() {{ gl_Position = {corner}; }}"));
    sandbox.write("dot.frag", "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(1); }");
    sandbox
}

/// Ends the command if the test fails first.
struct Running(Option<Child>);

impl Running {
    fn start(sandbox: &Sandbox, desktop: &Desktop, options: &str) -> Self {
        Self::start_with(sandbox, desktop.variables(), options)
    }

    fn start_with<const N: usize>(
        sandbox: &Sandbox,
        display: [(&str, impl AsRef<OsStr>); N],
        options: &str,
    ) -> Self {
        let line = format!("run scene.toml --json {options}");
        let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
        Self(Some(command.envs(display).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    fn terminate(&self) {
        let order = format!("kill {}", self.0.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &order]).status().unwrap().success());
    }

    fn end(mut self) -> Outcome {
        Outcome::from(self.0.take().unwrap().wait_with_output().unwrap())
    }

    fn finish(self) -> Outcome {
        let outcome = self.end().succeeded();
        assert!(!outcome.stderr.contains("headless"), "{}", outcome.stderr);
        outcome
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = (child.kill(), child.wait());
        }
    }
}

#[test]
fn a_run_with_a_window_gives_the_files_of_a_headless_one() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
    let files =
        |name| format!("--knob gain=0.5 --save sum={name}.npy --png {name}.png --checkpoint {name}.npz");
    let headless = sandbox.run(&format!("--steps 20 {}", files("headless")));
    let options = format!("--steps 20 --report shown.html {}", files("shown"));
    let shown = Running::start(&sandbox, &desktop, &options).finish().json();

    // The order of a sample is not fixed.
    let [shown, headless] = [shown, headless].map(|mut json| {
        json["probes"]["fieldProbe"]["samples"].as_array_mut().unwrap().sort_by_key(ToString::to_string);
        (json["steps"].take(), json["probes"].take())
    });
    assert_eq!(shown, headless);
    assert_eq!(sandbox.array("shown.npy").1[..3], [100.0, 10.0, 20.0]);
    for kind in ["npy", "png", "npz"] {
        assert!(
            sandbox.read(&format!("shown.{kind}")) == sandbox.read(&format!("headless.{kind}")),
            "{kind}"
        );
    }
    assert!(sandbox.text("shown.html").contains("fieldProbe"));
    let resumed = Running::start(&sandbox, &desktop, "--steps 2 --resume shown.npz").finish().json();
    assert_eq!(
        (&resumed["steps"], &resumed["probes"]["fieldProbe"]["exact_max"][0]),
        (&22.into(), &693.into())
    );
}

#[test]
fn what_is_done_in_the_window_reaches_the_files() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
    let running = Running::start(&sandbox, &desktop, "--paused --save sum=sum.npy");
    let window = desktop.focus_window();
    let press = |keys: &str, step: u64| {
        desktop.act(&format!("key {keys}"));
        let title = format!("paused at step {step} ");
        wait_until(&title, || desktop.act(&format!("getwindowname {window}")).contains(&title));
    };
    wait_until("the picture is the right way up", || {
        [desktop.pixel([450, 230]), desktop.pixel([450, 390])] == [[255; 3], [51, 102, 204]]
    });
    press("period period period", 3);
    press("ctrl+r", 0);

    // A click at the far end of the knob's slider.
    desktop.act("mousemove 330 104 mousedown 1");
    wait_until("the slider fills", || desktop.pixel([300, 104]) == SELECTION);
    desktop.act("mouseup 1");
    press("period period", 2);
    desktop.act("key ctrl+e");
    desktop.type_text(" oops");
    wait_until("the editor's box turns red", || desktop.pixel([10, 200]) == [0xc4, 0x1e, 0x32]);
    desktop.act("key ctrl+q");

    let outcome = running.finish();
    assert_eq!(sandbox.array("sum.npy").1[..3], [100.0, 8.0, 16.0]);
    assert!(
        outcome.stderr.contains("not saved") && outcome.stderr.contains("input oops"),
        "{}",
        outcome.stderr
    );
    assert!(outcome.stderr.contains("--knob gain=4\n"), "{}", outcome.stderr);
}

#[test]
fn the_state_and_all_that_was_typed_outlast_the_x_server() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
    sandbox.edit("scene.toml", "{ stack = \"input\" }", "'force.stack'");
    sandbox.edit("scene.toml", "knobs.gain", "knobs.'my gain'");
    sandbox.edit("scene.toml", "\"gain\"", "'my gain'");
    sandbox.write("force.stack", "input 2 *\r\n");
    let running = Running::start(&sandbox, &desktop, "--paused --save sum=sum.npy");
    let title = format!("getwindowname {}", desktop.focus_window());
    let mut steps = 0;
    // A step also shows that all before it has been taken in.
    let mut step = || {
        steps += 1;
        desktop.act("key Escape period");
        wait_until("it steps", || desktop.act(&title).contains(&format!("paused at step {steps} ")));
    };
    let click = |place: &str| desktop.act(&format!("mousemove {place} click 1"));
    step();

    for value in ["1e39", "inf", "nan", "1.75"] {
        click(KNOB_NUMBER);
        wait_until("the number is selected", || desktop.pixel(KNOB_DIGITS) == SELECTION);
        desktop.type_text(value);
        desktop.act("key Return");
        step();
    }
    // Only a number changes, so the next step has it.
    desktop.act("key ctrl+e ctrl+Home End Left Left 0");
    click(GLSL_TAB);
    step();
    desktop.act("key ctrl+s");
    wait_until("it is saved", || sandbox.text("force.stack") == "input 20 *\r\n");
    desktop.act("key ctrl+e ctrl+a");
    desktop.type_text("oops");
    step();
    drop(desktop);

    let outcome = running.end();
    outcome.failed_with(&["lost its display", "GLSL text:\noops\n", "Wrote the knobs"]);
    assert!(sandbox.text("scene.toml").contains("{ value = 1.75,") && !outcome.stderr.contains("--knob"));
    assert!(!outcome.stderr.contains("Xlib"), "{}", outcome.stderr);
    assert_eq!(outcome.stderr.matches("refused").count(), 1, "{}", outcome.stderr);
    assert_eq!(outcome.stderr.matches("not saved").count(), 1, "{}", outcome.stderr);
    assert_eq!(sandbox.array("sum.npy").1[1], 4.0 * 2.0 + 1.75 * 2.0 + 2.0 * 1.75 * 20.0);
}

#[test]
fn on_wayland_a_hidden_window_runs_on_and_every_ending_writes_the_files() {
    let declarations = "layout(push_constant) uniform Step { Floats sum; } pc;\n\
                        {% property \"fieldProbe\" %}\n{{ stack.auto.force }}";
    let body =
        "pc.sum.a[i] += force(vec4(0)).x; fieldProbe(pc.sum.a[i] < 20 ? 0 : uintBitsToFloat(0x7fc00000u));";
    let scene = "buffers.sum = { type = 'float', count = 64 }\nprobes.fieldProbe = {}\n\
                 [[passes]]\nshader = 'sim.comp'\nthreads = 64\nbind.sum = 'sum'\nslots.force = 'force.stack'";
    let sandbox = Sandbox::with(scene, &shader(declarations, body));
    // The window pauses at the NaN, which comes 20 steps after it was hidden.
    let run_hidden = |compositor: &Compositor, output: &str| {
        sandbox.write("force.stack", "0");
        let running = Running::start_with(&sandbox, compositor.variables(), &format!("--save sum={output}"));
        wait_until("a window opens", || compositor.has_window(" - Fieldstate"));
        compositor.tell_window("move scratchpad");
        sandbox.write("force.stack", "1");
        wait_until("it has run while hidden", || compositor.has_window("paused at step"));
        running
    };
    let compositor = Compositor::start();

    let running = run_hidden(&compositor, "closed.npy");
    compositor.tell_window("kill");
    running.finish();
    wait_until("the window has gone", || !compositor.has_window(" - Fieldstate"));

    let running = run_hidden(&compositor, "terminated.npy");
    running.terminate();
    running.finish();
    wait_until("the window has gone", || !compositor.has_window(" - Fieldstate"));

    let running = run_hidden(&compositor, "lost.npy");
    drop(compositor);
    running.end().failed_with(&["lost its display"]);
    for output in ["closed.npy", "terminated.npy", "lost.npy"] {
        assert!(sandbox.array(output).1[0] >= 20.0, "{output}");
    }
}

#[test]
fn a_window_that_fails_still_writes_the_steps_that_ran() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
    // The scene's picture is narrow enough for this member, and the window's is not.
    let narrow = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n\
                  layout(push_constant) uniform View { uint8_t width; } pc;\n\
                  void main() { gl_Position = vec4(uint(pc.width)); }";
    sandbox.write("dot.vert", narrow);
    sandbox.edit("scene.toml", "vertices = 3", "vertices = 3\nbind.width = 'width'");
    let outcome = Running::start(&sandbox, &desktop, "--save sum=sum.npy --checkpoint run.npz").end();
    outcome.failed_with(&["width", "out of its range"]);

    let steps = outcome.json()["steps"].as_f64().unwrap();
    assert!(steps > 0.0);
    assert_eq!(sandbox.array("sum.npy").1[..3], [100.0, steps, 2.0 * steps]);
    assert_eq!(sandbox.run("--steps 1 --resume run.npz")["steps"].as_f64(), Some(steps + 1.0));
}

#[test]
fn one_invalid_value_in_a_stats_channel_pauses_the_run() {
    let declarations = "layout(push_constant) uniform Step { uint step; } pc;\n{% property \"fieldStats\" %}";
    let body = "fieldStatsRecord(0u, 1.0); fieldStatsRecord(1u, i == 3u && pc.step == 9u ? uintBitsToFloat(0x7f800000u) : 2.0);";
    let scene =
        "stats.channels = ['one', 'two']\n[[passes]]\nshader = 'sim.comp'\nthreads = 64\nbind.step = 'step'";
    let (desktop, sandbox) = (Desktop::start(SCREEN), Sandbox::with(scene, &shader(declarations, body)));
    let running = Running::start(&sandbox, &desktop, "--report shown.html");
    let title = format!("getwindowname {}", desktop.focus_window());
    wait_until("it pauses", || desktop.act(&title).contains("paused"));
    assert!(desktop.act(&title).contains("fieldStats[two]: first NaN or Inf at step 9, invocation 3"));
    desktop.act("key ctrl+q");
    assert_eq!(running.finish().json()["stats"][1]["first_non_finite"]["step"], 9);
}

#[test]
fn a_pause_adds_nothing_to_totals_that_only_draws_feed() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
    sandbox.edit("scene.toml", "probes.fieldProbe", "stats.accumulate = true\nprobes.fieldProbe");
    sandbox.edit(
        "dot.vert",
        "void main() {",
        "{% property \"fieldStats\" %}\nvoid main() { fieldStatsRecord(0, 1.0);",
    );
    let running = Running::start(&sandbox, &desktop, "--paused");
    let title = format!("getwindowname {}", desktop.focus_window());
    for steps in 1..=2 {
        desktop.act("key period");
        wait_until("it steps", || desktop.act(&title).contains(&format!("paused at step {steps} ")));
    }
    desktop.act("key ctrl+q");
    let totals = &running.finish().json()["stats"][0];
    assert_eq!(totals["calls"], 2 * 3);
}

#[test]
fn a_display_that_cannot_be_reached_means_a_headless_run() {
    let sandbox = sandbox();
    let mut command = sandbox.command(&["run", "scene.toml", "--steps", "4", "--json"]);
    let outcome = Outcome::from(command.env("WAYLAND_DISPLAY", sandbox.path("no socket")).output().unwrap())
        .succeeded();
    assert!(outcome.stderr.contains("headless") && outcome.json()["steps"] == 4, "{}", outcome.stderr);
}

#[test]
fn a_fault_pauses_the_window_unless_its_steps_are_limited() {
    let (desktop, sandbox) = (Desktop::start(SCREEN), sandbox());
    sandbox.edit("sim.comp", "fieldProbe(pc.sum.a[i])", "fieldProbe(pc.sum.a[i + uint(pc.sum.a[1] > 4.0)])");
    let limited =
        Running::start(&sandbox, &desktop, "--steps 30").finish().said_once("a read outside `sum`").json();
    assert_eq!((&limited["steps"], &limited["faults"][0]["step"]), (&30.into(), &4.into()));

    let running = Running::start(&sandbox, &desktop, "--png out.png");
    let window = desktop.focus_window();
    wait_until("it pauses at the fault", || {
        let title = desktop.act(&format!("getwindowname {window}"));
        title.contains("paused") && title.contains("read fault at sim.comp:11")
    });
    desktop.act("key ctrl+q");
    assert_eq!(running.finish().json()["faults"], limited["faults"]);
}
