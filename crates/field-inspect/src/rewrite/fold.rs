//! Folds one run of a repeated stretch into the invocation's cells. A finite one touches no memory, so a loop stays quick.

use field_spirv::{Id, Op};

use super::Writer;
use super::cells::{Held, Tallies, key_constant, key_type};
use super::numbers::exponent_mask;
use crate::layout::{INFS, NANS};
use crate::plan::{Batch, Value};

impl Writer<'_> {
    /// `members` has the words of each of the batch's values.
    pub(super) fn fold(&self, batch: &Batch, held: &Held, members: &[Vec<Id>]) {
        let code = &self.code;
        let count_run = || held.runs.update(code, |runs| code.word(Op::IAdd, &[runs, code.uint(1)]));
        if !held.has_picks() {
            return count_run();
        }
        self.if_recording(|| {
            count_run();
            let is_picked = self.call("IsPicked", &[held.runs.load(code)]);
            for (cell, word) in held.values.iter().flat_map(|value| &value.words).zip(members.concat()) {
                cell.update(code, |old| code.word(Op::Select, &[is_picked, word, old]));
            }

            let values = || batch.members.iter().map(|(_, value)| value).zip(members).zip(&held.values);
            let tally_all = |may_be_flawed: bool| {
                for ((value, words), held) in values() {
                    held.tallies.iter().for_each(|tallies| self.tally(value, words, tallies, may_be_flawed));
                }
            };
            match (!batch.is_in_table).then(|| self.may_be_flawed(batch, members)).flatten() {
                Some(may_be_flawed) => code.either(may_be_flawed, || tally_all(true), || tally_all(false)),
                None => tally_all(true),
            }
        });
    }

    fn tally(&self, value: &Value, words: &[Id], tallies: &Tallies, may_be_flawed: bool) {
        let kind = value.kind;
        let (code, ty) = (&self.code, key_type(&self.code, kind));
        let constant = |bits: u64| key_constant(code, kind, bits);
        let select = |condition, yes, no| code.op(Op::Select, ty, &[condition, yes, no]);
        let join = |words: &[Id]| {
            if kind.is_wide() { code.op(Op::Bitcast, ty, &[code.words(words)]) } else { words[0] }
        };
        let components = Vec::from_iter(words.chunks(kind.words() as usize).map(join));

        let is_finite = (kind.is_real() && may_be_flawed).then(|| {
            let sizes = components
                .iter()
                .map(|&bits| code.op(Op::BitwiseAnd, ty, &[bits, constant(kind.sign_bit() - 1)]));
            let size =
                sizes.reduce(|a, b| select(code.test(Op::ULessThan, &[a, b]), b, a)).unwrap_or_default();
            let infinite = constant(u64::from(exponent_mask(kind)) << (32 * (kind.words() - 1)));
            for (index, (flaw, test)) in
                [(NANS, Op::UGreaterThan), (INFS, Op::IEqual)].into_iter().enumerate()
            {
                let one_or_none =
                    code.word(Op::Select, &[code.test(test, &[size, infinite]), code.uint(1), code.uint(0)]);
                match tallies.flaws {
                    Some(counts) => {
                        counts[index].update(code, |count| code.word(Op::IAdd, &[count, one_or_none]))
                    }
                    None => {
                        _ = self.call("CountFlaws", &[self.record_of(value), self.uint(flaw), one_or_none])
                    }
                }
            }
            code.test(Op::ULessThan, &[size, infinite])
        });

        for (lane, bits) in components.into_iter().enumerate() {
            let flipped = match kind {
                _ if kind.is_real() => {
                    let signs =
                        code.op(Op::ShiftRightArithmetic, ty, &[bits, code.uint(32 * kind.words() - 1)]);
                    code.op(Op::BitwiseOr, ty, &[signs, constant(kind.sign_bit())])
                }
                _ => constant(if kind.is_signed_integer() { kind.sign_bit() } else { 0 }),
            };
            let key = code.op(Op::BitwiseXor, ty, &[bits, flipped]);
            for (extreme, beats) in
                [(tallies.lowest[lane], Op::ULessThan), (tallies.highest[lane], Op::UGreaterThan)]
            {
                extreme.update(code, |old| {
                    select(code.both(is_finite, code.test(beats, &[key, old])), key, old)
                });
            }
        }
    }
}
