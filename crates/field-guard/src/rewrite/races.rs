//! Makes each access to memory that the dispatch writes visit its shadow; see `dispatch.comp`.

use std::ops::Range;

use field_spirv::analysis::is_atomic;
use field_spirv::code::Taken;
use field_spirv::spirv::{Decoration, MemoryAccess, Scope, StorageClass};
use field_spirv::{Id, Instruction, Op, Result};

use super::Stage;
use super::bounds::{Access, REACH_OFFSET, claimed_alignment};
use super::images::Axis;
use super::notes::Detail;
use super::path::Path;
use super::used::Uses;
use crate::layout::Landing;
use crate::plan::{Check, Parameter, SMALLEST_CELL, Space, Subject, TEXEL_CELL, Touch, intern};

/// A shadow word for more than this saves little.
const LARGEST_CELL: u32 = 256;

/// These often change nothing, and a plain read can tell when.
const ATOMICS_WORTH_A_PEEK: [Op; 9] = [
    Op::AtomicUMin,
    Op::AtomicUMax,
    Op::AtomicSMin,
    Op::AtomicSMax,
    Op::AtomicFMinEXT,
    Op::AtomicFMaxEXT,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicCompareExchange,
];

#[derive(Default)]
pub(super) struct Watched {
    /// The variables, in the order of the plan's.
    shared: Vec<Id>,
    /// The smallest cell of any buffer. Two sources may be one buffer, so an access to any is measured by this.
    buffer_cell: Option<u32>,
    writes_images: bool,
    /// Whether the shader can order its workgroups itself, with atomics and fences on coherent memory.
    passes_messages: bool,
    uses: Uses,
}

impl Stage<'_> {
    /// Sizes the cells by the stores alone: what reads any part of a cell has read what a store to it wrote.
    pub(super) fn find_written_memory(&self) -> Result<Watched> {
        let shader = self.shader;
        let code = || shader.checked_functions().flat_map(|function| shader.code_of(function));
        let has_semantics = |it: &Instruction| match it.parts() {
            (Some(Op::MemoryBarrier), _) => true,
            (Some(Op::AtomicStore), &[_, _, semantics, ..]) => shader.literal(semantics) != Some(0),
            (Some(op), &[_, _, _, _, semantics, ..]) => is_atomic(op) && shader.literal(semantics) != Some(0),
            _ => false,
        };
        let passes_messages =
            code().any(|(_, it)| it.op().is_some_and(is_atomic)) && code().any(|(_, it)| has_semantics(it));
        let mut watched = Watched { passes_messages, uses: Uses::new(shader), ..Watched::default() };

        let mut cells = Vec::<(Space, u32)>::new();
        for (at, instruction) in code().filter(|(_, it)| shader.texel_access(it).is_none()) {
            let (pointer, memory) = match instruction.parts() {
                (Some(Op::Store), &[pointer, _, ref memory @ ..]) => (pointer, memory),
                (Some(Op::AtomicStore), &[pointer, ..]) => (pointer, &[][..]),
                (Some(op), &[_, _, pointer, ..]) if is_atomic(op) && op != Op::AtomicLoad => {
                    (pointer, &[][..])
                }
                _ => continue,
            };
            let path = shader.path(pointer).map_err(|why| shader.refuse(at, why))?;
            let spaces = if path.class == StorageClass::Workgroup {
                vec![Space::Shared(intern(&mut watched.shared, path.base))]
            } else {
                self.sources(&path, &self.subject(at, &path)?).into_iter().map(Space::Source).collect()
            };
            let cell =
                self.step_of(&path, claimed_alignment(memory)).min(1 << path.bytes.max(1).trailing_zeros());
            for space in spaces {
                match cells.iter_mut().find(|(known, _)| *known == space) {
                    Some((_, smallest)) => *smallest = cell.min(*smallest),
                    None => cells.push((space, cell)),
                }
            }
        }
        let of_buffers =
            cells.iter().filter(|(space, cell)| matches!(space, Space::Source(_)) && *cell >= SMALLEST_CELL);
        watched.buffer_cell = of_buffers.map(|&(_, cell)| cell).min();

        for texel in
            code().filter_map(|(_, it)| shader.texel_access(it)).filter(|it| it.touch >= Touch::Atomic)
        {
            if let Subject::Source(source) = self.image_subject(texel.image) {
                intern(&mut cells, (Space::Source(source), TEXEL_CELL));
                watched.writes_images = true;
            }
        }

        let races = &mut self.plan.borrow_mut().races;
        let bytes = |&variable: &Id| shader.pointee(variable).map_or(0, |(_, ty)| shader.bytes_of(ty));
        races.shared_bytes = watched
            .shared
            .iter()
            .map(|it| bytes(it).checked_next_multiple_of(LARGEST_CELL).unwrap_or(u32::MAX))
            .collect();
        races.has_subgroup_barriers =
            code().any(|(_, it)| self.scope_of_barrier(it) == Some(Scope::Subgroup as u32));
        races.cells = cells;
        Ok(watched)
    }

    fn scope_of_barrier(&self, instruction: &Instruction) -> Option<u32> {
        let (Some(Op::ControlBarrier), &[scope, ..]) = instruction.parts() else { return None };
        self.shader.constants.number(scope)
    }

    pub(super) fn count_barrier(&self, barrier: &Instruction) {
        if self.options.races
            && self.shader.is_compute()
            && self.scope_of_barrier(barrier) != Some(Scope::Subgroup as u32)
        {
            self.code.call("fieldGuardPassBarrier", &[]);
        }
    }

    /// The sources that a path may lead into. There are none for a reference that is found by a search.
    pub(super) fn sources(&self, path: &Path, subject: &Subject) -> Vec<usize> {
        match subject {
            &Subject::Source(source) => vec![source],
            Subject::Landing => {
                let roots = self.provenances.known(path.base).into_iter().flat_map(|known| &known.roots);
                roots.map(|&offset| self.push_source(offset)).collect()
            }
            Subject::Variable(_) => Vec::new(),
        }
    }

    /// The largest power of two that every offset of this path is a multiple of.
    fn step_of(&self, path: &Path, claimed: Option<u32>) -> u32 {
        let is_moved = self.provenances.known(path.base).is_some_and(|known| known.is_moved);
        let start = if is_moved { path.alignment(claimed) } else { 0 };
        let bits =
            path.indices.iter().fold(LARGEST_CELL | start | path.offset, |bits, index| bits | index.stride);
        1 << bits.trailing_zeros()
    }

    /// Looks at the load that instruction number `at` makes.
    pub(super) fn check_read(&self, at: usize, access: &Access, value: Id, memory_operands: &[u32]) {
        let (shader, path) = (self.shader, &access.path);
        if self.options.races && (path.class == StorageClass::Workgroup || shader.is_in_buffer(path)) {
            let touch = if self.is_peek(at, access) { Touch::Peek } else { Touch::Read };
            let parts = shader.bytes_of_part(path, self.watched.uses.numbers(shader, value));
            for bytes in parts.unwrap_or_else(|| std::iter::once(0..path.bytes).collect()) {
                self.visit(access, touch, bytes, memory_operands);
            }
        }
    }

    /// Whether a read comes before an atomic that it may be meant to spare, as in `if (x > most) atomicMax(most, x)`.
    fn is_peek(&self, at: usize, access: &Access) -> bool {
        let shader = self.shader;
        let rest_of_function = shader.module.instructions.iter().enumerate().skip(at);
        rest_of_function.take_while(|(_, it)| !it.is(Op::FunctionEnd)).any(|(at, it)| {
            let (Some(op), &[_, _, pointer, ..]) = it.parts() else { return false };
            let is_same = |path: Path| {
                path.offset == access.path.offset
                    && self.subject(at, &path).is_ok_and(|it| it == access.subject)
            };
            ATOMICS_WORTH_A_PEEK.contains(&op) && shader.path(pointer).is_ok_and(is_same)
        })
    }

    pub(super) fn check_race(&self, access: &Access, touch: Touch, memory_operands: &[u32]) {
        if self.options.races {
            self.visit(access, touch, 0..access.path.bytes, memory_operands);
        }
    }

    pub(super) fn check_texel_race(&self, access: &Access, touch: Touch, axes: &[Axis]) {
        let (code, Watched { writes_images, passes_messages, .. }) = (&self.code, &self.watched);
        let (Subject::Source(source), true) = (access.subject.clone(), *writes_images && !passes_messages)
        else {
            return;
        };
        let from_inside = |inner, axis: &Axis| {
            code.word(Op::IAdd, &[code.word(Op::IMul, &[inner, axis.length]), axis.index])
        };
        let index = axes.iter().rev().fold(code.uint(0), from_inside);
        let shadow = self.wide_parameter(|half| Parameter::Shadow(Space::Source(source), half));
        let offset = code.word(Op::IMul, &[index, code.uint(TEXEL_CELL)]);
        let arguments =
            [shadow, self.parameter(Parameter::VisitFormat), offset, self.number_of(access, touch)];
        self.note_rival(access, touch, Detail::Value(index), || code.call("fieldGuardVisit", &arguments));
    }

    fn number_of(&self, access: &Access, touch: Touch) -> Id {
        self.code.uint(touch.access(intern(&mut self.plan.borrow_mut().races.lines, access.place.clone())))
    }

    /// `bytes` are those of the path's target that are touched.
    fn visit(&self, access: &Access, touch: Touch, bytes: Range<u32>, memory_operands: &[u32]) {
        let (code, Access { path, .. }) = (&self.code, access);
        let shadow = (!path.is_within_matrix).then(|| self.shadow_of(access, memory_operands));
        let Some((shadow, start, cell)) = shadow.flatten() else { return };
        let terms = path.indices.iter().zip(&access.indices);
        let terms = terms.map(|(index, &value)| code.word(Op::IMul, &[value, code.uint(index.stride)]));
        let start = code.word(Op::IAdd, &[start, code.uint(path.offset.saturating_add(bytes.start))]);
        let offset = terms.fold(start, |a, b| code.word(Op::IAdd, &[a, b]));
        let number = self.number_of(access, touch);

        let arguments =
            [shadow, self.parameter(Parameter::VisitFormat), offset, number, code.uint(bytes.len() as u32)];
        let grain = cell.min(self.step_of(path, claimed_alignment(memory_operands)));
        let visit = || match bytes.start / grain == bytes.end.saturating_sub(1) / grain {
            true => code.call("fieldGuardVisit", &arguments[..4]),
            false => code.call("fieldGuardVisitAll", &arguments),
        };
        let index = path.element.map_or(Detail::None, |index| Detail::Value(self.index_words(index).1));
        self.note_rival(access, touch, index, visit);
    }

    /// `visit` gives the access that came before and its invocation, if the two are in a race.
    fn note_rival(&self, access: &Access, touch: Touch, index: Detail, visit: impl FnOnce() -> Id) {
        let code = &self.code;
        let rival = match access.is_within {
            Some(is_within) => {
                code.choose(is_within, Taken::Mostly, code.uints(2), code.null(code.uints(2)), visit)
            }
            None => visit(),
        };
        let [its_access, its_invocation] = [0, 1].map(|lane| code.lane(rival, lane));
        let details = [index, Detail::Value(its_access), self.landing(access), Detail::Value(its_invocation)];
        let check = Check::Race { touch, has_index: index != Detail::None };
        self.note(access.site(check), code.test(Op::INotEqual, &[its_access, code.uint(0)]), details);
    }

    /// The shadow, the offset of the path's base in what it shadows, and the least that a cell can be.
    fn shadow_of(&self, access: &Access, memory_operands: &[u32]) -> Option<(Id, Id, u32)> {
        let (code, path) = (&self.code, &access.path);
        let shadow = |space| self.wide_parameter(|half| Parameter::Shadow(space, half));
        let none = code.null(code.uints(2));
        if path.class == StorageClass::Workgroup {
            let index = self.watched.shared.iter().position(|&variable| variable == path.base)?;
            let (cell, bytes) = {
                let races = &self.plan.borrow().races;
                (
                    races.cells.iter().find(|(space, _)| *space == Space::Shared(index))?.1,
                    races.shared_bytes[index],
                )
            };
            let workgroup = code.call("fieldGuardWorkgroup", &[]);
            let has_one =
                code.test(Op::ULessThan, &[workgroup, self.parameter(Parameter::ShadowedWorkgroups)]);
            let start = code.word(Op::IMul, &[workgroup, code.uint(bytes)]);
            return Some((code.select_pair(has_one, shadow(Space::Shared(index)), none), start, cell));
        }

        let (cell, sources) = (self.watched.buffer_cell?, self.sources(path, &access.subject));
        if sources.is_empty() || (self.watched.passes_messages && self.is_coherent(path, memory_operands)) {
            return None;
        }
        let (Some(reach), Detail::Value(landing)) = (access.reach, self.landing(access)) else {
            return Some((shadow(Space::Source(sources[0])), code.uint(0), cell));
        };
        let chosen = sources.into_iter().fold(none, |other, source| {
            let is_it = code.test(Op::IEqual, &[landing, code.uint(Landing::Source(source).to_word())]);
            code.select_pair(is_it, shadow(Space::Source(source)), other)
        });
        Some((chosen, code.lane(reach, REACH_OFFSET), cell))
    }

    fn is_coherent(&self, path: &Path, memory_operands: &[u32]) -> bool {
        let shader = self.shader;
        let block = shader.pointee(path.base).map_or(0, |(_, block)| block);
        let member = path.steps.first().and_then(|&member| shader.literal(member));
        let is_decorated = [Decoration::Coherent, Decoration::Volatile].into_iter().any(|kind| {
            shader.decoration(path.base, kind).or(shader.parsed.decoration((block, member), kind)).is_some()
        });
        let flags = MemoryAccess::from_bits_retain(memory_operands.first().copied().unwrap_or(0));
        is_decorated || flags.intersects(MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::VOLATILE)
    }
}
