//! One shader's background work: it watches files, and binds whatever is newest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use field_glsl::FileRead;

use crate::bind::{Bound, Edits, Failure, Make, Notes, bind};
use crate::build::Build;
use crate::crew::Duty;
use crate::edit::{Content, Edit};
use crate::live::Handover;
use crate::stages::Stages;
use crate::state::State;
use crate::watch::{PERIOD, Watch};
use crate::{Diagnostic, Editor, Report, Shader, SlotSource};

pub(crate) struct Worker<P> {
    shader: Shader,
    editor: Editor,
    handover: Arc<Handover<P>>,
    make: Box<Make<'static, P>>,
    /// The shader's files as they were last read.
    files: Vec<FileRead>,
    /// A reloaded shader that only a slot's text holds up. Each edit of a slot tries it again, until it is installed
    /// or a newer one is read.
    held_up: Option<Arc<Stages>>,
    watches: Watches,
    next_look: Instant,
}

/// What there is to do, as of one moment.
struct Job {
    base: Build,
    all: Edits,
    unsettled: Edits,
    reload: Option<u64>,
    refusals: u64,
}

impl Job {
    fn next(state: &State) -> Option<Self> {
        let edits = |all: bool| {
            let chosen = state.slots.iter().filter(|(_, slot)| all || !slot.is_settled);
            chosen.map(|(name, slot)| (name.clone(), slot.wanted.clone())).collect()
        };
        (!state.is_settled()).then(|| Self {
            base: state.newest().clone(),
            all: edits(true),
            unsettled: edits(false),
            reload: (state.reloads_asked != state.reloads_done).then_some(state.reloads_asked),
            refusals: state.refusals,
        })
    }
}

#[derive(Default)]
struct Watches {
    shader: Watch,
    /// By slot: the file that it follows, and what its GLSL includes.
    slots: BTreeMap<String, [Watch; 2]>,
}

impl<P: Send> Duty for Worker<P> {
    fn take_turn(&mut self) -> Option<Instant> {
        if Instant::now() >= self.next_look {
            self.look_at_files();
            self.next_look = Instant::now() + PERIOD;
        }
        let state = self.editor.0.state.lock();
        if state.closed {
            return None;
        }
        let job = Job::next(&state);
        let slots_have_files = state.slots.values().any(|slot| slot.followed.len() + slot.includes.len() > 0);
        drop(state);
        match job {
            Some(job) => {
                self.work(&job);
                Some(Instant::now())
            }
            None => (slots_have_files || self.shader.watch).then_some(self.next_look),
        }
    }
}

impl<P> Worker<P> {
    pub(crate) fn new(
        shader: Shader,
        editor: Editor,
        handover: Arc<Handover<P>>,
        make: Box<Make<'static, P>>,
        files: Vec<FileRead>,
    ) -> Self {
        let (watches, next_look) = (Watches::default(), Instant::now() + PERIOD);
        Self { shader, editor, handover, make, files, held_up: None, watches, next_look }
    }

    fn look_at_files(&mut self) {
        let watches = &mut self.watches;
        if self.shader.watch && watches.shader.has_changed(&self.files) {
            self.editor.reload();
        }
        let state = self.editor.0.state.lock();
        let slots = state
            .slots
            .iter()
            .map(|(name, slot)| (name.clone(), slot.followed.clone(), slot.includes.clone()));
        let slots: Vec<_> = slots.collect();
        drop(state);
        for (name, followed, includes) in slots {
            let slot = self.editor.handle(&name);
            let [own, included] = watches.slots.entry(name).or_default();
            let is_saved = own.has_changed(&followed);
            if !is_saved && !included.has_changed(&includes) {
                continue;
            }
            let _editing = self.editor.0.editing.lock();
            let old = slot.wanted();
            if is_saved && old.origin.path() == followed.first().map(FileRead::path) {
                let (mut edit, read) = old.next(SlotSource(Content::File(old.origin.clone())));
                if edit.fault.is_none() && edit.text.trim().is_empty() {
                    let why = "the file is empty, so the slot keeps its program; a comment alone blanks it";
                    edit = old.failed(edit.origin, why.into());
                }
                slot.submit(edit, read);
            } else if !is_saved {
                slot.submit(Edit::new(old.language, old.text.clone(), old.origin.clone()), Vec::new());
            }
        }
    }

    fn work(&mut self, job: &Job) {
        let start = Instant::now();
        let mut notes = Notes::default();
        let (mut bound, shader_report) = match self.try_new_shader(job, &mut notes) {
            Some(Ok(bound)) => {
                let report = bound.build.shader_report();
                (Some(bound), Some(report))
            }
            Some(Err(report)) => (None, job.reload.map(|_| report)),
            None => (None, None),
        };
        let edits = if bound.is_some() { &job.all } else { &job.unsettled };
        let mut refused = BTreeMap::new();
        if bound.is_none() {
            notes.includes.clear();
            match bind(&job.base.stages, edits, Some(&job.base), &mut *self.make, &mut notes) {
                Ok(slots_only) => bound = Some(slots_only),
                Err(Failure::Shader(report) | Failure::Slot(report)) => {
                    refused = edits.keys().map(|name| (name.clone(), report.clone())).collect();
                }
            }
        }

        let shared = &self.editor.0;
        let mut state = shared.state.lock();
        if state.refusals != job.refusals {
            drop(state);
            return;
        }
        let mut superseded = None;
        notes.timing.total = start.elapsed();
        if let Some(bound) = bound {
            self.held_up.take_if(|held| Arc::ptr_eq(held, &bound.build.stages));
            state.install(bound.build, bound.pipeline.is_some());
            refused = bound.refused;
            superseded = bound.pipeline.and_then(|pipeline| self.handover.pipeline.lock().replace(pipeline));
        }
        if let Some(report) = shader_report {
            state.report.replace_with(report, notes.timing);
        }
        state.reloads_done = job.reload.unwrap_or(state.reloads_done);
        state.settle(edits, refused, notes);
        shared.announce();
        drop(state);
        drop(superseded);
    }

    /// `None` if the shader has not changed.
    fn try_new_shader(&mut self, job: &Job, notes: &mut Notes) -> Option<Result<Bound<P>, Report>> {
        let mut stages = self.held_up.clone();
        if job.reload.is_some() {
            self.held_up = None;
            let read;
            (read, self.files) = Stages::read(&self.shader);
            match read {
                Ok(read) => stages = Some(Arc::new(read)),
                Err(report) => return Some(Err(report)),
            }
        }
        let stages = stages?;
        Some(bind(&stages, &job.all, Some(&job.base), &mut *self.make, notes).map_err(
            |failure| match failure {
                Failure::Shader(report) => report,
                Failure::Slot(report) => {
                    let why = "it is not reloaded until the text of its slots fits it";
                    let cause = Diagnostic::error(&stages.name, why);
                    self.held_up = Some(stages.clone());
                    Report::new(std::iter::once(cause).chain(report.diagnostics))
                }
            },
        ))
    }
}

impl<P> Drop for Worker<P> {
    fn drop(&mut self) {
        // However its work ends, nobody may be left waiting for it.
        self.editor.0.state.lock().closed = true;
        self.editor.0.settled.notify_all();
    }
}
