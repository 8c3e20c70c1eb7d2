//! The handle by which a slot is edited.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use field_core::{Error, Result};
use field_glsl::FileRead;
use stacksl::Knob;

use crate::edit::{Content, Edit};
use crate::lower::{Lowered, lower};
use crate::state::{Shared, SlotState, State};
use crate::{Language, Report, SlotSource, Timing};

/// One slot of a live shader. Clones are handles to the same slot, for any thread.
#[derive(Clone)]
pub struct Slot {
    pub(crate) shared: Arc<Shared>,
    pub(crate) name: Arc<str>,
}

impl Slot {
    /// The NAME of `{{ stack.auto.NAME }}`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets the slot and returns at once. The outcome is in [`report`](Self::report).
    ///
    /// If only StackSL numbers changed, the next step has them. Otherwise the old text runs until the new
    /// pipeline is ready, or for good if the new text has an error. A file that is followed stays followed.
    pub fn set(&self, source: impl Into<SlotSource>) {
        let _editing = self.shared.editing.lock();
        let (edit, read) = self.wanted().next(source.into());
        self.submit(edit, read);
    }

    /// Waits until the newest edit so far is ready for the next step, which makes a run repeatable.
    ///
    /// # Errors
    /// [`Error::Shader`] with the report, if it was refused. [`Error::Invalid`] if the shader was dropped first.
    pub fn wait(&self) -> Result<Report> {
        let mut state = self.shared.state.lock();
        let serial = self.state(&mut state).wanted.serial;
        loop {
            let slot = self.state(&mut state);
            if slot.is_settled() || slot.reported >= serial && slot.wanted.serial > serial {
                return slot.report.clone().into_result();
            }
            if state.closed {
                return Err(Error::Invalid(format!("the shader of slot `{}` has been dropped", self.name)));
            }
            self.shared.settled.wait(&mut state);
        }
    }

    /// Whether the newest edit is still being compiled.
    pub fn is_pending(&self) -> bool {
        !self.state(&mut self.shared.state.lock()).is_settled()
    }

    /// The report of the last edit that was bound or refused.
    pub fn report(&self) -> Report {
        self.state(&mut self.shared.state.lock()).report.clone()
    }

    /// The text that it was last set to, whether or not that works.
    pub fn text(&self) -> String {
        self.wanted().text.to_string()
    }

    /// The language of [`text`](Self::text).
    pub fn language(&self) -> Language {
        self.wanted().language
    }

    /// The file that it follows.
    pub fn path(&self) -> Option<PathBuf> {
        self.wanted().origin.path().map(Path::to_owned)
    }

    /// The last text that worked, which is what the next step runs.
    pub fn running(&self) -> (Language, String) {
        let edit = self.shared.state.lock().newest().slot(&self.name).map(|slot| slot.edit.clone());
        edit.map_or((Language::StackSl, String::new()), |edit| (edit.language, edit.text.to_string()))
    }

    /// The numbers in [`text`](Self::text) that can change with no compile, in the order of the text. GLSL has
    /// none, and neither has a program with errors.
    pub fn knobs(&self) -> Vec<Knob> {
        self.knobs_of(&self.wanted())
    }

    /// Rewrites knob number `index` in the text, and sets the slot to that. A followed file is not written to.
    ///
    /// # Errors
    /// If there is no such knob, or the value is not finite.
    pub fn set_knob(&self, index: usize, value: f32) -> Result<()> {
        let _editing = self.shared.editing.lock();
        let (name, old) = (&self.name, self.wanted());
        let knobs = self.knobs_of(&old);
        let Some(knob) = knobs.get(index) else {
            return Err(Error::Invalid(format!(
                "slot `{name}` has {} knobs, so no knob {index}",
                knobs.len()
            )));
        };
        if !value.is_finite() {
            return Err(Error::Invalid(format!("knob {index} of slot `{name}` cannot be {value}")));
        }
        let mut text = old.text.to_string();
        text.replace_range(knob.span().range(), &format!("{value:?}"));
        self.submit(Edit::new(old.language, text, old.origin.clone()), Vec::new());
        Ok(())
    }

    pub(crate) fn state<'a>(&self, state: &'a mut State) -> &'a mut SlotState {
        state.slots.entry(self.name.to_string()).or_insert_with(|| SlotState::new(&self.name))
    }

    pub(crate) fn wanted(&self) -> Arc<Edit> {
        self.state(&mut self.shared.state.lock()).wanted.clone()
    }

    fn knobs_of(&self, edit: &Arc<Edit>) -> Vec<Knob> {
        if edit.knobs.get().is_none() {
            self.lower(edit);
        }
        edit.knobs.get().cloned().unwrap_or_default()
    }

    fn lower(&self, edit: &Arc<Edit>) -> Option<Lowered> {
        let build = self.shared.state.lock().newest().clone();
        let lowered = lower(edit, &self.name, build.stages.index_of(&self.name)?, &build.units).ok()?;
        edit.knobs
            .get_or_init(|| lowered.stack.as_ref().map_or(Vec::new(), |stack| stack.glsl.knobs().to_vec()));
        Some(lowered)
    }

    /// Sets the slot to what this file holds now, if it still follows that.
    pub(crate) fn follow(&self, path: &Path) {
        let _editing = self.shared.editing.lock();
        let old = self.wanted();
        if old.origin.path() == Some(path) {
            let (mut edit, read) = old.next(SlotSource(Content::File(old.origin.clone())));
            if edit.fault.is_none() && edit.text.trim().is_empty() {
                let why = "the file is empty, so the slot keeps its program; a comment alone blanks it";
                edit = old.failed(edit.origin, why.into());
            }
            // Even new numbers wait for a job, since other shaders may follow the same file.
            self.state(&mut self.shared.state.lock()).want(Arc::new(edit), read);
        }
    }

    /// Asks for the same text again, whose includes have changed.
    pub(crate) fn bind_again(&self) {
        let _editing = self.shared.editing.lock();
        let old = self.wanted();
        let edit =
            Edit { file: old.file.clone(), ..Edit::new(old.language, old.text.clone(), old.origin.clone()) };
        self.state(&mut self.shared.state.lock()).want(Arc::new(edit), Vec::new());
    }

    /// The caller holds `Shared::editing`.
    fn submit(&self, edit: Edit, read: Vec<FileRead>) {
        let edit = Arc::new(edit);
        let bound = self.shared.state.lock().newest().slot(&self.name).cloned();
        // Numbers skip the background thread, which could not promise them for the very next step.
        let is_worth_trying = bound.is_some_and(|bound| bound.edit.may_differ_only_in_numbers(&edit));
        let lowered = is_worth_trying.then(|| self.lower(&edit)).flatten();
        let timing = Timing { lowering: edit.made.elapsed(), ..Timing::default() };

        let mut state = self.shared.state.lock();
        // An older edit that is still being compiled would land on top of these numbers.
        let was_settled = self.state(&mut state).is_settled();
        self.state(&mut state).want(edit.clone(), read);
        let build = state.newest_mut();
        if let (true, Some(lowered), Some(index)) = (was_settled, lowered, build.stages.index_of(&self.name))
            && lowered.same_code(&build.slots[index])
        {
            let report = build.slot_report(&lowered);
            build.slots[index] = Arc::new(lowered);
            self.state(&mut state).publish(&edit, report, timing);
            self.shared.announce();
        }
        drop(state);
        crate::crew::wake();
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Slot").field(&self.name).finish()
    }
}
