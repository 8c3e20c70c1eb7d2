//! The text of one shader or include. While it differs from its file, the compiler reads it in the file's place.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use field_slot::{Editor, Language};

use super::UnsavedEdit;
use super::file::{self, with_line_feeds};

const LOOK_EVERY: Duration = Duration::from_millis(100);

pub(crate) struct ShaderDraft {
    /// Follow a change with [`bind`](Self::bind).
    pub(crate) text: String,
    pub(crate) save_failure: Option<String>,
    /// The editors that compile it, with their numbers.
    pub(crate) users: Vec<(usize, Editor)>,
    /// The number of the first editor that had it.
    editor: usize,
    name: Arc<str>,
    path: Option<PathBuf>,
    /// What its file holds, or what it was first compiled from.
    original: String,
    /// Edits that a save from outside has overwritten.
    replaced: Vec<String>,
    /// Where the compiler looks for it. Without that, it cannot be edited.
    stand_ins: Option<field_slot::Unsaved>,
    looked_at: Option<Instant>,
}

impl ShaderDraft {
    pub(crate) fn new(editor: usize, name: Arc<str>, path: Option<PathBuf>, compiled: &str) -> Self {
        let original = path.as_deref().and_then(file::read).unwrap_or_else(|| with_line_feeds(compiled));
        Self {
            text: original.clone(),
            save_failure: None,
            users: Vec::new(),
            editor,
            name,
            path,
            original,
            replaced: Vec::new(),
            stand_ins: None,
            looked_at: None,
        }
    }

    /// A file is the same however a shader spells its path.
    pub(crate) fn is_of(&self, name: &str, path: Option<&Path>) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        self.path().map(real) == path.map(real) && (path.is_some() || *self.name == *name)
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn is_editable(&self) -> bool {
        self.stand_ins.is_some()
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.text != self.original
    }

    pub(crate) fn has_replaced_text(&self) -> bool {
        self.replaced.last().is_some_and(|text| *text != self.text)
    }

    pub(crate) fn compile_through(&mut self, stand_ins: Option<&field_slot::Unsaved>) {
        if self.stand_ins.as_ref() != stand_ins {
            self.stand_ins = stand_ins.cloned();
            if self.is_edited() {
                self.bind();
            }
        }
    }

    /// Has the text compiled. The last good shader runs until that has worked.
    pub(crate) fn bind(&mut self) {
        let Some(stand_ins) = &self.stand_ins else { return };
        if self.is_edited() {
            stand_ins.set(self.key(), &*self.text);
        } else {
            stand_ins.remove(self.key());
        }
        self.save_failure = None;
        self.users.iter().for_each(|(_, editor)| editor.reload());
    }

    /// Swaps the text for the last one that a save from outside replaced.
    pub(crate) fn restore(&mut self) {
        let Some(text) = self.replaced.pop() else { return };
        if self.is_edited() {
            self.replaced.push(self.text.clone());
        }
        self.text = text;
        self.bind();
    }

    pub(crate) fn follow_now_and_then(&mut self) {
        if self.looked_at.is_none_or(|at| at.elapsed() >= LOOK_EVERY) {
            self.follow();
        }
    }

    /// Takes a save from outside, over anything typed, as a slot does.
    pub(crate) fn follow(&mut self) {
        self.looked_at = Some(Instant::now());
        // A file that is missing or empty is most likely being saved.
        let saved = self.path().and_then(file::read).filter(|text| !text.is_empty());
        let Some(saved) = saved.filter(|saved| *saved != self.original) else { return };
        let was_edited = self.is_edited();
        let typed = std::mem::replace(&mut self.text, saved.clone());
        self.original = saved;
        if was_edited {
            self.replaced.extend((typed != self.text).then_some(typed));
            self.bind();
        }
    }

    pub(crate) fn save(&mut self) {
        // A save from outside that has not been seen yet must not be overwritten.
        self.follow();
        if !self.is_edited() {
            return;
        }
        self.save_failure = match &self.path {
            Some(path) => field_checkpoint::rewrite_text(path, &self.text).err().map(|why| why.to_string()),
            None => Some("the shader is built in and has no file, so this is printed at the end".into()),
        };
        if self.save_failure.is_none() {
            self.original.clone_from(&self.text);
            self.stand_ins.iter().for_each(|stand_ins| stand_ins.remove(self.key()));
        }
    }

    pub(crate) fn unsaved(&self) -> Vec<UnsavedEdit> {
        let edited = self.is_edited().then_some((&self.text, false));
        let mut known = vec![self.path().and_then(file::read).unwrap_or_else(|| self.original.clone())];
        let mut unsaved = Vec::new();
        for (text, was_replaced) in edited.into_iter().chain(self.replaced.iter().map(|text| (text, true))) {
            if !known.contains(text) {
                known.push(text.clone());
                unsaved.push(UnsavedEdit {
                    editor: self.users.first().map_or(self.editor, |(number, _)| *number),
                    slot: String::new(),
                    shader: Some(self.name.to_string()),
                    language: Language::Glsl,
                    text: text.clone(),
                    was_replaced,
                });
            }
        }
        unsaved
    }

    fn key(&self) -> &Path {
        self.path().unwrap_or(Path::new(&*self.name))
    }
}
