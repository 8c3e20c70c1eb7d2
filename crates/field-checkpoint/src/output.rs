use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::partial::Partial;
use crate::{Error, Result};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;
/// Leaves room for a label within the 255 bytes that file systems allow a name.
const LONGEST_STEM: usize = 200;

/// Writes a file so that `path` holds either all of it or what it held before, even after a crash. See [`Output`].
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    Output::new(path)?.write(write)
}

/// A place that a file can be written to.
///
/// A symbolic link is followed, even to a file that is not there yet. A file is replaced atomically and keeps its
/// permissions. A pipe, a device or an open descriptor such as `/dev/stdout` is written through.
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    /// `None` for what is written through.
    file: Option<PathBuf>,
}

impl Output {
    /// Fails for a folder, a read-only file, or a name that cannot exist.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self { path: path.to_owned(), file: resolve(path).map_err(|error| Error::io(path, error))? })
    }

    /// The file that will be replaced or made, without links. There is none if it is written through.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Finds out now, not after long work, whether a file of this size is allowed here. It does not reserve the room.
    pub fn rehearse(&self, bytes: u64) -> Result<()> {
        let tried = match &self.file {
            Some(file) => Partial::create(file).and_then(|partial| {
                let refused = |error: io::Error| {
                    io::Error::new(error.kind(), format!("it needs {bytes} bytes: {error}"))
                };
                partial.file().set_len(bytes).map_err(refused)
            }),
            // Opening a pipe waits for its reader, and closing it tells the reader that all has been sent.
            None if is_pipe(&self.path) => Ok(()),
            None => self.open().map(drop),
        };
        tried.map_err(|error| Error::io(&self.path, error))
    }

    /// Writes the file. A failure leaves the old one as it was.
    pub fn write(&self, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
        self.replace(false, write).map(drop)
    }

    /// As [`write`](Self::write), but a file that is already there gets another name, which is returned.
    #[doc(hidden)]
    pub fn write_keeping_old(
        &self,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<Option<PathBuf>> {
        self.replace(true, write)
    }

    fn replace(
        &self,
        keeps_old: bool,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<Option<PathBuf>> {
        let failed = |error| Error::io(&self.path, error);
        let fill = |file: &File| {
            let mut out = BufWriter::new(file);
            write(&mut out)?;
            out.flush()
        };
        let Some(target) = &self.file else {
            return self.open().and_then(|through| fill(&through)).map(|()| None).map_err(failed);
        };
        let mut partial = Partial::create(target).map_err(failed)?;
        fill(partial.file()).map_err(failed)?;
        let old = fs::metadata(target).ok().filter(fs::Metadata::is_file);
        if let Some(old) = &old {
            // Some file systems have no permissions to set, and the data matters more.
            let _ = partial.file().set_permissions(old.permissions());
        }
        partial.file().sync_all().map_err(failed)?;

        let kept_old = old.filter(|old| keeps_old && old.len() > 0).map(|_| unused_name(target, "old"));
        // With a link, the name is never without a file.
        let set_aside = |kept: &PathBuf| fs::hard_link(target, kept).or_else(|_| fs::rename(target, kept));
        match kept_old.iter().try_for_each(set_aside).and_then(|()| partial.rename(target)) {
            Ok(()) => Ok(kept_old),
            Err(cause) => {
                let kept = unused_name(target, "new");
                Err(match partial.rename(&kept) {
                    Ok(()) => Error::KeptElsewhere { path: self.path.clone(), cause, kept },
                    Err(_) => failed(cause),
                })
            }
        }
    }

    fn open(&self) -> io::Result<File> {
        // A descriptor's file may already hold what came before, as after `>>`.
        File::options().write(true).append(self.path.is_file()).open(&self.path)
    }
}

/// A name beside `path` that no file has: for `run.npz` and the label `old`, `run.old-1.npz` or the next that is free.
pub fn unused_name(path: &Path, label: &str) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let stem = &stem[..stem.floor_char_boundary(LONGEST_STEM)];
    let mut number = 0_u64;
    loop {
        number += 1;
        let mut name = OsString::from(format!("{stem}.{label}-{number}"));
        if let Some(extension) = path.extension() {
            name.extend([".".as_ref(), extension]);
        }
        let candidate = path.with_file_name(name);
        if candidate.symlink_metadata().is_err() {
            return candidate;
        }
    }
}

fn resolve(path: &Path) -> io::Result<Option<PathBuf>> {
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let names_a_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
    if names_a_folder || old.as_ref().is_some_and(fs::Metadata::is_dir) {
        return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"));
    } else if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Ok(None);
    }
    // Renaming over a file needs no right to write to it, so that right is asked for here.
    let is_denied =
        || File::options().write(true).open(path).is_err_and(|it| it.kind() == ErrorKind::PermissionDenied);
    if old.is_some_and(|old| old.permissions().readonly() || is_denied()) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let mut whole = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let (folder, name) =
            whole.parent().zip(whole.file_name()).ok_or_else(|| io::Error::other("it has no file name"))?;
        let folder = folder.canonicalize().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                io::Error::new(error.kind(), format!("there is no folder {}", folder.display()))
            }
            _ => error,
        })?;
        if folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd")) {
            return Ok(None);
        }
        match fs::read_link(folder.join(name)) {
            Ok(next) => whole = folder.join(next),
            Err(_) => return Ok(Some(folder.join(name))),
        }
    }
    Err(io::Error::other("it leads through too many links"))
}

#[cfg(unix)]
fn is_pipe(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    fs::metadata(path).is_ok_and(|found| found.file_type().is_fifo())
}

#[cfg(not(unix))]
fn is_pipe(path: &Path) -> bool {
    !path.is_file()
}
