//! The figures of a running scene's lines.

use field_frame::Gpu;
use field_inspect::{Capture, Inspection, Inspector, Selection};

use super::Simulation;
use crate::plan::{Code, Targets};
use crate::{Result, SourceText};

impl Simulation {
    /// Its inspector, for a window, or to follow another invocation. Its files have the names of
    /// [`source_texts`](Self::source_texts).
    pub fn inspector(&self) -> &Inspector {
        &self.inspector
    }

    /// Its shaders, includes and slots, as the next step runs them.
    pub fn source_texts(&self) -> Vec<SourceText> {
        self.code().texts()
    }

    pub(super) fn code(&self) -> Code<'_> {
        Code::new(&self.outline, self.editors().map(|(_, editor)| editor.modules()))
    }

    /// Inspects these lines from now on, and no others. The state stays. It returns at once, and the shaders that it concerns
    /// change over once their new pipelines are made, which their [`editors`](Self::editors) can wait for.
    pub fn inspect(&mut self, selection: Selection) -> Result<()> {
        self.code().check(&selection)?;
        self.inspector.select(selection);
        self.follow_selection();
        Ok(())
    }

    /// As [`inspect`](Self::inspect), in the words of [`Loader::inspect`](crate::Loader::inspect) and
    /// [`follow`](crate::Loader::follow). The captures go on, and it waits until the next step can record the lines.
    #[doc(hidden)]
    pub fn inspect_lines(&mut self, lines: &[String], followed: Option<u32>) -> Result<()> {
        let targets = Targets { inspected: lines.to_vec(), followed, ..self.loader.targets.clone() };
        let (selection, captured) = self.code().select(&targets)?;
        self.inspector.select(selection);
        self.follow_selection();
        self.inspector.follow(followed);
        self.loader.resolved.captured = captured;
        self.loader.targets = targets;
        // A pipeline that could not be made is reported as a notice.
        self.editors().for_each(|(_, editor)| drop(editor.wait()));
        Ok(())
    }

    /// Waits for the submitted steps, and returns the figures of the inspected lines. Their files are as the scene names them.
    pub fn inspection(&self, gpu: &mut Gpu) -> Result<Inspection> {
        let mut inspection = self.inspector.read(gpu)?;
        inspection.rename(|file| self.outline.short_name(file).into());
        Ok(inspection)
    }

    /// The same as it was after this run's setup passes, if any of their lines were inspected.
    pub fn setup_inspection(&self) -> Option<&Inspection> {
        self.setup_inspection.as_ref()
    }

    /// Whether the picture's draws have inspected lines, whose figures then come only with a picture.
    #[doc(hidden)]
    pub fn inspects_the_picture(&self) -> bool {
        let (selection, programs) = (self.inspector.selection(), self.outline.script.picture.programs());
        let code =
            Vec::from_iter(programs.filter_map(|draw| self.programs[draw].editor()).map(|it| it.modules()));
        let files =
            code.iter().flat_map(|it| it.prepared().stages()).flat_map(|stage| stage.module().files());
        let files = Vec::from_iter(files);
        !selection.within(|file| files.iter().any(|it| **it == *file)).is_empty()
    }

    /// The capture that [`Loader::capture`](crate::Loader::capture) was asked for in these words, if its pass has run.
    pub fn capture_in<'a>(&self, inspection: &'a Inspection, target: &str) -> Option<&'a Capture> {
        let wanted = self.loader.resolved.captured.iter().find(|value| value.title == target)?;
        let found = inspection.captures.iter().filter(|capture| wanted.spots.contains(capture.spot()));
        found.max_by_key(|capture| capture.moment())
    }

    pub(super) fn keep_setup_inspection(&mut self, gpu: &mut Gpu) -> Result<()> {
        let mut inspection = self.inspection(gpu)?;
        inspection.files.retain(|file| file.moment.is_some());
        inspection.captures.clear();
        self.setup_inspection = Some(inspection).filter(|it| !it.files.is_empty());
        Ok(())
    }
}
