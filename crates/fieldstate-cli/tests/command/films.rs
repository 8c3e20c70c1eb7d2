//! Numbered files and videos.

use std::process::Command;

use crate::built_in::pixels;
use crate::sandbox::Sandbox;

/// A counter whose picture is as red as ten times the steps done.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::counter(
        "picture.size = [33, 17]\ndraws = [{ fragment = 'red.frag', bind.cells = 'cells' }]",
    );
    let fragment = "#version 450
        layout(binding = 0) readonly buffer Cells { float a[]; } cells;
        layout(location = 0) out vec4 pixel;
        void main() { pixel = vec4(10 * cells.a[0], 128, 30, 255) / 255.0; }";
    sandbox.write("red.frag", fragment);
    sandbox
}

fn files(sandbox: &Sandbox, ending: &str) -> Vec<String> {
    let names =
        std::fs::read_dir(sandbox.path("")).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(ending)).collect();
    names.sort();
    names
}

/// The first pixel of each frame, as ffmpeg decodes it.
fn frames(sandbox: &Sandbox, name: &str) -> Vec<[u8; 3]> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-loglevel", "error", "-i"]).arg(sandbox.path(name));
    let output =
        ffmpeg.args("-vf format=rgb24,crop=1:1:0:0 -fps_mode passthrough -f rawvideo -".split(' ')).output();
    let output = output.expect("these tests need ffmpeg");
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout.as_chunks().0.to_vec()
}

#[test]
fn numbered_files_come_after_their_own_multiples_of_the_simulations_steps() {
    let sandbox = sandbox();
    let outputs = "--every 2 --every png=5 --png p{step}.png --save cells=c{step}.npy --save cells=last.npy";
    sandbox.run(&format!("--steps 3 {outputs} --checkpoint run.npz"));
    sandbox.run(&format!(
        "--steps 8 {outputs} --resume run.npz --checkpoint k{{step}}.npz --every checkpoint=4"
    ));
    assert_eq!(files(&sandbox, ".png"), ["p000005.png", "p000010.png"]);
    assert_eq!(files(&sandbox, ".npz"), ["k000004.npz", "k000008.npz", "k000011.npz", "run.npz"]);
    assert_eq!(pixels(sandbox.read("p000010.png")), (33, vec![[100, 128, 30]; 33 * 17]));
    let arrays: Vec<_> = files(&sandbox, ".npy").iter().map(|name| sandbox.array(name).1[0]).collect();
    assert_eq!(arrays, [2.0, 4.0, 6.0, 8.0, 10.0, 11.0]);
    assert_eq!(sandbox.cells("--steps 0 --resume k000008.npz"), [8.0]);
}

#[test]
fn a_resumed_run_keeps_the_numbered_files_that_it_comes_to_again() {
    let sandbox = sandbox();
    sandbox.run("--steps 1 --checkpoint run.npz");
    sandbox.run("--steps 3 --save cells=c{step}.npy");
    sandbox.edit("sim.comp", "+= 1.0", "+= 10.0");
    let again = "run . --headless --steps 3 --resume run.npz --allow-changes --save cells=c{step}.npy";
    sandbox.line(again).succeeded().said_once("old-1.npy");
    let arrays: Vec<_> = files(&sandbox, ".npy").iter().map(|name| sandbox.array(name).1[0]).collect();
    assert_eq!(arrays, [1.0, 11.0, 2.0, 21.0, 3.0, 31.0]);
}

#[test]
fn a_numbered_array_of_many_pieces_is_whole() {
    let sandbox = Sandbox::counter("");
    sandbox.edit("scene.toml", "count = 1", "count = 5_000_000");
    sandbox.run("--steps 3 --save cells=c{step}.npy --save cells=last.npy");
    assert!(
        sandbox.read("c000003.npy") == sandbox.read("last.npy") && sandbox.array("c000002.npy").1[0] == 2.0
    );
}

#[test]
fn an_animated_png_has_every_frame() {
    let sandbox = sandbox();
    sandbox.run("--steps 20 --video film.png");
    let mut reader = png::Decoder::new(std::io::Cursor::new(sandbox.read("film.png"))).read_info().unwrap();
    assert_eq!(reader.info().animation_control.unwrap().num_frames, 20);
    let mut frame = vec![0; reader.output_buffer_size().unwrap()];
    for steps in 1..=20 {
        reader.next_frame(&mut frame).unwrap();
        assert!(frame.chunks(4).all(|pixel| pixel == [10 * steps, 128, 30, 255]), "{steps}");
    }
}

#[test]
#[cfg(unix)]
fn a_killed_run_leaves_an_animated_png_that_plays_and_the_next_run_keeps_it() {
    let sandbox = sandbox();
    let mut running =
        crate::running::Running::start(&sandbox, "run . --headless --video film.png --png {step}.png");
    field_testkit::wait_until("it has some frames", || sandbox.path("000020.png").exists());
    running.signal(libc::SIGKILL);
    running.outcome();
    sandbox.run("--steps 2 --video film.png");
    let left = std::io::Cursor::new(sandbox.read("film.partial-1.png"));
    let mut reader = png::Decoder::new(left).read_info().unwrap();
    let count = reader.info().animation_control.unwrap().num_frames;
    assert!(count >= 10 && frames(&sandbox, "film.png").len() == 2, "{count}");
    let mut frame = vec![0; reader.output_buffer_size().unwrap()];
    for steps in 1..=count {
        reader.next_frame(&mut frame).unwrap();
        assert_eq!(u32::from(frame[0]), 255.min(10 * steps));
    }
}

#[test]
fn ffmpeg_gets_every_frame_and_a_name_stays_a_name() {
    let sandbox = sandbox();
    for name in ["-y %d: film.mp4", "film.gif"] {
        sandbox
            .call(&["run", ".", "--headless", "--steps", "21", "--every", "4", &format!("--video={name}")])
            .succeeded();
        let frames = frames(&sandbox, name);
        // A GIF has few colours.
        let is_near = |(steps, [red, ..]): (u8, &[u8; 3])| {
            red.abs_diff(40 * steps) <= if name.ends_with("gif") { 36 } else { 6 }
        };
        assert!(frames.len() == 5 && (1..).zip(&frames).all(is_near), "{frames:?}");
    }
    assert_eq!(files(&sandbox, ".mp4").len(), 1);
}

#[test]
fn a_resumed_run_keeps_the_video_of_the_first() {
    let sandbox = sandbox();
    sandbox.run("--steps 3 --video film.mkv --checkpoint run.npz");
    sandbox.line("run . --headless --steps 2 --video film.mkv --resume run.npz").said_once("film.old-1.mkv");
    assert_eq!(["film.old-1.mkv", "film.mkv"].map(|name| frames(&sandbox, name).len()), [3, 2]);
}

#[test]
#[cfg(unix)]
fn ctrl_c_to_the_whole_group_leaves_a_whole_video() {
    let sandbox = sandbox();
    let script =
        "set -m; \"$0\" run . --headless --video film.mp4 --save cells=c{step}.npy --save cells=last.npy &
        until [ -e c000005.npy ]; do kill -0 $! || exit 1; sleep 0.05; done; kill -INT -- -$!; wait";
    sandbox.script(script).succeeded();
    assert_eq!(frames(&sandbox, "film.mp4").len() as f64, sandbox.array("last.npy").1[0]);
}

#[test]
fn what_cannot_be_written_is_refused_before_the_first_step() {
    let sandbox = sandbox();
    let mut without_ffmpeg =
        sandbox.command(&["run", ".", "--headless", "--video", "film.mp4", "--checkpoint", "run.npz"]);
    crate::sandbox::Outcome::from(without_ffmpeg.env("PATH", "").output().unwrap())
        .failed_with(&["`ffmpeg`", "animated PNG"]);
    for (options, cause) in [
        ("--video film.nonsense", "`ffmpeg` failed"),
        ("--video film.jpg", "`ffmpeg` failed"),
        ("--video film{step}.mp4", "takes no {step}"),
        ("--png none/{step}.png", "there is no folder"),
        ("--png last.png --every png=2", "with {step}"),
        ("--every checkpoint=2", "needs --checkpoint"),
        ("--series rows.xlsx", "writes a .csv"),
        ("--series scene.toml", "part of the scene"),
    ] {
        sandbox.line(&format!("run . --headless {options}")).failed_with(&[cause]);
    }
    assert_eq!(files(&sandbox, ""), ["red.frag", "scene.toml", "sim.comp"]);
    Sandbox::counter("").line("run . --headless --video film.png").failed_with(&["--video", "no [[draws]]"]);
    for wrong in ["0", "pgn=2", "png=1.5"] {
        assert_eq!(sandbox.line(&format!("run . --headless --every {wrong}")).status, Some(2));
    }
    sandbox
        .line("run . --headless --steps 1 --every 5 --checkpoint run.npz")
        .said_once("--every checkpoint=N");
    sandbox
        .line("run . --headless --steps 1 --every 5 --video film.png")
        .said_once("film.png was not written");
}

#[test]
fn pictures_along_the_way_change_no_result() {
    let sandbox = Sandbox::new();
    sandbox.line("new . --from orbits").succeeded();
    sandbox.edit("scene.toml", "size = [1024, 1024]", "size = [64, 64]");
    sandbox.run("--steps 6 --checkpoint plain.npz --png plain.png");
    sandbox.run("--steps 6 --checkpoint filmed.npz --png {step}.png --series rows.csv");
    assert!(sandbox.read("plain.npz") == sandbox.read("filmed.npz"));
    assert!(pixels(sandbox.read("plain.png")) == pixels(sandbox.read("000006.png")));
}

#[test]
fn a_pool_is_saved_as_the_places_of_its_living() {
    let scene = "pools.bodies = { capacity = 100, alive = 5 }\npasses = [{ shader = 'sim.comp', threads = 1, bind.step = 'step' }]";
    let declarations = "layout(push_constant) uniform P { uint step; } pc;\n{% property \"bodies\" %}";
    let sandbox = Sandbox::with(
        scene,
        &crate::sandbox::shader(declarations, "if (i == 0u) bodiesKill(bodiesId(2u * pc.step + 1u));"),
    );
    sandbox.run("--steps 2 --save bodies=b{step}.npy --save bodies=last.npy");
    assert_eq!(sandbox.array("b000001.npy"), (vec![4], vec![0.0, 2.0, 3.0, 4.0]));
    assert_eq!(sandbox.array("last.npy").1, [0.0, 2.0, 4.0]);
}
