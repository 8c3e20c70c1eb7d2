//! Compiles a shader with the newest edits that work. It knows no threads and no device.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use field_core::Diagnostic;

use crate::build::{self, ShaderBuild};
use crate::edit::Edit;
use crate::lower::{Lowered, lower};
use crate::stages::{Stages, Unit};
use crate::{Report, Timing};

pub(crate) type Edits = BTreeMap<String, Arc<Edit>>;
pub(crate) type Make<'a, P> = dyn FnMut(&ShaderBuild) -> field_core::Result<P> + Send + 'a;

pub(crate) struct Bound<P> {
    pub(crate) build: ShaderBuild,
    /// `None` if the pipeline of the base runs this build too.
    pub(crate) pipeline: Option<P>,
    /// The edits that were left out, by slot.
    pub(crate) refused: BTreeMap<String, Report>,
}

pub(crate) enum BindFailure {
    /// The shader itself is at fault.
    Shader(Report),
    /// The shader is sound, but a slot has no text that fits it.
    Slot(Report),
}

enum Fault {
    Shader(Report),
    /// By index. Each of these slots goes back to its last good text.
    Slots(Vec<(usize, Report)>),
}

/// Builds `stages` with `edits`. Where an edit is missing or fails, the slot keeps its text in `base`.
pub(crate) fn bind<P>(
    stages: &Arc<Stages>,
    edits: &Edits,
    base: Option<&ShaderBuild>,
    make: &mut Make<'_, P>,
    timing: &mut Timing,
) -> Result<Bound<P>, BindFailure> {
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
    let mut binder = Binder { stages, choices: choices.collect(), same_shader, timing };
    let mut refused = BTreeMap::new();
    loop {
        let faults = match binder.attempt(make) {
            Ok((build, pipeline)) => return Ok(Bound { build, pipeline, refused }),
            Err(Fault::Shader(report)) => return Err(BindFailure::Shader(report)),
            Err(Fault::Slots(faults)) => faults,
        };
        for (index, report) in faults {
            let name = stages.slots[index].clone();
            binder.choices[index].pop();
            if binder.choices[index].is_empty() {
                return Err(BindFailure::Slot(report));
            }
            refused.insert(name, report);
        }
    }
}

struct Binder<'a> {
    stages: &'a Arc<Stages>,
    /// For each slot, the edits left to try, last first.
    choices: Vec<Vec<Arc<Edit>>>,
    /// An earlier build of the same files, whose parts can be reused.
    same_shader: Option<&'a ShaderBuild>,
    timing: &'a mut Timing,
}

fn timed<T>(sum: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *sum += start.elapsed();
    result
}

impl Binder<'_> {
    fn edit(&self, slot: usize) -> &Arc<Edit> {
        &self.choices[slot][self.choices[slot].len() - 1]
    }

    fn attempt<P>(&mut self, make: &mut Make<'_, P>) -> Result<(ShaderBuild, Option<P>), Fault> {
        let units =
            (0..self.stages.each.len()).map(|stage| self.compile(stage)).collect::<Result<Vec<_>, _>>()?;
        let constants = self.stages.sources.compiler.check_constants(units.iter().map(|unit| &unit.compiled));
        constants.map_err(|fault| self.blame(&[], &[fault.in_file(&self.stages.name)]))?;
        let slots = self.lower(&units)?;
        let is_changed =
            |index: usize| self.same_shader.is_none_or(|base| !base.slots[index].same_code(&slots[index]));
        let changed: Vec<_> = (0..slots.len()).filter(|&index| is_changed(index)).collect();
        if let Some(base) = self.same_shader.filter(|_| changed.is_empty()) {
            return Ok((ShaderBuild { slots, ..base.clone() }, None));
        }
        let start = Instant::now();
        let mut modules = units.iter().map(|unit| self.link(unit, &slots)).collect::<Result<Vec<_>, _>>()?;
        let amended = self.stages.sources.amendments.iter().try_for_each(|amendment| {
            let (texts, words) = (build::texts(&units, &slots), build::words(&slots));
            modules.iter_mut().try_for_each(|module| amendment.0(module, &texts, &words))
        });
        let prepared = amended.map_err(Into::into).and_then(|()| self.stages.sources.recipe.prepare(modules));
        self.timing.compiling += start.elapsed();

        let made = prepared.and_then(|prepared| {
            let (stages, linked) = (self.stages.clone(), slots.clone());
            let build = ShaderBuild { stages, units, slots, linked, prepared: prepared.into() };
            timed(&mut self.timing.pipeline, || make(&build)).map(|pipeline| (build, Some(pipeline)))
        });
        made.map_err(|error| {
            let faults = error.to_diagnostics(&self.stages.name);
            self.blame(if self.same_shader.is_some() { &changed } else { &[] }, &faults)
        })
    }

    fn compile(&mut self, stage: usize) -> Result<Arc<Unit>, Fault> {
        let (kind, blank) = &self.stages.each[stage];
        let glsl_serial = |edit: &Edit| edit.glsl().map(|_| edit.serial);
        let is_changed = |&index: &usize| {
            glsl_serial(self.edit(index))
                != self.same_shader.and_then(|base| glsl_serial(&base.slots[index].edit))
        };
        let own = blank.slots().iter().filter_map(|name| self.stages.index_of(name));
        let changed: Vec<_> = own.filter(is_changed).collect();
        let mut filled = match self.same_shader {
            Some(base) if changed.is_empty() => return Ok(base.units[stage].clone()),
            Some(base) => base.units[stage].filled.clone(),
            None => blank.clone(),
        };
        for &index in &changed {
            let edit = self.edit(index);
            let text = edit.glsl().unwrap_or_else(|| edit.origin.with_text(""));
            filled
                .fill(&self.stages.slots[index], &text)
                .map_err(|error| self.blame(&[index], error.diagnostics()))?;
        }
        let error = match timed(&mut self.timing.compiling, || filled.compile(*kind)) {
            Ok(compiled) => return Ok(Arc::new(Unit::new(filled, compiled))),
            Err(error) => error,
        };

        if self.same_shader.is_none() && !changed.is_empty() {
            let alone = timed(&mut self.timing.compiling, || blank.compile(*kind));
            alone.map_err(|error| self.blame(&[], error.diagnostics()))?;
        }
        let is_named =
            |index: &usize| error.diagnostics().iter().any(|found| self.edit(*index).is_subject_of(found));
        // An error elsewhere, such as a name that is now defined twice, came with one of the new edits.
        let new: Vec<_> = changed.iter().copied().filter(|&index| self.choices[index].len() > 1).collect();
        let suspects = match changed.iter().copied().find(is_named) {
            Some(culprit) => vec![culprit],
            None if new.is_empty() => changed,
            None => new,
        };
        Err(self.blame(&suspects, error.diagnostics()))
    }

    fn lower(&mut self, units: &[Arc<Unit>]) -> Result<Vec<Arc<Lowered>>, Fault> {
        let mut slots = Vec::new();
        for (index, name) in self.stages.slots.iter().enumerate() {
            let edit = self.edit(index).clone();
            slots.push(match self.same_shader.map(|base| &base.slots[index]) {
                Some(kept) if kept.edit.serial == edit.serial => kept.clone(),
                _ => timed(&mut self.timing.lowering, || lower(&edit, name, index, units))
                    .map_err(|report| Fault::Slots(vec![(index, report)]))?
                    .into(),
            });
        }
        Ok(slots)
    }

    fn link(&self, unit: &Unit, slots: &[Arc<Lowered>]) -> Result<field_spirv::Module, Fault> {
        let mut module = unit.compiled.module().clone();
        for (index, name) in self.stages.slots.iter().enumerate().filter(|(_, name)| unit.has_slot(name)) {
            let linked = slots[index].link(name, &mut module, unit, &self.stages.sources.compiler);
            linked
                .map_err(|faults| self.blame(&[index], &faults.or_in_file(self.edit(index).origin.name())))?;
        }
        Ok(module)
    }

    /// With no suspects, the shader itself is to blame.
    fn blame(&self, suspects: &[usize], faults: &[Diagnostic]) -> Fault {
        let report = |&index: &usize| (index, Report::about(self.edit(index), faults.iter().cloned()));
        match suspects {
            [] => Fault::Shader(Report::new(faults.iter().cloned())),
            _ => Fault::Slots(suspects.iter().map(report).collect()),
        }
    }
}
