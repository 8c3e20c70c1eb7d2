//! Leads the returns of the entry point to one block, so that the report is compiled once.
//!
//! The whole function becomes the only case of a switch, and a return becomes a break.

use std::collections::{HashMap, HashSet};

use field_spirv::Id;

use super::blocks::Block;

pub(super) struct Exit {
    pub(super) label: Id,
    /// The blocks outside every loop and switch of the shader's own, each with those that lead to it.
    outermost: HashMap<Id, Vec<Id>>,
    /// The blocks at whose end an invocation cannot have noted a fault.
    clean: HashSet<Id>,
}

/// What becomes of a return.
pub(super) enum Way {
    /// Nothing can have been noted, as in the usual test against a count.
    Return,
    Break,
    /// A break would end the shader's own loop or switch, so the return gets a report of its own.
    ReportAndReturn,
}

impl Exit {
    pub(super) fn new(label: Id, blocks: &[Block<'_>]) -> Self {
        let by_label: HashMap<_, _> = blocks.iter().map(|block| (block.label, block)).collect();
        let mut outermost: HashMap<_, _> = blocks.iter().take(1).map(|it| (it.label, Vec::new())).collect();
        let mut unvisited = Vec::from_iter(blocks.first());
        while let Some(block) = unvisited.pop() {
            let after = block.break_target();
            for target in if after.is_some() { after.as_slice() } else { block.targets() } {
                if !outermost.contains_key(target) {
                    unvisited.extend(by_label.get(target));
                }
                outermost.entry(*target).or_default().push(block.label);
            }
        }
        Self { label, outermost, clean: HashSet::new() }
    }

    /// Tells it that a block takes no note, and calls no function that could.
    pub(super) fn pass_unchecked(&mut self, block: &Block<'_>) {
        let parents = self.outermost.get(&block.label).filter(|_| block.break_target().is_none());
        if parents.is_some_and(|parents| parents.iter().all(|parent| self.clean.contains(parent))) {
            self.clean.insert(block.label);
        }
    }

    pub(super) fn way_from(&self, block: Id) -> Way {
        match (self.clean.contains(&block), self.outermost.contains_key(&block)) {
            (true, _) => Way::Return,
            (false, true) => Way::Break,
            (false, false) => Way::ReportAndReturn,
        }
    }
}
