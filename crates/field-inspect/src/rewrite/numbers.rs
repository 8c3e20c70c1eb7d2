//! Takes values apart into their bits, and works on those.

use field_spirv::{Id, Op};

use super::{Argument, Writer};
use crate::Kind;
use crate::plan::Batch;

/// The exponent of a NaN or an Inf, within the top word of a float and of a double.
const EXPONENTS: [u32; 2] = [0x7f80_0000, 0x7ff0_0000];

pub(super) fn exponent_mask(kind: Kind) -> u32 {
    EXPONENTS[usize::from(kind.is_wide())]
}

impl Writer<'_> {
    pub(super) fn boolean(&self, value: bool) -> Id {
        self.code.constant(if value { Op::ConstantTrue } else { Op::ConstantFalse }, self.code.bools(1), &[])
    }

    /// The words of each component in turn, the low one first.
    pub(super) fn words(&self, (value, ty): Argument, kind: Kind, lanes: u32) -> Vec<Id> {
        let code = &self.code;
        let split = |words: Id, count: u32| match count {
            1 => vec![words],
            _ => (0..count).map(|lane| code.lane(words, lane)).collect(),
        };
        if !kind.is_wide() {
            let bits = if ty == code.uints(lanes) {
                value
            } else {
                code.op(Op::Bitcast, code.uints(lanes), &[value])
            };
            return split(bits, lanes);
        }
        let scalar = match kind {
            Kind::Double => code.ty(Op::TypeFloat, &[64]),
            _ => code.ty(Op::TypeInt, &[64, kind.is_signed_integer().into()]),
        };
        let component =
            |lane| if lanes == 1 { value } else { code.op(Op::CompositeExtract, scalar, &[value, lane]) };
        (0..lanes)
            .flat_map(|lane| split(code.op(Op::Bitcast, code.uints(2), &[component(lane)]), 2))
            .collect()
    }

    /// Up to four words as a `uvec4`, which repeats the last.
    pub(super) fn padded(&self, words: &[Id]) -> Id {
        let last = words.last().copied().unwrap_or_else(|| self.code.uint(0));
        self.code.words(&[0, 1, 2, 3].map(|lane| words.get(lane).copied().unwrap_or(last)))
    }

    /// A quick test of a batch's 32-bit floats, if it has any. It holds for a NaN or an Inf, and for some huge numbers.
    pub(super) fn may_be_flawed(&self, batch: &Batch, members: &[Vec<Id>]) -> Option<Id> {
        let (code, float) = (&self.code, self.code.floats(1));
        let floats = batch.members.iter().zip(members).filter(|((_, value), _)| value.kind == Kind::Float);
        let add_size =
            |sum: Option<Id>, &word: &Id| {
                Some(self.call(
                    "AddSize",
                    &[sum.unwrap_or(code.null(float)), code.op(Op::Bitcast, float, &[word])],
                ))
            };
        let sum = floats.flat_map(|(_, words)| words).fold(None, add_size)?;
        Some(code.not(self.is_finite(Kind::Float, &[code.word(Op::Bitcast, &[sum])])))
    }

    /// Whether no component is a NaN or an Inf.
    pub(super) fn is_finite(&self, kind: Kind, words: &[Id]) -> Id {
        let (code, mask) = (&self.code, self.code.uint(exponent_mask(kind)));
        let tops = words.chunks(kind.words() as usize).filter_map(<[Id]>::last).filter(|_| kind.is_real());
        let flaws = tops.map(|&top| code.test(Op::IEqual, &[code.word(Op::BitwiseAnd, &[top, mask]), mask]));
        code.any(flaws).map_or_else(|| self.boolean(true), |flaw| code.not(flaw))
    }
}
