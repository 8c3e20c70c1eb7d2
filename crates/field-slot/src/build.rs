//! A shader compiled with one text in each slot.

use std::sync::Arc;

use field_glsl::{Compiled, Expanded, FileRead, Stage};

use crate::lower::{Lowered, TABLE_LEN};
use crate::stages::Stages;
use crate::{Diagnostic, Report};

#[derive(Debug)]
pub(crate) struct Unit {
    /// Kept so that an edit of one slot does not read the includes of the others again.
    pub(crate) filled: Expanded,
    pub(crate) compiled: Compiled,
}

#[derive(Clone, Debug)]
pub(crate) struct Build {
    pub(crate) stages: Arc<Stages>,
    /// In the order of `stages.slots`.
    pub(crate) slots: Vec<Arc<Lowered>>,
    /// In the order of `stages.each`.
    pub(crate) units: Vec<Arc<Unit>>,
}

impl Build {
    pub(crate) fn slot(&self, name: &str) -> Option<&Arc<Lowered>> {
        self.slots.get(self.stages.index_of(name)?)
    }

    /// What the buffer of numbers must start with.
    pub(crate) fn numbers(&self) -> Vec<[f32; 4]> {
        let mut numbers = Vec::new();
        for (index, slot) in self.slots.iter().enumerate().filter(|(_, slot)| !slot.table().is_empty()) {
            numbers.resize(index * TABLE_LEN, [0.0; 4]);
            numbers.extend_from_slice(slot.table());
        }
        numbers
    }

    fn warnings(&self) -> impl Iterator<Item = &field_glsl::Diagnostic> {
        self.units.iter().flat_map(|unit| unit.compiled.warnings())
    }

    pub(crate) fn shader_report(&self) -> Report {
        let own = self.warnings().filter(|found| !self.slots.iter().any(|slot| slot.is_subject_of(found)));
        Report::new(own.map(|found| Diagnostic::from_glsl(found, None)))
    }

    pub(crate) fn slot_report(&self, slot: &Lowered) -> Report {
        let mut report = slot.report.clone();
        let own = self.warnings().filter(|found| slot.is_subject_of(found));
        report.diagnostics.extend(own.map(|found| slot.explain(found)));
        report
    }
}

/// A shader's stages in SPIR-V, with its slots filled in: what a pipeline is made from.
#[derive(Clone, Debug)]
pub struct Modules {
    pub(crate) build: Build,
    pub(crate) constants: Vec<(u32, u32)>,
}

impl Modules {
    /// Each stage with its SPIR-V: compute alone, or vertex and then fragment. Each entry point is `main`.
    pub fn stages(&self) -> impl Iterator<Item = (Stage, &[u32])> {
        let stages = self.build.stages.each.iter().zip(&self.build.units);
        stages.map(|((stage, _), unit)| (*stage, unit.compiled.words()))
    }

    /// The SPIR-V of one stage, which is empty if the shader has no such stage.
    pub fn words(&self, stage: Stage) -> &[u32] {
        self.stages().find(|(known, _)| *known == stage).map_or(&[], |(_, words)| words)
    }

    /// The `uint` specialization constants that every stage must be given, as pairs of an id and a value.
    /// From [`Shader::check`](crate::Shader::check) or [`Editor::modules`](crate::Editor::modules) there are none,
    /// and the modules are not fit to run.
    pub fn constants(&self) -> &[(u32, u32)] {
        &self.constants
    }

    /// The names of the slots, in order of appearance.
    pub fn slots(&self) -> &[String] {
        &self.build.stages.slots
    }

    /// The files that the stages were read from, with their includes but without those of their slots.
    pub fn files(&self) -> Vec<FileRead> {
        self.build.stages.each.iter().flat_map(|(_, blank)| blank.files()).collect()
    }

    /// The files that a slot's GLSL includes.
    pub fn slot_files(&self, slot: &str) -> Vec<FileRead> {
        self.build.units.iter().flat_map(|unit| unit.filled.slot_files(slot)).cloned().collect()
    }

    /// The warnings of the shader, and then the problems, warnings and notes of each slot.
    pub fn reports(&self) -> impl Iterator<Item = Report> {
        let slots = self.build.slots.iter().map(|slot| self.build.slot_report(slot));
        std::iter::once(self.build.shader_report()).chain(slots)
    }
}
