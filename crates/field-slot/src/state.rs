//! What the handles, the background threads and the owner of the pipeline share. Nothing here holds the device,
//! so handles may outlive it. The lock is never held during a compile or a read of a file.
//!
//! Three things move, each through states of its own: a slot's [`Progress`], the shader's [`Reload`], and the
//! pipeline, from [`Waiting`] to running.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Release};

use field_core::Diagnostic;
use field_glsl::FileRead;
use parking_lot::{Condvar, Mutex};

use crate::bind::Edits;
use crate::build::ShaderBuild;
use crate::edit::Edit;
use crate::stages::Stages;
use crate::watch::differ;
use crate::{Report, Timing};

/// Tells the shaders of a process apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemberId(pub(crate) u64);

#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) state: Mutex<State>,
    /// Held from reading a slot's text to setting the next, so that edits arrive in the order of their serials.
    pub(crate) editing: Mutex<()>,
    /// Whether the next poll has anything to do.
    pub(crate) changed: AtomicBool,
    pub(crate) settled: Condvar,
}

impl Shared {
    pub(crate) fn new(state: State) -> Self {
        Self { state: state.into(), editing: Mutex::new(()), changed: true.into(), settled: Condvar::new() }
    }

    pub(crate) fn announce(&self) {
        self.changed.store(true, Release);
        self.settled.notify_all();
    }

    /// However the work ends, nobody may be left waiting for it.
    pub(crate) fn close(&self) {
        self.state.lock().closed = true;
        self.settled.notify_all();
    }
}

/// How far a slot's newest edit has come.
///
/// | From | When | To |
/// |---|---|---|
/// | Either | The slot is set, or its file is saved | `Wanted` |
/// | `Wanted` | The edit is bound or refused; for numbers alone, that is at once | `Reported` |
/// | `Reported` | The build that had the edit is given up for another's fault | `Wanted` |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Wanted,
    Reported,
}

/// How far a new reading of the shader's files has come.
///
/// | From | When | To |
/// |---|---|---|
/// | Any | A file is saved, or a reload is called for | `Asked` |
/// | `Asked` | A job reads the files | `UnderWay` |
/// | `UnderWay` | The job is void, because the owner refused what it built on or a file changed again | `Asked` |
/// | `UnderWay`, `HeldUp` | The shader is sound, but a slot's text does not fit it | `HeldUp` |
/// | `UnderWay` | The shader is refused for any other reason | `Done` |
/// | `UnderWay`, `HeldUp` | The shader is built | `Done` |
#[derive(Clone, Debug)]
pub(crate) enum Reload {
    Done,
    Asked,
    UnderWay,
    /// Each edit of a slot tries these stages again.
    HeldUp(Arc<Stages>),
}

/// A build that the owner has yet to take. Its next poll makes it the running one or gives it up, and a newer build
/// replaces it.
#[derive(Debug)]
pub(crate) struct Waiting {
    pub(crate) build: ShaderBuild,
    /// The shaders that the same save has changed. They are all taken at one poll, or all given up.
    pub(crate) party: Vec<MemberId>,
}

/// A save that a shader gave up for another's sake. It is tried again once that one no longer stands in its way.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HeldBack {
    pub(crate) file: FileRead,
    pub(crate) by: MemberId,
}

/// Counts the requests for a new pipeline of the same code.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Remakes {
    pub(crate) asked: u64,
    pub(crate) answered: u64,
    /// Those that the running pipeline answers. The count goes back to this if a waiting build is given up.
    pub(crate) running: u64,
    /// Whether the shader's report is about a request that failed, and so ends with the next pipeline.
    pub(crate) has_failed: bool,
}

#[derive(Debug)]
pub(crate) struct State {
    /// What the owner's pipeline was made from, with the newest numbers.
    pub(crate) running: ShaderBuild,
    pub(crate) waiting: Option<Waiting>,
    /// Every slot that the shader has ever had, so that text survives an edit that drops its slot for a while.
    pub(crate) slots: BTreeMap<String, SlotState>,
    pub(crate) report: Report,
    pub(crate) reload: Reload,
    /// The shader's files as they were last read, whatever came of it.
    pub(crate) files: Vec<FileRead>,
    pub(crate) held_back: Vec<HeldBack>,
    /// Counts the builds that the owner refused. Work that was based on one of them is void.
    pub(crate) refusals: u64,
    pub(crate) remakes: Remakes,
    pub(crate) closed: bool,
}

#[derive(Debug)]
pub(crate) struct SlotState {
    pub(crate) wanted: Arc<Edit>,
    pub(crate) progress: Progress,
    /// The serial of the edit that `report` is about.
    pub(crate) reported: u64,
    pub(crate) report: Report,
    /// The file that it follows, if any, and those that its GLSL includes, as they were last read.
    pub(crate) followed: Vec<FileRead>,
    pub(crate) includes: Vec<FileRead>,
}

impl SlotState {
    pub(crate) fn new(name: &str) -> Self {
        let (wanted, report, progress) = (Arc::new(Edit::blank(name)), Report::default(), Progress::Reported);
        Self { wanted, progress, reported: 0, report, followed: Vec::new(), includes: Vec::new() }
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.progress == Progress::Reported
    }

    pub(crate) fn want(&mut self, edit: Arc<Edit>, read: Vec<FileRead>) {
        if !read.is_empty() || edit.origin != self.wanted.origin {
            self.followed = read;
        }
        (self.wanted, self.progress) = (edit, Progress::Wanted);
    }

    pub(crate) fn publish(&mut self, edit: &Edit, report: Report, timing: Timing) {
        // An edit that was bound long ago is tried again at a reload, and then has the reload's time.
        let is_new = self.reported != edit.serial;
        let total = if is_new { edit.made.elapsed() } else { timing.total };
        let has_nothing_to_add =
            !is_new && self.report.revision > 0 && self.report.is_clean() && report.is_clean();
        if has_nothing_to_add {
            *self.report.timing = timing;
        } else {
            self.report.replace_with(report, Timing { total, ..timing });
        }

        self.reported = edit.serial;
        self.progress = if edit.serial == self.wanted.serial { Progress::Reported } else { Progress::Wanted };
    }
}

impl State {
    pub(crate) fn new(running: ShaderBuild, slots: BTreeMap<String, SlotState>) -> Self {
        let (report, files) = (Report::default(), running.stages.files.clone());
        Self {
            running,
            waiting: None,
            slots,
            report,
            reload: Reload::Done,
            files,
            held_back: Vec::new(),
            refusals: 0,
            remakes: Remakes::default(),
            closed: false,
        }
    }

    /// What the next step will run.
    pub(crate) fn newest(&self) -> &ShaderBuild {
        self.waiting.as_ref().map_or(&self.running, |waiting| &waiting.build)
    }

    pub(crate) fn newest_mut(&mut self) -> &mut ShaderBuild {
        self.waiting.as_mut().map_or(&mut self.running, |waiting| &mut waiting.build)
    }

    /// Whether it goes on with other contents of this file.
    pub(crate) fn stands_in_the_way_of(&self, file: &FileRead) -> bool {
        self.newest().watched_files().any(|own| differ(own, file))
    }

    pub(crate) fn hold_back(&mut self, save: HeldBack) {
        self.held_back.retain(|earlier| earlier.by != save.by || !earlier.file.is_same_file(&save.file));
        self.held_back.push(save);
    }

    pub(crate) fn is_settled(&self) -> bool {
        !matches!(self.reload, Reload::Asked | Reload::UnderWay)
            && self.slots.values().all(SlotState::is_settled)
            && self.remakes.answered == self.remakes.asked
    }

    /// Puts a finished build in line, without losing the numbers that were set while it was compiled. Without a party,
    /// it needs no new pipeline and no other shader, and takes effect as numbers do.
    pub(crate) fn install(&mut self, mut build: ShaderBuild, party: Option<&[MemberId]>) {
        for (name, slot) in build.stages.slots.iter().zip(&mut build.slots) {
            let newer =
                self.newest().slot(name).filter(|newer| newer.edit.serial > slot.edit.serial).cloned();
            let state = self.slots.entry(name.clone()).or_insert_with(|| SlotState::new(name));
            match newer {
                Some(newer) if newer.same_code(slot) => *slot = newer,
                Some(_) => state.progress = Progress::Wanted,
                None => {}
            }
        }
        let Some(party) = party else { return *self.newest_mut() = build };
        let earlier = self.waiting.take().into_iter().flat_map(|waiting| waiting.party);
        let earlier = earlier.filter(|member| !party.contains(member));
        self.waiting = Some(Waiting { build, party: earlier.chain(party.iter().copied()).collect() });
    }

    /// Publishes the reports of the edits that a bind tried.
    pub(crate) fn settle(&mut self, edits: &Edits, mut refused: BTreeMap<String, Report>, timing: Timing) {
        let build = self.newest().clone();
        for (name, edit) in edits {
            let Some(slot) = self.slots.get_mut(name).filter(|slot| slot.reported <= edit.serial) else {
                continue;
            };
            let report = match (refused.remove(name), build.slot(name)) {
                (Some(report), _) => report,
                (None, Some(lowered)) => build.slot_report(lowered),
                (None, None) if slot.is_settled() => continue,
                (None, None) => {
                    Report::about(edit, build.stages.no_such_slot(name).to_diagnostics(edit.origin.name()))
                }
            };
            slot.publish(edit, report, timing);
        }
    }

    /// Gives up the waiting build, which the owner has refused for this reason.
    pub(crate) fn roll_back(&mut self, why: &[Diagnostic]) {
        let Some(Waiting { build, party }) = self.waiting.take() else { return };
        self.refusals += 1;
        self.remakes.answered = self.remakes.running;
        let is_reload = !Arc::ptr_eq(&build.stages, &self.running.stages);
        if is_reload {
            self.report.replace_with(Report::new(why.iter().cloned()), self.report.timing());
        }
        for (name, old) in self.running.stages.slots.iter().zip(&self.running.slots) {
            let Some(slot) = self.slots.get_mut(name) else { continue };
            let came_with_the_save = |new: &Edit| party.len() > 1 && new.file != old.edit.file;
            match build.slot(name) {
                Some(new) if !is_reload && (!new.same_code(old) || came_with_the_save(&new.edit)) => {
                    let (refusal, timing) =
                        (Report::about(&new.edit, why.iter().cloned()), slot.report.timing());
                    if slot.reported == new.edit.serial {
                        slot.publish(&new.edit, refusal, timing);
                    }
                }
                // An edit that came along with the refused change is bound again without it.
                _ if slot.wanted.serial != old.edit.serial => slot.progress = Progress::Wanted,
                _ => {}
            }
        }
    }
}
