//! Notices saves by comparing contents. Unlike file-system events or time stamps, that works the same whether an
//! editor writes in place, renames over the file, deletes it first or swaps a link, and on any file system.

use std::time::{Duration, Instant};

use field_glsl::FileRead;

pub(crate) const PERIOD: Duration = Duration::from_millis(20);

/// How long a file must stay missing or empty before that is taken for more than the middle of a save.
const PATIENCE: Duration = Duration::from_millis(300);

/// Whether these are two readings of one file that did not find the same.
pub(crate) fn differ(one: &FileRead, other: &FileRead) -> bool {
    one.is_same_file(other) && one.text() != other.text()
}

/// Tells a finished save from one in progress.
#[derive(Default)]
pub(crate) struct Watch {
    /// Contents that differ from what was compiled, and when they were first seen.
    seen: Option<(Vec<FileRead>, Instant)>,
}

impl Watch {
    /// Whether the files differ from `known`, and have held still since the last look.
    pub(crate) fn has_changed(&mut self, known: &[FileRead]) -> bool {
        let now: Vec<_> = known.iter().map(FileRead::again).collect();
        if now == known {
            self.seen = None;
            return false;
        }
        let Some((_, since)) = self.seen.as_ref().filter(|(seen, _)| *seen == now) else {
            self.seen = Some((now, Instant::now()));
            return false;
        };
        let is_hollow = |file: &FileRead| !file.path().metadata().is_ok_and(|found| found.len() > 0);
        let is_mid_save = now.iter().zip(known).any(|(now, known)| now != known && is_hollow(now));
        !is_mid_save || since.elapsed() >= PATIENCE
    }
}
