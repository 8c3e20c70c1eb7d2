//! Recognises the loop that glslang emits for `for (uint c = A; c < B; c += STEP)`.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Operand};
use spirv::Op;

use super::constants::Constants;
use super::parsed::word;

/// A loop whose body runs at most `trips` times. The fields are indices of blocks.
#[derive(Clone, Copy, Debug)]
pub(super) struct CountedLoop {
    pub(super) trips: u32,
    /// Sets the counter, and goes on to the header.
    pub(super) before: usize,
    pub(super) header: usize,
    /// Steps the counter, and goes back to the header.
    pub(super) latch: usize,
    /// Where a failed test goes.
    pub(super) exit: usize,
}

/// One function's code.
pub(super) struct FunctionCode<'a> {
    pub(super) blocks: &'a [&'a [Instruction]],
    pub(super) labels: &'a HashMap<u32, usize>,
    pub(super) successors: &'a [Vec<usize>],
    pub(super) constants: &'a Constants,
    /// The 32-bit integer types. A narrower counter could wrap before its bound.
    pub(super) integers: &'a HashSet<u32>,
}

impl FunctionCode<'_> {
    pub(super) fn counted_loops(&self) -> Vec<CountedLoop> {
        // For each local variable, the instructions that do more than load it, and their blocks.
        let locals = self.blocks.iter().copied().flatten().filter(|i| i.class.opcode == Op::Variable);
        let mut uses: HashMap<u32, Vec<_>> =
            locals.filter_map(|i| Some((i.result_id?, Vec::new()))).collect();
        for (block, instructions) in self.blocks.iter().enumerate() {
            for instruction in instructions.iter().filter(|i| i.class.opcode != Op::Load) {
                for id in instruction.operands.iter().filter_map(Operand::id_ref_any) {
                    uses.entry(id).and_modify(|uses| uses.push((block, instruction)));
                }
            }
        }
        (0..self.blocks.len()).filter_map(|header| self.counted_loop(header, &uses)).collect()
    }

    fn counted_loop(
        &self,
        header: usize,
        uses: &HashMap<u32, Vec<(usize, &Instruction)>>,
    ) -> Option<CountedLoop> {
        let [_, _] = self.ends_with(header, [Op::LoopMerge, Op::Branch])?;
        let test = *self.successors[header].first()?;
        let (comparison, [load, compare, branch]) =
            [Op::ULessThan, Op::ULessThanEqual, Op::SLessThan, Op::SLessThanEqual]
                .into_iter()
                .find_map(|op| Some((op, self.ends_with(test, [Op::Load, op, Op::BranchConditional])?)))?;
        let counter = word(load, 0)?;
        let [(before, _), (latch, _)] = uses.get(&counter)?[..] else { return None };
        let [set, _] = self.ends_with(before, [Op::Store, Op::Branch])?;
        let [reload, add, store, _] = self.ends_with(latch, [Op::Load, Op::IAdd, Op::Store, Op::Branch])?;

        let feeds =
            |from: &Instruction, to, operand| from.result_id.is_some() && from.result_id == word(to, operand);
        // The test runs once more than the body does.
        let calls = |block: usize| self.blocks[block].iter().any(|i| i.class.opcode == Op::FunctionCall);
        let is_plain = self.integers.contains(&load.result_type?)
            && [set, reload, store].iter().all(|i| word(i, 0) == Some(counter))
            && [(load, compare, 0), (compare, branch, 0), (reload, add, 0), (add, store, 1)]
                .into_iter()
                .all(|(from, to, operand)| feeds(from, to, operand))
            && [before, latch].iter().all(|block| self.successors[*block] == [header])
            && !calls(header)
            && !calls(test);
        if !is_plain {
            return None;
        }
        let number = |instruction| self.constants.number(word(instruction, 1)?);
        let trips = trips(comparison, number(set)?, number(compare)?, number(add)?)?;
        Some(CountedLoop { trips, before, header, latch, exit: *self.labels.get(&word(branch, 2)?)? })
    }

    /// A block's last instructions, if they are these.
    fn ends_with<const N: usize>(&self, block: usize, ops: [Op; N]) -> Option<[&Instruction; N]> {
        let code = self.blocks[block].iter().rev();
        let code = code.filter(|i| i.class.opcode != Op::FunctionEnd);
        let mut last: [&Instruction; N] = code.take(N).collect::<Vec<_>>().try_into().ok()?;
        last.reverse();
        (last.map(|i| i.class.opcode) == ops).then_some(last)
    }
}

/// `None` if the counter stands still, goes down, or wraps before it fails the test.
fn trips(comparison: Op, start: u32, bound: u32, step: u32) -> Option<u32> {
    let signed = matches!(comparison, Op::SLessThan | Op::SLessThanEqual);
    let value = |bits: u32| if signed { i64::from(bits.cast_signed()) } else { i64::from(bits) };
    let largest = if signed { i64::from(i32::MAX) } else { i64::from(u32::MAX) };
    let end = value(bound) + i64::from(matches!(comparison, Op::ULessThanEqual | Op::SLessThanEqual));
    let step = Some(value(step)).filter(|step| *step > 0)?;
    let trips = ((end - value(start)).max(0) + step - 1) / step;
    u32::try_from(trips).ok().filter(|_| value(start) + trips * step <= largest)
}
