//! One shader's part in a change: what it has read, and what came of building that.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use field_core::Diagnostic;
use field_glsl::FileRead;

use crate::bind::{BindFailure, Bound, Edits, Make, bind};
use crate::build::ShaderBuild;
use crate::stages::Stages;
use crate::state::{HeldBack, MemberId, Reload, Remakes, Shared, SlotState, State};
use crate::{Report, Timing};

/// What there is to do, as of one moment.
pub(crate) struct Job {
    pub(crate) base: ShaderBuild,
    /// Every slot's newest edit, which a new shader is tried with, and those of them that have no report yet.
    all: Edits,
    unsettled: Edits,
    /// The shader to try in place of the base's, or why there is none.
    new_shader: Option<Result<Arc<Stages>, Report>>,
    /// Whether that is newly read, and not one that was held up.
    is_reload: bool,
    /// The edits that are left out for another shader's sake.
    withdrawn: BTreeMap<String, Report>,
    pub(crate) held_back: Vec<HeldBack>,
    /// The files that the result can be made of, beyond the base's.
    pub(crate) read: Vec<FileRead>,
    refusals: u64,
    remakes: Remakes,
    start: Instant,
}

pub(crate) struct Outcome<P> {
    /// `None` if the base stays as it is.
    build: Option<ShaderBuild>,
    pub(crate) pipeline: Option<P>,
    /// The edits to report on, and why some of them were refused.
    tried: Edits,
    refused: BTreeMap<String, Report>,
    shader_report: Option<Report>,
    has_remake_failed: bool,
    reload: Reload,
    timing: Timing,
}

impl Job {
    /// Reads all the files that the shader's outstanding work needs.
    pub(crate) fn read(shared: &Shared) -> Self {
        let mut state = shared.state.lock();
        let edits = |is_chosen: fn(&SlotState) -> bool| -> Edits {
            let chosen = state.slots.iter().filter(|(_, slot)| is_chosen(slot));
            chosen.map(|(name, slot)| (name.clone(), slot.wanted.clone())).collect()
        };
        let mut job = Self {
            base: state.newest().clone(),
            all: edits(|_| true),
            unsettled: edits(|slot| !slot.is_settled()),
            new_shader: None,
            is_reload: matches!(state.reload, Reload::Asked),
            withdrawn: BTreeMap::new(),
            held_back: Vec::new(),
            read: Vec::new(),
            refusals: state.refusals,
            remakes: state.remakes,
            start: Instant::now(),
        };
        match &state.reload {
            Reload::Asked => state.reload = Reload::UnderWay,
            Reload::HeldUp(stages) => {
                (job.read, job.new_shader) = (stages.files.clone(), Some(Ok(stages.clone())))
            }
            Reload::Done | Reload::UnderWay => {}
        }
        drop(state);

        let sources = job.base.stages.sources.clone();
        if job.is_reload {
            let (stages, files) = Stages::read(&sources);
            shared.state.lock().files = files.clone();
            (job.read, job.new_shader) = (files, Some(stages));
        }
        for (name, edit) in if job.new_shader.is_some() { &job.all } else { &job.unsettled } {
            let includes = edit.includes(&sources.compiler);
            job.read.extend(edit.file.iter().chain(&includes).cloned());
            shared.state.lock().slots.entry(name.clone()).and_modify(|slot| slot.includes = includes);
        }
        // A new shader reads the includes of the texts that its slots fall back on too.
        let kept = job.base.slots.iter().filter(|_| job.new_shader.is_some());
        job.read.extend(kept.flat_map(|slot| slot.edit.includes(&sources.compiler)).collect::<Vec<_>>());
        job
    }

    /// Those of `files` that the base was not made of.
    pub(crate) fn news<'a>(&self, files: impl Iterator<Item = &'a FileRead>) -> Vec<FileRead> {
        files.filter(|file| !self.base.files().any(|old| old == *file)).cloned().collect()
    }

    pub(crate) fn build<P>(&self, make: &mut Make<'_, P>) -> Outcome<P> {
        let mut timing = Timing::default();
        let mut bind = |stages: &Arc<Stages>, edits: &Edits| {
            let mut edits = edits.clone();
            edits.retain(|name, _| !self.withdrawn.contains_key(name));
            bind(stages, &edits, Some(&self.base), make, &mut timing)
        };
        let (with_new_shader, shader_report, reload) = match &self.new_shader {
            None => (None, None, Reload::Done),
            Some(Err(report)) => (None, Some(report.clone()), Reload::Done),
            Some(Ok(stages)) => match bind(stages, &self.all) {
                Ok(bound) => {
                    let report = bound.build.shader_report();
                    (Some(bound), Some(report), Reload::Done)
                }
                Err(BindFailure::Shader(report)) if self.is_reload => (None, Some(report), Reload::Done),
                // The fault may have come with the edit, so the next one tries again.
                Err(BindFailure::Shader(report)) => (None, Some(report), Reload::HeldUp(stages.clone())),
                Err(BindFailure::Slot(report)) => {
                    let why = Diagnostic::error("it is not reloaded until the text of its slots fits it");
                    let report =
                        Report::new([why.in_file(&stages.name)].into_iter().chain(report.diagnostics));
                    (None, self.is_reload.then_some(report), Reload::HeldUp(stages.clone()))
                }
            },
        };
        let tried = if with_new_shader.is_some() { &self.all } else { &self.unsettled }.clone();
        let (build, pipeline, mut refused) =
            match with_new_shader.map_or_else(|| bind(&self.base.stages, &tried), Ok) {
                Ok(Bound { build, pipeline, refused }) => (Some(build), pipeline, refused),
                Err(BindFailure::Shader(report) | BindFailure::Slot(report)) => {
                    (None, None, tried.keys().map(|name| (name.clone(), report.clone())).collect())
                }
            };
        refused.extend(self.withdrawn.clone());
        let mut outcome = Outcome {
            build,
            pipeline,
            tried,
            refused,
            shader_report,
            reload,
            timing,
            has_remake_failed: false,
        };
        if self.remakes.answered != self.remakes.asked && outcome.pipeline.is_none() {
            let same = self.result(&outcome).clone();
            match make(&same) {
                Ok(pipeline) => (outcome.build, outcome.pipeline) = (Some(same), Some(pipeline)),
                Err(why) => {
                    outcome.shader_report = Some(Report::new(why.to_diagnostics(&same.stages.name)));
                    outcome.has_remake_failed = true;
                }
            }
        }
        if self.remakes.has_failed && outcome.pipeline.is_some() && outcome.shader_report.is_none() {
            outcome.shader_report = Some(self.result(&outcome).shader_report());
        }
        outcome
    }

    /// What the shader runs after this outcome.
    pub(crate) fn result<'a, P>(&'a self, outcome: &'a Outcome<P>) -> &'a ShaderBuild {
        outcome.build.as_ref().unwrap_or(&self.base)
    }

    /// Leaves out the new edit that brought the saved file into `built`, or else the new shader.
    pub(crate) fn withdraw(&mut self, built: &ShaderBuild, save: HeldBack, why: Diagnostic) {
        let is_new = |name: &&String| {
            built.slot(name).map(|slot| slot.edit.serial) != self.base.slot(name).map(|slot| slot.edit.serial)
        };
        let mut new_slots = built.stages.slots.iter().filter(is_new);
        match new_slots
            .find(|name| built.slot_files(name).any(|its| *its == save.file))
            .and_then(|it| self.all.get_key_value(it))
        {
            Some((name, edit)) => _ = self.withdrawn.insert(name.clone(), Report::about(edit, [why])),
            None => self.new_shader = Some(Err(Report::new([why]))),
        }
        self.held_back.push(save);
    }

    /// Whether the owner has since refused what it builds on, or let the shader go.
    pub(crate) fn is_void(&self, state: &State) -> bool {
        state.refusals != self.refusals || state.closed
    }

    pub(crate) fn abandon(&self, state: &mut State) {
        if matches!(state.reload, Reload::UnderWay) {
            state.reload = Reload::Asked;
        }
    }

    /// `party` lists the shaders that change with this one, itself included.
    pub(crate) fn finish<P>(&self, state: &mut State, outcome: &mut Outcome<P>, party: &[MemberId]) {
        let timing = Timing { total: self.start.elapsed(), ..outcome.timing };
        if let Some(build) = outcome.build.take() {
            let must_wait = outcome.pipeline.is_some() || party.len() > 1;
            state.install(build, must_wait.then_some(party));
        }
        if let Some(report) = outcome.shader_report.take() {
            state.report.replace_with(report, timing);
            state.remakes.has_failed = outcome.has_remake_failed;
        }
        if !matches!(state.reload, Reload::Asked) {
            state.reload = outcome.reload.clone();
        }
        state.remakes.answered = self.remakes.asked;
        self.held_back.iter().for_each(|save| state.hold_back(save.clone()));
        state.settle(&outcome.tried, std::mem::take(&mut outcome.refused), timing);
    }
}
