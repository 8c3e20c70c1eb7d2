//! Gathers a running scene's faults, and the figures of the files that are open.

use std::collections::BTreeMap;
use std::path::Path;

use field_diagnostic::Diagnostic;
use field_frame::Gpu;
use field_inspect::FileFigures;
use field_scene::{Fault, Result, Simulation, SourceText, Unsaved};

use super::State;
use crate::documents::FileId;

pub(super) struct Watch {
    /// It has a text for just the open files.
    unsaved: Unsaved,
    /// The scene's files when it last looked, and which of them were open.
    sources: Vec<SourceText>,
    open: Vec<bool>,
    /// The setup does not run again after an edit, so these stay.
    faults_of_setup: Vec<Fault>,
    /// The newest of each file. They outlast a reload until the new code has run, which a setup pass never does.
    figures: BTreeMap<FileId, FileFigures>,
    /// A note for each open file that cannot be inspected.
    uninspected: Vec<Diagnostic>,
}

pub(super) fn is_open(source: &SourceText, unsaved: &Unsaved) -> bool {
    source.path.as_ref().is_some_and(|path| unsaved.get(path).is_some())
}

impl Watch {
    /// For a simulation that has just been set up.
    pub(super) fn new(simulation: &Simulation, unsaved: Unsaved) -> Self {
        Self {
            unsaved,
            sources: simulation.source_texts(),
            open: Vec::new(),
            faults_of_setup: simulation.guard().faults(),
            figures: BTreeMap::new(),
            uninspected: Vec::new(),
        }
    }

    /// Catches up with reloads, and with files that have been opened or closed.
    pub(super) fn follow(&mut self, simulation: &mut Simulation, is_new_scene: bool) -> Result<()> {
        let sources = simulation.source_texts();
        let open = Vec::from_iter(sources.iter().map(|source| is_open(source, &self.unsaved)));
        let is_edited = is_new_scene || sources != self.sources;
        if is_edited {
            // An edit may have mended a fault on another line. One that it has not is found again.
            simulation.guard().reset();
        }
        if is_edited || open != self.open {
            let is_wanted = |it: &SourceText| {
                sources.iter().zip(&open).any(|(known, &open)| open && known.name == it.name)
            };
            self.uninspected = simulation.inspect_what_fits(is_wanted)?;
        }
        (self.sources, self.open) = (sources, open);
        Ok(())
    }

    /// Waits for the submitted steps.
    pub(super) fn state(&mut self, simulation: &Simulation, gpu: &mut Gpu) -> Result<State> {
        let mut inspection = simulation.inspector().read(gpu)?;
        // A file can go by two names, and then the one that ran last stands.
        inspection.files.sort_by_key(|file| file.moment);
        let mut earlier = std::mem::take(&mut self.figures);
        for file in inspection.files.into_iter().filter(|file| Path::new(&*file.name).is_absolute()) {
            let id = FileId::of(&*file.name);
            let newest = if file.moment.is_some() { Some(file) } else { earlier.remove(&id) };
            self.figures.extend(newest.map(|figures| (id, figures)));
        }

        let mut faults = simulation.guard().faults();
        faults.retain(|fault| !self.faults_of_setup.contains(fault));
        faults.extend_from_slice(&self.faults_of_setup);
        let remarks = [inspection.remarks, self.uninspected.clone()].concat();
        Ok(State { faults, figures: self.figures.clone(), remarks })
    }
}
