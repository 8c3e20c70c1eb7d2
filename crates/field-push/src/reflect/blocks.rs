//! Builds the type tree of each block. spirv-reflect gives names, offsets, number types, matrix layouts and
//! descriptor bindings. The type graph adds what it loses: pointers, runtime arrays and the stride of each dimension.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use field_core::{Error, Result};
use rspirv::spirv::{Decoration, Op, StorageClass};

use super::digest::BlockDigest;
use super::ffi::{self, Variable};
use super::invalid;
use super::resources::{BindingKind, Descriptor, PushBlock, StorageBlock};
use crate::types::{BufferLayout, Member, RuntimeArray, Scalar, Struct, Type, end_of};
use field_spirv::analysis::{Parsed, Subject};
use field_spirv::analysis::{TypeGraph, TypeNode};

/// The largest block that 32-bit offsets can describe with room to round up.
const MAX_BLOCK: u32 = u32::MAX - 16;

/// A module's variables, by what they are for.
#[derive(Default)]
pub(super) struct Variables {
    pub(super) push: Option<PushBlock>,
    pub(super) storage: Vec<StorageBlock>,
    pub(super) others: Vec<Descriptor>,
    /// The types of the `shared` variables.
    pub(super) shared: Vec<u32>,
}

pub(super) fn variables(module: &Parsed, graph: &TypeGraph) -> Result<Variables> {
    let mut found = Variables::default();
    let mut digest = BlockDigest::new(module, graph);
    let (mut push, mut storage) = (None, Vec::new());
    for instruction in module.all(Op::Variable) {
        let (Some(id), Some(pointer)) = (instruction.result_id, instruction.result_type) else { continue };
        let &TypeNode::Pointer { class, pointee } = graph.node(pointer)? else {
            return Err(invalid(format_args!("variable %{id} is not a pointer")));
        };
        let is_storage = class == StorageClass::StorageBuffer
            || module.decoration((pointee, None), Decoration::BufferBlock).is_some();
        match class {
            StorageClass::Workgroup => found.shared.push(pointee),
            StorageClass::PushConstant if push.is_some() => {
                return Err(Error::shader("the module has more than one push constant block"));
            }
            StorageClass::PushConstant => push = Some((id, pointee, digest.push_block(pointee)?)),
            StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::UniformConstant => {
                match graph.node(pointee)? {
                    TypeNode::Struct { .. } if is_storage => {
                        storage.push((id, pointee, digest.storage_block(id, pointee)?))
                    }
                    node => found.others.push(descriptor(module, id, pointee, node)),
                }
            }
            _ => {}
        }
    }
    // spirv-reflect does not follow pointers, so each block behind one is shown to it as a push block of its own.
    let mut referents = Vec::new();
    if let Some((_, block, _)) = push {
        for pointee in pointees(graph, block)? {
            referents.push((pointee, digest.push_block(pointee)?));
        }
    }

    let blocks = ffi::blocks(&digest.finish())?;
    let block = |id| blocks.get(&id).ok_or_else(|| invalid("spirv-reflect lost a block"));
    let mut tree = Tree { module, graph, referents: HashMap::new() };
    for (declared, ty, id) in storage {
        let ffi::ReflectedBlock { variable, set, binding } = block(id)?;
        let layout = Arc::new(tree.buffer(variable, ty)?);
        found.storage.push(StorageBlock::new(declared, &variable.name, *set, *binding, layout));
    }
    found.storage.sort_by_key(|block| (block.set(), block.binding()));
    tree.referents = referents
        .into_iter()
        .map(|(ty, id)| Ok((ty, Arc::new(tree.buffer(&block(id)?.variable, ty)?))))
        .collect::<Result<_>>()?;
    if let Some((variable, ty, id)) = push {
        let BufferLayout { members, fixed_size, array: None, .. } = tree.buffer(&block(id)?.variable, ty)?
        else {
            return Err(invalid("the push block ends in an array without a length"));
        };
        let instance_name = module.name((variable, None)).to_owned();
        found.push = Some(PushBlock { instance_name, size: fixed_size.next_multiple_of(4), members });
    }
    Ok(found)
}

fn descriptor(module: &Parsed, variable: u32, ty: u32, node: &TypeNode) -> Descriptor {
    let kind = match node {
        TypeNode::Struct { .. } => BindingKind::UniformBlock,
        TypeNode::Array { .. } | TypeNode::RuntimeArray { .. } | TypeNode::Opaque(Op::TypeArray) => {
            BindingKind::Array
        }
        TypeNode::Opaque(Op::TypeImage) => BindingKind::Image,
        TypeNode::Opaque(Op::TypeSampler) => BindingKind::Sampler,
        TypeNode::Opaque(Op::TypeSampledImage) => BindingKind::SampledImage,
        TypeNode::Opaque(Op::TypeAccelerationStructureKHR) => BindingKind::AccelerationStructure,
        _ => BindingKind::Other,
    };
    let name = Some(module.name((variable, None))).filter(|name| !name.is_empty());
    let number = |decoration| module.decoration((variable, None), decoration).unwrap_or(0);
    Descriptor {
        name: name.unwrap_or(module.name((ty, None))).to_owned(),
        kind,
        set: number(Decoration::DescriptorSet),
        binding: number(Decoration::Binding),
    }
}

/// The blocks that this type's own references point at.
fn pointees(graph: &TypeGraph, root: u32) -> Result<BTreeSet<u32>> {
    let (mut found, mut seen, mut stack) = (BTreeSet::new(), HashSet::new(), vec![root]);
    while let Some(id) = stack.pop() {
        match graph.node(id)? {
            _ if !seen.insert(id) => {}
            TypeNode::Array { element, .. } => stack.push(*element),
            TypeNode::Struct { members } => stack.extend(members),
            TypeNode::Pointer { pointee, .. } if matches!(graph.node(*pointee)?, TypeNode::Struct { .. }) => {
                found.insert(*pointee);
            }
            _ => {}
        }
    }
    Ok(found)
}

struct Tree<'a> {
    module: &'a Parsed,
    graph: &'a TypeGraph,
    referents: HashMap<u32, Arc<BufferLayout>>,
}

impl Tree<'_> {
    fn buffer(&self, block: &Variable, id: u32) -> Result<BufferLayout> {
        let TypeNode::Struct { members: types } = self.graph.node(id)? else {
            return Err(invalid(format_args!("block %{id} is not a struct")));
        };
        let (mut fixed, mut array) = (&types[..], None);
        if let (Some((last, before)), Some(variable)) = (types.split_last(), block.members.last())
            && let TypeNode::RuntimeArray { element } = self.graph.node(*last)?
        {
            let (element, stride) =
                self.element(variable, (id, Some(before.len() as u32)), *last, *element)?;
            let name = member_name(variable, before.len());
            array = Some(RuntimeArray { name, offset: variable.offset, stride, element });
            fixed = before;
        }
        let members = self.members(block, id, fixed)?;
        let size = end_of(&members, Type::size);
        if size > MAX_BLOCK {
            return Err(Error::shader(format!(
                "block `{}` has 4 GiB or more of fixed members",
                block.type_name
            )));
        }
        let fixed_size = array.as_ref().map_or(size, |array| array.offset);
        Ok(BufferLayout { name: block.type_name.clone(), members, fixed_size, array })
    }

    fn members(&self, parent: &Variable, id: u32, types: &[u32]) -> Result<Vec<Member>> {
        let mut members = Vec::with_capacity(types.len());
        for (index, (variable, ty)) in parent.members.iter().zip(types).enumerate() {
            let (name, offset) = (member_name(variable, index), variable.offset);
            members.push(Member { name, offset, ty: self.ty(variable, (id, Some(index as u32)), *ty)? });
        }
        let mut sorted: Vec<_> = members.iter().collect();
        sorted.sort_by_key(|member| member.offset);
        if let Some([a, b]) = sorted.array_windows().find(|[a, b]| b.offset - a.offset < a.ty.extent()) {
            return Err(invalid(format_args!(
                "`{}` and `{}` overlap in `{}`",
                a.name, b.name, parent.type_name
            )));
        }
        sorted.sort_by_key(|member| &member.name);
        if let Some([twice, _]) = sorted.array_windows().find(|[a, b]| a.name == b.name) {
            return Err(invalid(format_args!(
                "`{}` has two members named `{}`",
                parent.type_name, twice.name
            )));
        }
        Ok(members)
    }

    fn ty(&self, variable: &Variable, member: Subject, id: u32) -> Result<Type> {
        Ok(match self.graph.node(id)? {
            TypeNode::Int { .. } | TypeNode::Float { .. } => Type::Scalar(scalar(variable)),
            TypeNode::Vector { .. } => Type::Vector { scalar: scalar(variable), len: variable.rows },
            TypeNode::Matrix { .. } => {
                let &Variable { columns, rows, matrix_stride, row_major, .. } = variable;
                // spirv-reflect gives 0 for a matrix inside an array.
                let stride = match matrix_stride {
                    0 => self.module.decoration(member, Decoration::MatrixStride).unwrap_or(0),
                    stride => stride,
                };
                let scalar = scalar(variable);
                if stride < scalar.size() * if row_major { columns } else { rows } {
                    return Err(invalid(format_args!("matrix `{}` has a stride of {stride}", variable.name)));
                }
                Type::Matrix { scalar, columns, rows, stride, row_major }
            }
            TypeNode::Array { element, len } => {
                let (element, stride) = self.element(variable, member, id, *element)?;
                Type::Array { element: Box::new(element), len: *len, stride }
            }
            TypeNode::Struct { members } => Type::Struct(Struct {
                name: variable.type_name.clone(),
                members: self.members(variable, id, members)?,
            }),
            TypeNode::Pointer { pointee, .. } => Type::Reference {
                name: self.module.name((*pointee, None)).chars().take(1024).collect(),
                layout: self.referents.get(pointee).cloned(),
            },
            _ => {
                return Err(invalid(format_args!(
                    "`{}` has no length and does not end a block",
                    variable.name
                )));
            }
        })
    }

    fn element(&self, variable: &Variable, member: Subject, array: u32, element: u32) -> Result<(Type, u32)> {
        let element = self.ty(variable, member, element)?;
        let stride = self.module.decoration((array, None), Decoration::ArrayStride).unwrap_or(0);
        if stride < element.extent() {
            return Err(invalid(format_args!(
                "`{}` has a stride of {stride} for a {element}",
                variable.name
            )));
        }
        Ok((element, stride))
    }
}

fn member_name(variable: &Variable, index: usize) -> String {
    if variable.name.is_empty() { format!("_{index}") } else { variable.name.clone() }
}

fn scalar(variable: &Variable) -> Scalar {
    match (variable.float, variable.signed, variable.bits) {
        (true, _, 16) => Scalar::F16,
        (true, _, 32) => Scalar::F32,
        (true, _, _) => Scalar::F64,
        (_, true, 8) => Scalar::I8,
        (_, true, 16) => Scalar::I16,
        (_, true, 32) => Scalar::I32,
        (_, true, _) => Scalar::I64,
        (_, _, 8) => Scalar::U8,
        (_, _, 16) => Scalar::U16,
        (_, _, 32) => Scalar::U32,
        _ => Scalar::U64,
    }
}
