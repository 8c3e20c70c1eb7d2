//! Faults are noted in registers, without a branch or an access to memory. One loop reports them at the end.

use field_spirv::code::Taken;
use field_spirv::spirv::LoopControl;
use field_spirv::{Id, Op};

use super::Stage;
use super::bounds::Limit;
use crate::plan::{Check, Parameter, Site, Touch};

/// One of the four words that go with a fault.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    None,
    /// A value, which is kept until the end.
    Value(Id),
    /// A length that can be worked out again at the end.
    Length(Limit),
}

pub(super) struct Notes {
    /// The number of this stage's first site.
    first: usize,
    sites: Vec<Note>,
    /// How many checks have taken one so far.
    pub(super) taken: usize,
}

struct Note {
    /// The variable that says whether this invocation has had a fault here. A site that reports at once has none.
    has_failed: Option<Id>,
    /// With a variable in place of each value.
    details: [Detail; 4],
}

impl Notes {
    pub(super) fn new(first: usize) -> Self {
        Self { first, sites: Vec::new(), taken: 0 }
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
            .position(|(other, its)| *other == site && its.details.iter().zip(&details).all(is_alike))
            .unwrap_or_else(|| {
                let variable = || Detail::Value(self.code.variable(self.code.uints(1)));
                let details = details.map(|it| if let Detail::Value(_) = it { variable() } else { it });
                notes.sites.push(Note { has_failed: None, details });
                sites.push(site);
                notes.sites.len() - 1
            })
    }

    /// Notes a fault if `has_failed`, unless this invocation has had one there before.
    ///
    /// The details are overwritten until the first fault, whatever this check finds. Outside a loop, a compiler then sees
    /// that they are the values themselves, and the note costs nothing.
    pub(super) fn note(&self, site: Site, has_failed: Id, details: [Detail; 4]) {
        let (code, number) = (&self.code, self.site(site, details));
        let notes = &mut *self.notes.borrow_mut();
        notes.taken += 1;
        let note = &mut notes.sites[number];
        let flag = *note.has_failed.get_or_insert_with(|| code.variable(code.bools(1)));
        let failed_before = code.test(Op::Load, &[flag]);
        for pair in details.into_iter().zip(note.details) {
            if let (Detail::Value(value), Detail::Value(kept)) = pair {
                let first = code.word(Op::Select, &[failed_before, code.word(Op::Load, &[kept]), value]);
                code.act(Op::Store, &[kept, first]);
            }
        }
        code.act(Op::Store, &[flag, code.test(Op::LogicalOr, &[failed_before, has_failed])]);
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
        let (code, notes) = (&self.code, self.notes.borrow());
        let flags = notes.sites.iter().map(|note| note.has_failed.map(|flag| code.test(Op::Load, &[flag])));
        let flags: Vec<_> = flags.collect();
        let Some(has_any) = code.any(flags.iter().copied().flatten()) else { return };
        code.when(Some(has_any), Taken::Seldom, || {
            let masks: Vec<_> = flags.chunks(32).map(|flags| self.mask_of(flags)).collect();
            let [header, body, latch, after] = [(); 4].map(|()| code.fresh_id());
            code.branch_to(header);
            code.act(Op::LoopMerge, &[after, latch, LoopControl::DONT_UNROLL.bits()]);
            code.branch_to(body);
            let site = self.take_lowest_site(&masks);
            let (invocation, details) = self.details_of(site);
            self.report(site, invocation, details);
            code.branch_to(latch);
            let has_bits = |&mask| code.test(Op::INotEqual, &[code.word(Op::Load, &[mask]), code.uint(0)]);
            let has_more = code.any(masks.iter().map(has_bits)).unwrap_or_default();
            code.act(Op::BranchConditional, &[has_more, header, after]);
            code.label(after);
        });
    }

    /// A variable with a bit for each of these conditions.
    fn mask_of(&self, conditions: &[Option<Id>]) -> Id {
        let code = &self.code;
        let bits = (0..).zip(conditions).filter_map(|(place, &condition)| {
            Some(code.word(Op::Select, &[condition?, code.uint(1 << place), code.uint(0)]))
        });
        let mask = code.variable(code.uints(1));
        code.act(
            Op::Store,
            &[mask, bits.fold(code.uint(0), |all, bit| code.word(Op::BitwiseOr, &[all, bit]))],
        );
        mask
    }

    fn take_lowest_site(&self, masks: &[Id]) -> Id {
        let code = &self.code;
        let (mut site, mut is_wanted) = (code.uint(0), None);
        for (first, &mask) in (0..).step_by(32).zip(masks) {
            let bits = code.word(Op::Load, &[mask]);
            let lowest = code.word(Op::IAdd, &[code.uint(first), code.call("fieldGuardLowestBit", &[bits])]);
            let others = code.word(Op::BitwiseAnd, &[bits, code.word(Op::ISub, &[bits, code.uint(1)])]);
            let if_wanted = |new, old| is_wanted.map_or(new, |it| code.word(Op::Select, &[it, new, old]));
            code.act(Op::Store, &[mask, if_wanted(others, bits)]);
            site = if_wanted(lowest, site);
            is_wanted = Some(code.both(is_wanted, code.test(Op::IEqual, &[bits, code.uint(0)])));
        }
        site
    }

    /// The invocation that a site's fault goes under, and its details.
    fn details_of(&self, site: Id) -> (Id, Id) {
        let (code, notes) = (&self.code, self.notes.borrow());
        let own = code.call("fieldGuardInvocation", &[]);
        let (mut invocation, mut words) = (own, [code.uint(0); 4]);
        for (number, note) in (0..).zip(&notes.sites) {
            let is_it = code.test(Op::IEqual, &[site, code.uint(number)]);
            for (word, detail) in words.iter_mut().zip(note.details) {
                let value = match detail {
                    Detail::None => continue,
                    Detail::Value(kept) => code.word(Op::Load, &[kept]),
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
