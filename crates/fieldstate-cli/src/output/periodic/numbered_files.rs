//! The names of numbered pictures and arrays, which a run that goes back over its steps comes to again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use field_checkpoint::{Output, unused_name};

use crate::output::intervals::numbered;
use crate::terminal;

pub(super) struct NumberedFiles {
    pub(super) keeps_old: bool,
    /// There can be thousands, so only the first that is set aside gets a note.
    has_told: bool,
}

impl NumberedFiles {
    pub(super) fn new(keeps_old: bool) -> Self {
        Self { keeps_old, has_told: false }
    }

    /// Returns the name for this many steps, having set aside a file of that name if it must be kept.
    pub(super) fn make_way(&mut self, pattern: &Path, steps: u64) -> Result<PathBuf> {
        let path = numbered(pattern, steps);
        if self.keeps_old
            && path.is_file()
            && let Some(file) = Output::new(&path)?.file()
        {
            let (name, old) = (path.display(), unused_name(file, "old"));
            std::fs::rename(file, &old).with_context(|| format!("cannot set aside the old {name}"))?;
            if !std::mem::replace(&mut self.has_told, true) {
                terminal::say(format_args!(
                    "note: the old {name} is kept as {}, and so is each numbered file that this run would replace",
                    old.display()
                ));
            }
        }
        Ok(path)
    }
}
