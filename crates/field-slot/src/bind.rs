//! Compiles a shader with the newest edits that work. It knows no threads and no device.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use field_glsl::FileRead;

use crate::build::{Build, Unit};
use crate::edit::Edit;
use crate::lower::{Lowered, lower};
use crate::stages::{Stages, shader_report};
use crate::{Diagnostic, Language, Report, Timing};

pub(crate) type Edits = BTreeMap<String, Arc<Edit>>;
pub(crate) type Make<'a, P> = dyn FnMut(&Build) -> field_core::Result<P> + Send + 'a;

pub(crate) struct Bound<P> {
    pub(crate) build: Build,
    /// `None` if the pipeline of the base runs this build too.
    pub(crate) pipeline: Option<P>,
    /// The edits that were left out, by slot.
    pub(crate) refused: BTreeMap<String, Report>,
}

pub(crate) enum Failure {
    /// The shader itself is at fault.
    Shader(Report),
    /// The shader is sound, but a slot has no text that fits it.
    Slot(Report),
}

enum Fault {
    Fatal(Failure),
    /// By index. Each of these slots goes back to its last good text.
    Slots(Vec<(usize, Report)>),
}

/// What binding found out along the way, whether or not it succeeded.
#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) timing: Timing,
    /// The files that each GLSL slot's edit includes.
    pub(crate) includes: BTreeMap<String, Vec<FileRead>>,
}

/// Builds `stages` with `edits`. Where an edit is missing or fails, the slot keeps its text in `base`.
pub(crate) fn bind<P>(
    stages: &Arc<Stages>,
    edits: &Edits,
    base: Option<&Build>,
    make: &mut Make<'_, P>,
    notes: &mut Notes,
) -> Result<Bound<P>, Failure> {
    let choices = stages.slots.iter().map(|name| {
        let kept = base.and_then(|base| base.slot(name)).map(|slot| slot.edit.clone());
        let kept = kept.unwrap_or_else(|| Arc::new(Edit::blank(name)));
        match edits.get(name) {
            Some(edit) if base.is_none() => vec![edit.clone()],
            Some(edit) if edit.serial != kept.serial => vec![kept, edit.clone()],
            _ => vec![kept],
        }
    });
    let same_shader = base.filter(|base| Arc::ptr_eq(&base.stages, stages));
    let mut binder = Binder { stages, choices: choices.collect(), same_shader, notes };
    binder.note_includes();
    let reads_push_block = |edit: &Arc<Edit>| edit.language == Language::StackSl && edit.text.contains('?');
    if binder.choices.iter().flatten().any(reads_push_block) {
        binder.verify()?;
    }
    let mut refused = BTreeMap::new();
    loop {
        let faults = match binder.attempt(make) {
            Ok((build, pipeline)) => return Ok(Bound { build, pipeline, refused }),
            Err(Fault::Fatal(failure)) => return Err(failure),
            Err(Fault::Slots(faults)) => faults,
        };
        for (index, report) in faults {
            binder.choices[index].pop();
            if binder.choices[index].is_empty() {
                binder.verify()?;
                return Err(Failure::Slot(report));
            }
            refused.insert(stages.slots[index].clone(), report);
        }
    }
}

struct Binder<'a> {
    stages: &'a Arc<Stages>,
    /// For each slot, the edits left to try, last first.
    choices: Vec<Vec<Arc<Edit>>>,
    /// An earlier build of the same files, whose parts can be reused.
    same_shader: Option<&'a Build>,
    notes: &'a mut Notes,
}

fn timed<T>(sum: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *sum += start.elapsed();
    result
}

impl Binder<'_> {
    fn verify(&mut self) -> Result<(), Failure> {
        timed(&mut self.notes.timing.compiling, || self.stages.verify()).map_err(Failure::Shader)
    }

    fn note_includes(&mut self) {
        for (name, choices) in self.stages.slots.iter().zip(&self.choices) {
            let is_new = choices.len() > 1 || self.same_shader.is_none();
            let Some(edit) = choices.last().filter(|_| is_new) else { continue };
            let host =
                self.stages.each.iter().map(|(_, blank)| blank).find(|blank| blank.slots().contains(name));
            let mut files = Vec::new();
            if let Some(blank) =
                host.filter(|_| edit.language == Language::Glsl && edit.text.contains("include"))
            {
                let mut filled = blank.clone();
                files = match filled.fill(name, &edit.origin.with_text(&*edit.text)) {
                    Ok(()) => filled.slot_files(name).to_vec(),
                    Err(error) => error.files().to_vec(),
                };
            }
            self.notes.includes.insert(name.clone(), files);
        }
    }

    fn attempt<P>(&mut self, make: &mut Make<'_, P>) -> Result<(Build, Option<P>), Fault> {
        let slots = self.lower()?;
        let units = (0..self.stages.each.len()).map(|stage| self.compile(stage, &slots));
        let units = units.collect::<Result<_, _>>()?;
        let build = Build { stages: self.stages.clone(), units, slots };
        let is_reused =
            |base: &Build| base.units.iter().zip(&build.units).all(|(old, new)| Arc::ptr_eq(old, new));
        if self.same_shader.is_some_and(is_reused) {
            return Ok((build, None));
        }
        let words = build.units.iter().map(|unit| unit.compiled.words());
        timed(&mut self.notes.timing.compiling, || self.stages.learn(words))
            .map_err(|report| Fault::Fatal(Failure::Shader(report)))?;
        match timed(&mut self.notes.timing.pipeline, || make(&build)) {
            Ok(pipeline) => Ok((build, Some(pipeline))),
            Err(error) => {
                let whole = Report::new([Diagnostic::error(&self.stages.name, &error)]);
                if self.same_shader.is_none() {
                    return Err(Fault::Fatal(Failure::Shader(whole)));
                }
                let explain = |slot: &Lowered| vec![Diagnostic::error(slot.edit.origin.name(), &error)];
                Err(self.blame(&build.slots, |index| self.is_changed(index, &build.slots), explain, whole))
            }
        }
    }

    fn lower(&mut self) -> Result<Vec<Arc<Lowered>>, Fault> {
        let mut slots = Vec::new();
        for (index, (name, choices)) in self.stages.slots.iter().zip(&self.choices).enumerate() {
            let edit = &choices[choices.len() - 1];
            slots.push(match self.same_shader.map(|base| &base.slots[index]) {
                Some(kept) if kept.edit.serial == edit.serial => kept.clone(),
                _ => timed(&mut self.notes.timing.lowering, || {
                    lower(edit, name, index, self.stages.push_block(name))
                })
                .map_err(|report| Fault::Slots(vec![(index, report)]))?
                .into(),
            });
        }
        Ok(slots)
    }

    fn is_changed(&self, index: usize, slots: &[Arc<Lowered>]) -> bool {
        self.same_shader.is_none_or(|base| !base.slots[index].same_code(&slots[index]))
    }

    fn compile(&mut self, stage: usize, slots: &[Arc<Lowered>]) -> Result<Arc<Unit>, Fault> {
        let (kind, blank) = &self.stages.each[stage];
        let own = blank.slots().iter().filter_map(|name| self.stages.index_of(name));
        let changed: Vec<_> = own.filter(|&index| self.is_changed(index, slots)).collect();
        let mut filled = match self.same_shader {
            Some(base) if changed.is_empty() => return Ok(base.units[stage].clone()),
            Some(base) => base.units[stage].filled.clone(),
            None => blank.clone(),
        };
        let mut unfilled = None;
        let compiled = timed(&mut self.notes.timing.compiling, || {
            for &index in &changed {
                filled
                    .fill(&self.stages.slots[index], &slots[index].code)
                    .inspect_err(|_| unfilled = Some(index))?;
            }
            filled.compile(*kind)
        });
        let error = match compiled {
            Ok(compiled) => return Ok(Arc::new(Unit { filled, compiled })),
            Err(error) => error,
        };
        self.verify().map_err(Fault::Fatal)?;
        let is_named =
            |index: &usize| error.diagnostics().iter().any(|found| slots[*index].is_subject_of(found));
        let culprit = unfilled.or_else(|| changed.iter().copied().find(is_named));
        // An error elsewhere, such as a name that is now defined twice, came with one of the new edits.
        let is_new = |index: usize| changed.contains(&index) && self.choices[index].len() > 1;
        let is_suspect = |index| culprit.map_or_else(|| is_new(index), |culprit| index == culprit);
        let explain = |slot: &Lowered| error.diagnostics().iter().map(|found| slot.explain(found)).collect();
        Err(self.blame(slots, is_suspect, explain, shader_report(&error)))
    }

    fn blame(
        &self,
        slots: &[Arc<Lowered>],
        is_suspect: impl Fn(usize) -> bool,
        explain: impl Fn(&Lowered) -> Vec<Diagnostic>,
        otherwise: Report,
    ) -> Fault {
        let suspects = slots.iter().enumerate().filter(|(index, _)| is_suspect(*index));
        let faults: Vec<_> =
            suspects.map(|(index, slot)| (index, Report::about(&slot.edit, explain(slot)))).collect();
        if faults.is_empty() { Fault::Fatal(Failure::Slot(otherwise)) } else { Fault::Slots(faults) }
    }
}
