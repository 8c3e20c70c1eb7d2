//! For a host that inspects more than its loader was asked to, as a window does, and must still report only that.

use field_diagnostic::MovedLines;
use field_inspect::{FileFigures, Inspection};

use super::Simulation;
use crate::SourceText;
use crate::plan::split_target;

/// The files and the lines that [`Loader::inspect`](crate::Loader::inspect) was asked for.
#[derive(Clone, Debug)]
pub struct AskedLines {
    /// Without a line, the whole file.
    places: Vec<(SourceText, Option<u32>)>,
    is_following: bool,
}

impl Simulation {
    /// What its loader was asked to inspect. Call it before any edit: the lines then follow their texts.
    #[doc(hidden)]
    pub fn asked_lines(&self) -> AskedLines {
        let code = self.code();
        let places = self.loader.targets.inspected.iter().flat_map(|target| {
            let (file, line, _) = split_target(target);
            // The scene would not have loaded with a file that it does not use.
            code.files_named(file, line.is_some())
                .unwrap_or_default()
                .into_iter()
                .map(move |file| (file, line))
        });
        AskedLines { places: places.collect(), is_following: self.loader.targets.followed.is_some() }
    }

    /// The shader of the first pass that runs at each step, by its name in [`source_texts`](Self::source_texts).
    #[doc(hidden)]
    pub fn first_shader_of_a_step(&self) -> Option<&str> {
        let program = self.outline.script.step.programs().next()?;
        self.outline.programs[program].spec.stages().next().map(|(_, source)| source.name())
    }

    /// Begins new pipelines for a selection that was given straight to its [`inspector`](Self::inspector).
    pub fn follow_selection(&mut self) {
        self.programs.iter_mut().for_each(|program| program.follow_selection());
    }

    /// Leaves only these lines in the [`setup_inspection`](Self::setup_inspection).
    #[doc(hidden)]
    pub fn narrow_setup_inspection(&mut self, asked: &AskedLines) {
        self.setup_inspection.iter_mut().for_each(|inspection| asked.narrow(inspection));
        self.setup_inspection.take_if(|inspection| inspection.files.is_empty());
    }
}

impl AskedLines {
    /// The file that was named first.
    pub fn first_file(&self) -> Option<&SourceText> {
        self.places.first().map(|(file, _)| file)
    }

    /// Takes all other lines out of what [`Simulation::inspection`] has returned.
    pub fn narrow(&self, inspection: &mut Inspection) {
        inspection.files.retain_mut(|file| self.narrow_file(file));
        inspection.remarks.retain(|it| self.places.iter().any(|(file, _)| *file.name == *it.file()));
        let mut trail = inspection.trail.take().filter(|_| self.is_following);
        for trail in trail.iter_mut() {
            trail.values.retain(|value| inspection.line(&value.file, value.line).is_some());
        }
        inspection.trail = trail;
    }

    /// Says whether any of it was asked for.
    fn narrow_file(&self, figures: &mut FileFigures) -> bool {
        let mut lines = Vec::new();
        for (file, line) in self.places.iter().filter(|(file, _)| *file.short_name == *figures.name) {
            let Some(line) = *line else { return true };
            lines.extend(match file.text.as_ref().zip(figures.text.as_ref()) {
                Some((old, new)) => MovedLines::between(old, new).perhaps_edited(line),
                None => Some(line),
            });
        }
        figures.is_whole = false;
        figures.lines.retain(|it| lines.contains(&it.line));
        !figures.lines.is_empty()
    }
}
