//! What a vertex or fragment shader takes from the pipeline, and gives to it.

use std::collections::HashSet;
use std::fmt;

use field_core::{Error, Result};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::Scalar;
use field_spirv::analysis::Constants;
use field_spirv::analysis::{Parsed, is_atomic, word};
use field_spirv::analysis::{TypeGraph, TypeNode};

/// More than any device has room for. It bounds the work on types that are huge or contain themselves.
const MAX_PARTS: u32 = 1024;
const MAX_DEPTH: u32 = 30;

/// A vertex or fragment shader's `in` and `out` variables, and its other effects. It is empty for other stages.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StageIo {
    /// The inputs, but for built-ins.
    pub inputs: Vec<Varying>,
    /// The outputs, but for built-ins.
    pub outputs: Vec<Varying>,
    /// Whether it uses `gl_PointSize`.
    pub sets_point_size: bool,
    /// Whether it writes to an image or through a buffer reference, or has a storage block that is not `readonly`.
    pub writes_buffers: bool,
}

/// One number or vector that passes between stages. An array, a matrix or a block has several.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Varying {
    /// The variable or block member that it is part of.
    pub name: String,
    /// Its location.
    pub location: u32,
    /// Its first component within that location.
    pub component: u32,
    /// The type of its numbers.
    pub scalar: Scalar,
    /// How many numbers it has.
    pub len: u32,
}

impl Varying {
    /// The location after its last.
    pub fn end(&self) -> u32 {
        self.location.saturating_add((self.scalar.size() * self.len).div_ceil(16))
    }
}

impl fmt::Display for Varying {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, location, component, scalar, len } = self;
        write!(f, "`{name}` ({len} x {scalar} at location {location}")?;
        if *component == 0 { f.write_str(")") } else { write!(f, ", component {component})") }
    }
}

impl StageIo {
    /// The output that is at the place of the next stage's input.
    pub fn output_for(&self, input: &Varying) -> Option<&Varying> {
        self.outputs
            .iter()
            .find(|output| (output.location, output.component) == (input.location, input.component))
    }

    pub(super) fn new(module: &Parsed, graph: &TypeGraph, constants: &Constants) -> Result<Self> {
        let pointer = |ty: Option<u32>| match graph.node(ty?) {
            Ok(&TypeNode::Pointer { class, pointee }) => Some((class, pointee)),
            _ => None,
        };
        let is_point_size =
            |subject| module.decoration(subject, Decoration::BuiltIn) == Some(BuiltIn::PointSize as u32);
        let mut io = Self::default();
        let (mut walk, mut addresses, mut point_sizes) =
            (VaryingWalk { module, graph, parts: 0, found: Vec::new() }, HashSet::new(), HashSet::new());
        for instruction in &module.instructions {
            let (op, first) = (instruction.class.opcode, word(instruction, 0));
            io.writes_buffers |= matches!(op, Op::ImageWrite | Op::ImageTexelPointer);
            if is_write(op) {
                io.writes_buffers |= first.is_some_and(|target| addresses.contains(&target));
                io.sets_point_size |= first.is_some_and(|target| is_point_size((target, None)));
            }
            let Some((id, (class, pointee))) = instruction.result_id.zip(pointer(instruction.result_type))
            else {
                continue;
            };
            let members = match graph.node(pointee) {
                Ok(TypeNode::Struct { members }) => 0..members.len() as u32,
                _ => 0..0,
            };
            match (op, class) {
                (_, StorageClass::PhysicalStorageBuffer) => _ = addresses.insert(id),
                (Op::Variable, StorageClass::Input | StorageClass::Output) => {
                    point_sizes
                        .extend(members.filter(|&i| is_point_size((pointee, Some(i)))).map(|i| (id, i)));
                    walk.subject((id, None), pointee, None, 0)?;
                    if class == StorageClass::Input { &mut io.inputs } else { &mut io.outputs }
                        .append(&mut walk.found);
                }
                // Before SPIR-V 1.3, a storage block was a uniform block with a decoration.
                (Op::Variable, _)
                    if class == StorageClass::StorageBuffer
                        || module.decoration((pointee, None), Decoration::BufferBlock).is_some() =>
                {
                    let is_writable = |subject| module.decoration(subject, Decoration::NonWritable).is_none();
                    io.writes_buffers |= is_writable((id, None))
                        && members.into_iter().any(|i| is_writable((pointee, Some(i))));
                }
                (Op::AccessChain | Op::InBoundsAccessChain, StorageClass::Output) => {
                    let member = word(instruction, 1).and_then(|index| constants.number(index));
                    io.sets_point_size |= first.zip(member).is_some_and(|used| point_sizes.contains(&used));
                }
                _ => {}
            }
        }
        Ok(io)
    }
}

fn is_write(op: Op) -> bool {
    matches!(op, Op::Store | Op::CopyMemory) || (is_atomic(op) && op != Op::AtomicLoad)
}

struct VaryingWalk<'a> {
    module: &'a Parsed,
    graph: &'a TypeGraph,
    parts: u32,
    found: Vec<Varying>,
}

impl VaryingWalk<'_> {
    /// Lists a variable or a member, which is at `next` unless it says otherwise. Returns the location after it.
    fn subject(
        &mut self,
        subject: (u32, Option<u32>),
        ty: u32,
        next: Option<u32>,
        depth: u32,
    ) -> Result<Option<u32>> {
        let location = self.module.decoration(subject, Decoration::Location).or(next);
        self.part(subject, ty, location, depth)
    }

    fn part(
        &mut self,
        subject: (u32, Option<u32>),
        ty: u32,
        mut next: Option<u32>,
        depth: u32,
    ) -> Result<Option<u32>> {
        let (name, graph) = (self.module.name(subject), self.graph);
        self.parts += 1;
        if self.parts > MAX_PARTS || depth > MAX_DEPTH {
            return Err(Error::shader(format!("`{name}` is too large to pass between stages")));
        }
        let (number, len) = match graph.node(ty)? {
            TypeNode::Struct { members } => {
                for (index, &member) in (0..).zip(members) {
                    next = self.subject((ty, Some(index)), member, next, depth + 1)?;
                }
                return Ok(next);
            }
            &TypeNode::Array { element, len } | &TypeNode::Matrix { column: element, len } => {
                for _ in 0..len {
                    next = self.part(subject, element, next, depth + 1)?;
                }
                return Ok(next);
            }
            &TypeNode::Vector { component, len } => (graph.node(component)?, len),
            number => (number, 1),
        };
        // Only built-ins have no location.
        let Some(location) = next else { return Ok(None) };
        let scalar = scalar(number)
            .ok_or_else(|| Error::shader(format!("`{name}` has a type that cannot pass between stages")))?;
        let component = self.module.decoration(subject, Decoration::Component).unwrap_or(0);
        self.found.push(Varying { name: name.to_owned(), location, component, scalar, len });
        Ok(self.found.last().map(Varying::end))
    }
}

fn scalar(node: &TypeNode) -> Option<Scalar> {
    Some(match *node {
        TypeNode::Float { bits: 16 } => Scalar::F16,
        TypeNode::Float { bits: 32 } => Scalar::F32,
        TypeNode::Float { bits: 64 } => Scalar::F64,
        TypeNode::Int { bits: 16, signed: true } => Scalar::I16,
        TypeNode::Int { bits: 16, signed: false } => Scalar::U16,
        TypeNode::Int { bits: 32, signed: true } => Scalar::I32,
        TypeNode::Int { bits: 32, signed: false } => Scalar::U32,
        TypeNode::Int { bits: 64, signed: true } => Scalar::I64,
        TypeNode::Int { bits: 64, signed: false } => Scalar::U64,
        _ => return None,
    })
}
