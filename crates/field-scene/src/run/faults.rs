//! What a scene's guard has found, and its place in a checkpoint.

use std::collections::BTreeSet;

use field_checkpoint::{CheckpointWriter, Identity};
use field_core::Severity;
use field_frame::Gpu;
use field_guard::{Fault, Guard, Texts};
use field_probe::Probe;
use field_stats::Stats;

use super::programs::Runnable;
use super::{Resumption, Simulation};
use crate::{Error, Notice, Result};

/// It is there only if there are faults. Its JSON is a stored format.
const FAULTS: &str = "guard/faults";
/// The hashes of all the code that ran. A scene's identity leaves out its slots and its picture.
const CODE: &str = "guard/code";

impl Simulation {
    /// Its guard, for a window or to poll.
    pub fn guard(&self) -> &Guard {
        &self.guard
    }

    /// Waits for the submitted steps, and returns the faults since step 0. Their files are as the scene names them.
    pub fn faults(&self, gpu: &mut Gpu) -> Result<Vec<Fault>> {
        let mut faults = self.guard.read(gpu)?;
        for line in faults.iter_mut().flat_map(Fault::lines_mut) {
            line.file = self.outline.file.as_named(&line.file).to_owned();
        }
        Ok(faults)
    }

    pub(super) fn news_of_the_guard(&mut self) -> Vec<Notice> {
        let (mut notices, heard) = (Vec::new(), std::mem::take(&mut self.heard.unguarded));
        for why in self.programs.iter().filter_map(Runnable::why_unguarded) {
            if !heard.contains(&why) && !self.heard.unguarded.contains(&why) {
                notices.push(
                    why.clone().with_severity(Severity::Warning).with_note("it runs without checks").into(),
                );
            }
            self.heard.unguarded.push(why);
        }
        notices
            .extend(Some(self.guard.take_prints()).filter(|prints| !prints.is_empty()).map(Notice::Prints));
        notices.extend(self.guard.take_new_faults().into_iter().map(|fault| Notice::Fault(fault.into())));
        notices
    }

    pub(super) fn save_faults(&self, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()> {
        let faults = self.faults(gpu)?;
        if !faults.is_empty() {
            to.text(FAULTS, &serde_json::to_string(&faults).map_err(Error::invalid)?)?;
        }
        Ok(to.text(CODE, &self.code_hashes())?)
    }

    /// Comments, spacing and the names of files do not count.
    fn code_hashes(&self) -> String {
        let texts = self.editors().flat_map(|(_, editor)| editor.modules().texts().into_values());
        let hash = |text: &str| Some(Identity::new().with_glsl(CODE, text).get(CODE)?.to_owned());
        Vec::from_iter(BTreeSet::from_iter(texts.filter_map(|text| hash(&text)))).join("\n")
    }

    /// A change anywhere may have mended a fault, so only the same scene with the same code takes them over.
    pub(super) fn restore_faults(
        &self,
        from: &mut Resumption,
        is_same_scene: bool,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        let (checkpoint, allow_changes) = (&mut from.checkpoint, from.allow_changes);
        let is_same_code = !checkpoint.contains(CODE) || checkpoint.text(CODE)? == self.code_hashes();
        if !(is_same_scene && is_same_code) {
            // Otherwise only the picture can have changed.
            if allow_changes {
                self.probes().for_each(Probe::clear_first_non_finite);
                self.stats().into_iter().for_each(Stats::clear_first_non_finite);
            }
            let note = "the checkpoint's faults are of the scene as it was, so only those that happen again are listed";
            notices.extend(checkpoint.contains(FAULTS).then(|| Notice::note(note, None)));
            return Ok(());
        }
        if !checkpoint.contains(FAULTS) {
            return Ok(());
        }
        let stored: Vec<Fault> = serde_json::from_str(&checkpoint.text(FAULTS)?).map_err(|why| {
            Error::invalid(format_args!("the checkpoint's `{FAULTS}` cannot be read: {why}"))
        })?;
        let texts: Vec<Texts> = self.editors().map(|(_, editor)| editor.modules().texts()).collect();
        self.guard.restore(stored.into_iter().filter_map(|mut fault| {
            for line in fault.lines_mut() {
                let mut files = texts.iter().flat_map(Texts::keys);
                let now = files.find(|file| self.outline.file.as_named(file) == line.file);
                now.into_iter().for_each(|file| line.file = file.to_string());
            }
            // The same code under another file's name is the same scene.
            let is_renamed = !allow_changes && !texts.iter().any(|texts| texts.contains_key(&*fault.at.file));
            texts.iter().find_map(|texts| fault.clone().found_in(texts)).or(is_renamed.then_some(fault))
        }));
        Ok(())
    }
}
