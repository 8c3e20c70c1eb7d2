//! The hidden file that an output is written to before it takes its name.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::fingerprint::fnv1a;

/// How many processes can write one output at a time. Each has its own name, so leftovers are found without a listing.
const NAMES: usize = 16;

/// It is locked while its writer lives, and removed when dropped unless it has been renamed.
pub(crate) struct Partial {
    file: File,
    path: Option<PathBuf>,
}

impl Partial {
    /// Also removes what writers of the same target left when they were killed.
    pub(crate) fn create(target: &Path) -> io::Result<Self> {
        let hash = fnv1a(target.file_name().unwrap_or_default().as_encoded_bytes());
        let paths = (0..NAMES).map(|number| target.with_file_name(format!(".partial-{hash:016x}-{number}")));
        for path in paths.clone().filter(|path| path.is_file()) {
            if File::open(&path).is_ok_and(|left| left.try_lock().is_ok()) {
                let _ = fs::remove_file(path);
            }
        }
        for path in paths {
            match File::options().write(true).create_new(true).open(&path) {
                Ok(file) => {
                    // Where files cannot be locked, nobody takes this one for a leftover either.
                    let _ = file.lock();
                    return Ok(Self { file, path: Some(path) });
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
            }
        }
        Err(io::Error::other(format!(
            "its folder has {NAMES} unfinished copies of it, named .partial-{hash:016x}-…"
        )))
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn rename(&mut self, to: &Path) -> io::Result<()> {
        self.path.iter().try_for_each(|path| fs::rename(path, to))?;
        self.path = None;
        // Makes the rename itself durable. Not every system can open a folder, and the file is whole either way.
        let _ = File::open(to.parent().unwrap_or(to)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        let _ = self.path.as_ref().map(fs::remove_file);
    }
}
