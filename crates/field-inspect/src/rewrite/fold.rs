//! Folds one run of a repeated stretch into the invocation's cells. No memory is touched, so a loop stays quick.

use field_spirv::{Id, Op};

use super::Writer;
use super::cells::{Held, Tallies, key_constant, key_type};
use super::numbers::exponent_mask;
use crate::Kind;
use crate::plan::Batch;

impl Writer<'_> {
    /// `members` has the words of each of the batch's values.
    pub(super) fn fold(&self, batch: &Batch, held: &Held, members: &[Vec<Id>]) {
        let code = &self.code;
        let count_run = || held.runs.update(code, |runs| code.word(Op::IAdd, &[runs, code.uint(1)]));
        let Some(best_draw) = held.best_draw else { return count_run() };
        self.if_recording(|| {
            count_run();
            let (draw, best) = (self.call("Draw", &[]), best_draw.load(code));
            let is_picked = code.test(Op::UGreaterThanEqual, &[draw, best]);
            let cells = held.values.iter().flat_map(|value| &value.words);
            for (cell, word) in cells.zip(members.concat()).chain([(&best_draw, draw)]) {
                cell.update(code, |old| code.word(Op::Select, &[is_picked, word, old]));
            }

            let values = || batch.members.iter().map(|(_, value)| value.kind).zip(members).zip(&held.values);
            let tally_all = |may_be_flawed: bool| {
                for ((kind, words), held) in values() {
                    held.tallies.iter().for_each(|tallies| self.tally(kind, words, tallies, may_be_flawed));
                }
            };
            let floats =
                values().filter(|((kind, _), _)| *kind == Kind::Float).flat_map(|((_, words), _)| words);
            let floats = Vec::from_iter(floats.copied());
            if batch.is_in_table || floats.is_empty() {
                return tally_all(true);
            }
            let float = code.floats(1);
            let add_size = |sum, &word| self.call("AddSize", &[sum, code.op(Op::Bitcast, float, &[word])]);
            let sum = code.word(Op::Bitcast, &[floats.iter().fold(code.null(float), add_size)]);
            code.either(
                code.not(self.is_finite(Kind::Float, &[sum])),
                || tally_all(true),
                || tally_all(false),
            );
        });
    }

    fn tally(&self, kind: Kind, words: &[Id], tallies: &Tallies, may_be_flawed: bool) {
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
            for (count, test) in [(tallies.nans, Op::UGreaterThan), (tallies.infs, Op::IEqual)] {
                let one_or_none =
                    code.word(Op::Select, &[code.test(test, &[size, infinite]), code.uint(1), code.uint(0)]);
                count.update(code, |count| code.word(Op::IAdd, &[count, one_or_none]));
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
