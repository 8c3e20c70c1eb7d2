//! Time and memory follow the job, and a limit refuses quickly.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Stdio;

use field_checkpoint::{NpyFile, Scalar};

use crate::running::Running;
use crate::sandbox::{Sandbox, shader};

/// The most memory that a run was resident in, in MiB.
#[expect(clippy::zombie_processes, reason = "`wait4` waits for it")]
fn peak(sandbox: &Sandbox, options: &str) -> i64 {
    let line = format!("run scene.toml --headless --steps 1 {options}");
    let mut command = sandbox.command(&line.split_whitespace().collect::<Vec<_>>());
    let child = command.stderr(Stdio::null()).spawn().unwrap();
    let mut status = 0;
    // SAFETY: zeros are a valid `rusage`, and the process is our child.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "{line}");
    usage.ru_maxrss >> 10
}

#[test]
fn a_large_buffer_goes_to_and_from_files_in_pieces() {
    // 160 MiB, and not a whole number of pieces.
    const COUNT: u32 = (40 << 20) + 3;
    let scene = format!(
        "buffers.cells = {{ type = \"uint\", count = {COUNT} }}
        passes = [{{ shader = \"sim.comp\", threads = 65536, bind.cells = \"cells\" }}]"
    );
    let declarations = "layout(buffer_reference) buffer Words { uint a[]; };
        layout(push_constant) uniform P { Words cells; } pc;";
    let body = format!("for (uint at = i; at < {COUNT}u; at += 65536u) pc.cells.a[at] += at;");
    let sandbox = Sandbox::with(&scene, &shader(declarations, &body));
    let own = peak(&sandbox, "");
    let mut peaks = vec![peak(&sandbox, "--save cells=cells.npy")];
    sandbox.edit("scene.toml", "count", "init = \"cells.npy\", count");
    peaks.push(peak(&sandbox, "--checkpoint run.npz"));
    peaks.push(peak(&sandbox, "--resume run.npz --save cells=cells.npy"));
    assert!(peaks.iter().all(|peak| peak - own < 128), "{own} MiB, and then {peaks:?}");

    let mut expected = (0..COUNT).map(|at| 3 * at);
    let read = NpyFile::open(sandbox.path("cells.npy")).unwrap().read_in_pieces(Scalar::U32, |piece| {
        assert!(piece.as_chunks().0.iter().all(|&word| Some(u32::from_le_bytes(word)) == expected.next()));
        Ok::<_, field_checkpoint::Error>(())
    });
    assert_eq!((read.unwrap(), expected.next()), (None, None));
}

#[test]
fn padding_stays_in_step_across_pieces() {
    let sandbox = Sandbox::with("buffers.cells = { type = \"vec3\", init = \"start.npy\" }", "");
    let count = (1 << 19) + 1;
    let numbers: Vec<_> = (0..3 * count).map(f64::from).collect();
    sandbox.write_doubles("start.npy", &[count as u64, 3], &numbers);
    sandbox.run("--steps 0 --checkpoint run.npz");
    assert!(sandbox.cells("--steps 0 --resume run.npz") == numbers);
}

#[test]
fn passes_share_their_background_threads() {
    let sandbox = Sandbox::counter("");
    let pass = r#"{ shader = "sim.comp", threads = 1, bind.cells = "cells" }, "#;
    sandbox.edit("scene.toml", "passes = [", &format!("passes = [{}", pass.repeat(20)));
    let mut running = Running::start(&sandbox, "run . --headless");
    running.wait_for("Running");
    let threads = fs::read_dir(format!("/proc/{}/task", running.id())).unwrap();
    let names = threads.filter_map(|thread| fs::read_to_string(thread.unwrap().path().join("comm")).ok());
    assert_eq!(names.filter(|name| name == "field-slot\n").count(), 4);
    running.interrupt().succeeded();
}

#[test]
fn a_huge_file_is_no_scene_and_no_program() {
    let sandbox = Sandbox::new();
    fs::File::create(sandbox.path("huge")).unwrap().set_len(3 << 30).unwrap();
    for line in ["check huge", "stack check @huge", "check /dev/zero"] {
        sandbox.line(line).failed_with(&["larger than the limit of 16 MiB"]);
    }
}
