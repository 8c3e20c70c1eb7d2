//! Adds a batch to the device's memory, with code of its own. `_table.glsl` does the same for one value at a time.

use field_spirv::code::Taken;
use field_spirv::{Id, Op};

use super::Writer;
use super::cells::{Cell, Held, Tallies};
use crate::layout::{COLUMN_WORDS, HIGHEST, LOWEST, NONE};
use crate::plan::{Batch, Timing, Value};

/// What counting an invocation leaves for its offer to the samples.
#[derive(Clone, Copy)]
struct Arrival {
    counter: Id,
    counted: Id,
    is_clean: Id,
    may_be_flawed: Option<Id>,
}

impl Writer<'_> {
    pub(super) fn record_of(&self, value: &Value) -> Id {
        self.uint(self.layout.record(value.record))
    }

    fn known_extremes(&self, value: &Value) -> [Id; 2] {
        [LOWEST, HIGHEST].map(|which| self.call("Known", &[self.record_of(value), self.uint(which)]))
    }

    /// `members` has the words of each of the batch's values, from its only run.
    pub(super) fn record_once(&self, batch: &Batch, members: &[Vec<Id>]) {
        let arrival = self.arrive(batch, members, None);
        self.take_in(batch, members);
        self.offer(batch, self.code.uint(1), members, arrival, self.ticket(arrival));
    }

    /// Records the batches that have waited for the invocation's end. All are counted first, so that the waits for their
    /// counts pass together. The extremes come last, by when others have widened them and fewer atomics are needed.
    pub(super) fn record_held(&self, waiting: &[&(&Batch, Held)]) {
        let code = &self.code;
        let mut arrived = Vec::new();
        for (batch, held) in waiting {
            let members = Vec::from_iter(held.values.iter().map(|value| self.load_all(&value.words)));
            let runs = held.runs.load(code);
            let has_run = code.test(Op::INotEqual, &[runs, code.uint(0)]);
            // A driver can then leave out the code that counts repeats.
            let runs = if batch.timing == Timing::Folded { runs } else { code.uint(1) };
            let arrival = self.arrive(batch, &members, Some(has_run));
            arrived.push((members, runs, has_run, arrival));
        }
        let tickets = Vec::from_iter(arrived.iter().map(|&(.., arrival)| self.ticket(arrival)));
        for (((batch, _), &(ref members, runs, has_run, arrival)), ticket) in
            waiting.iter().zip(&arrived).zip(tickets)
        {
            code.when(Some(has_run), Taken::Mostly, || self.offer(batch, runs, members, arrival, ticket));
        }
        for ((batch, held), (members, _, has_run, _)) in waiting.iter().zip(&arrived) {
            code.when(Some(*has_run), Taken::Mostly, || {
                if !held.has_picks() {
                    return self.take_in(batch, members);
                }
                for ((_, value), held) in batch.members.iter().zip(&held.values) {
                    held.tallies.iter().for_each(|tallies| self.record_extremes(value, tallies));
                }
            });
        }
    }

    /// Loading all the extremes first would wait less, but takes too many registers.
    fn take_in(&self, batch: &Batch, members: &[Vec<Id>]) {
        let code = &self.code;
        for ((_, value), words) in batch.members.iter().zip(members) {
            let ([lowest, highest], type_code) =
                (self.known_extremes(value), code.uint(value.kind.type_code()));
            let (lanes, bits) = (code.uint(value.lanes), self.padded(words));
            self.call("Take", &[self.record_of(value), type_code, lanes, bits, lowest, highest]);
        }
    }

    pub(super) fn load_all(&self, cells: &[Cell]) -> Vec<Id> {
        cells.iter().map(|cell| cell.load(&self.code)).collect()
    }

    /// Those of a value that has never been finite are still beyond each other, and widen nothing.
    fn record_extremes(&self, value: &Value, tallies: &Tallies) {
        let (record, low, high) =
            (self.record_of(value), self.load_all(&tallies.lowest), self.load_all(&tallies.highest));
        if value.kind.is_wide() {
            for (lane, (low, high)) in low.into_iter().zip(high).enumerate() {
                self.call("WidenWide", &[record, self.call("OwnShard", &[]), self.uint(lane), low, high]);
            }
        } else {
            let ([lowest, highest], lanes) = (self.known_extremes(value), self.code.uint(value.lanes));
            self.call("Widen", &[record, lanes, self.padded(&low), self.padded(&high), lowest, highest]);
        }
    }

    /// Counts the invocation, if it has run the batch and all its values are finite.
    fn arrive(&self, batch: &Batch, members: &[Vec<Id>], has_run: Option<Id>) -> Arrival {
        let (code, counter) = (&self.code, self.uint(self.layout.record(batch.counter)));
        let values = batch.members.iter().map(|(_, value)| value).zip(members);
        let wide_flaws = values
            .filter(|(it, _)| it.kind.is_wide())
            .map(|(it, words)| code.not(self.is_finite(it.kind, words)));
        let may_be_flawed = code.any(self.may_be_flawed(batch, members).into_iter().chain(wide_flaws));
        let is_clean = may_be_flawed.map_or_else(|| self.boolean(true), |it| code.not(it));
        let counted = self.call("Arrive", &[counter, code.both(has_run, is_clean)]);
        Arrival { counter, counted, is_clean, may_be_flawed }
    }

    fn ticket(&self, arrival: Arrival) -> Id {
        self.call("Ticket", &[arrival.counter, arrival.counted])
    }

    /// Counts the rest of the runs, and offers the finite values to their samples.
    fn offer(&self, batch: &Batch, runs: Id, members: &[Vec<Id>], arrival: Arrival, ticket: Id) {
        let (code, Arrival { counter, is_clean, may_be_flawed, .. }) = (&self.code, arrival);
        let values = || batch.members.iter().map(|(_, value)| value).zip(members);
        let (level, none) = (self.call("DrawLevel", &[counter, ticket, runs, is_clean]), code.uint(NONE));
        if members.is_empty() {
            return;
        }
        let has_level = code.test(Op::INotEqual, &[level, none]);
        let reserve = || self.call("ReserveClean", &[counter, level]);
        let shared_place =
            code.choose(code.both(Some(has_level), is_clean), Taken::Seldom, code.uints(1), none, reserve);
        let is_offered =
            code.any([code.test(Op::INotEqual, &[shared_place, none])].into_iter().chain(may_be_flawed));
        code.when(is_offered, Taken::Seldom, || {
            for (value, words) in values() {
                let place = may_be_flawed.map_or(shared_place, |may_be_flawed| {
                    let has_own_place = code.both(Some(may_be_flawed), self.is_finite(value.kind, words));
                    let reserve = || self.call("ReserveFlawed", &[self.record_of(value), level]);
                    code.choose(has_own_place, Taken::Seldom, code.uints(1), shared_place, reserve)
                });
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
