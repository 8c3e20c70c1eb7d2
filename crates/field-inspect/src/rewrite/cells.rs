//! Where an invocation holds its figures: in variables of their own, which become registers, or in the two arrays of
//! `_table.glsl`.

use std::cell::Cell as Shared;

use field_spirv::code::Code;
use field_spirv::spirv::StorageClass;
use field_spirv::{Id, Module, Op, Result, Specialization};

use crate::Kind;
use crate::layout::{KEPT_WORDS_ID, TALLY_WORDS_ID};
use crate::plan::{Batch, Timing, Value};

/// One number of an invocation's own.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    variable: Id,
    ty: Id,
    /// If the variable is an array, the element.
    pub(super) index: Option<u32>,
    /// An array starts at zero, so it holds a minimum with its bits inverted.
    is_inverted: bool,
}

/// The cells of a batch.
pub(super) struct Held {
    pub(super) runs: Cell,
    /// The highest draw of its runs, if it is folded and has values.
    pub(super) best_draw: Option<Cell>,
    pub(super) values: Vec<HeldValue>,
}

pub(super) struct HeldValue {
    /// Of its only run, or of the one that was picked.
    pub(super) words: Vec<Cell>,
    pub(super) tallies: Option<Tallies>,
}

/// What a folded value has been so far.
pub(super) struct Tallies {
    pub(super) nans: Cell,
    pub(super) infs: Cell,
    /// The keys of each component.
    pub(super) lowest: Vec<Cell>,
    pub(super) highest: Vec<Cell>,
}

/// One of the table's arrays, and how much of it is used.
pub(super) struct Array {
    variable: Id,
    len: Shared<u32>,
}

pub(super) struct Cells {
    pub(super) tallies: Array,
    pub(super) kept: Array,
    /// Whether the cells of a table are variables, which are copied into the arrays a page at a time.
    pub(super) is_paged: bool,
    has_picks: Shared<bool>,
}

/// The unsigned type that holds one component of this kind.
pub(super) fn key_type(code: &Code, kind: Kind) -> Id {
    code.ty(Op::TypeInt, &[32 * kind.words(), 0])
}

pub(super) fn key_constant(code: &Code, kind: Kind, bits: u64) -> Id {
    code.constant(
        Op::Constant,
        key_type(code, kind),
        &[bits as u32, (bits >> 32) as u32][..kind.words() as usize],
    )
}

impl Cell {
    fn pointer(self, code: &Code) -> Id {
        let element = code.pointer(StorageClass::Private, self.ty);
        self.index.map_or(self.variable, |index| {
            code.op(Op::AccessChain, element, &[self.variable, code.uint(index)])
        })
    }

    fn flipped(self, code: &Code, value: Id) -> Id {
        if self.is_inverted { code.op(Op::Not, self.ty, &[value]) } else { value }
    }

    pub(super) fn load(self, code: &Code) -> Id {
        self.flipped(code, code.op(Op::Load, self.ty, &[self.pointer(code)]))
    }

    pub(super) fn store(self, code: &Code, value: Id) {
        code.act(Op::Store, &[self.pointer(code), self.flipped(code, value)]);
    }

    pub(super) fn update(self, code: &Code, change: impl FnOnce(Id) -> Id) {
        self.store(code, change(self.load(code)));
    }
}

impl Array {
    fn named(module: &Module, name: &str) -> Self {
        Self { variable: spliced_variable(module, name), len: 0.into() }
    }

    pub(super) fn at(&self, code: &Code, index: u32) -> Cell {
        self.len.set(self.len.get().max(index + 1));
        Cell { variable: self.variable, ty: code.uints(1), index: Some(index), is_inverted: false }
    }

    fn next(&self, code: &Code, is_inverted: bool) -> Cell {
        Cell { is_inverted, ..self.at(code, self.len.get()) }
    }
}

/// A global variable of the helpers, which come after the shader's own. It is 0 if they have not needed it.
pub(super) fn spliced_variable(module: &Module, name: &str) -> Id {
    let globals = module.all(Op::Variable).filter(|it| it.get(2) == Some(&(StorageClass::Private as u32)));
    globals.map(|it| it[1]).filter(|&id| module.name(id).as_deref() == Some(name)).last().unwrap_or(0)
}

impl Cells {
    pub(super) fn new(module: &Module, is_paged: bool) -> Self {
        let [tallies, kept] =
            ["fieldInspectTallies", "fieldInspectKept"].map(|name| Array::named(module, name));
        Self { tallies, kept, is_paged, has_picks: false.into() }
    }

    pub(super) fn has_picks(&self) -> bool {
        self.has_picks.get()
    }

    pub(super) fn hold(&self, code: &Code, batch: &Batch) -> Held {
        let is_in_arrays = batch.is_in_table && !self.is_paged;
        let variable = |kind: Kind, start: u64| {
            let ty = key_type(code, kind);
            let variable = code.global(StorageClass::Private, ty, &[key_constant(code, kind, start)]);
            Cell { variable, ty, index: None, is_inverted: false }
        };
        let word_in =
            |array: &Array| if is_in_arrays { array.next(code, false) } else { variable(Kind::Uint, 0) };
        let extremes = |value: &Value, is_lowest: bool| {
            let cell = |_| match is_in_arrays {
                true => self.tallies.next(code, is_lowest),
                false => variable(value.kind, if is_lowest { value.kind.all_bits() } else { 0 }),
            };
            (0..value.lanes).map(cell).collect()
        };
        let is_folded = batch.timing == Timing::Folded && !batch.members.is_empty();
        self.has_picks.set(self.has_picks() || is_folded);
        // The order of the tallies is the one that a row of the table expects.
        let held = |(_, value): &(usize, Value)| HeldValue {
            words: (0..value.words()).map(|_| word_in(&self.kept)).collect(),
            tallies: is_folded.then(|| Tallies {
                nans: word_in(&self.tallies),
                infs: word_in(&self.tallies),
                lowest: extremes(value, true),
                highest: extremes(value, false),
            }),
        };
        Held {
            runs: word_in(&self.tallies),
            best_draw: is_folded.then(|| word_in(&self.tallies)),
            values: batch.members.iter().map(held).collect(),
        }
    }

    /// Gives the arrays their lengths, and has the tallies start at zero.
    pub(super) fn size_arrays(&self, module: &mut Module) -> Result<()> {
        let is_tallies =
            |it: &field_spirv::Instruction| it.is(Op::Variable) && it.operands[1] == self.tallies.variable;
        let Some(at) = module.instructions.iter().position(is_tallies) else { return Ok(()) };
        let mut variable = module.instructions.remove(at);
        let array =
            module.all(Op::TypePointer).find(|it| it[0] == variable.operands[0]).map_or(0, |it| it[2]);
        variable.operands.push(module.declare_value(Op::ConstantNull, array, &[]));
        module.declare_all([variable]);

        let mut lengths = Specialization::default();
        lengths.set(TALLY_WORDS_ID, self.tallies.len.get().max(1));
        lengths.set(KEPT_WORDS_ID, self.kept.len.get().max(1));
        lengths.apply(module)
    }
}
