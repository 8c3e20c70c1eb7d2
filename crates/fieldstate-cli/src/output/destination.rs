//! The one way in which a run writes a file. What cannot go where it was meant to is kept somewhere else.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use field_checkpoint::{Error, Output, unused_name};

use super::pipes;
use crate::terminal;

/// Makes a file's contents, as often as it is asked to.
pub(super) type Fill<'a> = dyn FnMut(&mut dyn Write) -> field_scene::Result<()> + 'a;

pub(super) struct Destination<'a> {
    pub(super) path: &'a Path,
    /// For a rescued copy, if `path` is a pipe or a device.
    pub(super) usual_name: &'a str,
    /// Whether a file that is there must not be lost.
    pub(super) keeps_old: bool,
}

impl Destination<'_> {
    pub(super) fn write(&self, fill: &mut Fill<'_>) -> Result<()> {
        let _held_open =
            pipes::await_reader(self.path).map_err(|error| rescue(self.usual_name.as_ref(), error, fill))?;
        let output = Output::new(self.path);
        let is_file = output.as_ref().map_or(true, |output| output.file().is_some());
        let written = output.and_then(|output| replace(&output, self.keeps_old, |out| as_io(fill(out))));
        match written {
            Ok(old) => {
                tell_of_old(self.path, old);
                Ok(())
            }
            Err(kept @ Error::KeptElsewhere { .. }) => Err(anyhow!("cannot write {kept}")),
            Err(error) => {
                let name = self.path.file_name().filter(|_| is_file).unwrap_or(self.usual_name.as_ref());
                Err(rescue(name.as_ref(), format_args!("cannot write {error}"), fill))
            }
        }
    }
}

/// For contents that can be made only once, and so cannot be rescued.
pub(super) fn write_once(
    path: &Path,
    keeps_old: bool,
    fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let _held_open = pipes::await_reader(path)?;
    let written = Output::new(path).and_then(|output| replace(&output, keeps_old, fill));
    written.map(|old| tell_of_old(path, old)).map_err(|error| anyhow!("cannot write {error}"))
}

/// Returns the new name of the old file, if one was set aside.
fn replace(
    output: &Output,
    keeps_old: bool,
    fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<Option<PathBuf>, Error> {
    if keeps_old { output.write_keeping_old(fill) } else { output.write(fill).map(|()| None) }
}

pub(super) fn tell_of_old(path: &Path, set_aside: Option<PathBuf>) {
    if let Some(old) = set_aside {
        let (path, old) = (path.display(), old.display());
        terminal::say(format_args!(
            "note: this run would have replaced the old {path}, which is kept as {old}"
        ));
    }
}

/// Writes the contents to the first folder that takes them, and returns `failure` with where that was.
pub(super) fn rescue(name: &Path, failure: impl std::fmt::Display, fill: &mut Fill<'_>) -> anyhow::Error {
    let folders = [std::env::current_dir().ok(), std::env::home_dir(), Some(std::env::temp_dir())];
    let mut paths = folders.into_iter().flatten().map(|folder| unused_name(&folder.join(name), "rescued"));
    let takes_it = |path: &PathBuf| Output::new(path).and_then(|to| to.write(|out| as_io(fill(out)))).is_ok();
    match paths.find(takes_it) {
        Some(path) => anyhow!("{failure:#}; it is kept as {}", path.display()),
        None => {
            anyhow!("{failure:#}; the current, the home and the temporary folder could not take it either")
        }
    }
}

fn as_io(outcome: field_scene::Result<()>) -> io::Result<()> {
    outcome.map_err(
        |error| if let field_scene::Error::Io(error) = error { error } else { io::Error::other(error) },
    )
}
