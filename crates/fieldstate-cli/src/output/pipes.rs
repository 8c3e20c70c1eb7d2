//! The ways in which an output that is no ordinary file can go wrong.

use std::fs::File;
use std::path::Path;

/// Which of the command's own streams `path` is, of those that would mix their text into it.
#[cfg(unix)]
pub(super) fn shared_stream(path: &Path, prints_results: bool) -> Option<&'static str> {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    let output = path.metadata().ok().filter(|output| !output.file_type().is_char_device())?;
    let is_it = |stream: BorrowedFd<'_>| {
        let found = stream.try_clone_to_owned().and_then(|stream| File::from(stream).metadata());
        found.is_ok_and(|found| (found.dev(), found.ino()) == (output.dev(), output.ino()))
    };
    if is_it(std::io::stderr().as_fd()) {
        Some("standard error, where messages go")
    } else {
        (prints_results && is_it(std::io::stdout().as_fd()))
            .then_some("standard output, where the figures go")
    }
}

/// If `path` is a named pipe, waits until it has a reader, or until a signal has long since asked for an end. What it
/// returns must stay open until the pipe has been written.
#[cfg(unix)]
pub(super) fn await_reader(path: &Path) -> anyhow::Result<Option<File>> {
    use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
    use std::time::Duration;

    const LOOK_EVERY: Duration = Duration::from_millis(50);
    const LOOKS_OF_PATIENCE: u32 = 40;

    let mut looks = 0;
    while path.metadata().is_ok_and(|found| found.file_type().is_fifo()) {
        match File::options().write(true).custom_flags(libc::O_NONBLOCK).open(path) {
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) => looks += 1,
            opened => return Ok(opened.ok()),
        }
        if looks == LOOKS_OF_PATIENCE {
            crate::terminal::say(format_args!("Waiting for a program to read {}", path.display()));
        }
        let gives_up = looks >= LOOKS_OF_PATIENCE && crate::interrupt::requested();
        anyhow::ensure!(!gives_up, "cannot write {}: no program reads the pipe", path.display());
        std::thread::sleep(LOOK_EVERY);
    }
    Ok(None)
}

#[cfg(not(unix))]
pub(super) fn shared_stream(_: &Path, _: bool) -> Option<&'static str> {
    None
}

#[cfg(not(unix))]
pub(super) fn await_reader(_: &Path) -> anyhow::Result<Option<File>> {
    Ok(None)
}
