//! A module's type declarations, by id.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Operand};
use spirv::{Op, StorageClass};

use super::constants::Constants;
use super::parsed::{Parsed, word};
use crate::{Diagnostic, Result, invalid};

/// Drivers take a struct apart member by member, and a few lines of nested structs can have billions.
const MAX_MEMBERS: u32 = 1 << 16;

#[derive(Debug)]
pub enum TypeNode {
    Bool,
    Int {
        bits: u32,
        signed: bool,
    },
    Float {
        bits: u32,
    },
    Vector {
        component: u32,
        len: u32,
    },
    Matrix {
        column: u32,
        len: u32,
    },
    Array {
        element: u32,
        len: u32,
    },
    RuntimeArray {
        element: u32,
    },
    Struct {
        members: Vec<u32>,
    },
    Pointer {
        class: StorageClass,
        pointee: u32,
    },
    /// What has no layout, such as an image, or a declaration that we cannot make sense of.
    Opaque(Op),
}

#[derive(Default)]
pub struct TypeGraph {
    nodes: HashMap<u32, TypeNode>,
    /// Size and alignment under std430, which is how Vulkan counts shared memory.
    footprints: HashMap<u32, (u64, u64)>,
}

impl TypeGraph {
    pub fn new(module: &Parsed, constants: &Constants) -> Result<Self> {
        let mut graph = Self::default();
        // For each struct or array, its members once all nested structs are written out.
        let mut expanded = HashMap::new();
        for instruction in module.instructions.iter().filter(|i| i.class.opcode.is_type()) {
            let op = instruction.class.opcode;
            let Some(id) = instruction.result_id else {
                if let (Op::TypeForwardPointer, Some(id)) = (op, word(instruction, 0)) {
                    graph.footprints.insert(id, (8, 8));
                }
                continue;
            };
            let node = graph.declare(instruction, constants).unwrap_or(TypeNode::Opaque(op));
            let members_of = |id: &u32| expanded.get(id).copied().unwrap_or(1);
            let members = match &node {
                TypeNode::Struct { members } => members.iter().map(members_of).fold(0, u32::saturating_add),
                TypeNode::Array { element, .. } | TypeNode::RuntimeArray { element } => members_of(element),
                _ => 1,
            };
            if members > MAX_MEMBERS {
                return Err(Diagnostic::error(format_args!(
                    "struct `{}` is too intricate: with those of the structs inside it, it has over {MAX_MEMBERS} \
                     members; use arrays",
                    module.name((id, None))
                )));
            }
            expanded.insert(id, members);
            if let Some(footprint) = graph.measure(&node) {
                graph.footprints.insert(id, footprint);
            }
            if graph.nodes.insert(id, node).is_some() {
                return Err(invalid(format_args!("type %{id} is declared twice")));
            }
        }
        Ok(graph)
    }

    pub fn get(&self, id: u32) -> Option<&TypeNode> {
        self.nodes.get(&id)
    }

    pub fn node(&self, id: u32) -> Result<&TypeNode> {
        self.get(id).ok_or_else(|| invalid(format_args!("%{id} is used as a type and is not one")))
    }

    /// Size and alignment in shared memory.
    pub fn footprint(&self, id: u32) -> Option<(u64, u64)> {
        self.footprints.get(&id).copied()
    }

    fn declare(&self, instruction: &Instruction, constants: &Constants) -> Option<TypeNode> {
        let first = word(instruction, 0);
        let count = || word(instruction, 1).filter(|len| (2..=4).contains(len));
        Some(match instruction.class.opcode {
            Op::TypeBool => TypeNode::Bool,
            Op::TypeInt if matches!(first?, 8 | 16 | 32 | 64) => {
                TypeNode::Int { bits: first?, signed: word(instruction, 1)? != 0 }
            }
            // A second operand names another encoding, such as bfloat16.
            Op::TypeFloat if matches!(first?, 16 | 32 | 64) && instruction.operands.len() == 1 => {
                TypeNode::Float { bits: first? }
            }
            Op::TypeVector => match self.nodes.get(&first?)? {
                TypeNode::Bool | TypeNode::Int { .. } | TypeNode::Float { .. } => {
                    TypeNode::Vector { component: first?, len: count()? }
                }
                _ => return None,
            },
            Op::TypeMatrix => match self.nodes.get(&first?)? {
                TypeNode::Vector { .. } => TypeNode::Matrix { column: first?, len: count()? },
                _ => return None,
            },
            Op::TypeArray => TypeNode::Array {
                element: first?,
                len: constants.number(word(instruction, 1)?).filter(|len| *len > 0)?,
            },
            Op::TypeRuntimeArray => TypeNode::RuntimeArray { element: first? },
            Op::TypeStruct if first.is_some() => {
                TypeNode::Struct { members: (0..).map_while(|index| word(instruction, index)).collect() }
            }
            Op::TypePointer => match instruction.operands.first()? {
                Operand::StorageClass(class) => {
                    TypeNode::Pointer { class: *class, pointee: word(instruction, 1)? }
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn measure(&self, node: &TypeNode) -> Option<(u64, u64)> {
        Some(match node {
            TypeNode::Bool => (4, 4),
            TypeNode::Int { bits, .. } | TypeNode::Float { bits } => {
                (u64::from(bits / 8), u64::from(bits / 8))
            }
            TypeNode::Pointer { .. } => (8, 8),
            TypeNode::Vector { component, len } => {
                let (size, _) = self.footprint(*component)?;
                (size * u64::from(*len), size * u64::from(len.next_power_of_two()))
            }
            TypeNode::Matrix { column: element, len } | TypeNode::Array { element, len } => {
                let (size, align) = self.footprint(*element)?;
                (size.checked_next_multiple_of(align)?.checked_mul(u64::from(*len))?, align)
            }
            TypeNode::Struct { members } => {
                let (size, align) = self.pack(members.iter().copied())?;
                (size.checked_next_multiple_of(align)?, align)
            }
            TypeNode::RuntimeArray { .. } | TypeNode::Opaque(_) => return None,
        })
    }

    /// The footprint of these types one after another.
    pub fn pack(&self, mut types: impl Iterator<Item = u32>) -> Option<(u64, u64)> {
        types.try_fold((0u64, 1), |(end, widest), id| {
            let (size, align) = self.footprint(id)?;
            Some((end.checked_next_multiple_of(align)?.checked_add(size)?, align.max(widest)))
        })
    }
}
