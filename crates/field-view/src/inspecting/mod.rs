//! What the window has its inspector record, on top of what the program selected, and the figures that come back.

mod arrivals;
#[cfg(test)]
pub(crate) mod tests;
mod thumbnail;
mod value;

use std::sync::Arc;

use field_core::{Recorder, Result};
use field_inspect::{Inspection, Inspector, Overview, Selection};
use field_slot::Editor;

pub(crate) use arrivals::Arrival;
use arrivals::Arrivals;
pub(crate) use thumbnail::{SIDE as THUMBNAIL_SIDE, Thumbnail};
pub(crate) use value::{Picked, Pin};

/// After this many answers with no figures of a file, none are on their way.
const ANSWERS_TO_SETTLE: u32 = 3;

#[derive(Default)]
pub(crate) struct Inspecting {
    pub(crate) is_on: bool,
    /// The file that the source view shows, while that is open.
    pub(crate) looked_at: Option<Arc<str>>,
    pub(crate) pins: Vec<Pin>,
    pub(crate) pictured: Option<Pictured>,
    /// Why the file that is looked at is not inspected.
    pub(crate) refusal: Option<String>,
    /// Whether a shader has been compiled since then, and may fit now.
    is_refusal_old: bool,
    arrivals: Arrivals,
    /// Since the selection changed, or a shader was compiling.
    answers: u32,
    loan: Option<Loan>,
}

/// The value that is shown as a picture.
pub(crate) struct Pictured {
    pub(crate) value: Picked,
    /// Without one, a vector's length.
    pub(crate) lane: Option<usize>,
    /// The element that was clicked.
    pub(crate) element: Option<usize>,
}

/// The program's inspector, which gets its own settings back in the end.
struct Loan {
    inspector: Inspector,
    own: Selection,
    own_followed: Option<u32>,
    /// What the window last wanted, and what it could have.
    wanted: Selection,
    given: Selection,
}

impl Drop for Loan {
    fn drop(&mut self) {
        if self.given != self.own && self.inspector.selection() == self.given {
            self.inspector.select(self.own.clone());
        }
        self.inspector.follow(self.own_followed);
        self.inspector.set_enabled(true);
    }
}

impl Inspecting {
    /// Turns to an inspector, which may be the same again. Pins and the picture stay.
    pub(crate) fn renew(&mut self, inspector: Option<Inspector>) {
        let followed = self.followed();
        self.is_on = inspector.is_some() && (self.is_on || self.loan.is_none());
        // The old loan ends first, or the window's lines would be taken for the program's.
        (self.arrivals, self.loan) = (Arrivals::default(), None);
        self.loan = inspector.map(|inspector| {
            let (own, own_followed) = (inspector.selection(), inspector.followed());
            Loan { wanted: own.clone(), given: own.clone(), own, own_followed, inspector }
        });
        self.follow(followed);
    }

    pub(crate) fn has_inspector(&self) -> bool {
        self.loan.is_some()
    }

    /// Whether the window shows any figures.
    pub(crate) fn is_watching(&self) -> bool {
        self.is_on && (self.looked_at.is_some() || !self.pins.is_empty())
    }

    /// Whether the newest figures are all that the selection will bring.
    pub(crate) fn is_settled(&self) -> bool {
        self.answers >= ANSWERS_TO_SETTLE
    }

    pub(crate) fn inspection(&self) -> Option<&Arc<Inspection>> {
        self.arrivals.newest.as_ref().filter(|_| self.is_on).map(|arrival| &arrival.inspection)
    }

    /// The newest arrival, if it was decoded for the value that is pictured now.
    pub(crate) fn picture(&self) -> Option<&Arrival> {
        let spot = self.pictured.as_ref()?.value.spot();
        self.arrivals.newest.as_ref().filter(|arrival| arrival.shows(&spot))
    }

    pub(crate) fn is_pinned(&self, value: &Picked) -> bool {
        self.pins.iter().any(|pin| pin.value.is_same(value))
    }

    pub(crate) fn toggle_pin(&mut self, value: Picked) {
        if self.is_pinned(&value) {
            return self.pins.retain(|pin| !pin.value.is_same(&value));
        }
        let mut pin = Pin::new(value);
        self.inspection().into_iter().for_each(|inspection| pin.update(inspection));
        self.pins.insert(0, pin);
    }

    pub(crate) fn show_as_picture(&mut self, value: Picked) {
        self.pictured = Some(Pictured { value, lane: None, element: None });
    }

    pub(crate) fn followed(&self) -> Option<u32> {
        self.loan.as_ref()?.inspector.followed()
    }

    /// Not if the program follows an invocation of its own: any step may be the last, which it then reads.
    pub(crate) fn can_follow(&self) -> bool {
        self.loan.as_ref().is_some_and(|loan| loan.own_followed.is_none())
    }

    pub(crate) fn follow(&mut self, invocation: Option<u32>) {
        if let Some(loan) = self.loan.as_ref().filter(|_| self.can_follow()) {
            loan.inspector.follow(invocation);
        }
    }

    /// Selects what is looked at, pinned and pictured. Says whether that has changed the selection.
    pub(crate) fn select(&mut self, editors: &[Editor]) -> bool {
        let Some(loan) = &mut self.loan else { return false };
        let selected = loan.inspector.selection();
        if selected != loan.given {
            (loan.own, loan.wanted, loan.given) = (selected.clone(), selected.clone(), selected);
        }
        let (own, last_wanted) = (loan.own.clone(), loan.wanted.clone());
        let wanted = self.selection(&own, self.looked_at.as_ref());
        let tries_again = self.is_refusal_old && !editors.iter().any(Editor::is_pending);
        if wanted == last_wanted && !tries_again {
            return false;
        }
        (self.refusal, self.is_refusal_old) = (check(editors, &wanted).err(), false);
        let pins_alone = || Some(self.selection(&own, None)).filter(|it| check(editors, it).is_ok());
        let given = if self.refusal.is_none() { wanted.clone() } else { pins_alone().unwrap_or(own) };
        let Some(loan) = &mut self.loan else { return false };
        loan.wanted = wanted;
        if given == loan.given {
            return false;
        }
        loan.inspector.select(given.clone());
        (loan.given, self.answers) = (given, 0);
        // An edit may have been refused only for having too many numbers under the old selection.
        editors.iter().filter(|editor| editor.report().has_errors()).for_each(Editor::reload);
        true
    }

    fn selection(&self, own: &Selection, looked_at: Option<&Arc<str>>) -> Selection {
        let mut selection = own.clone();
        if !self.is_on {
            return selection;
        }
        // Naming a line twice would cost a new pipeline for nothing.
        let has_whole = |file: &str| {
            let part = own.within(|name| name == file).following(false);
            part == Selection::nothing().file(file) || !own.within(|_| false).is_empty()
        };
        for pin in
            self.pins.iter().filter(|it| Some(&it.value.file) != looked_at && !has_whole(&it.value.file))
        {
            selection = selection.line(pin.value.line_spot());
        }
        let Some(file) = looked_at else { return selection };
        if !has_whole(file) {
            selection = selection.file(file.clone());
        }
        if let Some(pictured) = &self.pictured {
            selection = selection.capture(pictured.value.spot());
        }
        if self.pictured.is_some() || self.followed().is_some() {
            selection.following(true)
        } else {
            selection
        }
    }

    /// Takes the figures that have arrived.
    pub(crate) fn update(&mut self, is_compiling: bool) {
        let Some(loan) = &self.loan else { return };
        self.is_refusal_old |= is_compiling && self.refusal.is_some();
        self.answers *= u32::from(!is_compiling);
        let subject = self.pictured.as_ref().map(|it| (it.value.spot(), it.lane));
        if !self.arrivals.collect(&loan.inspector, subject) {
            return;
        }
        self.answers = self.answers.saturating_add(1);
        let Some(inspection) = self.inspection().cloned() else { return };
        self.pins.iter_mut().for_each(|pin| pin.update(&inspection));
        if let Some(Pictured { value, .. }) = &mut self.pictured
            && let Some(file) = inspection.file(&value.file)
        {
            value.follow(file);
        }
    }

    pub(crate) fn set_recording(&self, is_recording: bool) {
        self.loan.iter().for_each(|loan| loan.inspector.set_enabled(is_recording));
    }

    /// Records a request for figures, five times a second or, if it is urgent, at the first chance.
    pub(crate) fn ask(&mut self, recorder: &Recorder, is_urgent: bool) -> Result<()> {
        self.arrivals.is_urgent |= is_urgent;
        match self.loan.as_ref().filter(|_| self.is_watching()) {
            Some(loan) => self.arrivals.ask_if_due(&loan.inspector, recorder),
            None => Ok(()),
        }
    }

    /// Forgets all figures, as the steps begin again.
    pub(crate) fn reset(&mut self) {
        (self.arrivals, self.answers) = (Arrivals::default(), 0);
        self.loan.iter().for_each(|loan| loan.inspector.reset());
        self.pins.iter_mut().for_each(|pin| pin.history = Default::default());
    }
}

/// Fails, with the reason, if a program could not record all this.
fn check(editors: &[Editor], selection: &Selection) -> Result<(), String> {
    for modules in editors.iter().map(Editor::modules) {
        let sources = field_frame::sources_of(&modules);
        if !selection.within(|file| sources.texts.contains_key(file)).is_empty() {
            let stages = modules.prepared().stages().iter().map(|stage| stage.module());
            let checked = Overview::new(stages, &sources).and_then(|overview| overview.check(selection));
            checked.map_err(|why| why.message().to_owned())?;
        }
    }
    Ok(())
}
