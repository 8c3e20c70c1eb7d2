//! The variables in which an invocation holds its figures until it ends. Drivers make registers of them.

use field_spirv::code::Code;
use field_spirv::spirv::StorageClass;
use field_spirv::{Id, Op};

use crate::Kind;
use crate::plan::{Batch, Timing, Value};

/// One number of an invocation's own.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    variable: Id,
    ty: Id,
}

/// The cells of a batch.
pub(super) struct Held {
    pub(super) runs: Cell,

    pub(super) values: Vec<HeldValue>,
}

pub(super) struct HeldValue {
    /// Of its only run, or of the one that was picked.
    pub(super) words: Vec<Cell>,
    pub(super) tallies: Option<Tallies>,
}

/// What a folded value has been so far.
pub(super) struct Tallies {
    /// The NaNs and the Infs. Outside a table they are counted in memory as they come, which saves registers.
    pub(super) flaws: Option<[Cell; 2]>,
    /// The keys of each component.
    pub(super) lowest: Vec<Cell>,
    pub(super) highest: Vec<Cell>,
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
    fn new(code: &Code, kind: Kind, start: u64) -> Self {
        let ty = key_type(code, kind);
        Self { variable: code.global(StorageClass::Private, ty, &[key_constant(code, kind, start)]), ty }
    }

    pub(super) fn load(self, code: &Code) -> Id {
        code.op(Op::Load, self.ty, &[self.variable])
    }

    pub(super) fn store(self, code: &Code, value: Id) {
        code.act(Op::Store, &[self.variable, value]);
    }

    pub(super) fn update(self, code: &Code, change: impl FnOnce(Id) -> Id) {
        self.store(code, change(self.load(code)));
    }
}

impl Held {
    /// Whether it has values of which one run is picked.
    pub(super) fn has_picks(&self) -> bool {
        self.values.iter().any(|value| value.tallies.is_some())
    }

    pub(super) fn new(code: &Code, batch: &Batch) -> Self {
        let is_folded = batch.timing == Timing::Folded;
        let word = || Cell::new(code, Kind::Uint, 0);
        let held = |(_, value): &(usize, Value)| {
            let keys = |start| (0..value.lanes).map(|_| Cell::new(code, value.kind, start)).collect();
            let tallies = || Tallies {
                flaws: batch.is_in_table.then(|| [word(), word()]),
                lowest: keys(value.kind.all_bits()),
                highest: keys(0),
            };
            HeldValue {
                words: (0..value.words()).map(|_| word()).collect(),
                tallies: is_folded.then(tallies),
            }
        };
        Self { runs: word(), values: batch.members.iter().map(held).collect() }
    }
}
