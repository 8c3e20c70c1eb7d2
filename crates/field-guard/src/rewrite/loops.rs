//! Finds out whether the driver has cut a loop short, and which.
//!
//! The test is itself a loop, and counts toward the driver's limit. So it runs only between outermost loops.

use std::collections::HashMap;

use field_spirv::{Id, Op};

use super::Stage;
use super::notes::Detail;
use crate::plan::{Check, Site, Subject, intern};

pub(super) struct OutermostLoops {
    /// By the label of its header, each loop's number.
    numbers: HashMap<Id, u32>,
    /// The variable that holds the number of the last one that was entered.
    last: Id,
}

impl Stage<'_> {
    pub(super) fn outermost_loops(&self) -> Option<OutermostLoops> {
        let shader = self.shader;
        let (mut loops, mut called_in_loops) = (Vec::new(), Vec::new());
        for function in shader.checked_functions().filter(|_| self.options.is_on_cpu) {
            // Compilers put a loop's blocks between its header and the block after it.
            let (mut block, mut ends) = (0, Vec::new());
            for (at, instruction) in shader.code_of(function) {
                match instruction.parts() {
                    (Some(Op::Label), &[label]) => {
                        ends.pop_if(|end| *end == label);
                        block = label;
                    }
                    (Some(Op::LoopMerge), &[end, ..]) => {
                        loops.extend(ends.is_empty().then_some((function.id, block, shader.place(at))));
                        ends.push(end);
                    }
                    (Some(Op::FunctionCall), &[_, _, callee, ..]) if !ends.is_empty() => {
                        called_in_loops.push(callee)
                    }
                    _ => {}
                }
            }
        }
        let inner = shader.with_callees(called_in_loops);
        let places = &mut self.plan.borrow_mut().loops;
        let outermost = loops.into_iter().filter(|(function, ..)| !inner.contains(function));
        let numbers: HashMap<_, _> =
            outermost.map(|(_, header, place)| (header, intern(places, place.cloned()) as u32 + 1)).collect();
        (!numbers.is_empty())
            .then(|| OutermostLoops { numbers, last: self.code.variable(self.code.uints(1)) })
    }

    /// Looks at a branch from a block that comes before its target.
    pub(super) fn before_loop(&self, loops: &OutermostLoops, target: Id) {
        if let Some(&number) = loops.numbers.get(&target) {
            self.check_loops(loops);
            self.code.act(Op::Store, &[loops.last, self.code.uint(number)]);
        }
    }

    pub(super) fn check_loops(&self, loops: &OutermostLoops) {
        let code = &self.code;
        let site = Site { check: Check::Loop, place: None, subject: Subject::Variable(None) };
        let details =
            [Detail::Value(code.word(Op::Load, &[loops.last])), Detail::None, Detail::None, Detail::None];
        self.note(site, code.call("fieldGuardLoopsAreCut", &[self.state()]), details);
    }
}
