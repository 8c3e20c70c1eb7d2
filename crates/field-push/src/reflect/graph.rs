//! A module's type declarations, by id.

use std::collections::HashMap;

use field_core::{Error, Result};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, StorageClass};

use super::constants::Constants;
use super::module::{Module, invalid, word};

/// Drivers take a struct apart member by member, and a few lines of nested structs can have billions.
const MAX_MEMBERS: u32 = 1 << 16;

#[derive(Debug)]
pub(super) enum Node {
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
pub(super) struct Graph {
    nodes: HashMap<u32, Node>,
    /// Size and alignment under std430, which is how Vulkan counts shared memory.
    footprints: HashMap<u32, (u64, u64)>,
}

impl Graph {
    pub(super) fn new(module: &Module, constants: &Constants) -> Result<Self> {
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
            let node = graph.declare(instruction, constants).unwrap_or(Node::Opaque(op));
            let members_of = |id: &u32| expanded.get(id).copied().unwrap_or(1);
            let members = match &node {
                Node::Struct { members } => members.iter().map(members_of).fold(0, u32::saturating_add),
                Node::Array { element, .. } | Node::RuntimeArray { element } => members_of(element),
                _ => 1,
            };
            if members > MAX_MEMBERS {
                return Err(Error::Shader(format!(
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

    pub(super) fn get(&self, id: u32) -> Option<&Node> {
        self.nodes.get(&id)
    }

    pub(super) fn node(&self, id: u32) -> Result<&Node> {
        self.get(id).ok_or_else(|| invalid(format_args!("%{id} is used as a type and is not one")))
    }

    /// Size and alignment in shared memory.
    pub(super) fn footprint(&self, id: u32) -> Option<(u64, u64)> {
        self.footprints.get(&id).copied()
    }

    fn declare(&self, instruction: &Instruction, constants: &Constants) -> Option<Node> {
        let first = word(instruction, 0);
        let count = || word(instruction, 1).filter(|len| (2..=4).contains(len));
        Some(match instruction.class.opcode {
            Op::TypeBool => Node::Bool,
            Op::TypeInt if matches!(first?, 8 | 16 | 32 | 64) => {
                Node::Int { bits: first?, signed: word(instruction, 1)? != 0 }
            }
            // A second operand names another encoding, such as bfloat16.
            Op::TypeFloat if matches!(first?, 16 | 32 | 64) && instruction.operands.len() == 1 => {
                Node::Float { bits: first? }
            }
            Op::TypeVector => match self.nodes.get(&first?)? {
                Node::Bool | Node::Int { .. } | Node::Float { .. } => {
                    Node::Vector { component: first?, len: count()? }
                }
                _ => return None,
            },
            Op::TypeMatrix => match self.nodes.get(&first?)? {
                Node::Vector { .. } => Node::Matrix { column: first?, len: count()? },
                _ => return None,
            },
            Op::TypeArray => Node::Array {
                element: first?,
                len: constants.number(word(instruction, 1)?).filter(|len| *len > 0)?,
            },
            Op::TypeRuntimeArray => Node::RuntimeArray { element: first? },
            Op::TypeStruct if first.is_some() => {
                Node::Struct { members: (0..).map_while(|index| word(instruction, index)).collect() }
            }
            Op::TypePointer => match instruction.operands.first()? {
                Operand::StorageClass(class) => {
                    Node::Pointer { class: *class, pointee: word(instruction, 1)? }
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn measure(&self, node: &Node) -> Option<(u64, u64)> {
        Some(match node {
            Node::Bool => (4, 4),
            Node::Int { bits, .. } | Node::Float { bits } => (u64::from(bits / 8), u64::from(bits / 8)),
            Node::Pointer { .. } => (8, 8),
            Node::Vector { component, len } => {
                let (size, _) = self.footprint(*component)?;
                (size * u64::from(*len), size * u64::from(len.next_power_of_two()))
            }
            Node::Matrix { column: element, len } | Node::Array { element, len } => {
                let (size, align) = self.footprint(*element)?;
                (size.checked_next_multiple_of(align)?.checked_mul(u64::from(*len))?, align)
            }
            Node::Struct { members } => {
                let (size, align) = self.pack(members.iter().copied())?;
                (size.checked_next_multiple_of(align)?, align)
            }
            Node::RuntimeArray { .. } | Node::Opaque(_) => return None,
        })
    }

    /// The footprint of these types one after another.
    pub(super) fn pack(&self, mut types: impl Iterator<Item = u32>) -> Option<(u64, u64)> {
        types.try_fold((0u64, 1), |(end, widest), id| {
            let (size, align) = self.footprint(id)?;
            Some((end.checked_next_multiple_of(align)?.checked_add(size)?, align.max(widest)))
        })
    }
}
