//! The list of faults: one for each line and kind, and which of them the host has yet to hear of.

use crate::Fault;
use crate::lines::Edit;

#[derive(Clone, Default)]
pub(crate) struct Ledger {
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    fault: Fault,
    /// What the host has yet to hear.
    news: Option<Fault>,
    /// Whether it has been told with an origin.
    has_origin: bool,
}

impl Ledger {
    pub(crate) fn add(&mut self, fault: Fault) {
        let has_origin = fault.origin.is_some();
        match self.entries.iter_mut().find(|entry| entry.fault.is_like(&fault)) {
            Some(entry)
                if (fault.step, fault.invocation, &fault)
                    < (entry.fault.step, entry.fault.invocation, &entry.fault) =>
            {
                entry.news = entry.news.take().map(|_| fault.clone());
                entry.fault = fault;
            }
            // A run that is resumed to look for origins must show them, though the first fault stays as it was.
            Some(entry) if has_origin && !entry.has_origin => {
                (entry.news, entry.has_origin) = (Some(fault), true)
            }
            Some(_) => return,
            None => self.entries.push(Entry { news: Some(fault.clone()), fault, has_origin }),
        }
        self.entries.sort_by(|a, b| a.fault.cmp(&b.fault));
    }

    pub(crate) fn all(&self) -> Vec<Fault> {
        self.entries.iter().map(|entry| entry.fault.clone()).collect()
    }

    pub(crate) fn take_new(&mut self) -> Vec<Fault> {
        self.entries.iter_mut().filter_map(|entry| entry.news.take()).collect()
    }

    pub(crate) fn follow(&mut self, edit: &Edit) {
        let follow = |fault: &mut Fault| fault.lines_mut().all(|line| line.follow(edit));
        self.entries.retain_mut(|entry| {
            entry.news.take_if(|news| !follow(news));
            follow(&mut entry.fault)
        });
    }
}
