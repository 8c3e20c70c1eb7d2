//! The table through which `_table.glsl` records a stage's values, and the pages in which a CPU driver is given them.

use std::collections::BTreeMap;

use field_spirv::{Id, Module, Op};

use super::Writer;
use super::cells::{Array, Cell, HeldValue, spliced_variable};
use crate::layout::{NONE, Row};
use crate::plan::Value;

/// Each page goes through all the variables, so a long table has longer pages.
const PAGES: usize = 64;
const MOST_ROWS_OF_PAGE: usize = 12;
/// The room of a row in a page: the runs, the NaNs, the Infs and the extremes, and the value.
const TALLY_WORDS: u32 = 3 + 2 * 4;
const KEPT_WORDS: u32 = 4;

/// The helpers' function that loads a page, and their variable that says which.
#[derive(Clone, Copy)]
pub(super) struct Pager {
    pub(super) function: Id,
    page: Id,
}

/// A row, with the cells that it refers to.
struct Entry<'a> {
    counter: usize,
    runs: Cell,
    value: Option<(&'a Value, &'a HeldValue)>,
}

impl Pager {
    /// There is none without a table.
    pub(super) fn find(module: &Module) -> Option<Self> {
        let function =
            module.functions().into_iter().rfind(|function| function.name() == "fieldInspectLoadPage")?;
        Some(Self { function: function.id, page: spliced_variable(module, "fieldInspectPage") })
    }
}

impl Writer<'_> {
    /// Adds the stage's rows to the program's, and returns the arguments with which they are recorded.
    pub(super) fn add_table(&self, rows: &mut Vec<Row>, pager: Option<Pager>) -> Option<[Id; 3]> {
        let (pager, waiting, mut entries) = (pager?, self.waiting.borrow(), Vec::new());
        for (batch, held) in waiting.iter().filter(|(batch, _)| batch.is_in_table) {
            let entry = |value| Entry { counter: batch.counter, runs: held.runs, value };
            let values = batch.members.iter().map(|(_, value)| value).zip(&held.values);
            entries.extend(values.map(Some).chain(held.values.is_empty().then_some(None)).map(entry));
        }
        let is_paged = self.cells.is_paged;
        let rows_of_page =
            if is_paged { entries.len().div_ceil(PAGES).min(MOST_ROWS_OF_PAGE) } else { entries.len() };
        let first = rows.len();
        rows.extend(
            entries
                .iter()
                .zip(0..)
                .map(|(entry, at)| self.row(entry, is_paged.then_some(at % rows_of_page as u32))),
        );
        self.code.function(pager.function, self.code.void(), || {
            if is_paged {
                self.load_page(pager, entries.chunks(rows_of_page), &rows[first..]);
            }
            None
        });
        Some([self.layout.row(first), entries.len(), rows_of_page].map(|number| self.uint(number)))
    }

    fn row(&self, entry: &Entry<'_>, place_in_page: Option<u32>) -> Row {
        let index = |cell: Cell, words: u32, offset: u32| {
            place_in_page.map_or(cell.index.unwrap_or(0), |place| place * words + offset)
        };
        let (record, runs) = (self.layout.record(entry.counter) as u32, index(entry.runs, TALLY_WORDS, 0));
        let bare = Row { record, runs, tallies: NONE, ..Row::default() };
        entry.value.map_or(bare, |(value, held)| Row {
            record: self.layout.record(value.record) as u32,
            column: self.layout.column(value.column) as u32,
            type_code: value.kind.type_code(),
            lanes: value.lanes,
            kept: index(held.words[0], KEPT_WORDS, 0),
            tallies: held.tallies.as_ref().map_or(NONE, |tallies| index(tallies.nans, TALLY_WORDS, 1)),
            ..bare
        })
    }

    /// Each word of the arrays is chosen from among the variables that lie there in some page.
    fn load_page<'e>(&self, pager: Pager, pages: impl Iterator<Item = &'e [Entry<'e>]>, rows: &[Row]) {
        let (code, mut rows) = (&self.code, rows.iter());
        let (page, mut tallies, mut kept) =
            (code.word(Op::Load, &[pager.page]), BTreeMap::new(), BTreeMap::new());
        for (number, entries) in pages.enumerate() {
            let is_wanted = code.test(Op::IEqual, &[page, self.uint(number)]);
            let choose = |chosen: &mut BTreeMap<u32, Id>, (index, word): (u32, Id)| {
                let other = chosen.insert(index, word);
                chosen.extend(other.map(|other| (index, code.word(Op::Select, &[is_wanted, word, other]))));
            };
            for (entry, row) in entries.iter().zip(&mut rows) {
                choose(&mut tallies, (row.runs, entry.runs.load(code)));
                let Some((_, held)) = entry.value else { continue };
                (row.kept..).zip(self.load_all(&held.words)).for_each(|word| choose(&mut kept, word));
                let Some(own) = &held.tallies else { continue };
                let lowest = self.load_all(&own.lowest).into_iter().map(|key| code.word(Op::Not, &[key]));
                let words =
                    [self.load_all(&[own.nans, own.infs]), lowest.collect(), self.load_all(&own.highest)];
                (row.tallies..).zip(words.concat()).for_each(|word| choose(&mut tallies, word));
            }
        }
        let store = |array: &Array, words: BTreeMap<u32, Id>| {
            words.into_iter().for_each(|(index, word)| array.at(code, index).store(code, word))
        };
        store(&self.cells.tallies, tallies);
        store(&self.cells.kept, kept);
    }
}
