use field_checkpoint::Checkpoint;

use crate::sandbox::{Sandbox, shader};

const SCENE: &str = r#"
buffers.state = { type = "float", count = 200, ping-pong = true }
probes.fieldProbe = {}
stats = { accumulate = true }
knobs.gain = 1.5
[[passes]]
shader = "setup.comp"
threads = 200
once = true
bind.state = "state"
[[passes]]
shader = "sim.comp"
threads = 200
bind = { next = "state", last = "state.previous", time = "time", step = "step", gain = "gain" }
slots.force = "force.stack"
"#;

/// Its steps depend on the clock, a slot, a knob, the older half, and smoothed and accumulated statistics.
fn sandbox() -> Sandbox {
    let declarations = r#"layout(push_constant) uniform P { Floats next; Floats last; float time; uint step; float gain; } pc;
        {% property "fieldStats" %}
        {% property "fieldProbe" %}
        {{ stack.auto.force }}
        #include "rate.glsl""#;
    let body = "if (i >= 200u) return;
        float pull = fieldStatsSmoothedMean(0u, 0u, 20.0) + fieldStatsQuantile(0u, 0.9);
        float x = pc.last.a[i] + RATE * (pc.gain * force(vec4(pc.next.a[i], i, 0, pc.time)).x - pull);
        pc.next.a[i] = x;
        fieldStatsRecord(0u, x);
        fieldProbe(pc.step == 3u && i == 5u ? uintBitsToFloat(0x7f800000u) : x);";
    let sandbox = Sandbox::with(SCENE, &shader(declarations, body));
    sandbox.write(
        "setup.comp",
        shader(
            "layout(binding = 0) buffer S { float a[]; } state;",
            "if (i < 200u) state.a[i] = sin(float(i));",
        ),
    );
    sandbox.write("rate.glsl", "const float RATE = 0.1;");
    sandbox.write("force.stack", "input 3.7 * noise4");
    sandbox
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_bit_for_bit() {
    let first = sandbox();
    let whole = first.run("--steps 100 --knob gain=2 --quantiles 0.5 --save state=whole.npy");
    first.run("--steps 49 --knob gain=2 --checkpoint half.npz");

    // Another folder, other comments, another slot text and another knob value are still the same scene.
    let second = sandbox();
    second.write("run.npz", first.read("half.npz"));
    second.edit("sim.comp", "void main() {", "// größer\r\nvoid main()\n{");
    second.edit("scene.toml", "knobs.gain = 1.5", "# a remark\nknobs.gain = 9");
    second.write("force.stack", "input sin");
    second.run("--resume run.npz --steps 0 --checkpoint run.npz");
    let resumed = second.run("--resume run.npz --steps 51 --quantiles 0.5 --save state=resumed.npy");

    assert!(first.read("whole.npy") == second.read("resumed.npy"));
    assert!(first.array("whole.npy").1.iter().all(|x| x.is_finite()));
    assert_eq!((&resumed["steps"], &resumed["stats"][0]["calls"]), (&100.into(), &20_000.into()));
    assert_eq!(resumed["stats"], whole["stats"]);
    assert_eq!(
        resumed["probes"]["fieldProbe"]["first_non_finite"],
        serde_json::json!({ "step": 3, "invocation": 5 })
    );

    let stored = Checkpoint::load(first.path("half.npz")).unwrap();
    assert_eq!((stored.step(), stored.text("slots/pass2/force.stack").unwrap()), (49, "input 3.7 * noise4"));
}

#[test]
fn a_checkpoint_that_does_not_fit_is_refused_with_the_reason() {
    let first = sandbox();
    first.run("--steps 1 --checkpoint run.npz");
    let whole = first.read("run.npz");
    let resume = "run scene.toml --headless --steps 1 --resume run.npz --checkpoint run.npz";
    let changes = [
        (
            "scene.toml",
            "count = 200",
            "count = 300",
            "buffer `state` was 200 × float, ping-pong and is now 300",
        ),
        ("scene.toml", "time = \"time\"", "time = 0", "the binding of `time` in pass 2"),
        ("rate.glsl", "0.1", "0.2", "the shader of pass 2"),
    ];
    for (file, from, to, reason) in changes {
        let other = sandbox();
        other.write("run.npz", &whole);
        other.edit(file, from, to);
        other.line(resume).failed_with(&["different scene", reason]);
        assert!(other.read("run.npz") == whole);
        let allowed = other.line(&format!("{resume} --allow-changes"));
        assert_eq!(allowed.status, Some(i32::from(reason.starts_with("buffer"))), "{}", allowed.stderr);
    }
    first.write("run.npz", &whole[..whole.len() / 2]);
    first.line(resume).failed_with(&["run.npz", "truncated"]);
}

#[test]
fn allowing_changes_takes_the_scenes_slot_and_starts_other_stats_afresh() {
    let sandbox = sandbox();
    sandbox.run("--steps 2 --checkpoint run.npz");
    sandbox.write("force.stack", "input cos");
    sandbox.edit("scene.toml", "accumulate = true", "accumulate = true, channels = 2");
    let line =
        "run scene.toml --headless --json --steps 1 --resume run.npz --allow-changes --checkpoint run.npz";
    let outcome = sandbox.line(line).succeeded();
    assert!(
        outcome.stderr.contains("input 3.7 * noise4") && outcome.stderr.contains("afresh"),
        "{}",
        outcome.stderr
    );
    assert_eq!((&outcome.json()["steps"], &outcome.json()["stats"][0]["calls"]), (&3.into(), &200.into()));
    let stored = Checkpoint::load(sandbox.path("run.npz")).unwrap();
    assert_eq!(stored.text("slots/pass2/force.stack").unwrap(), "input cos");
}

#[test]
fn what_a_slot_includes_and_a_picture_size_that_a_pass_binds_belong_to_the_scene() {
    let sandbox = sandbox();
    sandbox.edit("scene.toml", "force.stack", "sub/force.glsl");
    sandbox.edit("scene.toml", "time = \"time\"", "time = \"width\"");
    sandbox.write("sub/force.glsl", "#include \"push.glsl\"\nvec4 force(vec4 at) { return vec4(push()); }");
    sandbox.write("sub/push.glsl", "float push() { return 1.0; }");
    sandbox.run("--steps 1 --checkpoint run.npz");
    let resume = "run scene.toml --headless --steps 1 --resume run.npz";
    sandbox.edit("sub/push.glsl", "{ return", "{ // a remark\nreturn");
    sandbox.line(resume).succeeded();
    sandbox.edit("sub/push.glsl", "1.0", "100.0");
    sandbox.line(resume).failed_with(&["different scene", "what the slot `force` of pass2 includes"]);
    sandbox.line(&format!("{resume} --allow-changes")).succeeded();
    sandbox.edit("scene.toml", "knobs.gain", "picture.size = [64, 64]\nknobs.gain");
    sandbox.line(resume).failed_with(&["the picture's size was 1024 × 1024 and is now 64 × 64"]);
}

#[test]
fn only_an_output_of_its_own_kind_may_replace_an_input() {
    let sandbox = sandbox();
    sandbox.write_doubles("start.npy", &[2], &[1.0, 2.0]);
    sandbox.edit("scene.toml", "count = 200,", "count = 200, init = \"start.npy\",");
    sandbox.run("--steps 1 --checkpoint run.npz --save state=start.npy");
    for (options, reason) in [
        ("--resume run.npz --save state=run.npz", "the checkpoint to resume from"),
        ("--report start.npy", "part of the scene"),
        ("--checkpoint rate.glsl", "part of the scene"),
    ] {
        sandbox.line(&format!("run scene.toml --headless --steps 1 {options}")).failed_with(&[reason]);
    }
    let missing = sandbox.line("run scene.toml --headless --resume gone.npz");
    assert_eq!(missing.stderr.matches("os error").count(), 1, "{}", missing.stderr);
}
