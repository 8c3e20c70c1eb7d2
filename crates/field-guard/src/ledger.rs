//! The list of faults: one for each line and kind, and which of them the host has yet to hear of.

use crate::Fault;
use crate::lines::Edit;

#[derive(Default)]
pub(crate) struct Ledger {
    entries: Vec<Entry>,
}

struct Entry {
    fault: Fault,
    is_new: bool,
}

impl Ledger {
    pub(crate) fn add(&mut self, fault: Fault) {
        match self.entries.iter_mut().find(|entry| entry.fault.is_like(&fault)) {
            Some(entry) if fault < entry.fault => entry.fault = fault,
            Some(_) => return,
            None => self.entries.push(Entry { fault, is_new: true }),
        }
        self.entries.sort_by(|a, b| a.fault.cmp(&b.fault));
    }

    pub(crate) fn all(&self) -> Vec<Fault> {
        self.entries.iter().map(|entry| entry.fault.clone()).collect()
    }

    pub(crate) fn take_new(&mut self) -> Vec<Fault> {
        let new = |entry: &mut Entry| std::mem::take(&mut entry.is_new).then(|| entry.fault.clone());
        self.entries.iter_mut().filter_map(new).collect()
    }

    pub(crate) fn follow(&mut self, edit: &Edit) {
        self.entries.retain_mut(|entry| entry.fault.lines_mut().all(|line| line.follow(edit)));
    }
}
