//! Evaluates the 32-bit constant expressions that size arrays and workgroups.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Operand};
use spirv::{Decoration, Op};

use super::parsed::{Parsed, word};

#[derive(Default)]
pub struct Constants {
    numbers: HashMap<u32, u32>,
    composites: HashMap<u32, Vec<u32>>,
}

impl Constants {
    /// `specialization` pairs a `constant_id` with the value that replaces its default.
    pub fn new(module: &Parsed, specialization: &[(u32, u32)]) -> Self {
        let mut constants = Self::default();
        for instruction in &module.instructions {
            let Some(id) = instruction.result_id else { continue };
            let default = match instruction.class.opcode {
                Op::Constant | Op::SpecConstant => match instruction.operands.first() {
                    Some(Operand::LiteralBit64(wide)) => u32::try_from(*wide).ok(),
                    _ => word(instruction, 0),
                },
                Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
                Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
                Op::SpecConstantOp => constants.evaluate(instruction),
                Op::ConstantComposite | Op::SpecConstantComposite => {
                    constants.composites.insert(id, (0..).map_while(|i| word(instruction, i)).collect());
                    continue;
                }
                _ => continue,
            };
            let constant_id = module.decoration((id, None), Decoration::SpecId);
            let given = specialization.iter().find(|(key, _)| Some(*key) == constant_id);
            if let Some(value) = given.map(|(_, value)| *value).or(default) {
                constants.numbers.insert(id, value);
            }
        }
        constants
    }

    pub fn number(&self, id: u32) -> Option<u32> {
        self.numbers.get(&id).copied()
    }

    pub fn component(&self, composite: u32, index: usize) -> Option<u32> {
        self.number(*self.composites.get(&composite)?.get(index)?)
    }

    fn evaluate(&self, instruction: &Instruction) -> Option<u32> {
        let Operand::LiteralSpecConstantOpInteger(op) = instruction.operands.first()? else { return None };
        let argument = |index| self.number(word(instruction, index)?);
        match op {
            Op::CompositeExtract => self.component(word(instruction, 1)?, word(instruction, 2)? as usize),
            Op::Select => argument(if argument(1)? != 0 { 2 } else { 3 }),
            _ => operation(*op)?(argument(1)?, if instruction.operands.len() > 2 { argument(2)? } else { 0 }),
        }
    }
}

/// Whether these operands of an `OpSpecConstantOp` hold an operation that [`Constants`] evaluates.
pub(super) fn is_evaluated(operands: &[u32]) -> bool {
    match operands.get(2).and_then(|op| Op::from_u32(*op)) {
        Some(Op::CompositeExtract) => operands.len() == 5,
        Some(Op::Select) => true,
        op => op.and_then(operation).is_some(),
    }
}

fn operation(op: Op) -> Option<fn(u32, u32) -> Option<u32>> {
    Some(match op {
        Op::IAdd => |a, b| Some(a.wrapping_add(b)),
        Op::ISub => |a, b| Some(a.wrapping_sub(b)),
        Op::IMul => |a, b| Some(a.wrapping_mul(b)),
        Op::UDiv => u32::checked_div,
        Op::UMod => u32::checked_rem,
        Op::SDiv => |a, b| (a as i32).checked_div(b as i32).map(i32::cast_unsigned),
        Op::SRem => |a, b| (a as i32).checked_rem(b as i32).map(i32::cast_unsigned),
        // GLSL leaves `%` of a negative number undefined.
        Op::SMod => |a, b| a.checked_rem(b).filter(|_| (a | b) as i32 >= 0),
        Op::SNegate => |a, _| Some(a.wrapping_neg()),
        Op::Not => |a, _| Some(!a),
        Op::ShiftLeftLogical => u32::checked_shl,
        Op::ShiftRightLogical => u32::checked_shr,
        Op::ShiftRightArithmetic => |a, b| (a as i32).checked_shr(b).map(i32::cast_unsigned),
        Op::BitwiseOr | Op::LogicalOr => |a, b| Some(a | b),
        Op::BitwiseAnd | Op::LogicalAnd => |a, b| Some(a & b),
        Op::BitwiseXor => |a, b| Some(a ^ b),
        Op::LogicalNot => |a, _| Some((a == 0).into()),
        Op::IEqual | Op::LogicalEqual => |a, b| Some((a == b).into()),
        Op::INotEqual | Op::LogicalNotEqual => |a, b| Some((a != b).into()),
        Op::ULessThan => |a, b| Some((a < b).into()),
        Op::ULessThanEqual => |a, b| Some((a <= b).into()),
        Op::UGreaterThan => |a, b| Some((a > b).into()),
        Op::UGreaterThanEqual => |a, b| Some((a >= b).into()),
        Op::SLessThan => |a, b| Some(((a as i32) < b as i32).into()),
        Op::SLessThanEqual => |a, b| Some((a as i32 <= b as i32).into()),
        Op::SGreaterThan => |a, b| Some((a as i32 > b as i32).into()),
        Op::SGreaterThanEqual => |a, b| Some((a as i32 >= b as i32).into()),
        _ => return None,
    })
}
