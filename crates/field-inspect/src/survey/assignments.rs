//! Finds each assignment, returned value and store, and takes structs, matrices and short arrays apart.

use std::collections::{HashMap, HashSet};

use field_spirv::analysis::TypeNode;
use field_spirv::code::Code;
use field_spirv::spirv::StorageClass;
use field_spirv::{DEFAULT_PREFIX, Function, Id, Op, Place};

use super::{Shader, statement};
use crate::kind::LANES;
use crate::sources::Label;
use crate::{Kind, Sources};

/// A longer array is not shown, and neither are the parts of a value after this many.
const LONGEST_ARRAY: u32 = 16;
const MOST_PARTS: usize = 64;
const RETURN: &str = "return";
/// What glslang calls its copies of arguments, and of a constant array that is indexed.
const ARGUMENT_COPIES: [&str; 2] = ["param", "arg"];
const ARRAY_COPY: &str = "indexable";
/// Where a query for neighbours keeps its own state.
const HIDDEN_MEMBER: &str = ".fieldWalk_";

/// A number or a vector that a line gives.
#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    /// The index of the instruction that stores or returns it.
    pub(crate) at: usize,
    pub(crate) place: Place,
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) lanes: u32,
    /// It is the part of `whole` at these indices, and has this type.
    whole: Id,
    indices: Vec<u32>,
    ty: Id,
    /// The value that `whole` is a copy of.
    original: Id,
}

impl Assignment {
    pub(crate) fn labels(&self, sources: &Sources) -> Vec<Label> {
        sources.labels(&self.place.file, self.place.line, &self.name)
    }

    /// Whether both have the same bits, whenever both run.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        (self.original, &self.indices) == (other.original, &other.indices)
    }

    /// Writes the code that gives it, in the type of its kind. That comes back too.
    pub(crate) fn fetch(&self, code: &Code) -> (Id, Id) {
        let part = match &self.indices[..] {
            [] => self.whole,
            indices => code.op(Op::CompositeExtract, self.ty, &[&[self.whole], indices].concat()),
        };
        let bits = 32 * self.kind.words();
        let scalar = match self.kind {
            kind if kind.is_real() => code.ty(Op::TypeFloat, &[bits]),
            kind => code.ty(Op::TypeInt, &[bits, kind.is_signed_integer().into()]),
        };
        let ty = code.vector_of(scalar, self.lanes);
        let value = match self.kind {
            _ if ty == self.ty => part,
            Kind::Bool => {
                let ones = vec![code.uint(1); self.lanes as usize];
                let ones =
                    if self.lanes == 1 { ones[0] } else { code.constant(Op::ConstantComposite, ty, &ones) };
                code.op(Op::Select, ty, &[part, ones, code.null(ty)])
            }
            Kind::Float => code.op(Op::FConvert, ty, &[part]),
            Kind::Int => code.op(Op::SConvert, ty, &[part]),
            _ => code.op(Op::UConvert, ty, &[part]),
        };
        (value, ty)
    }
}

/// A store or a return, before it is taken apart.
struct Store {
    at: usize,
    name: String,
    value: Id,
}

pub(super) fn find(shader: &Shader<'_>, sources: &Sources) -> Vec<Assignment> {
    let lines =
        sources.texts.iter().map(|(file, text)| (file, Vec::from_iter(field_diagnostic::lines(text))));
    let (lines, mut found) = (lines.collect::<HashMap<_, _>>(), Vec::new());
    for function in &shader.functions {
        let originals = originals(shader, function);
        for Store { at, name, value } in stores(shader, function) {
            let Some(mut place) = shader.place(at).cloned() else { continue };
            if let Some(lines) = lines.get(&place.file) {
                place.line = statement::assigning_line(lines, place.line, &name);
            }
            let mut parts = Vec::new();
            take_apart(shader, (shader.type_of(value), name, Vec::new()), &mut parts);
            let original = originals.get(&value).copied().unwrap_or(value);
            found.extend(parts.into_iter().map(|((ty, name, indices), kind, lanes)| Assignment {
                at,
                place: place.clone(),
                name,
                kind,
                lanes,
                whole: value,
                indices,
                ty,
                original,
            }));
        }
    }
    found.retain(|assignment| !assignment.labels(sources).is_empty());
    found
}

fn stores(shader: &Shader<'_>, function: &Function) -> Vec<Store> {
    let calls = shader.code_of(function).filter(|(_, it)| it.is(Op::FunctionCall));
    let arguments: HashSet<&Id> = calls.flat_map(|(_, call)| call.operands.iter().skip(3)).collect();
    let (mut stores, mut has_returned) = (Vec::<Store>::new(), false);
    for (at, instruction) in shader.code_of(function) {
        let (name, value) = match instruction.parts() {
            (Some(Op::Label), _) => {
                has_returned = false;
                continue;
            }
            // WGSL stores its result to a variable of that name, and then hands it on.
            _ if has_returned => continue,
            (Some(Op::ReturnValue), &[value]) => (RETURN.to_owned(), value),
            (Some(Op::Store), &[pointer, ..])
                if arguments.contains(&pointer) && ARGUMENT_COPIES.contains(&shader.name(pointer)) =>
            {
                continue;
            }
            (Some(Op::Store | Op::ImageWrite), _) if shader.place(at).is_none() => continue,
            (Some(Op::Store), &[pointer, value, ..])
            | (Some(Op::AtomicStore), &[pointer, _, _, value])
            | (Some(Op::ImageWrite), &[pointer, _, value, ..]) => (shader.spell(pointer), value),
            _ => continue,
        };
        has_returned = name == RETURN;
        if !(name.is_empty()
            || name.starts_with(['.', '['])
            || name == ARRAY_COPY
            || name.starts_with(DEFAULT_PREFIX))
        {
            stores.push(Store { at, name, value });
            join_swizzle(shader, &mut stores);
        }
    }
    stores
}

/// glslang stores `v.xz = w` one component at a time. If the last stores are such, they become one again.
fn join_swizzle(shader: &Shader<'_>, stores: &mut Vec<Store>) -> Option<()> {
    let last = stores.last()?;
    let (Op::CompositeExtract, &[vector, _]) = shader.definition(last.value)? else { return None };
    let &TypeNode::Vector { len, .. } = shader.types.get(shader.type_of(vector))? else { return None };
    let (first, (stem, _)) = (stores.len().checked_sub(len as usize)?, last.name.rsplit_once('.')?);
    let letter = |(store, lane): (&Store, u32)| {
        let is_part = shader.definition(store.value) == Some((Op::CompositeExtract, &[vector, lane]))
            && shader.place(store.at) == shader.place(last.at);
        LANES.into_iter().find(|letter| is_part && store.name == format!("{stem}.{letter}"))
    };
    let letters: String = stores[first..].iter().zip(0..).map(letter).collect::<Option<_>>()?;
    let joined = Store { at: last.at, name: format!("{stem}.{letters}"), value: vector };
    stores.splice(first.., [joined]);
    Some(())
}

/// A part's type, its name and its indices.
type Part = (Id, String, Vec<u32>);

fn take_apart(shader: &Shader<'_>, part: Part, parts: &mut Vec<(Part, Kind, u32)>) {
    let (scalar, lanes) = match shader.types.get(part.0) {
        Some(&TypeNode::Vector { component, len }) => (shader.types.get(component), len),
        other => (other, 1),
    };
    let kind = match scalar {
        _ if parts.len() == MOST_PARTS || part.2.len() == MOST_PARTS => return,
        Some(TypeNode::Bool) => Kind::Bool,
        Some(TypeNode::Float { bits: 64 }) => Kind::Double,
        Some(TypeNode::Float { .. }) => Kind::Float,
        Some(TypeNode::Int { bits: 64, signed: true }) => Kind::Int64,
        Some(TypeNode::Int { bits: 64, .. }) => Kind::Uint64,
        Some(TypeNode::Int { signed: true, .. }) => Kind::Int,
        Some(TypeNode::Int { .. }) => Kind::Uint,
        composite => {
            let count = match composite {
                Some(TypeNode::Struct { members }) => members.len() as u32,
                Some(
                    &(TypeNode::Matrix { len, .. } | TypeNode::Array { len: len @ ..=LONGEST_ARRAY, .. }),
                ) => len,
                _ => 0,
            };
            for index in 0..count {
                let mut name = part.1.clone();
                if let Some(ty) = shader.step_into(part.0, Some(index), String::new, &mut name)
                    && !name.ends_with(HIDDEN_MEMBER)
                {
                    take_apart(shader, (ty, name, [&part.2[..], &[index]].concat()), parts);
                }
            }
            return;
        }
    };
    parts.push((part, kind, lanes));
}

/// For each load that is sure to get what a store earlier in its block left in a local variable, the stored value.
fn originals(shader: &Shader<'_>, function: &Function) -> HashMap<Id, Id> {
    let (mut held, mut originals) = (HashMap::new(), HashMap::new());
    // A store through a pointer into a variable changes that.
    let mut variables = HashMap::new();
    for (_, instruction) in shader.code_of(function) {
        match instruction.parts() {
            (Some(Op::Label), _) => held.clear(),
            (Some(Op::Variable), &[_, id, class, ..]) if class == StorageClass::Function as u32 => {
                variables.insert(id, id);
            }
            (Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject), &[_, id, base, ..]) => {
                variables.extend(variables.get(&base).map(|&variable| (id, variable)));
            }
            (Some(Op::Load), &[_, id, pointer, ..]) => {
                originals.extend(held.get(&pointer).map(|&it| (id, it)))
            }
            (Some(Op::Store), &[pointer, value, ..]) if variables.get(&pointer) == Some(&pointer) => {
                held.insert(pointer, originals.get(&value).copied().unwrap_or(value));
            }
            (Some(Op::Line), _) => {}
            (_, operands) => {
                operands.iter().filter_map(|id| variables.get(id)).for_each(|it| _ = held.remove(it))
            }
        }
    }
    originals
}
