//! A text in which a new line starts as far in as the one before it.

use std::any::TypeId;
use std::ops::Range;

use egui::TextBuffer;
use egui::text::CharIndex;

pub(super) struct Indenting<'a> {
    pub(super) text: &'a mut String,
    pub(super) is_editable: bool,
}

impl TextBuffer for Indenting<'_> {
    fn is_mutable(&self) -> bool {
        self.is_editable
    }

    fn as_str(&self) -> &str {
        self.text
    }

    fn insert_text(&mut self, text: &str, at: CharIndex) -> usize {
        if !self.is_editable {
            return 0;
        }
        // Pasted text may have other line endings than the editor's.
        let mut text = crate::typed::with_line_feeds(text);
        if text == "\n" {
            let before = self.char_range(CharIndex(0)..at);
            let line = before.rsplit('\n').next().unwrap_or_default();
            text.extend(line.chars().take_while(|letter| matches!(letter, ' ' | '\t')));
        }
        self.text.insert_text(&text, at)
    }

    fn delete_char_range(&mut self, range: Range<CharIndex>) {
        if self.is_editable {
            self.text.delete_char_range(range);
        }
    }

    fn type_id(&self) -> TypeId {
        TypeId::of::<Indenting<'static>>()
    }
}
