//! Adds a batch to the device's memory, with code of its own. The loads and the atomics of all its values are written
//! side by side, so that they wait for memory together. `_table.glsl` does the same for one value at a time.

use field_spirv::code::Taken;
use field_spirv::{Id, Op};

use super::Writer;
use super::cells::{Cell, Held, Tallies};
use crate::layout::{COLUMN_WORDS, INFS, NANS, NONE};
use crate::plan::{Batch, Value};

impl Writer<'_> {
    fn record_of(&self, value: &Value) -> Id {
        self.uint(self.layout.record(value.record))
    }

    /// `members` has the words of each of the batch's values, from its only run.
    pub(super) fn record_once(&self, batch: &Batch, members: &[Vec<Id>]) {
        let code = &self.code;
        let mut tested = Vec::new();
        for ((_, value), words) in batch.members.iter().zip(members) {
            let (record, bits) = (self.record_of(value), self.padded(words));
            let (type_code, lanes) = (code.uint(value.kind.type_code()), code.uint(value.lanes));
            let keys = self.call("Keys", &[type_code, bits]);
            tested.push((
                self.call("IsBeyond", &[record, lanes, keys, keys]),
                [record, type_code, lanes, bits],
            ));
        }
        let are_finite = tested.into_iter().map(|(is_beyond, outlier)| {
            let take = || self.call("TakeOutlier", &outlier);
            code.choose(is_beyond, Taken::Seldom, code.bools(1), self.boolean(true), take)
        });
        self.count_and_offer(batch, code.uint(1), members, &Vec::from_iter(are_finite));
    }

    pub(super) fn record_held(&self, batch: &Batch, held: &Held, runs: Id) {
        let members = Vec::from_iter(held.values.iter().map(|value| self.load_all(&value.words)));
        if held.best_draw.is_none() && !members.is_empty() {
            return self.record_once(batch, &members);
        }
        let mut are_finite = Vec::new();
        for (((_, value), held), words) in batch.members.iter().zip(&held.values).zip(&members) {
            held.tallies.iter().for_each(|tallies| self.record_tallies(value, tallies, runs));
            are_finite.push(self.is_finite(value.kind, words));
        }
        self.count_and_offer(batch, runs, &members, &are_finite);
    }

    pub(super) fn load_all(&self, cells: &[Cell]) -> Vec<Id> {
        cells.iter().map(|cell| cell.load(&self.code)).collect()
    }

    fn record_tallies(&self, value: &Value, tallies: &Tallies, runs: Id) {
        let (code, record) = (&self.code, self.record_of(value));
        let has_finite_run = value.kind.is_real().then(|| {
            let flaws = [(NANS, tallies.nans), (INFS, tallies.infs)].map(|(flaw, count)| {
                let count = count.load(code);
                self.call("CountFlaws", &[record, self.uint(flaw), count]);
                count
            });
            code.test(Op::ULessThan, &[code.word(Op::IAdd, &flaws), runs])
        });
        code.when(has_finite_run, Taken::Mostly, || {
            let (lowest, highest) = (self.load_all(&tallies.lowest), self.load_all(&tallies.highest));
            if !value.kind.is_wide() {
                let extremes = [record, code.uint(value.lanes), self.padded(&lowest), self.padded(&highest)];
                let is_beyond = self.call("IsBeyond", &extremes);
                return code.when(Some(is_beyond), Taken::Seldom, || _ = self.call("Widen", &extremes));
            }
            for (lane, (low, high)) in lowest.into_iter().zip(highest).enumerate() {
                self.call("WidenWide", &[record, self.call("OwnShard", &[]), self.uint(lane), low, high]);
            }
        });
    }

    /// Counts the runs, and offers the finite values to their samples.
    fn count_and_offer(&self, batch: &Batch, runs: Id, members: &[Vec<Id>], are_finite: &[Id]) {
        let code = &self.code;
        let is_clean =
            are_finite.iter().fold(self.boolean(true), |all, &is_finite| code.both(Some(all), is_finite));
        let level = self.call("Visit", &[self.uint(self.layout.record(batch.counter)), runs, is_clean]);
        if members.is_empty() {
            return;
        }
        code.when(Some(code.test(Op::INotEqual, &[level, code.uint(NONE)])), Taken::Seldom, || {
            let values = || batch.members.iter().map(|(_, value)| value);
            let is_wanted = |(value, &is_finite)| {
                code.both(Some(is_finite), self.call("HasRoom", &[self.record_of(value), level]))
            };
            let are_wanted = Vec::from_iter(values().zip(are_finite).map(is_wanted));
            let reserve =
                |(value, is_wanted)| self.call("Reserve", &[self.record_of(value), level, is_wanted]);
            let places = Vec::from_iter(values().zip(are_wanted).map(reserve));
            for ((value, words), place) in values().zip(members).zip(places) {
                let words = [&words[..], value.is_weighted.then_some(runs).as_slice()].concat();
                for (at, four) in
                    (self.layout.column(value.column)..).step_by(4 * COLUMN_WORDS).zip(words.chunks(4))
                {
                    self.call(
                        "Keep",
                        &[self.uint(at), level, place, self.uint(four.len()), self.padded(four)],
                    );
                }
            }
        });
    }
}
