//! One slot's texts. Each language has a tab, and the slot is set to the one that was last edited or chosen.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use field_slot::{Language, Slot, SlotSource};

use super::file::{self, with_line_feeds};
use super::{UnsavedEdit, name_of};

/// A slot notices a save of its file well within this time.
const OWN_SAVE_RETURNS_WITHIN: Duration = Duration::from_secs(2);

pub(crate) struct Draft {
    /// The tab on show. It has no effect on the slot.
    pub(crate) shown: Language,
    pub(crate) save_failure: Option<String>,
    editor: usize,
    slot: Slot,
    /// Whether its editor has been replaced by one that has no such slot.
    pub(super) is_orphan: bool,
    /// What the slot was last seen or made to hold, with its own line endings.
    bound: (Language, String),
    stack: Tab,
    glsl: Tab,
    /// Edits that were overwritten from outside the window.
    replaced: Vec<(Language, String)>,
    /// The last text saved, which the slot will read back from its file a moment later.
    own_save: Option<(String, Instant)>,
}

struct Tab {
    text: String,
    /// What it held before the user's edits, or when it was saved.
    original: String,
}

impl Tab {
    fn new(text: &str) -> Self {
        let text = with_line_feeds(text);
        Self { original: text.clone(), text }
    }

    fn is_edited(&self) -> bool {
        self.text != self.original
    }
}

impl Draft {
    pub(super) fn new(editor: usize, slot: Slot) -> Self {
        let (language, text) = contents(&slot);
        let mut draft = Self {
            shown: language,
            save_failure: None,
            editor,
            bound: (language, text.clone()),
            stack: Tab::new("input"),
            glsl: Tab::new(&format!("return {}_in;", slot.name())),
            replaced: Vec::new(),
            own_save: None,
            is_orphan: false,
            slot,
        };
        // The slot may have been set to the other language than its file's.
        if let Some((language, text)) = draft.file_contents() {
            *draft.tab_mut(language) = Tab::new(&text);
        }
        *draft.tab_mut(language) = Tab::new(&text);
        draft
    }

    /// Goes on with a slot that has replaced its own.
    pub(super) fn move_to(&mut self, editor: usize, slot: Slot) {
        (self.editor, self.slot, self.is_orphan) = (editor, slot, false);
    }

    pub(crate) fn slot(&self) -> &Slot {
        &self.slot
    }

    pub(crate) fn editor(&self) -> usize {
        self.editor
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.stack.is_edited() || self.glsl.is_edited()
    }

    /// The slot's own text, to which its reports and knobs refer, if that is the tab on show.
    pub(crate) fn text_in_use(&self) -> Option<&str> {
        (self.bound.0 == self.shown).then_some(&self.bound.1)
    }

    /// The text on show. Follow a change with [`use_shown`](Self::use_shown).
    pub(crate) fn text_mut(&mut self) -> &mut String {
        &mut self.tab_mut(self.shown).text
    }

    pub(crate) fn use_shown(&mut self) {
        self.bind(self.shown);
    }

    /// Rewrites one of the numbers in the slot's text.
    pub(crate) fn set_number(&mut self, index: usize, value: f64) -> Result<(), String> {
        let rounded = value as f32;
        if !rounded.is_finite() || (rounded == 0.0 && value != 0.0) {
            return Err(format!("a float cannot hold {value:e}"));
        }
        self.slot.set_knob(index, rounded).map_err(|error| error.to_string())?;
        self.bound = contents(&self.slot);
        self.tab_mut(self.bound.0).text = with_line_feeds(&self.bound.1);
        Ok(())
    }

    /// Takes what the slot was set to from outside.
    pub(super) fn follow(&mut self) {
        let (language, text) = contents(&self.slot);
        if (language, &text) == (self.bound.0, &self.bound.1) {
            return;
        }
        let new = Tab::new(&text);
        let own_save = self.own_save.take().filter(|(_, at)| at.elapsed() < OWN_SAVE_RETURNS_WITHIN);
        let is_typed_since = language != self.bound.0 || self.tab(language).is_edited();
        if is_typed_since && own_save.is_some_and(|(saved, _)| saved == new.text) {
            return self.bind(self.bound.0);
        }
        let old = std::mem::replace(self.tab_mut(language), new);
        if old.is_edited() && old.text != self.tab(language).text {
            self.replaced.push((language, old.text));
        }
        if self.shown == self.bound.0 {
            self.shown = language;
        }
        (self.bound, self.save_failure) = ((language, text), None);
    }

    /// The file, if it has an edit to take. A slot takes each save of its file, so a tab that is neither in use nor
    /// on show is left alone.
    pub(crate) fn file_to_save(&self) -> Option<PathBuf> {
        self.slot.path().filter(|path| {
            let language = file::language_of(path);
            self.tab(language).is_edited() && [self.shown, self.bound.0].contains(&language)
        })
    }

    /// Says whether it wrote the file.
    pub(crate) fn save(&mut self) -> bool {
        let Some(path) = self.file_to_save() else {
            self.save_failure = self.tab(self.shown).is_edited().then(|| {
                format!("the slot follows no {} file, so this is printed at the end", name_of(self.shown))
            });
            return false;
        };
        let language = file::language_of(&path);
        let text = self.tab(language).text.clone();
        self.save_failure = field_checkpoint::rewrite_text(&path, &text).err().map(|error| error.to_string());
        if self.save_failure.is_some() {
            return false;
        }
        *self.tab_mut(language) = Tab::new(&text);
        if language != self.bound.0 {
            self.bind(language);
        }
        self.own_save = Some((text, Instant::now()));
        true
    }

    pub(super) fn unsaved(&self) -> Vec<UnsavedEdit> {
        let edited =
            [Language::StackSl, Language::Glsl].into_iter().filter(|&each| self.tab(each).is_edited());
        let edited = edited.map(|language| (language, self.tab(language).text.clone(), false));
        let replaced = self.replaced.iter().map(|(language, text)| (*language, text.clone(), true));
        let mut known = Vec::from_iter(self.file_contents());
        let mut unsaved = Vec::new();
        for (language, text, was_replaced) in edited.chain(replaced) {
            if !known.contains(&(language, text.clone())) {
                known.push((language, text.clone()));
                let (editor, slot) = (self.editor, self.slot.name().to_owned());
                unsaved.push(UnsavedEdit { editor, slot, shader: None, language, text, was_replaced });
            }
        }
        unsaved
    }

    fn bind(&mut self, language: Language) {
        self.bound = (language, self.tab(language).text.clone());
        self.slot.set(SlotSource::text(language, &self.bound.1));
    }

    fn file_contents(&self) -> Option<(Language, String)> {
        let path = self.slot.path()?;
        Some((file::language_of(&path), file::read(&path)?))
    }

    fn tab(&self, language: Language) -> &Tab {
        if language == Language::Glsl { &self.glsl } else { &self.stack }
    }

    fn tab_mut(&mut self, language: Language) -> &mut Tab {
        if language == Language::Glsl { &mut self.glsl } else { &mut self.stack }
    }
}

/// The language and the text of one moment, though another thread may be setting the slot.
fn contents(slot: &Slot) -> (Language, String) {
    loop {
        let (language, text) = (slot.language(), slot.text());
        if slot.language() == language {
            return (language, text);
        }
    }
}
