//! Builds the type tree of each block. spirv-reflect gives names, offsets, number types, matrix layouts and
//! descriptor bindings. The type graph adds what it loses: pointers, runtime arrays and the stride of each dimension.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use field_core::{Error, Result};
use rspirv::spirv::{Decoration, Op, StorageClass};

use super::digest::BlockDigest;
use super::ffi::{self, Variable};
use super::images::image_type;
use super::invalid;
use super::resources::{BindingKind, Descriptor, PushBlock, StorageBlock, descriptor_name};
use super::uniforms::UniformBlock;
use super::usage::Usage;
use crate::types::{BufferLayout, Member, RuntimeArray, Scalar, Struct, Type, end_of};
use field_spirv::analysis::{Parsed, Subject};
use field_spirv::analysis::{TypeGraph, TypeNode};

/// The largest block that 32-bit offsets can describe with room to round up.
const MAX_BLOCK: u32 = u32::MAX - 16;
/// Most devices take no more, and it bounds what a damaged module can make us allocate.
const MAX_UNIFORM_BLOCK: u32 = 1 << 16;

/// A module's variables, by what they are for.
#[derive(Default)]
pub(super) struct Variables {
    pub(super) push: Option<PushBlock>,
    pub(super) storage: Vec<StorageBlock>,
    pub(super) uniforms: Vec<UniformBlock>,
    pub(super) others: Vec<Descriptor>,
    /// The blocks that references lead to, however indirectly.
    pub(super) referents: Vec<Arc<BufferLayout>>,
    /// The types of the `shared` variables.
    pub(super) shared: Vec<u32>,
}

pub(super) fn variables(module: &Parsed, graph: &TypeGraph, usage: &Usage) -> Result<Variables> {
    let mut found = Variables::default();
    let mut digest = BlockDigest::new(module, graph);
    let (mut push, mut storage, mut uniforms) = (None, Vec::new(), Vec::new());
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
                        storage.push((id, pointee, digest.descriptor_block(id, pointee)?))
                    }
                    node => {
                        if let TypeNode::Struct { .. } = node {
                            uniforms.push((id, pointee, digest.descriptor_block(id, pointee)?));
                        }
                        found.others.push(descriptor(module, graph, usage, id, pointee)?);
                    }
                }
            }
            _ => {}
        }
    }
    // spirv-reflect does not follow pointers, so each block behind one is shown to it as a push block of its own.
    let roots = push.iter().chain(&storage).chain(&uniforms).map(|&(_, block, _)| block).collect();
    let referents =
        pointees(graph, roots)?.into_iter().map(|pointee| Ok((pointee, digest.push_block(pointee)?)));
    let referents = referents.collect::<Result<Vec<_>>>()?;

    let blocks = ffi::blocks(&digest.finish())?;
    let block = |id| blocks.get(&id).ok_or_else(|| invalid("spirv-reflect lost a block"));
    let mut tree = Tree { module, graph, referents: HashMap::new() };
    for (declared, ty, id) in storage {
        let ffi::ReflectedBlock { variable, set, binding } = block(id)?;
        let (layout, _) = unwrapped(tree.buffer(variable, ty)?, &variable.name);
        let is_used = usage.has_variable(declared);
        found.storage.push(StorageBlock::new(
            declared,
            &variable.name,
            *set,
            *binding,
            layout.into(),
            is_used,
        ));
    }
    found.storage.sort_by_key(|block| (block.set(), block.binding()));
    let layouts = referents.iter().map(|&(ty, id)| Ok(Arc::new(tree.buffer(&block(id)?.variable, ty)?)));
    found.referents = layouts.collect::<Result<_>>()?;
    tree.referents = referents.into_iter().map(|(ty, _)| ty).zip(found.referents.iter().cloned()).collect();

    for (declared, ty, id) in uniforms {
        let reflected = block(id)?;
        found.uniforms.push(uniform_block(
            module,
            usage,
            declared,
            reflected,
            tree.buffer(&reflected.variable, ty)?,
        )?);
    }
    if let Some((variable, ty, id)) = push {
        let instance_name = module.name((variable, None)).to_owned();
        let (layout, wrapped) = unwrapped(tree.buffer(&block(id)?.variable, ty)?, &instance_name);
        let BufferLayout { members, fixed_size, array: None, .. } = layout else {
            return Err(invalid("the push block ends in an array without a length"));
        };
        let instance_name = if wrapped == Some(Wrapped::Value) { String::new() } else { instance_name };
        found.push = Some(PushBlock { instance_name, size: fixed_size.next_multiple_of(4), members });
    }
    Ok(found)
}

/// What a nameless block holds, if it has only one member.
#[derive(Clone, Copy, PartialEq)]
enum Wrapped {
    Struct,
    Value,
}

/// WGSL's compiler wraps a variable's type in a nameless block. This gives the block as its author sees it.
fn unwrapped(mut layout: BufferLayout, variable: &str) -> (BufferLayout, Option<Wrapped>) {
    let is_wrapper = layout.name.is_empty() && !variable.is_empty();
    let wrapped = match (&mut layout.members[..], &mut layout.array) {
        ([Member { ty: Type::Struct(inner), offset: 0, .. }], None) if is_wrapper => {
            (layout.name, layout.members) =
                (std::mem::take(&mut inner.name), std::mem::take(&mut inner.members));
            Some(Wrapped::Struct)
        }
        ([Member { name, offset: 0, .. }], None) | ([], Some(RuntimeArray { name, .. })) if is_wrapper => {
            (*name, layout.name) = (variable.to_owned(), variable.to_owned());
            Some(Wrapped::Value)
        }
        _ => None,
    };
    (layout, wrapped)
}

fn uniform_block(
    module: &Parsed,
    usage: &Usage,
    variable: u32,
    reflected: &ffi::ReflectedBlock,
    layout: BufferLayout,
) -> Result<UniformBlock> {
    let (&ffi::ReflectedBlock { set, binding, .. }, instance_name) = (reflected, &reflected.variable.name);
    let (layout, wrapped) = unwrapped(layout, instance_name);
    let (name, size) = (descriptor_name(instance_name, &layout.name, set, binding), layout.fixed_size);
    if layout.array.is_some() {
        return Err(Error::shader(format!("the uniform block `{name}` ends in an array without a length")));
    } else if size > MAX_UNIFORM_BLOCK {
        return Err(Error::shader(format!(
            "the uniform block `{name}` has {size} bytes, past the limit of {MAX_UNIFORM_BLOCK}; make it a storage block"
        )));
    }
    let is_read = (0..layout.members.len() as u32).map(|member| match wrapped {
        Some(Wrapped::Struct) => usage.has_part(variable, &[0, member]),
        _ => usage.has_part(variable, &[member]),
    });
    let mut block = UniformBlock {
        name,
        has_instance_name: !instance_name.is_empty(),
        is_bare: wrapped == Some(Wrapped::Value),
        set,
        binding,
        variable,
        is_read: is_read.collect(),
        has_default: vec![false; layout.members.len()],
        defaults: Vec::new(),
        layout: layout.into(),
    };
    if block.is_loose() {
        block.read_defaults(module);
    }
    Ok(block)
}

fn descriptor(
    module: &Parsed,
    graph: &TypeGraph,
    usage: &Usage,
    variable: u32,
    declared: u32,
) -> Result<Descriptor> {
    let refused = |kind| (kind, Err("use push constants, blocks, buffer references or single images".into()));
    let (kind, ty) = match graph.node(declared)? {
        TypeNode::Struct { .. } => (BindingKind::UniformBlock, Ok(None)),
        TypeNode::Opaque(Op::TypeSampler) => (BindingKind::Sampler, Ok(Some(Type::Sampler))),
        TypeNode::Opaque(Op::TypeImage | Op::TypeSampledImage) => {
            let (kind, image) = image_type(module, graph, declared);
            (kind, image.map(|image| Some(Type::Image(image))))
        }
        TypeNode::Array { .. } | TypeNode::RuntimeArray { .. } | TypeNode::Opaque(Op::TypeArray) => {
            refused(BindingKind::Array)
        }
        TypeNode::Opaque(Op::TypeAccelerationStructureKHR) => refused(BindingKind::AccelerationStructure),
        _ => refused(BindingKind::Other),
    };
    let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
        .map(|it| module.decoration((variable, None), it).unwrap_or(0));
    let name = descriptor_name(module.name((variable, None)), module.name((declared, None)), set, binding);
    Ok(Descriptor { name, kind, set, binding, variable, ty, is_used: usage.has_variable(variable) })
}

/// The blocks that references in these types lead to, however indirectly.
fn pointees(graph: &TypeGraph, mut stack: Vec<u32>) -> Result<BTreeSet<u32>> {
    let (mut found, mut seen) = (BTreeSet::new(), HashSet::new());
    while let Some(id) = stack.pop() {
        match graph.node(id)? {
            _ if !seen.insert(id) => {}
            TypeNode::Array { element, .. } | TypeNode::RuntimeArray { element } => stack.push(*element),
            TypeNode::Struct { members } => stack.extend(members),
            TypeNode::Pointer { pointee, .. } if matches!(graph.node(*pointee)?, TypeNode::Struct { .. }) => {
                found.insert(*pointee);
                stack.push(*pointee);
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
