//! The scene file is saved while the command runs.

#![cfg(unix)]

use field_testkit::wait_until;

use crate::running::Running;
use crate::sandbox::{Sandbox, shader};

fn rows(sandbox: &Sandbox) -> usize {
    std::fs::read_to_string(sandbox.path("rows.csv")).map_or(0, |text| text.lines().count())
}

/// Waits until the steps that are under way, and some more, have their rows.
fn let_it_run(sandbox: &Sandbox) {
    let before = rows(sandbox);
    wait_until("it steps on", || rows(sandbox) > before + 2000);
}

#[test]
fn a_knob_a_binding_and_a_probe_are_added_and_no_step_is_lost() {
    let sandbox = Sandbox::counter("knobs.kept = 1\n# more");
    let line = "run . --headless --save cells=cells.npy --series rows.csv --checkpoint run.npz --set kept=5";
    let mut running = Running::start(&sandbox, line);
    running.wait_for("Running");

    // The scene comes first, and does not fit the shader until that is saved too.
    sandbox.edit("scene.toml", "# more", "knobs.pull = 0.5\nprobes.seen = {}");
    sandbox.edit("scene.toml", "bind.cells", "bind.pull = 'pull', bind.kept = 'kept', bind.cells");
    running.wait_for("the last good scene keeps running");
    let declarations =
        "layout(push_constant) uniform P { Floats cells; float pull, kept; } pc;\n{% property \"seen\" %}";
    sandbox.write(
        "sim.comp",
        shader(declarations, "if (i == 0u) { pc.cells.a[0] += 1.0; seen(pc.pull + pc.kept); }"),
    );
    running.wait_for("Reloaded scene.toml");
    let_it_run(&sandbox);

    for (from, to, cause) in [
        ("threads = 1", "threads = = 1", "scene.toml:5"),
        ("threads = 1", "threads = [1, 4294967295]", "cannot dispatch"),
        ("buffers.cells", "buffers.spare = { type = 'vec4', count = 6e10 }\nbuffers.cells", "too large"),
    ] {
        sandbox.edit("scene.toml", from, to);
        running.wait_for(cause);
        sandbox.edit("scene.toml", to, from);
        running.wait_for("Reloaded scene.toml");
    }
    sandbox.edit("scene.toml", "pull = 0.5", "pull = 2");
    running.wait_for("Reloaded scene.toml");
    let_it_run(&sandbox);
    running.interrupt().succeeded();

    let steps = sandbox.array("cells.npy").1[0] as u32;
    assert!(sandbox.column("steps").into_iter().eq((1..=steps).map(|steps| Some(steps.into()))));
    let mut seen = sandbox.column("seen.max");
    seen.dedup();
    assert_eq!(seen, [None, Some(5.5), Some(7.0)]);
    assert_eq!(sandbox.cells("--steps 1 --resume run.npz"), [f64::from(steps + 1)]);
}

#[test]
fn a_scene_that_lacks_what_the_run_is_to_write_is_turned_down() {
    let sandbox = Sandbox::counter("buffers.spare = { type = 'float', init = [4] }");
    let mut running = Running::start(&sandbox, "run . --headless --save spare=spare.npy");
    running.wait_for("Running");
    sandbox.edit("scene.toml", "spare", "other");
    running.wait_for("--save: there is no buffer `spare`");
    running.interrupt().succeeded();
    assert_eq!(sandbox.array("spare.npy").1, [4.0]);
}

#[test]
fn a_checkpoint_whose_buffer_a_reload_has_dropped_is_not_replaced() {
    let sandbox = Sandbox::counter("");
    sandbox.run("--steps 3 --checkpoint run.npz");
    let mut running = Running::start(&sandbox, "run . --headless --resume run.npz --checkpoint run.npz");
    running.wait_for("Running");
    sandbox.edit("scene.toml", "count = 1", "count = 2");
    running.wait_for("without the old state of `cells`");
    running.interrupt().said_once("run.old-1.npz");
}

#[test]
fn a_scene_from_a_pipe_is_read_once() {
    let script = "\"$0\" run <(echo 'buffers.x = { type = \"int\", count = 1 }') --headless & sleep 2; kill $!; wait $!";
    assert!(!Sandbox::new().script(script).succeeded().stderr.contains("reload"));
}
