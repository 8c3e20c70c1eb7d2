//! Texts that an editor holds, and that stand in for their files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Texts that are read in place of files. Clones share them, and a watched shader takes a change as it takes a save.
///
/// A source in memory has no path, so its name stands for one.
#[derive(Clone, Debug, Default)]
pub struct Unsaved(Arc<Mutex<HashMap<PathBuf, Arc<str>>>>);

impl Unsaved {
    /// From now on, the file reads as this text. It need not exist.
    pub fn set(&self, file: impl AsRef<Path>, text: impl Into<Arc<str>>) {
        self.texts().insert(key(file.as_ref()), text.into());
    }

    /// From now on, the file reads as what it holds.
    pub fn remove(&self, file: impl AsRef<Path>) {
        self.texts().remove(&key(file.as_ref()));
    }

    /// The text that stands in for a file, however the path spells it.
    pub fn get(&self, file: impl AsRef<Path>) -> Option<Arc<str>> {
        let texts = self.texts();
        if texts.is_empty() { None } else { texts.get(&key(file.as_ref())).cloned() }
    }

    fn texts(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<str>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialEq for Unsaved {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Unsaved {}

fn key(file: &Path) -> PathBuf {
    let [_, target] = resolve(&std::path::absolute(file).unwrap_or_else(|_| file.to_owned()));
    target
}

/// The path with its folder resolved, and with a link at its end resolved too.
pub(crate) fn resolve(path: &Path) -> [PathBuf; 2] {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let in_folder = in_folder().unwrap_or_else(|| path.to_owned());
    let target = path.canonicalize().unwrap_or_else(|_| in_folder.clone());
    [in_folder, target]
}
