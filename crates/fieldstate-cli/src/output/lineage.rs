//! Whether a checkpoint file holds an earlier state of the running simulation. Any other is set aside, not replaced.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

type Stamp = (PathBuf, u64, SystemTime);

#[derive(Clone, Default)]
pub(crate) struct Lineage {
    /// The checkpoint that the run started from, as it was then.
    resumed: Option<Stamp>,
    written: Option<PathBuf>,
}

impl Lineage {
    pub(super) fn new(resumed: Option<&Path>) -> Self {
        Self { resumed: resumed.and_then(stamp), written: None }
    }

    pub(super) fn includes(&self, path: &Path) -> bool {
        self.written.as_deref() == Some(path) || (self.resumed.is_some() && self.resumed == stamp(path))
    }

    pub(super) fn add(&mut self, written: &Path) {
        self.written = Some(written.to_owned());
    }

    /// For when it is not certain that the last checkpoint got into its file.
    pub(super) fn forget_written(&mut self) {
        self.written = None;
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let found = path.metadata().ok()?;
    Some((path.canonicalize().ok()?, found.len(), found.modified().ok()?))
}
