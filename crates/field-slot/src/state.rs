//! What the handles, the background thread and the owner of the pipeline share. Nothing here holds the device,
//! so handles may outlive it. The lock is never held during a compile or a read of a file.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Release};

use field_glsl::FileRead;
use parking_lot::{Condvar, Mutex};

use crate::bind::{Edits, Notes};
use crate::build::Build;
use crate::edit::Edit;
use crate::shader::no_such_slot;
use crate::{Diagnostic, Report, Timing};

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
    pub(crate) fn announce(&self) {
        self.changed.store(true, Release);
        self.settled.notify_all();
    }
}

#[derive(Debug)]
pub(crate) struct State {
    /// What the owner's pipeline was made from, with the newest numbers.
    pub(crate) running: Build,
    /// What the pipeline that waits for the next poll was made from.
    pub(crate) waiting: Option<Build>,
    /// Every slot that the shader has ever had, so that text survives an edit that drops its slot for a while.
    pub(crate) slots: BTreeMap<String, SlotState>,
    pub(crate) report: Report,
    pub(crate) reloads_asked: u64,
    pub(crate) reloads_done: u64,
    /// Counts the pipelines that the owner refused. Work that was based on one of them is void.
    pub(crate) refusals: u64,
    pub(crate) closed: bool,
}

#[derive(Debug)]
pub(crate) struct SlotState {
    pub(crate) wanted: Arc<Edit>,
    /// Whether `report` is about `wanted`.
    pub(crate) is_settled: bool,
    /// The serial of the edit that `report` is about.
    pub(crate) reported: u64,
    pub(crate) report: Report,
    /// The file that it follows, if any, as it was last read.
    pub(crate) followed: Vec<FileRead>,
    pub(crate) includes: Vec<FileRead>,
}

impl SlotState {
    pub(crate) fn new(name: &str) -> Self {
        let (wanted, report) = (Arc::new(Edit::blank(name)), Report::default());
        Self { wanted, is_settled: true, reported: 0, report, followed: Vec::new(), includes: Vec::new() }
    }

    pub(crate) fn want(&mut self, edit: Arc<Edit>, read: Vec<FileRead>) {
        if !read.is_empty() || edit.origin != self.wanted.origin {
            self.followed = read;
        }
        self.wanted = edit;
        self.is_settled = false;
    }

    pub(crate) fn publish(&mut self, edit: &Edit, report: Report, timing: Timing) {
        // An edit that was bound long ago is reported again after a reload, and then has the reload's time.
        let is_new = self.reported != edit.serial;
        let total = if is_new { edit.made.elapsed() } else { timing.total };
        self.report.replace_with(report, Timing { total, ..timing });
        self.reported = edit.serial;
        self.is_settled = edit.serial == self.wanted.serial;
    }
}

impl State {
    pub(crate) fn new(running: Build, slots: BTreeMap<String, SlotState>) -> Self {
        let report = Report::default();
        Self {
            running,
            waiting: None,
            slots,
            report,
            reloads_asked: 0,
            reloads_done: 0,
            refusals: 0,
            closed: false,
        }
    }

    /// What the next step will run.
    pub(crate) fn newest(&self) -> &Build {
        self.waiting.as_ref().unwrap_or(&self.running)
    }

    pub(crate) fn newest_mut(&mut self) -> &mut Build {
        self.waiting.as_mut().unwrap_or(&mut self.running)
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.reloads_done == self.reloads_asked && self.slots.values().all(|slot| slot.is_settled)
    }

    /// Puts a finished build in line, without losing the numbers that were set while it was compiled.
    pub(crate) fn install(&mut self, mut build: Build, has_pipeline: bool) {
        for (name, slot) in build.stages.slots.iter().zip(&mut build.slots) {
            let newer =
                self.newest().slot(name).filter(|newer| newer.edit.serial > slot.edit.serial).cloned();
            let state = self.slots.entry(name.clone()).or_insert_with(|| SlotState::new(name));
            match newer {
                Some(newer) if newer.same_code(slot) => *slot = newer,
                Some(_) => state.is_settled = false,
                None => {}
            }
        }
        if has_pipeline {
            self.waiting = Some(build);
        } else {
            *self.newest_mut() = build;
        }
    }

    /// Publishes the reports of the edits that a bind tried.
    pub(crate) fn settle(&mut self, edits: &Edits, mut refused: BTreeMap<String, Report>, mut notes: Notes) {
        let build = self.newest().clone();
        for (name, edit) in edits {
            let Some(slot) = self.slots.get_mut(name).filter(|slot| slot.reported <= edit.serial) else {
                continue;
            };
            let report = match (refused.remove(name), build.slot(name)) {
                (Some(report), _) => report,
                (None, Some(lowered)) => build.slot_report(lowered),
                (None, None) if slot.is_settled => continue,
                (None, None) => Report::about(
                    edit,
                    [Diagnostic::error(edit.origin.name(), no_such_slot(&build.stages, name))],
                ),
            };
            if let Some(includes) = notes.includes.remove(name) {
                slot.includes = includes;
            }
            slot.publish(edit, report, notes.timing);
        }
    }

    /// Goes back to the running pipeline after its owner refused the one made from `build`.
    pub(crate) fn roll_back(&mut self, build: &Build, why: &field_core::Error) {
        self.refusals += 1;
        let is_reload = !Arc::ptr_eq(&build.stages, &self.running.stages);
        if is_reload {
            let report = Report::new([Diagnostic::error(&build.stages.name, why)]);
            self.report.replace_with(report, self.report.timing);
        }
        for (name, old) in self.running.stages.slots.iter().zip(&self.running.slots) {
            let Some(slot) = self.slots.get_mut(name) else { continue };
            match build.slot(name) {
                Some(new) if !is_reload && !new.same_code(old) => {
                    let report = Report::about(&new.edit, [Diagnostic::error(new.edit.origin.name(), why)]);
                    if slot.reported == new.edit.serial {
                        slot.publish(&new.edit, report, slot.report.timing);
                    }
                }
                // An edit that came along with the refused change is bound again without it.
                _ if slot.wanted.serial != old.edit.serial => slot.is_settled = false,
                _ => {}
            }
        }
    }
}
