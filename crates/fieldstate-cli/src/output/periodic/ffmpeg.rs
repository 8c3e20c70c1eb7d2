//! A video through the `ffmpeg` program.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};

use super::video::Film;

/// Players need even sides.
const EVEN_SIDES: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2";
/// The matrix by which ffmpeg converts the colours. Unless it is named, players guess another for a large picture.
const COLOUR_SPACE: &str = "smpte170m";

/// Encodes two black frames, which a format for stills refuses, to find out now whether ffmpeg is there and can write such a file.
pub(super) fn rehearse(film: &Film) -> Result<()> {
    let (partial, [width, height]) = (film.partial_name(), film.size);
    let tried =
        encode(film, &partial, std::iter::repeat_n(vec![[0; 4]; width as usize * height as usize], 2));
    // It is not there if ffmpeg did not get that far.
    let _ = std::fs::remove_file(partial);
    tried
}

pub(super) fn encode(film: &Film, to: &Path, mut frames: impl Iterator<Item = Vec<[u8; 4]>>) -> Result<()> {
    let ([width, height], mut command) = (film.size, Command::new("ffmpeg"));
    command.args(["-loglevel", "error", "-n", "-f", "rawvideo", "-pixel_format", "rgb0"]);
    command.args([
        "-video_size",
        &format!("{width}x{height}"),
        "-framerate",
        &film.fps.to_string(),
        "-i",
        "-",
    ]);
    if !film.has_ending("gif") {
        command.args(["-vf", EVEN_SIDES, "-pix_fmt", "yuv420p", "-colorspace", COLOUR_SPACE]);
    }
    // With the prefix, no name is taken for an option or an address.
    command.arg(OsString::from_iter(["file:".as_ref(), to.as_os_str()]));
    keep_from_ctrl_c(&mut command);
    let started = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let mut child = started.map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!(
            "it needs the program `ffmpeg`, which is not on the PATH; install it, or end the name in .png for an animated PNG"
        ),
        _ => anyhow!("`ffmpeg` does not start: {error}"),
    })?;
    let mut input = child.stdin.take().context("`ffmpeg` has no input")?;
    let (fed, ended) = std::thread::scope(|scope| {
        let ending = scope.spawn(|| child.wait_with_output());
        let fed = frames.try_for_each(|frame| input.write_all(frame.as_flattened()));
        drop(input);
        (fed, ending.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let ended = ended?;
    if !ended.status.success() {
        bail!("`ffmpeg` failed ({}): {}", ended.status, String::from_utf8_lossy(&ended.stderr).trim());
    }
    fed.context("`ffmpeg` stopped reading")
}

/// The terminal sends Ctrl-C to a whole group of processes, and ffmpeg must outlast it to take the last frames.
fn keep_from_ctrl_c(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
}
