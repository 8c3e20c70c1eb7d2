//! The tutorials' files, edits and commands, taken from their pages.

use std::process::Command;

use field_testkit::follow_tutorial;

use crate::built_in::pixels;
use crate::sandbox::Sandbox;

/// The brightest channel of a pixel that a trail has touched is at least this.
const LIT: u8 = 16;

fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Returns the messages. With no display, a run that would open a window is headless, and needs an end.
fn call(sandbox: &Sandbox, command: &str) -> String {
    let line = command.strip_prefix("fieldstate ").unwrap();
    let end = if line.starts_with("run") && !line.contains("--steps") { " --steps 1" } else { "" };
    sandbox.line(&format!("{line}{end}")).succeeded().stderr
}

/// The kind and the line of each fault that any check finds, in the order of the kinds' names.
fn faults(sandbox: &Sandbox) -> String {
    let json = sandbox.run("--steps 3 --origins --races");
    let brief = |fault: &serde_json::Value| format!("{} {}", fault["kind"].as_str().unwrap(), fault["line"]);
    let mut faults: Vec<_> = json["faults"].as_array().unwrap().iter().map(brief).collect();
    faults.sort();
    faults.join(", ")
}

#[test]
fn the_rope_loses_one_fault_with_each_fix() {
    let (sandbox, mut stages) = (Sandbox::new(), Vec::new());
    follow_tutorial(&page("tutorial-debugging.md"), &sandbox.path(""), |command| {
        let messages = call(&sandbox, command);
        if command.contains("--headless") {
            stages.push(faults(&sandbox));
        } else if command.contains("--inspect") {
            let returned = messages.lines().find(|line| line.contains("│") && line.contains("return x"));
            assert!(returned.is_some_and(|line| line.ends_with("2,048×  !! 2 NaN")), "{messages}");
        }
        messages
    });
    assert_eq!(stages, ["non-finite 24, race 24, read 21", "non-finite 24, race 24", "race 25", ""]);

    let (before, after) = (sandbox.record_floats("Rope.npy"), sandbox.record_floats("after.npy"));
    assert!(after.len() == 4 * 1024 && after.iter().all(|number| number.is_finite()) && after != before);
}

fn frames(sandbox: &Sandbox, name: &str, [width, height]: [usize; 2]) -> Vec<Vec<[u8; 3]>> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-loglevel", "error", "-i"]).arg(sandbox.path(name));
    let output = ffmpeg.args("-pix_fmt rgb24 -fps_mode passthrough -f rawvideo -".split(' ')).output();
    let bytes = output.expect("this test needs ffmpeg").stdout;
    bytes.as_chunks().0.chunks(width * height).map(<[_]>::to_vec).collect()
}

fn lit(picture: &[[u8; 3]]) -> usize {
    picture.iter().filter(|pixel| pixel.iter().any(|&level| level >= LIT)).count()
}

#[test]
fn the_sparks_are_filmed_with_their_trails() {
    let sandbox = Sandbox::new();
    follow_tutorial(&page("tutorial-particles.md"), &sandbox.path(""), |command| {
        // The film at full size would take minutes on a CPU.
        let messages = call(&sandbox, &command.replace("--steps 600", "--steps 2"));
        assert!(!messages.contains("warning"), "{messages}");
        messages
    });
    assert_eq!(frames(&sandbox, "sparks.mp4", [1920, 1080]).len(), 2);
    let preview = frames(&sandbox, "preview.mp4", [320, 180]);
    assert_eq!(preview.len(), 60);

    // If nothing outlasts the fade, the picture has only the last step's lines.
    sandbox.run("--steps 60 --set WIDTH=320 --set HEIGHT=180 --set fade=0 --png bare.png");
    let (with_trails, without) = (lit(&preview[59]), lit(&pixels(sandbox.read("bare.png")).1));
    assert!(without > 500 && with_trails > 3 * without, "{with_trails} lit pixels against {without}");
}
