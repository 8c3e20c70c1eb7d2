//! Checks each index against its length, gives a bad read zero, and drops a bad write.

use field_spirv::analysis::TypeNode;
use field_spirv::code::Taken;
use field_spirv::spirv::{Decoration, MemoryAccess, StorageClass};
use field_spirv::{Id, Instruction, Op, Place, Result};

use super::Stage;
use super::notes::Detail;
use super::path::Path;
use super::pointers::push_offset;
use crate::layout::Landing;
use crate::plan::{Check, IndexType, Parameter, Site, Source, Span, Subject, Way, intern};

/// A length that does not depend on the invocation.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Limit {
    Fixed(u32),
    Source(usize, Span),
    /// Of the array that ends a storage block.
    Block {
        variable: Id,
        member: u32,
    },
}

/// A load, a store or an atomic, once its checks have been written.
pub(super) struct Access {
    pub(super) path: Path,
    pub(super) place: Option<Place>,
    pub(super) subject: Subject,
    /// What `_reach.glsl` has found, if the subject is not known from the code.
    pub(super) reach: Option<Id>,
    /// The steps' values as `uint`, in the order of the path's indices.
    pub(super) indices: Vec<Id>,
    /// `None` if it cannot fail.
    pub(super) is_within: Option<Id>,
    /// How many of a stored texel's floats the image has room for.
    pub(super) kept_floats: Option<usize>,
}

const REACH_LANDING: u32 = 2;
pub(super) const REACH_OFFSET: u32 = 3;

impl Stage<'_> {
    /// Checks the access that instruction number `at` makes. `alignment` is what it claims of its address.
    pub(super) fn check_bounds(
        &self,
        at: usize,
        pointer: Id,
        writes: bool,
        alignment: Option<u32>,
    ) -> Result<Access> {
        let shader = self.shader;
        let path = shader.path(pointer).map_err(|why| shader.refuse(at, why))?;
        let subject = self.subject(at, &path)?;
        let mut access = Access::new(path, shader.place(at).cloned(), subject);
        if access.path.class == StorageClass::UniformConstant || self.is_at_trusted_address(&access.path) {
            return Ok(access);
        }
        if access.subject == Subject::Landing {
            access.reach = Some(self.reach(&access.path, alignment));
        }

        // Behind a reference, the buffer's end limits the first index. The later ones stay within that element.
        let is_reference = access.path.class == StorageClass::PhysicalStorageBuffer;
        let Path { offset, bytes, base, .. } = access.path;
        if is_reference && self.provenances.known(base).is_some_and(|provenance| !provenance.is_moved) {
            for source in self.sources(&access.path, &access.subject) {
                let needed = &mut self.plan.borrow_mut().sources[source].alignment;
                *needed = access.path.alignment(alignment).max(*needed);
            }
        }
        if is_reference && access.path.indices.first().is_none_or(|first| first.is_into_matrix) {
            let (length, detail) = self.length_of_span(&access, Span::new(offset, bytes, Some(1)));
            self.check_index(&mut access, writes, None, length, detail);
        }
        for (position, index) in access.path.indices.clone().into_iter().enumerate() {
            let known = |limit| (self.length(limit), Detail::Length(limit));
            let (length, detail) = match (index.length, index.step) {
                (most, _) if is_reference && position == 0 && !index.is_into_matrix => {
                    self.length_of_span(&access, Span::new(index.offset, index.stride, most))
                }
                (Some(length), _) => known(Limit::Fixed(length)),
                (None, 1) if !is_reference => {
                    let member = shader.literal(access.path.steps[0]).unwrap_or_default();
                    known(Limit::Block { variable: access.path.base, member })
                }
                (None, _) => {
                    return Err(shader.refuse(at, "an array without a length does not end its block"));
                }
            };
            self.check_index(&mut access, writes, Some(index.value), length, detail);
        }
        Ok(access)
    }

    /// Without an index, the length says whether a member fits.
    fn check_index(&self, access: &mut Access, writes: bool, index: Option<Id>, length: Id, detail: Detail) {
        let code = &self.code;
        let index = index.map(|index| self.index_words(index));
        let (low, high) = index.map_or((code.uint(0), None), |(_, low, high)| (low, high));
        let is_within = self.is_below(low, high, length);
        let has_failed = code.both(access.is_within, code.not(is_within));
        let check = Check::Bounds {
            writes,
            index: index.map(|(ty, ..)| IndexType { is_inner: !access.indices.is_empty(), ..ty }),
        };
        let [low_detail, length_detail] =
            if index.is_some() { [Detail::Value(low), detail] } else { [Detail::None; 2] };
        let details =
            [low_detail, length_detail, self.landing(access), high.map_or(Detail::None, Detail::Value)];
        self.note(access.site(check), has_failed, details);
        access.indices.extend(index.map(|_| low));
        access.is_within = Some(code.both(access.is_within, is_within));
    }

    /// Whether the index with these words is less than a length.
    fn is_below(&self, low: Id, high: Option<Id>, length: Id) -> Id {
        let code = &self.code;
        let is_narrow = high.map(|high| code.test(Op::IEqual, &[high, code.uint(0)]));
        code.both(is_narrow, code.test(Op::ULessThan, &[low, length]))
    }

    /// An index as a `uint`, with its high word if it has 64 bits.
    pub(super) fn index_words(&self, index: Id) -> (IndexType, Id, Option<Id>) {
        let code = &self.code;
        let (bits, is_signed) = match self.shader.types.get(self.shader.type_of(index)) {
            Some(&TypeNode::Int { bits, signed }) => (bits, signed),
            _ => (32, false),
        };
        let (low, high) = match (bits, is_signed) {
            (32, false) => (index, None),
            (32, true) => (code.word(Op::Bitcast, &[index]), None),
            (64, _) => {
                let halves = code.op(Op::Bitcast, code.uints(2), &[index]);
                (code.lane(halves, 0), Some(code.lane(halves, 1)))
            }
            // SPIR-V takes every index as signed.
            _ => (code.word(Op::SConvert, &[index]), None),
        };
        (IndexType { is_inner: false, is_signed: is_signed || bits < 32, is_wide: bits == 64 }, low, high)
    }

    pub(super) fn landing(&self, access: &Access) -> Detail {
        access.reach.map_or(Detail::None, |reach| Detail::Value(self.code.lane(reach, REACH_LANDING)))
    }

    pub(super) fn length(&self, limit: Limit) -> Id {
        match limit {
            Limit::Fixed(length) => self.code.uint(length),
            Limit::Source(source, span) => self.parameter(Parameter::Length(source, span)),
            Limit::Block { variable, member } => self.code.word(Op::ArrayLength, &[variable, member]),
        }
    }

    fn length_of_span(&self, access: &Access, span: Span) -> (Id, Detail) {
        if let Subject::Source(source) = access.subject {
            let limit = Limit::Source(source, span);
            return (self.length(limit), Detail::Length(limit));
        }
        let [offset, stride, most] = [span.offset, span.stride, span.most].map(|it| self.code.uint(it));
        let length =
            self.code.call("fieldGuardLength", &[access.reach.unwrap_or_default(), offset, stride, most]);
        (length, Detail::Value(length))
    }

    /// A slot reads its numbers at fixed places.
    fn is_at_trusted_address(&self, path: &Path) -> bool {
        matches!(self.shader.definition(path.base), Some((Op::Bitcast, &[from])) if self.shader.trust.has_address(from))
            && path.steps.iter().all(|&step| self.shader.literal(step).is_some())
    }

    pub(super) fn subject(&self, at: usize, path: &Path) -> Result<Subject> {
        let shader = self.shader;
        let made_by = shader.definition(path.base);
        if path.class == StorageClass::PhysicalStorageBuffer {
            let pointer = if let Some((Op::Load, &[pointer, ..])) = made_by { Some(pointer) } else { None };
            let root = pointer.and_then(|pointer| push_offset(shader, pointer));
            return Ok(root.map_or(Subject::Landing, |offset| Subject::Source(self.push_source(offset))));
        }
        let ty = shader.pointee(path.base).map_or(0, |(_, ty)| ty);
        let name = shader.name(path.base);
        match made_by {
            Some((Op::Variable, _)) if shader.is_in_buffer(path) => {
                if !matches!(shader.types.get(ty), Some(TypeNode::Struct { .. })) {
                    return Err(shader.refuse(at, format_args!("`{name}` is an array of descriptors")));
                }
                let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
                    .map(|kind| shader.decoration(path.base, kind).unwrap_or(0));
                let name = if name.is_empty() { shader.name(ty) } else { name }.to_owned();
                let source = Source { way: Way::Block { set, binding }, name, alignment: 1 };
                Ok(Subject::Source(intern(&mut self.plan.borrow_mut().sources, source)))
            }
            Some((Op::Variable | Op::FunctionParameter, _)) if !shader.is_in_buffer(path) => {
                let name = match path.class {
                    StorageClass::PushConstant | StorageClass::Uniform => self.uniform_name(path),
                    _ => name,
                };
                // glslang copies a constant array to a variable of this name before it indexes it.
                Ok(Subject::Variable((!name.is_empty() && name != "indexable").then(|| name.to_owned())))
            }
            _ => Err(shader.refuse(at, "it chooses a pointer at run time that is not a buffer reference")),
        }
    }

    /// WGSL's compiler wraps a uniform in a nameless member.
    fn uniform_name(&self, path: &Path) -> &str {
        Some(self.member_name(path)).filter(|name| !name.is_empty()).unwrap_or(self.shader.name(path.base))
    }

    fn member_name(&self, path: &Path) -> &str {
        let block = self.shader.pointee(path.base).map_or(0, |(_, block)| block);
        self.shader.parsed.name((block, path.steps.first().and_then(|&member| self.shader.literal(member))))
    }

    fn root(&self, offset: u32) -> Option<Path> {
        self.shader.path(*self.provenances.pointers.get(&offset)?).ok()
    }

    pub(super) fn push_source(&self, offset: u32) -> usize {
        let sources = &mut self.plan.borrow_mut().sources;
        let (way, name) =
            (Way::Push { offset }, self.root(offset).map_or("", |root| self.member_name(&root)));
        let known = sources.iter().position(|source| source.way == way);
        known.unwrap_or_else(|| intern(sources, Source { way, name: name.to_owned(), alignment: 1 }))
    }

    /// Finds the buffer of a reference at run time: among its roots if they are known, and else among all.
    fn reach(&self, path: &Path, alignment: Option<u32>) -> Id {
        let code = &self.code;
        let pointer = code.op(Op::Bitcast, code.uints(2), &[path.base]);
        let known = self.provenances.known(path.base);
        let reach = if let Some(provenance) = known {
            let roots = provenance
                .roots
                .iter()
                .filter_map(|&offset| Some((self.push_source(offset), self.root(offset)?)));
            roots.fold(code.null(code.uints(4)), |elsewhere, (source, root)| {
                let name = code.uint(Landing::Source(source).to_word());
                // One that has left its only buffer is still reported under that name.
                let is_only = provenance.is_moved && provenance.roots.len() == 1;
                let elsewhere = if is_only {
                    code.words(&[code.uint(0), code.uint(0), name, code.uint(0)])
                } else {
                    elsewhere
                };
                let member = code.pointer(StorageClass::PushConstant, root.target);
                let member = code.op(Op::AccessChain, member, &[&[root.base], &root.steps[..]].concat());
                let start = code.op(Op::Bitcast, code.uints(2), &[code.op(Op::Load, root.target, &[member])]);
                let bytes = self.wide_parameter(|half| Parameter::Bytes(source, half));
                code.call("fieldGuardReachIn", &[pointer, start, bytes, name, elsewhere])
            })
        } else {
            self.plan.borrow_mut().searches_live_buffers = true;
            code.call("fieldGuardReachInAny", &[self.state(), pointer])
        };
        if known.is_some_and(|provenance| !provenance.is_moved) {
            return reach;
        }
        let [offset, alignment] = [path.offset, path.alignment(alignment)].map(|it| code.uint(it));
        code.call("fieldGuardAligned", &[reach, pointer, offset, alignment])
    }

    /// The path's steps, with 0 for each index if the access is bad.
    pub(super) fn safe_steps(&self, access: &Access) -> Vec<Id> {
        let mut steps = access.path.steps.clone();
        for (index, &value) in access.path.indices.iter().zip(&access.indices) {
            let select = |is_within| self.code.word(Op::Select, &[is_within, value, self.code.uint(0)]);
            steps[index.step] = access.is_within.map_or(value, select);
        }
        steps
    }

    /// Writes an instruction that is left out if the access is bad. Its result is then zero.
    pub(super) fn only_if_within(&self, access: &Access, instruction: &Instruction) {
        let code = &self.code;
        let (Some(is_within), Some(result)) = (access.is_within, instruction.result()) else {
            return code.when(access.is_within, Taken::Mostly, || code.copy(instruction));
        };
        let (ty, mut renamed) = (instruction.operands[0], instruction.clone());
        renamed.operands[1] = code.fresh_id();
        let is_load = instruction.is(Op::Load) || instruction.is(Op::AtomicLoad);
        if self.options.is_on_cpu && is_load && access.path.class != StorageClass::Image {
            renamed.operands[2] = self.readable_pointer(access, is_within, instruction.operands[2]);
        }
        // A shader may be able to store a narrow number, and yet not to have a zero of it.
        let (widen, wide) = self.widened(ty).unwrap_or((Op::CopyObject, ty));
        let value = code.choose(is_within, Taken::Mostly, wide, self.zero(wide), || {
            code.copy(&renamed);
            code.op(widen, wide, &[renamed.operands[1]])
        });
        code.act(widen, &[ty, result, value]);
    }

    /// The pointer of an access, or one that can be read if the access is bad. Lavapipe from Mesa 26 runs a short branch
    /// that no invocation takes, and in it reads an address that they all share.
    fn readable_pointer(&self, access: &Access, is_within: Id, pointer: Id) -> Id {
        let (code, shader, path) = (&self.code, self.shader, &access.path);
        let mut base = path.base;
        if path.class == StorageClass::PhysicalStorageBuffer {
            let before_state = code.call("fieldGuardBefore", &[self.state(), code.uint(path.offset)]);
            let address =
                code.select_pair(is_within, code.op(Op::Bitcast, code.uints(2), &[base]), before_state);
            base = code.op(Op::Bitcast, shader.type_of(base), &[address]);
        }
        code.op(Op::AccessChain, shader.type_of(pointer), &[vec![base], self.safe_steps(access)].concat())
    }

    /// For 8-bit and 16-bit numbers, the conversion to 32 bits and back, and the wide type.
    pub(super) fn widened(&self, ty: Id) -> Option<(Op, Id)> {
        let (scalar, lanes) = self.shader.scalar_and_lanes(ty);
        match self.shader.types.get(scalar)? {
            TypeNode::Float { bits: ..32 } => Some((Op::FConvert, self.code.floats(lanes))),
            TypeNode::Int { bits: ..32, signed: true } => Some((Op::SConvert, self.code.uints(lanes))),
            TypeNode::Int { bits: ..32, .. } => Some((Op::UConvert, self.code.uints(lanes))),
            _ => None,
        }
    }

    /// SPIR-V has no constant for a null reference.
    fn zero(&self, ty: Id) -> Id {
        let (code, shader) = (&self.code, self.shader);
        if shader.is_reference_type(ty) {
            code.op(Op::Bitcast, ty, &[code.null(code.uints(2))])
        } else if shader.has_references(ty) {
            let parts: Vec<_> = shader.parts(ty).into_iter().map(|part| self.zero(part)).collect();
            code.op(Op::CompositeConstruct, ty, &parts)
        } else {
            code.null(ty)
        }
    }

    /// Writes an instruction that takes a component out of a vector value, or puts one in.
    pub(super) fn index_vector(&self, at: usize, instruction: &Instruction) {
        let (code, shader, writes) = (&self.code, self.shader, instruction.is(Op::VectorInsertDynamic));
        let &[ty, result, vector, .., index] = &instruction.operands[..] else {
            return code.copy(instruction);
        };
        let (_, lanes) = shader.scalar_and_lanes(shader.type_of(vector));
        if shader.literal(index).is_some_and(|index| index < lanes) {
            return code.copy(instruction);
        }
        let (index_type, low, high) = self.index_words(index);
        let is_within = self.is_below(low, high, code.uint(lanes));
        let check = Check::Bounds { writes, index: Some(index_type) };
        let site = Site { check, place: shader.place(at).cloned(), subject: Subject::Variable(None) };
        let (length, high) = (Detail::Length(Limit::Fixed(lanes)), high.map_or(Detail::None, Detail::Value));
        self.note(site, code.not(is_within), [Detail::Value(low), length, Detail::None, high]);

        let mut renamed = instruction.clone();
        renamed.operands[1] = code.fresh_id();
        let value =
            code.choose(is_within, Taken::Mostly, ty, if writes { vector } else { code.null(ty) }, || {
                code.copy(&renamed);
                renamed.operands[1]
            });
        code.act(Op::CopyObject, &[ty, result, value]);
    }
}

impl Access {
    pub(super) fn new(path: Path, place: Option<Place>, subject: Subject) -> Self {
        Self { path, place, subject, reach: None, indices: Vec::new(), is_within: None, kept_floats: None }
    }

    pub(super) fn site(&self, check: Check) -> Site {
        Site { check, place: self.place.clone(), subject: self.subject.clone() }
    }
}

impl Path {
    /// What the address must be a multiple of. Compilers claim 16 for any reference, but a float needs only 4.
    pub(super) fn alignment(&self, claimed: Option<u32>) -> u32 {
        let natural = 1 << self.bytes.max(1).trailing_zeros();
        claimed.unwrap_or(natural).clamp(1, natural)
    }
}

/// The alignment among the operands that follow a load's pointer or a store's value.
pub(super) fn claimed_alignment(memory_operands: &[u32]) -> Option<u32> {
    let &[flags, alignment, ..] = memory_operands else { return None };
    MemoryAccess::from_bits_retain(flags).contains(MemoryAccess::ALIGNED).then_some(alignment)
}
