//! A running scene's knobs and slots, and the news of its edits.

use std::collections::HashMap;

use field_core::Diagnostic;
use field_diagnostic::suggest;
use field_slot::{Editor, Report, Slot, SlotSource};

use super::Simulation;
use crate::plan::advise;
use crate::{Error, Knob, Notice, Outline, Result};

/// What the host has been told so far.
pub(super) struct Heard {
    /// Of the last report of each shader and slot. One that is not here has had only its first.
    revisions: HashMap<String, u64>,
    pub(super) advice: Vec<Diagnostic>,
    /// Why the shaders that now run without the guard do.
    pub(super) unguarded: Vec<Diagnostic>,
}

impl Heard {
    pub(super) fn new(outline: &Outline) -> Self {
        Self { revisions: HashMap::new(), advice: outline.first_advice.clone(), unguarded: Vec::new() }
    }
}

impl Simulation {
    /// Its knobs, in the file's order.
    pub fn knobs(&self) -> &[Knob] {
        &self.world.values.knobs
    }

    /// The knob of this name. The error suggests the nearest.
    pub fn knob(&self, name: &str) -> Result<&Knob> {
        self.world.values.knob(name)
    }

    /// The slots and reload reports of each pass and draw, under names such as `pass2` and `draw1`.
    pub fn editors(&self) -> impl Iterator<Item = (&str, &Editor)> {
        let programs = self.outline.programs.iter().zip(&self.programs);
        programs.filter_map(|(plan, program)| Some((&*plan.spec.label, program.editor()?)))
    }

    /// Every slot of this name, of which there is at least one. The error suggests the nearest.
    #[doc(hidden)]
    pub fn slots_named(&self, name: &str) -> Result<Vec<Slot>> {
        let all: Vec<Slot> = self.editors().flat_map(|(_, editor)| editor.slots()).collect();
        if all.iter().all(|slot| slot.name() != name) {
            let advice = suggest(name, all.iter().map(Slot::name));
            return Err(Error::invalid(format_args!("there is no slot `{name}`{advice}")));
        }
        Ok(all.into_iter().filter(|slot| slot.name() == name).collect())
    }

    /// Sets every slot of this name, and waits until the next step can run it. After an error they all run what they did.
    pub fn set_slot(&self, name: &str, source: impl Into<SlotSource>) -> Result<()> {
        let slots = self.slots_named(name)?;
        let named: Vec<_> = slots.iter().map(|slot| (slot, slot.running())).collect();
        let source = source.into();
        named.iter().for_each(|(slot, _)| slot.set(source.clone()));
        let outcomes: Vec<_> = named.iter().map(|(slot, _)| slot.wait()).collect();
        if outcomes.iter().any(Result::is_err) {
            for ((slot, (language, text)), _) in
                named.into_iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok())
            {
                slot.set(SlotSource::text(language, text));
                slot.wait()?;
            }
        }
        Ok(outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))?)
    }

    /// What has happened since the last call: warnings, notes, faults, prints, and the outcome of each save and edit. It
    /// never waits.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        let mut notices = std::mem::take(&mut self.notices);
        let reloads = self.unheard_reports();
        if !reloads.is_empty() {
            notices.extend(reloads.into_iter().map(|(subject, report)| Notice::Reload { subject, report }));
            let newest: Vec<_> = self.editors().map(|(_, editor)| editor.modules()).collect();
            let advice = advise(&self.outline, &newest, &self.world.values);
            notices.extend(
                advice.iter().filter(|it| !self.heard.advice.contains(it)).cloned().map(Notice::from),
            );
            self.heard.advice = advice;
        }
        notices.extend(self.news_of_the_guard());
        notices
    }

    pub(super) fn unheard_reports(&mut self) -> Vec<(String, Report)> {
        const FIRST_REVISION: u64 = 1;
        let mut reports = Vec::new();
        for (program, editor) in self.editors() {
            reports.push((format!("the shader of {program}"), editor.report()));
            let slots = editor.slots().into_iter();
            reports.extend(
                slots.map(|slot| (format!("the slot `{}` of {program}", slot.name()), slot.report())),
            );
        }
        reports.retain(|(subject, report)| {
            self.heard.revisions.insert(subject.clone(), report.revision()).unwrap_or(FIRST_REVISION)
                < report.revision()
        });
        reports
    }
}
