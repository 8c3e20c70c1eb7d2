//! A shader compiled with one text in each slot.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use field_core::Diagnostic;
use field_diagnostic::Span;
use field_glsl::{FileRead, Stage};
use field_program::Prepared;
use field_spirv::Place;

use crate::Report;
use crate::lower::{Lowered, TABLE_LEN};
use crate::stages::{Stages, Unit};

#[derive(Clone, Debug)]
pub(crate) struct ShaderBuild {
    pub(crate) stages: Arc<Stages>,
    /// In the order of `stages.slots`.
    pub(crate) slots: Vec<Arc<Lowered>>,
    /// The slots as they were when `prepared` was made. Edits since then have left their code as it was.
    pub(crate) linked: Vec<Arc<Lowered>>,
    /// In the order of `stages.each`.
    pub(crate) units: Vec<Arc<Unit>>,
    pub(crate) prepared: Arc<Prepared>,
}

impl ShaderBuild {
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

    pub(crate) fn slot_includes(&self, slot: &str) -> impl Iterator<Item = &FileRead> {
        self.units.iter().flat_map(move |unit| unit.filled.slot_files(slot))
    }

    /// The file that a slot's text came from, and those that it includes.
    pub(crate) fn slot_files(&self, slot: &str) -> impl Iterator<Item = &FileRead> {
        self.slot(slot).and_then(|slot| slot.edit.file.as_ref()).into_iter().chain(self.slot_includes(slot))
    }

    /// Every file that went into it, as it was then.
    pub(crate) fn files(&self) -> impl Iterator<Item = &FileRead> {
        self.stages.files.iter().chain(self.stages.slots.iter().flat_map(|slot| self.slot_files(slot)))
    }

    /// Those of them that a save should change it by.
    pub(crate) fn watched_files(&self) -> impl Iterator<Item = &FileRead> {
        self.files().skip(if self.stages.sources.is_watched { 0 } else { self.stages.files.len() })
    }

    fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.units.iter().flat_map(|unit| unit.compiled.warnings()).chain(self.prepared.warnings())
    }

    pub(crate) fn shader_report(&self) -> Report {
        let is_a_slots = |found: &&Diagnostic| self.slots.iter().any(|slot| slot.edit.is_subject_of(found));
        Report::new(self.warnings().filter(|found| !is_a_slots(found)).cloned())
    }

    pub(crate) fn slot_report(&self, slot: &Lowered) -> Report {
        let mut report = slot.report.clone();
        report.diagnostics.extend(self.warnings().filter(|found| slot.edit.is_subject_of(found)).cloned());
        report
    }
}

pub(crate) type Texts = BTreeMap<Arc<str>, Arc<str>>;
pub(crate) type Words = BTreeMap<Arc<str>, Vec<(Span, String)>>;

pub(crate) fn texts(units: &[Arc<Unit>], slots: &[Arc<Lowered>]) -> Texts {
    let programs = slots.iter().filter(|slot| slot.stack.is_some());
    let programs = programs.map(|slot| (slot.edit.origin.name().into(), slot.edit.text.clone()));
    units.iter().flat_map(|unit| unit.filled.texts()).chain(programs).collect()
}

pub(crate) fn words(slots: &[Arc<Lowered>]) -> Words {
    let tops = |slot: &Arc<Lowered>| {
        Some((slot.edit.origin.name().into(), slot.stack.as_ref()?.glsl.tops().to_vec()))
    };
    slots.iter().filter_map(tops).collect()
}

/// A shader's stages in SPIR-V, with its slots filled in: what a pipeline is made from.
#[derive(Clone, Debug)]
pub struct Modules {
    pub(crate) build: ShaderBuild,
    pub(crate) constants: Vec<(u32, u32)>,
}

impl Modules {
    pub(crate) fn unfit_to_run(build: &ShaderBuild) -> Self {
        Self { build: build.clone(), constants: Vec::new() }
    }

    /// The stages with their reflection, their lines and what there is to bind.
    pub fn prepared(&self) -> &Arc<Prepared> {
        &self.build.prepared
    }

    /// Each stage with its SPIR-V: compute alone, or vertex and then fragment. Each entry point is `main`.
    pub fn stages(&self) -> impl Iterator<Item = (Stage, &[u32])> {
        let stages = self.build.stages.each.iter().zip(self.build.prepared.stages());
        stages.map(|((stage, _), prepared)| (*stage, prepared.words()))
    }

    /// The SPIR-V of one stage, which is empty if the shader has no such stage.
    pub fn words(&self, stage: Stage) -> &[u32] {
        self.stages().find(|(known, _)| *known == stage).map_or(&[], |(_, words)| words)
    }

    /// The `uint` specialization constants that every stage must be given, as pairs of an id and a value: the recipe's
    /// and the slots'. From [`Shader::check`](crate::Shader::check) or [`Editor::modules`](crate::Editor::modules)
    /// there are none, and the modules are not fit to run.
    pub fn constants(&self) -> &[(u32, u32)] {
        &self.constants
    }

    /// The names of the slots, in order of appearance.
    pub fn slots(&self) -> &[String] {
        &self.build.stages.slots
    }

    /// The files that the stages were read from, with their includes but without those of their slots.
    pub fn files(&self) -> Vec<FileRead> {
        self.build.stages.files.clone()
    }

    /// The text of each file, include and slot that the modules' lines name, as it was compiled.
    pub fn texts(&self) -> Texts {
        texts(&self.build.units, &self.build.slots)
    }

    /// For each text in StackSL, each word that runs, with the variable that holds the top of the stack after it.
    #[doc(hidden)]
    pub fn words_of_slots(&self) -> Words {
        words(&self.build.slots)
    }

    /// Where the lines of the modules' StackSL are now, after edits that needed no new code. A line whose words have been
    /// spread over several goes to line 0.
    #[doc(hidden)]
    pub fn moved_lines(&self) -> HashMap<Place, Place> {
        let (mut moved, slots) = (HashMap::new(), self.build.linked.iter().zip(&self.build.slots));
        for (old, new) in slots.flat_map(|(old, new)| old.places().zip(new.places())) {
            let known = moved.entry(old).or_insert_with(|| new.clone());
            known.line = if *known == new { new.line } else { 0 };
        }
        moved
    }

    /// The files that a slot's GLSL includes.
    #[doc(hidden)]
    pub fn slot_files(&self, slot: &str) -> Vec<FileRead> {
        self.build.slot_includes(slot).cloned().collect()
    }

    /// The warnings of the shader, and then the problems, warnings and notes of each slot.
    pub fn reports(&self) -> impl Iterator<Item = Report> {
        let slots = self.build.slots.iter().map(|slot| self.build.slot_report(slot));
        std::iter::once(self.build.shader_report()).chain(slots)
    }
}
