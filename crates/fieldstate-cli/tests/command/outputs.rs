//! Once a run has begun, its state is not lost.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use field_checkpoint::Checkpoint;

use crate::running::Running;
use crate::sandbox::Sandbox;

fn step_of(sandbox: &Sandbox, name: &str) -> u64 {
    Checkpoint::load(sandbox.path(name)).unwrap().step()
}

#[test]
fn what_cannot_be_written_is_found_before_the_first_step() {
    let sandbox = Sandbox::counter("buffers.large = { type = \"float\", count = 100000 }");
    sandbox.write("kept.npz", "precious");
    fs::set_permissions(sandbox.path("kept.npz"), fs::Permissions::from_mode(0o444)).unwrap();
    symlink("absent/run.npz", sandbox.path("link")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(sandbox.path("socket")).unwrap();
    for (script, phrase) in [
        ("run --checkpoint kept.npz", "read-only"),
        ("run --checkpoint link", "no folder"),
        ("run --checkpoint socket", "socket"),
        (&format!("run --checkpoint {}", "x".repeat(300)), "too long"),
        ("ulimit -f 100; run --checkpoint run.npz", "too large"),
        ("ulimit -f 100; run --save large=out.npy", "too large"),
        ("run --json --checkpoint /dev/stdout > run.npz", "would be mixed"),
        ("run --save cells=/dev/stderr", "would be mixed"),
        ("run --save cells=out.csv", "cannot write a .csv"),
        ("run --report out.PDF", "cannot write a .pdf"),
    ] {
        let outcome = sandbox.script(&format!("{script} --steps 1"));
        outcome.failed_with(&[phrase]);
        assert!(!outcome.stderr.contains("Running"), "{}", outcome.stderr);
    }
    assert_eq!(sandbox.text("kept.npz"), "precious");
    sandbox.line("run --headless --steps 1 --png film.mp4").failed_with(&["cannot write a .mp4"]);

    // Together they are more than the disk has free.
    sandbox.write("scene.toml", format!("buffers.large = {{ type = \"float\", count = {} }}", 1 << 28));
    let disk = rustix::fs::statvfs(sandbox.path(".")).unwrap();
    let saves = (0..((disk.f_blocks * disk.f_frsize) >> 30) + 1).map(|n| format!(" --save large={n}"));
    sandbox
        .line(&format!("run . --headless{}", saves.collect::<String>()))
        .failed_with(&["its disk has space for"]);
}

#[test]
fn what_fails_at_the_end_is_kept_elsewhere() {
    let sandbox = Sandbox::counter("");
    fs::create_dir(sandbox.path("out")).unwrap();
    let mut running =
        Running::start(&sandbox, "run . --headless --checkpoint out/run.npz --save cells=/dev/full");
    running.wait_for("Running");
    fs::rename(sandbox.path("out"), sandbox.path("moved")).unwrap();
    running.interrupt().failed_with(&[
        "out/run.npz",
        "run.rescued-1.npz",
        "/dev/full",
        "buffer.rescued-1.npy",
    ]);
    assert_eq!(sandbox.array("buffer.rescued-1.npy").1, [step_of(&sandbox, "run.rescued-1.npz") as f64]);

    sandbox.script("run --steps 2 --json > /dev/full").failed_with(&["figures.rescued-1.json"]);
    assert!(sandbox.text("figures.rescued-1.json").contains("\"steps\":2"));
}

#[test]
fn a_pipe_that_nobody_reads_holds_the_outputs_up_only_until_a_signal() {
    let sandbox = Sandbox::counter("");
    sandbox.script("mkfifo pipe; run --steps 3 --save cells=pipe & cat pipe > out.npy; wait $!").succeeded();
    assert_eq!(sandbox.array("out.npy").1, [3.0]);
    let mut running =
        Running::start(&sandbox, "run . --headless --steps 2 --save cells=pipe --report out.html");
    running.wait_for("Waiting for a program to read pipe");
    running.interrupt().failed_with(&["no program reads the pipe", "buffer.rescued-1.npy", "Wrote out.html"]);
    assert_eq!(sandbox.array("buffer.rescued-1.npy").1, [2.0]);
}

#[test]
fn a_checkpoint_that_the_run_does_not_continue_gets_another_name() {
    let sandbox = Sandbox::counter("");
    sandbox.run("--steps 20 --checkpoint run.npz");
    sandbox.run("--steps 5 --checkpoint run.npz --resume run.npz");
    assert!(!sandbox.path("run.old-1.npz").exists());
    sandbox.line("run . --headless --steps 3 --checkpoint run.npz").said_once("run.old-1.npz");
    sandbox
        .line("run . --headless --steps 1 --checkpoint run.npz --resume run.old-1.npz")
        .said_once("run.old-2.npz");
    assert_eq!(
        ["run.old-1.npz", "run.old-2.npz", "run.npz"].map(|name| step_of(&sandbox, name)),
        [25, 3, 26]
    );
}

#[test]
fn an_error_in_a_step_still_writes_the_outputs() {
    // The time outgrows a float at step 4.
    let sandbox = Sandbox::storing("float", "\"time\"", "dt = 1e38");
    let outcome = sandbox.line("run . --headless --json --checkpoint run.npz --save cells=out.npy");
    outcome.failed_with(&["at step 4, \"time\"", "Wrote run.npz"]);
    assert_eq!((step_of(&sandbox, "run.npz"), &outcome.json()["steps"]), (4, &4.into()));
    assert_eq!(sandbox.array("out.npy").1, [f64::from(3e38_f32)]);
}

#[test]
fn half_a_step_is_written_and_named_and_replaces_nothing() {
    let sandbox = Sandbox::counter("");
    sandbox.run("--steps 2 --checkpoint run.npz");
    // The counter outgrows its member within the step.
    sandbox.edit("scene.toml", "bind.cells", "repeat = 300, bind.round = 'iteration', bind.cells");
    sandbox.edit("sim.comp", "cells; }", "cells; uint8_t round; }");
    sandbox.edit("sim.comp", "450\n", "450\n#extension GL_EXT_shader_8bit_storage : require\n");
    let resume = "run . --headless --steps 1 --resume run.npz";
    sandbox.line(&format!("{resume} --allow-changes --checkpoint run.npz")).failed_with(&["did not finish"]);
    assert_eq!(step_of(&sandbox, "run.old-1.npz"), 2);
    sandbox.line(resume).failed_with(&["part-way"]);
}
