//! Whether the disks have room for a run's files, written one after another.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use field_scene::size_text;

/// The bytes left on each disk.
#[derive(Default)]
pub(super) struct Room(HashMap<u64, u64>);

impl Room {
    /// A new file is written beside the old one, which is freed only afterwards, if at all.
    pub(super) fn take(&mut self, file: &Path, bytes: u64, frees_old: bool) -> Result<()> {
        let Some((disk, free)) = file.parent().and_then(disk_of) else { return Ok(()) };
        let left = self.0.entry(disk).or_insert(free);
        ensure!(
            bytes <= *left,
            "it needs {}, and its disk has space for {}",
            size_text(bytes),
            size_text(*left)
        );
        let freed = file.metadata().ok().filter(|_| frees_old).map_or(0, |old| old.len());
        *left = (*left - bytes).saturating_add(freed);
        Ok(())
    }
}

/// A folder's disk, and its free bytes. Some file systems state no size at all.
#[cfg(unix)]
fn disk_of(folder: &Path) -> Option<(u64, u64)> {
    let disk = std::os::unix::fs::MetadataExt::dev(&folder.metadata().ok()?);
    let sizes = rustix::fs::statvfs(folder).ok().filter(|sizes| sizes.f_blocks > 0)?;
    Some((disk, sizes.f_bavail.saturating_mul(sizes.f_frsize)))
}

/// On Windows, giving a file its size takes the room, so the rehearsal of each output finds a full disk.
#[cfg(not(unix))]
fn disk_of(_: &Path) -> Option<(u64, u64)> {
    None
}
