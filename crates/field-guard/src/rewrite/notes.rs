//! Faults are noted in registers, without a branch or an access to memory. One loop reports them at the end.

use field_spirv::spirv::LoopControl;
use field_spirv::{Id, Op};

use super::Stage;
use super::bounds::Limit;
use super::code::Taken;
use crate::plan::{Check, Parameter, Site, Touch};

/// One of the four words that go with a fault.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    None,
    /// A value, which takes a register until the end.
    Value(Id),
    /// A length that can be worked out again at the end.
    Length(Limit),
}

pub(super) struct Notes {
    /// The number of this stage's first site.
    first: usize,
    /// Each site's details, with a variable in place of each value.
    sites: Vec<[Detail; 4]>,
    /// Variables with a bit for each site.
    masks: Vec<Id>,
}

impl Notes {
    pub(super) fn new(first: usize) -> Self {
        Self { first, sites: Vec::new(), masks: Vec::new() }
    }
}

impl Stage<'_> {
    /// The number of a site within this stage. Checks on one line that would say the same share one.
    fn site(&self, site: Site, details: [Detail; 4]) -> usize {
        let (notes, sites) = (&mut *self.notes.borrow_mut(), &mut self.plan.borrow_mut().sites);
        let is_alike = |pair: (&Detail, &Detail)| {
            matches!(pair, (Detail::Value(_), Detail::Value(_))) || pair.0 == pair.1
        };
        let mut known = sites[notes.first..].iter().zip(&notes.sites);
        known
            .position(|(other, its)| *other == site && its.iter().zip(&details).all(is_alike))
            .unwrap_or_else(|| {
                let register = || self.code.variable(self.code.uints(1));
                notes.sites.push(
                    details.map(|it| if let Detail::Value(_) = it { Detail::Value(register()) } else { it }),
                );
                notes.masks.resize_with(notes.sites.len().div_ceil(32), register);
                sites.push(site);
                notes.sites.len() - 1
            })
    }

    /// Notes a fault if `has_failed`, unless this invocation has had one there before.
    pub(super) fn note(&self, site: Site, has_failed: Id, details: [Detail; 4]) {
        let (code, number) = (&self.code, self.site(site, details));
        let notes = self.notes.borrow();
        let (mask, bit) = (notes.masks[number / 32], code.uint(1 << (number % 32)));
        let failed_before = code.word(Op::Load, &[mask]);
        let is_clean =
            code.test(Op::IEqual, &[code.word(Op::BitwiseAnd, &[failed_before, bit]), code.uint(0)]);
        let is_first = code.both(Some(is_clean), has_failed);
        for pair in details.into_iter().zip(notes.sites[number]) {
            if let (Detail::Value(value), Detail::Value(register)) = pair {
                let kept = code.word(Op::Select, &[is_first, value, code.word(Op::Load, &[register])]);
                code.act(Op::Store, &[register, kept]);
            }
        }
        let failed_now = code.word(Op::Select, &[has_failed, bit, code.uint(0)]);
        code.act(Op::Store, &[mask, code.word(Op::BitwiseOr, &[failed_before, failed_now])]);
    }

    /// Reports a fault here and now, and returns its record.
    pub(super) fn report_now(&self, site: Site, details: Id) -> Id {
        let site = self.code.uint(self.site(site, [Detail::None; 4]) as u32);
        self.report(site, self.code.call("fieldGuardInvocation", &[]), details)
    }

    fn report(&self, site: Id, invocation: Id, details: Id) -> Id {
        let code = &self.code;
        let site = code.word(Op::IAdd, &[site, code.uint(self.notes.borrow().first as u32)]);
        let [stamp, submission, context] =
            [Parameter::Stamp, Parameter::Submission, Parameter::Context].map(|it| self.parameter(it));
        code.call("fieldGuardReport", &[self.state(), stamp, submission, context, invocation, site, details])
    }

    /// Reports each noted fault, the lowest site first.
    pub(super) fn report_notes(&self) {
        if self.notes.borrow().masks.is_empty() {
            return;
        }
        let code = &self.code;
        code.when(Some(self.has_notes()), Taken::Seldom, || {
            let [header, body, latch, after] = [(); 4].map(|()| code.fresh_id());
            code.branch_to(header);
            code.act(Op::LoopMerge, &[after, latch, LoopControl::DONT_UNROLL.bits()]);
            code.branch_to(body);
            let site = self.take_lowest_site();
            let (invocation, details) = self.details_of(site);
            self.report(site, invocation, details);
            code.branch_to(latch);
            code.act(Op::BranchConditional, &[self.has_notes(), header, after]);
            code.label(after);
        });
    }

    fn has_notes(&self) -> Id {
        let (code, notes) = (&self.code, self.notes.borrow());
        let add = |all, &mask| code.word(Op::BitwiseOr, &[all, code.word(Op::Load, &[mask])]);
        code.test(Op::INotEqual, &[notes.masks.iter().fold(code.uint(0), add), code.uint(0)])
    }

    fn take_lowest_site(&self) -> Id {
        let code = &self.code;
        let (mut site, mut is_wanted) = (code.uint(0), None);
        for (first, &mask) in (0..).step_by(32).zip(&self.notes.borrow().masks) {
            let bits = code.word(Op::Load, &[mask]);
            let is_empty = code.test(Op::IEqual, &[bits, code.uint(0)]);
            let is_here = code.both(is_wanted, code.not(is_empty));
            let lowest = code.word(Op::IAdd, &[code.uint(first), code.call("fieldGuardLowestBit", &[bits])]);
            let others = code.word(Op::BitwiseAnd, &[bits, code.word(Op::ISub, &[bits, code.uint(1)])]);
            code.act(Op::Store, &[mask, code.word(Op::Select, &[is_here, others, bits])]);
            site = code.word(Op::Select, &[is_here, lowest, site]);
            is_wanted = Some(code.both(is_wanted, is_empty));
        }
        site
    }

    /// The invocation that a site's fault goes under, and its details.
    fn details_of(&self, site: Id) -> (Id, Id) {
        let (code, notes) = (&self.code, self.notes.borrow());
        let own = code.call("fieldGuardInvocation", &[]);
        let (mut invocation, mut words) = (own, [code.uint(0); 4]);
        for (number, details) in (0..).zip(&notes.sites) {
            let is_it = code.test(Op::IEqual, &[site, code.uint(number)]);
            for (word, detail) in words.iter_mut().zip(details) {
                let value = match *detail {
                    Detail::None => continue,
                    Detail::Value(register) => code.word(Op::Load, &[register]),
                    Detail::Length(limit) => self.length(limit),
                };
                *word = code.word(Op::Select, &[is_it, value, *word]);
            }
            if let Check::Race { touch, .. } = self.plan.borrow().sites[notes.first + number as usize].check {
                let rivals = code.word(Op::UMod, &[words[1], code.uint(Touch::KINDS)]);
                let is_rivals =
                    code.both(Some(is_it), code.test(Op::UGreaterThan, &[rivals, code.uint(touch as u32)]));
                invocation = code.word(Op::Select, &[is_rivals, words[3], invocation]);
                words[3] = code.word(Op::Select, &[is_rivals, own, words[3]]);
            }
        }
        (invocation, code.words(&words))
    }
}
