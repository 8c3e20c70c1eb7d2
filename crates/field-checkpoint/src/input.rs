//! Opens a file to be read more than once, and out of order.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

/// What comes through a pipe is first copied to a temporary file, unless it does not even start with `magic`.
pub(crate) fn open(path: &Path, magic: &[u8]) -> io::Result<File> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    let mut start = Vec::new();
    (&mut file).take(magic.len() as u64).read_to_end(&mut start)?;
    let rest = if start == magic { u64::MAX } else { 0 };
    spool(&mut start.chain(file.take(rest)))
}

/// A nameless temporary file with all that `from` gives, ready to be read.
pub(crate) fn spool(from: &mut dyn Read) -> io::Result<File> {
    let copied = tempfile::tempfile().and_then(|mut copy| {
        io::copy(from, &mut copy)?;
        copy.flush()?;
        copy.rewind()?;
        Ok(copy)
    });
    copied.map_err(|error| {
        let folder = std::env::temp_dir();
        io::Error::new(
            error.kind(),
            format!("it must first be copied to {}, which failed: {error}", folder.display()),
        )
    })
}
