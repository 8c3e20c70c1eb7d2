//! What the user has typed into slots and shaders, and how it leaves the window: into a file, or to the caller.

mod draft;
mod file;
mod shader;
#[cfg(test)]
mod tests;

use std::fmt;

use field_slot::{Editor, Language, Slot};

pub(crate) use draft::Draft;
pub(crate) use file::{language_of, with_line_feeds};
pub(crate) use shader::ShaderDraft;

/// Text that was typed into a slot or a shader, and is in no file when the window closes. It displays as a message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnsavedEdit {
    /// Which of the window's editors has the slot, from 0 in the order in which they were added.
    pub editor: usize,
    /// The slot's name. It is empty for a shader.
    pub slot: String,
    /// The name of the shader or the include, if the text is no slot's.
    pub shader: Option<String>,
    /// The language of a slot's text. Any shader's is given as GLSL.
    pub language: Language,
    /// The text, whether or not it works.
    pub text: String,
    /// Whether a save of the slot's file, or the program, put other text in its place.
    pub was_replaced: bool,
}

impl fmt::Display for UnsavedEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (slot, language) = (&self.slot, name_of(self.language));
        let when = if self.was_replaced { ", before it was replaced" } else { "" };
        let text = self.text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}");
        match self.shader.as_deref().map(field_diagnostic::printable_path) {
            Some(shader) => writeln!(f, "{shader} was edited and not saved. Its text{when}:\n{text}"),
            None => {
                writeln!(f, "The slot `{slot}` was edited and not saved. Its {language} text{when}:\n{text}")
            }
        }
    }
}

pub(crate) fn name_of(language: Language) -> &'static str {
    if language == Language::Glsl { "GLSL" } else { "StackSL" }
}

/// A draft for every slot that the editors have ever had, since a reload that removes a slot must not lose its text.
pub(crate) struct Drafts {
    editors: Vec<Editor>,
    /// An index into it stays valid.
    pub(crate) all: Vec<Draft>,
    /// The indices of the slots that the shaders have now, in their order.
    pub(crate) present: Vec<usize>,
}

impl Drafts {
    pub(crate) fn new(editors: Vec<Editor>) -> Self {
        Self { editors, all: Vec::new(), present: Vec::new() }
    }

    pub(crate) fn editors(&self) -> &[Editor] {
        &self.editors
    }

    /// Turns to other editors. A draft goes on with a slot of its name, and first with one that has its text.
    pub(crate) fn renew(&mut self, editors: Vec<Editor>) {
        self.all.iter_mut().for_each(|draft| draft.is_orphan = true);
        let slots = editors
            .iter()
            .enumerate()
            .flat_map(|(number, editor)| editor.slots().into_iter().map(move |slot| (number, slot)));
        let mut slots: Vec<_> = slots.collect();
        for needs_same_text in [true, false] {
            slots.retain(|(number, slot)| {
                let fits =
                    |old: &Slot| old.name() == slot.name() && (!needs_same_text || old.text() == slot.text());
                let draft = self.all.iter_mut().find(|draft| draft.is_orphan && fits(draft.slot()));
                draft.map(|draft| draft.move_to(*number, slot.clone())).is_none()
            });
        }
        self.editors = editors;
    }

    /// Follows reloads, saves of the slots' files, and what the program sets.
    pub(crate) fn refresh(&mut self) {
        self.present.clear();
        for (number, editor) in self.editors.iter().enumerate() {
            for slot in editor.slots() {
                let is_it = |draft: &Draft| {
                    !draft.is_orphan && draft.editor() == number && draft.slot().name() == slot.name()
                };
                let place = self.all.iter().position(is_it).unwrap_or(self.all.len());
                if place == self.all.len() {
                    self.all.push(Draft::new(number, slot));
                }
                self.present.push(place);
            }
        }
        self.all.iter_mut().for_each(Draft::follow);
    }

    /// Saves every edited slot. Of those that share a file only one can be saved: `preferred`, or else the first.
    pub(crate) fn save_all(&mut self, preferred: Option<usize>) {
        let mut written = Vec::new();
        for &index in preferred.iter().chain(self.present.iter().filter(|&&index| Some(index) != preferred)) {
            let draft = &mut self.all[index];
            let file = draft.slot().path().map(|path| path.canonicalize().unwrap_or(path));
            if !written.contains(&file) && draft.save() {
                written.push(file);
            }
        }
    }

    pub(crate) fn unsaved(&self) -> Vec<UnsavedEdit> {
        self.all.iter().flat_map(Draft::unsaved).collect()
    }
}
