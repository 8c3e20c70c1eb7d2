//! Rewrites a module's blocks into the SPIR-V that spirv-reflect's C code can read safely.
//!
//! That code trusts its input and predates SPIR-V 1.4. It asserts on newer entry points, misses the
//! `StorageBuffer` class, fails on specialization constants, follows null pointers where a name is missing,
//! copies names into a fixed buffer, and expands types by recursion. So it never sees the user's words, only
//! declarations that were checked here: no entry point and no code, every name present and short, types of
//! bounded depth and size, a `uint64_t` for each pointer, and a length of one for each runtime array.

use std::collections::HashMap;

use field_core::{Error, Result};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op, StorageClass};

use super::invalid;
use field_spirv::analysis::{Parsed, Subject};
use field_spirv::analysis::{TypeGraph, TypeNode};

/// The C code keeps an array's dimensions in 32 words.
const MAX_DEPTH: u32 = 30;
/// It appends to a name in a buffer of 1,024 bytes.
const MAX_NAME: usize = 1000;
/// It finds each id by a linear search, and copies a type wherever it is used.
const MAX_IDS: u32 = 4096;
const MAX_EXPANDED: u32 = 1 << 16;
const MAX_SETS: u32 = 64;

/// A declared type: its new id, how many nodes it expands to, and how deep they go.
#[derive(Clone, Copy)]
struct DeclaredType {
    id: u32,
    expanded: u32,
    height: u32,
}

pub(super) struct BlockDigest<'a> {
    module: &'a Parsed,
    graph: &'a TypeGraph,
    declared: HashMap<u32, DeclaredType>,
    last_id: u32,
    expanded: u32,
    declarations: Vec<u32>,
    annotations: Vec<u32>,
}

/// Words that only [`BlockDigest`] can make, which is what makes handing them to C sound.
pub(super) struct Checked(Vec<u32>);

impl Checked {
    pub(super) fn words(&self) -> &[u32] {
        &self.0
    }
}

impl<'a> BlockDigest<'a> {
    pub(super) fn new(module: &'a Parsed, graph: &'a TypeGraph) -> Self {
        let (declarations, annotations) = (Vec::new(), Vec::new());
        Self { module, graph, declared: HashMap::new(), last_id: 0, expanded: 0, declarations, annotations }
    }

    /// Declares a push block of this struct type, and returns its id in the digest.
    pub(super) fn push_block(&mut self, block: u32) -> Result<u32> {
        Ok(self.variable(block, StorageClass::PushConstant)?.0)
    }

    /// Declares this block as SPIR-V 1.0 did a storage block, and returns its id in the digest.
    pub(super) fn descriptor_block(&mut self, variable: u32, block: u32) -> Result<u32> {
        let (id, block) = self.variable(block, StorageClass::Uniform)?;
        self.decorate((block, None), Decoration::BufferBlock, &[]);
        let name = self.module.name((variable, None));
        self.name((id, None), name)?;
        for (decoration, limit) in [(Decoration::DescriptorSet, MAX_SETS), (Decoration::Binding, 1 << 31)] {
            match self.module.decoration((variable, None), decoration) {
                Some(number) if number < limit => self.decorate((id, None), decoration, &[number]),
                _ => {
                    return Err(invalid(format_args!("block `{name}` needs a {decoration:?} below {limit}")));
                }
            }
        }
        Ok(id)
    }

    pub(super) fn finish(self) -> Checked {
        let mut words = vec![MAGIC_NUMBER, 0x0001_0000, 0, self.last_id + 1, 0];
        emit(&mut words, Op::Nop, &[]);
        // Declarations go first, where the linear search finds them soonest.
        words.extend(self.declarations);
        words.extend(self.annotations);
        Checked(words)
    }

    fn variable(&mut self, block: u32, class: StorageClass) -> Result<(u32, u32)> {
        if !matches!(self.graph.node(block)?, TypeNode::Struct { .. }) {
            return Err(invalid(format_args!("block %{block} is not a struct with members")));
        }
        let block = self.ty(block, 0)?;
        let (pointer, variable) = (self.fresh_id(block.expanded)?, self.fresh_id(block.expanded)?);
        emit(&mut self.declarations, Op::TypePointer, &[pointer, class as u32, block.id]);
        emit(&mut self.declarations, Op::Variable, &[pointer, variable, class as u32]);
        Ok((variable, block.id))
    }

    fn ty(&mut self, source: u32, depth: u32) -> Result<DeclaredType> {
        let known = self.declared.get(&source).copied();
        if depth + known.map_or(0, |known| known.height) > MAX_DEPTH {
            return Err(Error::shader(format!("a block's types nest more than {MAX_DEPTH} deep")));
        }
        if let Some(known) = known {
            return Ok(known);
        }
        let node = self.graph.node(source)?;
        let (op, children, mut literals) = match node {
            TypeNode::Int { bits, signed } => (Op::TypeInt, &[][..], vec![*bits, u32::from(*signed)]),
            TypeNode::Float { bits } => (Op::TypeFloat, &[][..], vec![*bits]),
            TypeNode::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => {
                (Op::TypeInt, &[][..], vec![64, 0])
            }
            TypeNode::Vector { component, len } => {
                (Op::TypeVector, std::slice::from_ref(component), vec![*len])
            }
            TypeNode::Matrix { column, len } => (Op::TypeMatrix, std::slice::from_ref(column), vec![*len]),
            TypeNode::Array { element, len } => {
                (Op::TypeArray, std::slice::from_ref(element), vec![self.length(*len)?])
            }
            TypeNode::RuntimeArray { element } => {
                (Op::TypeArray, std::slice::from_ref(element), vec![self.length(1)?])
            }
            TypeNode::Struct { members } => (Op::TypeStruct, &members[..], Vec::new()),
            TypeNode::Opaque(Op::TypeArray) => {
                return Err(Error::shader("the length of an array in a block cannot be worked out"));
            }
            _ => {
                return Err(Error::shader(format!("a block holds a type that cannot be laid out: {node:?}")));
            }
        };
        let (mut operands, mut expanded, mut height) = (vec![0], 1u32, 0);
        for child in children {
            let child = self.ty(*child, depth + 1)?;
            operands.push(child.id);
            expanded = expanded.saturating_add(child.expanded);
            height = height.max(child.height + 1);
        }
        let id = self.fresh_id(expanded)?;
        operands[0] = id;
        operands.append(&mut literals);
        emit(&mut self.declarations, op, &operands);
        if op == Op::TypeStruct {
            self.annotate_struct(source, id, children.len() as u32)?;
        }
        self.declared.insert(source, DeclaredType { id, expanded, height });
        Ok(DeclaredType { id, expanded, height })
    }

    fn annotate_struct(&mut self, source: u32, id: u32, members: u32) -> Result<()> {
        let module = self.module;
        let name = module.name((source, None));
        self.name((id, None), name)?;
        for index in 0..members {
            let (from, to) = ((source, Some(index)), (id, Some(index)));
            self.name(to, module.name(from))?;
            let offset = module.decoration(from, Decoration::Offset);
            let offset =
                offset.ok_or_else(|| invalid(format_args!("member {index} of `{name}` has no offset")))?;
            self.decorate(to, Decoration::Offset, &[offset]);
            if let Some(stride) = module.decoration(from, Decoration::MatrixStride) {
                self.decorate(to, Decoration::MatrixStride, &[stride]);
            }
            if module.decoration(from, Decoration::RowMajor).is_some() {
                self.decorate(to, Decoration::RowMajor, &[]);
            }
        }
        Ok(())
    }

    fn length(&mut self, len: u32) -> Result<u32> {
        let (uint, id) = (self.fresh_id(1)?, self.fresh_id(0)?);
        emit(&mut self.declarations, Op::TypeInt, &[uint, 32, 0]);
        emit(&mut self.declarations, Op::Constant, &[uint, id, len]);
        Ok(id)
    }

    fn fresh_id(&mut self, expanded: u32) -> Result<u32> {
        self.last_id += 1;
        self.expanded = self.expanded.saturating_add(expanded);
        if self.last_id > MAX_IDS || self.expanded > MAX_EXPANDED {
            return Err(Error::shader(format!(
                "the shader's blocks are too intricate: over {MAX_IDS} types, or {MAX_EXPANDED} members in all"
            )));
        }
        Ok(self.last_id)
    }

    fn name(&mut self, (id, member): Subject, name: &str) -> Result<()> {
        if name.len() > MAX_NAME {
            return Err(Error::shader(format!("the name `{name:.40}...` is longer than {MAX_NAME} bytes")));
        }
        let mut operands: Vec<u32> = [id].into_iter().chain(member).collect();
        let mut bytes = name.as_bytes().to_vec();
        bytes.resize(name.len() / 4 * 4 + 4, 0);
        operands.extend(bytes.as_chunks().0.iter().map(|chunk| u32::from_ne_bytes(*chunk)));
        emit(&mut self.annotations, if member.is_some() { Op::MemberName } else { Op::Name }, &operands);
        Ok(())
    }

    fn decorate(&mut self, (id, member): Subject, decoration: Decoration, arguments: &[u32]) {
        let operands = [&[id], member.as_slice(), &[decoration as u32], arguments].concat();
        emit(
            &mut self.annotations,
            if member.is_some() { Op::MemberDecorate } else { Op::Decorate },
            &operands,
        );
    }
}

fn emit(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend_from_slice(operands);
}
