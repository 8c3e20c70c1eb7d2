//! A running scene follows its file. The new scene is built beside the old one, which it replaces only once nothing
//! more can fail.

mod backup;
mod inheritance;
mod watcher;

use std::fmt;
use std::path::Path;

use field_core::Diagnostics;
use field_frame::Gpu;

use self::inheritance::Inheritance;
pub(super) use self::watcher::Watcher;
use super::Simulation;
use crate::file::{lane_text, with_knobs};
use crate::{Error, Outline, Result, Scene, read_text};

/// What came of a save of the scene file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reload {
    /// The scene file.
    pub file: String,
    /// Why the old scene runs on, if it does.
    pub errors: Option<Diagnostics>,
    /// The buffers, images and instruments whose state is gone, since they have changed or are no longer there.
    pub lost: Vec<String>,
}

impl fmt::Display for Reload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, lost) = (&self.file, self.lost.join("`, `"));
        match &self.errors {
            Some(errors) => {
                write!(f, "Could not reload {file}, so the last good scene keeps running\n{errors}")
            }
            None if lost.is_empty() => write!(f, "Reloaded {file}"),
            None => write!(f, "Reloaded {file}, without the old state of `{lost}`"),
        }
    }
}

impl Simulation {
    /// Becomes the scene that its file now states, if that has been saved since it was loaded. Call it between frames:
    /// the file is read and compiled on another thread, so it waits only when there is a new scene to take.
    ///
    /// `accept` can turn the new scene down, with the reason. After a reload, ask again for the outline, the knobs, the
    /// editors and the instruments.
    pub fn follow_file(
        &mut self,
        gpu: &mut Gpu,
        accept: impl FnOnce(&Outline) -> Result<(), String>,
    ) -> Result<Option<Reload>> {
        let Some(path) = &self.outline.file.path else { return Ok(None) };
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            // A pipe cannot be read again.
            None if !path.is_file() => return Ok(None),
            none => {
                let (loader, name) = (self.loader.clone(), self.outline.name().into());
                none.insert(Watcher::start(loader, name, path.clone(), &self.outline.file.text)?)
            }
        };
        let Some(loaded) = watcher.take() else { return Ok(None) };
        let file = path.display().to_string();
        let taken = loaded.and_then(|scene| {
            accept(scene.outline()).map_err(Error::Invalid)?;
            self.give_way_to(scene, gpu)
        });
        gpu.device().check()?;
        Ok(Some(match taken {
            Ok(lost) => Reload { file, errors: None, lost },
            // Any call can be the first to learn of it, and the old scene cannot run on either.
            Err(lost @ Error::Gpu(field_core::Error::DeviceLost)) => return Err(lost),
            Err(error) => Reload { file, errors: Some(error.to_diagnostics()), lost: Vec::new() },
        }))
    }

    /// Returns the names of what has been lost.
    fn give_way_to(&mut self, scene: Scene, gpu: &mut Gpu) -> Result<Vec<String>> {
        gpu.wait()?;
        self.collect_rows(gpu)?;
        let (inheritance, steps) = (Inheritance::plan(self, &scene.outline), gpu.steps());
        // The two scenes share their guard and their inspector.
        let heir =
            self.guard.try_replacing(|| self.inspector.try_replacing(|| inheritance.pass_on(scene, gpu)));
        gpu.set_steps(steps);
        let (mut heir, lost) = heir?;

        (heir.watcher, heir.series) = (self.watcher.take(), std::mem::take(&mut self.series));
        heir.claim = self.claim.take();
        heir.notices.splice(..0, std::mem::take(&mut self.notices));
        heir.hold_snapshots(true);
        *self = heir;
        Ok(lost)
    }

    /// Writes the values of the knobs that have been changed into the scene file, and leaves the rest of it as it is.
    /// It returns the file, if there was anything to write.
    pub fn save_knobs(&self) -> Result<Option<&Path>> {
        let mut changes = Vec::new();
        for knob in self.knobs() {
            let (lanes, in_file) = (knob.lanes(), knob.in_file.lock().clone());
            let texts = lanes
                .iter()
                .zip(&in_file)
                .map(|(&new, &old)| (new != old).then(|| lane_text(knob.kind(), new)));
            changes.extend((lanes != in_file).then(|| (knob, (knob.name(), texts.collect()), lanes.clone())));
        }
        if changes.is_empty() {
            return Ok(None);
        }
        let Some(path) = &self.outline.file.path else {
            return Err(Error::invalid(format_args!(
                "{} is built in, and has no file for its knobs; `fieldstate new DIR --from {0}` writes one",
                self.outline.name()
            )));
        };
        let mut known = self.watcher.as_ref().map(|watcher| watcher.known.lock());
        let old = read_text(path)?;
        let texts: Vec<_> = changes.iter().map(|(_, texts, _)| texts.clone()).collect();
        let new = with_knobs(&path.display().to_string(), &old, &texts)?;
        field_checkpoint::rewrite_text(path, &new)?;
        changes.into_iter().for_each(|(knob, _, lanes)| *knob.in_file.lock() = lanes);
        if let Some(known) = known.as_mut().filter(|known| known.as_ref() == Some(&old)) {
            **known = Some(new);
        }
        Ok(Some(path))
    }

    /// The knobs whose values are not those of the scene file.
    #[doc(hidden)]
    pub fn unsaved_knobs(&self) -> impl Iterator<Item = &crate::Knob> {
        self.knobs().iter().filter(|knob| knob.lanes() != *knob.in_file.lock())
    }
}
