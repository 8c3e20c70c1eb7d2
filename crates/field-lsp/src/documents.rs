//! The files that are open in the editor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use field_scene::Unsaved;
use lsp_types::{TextDocumentContentChangeEvent, Url};

use crate::position::Lines;

#[derive(Clone)]
pub(crate) struct Document {
    /// As the editor spells it.
    pub(crate) uri: Url,
    pub(crate) path: PathBuf,
    pub(crate) text: Arc<str>,
    pub(crate) version: i32,
}

/// A file, however its path is spelt.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileId(PathBuf);

#[derive(Clone, Default)]
pub(crate) struct Documents(BTreeMap<FileId, Document>);

/// `None` for what is no file, such as an editor's untitled buffer.
pub(crate) fn path_of(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

impl FileId {
    /// The file need not exist yet.
    pub(crate) fn of(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        Self(path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Document {
    pub(crate) fn is_stack(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("stack"))
    }

    pub(crate) fn is_glsl(&self) -> bool {
        let is = |other| self.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(other));
        !["stack", "toml", "wgsl", "wesl"].into_iter().any(is)
    }

    pub(crate) fn apply(&mut self, change: TextDocumentContentChangeEvent) {
        self.text = match change.range {
            None => change.text.into(),
            Some(range) => {
                let lines = Lines::new(&self.text);
                let [start, end] = [range.start, range.end.max(range.start)].map(|it| lines.offset(it));
                [&self.text[..start], &change.text, &self.text[end..]].concat().into()
            }
        };
    }
}

impl Documents {
    pub(crate) fn insert(&mut self, document: Document) {
        self.0.insert(FileId::of(&document.path), document);
    }

    pub(crate) fn remove(&mut self, uri: &Url) -> Option<Document> {
        let id = self.find(uri)?.0.clone();
        self.0.remove(&id)
    }

    pub(crate) fn get(&self, id: &FileId) -> Option<&Document> {
        self.0.get(id)
    }

    pub(crate) fn find(&self, uri: &Url) -> Option<(&FileId, &Document)> {
        // A path can come to lead elsewhere while its document is open.
        let as_opened = self.0.iter().find(|(_, document)| document.uri == *uri);
        as_opened.or_else(|| self.0.get_key_value(&FileId::of(path_of(uri)?)))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&FileId, &Document)> {
        self.0.iter()
    }

    /// Their texts as they are now, which later edits leave alone.
    pub(crate) fn frozen(&self) -> Unsaved {
        let unsaved = Unsaved::default();
        self.0.values().for_each(|document| unsaved.set(&document.path, document.text.clone()));
        unsaved
    }
}
