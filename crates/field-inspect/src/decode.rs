//! From the words that programs have recorded to the figures of their files.

use std::collections::BTreeMap;
use std::sync::Arc;

use field_diagnostic::Diagnostic;

use crate::kind::joined;
use crate::layout::{self as at, STRIDE, TRAIL_ENTRY_WORDS, TRAIL_LENGTHS, TRAIL_ROOM};
use crate::plan::{Count, Site, Value};
use crate::recording::Reading;
use crate::sample::{self, Candidate};
use crate::sources::Label;
use crate::{
    Branch, Capture, FileFigures, Followed, Inspection, Kind, LineFigures, Loop, Moment, Trail, ValueFigures,
};

type Read = Reading<Vec<u32>>;

/// The sum of some records of one value.
#[derive(Default)]
struct Total {
    count: u64,
    nans: u64,
    infs: u64,
    /// Keys, with the lowest inverted.
    extremes: [[u64; 4]; 2],
    candidates: Vec<Candidate>,
}

/// The column, the name, the kind and the lanes of what is shown as one value.
type Key = (Option<u32>, String, Kind, u32);

#[derive(Default)]
struct LineTotal {
    runs: u64,
    values: Vec<(Key, Total)>,
    branches: Vec<[u64; 2]>,
    loops: Vec<[u64; 2]>,
}

type TotalsOf = fn(&mut LineTotal) -> &mut Vec<[u64; 2]>;

/// A reading, which gives zeros if its figures are not the ones wanted.
#[derive(Clone, Copy)]
struct View<'a> {
    reading: &'a Read,
    words: Option<&'a [u32]>,
}

pub(crate) fn inspection(mut readings: Vec<Read>) -> Inspection {
    readings.sort_by_key(|reading| reading.run.map(|run| run.serial));
    let (mut users, mut remarks) = (BTreeMap::<Arc<str>, Vec<&Read>>::new(), Vec::new());
    for reading in &readings {
        let plan = &reading.plan;
        let places =
            plan.lines.iter().map(|(place, _)| place).chain(plan.sites.iter().map(|site| &site.place));
        let mut files = Vec::from_iter(places.map(|place| place.file.clone()));
        files.sort();
        files.dedup();
        remarks.extend(remarks_on(reading, files.first().map_or("", |file| file)));
        files.into_iter().for_each(|file| users.entry(file).or_default().push(reading));
    }
    let seed = readings.last().and_then(|reading| reading.run).map_or(0, |run| run.serial);
    let mut random = fastrand::Rng::with_seed(seed);
    // Figures that are known to be incomplete are not shown at all.
    let whole = users.into_iter().filter(|(_, users)| !users.iter().any(|reading| is_cut(reading)));
    let files = whole.map(|(name, users)| file(name, &users, &mut random)).collect();
    Inspection { files, trail: trail(&readings), captures: captures(&readings), remarks }
}

fn moment(reading: &Read) -> Option<Moment> {
    reading.run.map(|run| Moment::new(run.step, run.pass.is_setup))
}

fn is_cut(reading: &Read) -> bool {
    View::of(reading, true).word(at::IS_CUT) != 0
}

fn remarks_on(reading: &Read, file: &str) -> impl Iterator<Item = Diagnostic> {
    let cut = "the driver cut this shader's loops short, so its figures are incomplete and are left out";
    let wide =
        "64-bit values are left out, because the device's feature shaderBufferInt64Atomics is not enabled";
    let left_out = reading.plan.left_out.iter().map(move |place| place.locate(Diagnostic::warning(wide)));
    left_out.chain(is_cut(reading).then(|| Diagnostic::warning(cut).in_file(file)))
}

/// The programs that ran last give the figures. Others with the same text add the lines that only they have.
fn file(name: Arc<str>, users: &[&Read], random: &mut fastrand::Rng) -> FileFigures {
    let newest = users.iter().max_by_key(|reading| moment(reading));
    let text_of = |reading: &Read| reading.sources.texts.get(&name).cloned();
    let (newest_moment, text) = newest.map(|it| (moment(it), text_of(it))).unwrap_or_default();
    let mut lines = BTreeMap::<u32, LineTotal>::new();
    let part_of = |reading: &Read| reading.plan.selection.within(|file| *file == *name);
    for &reading in users.iter().filter(|reading| text_of(reading) == text) {
        let has_run = moment(reading) == newest_moment;
        // A pipeline of another selection is on its way in or out, and its lines may have run unseen.
        if has_run || Some(part_of(reading)) == newest.map(|newest| part_of(newest)) {
            View::of(reading, has_run).add_to(&name, &mut lines);
        }
    }
    let lines = lines.into_iter().map(|(line, total)| total.finish(line, random)).collect();
    let is_whole = newest.is_some_and(|reading| reading.plan.selection.has_whole(&name));
    FileFigures { name, text, moment: newest_moment, is_whole, lines }
}

impl<'a> View<'a> {
    fn of(reading: &'a Read, is_wanted: bool) -> Self {
        Self { reading, words: reading.words.as_deref().filter(|_| is_wanted) }
    }

    fn word(self, at: usize) -> u32 {
        self.words.map_or(0, |words| words[at - TRAIL_LENGTHS])
    }

    fn pair(self, at: usize) -> u64 {
        joined(&[self.word(at), self.word(at + 1)])
    }

    fn runs(self, record: usize) -> u64 {
        let lines = (0..at::COUNT_SHARDS)
            .map(|shard| self.reading.plan.layout.record(record) + at::COUNT_LINES + shard * STRIDE);
        lines.flat_map(|line| at::RUN_COUNTS.map(|count| self.pair(line + count))).sum()
    }

    fn count(self, count: &Count) -> u64 {
        count.iter().map(|&record| self.runs(record)).sum()
    }

    fn add_to(self, file: &str, lines: &mut BTreeMap<u32, LineTotal>) {
        let (plan, sources) = (&self.reading.plan, &self.reading.sources);
        for (place, count) in plan.lines.iter().filter(|(place, _)| *place.file == *file) {
            lines.entry(place.line).or_default().runs += self.count(count);
        }
        // The nth branch or loop of a line is the same in every program.
        let parts: [(_, TotalsOf); 2] =
            [(&plan.branches, |line| &mut line.branches), (&plan.loops, |line| &mut line.loops)];
        for (planned, totals_of) in parts {
            let mut seen = BTreeMap::<u32, usize>::new();
            for (place, counts) in planned.iter().filter(|(place, _)| *place.file == *file) {
                let (totals, nth) =
                    (totals_of(lines.entry(place.line).or_default()), seen.entry(place.line).or_default());
                totals.resize(totals.len().max(*nth + 1), [0; 2]);
                totals[*nth].iter_mut().zip(counts).for_each(|(total, count)| *total += self.count(count));
                *nth += 1;
            }
        }
        for Site { place, name, value } in plan.sites.iter().filter(|site| *site.place.file == *file) {
            let value = &plan.values[*value];
            for label in sources.labels(file, place.line, name) {
                let (values, key) = (
                    &mut lines.entry(label.line).or_default().values,
                    (label.column, label.name, value.kind, value.lanes),
                );
                let known = values.iter().position(|(known, _)| *known == key).unwrap_or(values.len());
                values.extend((known == values.len()).then(|| (key, Total::default())));
                self.add_value(value, &mut values[known].1);
            }
        }
    }

    fn add_value(self, value: &Value, total: &mut Total) {
        let (layout, words) = (self.reading.plan.layout, value.kind.words() as usize);
        let (record, count) = (layout.record(value.record), self.runs(value.counter));
        let component = |first: usize, stride: usize| {
            joined(&[0, 1].map(|it| if it < words { self.word(first + it * stride) } else { 0 }))
        };
        let lines = || (0..at::EXTREME_SHARDS).map(|shard| record + shard * STRIDE);
        let [nans, infs] =
            [at::NANS, at::INFS].map(|flaw| lines().map(|line| self.pair(line + flaw)).sum::<u64>());
        (total.count, total.nans, total.infs) = (total.count + count, total.nans + nans, total.infs + infs);
        for (extremes, offset) in total.extremes.iter_mut().zip([at::LOWEST, at::HIGHEST]) {
            for (lane, extreme) in extremes.iter_mut().enumerate().take(value.lanes as usize) {
                *extreme =
                    lines().map(|line| component(line + offset + lane * words, 1)).fold(*extreme, u64::max);
            }
        }

        let levels = (0..at::LEVELS).map(|level| at::LEVEL_COUNTS + level * STRIDE);
        let levels = levels
            .map(|counts| self.word(layout.record(value.counter) + counts) + self.word(record + counts + 1));
        let ((taken, lowest_level), first) = (sample::gathered(levels), total.candidates.len());
        let (start, stride) = (layout.gathered(value.column), layout.gathered(1) - layout.gathered(0));
        total.candidates.extend((start..start + taken).map(|entry| {
            let lane = |lane| {
                if lane < value.lanes as usize { component(entry + lane * words * stride, stride) } else { 0 }
            };
            let runs = if value.is_weighted { self.word(entry + value.words() * stride) } else { 1 };
            (std::array::from_fn(lane), f64::from(runs.max(1 << lowest_level)))
        }));
        // Together they stand for exactly the finite runs, which matters beside those of other records.
        let own = &mut total.candidates[first..];
        let scale =
            count.saturating_sub(nans + infs) as f64 / own.iter().map(|(_, weight)| weight).sum::<f64>();
        own.iter_mut().for_each(|(_, weight)| *weight *= scale);
    }
}

impl LineTotal {
    fn finish(mut self, line: u32, random: &mut fastrand::Rng) -> LineFigures {
        self.values.sort_by_key(|&((column, ..), _)| column);
        let value = |((column, name, kind, lanes), total): (Key, Total)| {
            let [lowest, highest] = total.extremes;
            ValueFigures {
                name,
                column,
                kind,
                lanes: lanes as usize,
                count: total.count,
                nan_count: total.nans,
                inf_count: total.infs,
                extremes: [lowest.map(|key| key ^ kind.all_bits()), highest]
                    .map(|keys| keys.map(|key| kind.bits_of_key(key))),
                sample: sample::draw(total.candidates, random).into(),
            }
        };
        let values = Vec::from_iter(self.values.into_iter().map(value));
        LineFigures {
            line,
            runs: if self.runs > 0 {
                self.runs
            } else {
                values.iter().map(|value| value.count).max().unwrap_or(0)
            },
            values,
            branches: self.branches.into_iter().map(|[reached, taken]| Branch { reached, taken }).collect(),
            loops: self.loops.into_iter().map(|[entered, trips]| Loop { entered, trips }).collect(),
        }
    }
}

/// The entries of the programs that ran last, in the order of their invocations.
fn trail(readings: &[Read]) -> Option<Trail> {
    let following = || readings.iter().filter(|reading| reading.plan.layout.has_trails);
    let newest = following().max_by_key(|reading| moment(reading))?;
    let (invocation, newest) = (newest.run?.followed?, moment(newest)?);
    let (mut entries, mut is_cut) = (Vec::new(), false);
    for view in following().filter(|reading| moment(reading) == Some(newest)).map(|it| View::of(it, true)) {
        for stage in 0..2 {
            let length = view.word(TRAIL_LENGTHS + stage) as usize;
            is_cut |= length > TRAIL_ROOM;
            let starts = (view.reading.plan.layout.trail(stage)..).step_by(TRAIL_ENTRY_WORDS);
            let mut own =
                Vec::from_iter(starts.take(length.min(TRAIL_ROOM)).flat_map(|at| view.trail_entries(at)));
            // The words of one call of a slot are listed as they run.
            let is_one_call = |a: &Entry, b: &Entry| {
                a.value.column.is_some()
                    && (&a.value.file, a.time) == (&b.value.file, b.time)
                    && a.site <= b.site
            };
            own.chunk_by_mut(is_one_call).for_each(|call| call.sort_by_key(|it| it.order));
            entries.append(&mut own);
        }
    }
    // The clock comes round, but not within a step.
    let origin = entries.first().map_or(0, |entry| entry.time);
    entries.sort_by_key(|entry| entry.time.wrapping_sub(origin).cast_signed());
    Some(Trail {
        invocation,
        moment: newest,
        values: entries.into_iter().map(|it| it.value).collect(),
        is_cut,
    })
}

struct Entry {
    site: u32,
    time: u32,
    order: usize,
    value: Followed,
}

impl View<'_> {
    /// One for each label of the entry that starts at this word.
    fn trail_entries(self, at: usize) -> Vec<Entry> {
        let (plan, site, time) = (&self.reading.plan, self.word(at), self.word(at + 1));
        let Some(Site { place, name, value }) = plan.sites.get(site as usize) else { return Vec::new() };
        let (kind, words) = (plan.values[*value].kind, plan.values[*value].words());
        let words = Vec::from_iter((at + 4..).take(words).map(|at| self.word(at)));
        let value = Vec::from_iter(words.chunks(kind.words() as usize).map(|it| kind.number(joined(it))));
        let entry = |Label { line, name, column, order }| {
            let value = Followed { file: place.file.clone(), line, name, column, kind, value: value.clone() };
            Entry { site, time, order, value }
        };
        self.reading.sources.labels(&place.file, place.line, name).into_iter().map(entry).collect()
    }
}

/// Each spot's values from the program that ran it last.
fn captures(readings: &[Read]) -> Vec<Capture> {
    let mut captures = Vec::<Capture>::new();
    for (reading, run) in readings.iter().filter_map(|reading| Some((reading, reading.run?))) {
        for planned in &reading.plan.captures {
            let Some(words) = &reading.captures[planned.stage] else { continue };
            let each = reading.plan.capture_words[planned.stage] as usize;
            let capture = Capture::new(planned, run, words.chunks_exact(each));
            // Of two stages that share a file, one may not run the line.
            match captures.iter_mut().find(|known| known.spot() == capture.spot()) {
                Some(known) if capture.has_values() || known.moment() != capture.moment() => *known = capture,
                Some(_) => {}
                None => captures.push(capture),
            }
        }
    }
    captures
}
