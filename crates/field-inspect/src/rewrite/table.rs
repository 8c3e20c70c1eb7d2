//! Hands values to the loops of `_table.glsl`: a batch at a time on a GPU, and in pages at the end on a CPU driver.

use std::collections::BTreeMap;

use field_spirv::spirv::{FunctionControl, StorageClass};
use field_spirv::{Id, Module, Op};

use super::Writer;
use super::cells::{Held, HeldValue};
use crate::layout::{GIVEN_WORDS, MOST_OF_PAGE, MOST_PASSED, Row};
use crate::plan::{Batch, Value};

/// Each page goes through all the variables, so a long table has longer pages.
const PAGES: usize = 64;
const PAGE_ARRAYS: [&str; 4] = ["PageCounts", "PageLows", "PageHighs", "PagePicks"];

/// What the helpers have of `_table.glsl`. An id is 0 if they have not needed it.
pub(super) struct TableIds {
    passed: Id,
    /// The type of the array that the shared loop takes.
    given: Id,
    page: Id,
    page_arrays: [Id; 4],
    pub(super) load_page: Id,
}

impl TableIds {
    /// With `shares_loop`, it also asks the driver to keep one copy of the loop that the batches call.
    pub(super) fn find(module: &mut Module, shares_loop: bool) -> Self {
        // The helpers come after the shader's own functions and variables.
        let functions = module.functions();
        let function =
            |name: &str| functions.iter().rfind(|it| it.name() == super::helper(name)).map_or(0, |it| it.id);
        let is_shared = |it: &&mut field_spirv::Instruction| {
            it.is(Op::Function) && it.operands[1] == function("RecordGiven")
        };
        let mut signature = None;
        if let Some(header) = module.instructions.iter_mut().find(is_shared).filter(|_| shares_loop) {
            header.operands[2] = FunctionControl::DONT_INLINE.bits();
            signature = Some(header.operands[3]);
        }
        let variable = |name: &str| {
            let named = field_spirv::string_words(&super::helper(name));
            module.all(Op::Name).filter(|it| it[1..] == named).last().map_or(0, |it| it[0])
        };
        Self {
            passed: variable("Passed"),
            given: module
                .all(Op::TypeFunction)
                .find(|it| Some(it[0]) == signature)
                .map_or(0, |it| it[it.len() - 1]),
            page: variable("Page"),
            page_arrays: PAGE_ARRAYS.map(variable),
            load_page: function("LoadPage"),
        }
    }
}

impl Writer<'_> {
    /// Adds a row for each value, or one that only counts the runs.
    fn add_rows(&self, batch: &Batch) {
        let (layout, rows) = (self.layout, &mut *self.rows.borrow_mut());
        let row = |(_, value): &(usize, Value)| Row {
            record: layout.record(value.record) as u32,
            column: layout.column(value.column) as u32,
            type_code: value.kind.type_code(),
            lanes: value.lanes,
        };
        let record = layout.record(batch.counter) as u32;
        let bare = Row { record, type_code: crate::Kind::Uint.type_code(), ..Row::default() };
        rows.extend(batch.members.iter().map(row).chain(batch.members.is_empty().then_some(bare)));
    }

    fn store_in(&self, array: Id, index: usize, words: &[Id]) {
        let code = &self.code;
        let pointer = code.pointer(StorageClass::Private, code.uints(1));
        for (lane, &word) in words.iter().enumerate() {
            code.act(
                Op::Store,
                &[code.op(Op::AccessChain, pointer, &[array, self.uint(index), self.uint(lane)]), word],
            );
        }
    }

    /// `members` has the words of each of the batch's values.
    pub(super) fn pass_to_table(&self, batch: &Batch, members: &[Vec<Id>]) {
        let first = self.rows.borrow().len();
        self.add_rows(batch);
        let is_shared = self.stage.shares_loop;
        let fits = |some: &[Vec<Id>]| match is_shared {
            true => some.iter().map(Vec::len).sum::<usize>() <= GIVEN_WORDS,
            false => some.len() <= MOST_PASSED,
        };
        let mut start = 0;
        while start < members.len().max(1) {
            let end = (start..=members.len()).take_while(|&end| fits(&members[start..end])).last();
            let own = &members[start..end.unwrap_or(start)];
            let (table, rows) = (self.uint(self.layout.row(first + start)), own.len().max(1));
            if is_shared {
                let mut words = own.concat();
                // A driver need not pass the spare words.
                words.resize(GIVEN_WORDS, self.code.word(Op::Undef, &[]));
                let given = self.code.op(Op::CompositeConstruct, self.table.given, &words);
                self.call("RecordGiven", &[table, self.uint(rows), given]);
            } else {
                own.iter()
                    .enumerate()
                    .for_each(|(index, words)| self.store_in(self.table.passed, index, words));
                self.call("RecordPassed", &[table, self.uint(rows)]);
            }
            start += rows;
        }
    }

    /// Writes the function that loads a page, and returns the arguments with which the pages are recorded.
    pub(super) fn write_pages(&self) -> Option<[Id; 3]> {
        let (waiting, first, mut entries) = (self.waiting.borrow(), self.rows.borrow().len(), Vec::new());
        for (batch, held) in waiting.iter().filter(|(batch, _)| batch.is_in_table) {
            self.add_rows(batch);
            let values = held.values.iter().map(Some).chain(held.values.is_empty().then_some(None));
            entries.extend(values.map(|value| (held, value)));
        }
        let rows_of_page = entries.len().div_ceil(PAGES).min(MOST_OF_PAGE);
        (!entries.is_empty()).then(|| {
            self.code.function(self.table.load_page, self.code.void(), || {
                self.load_page(entries.chunks(rows_of_page));
                None
            });
            [self.layout.row(first), entries.len(), rows_of_page].map(|number| self.uint(number))
        })
    }

    /// Each word of the arrays is chosen from among the variables that lie there in some page.
    fn load_page<'e>(&self, pages: impl Iterator<Item = &'e [(&'e Held, Option<&'e HeldValue>)]>) {
        let (code, mut chosen) = (&self.code, BTreeMap::<(Id, usize), Vec<Id>>::new());
        let page = code.word(Op::Load, &[self.table.page]);
        for (number, entries) in pages.enumerate() {
            let is_wanted = code.test(Op::IEqual, &[page, self.uint(number)]);
            for (index, &(held, value)) in entries.iter().enumerate() {
                for (array, words) in self.table.page_arrays.into_iter().zip(self.page_words(held, value)) {
                    let chosen = chosen.entry((array, index)).or_insert_with(|| vec![code.uint(0); 4]);
                    for (other, word) in chosen.iter_mut().zip(words) {
                        *other = code.word(Op::Select, &[is_wanted, word, *other]);
                    }
                }
            }
        }
        chosen.into_iter().for_each(|((array, index), words)| self.store_in(array, index, &words));
    }

    /// What goes into each of the arrays. The words that are left out are zeros.
    fn page_words(&self, held: &Held, value: Option<&HeldValue>) -> [Vec<Id>; 4] {
        let (runs, picked) =
            (self.load_all(&[held.runs]), value.map_or(Vec::new(), |it| self.load_all(&it.words)));
        let Some(tallies) = value.and_then(|value| value.tallies.as_ref()) else {
            return [runs, Vec::new(), Vec::new(), picked];
        };
        let counts =
            [runs, self.load_all(tallies.flaws.as_slice().as_flattened()), vec![self.code.uint(1)]].concat();
        [counts, self.load_all(&tallies.lowest), self.load_all(&tallies.highest), picked]
    }
}
