//! Gives every float a tag that names the operation in which it stopped being finite; see `_origins.glsl`.
//!
//! Each local variable but the `temporaries` has a twin that holds its tags. An expression's tags are worked out only
//! where it is stored or passed on, and only if it is not finite, so sound arithmetic costs at most one test a statement.

use std::collections::{HashMap, HashSet};

use field_spirv::analysis::TypeNode;
use field_spirv::code::Taken;
use field_spirv::spirv::StorageClass;
use field_spirv::{Id, Instruction, Op};

use super::Stage;
use super::bounds::Access;
use super::notes::Detail;
use super::operations::Making;
use super::path::Path;
use crate::layout::{INF_GRADE, NAN_GRADE, OPERAND_WORDS};
use crate::plan::{Check, Operation, intern};

/// An expression may have many uses, each of which repeats the whole.
const LARGEST_EXPRESSION: usize = 32;
const NON_FINITE: [Op; 2] = [Op::IsNan, Op::IsInf];

#[derive(Default)]
pub(super) struct Tags {
    /// The tags of the values that got theirs where they were made.
    of_values: HashMap<Id, Id>,
    /// The twins of variables, parameters, phis and functions' results.
    twins: HashMap<Id, Id>,
    /// For each call that counts as one operation, its operands.
    of_calls: HashMap<Id, Vec<Operand>>,
}

#[derive(Clone, Copy)]
struct Operand {
    value: Id,
    ty: Id,
    /// `None` if they have yet to be worked out.
    tags: Option<Id>,
}

/// A stretch of the code being written.
struct Region {
    /// Whether it runs only for a value that is not finite.
    is_cold: bool,
    /// The tags that it has worked out so far. They are of no use outside it.
    known: HashMap<Id, Id>,
}

impl Region {
    fn hot() -> Self {
        Self { is_cold: false, known: HashMap::new() }
    }

    fn cold() -> Self {
        Self { is_cold: true, known: HashMap::new() }
    }
}

impl Stage<'_> {
    /// The same shape, with a `uint` for each number.
    fn tag_type(&self, ty: Id) -> Id {
        let code = &self.code;
        match self.shader.types.get(ty) {
            Some(&TypeNode::Vector { len, .. }) => code.uints(len),
            Some(&TypeNode::Matrix { column: part, len } | &TypeNode::Array { element: part, len }) => {
                code.ty(Op::TypeArray, &[self.tag_type(part), code.uint(len)])
            }
            Some(TypeNode::Struct { members }) => {
                code.ty(Op::TypeStruct, &Vec::from_iter(members.iter().map(|&member| self.tag_type(member))))
            }
            _ => code.uints(1),
        }
    }

    fn twin(&self, id: Id, ty: Id) -> Id {
        let ty = self.tag_type(ty);
        *self.tags.borrow_mut().twins.entry(id).or_insert_with(|| self.code.variable(ty))
    }

    /// The part of a twin that a path into a local variable stands for.
    fn twin_at(&self, path: &Path, steps: &[Id]) -> Option<Id> {
        let whole =
            self.shader.local_pointee(path.base).filter(|_| !self.shader.temporaries.has(path.base))?;
        (self.shader.has_floats(whole) && self.shader.has_floats(path.target)).then(|| {
            let pointer = self.code.pointer(StorageClass::Private, self.tag_type(path.target));
            self.code.op(Op::AccessChain, pointer, &[&[self.twin(path.base, whole)], steps].concat())
        })
    }

    fn load_tags_from(&self, value: Id, twin: Id) {
        let tags = self.code.op(Op::Load, self.tag_type(self.shader.type_of(value)), &[twin]);
        self.tags.borrow_mut().of_values.insert(value, tags);
    }

    pub(super) fn load_tags(&self, access: &Access, value: Id) {
        match self.twin_at(&access.path, &self.safe_steps(access)) {
            Some(twin) => self.load_tags_from(value, twin),
            None => self.bound_expression(value),
        }
    }

    pub(super) fn store_tags(&self, access: &Access, value: Id) {
        if let Some(twin) = self.twin_at(&access.path, &access.path.steps) {
            let tags = self.tags_of(value, &mut Region::hot());
            self.code.when(access.is_within, Taken::Mostly, || self.code.act(Op::Store, &[twin, tags]));
        }
    }

    /// Leaves a value's tags for whatever has the id `to`: a phi, a parameter, or the caller of a function.
    pub(super) fn send_tags(&self, value: Id, to: Id) {
        let ty = self.shader.type_of(value);
        if self.shader.has_floats(ty) {
            self.code.act(Op::Store, &[self.twin(to, ty), self.tags_of(value, &mut Region::hot())]);
        }
    }

    pub(super) fn receive_tags(&self, value: Id, from: Id) {
        let ty = self.shader.type_of(value);
        if self.shader.has_floats(ty) {
            self.load_tags_from(value, self.twin(from, ty));
        }
    }

    /// Writes a call, with the tags that go into it and come out. SPIR-V has no recursion, so one twin a parameter does.
    pub(super) fn call_with_tags(&self, call: &Instruction) {
        let (code, shader) = (&self.code, self.shader);
        let &[_, result, callee, ref arguments @ ..] = &call.operands[..] else { return code.copy(call) };
        let variable = |argument| {
            let path = shader.path(argument).ok()?;
            Some((self.twin_at(&path, &path.steps)?, path.target))
        };
        if shader.function(callee).is_none_or(|function| shader.is_opaque(function)) {
            let operand = |&argument: &Id| match variable(argument) {
                Some((twin, ty)) => {
                    let tags = Some(code.op(Op::Load, self.tag_type(ty), &[twin]));
                    Operand { value: code.op(Op::Load, ty, &[argument]), ty, tags }
                }
                None => Operand { value: argument, ty: shader.type_of(argument), tags: None },
            };
            let operands = arguments.iter().map(operand).collect();
            self.tags.borrow_mut().of_calls.insert(result, operands);
            code.copy(call);
            return self.bound_expression(result);
        }

        let copy = |to, from, ty| code.act(Op::Store, &[to, code.op(Op::Load, self.tag_type(ty), &[from])]);
        let mut shared = Vec::new();
        for (&argument, parameter) in arguments.iter().zip(shader.parameters(callee)) {
            match variable(argument) {
                Some((own, ty)) => shared.push((own, self.twin(parameter, ty), ty)),
                None => self.send_tags(argument, parameter),
            }
        }
        shared.iter().for_each(|&(own, callees, ty)| copy(callees, own, ty));
        code.copy(call);
        shared.iter().for_each(|&(own, callees, ty)| copy(own, callees, ty));
        self.receive_tags(result, callee);
    }

    /// Gives a value that has just been made its tags now, if its expression has grown too large.
    pub(super) fn bound_expression(&self, value: Id) {
        if self.expression_size(value) > LARGEST_EXPRESSION {
            let tags = self.tags_of(value, &mut Region::hot());
            self.tags.borrow_mut().of_values.insert(value, tags);
        }
    }

    /// How many instructions it would take to give a value its tags.
    fn expression_size(&self, value: Id) -> usize {
        let (shader, tags) = (self.shader, self.tags.borrow());
        let (mut counted, mut unvisited) = (HashSet::new(), vec![value]);
        while let Some(value) = unvisited.pop() {
            let lacks_tags = shader.has_floats(shader.type_of(value)) && !tags.of_values.contains_key(&value);
            let inputs = if lacks_tags { shader.making(value).inputs() } else { &[] };
            if !inputs.is_empty() && counted.insert(value) {
                unvisited.extend(inputs);
            }
        }
        counted.len()
    }

    pub(super) fn check_stored_tags(&self, access: &Access, value: Id) {
        let (code, ty) = (&self.code, access.path.target);
        let Some(is_non_finite) = self.any_stored_float(access, value, &NON_FINITE) else { return };
        code.when(Some(code.both(access.is_within, is_non_finite)), Taken::Seldom, || {
            let lanes = self.lanes(Operand { value, ty, tags: None }, &mut Region::cold());
            let worst = self
                .highest(lanes.iter().take(access.kept_floats.unwrap_or(usize::MAX)).map(|&(_, tag)| tag));
            // An Inf without an origin was written as one, or was already in memory.
            let is_fault = code.test(Op::UGreaterThan, &[worst, code.uint(INF_GRADE)]);
            code.when(Some(is_fault), Taken::Seldom, || {
                let landing =
                    if let Detail::Value(landing) = self.landing(access) { landing } else { code.uint(0) };
                let details = code.call("fieldGuardOriginDetails", &[worst, landing]);
                let record = self.report_now(access.site(Check::Origin), details);
                code.call("fieldGuardReportOperands", &[self.state(), record]);
            });
        });
    }

    fn tags_of(&self, value: Id, region: &mut Region) -> Id {
        let known = self.tags.borrow().of_values.get(&value).or(region.known.get(&value)).copied();
        let tags = known.unwrap_or_else(|| self.work_out_tags(value, region));
        region.known.insert(value, tags);
        tags
    }

    fn work_out_tags(&self, value: Id, region: &mut Region) -> Id {
        let (code, ty) = (&self.code, self.shader.type_of(value));
        let tag_type = self.tag_type(ty);
        if !self.shader.has_floats(ty) {
            return code.null(tag_type);
        } else if let Some((Op::FunctionParameter, _)) = self.shader.definition(value) {
            return code.op(Op::Load, tag_type, &[self.twin(value, ty)]);
        }
        match self.shader.making(value) {
            Making::Constant => code.null(tag_type),
            Making::Fetched(name) => {
                let tag = code.uint(NAN_GRADE | self.origin(value, name, Vec::new()));
                self.assemble(ty, &mut std::iter::repeat(tag))
            }
            Making::Moved(Op::CopyObject | Op::CopyLogical, operands, _) => self.tags_of(operands[0], region),
            Making::Moved(op, operands, moved) => {
                let mut operands = operands.to_vec();
                operands[moved].iter_mut().for_each(|operand| *operand = self.tags_of(*operand, region));
                code.op(op, tag_type, &operands)
            }
            Making::Computed { name, operands, is_by_lane } => {
                let compute = |region| self.computed_tags(value, name, operands, is_by_lane, region);
                match (!region.is_cold).then(|| self.any_float(value, ty, &NON_FINITE)).flatten() {
                    Some(is_non_finite) => {
                        let cold = &mut Region::cold();
                        code.choose(is_non_finite, Taken::Seldom, tag_type, code.null(tag_type), || {
                            compute(cold)
                        })
                    }
                    None => compute(region),
                }
            }
        }
    }

    fn computed_tags(
        &self,
        value: Id,
        name: String,
        operands: &[Id],
        is_by_lane: bool,
        region: &mut Region,
    ) -> Id {
        let (code, shader, ty) = (&self.code, self.shader, self.shader.type_of(value));
        let as_given = |&value: &Id| Operand { value, ty: shader.type_of(value), tags: None };
        let of_call = self.tags.borrow().of_calls.get(&value).cloned();
        let mut operands = of_call.unwrap_or_else(|| operands.iter().map(as_given).collect());
        operands.retain(|operand| shader.has_floats(operand.ty));
        let lanes: Vec<_> = operands.iter().map(|&operand| self.lanes(operand, region)).collect();

        let is_double =
            |it: &Operand| shader.count(it.ty, |node| matches!(node, TypeNode::Float { bits: 64 })) > 0;
        let are_kept =
            lanes.iter().map(Vec::len).sum::<usize>() <= OPERAND_WORDS && !operands.iter().any(is_double);
        let kept = if are_kept { &lanes[..] } else { &[] };
        let origin = code.uint(self.origin(value, name, kept.iter().map(Vec::len).collect()));

        let of_all = (!is_by_lane).then(|| self.highest(lanes.iter().flatten().map(|&(_, tag)| tag)));
        let (mut births, mut tags) = (Vec::new(), Vec::new());
        for (lane, piece) in shader.pieces(ty, false).iter().enumerate() {
            // A scalar operand goes with every lane.
            let inherited =
                of_all.unwrap_or_else(|| self.highest(lanes.iter().map(|its| its[lane % its.len()].1)));
            let grade = self.grade(self.piece(value, piece));
            let birth = code.call("fieldGuardBirth", &[grade, inherited, origin]);
            tags.push(code.larger(birth, code.call("fieldGuardTag", &[grade, inherited])));
            births.push(birth);
        }
        let mut floats: Vec<_> = kept.iter().flatten().map(|&(float, _)| float).collect();
        floats.resize(OPERAND_WORDS, code.null(code.floats(1)));
        let quads = floats.chunks(4).map(|quad| code.op(Op::CompositeConstruct, code.floats(4), quad));
        let arguments = [self.highest(births.into_iter())].into_iter().chain(quads);
        code.call("fieldGuardKeepOperands", &Vec::from_iter(arguments));
        self.assemble(ty, &mut tags.into_iter())
    }

    /// Each float of an operand, with its tag. The region is cold.
    fn lanes(&self, operand: Operand, region: &mut Region) -> Vec<(Id, Id)> {
        let tags = operand.tags.unwrap_or_else(|| self.tags_of(operand.value, region));
        let lane = |piece| {
            let float = self.piece(operand.value, &piece);
            let stored = self.extract(tags, &piece.indices, self.code.uints(1));
            (float, self.code.call("fieldGuardTag", &[self.grade(float), stored]))
        };
        self.shader.pieces(operand.ty, false).into_iter().map(lane).collect()
    }

    fn grade(&self, float: Id) -> Id {
        let code = &self.code;
        let if_inf =
            code.word(Op::Select, &[code.test(Op::IsInf, &[float]), code.uint(INF_GRADE), code.uint(0)]);
        code.word(Op::Select, &[code.test(Op::IsNan, &[float]), code.uint(NAN_GRADE), if_inf])
    }

    fn highest(&self, tags: impl Iterator<Item = Id>) -> Id {
        tags.reduce(|a, b| self.code.larger(a, b)).unwrap_or_else(|| self.code.uint(0))
    }

    fn origin(&self, value: Id, name: String, operand_lanes: Vec<usize>) -> u32 {
        let operation = Operation { name, place: self.shader.place_of(value).cloned(), operand_lanes };
        intern(&mut self.plan.borrow_mut().operations, operation) as u32 + 1
    }

    /// The tags of a value of this type, from one tag for each of its floats.
    fn assemble(&self, ty: Id, tags: &mut dyn Iterator<Item = Id>) -> Id {
        match self.shader.types.get(ty) {
            _ if !self.shader.has_floats(ty) => self.code.null(self.tag_type(ty)),
            Some(TypeNode::Float { .. }) => tags.next().unwrap_or_else(|| self.code.uint(0)),
            _ => {
                let parts: Vec<_> =
                    self.shader.parts(ty).into_iter().map(|part| self.assemble(part, tags)).collect();
                self.code.op(Op::CompositeConstruct, self.tag_type(ty), &parts)
            }
        }
    }
}
