//! The rules for instructions, whose needs depend on the types and the memory that they work on.

use std::collections::HashMap;

use ash::vk::ShaderStageFlags as Stage;
use field_core::{Error, Result};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op as Glsl, Op, Scope, StorageClass};

use super::{Found, ParsedEntryPoint, forbidden};
use crate::reflect::capability::Need;
use field_spirv::analysis::TypeNode;
use field_spirv::analysis::{is_atomic, word};

const DRAWING: Stage = Stage::from_raw(Stage::VERTEX.as_raw() | Stage::FRAGMENT.as_raw());

pub(super) fn read(shader: &ParsedEntryPoint<'_>, found: &mut Found) -> Result<()> {
    let module = shader.module;
    let is_glsl = |import: &&Instruction| import.operands == [Operand::LiteralString("GLSL.std.450".into())];
    let mut code = CodeSearch {
        shader,
        types: module.instructions.iter().filter_map(|it| it.result_id.zip(it.result_type)).collect(),
        glsl: module.all(Op::ExtInstImport).find(is_glsl).and_then(|import| import.result_id),
        is_drawing: shader.is_only(DRAWING),
        function: "",
    };
    for instruction in &module.instructions {
        if let (Op::Function, Some(id)) = (instruction.class.opcode, instruction.result_id) {
            code.function = module.function_name(id);
        }
        code.check(instruction, found)?;
    }
    Ok(())
}

struct CodeSearch<'a> {
    shader: &'a ParsedEntryPoint<'a>,
    /// The type of each value.
    types: HashMap<u32, u32>,
    /// The id of GLSL's set of extended instructions.
    glsl: Option<u32>,
    is_drawing: bool,
    /// The name of the function being read.
    function: &'a str,
}

impl CodeSearch<'_> {
    fn check(&self, instruction: &Instruction, found: &mut Found) -> Result<()> {
        match instruction.class.opcode {
            Op::Variable
                if matches!(
                    instruction.operands[..],
                    [Operand::StorageClass(StorageClass::Workgroup), _]
                ) =>
            {
                found.add(
                    "a `shared` variable with an initialiser",
                    Need::Feature("shaderZeroInitializeWorkgroupMemory"),
                );
            }
            Op::BitCount => self.require_32_bits("bitCount", instruction, 0)?,
            Op::BitReverse => self.require_32_bits("bitfieldReverse", instruction, 0)?,
            Op::BitFieldInsert => self.require_32_bits("bitfieldInsert", instruction, 0)?,
            Op::BitFieldSExtract | Op::BitFieldUExtract => {
                self.require_32_bits("bitfieldExtract", instruction, 0)?
            }
            Op::ExtInst if word(instruction, 0) == self.glsl => self.extended(instruction)?,
            Op::ArrayLength => {
                if let Some((StorageClass::PhysicalStorageBuffer, _)) = self.pointer(instruction) {
                    return Err(
                        self.forbidden("the length of a buffer reference's array", "pass the length in")
                    );
                }
            }
            Op::ReadClockKHR if self.scope(instruction, 0) == Some(Scope::Device) => {
                found.add("the device's clock", Need::Feature("shaderDeviceClock"));
            }
            Op::ReadClockKHR => found.add("the subgroup's clock", Need::Feature("shaderSubgroupClock")),
            Op::ControlBarrier => {
                let (widest, name) = if self.is_drawing {
                    (Scope::Subgroup, "subgroup")
                } else {
                    (Scope::Workgroup, "workgroup")
                };
                if self.scope(instruction, 0).is_some_and(|scope| scope != widest && scope != Scope::Subgroup)
                {
                    let what = format!("a barrier that waits for more than a {name}");
                    return Err(self.forbidden(&what, "split the work into two passes"));
                }
                self.memory_scope(instruction, 1)?;
            }
            Op::MemoryBarrier => self.memory_scope(instruction, 0)?,
            op if is_atomic(op) => self.atomic(instruction, found)?,
            _ if instruction.class.opname.starts_with("GroupNonUniform") => self.subgroup(instruction, found),
            _ => {}
        }
        Ok(())
    }

    fn extended(&self, instruction: &Instruction) -> Result<()> {
        let Some(&Operand::LiteralExtInstInteger(number)) = instruction.operands.get(1) else {
            return Ok(());
        };
        match Glsl::from_u32(number) {
            Some(Glsl::FindILsb) => self.require_32_bits("findLSB", instruction, 2),
            Some(Glsl::FindSMsb | Glsl::FindUMsb) => self.require_32_bits("findMSB", instruction, 2),
            Some(function)
                if (Glsl::Radians as u32..=Glsl::Log2 as u32).contains(&number)
                    && matches!(self.number(instruction, 2), Some(TypeNode::Float { bits: 64 })) =>
            {
                Err(self.forbidden(&format!("{function:?} of a double"), "convert it to float first"))
            }
            _ => Ok(()),
        }
    }

    fn require_32_bits(&self, name: &str, instruction: &Instruction, operand: usize) -> Result<()> {
        match self.number(instruction, operand) {
            Some(&TypeNode::Int { bits, .. }) if bits != 32 => {
                let remedy =
                    if bits > 32 { "apply it to each 32-bit half" } else { "widen it to 32 bits first" };
                Err(self.forbidden(&format!("`{name}` on integers of {bits} bits"), remedy))
            }
            _ => Ok(()),
        }
    }

    fn atomic(&self, instruction: &Instruction, found: &mut Found) -> Result<()> {
        self.memory_scope(instruction, 1)?;
        let Some((class, number)) = self.pointer(instruction) else { return Ok(()) };
        macro_rules! by_memory {
            ($($rest:literal),*) => {
                match class {
                    StorageClass::Workgroup => Need::Feature(concat!("shaderShared", $($rest),*)),
                    StorageClass::Image => Need::Feature(concat!("shaderImage", $($rest),*)),
                    _ => Need::Feature(concat!("shaderBuffer", $($rest),*)),
                }
            };
        }
        macro_rules! by_operation {
            ($float:literal) => {
                match instruction.class.opcode {
                    Op::AtomicFAddEXT => by_memory!($float, "AtomicAdd"),
                    Op::AtomicFMinEXT | Op::AtomicFMaxEXT => by_memory!($float, "AtomicMinMax"),
                    _ => by_memory!($float, "Atomics"),
                }
            };
        }
        if matches!(class, StorageClass::Function | StorageClass::Private) {
            return Err(
                self.forbidden("an atomic on a variable of its own", "use a buffer or `shared` memory")
            );
        }
        let (numbers, need) = match number {
            TypeNode::Int { bits: 32, .. } => return Ok(()),
            TypeNode::Int { bits: 64, .. } => ("64-bit integers", by_memory!("Int64Atomics")),
            TypeNode::Int { bits, .. } => {
                return Err(self.forbidden(&format!("an atomic on integers of {bits} bits"), "use 32 bits"));
            }
            TypeNode::Float { bits: 16 } => ("halves", by_operation!("Float16")),
            TypeNode::Float { bits: 32 } => ("floats", by_operation!("Float32")),
            TypeNode::Float { .. } => ("doubles", by_operation!("Float64")),
            _ => ("vectors", Need::Unknown),
        };
        found.add(format_args!("an atomic on {numbers}"), need);
        Ok(())
    }

    fn subgroup(&self, instruction: &Instruction, found: &mut Found) {
        let op = instruction.class.opcode;
        let is_extended = |operand| {
            matches!(
                self.number(instruction, operand),
                Some(TypeNode::Int { bits: 8 | 16 | 64, .. } | TypeNode::Float { bits: 16 })
            )
        };
        // The value follows the scope, and the kind of reduction if there is one.
        if is_extended(1) || is_extended(2) {
            let cause = "a subgroup operation on halves, or on integers that are not of 32 bits";
            found.add(cause, Need::Feature("shaderSubgroupExtendedTypes"));
        }
        let has_constant_lane =
            || word(instruction, 2).and_then(|id| self.shader.constants.number(id)).is_some();
        if matches!(op, Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast)
            && !has_constant_lane()
        {
            found.add(
                "a broadcast from a lane that is not a constant",
                Need::Feature("subgroupBroadcastDynamicId"),
            );
        }
        if matches!(op, Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap)
            && !(Stage::COMPUTE | Stage::FRAGMENT).contains(self.shader.stage)
        {
            found.add("a quad operation in this stage", Need::Property("subgroupQuadOperationsInAllStages"));
        }
        if op == Op::GroupNonUniformRotateKHR && instruction.operands.len() > 3 {
            found.add("a rotation within clusters", Need::Feature("shaderSubgroupRotateClustered"));
        }
    }

    fn memory_scope(&self, instruction: &Instruction, operand: usize) -> Result<()> {
        match self.scope(instruction, operand) {
            Some(Scope::CrossDevice) => Err(self.forbidden("a scope of several devices", "use the device's")),
            Some(Scope::Workgroup) if self.is_drawing => {
                Err(self.forbidden("a workgroup's scope outside a compute shader", "use the device's"))
            }
            _ => Ok(()),
        }
    }

    fn scope(&self, instruction: &Instruction, operand: usize) -> Option<Scope> {
        Scope::from_u32(self.shader.constants.number(instruction.operands.get(operand)?.id_ref_any()?)?)
    }

    fn type_of(&self, instruction: &Instruction, operand: usize) -> Option<&TypeNode> {
        let &Operand::IdRef(id) = instruction.operands.get(operand)? else { return None };
        self.shader.graph.get(*self.types.get(&id)?)
    }

    /// The type of an operand, or of its components.
    fn number(&self, instruction: &Instruction, operand: usize) -> Option<&TypeNode> {
        match self.type_of(instruction, operand)? {
            TypeNode::Vector { component, .. } => self.shader.graph.get(*component),
            scalar => Some(scalar),
        }
    }

    /// Where the first operand points, and at what.
    fn pointer(&self, instruction: &Instruction) -> Option<(StorageClass, &TypeNode)> {
        let &TypeNode::Pointer { class, pointee } = self.type_of(instruction, 0)? else { return None };
        Some((class, self.shader.graph.get(pointee)?))
    }

    fn forbidden(&self, what: &str, remedy: &str) -> Error {
        match self.function {
            "" => forbidden(format_args!("it uses {what}"), remedy),
            function => forbidden(format_args!("`{function}` uses {what}"), remedy),
        }
    }
}
