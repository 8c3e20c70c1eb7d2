//! Lays out a long text line by line, so that a keystroke costs one line, and leaves room for each line's notes.

use std::collections::HashMap;
use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{Galley, Rangef, Ui};
use field_slot::Language;

use crate::ui::{highlight, theme};

/// The height of a row of code or of figures.
pub(super) const ROW: f32 = highlight::LINE_HEIGHT;

/// The rows that a line needs beside its code, and below it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Room {
    pub(super) beside: usize,
    pub(super) below: usize,
}

#[derive(Default)]
pub(super) struct CodeLayout {
    /// By a line's text and whether it starts in a comment: its glyphs, and whether it ends in one.
    lines: HashMap<(String, bool), (Arc<Galley>, bool)>,
    /// The width and the language of those, and a text from egui's own cache, which is renewed whenever its glyphs are.
    basis: Option<(f32, Language, Arc<Galley>)>,
    whole: Option<(Arc<Galley>, Vec<Room>)>,
    /// For each line, where its code and its figures begin and end, from the top of the text.
    pub(super) spans: Vec<Rangef>,
}

impl CodeLayout {
    pub(super) fn galley(
        &mut self,
        ui: &Ui,
        (text, language): (&str, Language),
        width: f32,
        rooms: &[Room],
    ) -> Arc<Galley> {
        let witness = ui.painter().layout_no_wrap("0".into(), theme::CODE, theme::TEXT);
        let is_same = |old: &(f32, Language, Arc<Galley>)| {
            (old.0, old.1) == (width, language) && Arc::ptr_eq(&old.2, &witness)
        };
        if !self.basis.as_ref().is_some_and(is_same) {
            *self = Self { basis: Some((width, language, witness)), ..Self::default() };
        }
        if let Some((whole, _)) = self.whole.as_ref().filter(|(old, its)| old.text() == text && its == rooms)
        {
            return whole.clone();
        }

        let (mut old, mut is_in_comment) = (std::mem::take(&mut self.lines), false);
        let lines = Vec::from_iter(text.split('\n').map(|line| {
            let entry = self.lines.entry((line.to_owned(), is_in_comment)).or_insert_with_key(|key| {
                old.remove(key).unwrap_or_else(|| {
                    let (mut job, ends_in_comment) = highlight::line(line, language, key.1);
                    job.wrap.max_width = width;
                    (ui.fonts_mut(|fonts| fonts.layout_job(job)), ends_in_comment)
                })
            });
            is_in_comment = entry.1;
            entry.0.clone()
        }));
        let job = LayoutJob::simple(text.to_owned(), theme::CODE, theme::TEXT, width);
        let mut whole = Galley::concat(job.into(), &lines, ui.pixels_per_point());
        self.spread(&mut whole, &lines, rooms);
        self.whole.insert((whole.into(), rooms.to_vec())).0.clone()
    }

    fn spread(&mut self, whole: &mut Galley, lines: &[Arc<Galley>], rooms: &[Room]) {
        let (mut rows, mut top) = (whole.rows.iter_mut(), 0.0);
        self.spans.clear();
        for (index, line) in lines.iter().enumerate() {
            let room = rooms.get(index).copied().unwrap_or_default();
            for (within, row) in rows.by_ref().take(line.rows.len()).enumerate() {
                row.pos.y = top + within as f32 * ROW;
            }
            let bottom = top + line.rows.len().max(room.beside) as f32 * ROW;
            self.spans.push(Rangef::new(top, bottom));
            top = bottom + room.below as f32 * ROW;
        }
        (whole.rect.max.y, whole.mesh_bounds.max.y) = (top, top);
    }
}
