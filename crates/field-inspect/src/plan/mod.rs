//! What a program records, and where. The rewrite writes its code by this, and the host reads its memory by it.
//!
//! `stretches` cuts each function into runs of code that are counted as one. This file gives them records.

mod calls;
mod method;
mod stretches;

use field_diagnostic::Diagnostic;
use field_spirv::spirv::ExecutionModel;
use field_spirv::{Id, Place, Result};

pub(crate) use self::calls::discards;
pub use self::method::Method;
pub(crate) use self::method::Timing;
use self::method::Way;
use self::stretches::{Cut, Stretch};
use crate::layout::Layout;
use crate::survey::Survey;
use crate::{Inspector, Kind, Selection, Sources, Spot};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) method: Method,
    pub(crate) has_wide_atomics: bool,
}

/// The records whose runs add up to a count.
pub(crate) type Count = Vec<usize>;

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub(crate) layout: Layout,
    pub(crate) selection: Selection,
    pub(crate) values: Vec<Value>,
    pub(crate) sites: Vec<Site>,
    pub(crate) lines: Vec<(Place, Count)>,
    /// How often each was reached and taken. Those of statements come first.
    pub(crate) branches: Vec<(Place, [Count; 2])>,
    /// How often each was entered, and its trips.
    pub(crate) loops: Vec<(Place, [Count; 2])>,
    pub(crate) captures: Vec<PlannedCapture>,
    /// By stage, the words of an invocation's captures.
    pub(crate) capture_words: [u32; 2],
    /// The first 64-bit value that the device cannot record.
    pub(crate) left_out: Option<Place>,
}

/// What has figures of its own. Several sites can show it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub(crate) kind: Kind,
    pub(crate) lanes: u32,
    pub(crate) record: usize,
    /// The record that counts its runs.
    pub(crate) counter: usize,
    pub(crate) column: usize,
    pub(crate) is_weighted: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) place: Place,
    pub(crate) name: String,
    pub(crate) value: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct PlannedCapture {
    pub(crate) spot: Spot,
    pub(crate) name: String,
    pub(crate) stage: usize,
    pub(crate) offset: u32,
    pub(crate) kind: Kind,
    pub(crate) lanes: u32,
}

/// The code that one stage gets.
pub(crate) struct StagePlan {
    /// 1 for a fragment shader, and else 0.
    pub(crate) stage: usize,
    pub(crate) hooks: Vec<Hook>,
    /// Whether the driver is asked to keep one copy of the table's loop.
    pub(crate) shares_loop: bool,
    /// The record that counts every invocation, if any line repeats.
    pub(crate) invocations: Option<usize>,
}

/// A call at the end of a stretch, which is given the stretch's values.
pub(crate) struct Hook {
    /// The index of the instruction that it comes before.
    pub(crate) before: usize,
    /// It counts only where this holds.
    pub(crate) condition: Option<Id>,
    /// Indices of assignments. The rest of the hook refers to these by their positions.
    pub(crate) arguments: Vec<usize>,
    pub(crate) batches: Vec<Batch>,
    /// Arguments, each with a site or with the index of a capture.
    pub(crate) followed: Vec<(usize, usize)>,
    pub(crate) captured: Vec<(usize, usize)>,
}

/// Values that are recorded together.
pub(crate) struct Batch {
    pub(crate) counter: usize,
    /// Arguments, each with its value.
    pub(crate) members: Vec<(usize, Value)>,
    pub(crate) timing: Timing,
    pub(crate) is_in_table: bool,
}

impl Value {
    pub(crate) fn words(&self) -> usize {
        (self.lanes * self.kind.words()) as usize
    }

    pub(crate) fn columns(&self) -> usize {
        self.words() + usize::from(self.is_weighted)
    }
}

impl Plan {
    pub(crate) fn new(
        surveys: &[Survey<'_>],
        sources: &Sources,
        selection: &Selection,
        options: Options,
    ) -> Result<(Self, Vec<StagePlan>)> {
        let mut plan = Self { selection: selection.clone(), ..Self::default() };
        let stages = surveys.iter().map(|survey| plan.add_stage(survey, sources, selection, options));
        let stages = stages.collect::<Result<_>>()?;
        plan.layout.has_trails = selection.can_follow && !plan.sites.is_empty();
        let numbers: usize = plan.values.iter().map(Value::words).sum();
        if numbers.max(plan.layout.records) > Inspector::MAX_NUMBERS {
            let (limit, numbers) = (Inspector::MAX_NUMBERS, numbers.max(plan.layout.records));
            return Err(Diagnostic::error(format_args!(
                "the inspected lines have {numbers} numbers, and the limit is {limit}; name the lines that you want, \
                 as in FILE:LINE"
            )));
        }
        Ok((plan, stages))
    }

    fn add_stage(
        &mut self,
        survey: &Survey<'_>,
        sources: &Sources,
        selection: &Selection,
        options: Options,
    ) -> Result<StagePlan> {
        let stage = usize::from(survey.shader.model == Some(ExecutionModel::Fragment));
        let is_selected = selection.test_for(sources);
        let mut is_shown = Vec::new();
        for assignment in &survey.assignments {
            let place = &assignment.place;
            let is_wanted =
                assignment.labels(sources).iter().any(|label| is_selected(&place.file, label.line));
            let is_possible = options.has_wide_atomics || !assignment.kind.is_wide();
            self.left_out = self.left_out.take().or((is_wanted && !is_possible).then(|| place.clone()));
            is_shown.push(is_wanted && is_possible);
        }
        let captured = self.add_captures(survey, sources, selection, stage)?;

        let braces = sources.braces();
        let has_own_flow = |place: &Place| {
            !sources.words.contains_key(&place.file)
                && !braces.contains(&(&place.file, place.line))
                && is_selected(&place.file, place.line)
        };
        let is_wanted = |index: usize| is_shown[index] || captured.iter().any(|&(its, _)| its == index);
        let cut = Cut::new(survey, &is_wanted, &has_own_flow, selection.can_follow);
        let (ways, shares_loop) = options
            .method
            .ways(&cut.stretches, |index| is_shown[index].then(|| survey.assignments[index].lanes));

        let (mut hooks, mut counters) = (Vec::new(), Vec::new());
        for (stretch, way) in cut.stretches.iter().zip(ways) {
            let mut hook = self.hook(stretch, survey, &is_shown, way);
            for (position, index) in stretch.assignments.iter().enumerate() {
                let own = captured.iter().filter(|(its, _)| its == index);
                hook.captured.extend(own.map(|&(_, capture)| (position, capture)));
            }
            hook.followed.retain(|_| selection.can_follow);
            counters.push(hook.batches.first().map(|batch| batch.counter));
            hooks.extend((!hook.batches.is_empty() || !hook.captured.is_empty()).then_some(hook));
        }

        let count = |stretches: Count| Vec::from_iter(stretches.into_iter().filter_map(|it| counters[it]));
        self.lines.extend(cut.lines.into_iter().map(|(place, stretches)| (place, count(stretches))));
        self.branches.extend(cut.branches.into_iter().map(|(place, pair)| (place, pair.map(count))));
        self.loops.extend(cut.loops.into_iter().map(|(place, pair)| (place, pair.map(count))));
        Ok(StagePlan { stage, hooks, shares_loop, invocations: cut.whole.and_then(|whole| counters[whole]) })
    }

    /// Returns the assignments that are captured, each with the index of its capture.
    fn add_captures(
        &mut self,
        survey: &Survey<'_>,
        sources: &Sources,
        selection: &Selection,
        stage: usize,
    ) -> Result<Vec<(usize, usize)>> {
        let mut captured = Vec::new();
        for spot in &selection.captures {
            // An edit may have taken the value away, which must not stop the shader from being reloaded.
            let found = survey.value_at(spot, sources).unwrap_or_default();
            let on_line = survey.on_line(spot, sources).into_iter();
            let Some((first, name)) = on_line.rev().find(|(index, _)| found.contains(index)) else {
                continue;
            };
            let (kind, lanes) = (survey.assignments[first].kind, survey.assignments[first].lanes);
            captured.extend(found.into_iter().map(|index| (index, self.captures.len())));
            let offset = self.capture_words[stage];
            self.captures.push(PlannedCapture { spot: spot.clone(), name, stage, offset, kind, lanes });
            self.capture_words[stage] += 1 + lanes * kind.words();
        }
        Ok(captured)
    }

    fn hook(&mut self, stretch: &Stretch, survey: &Survey<'_>, is_shown: &[bool], way: Way) -> Hook {
        let assignments = Vec::from_iter(stretch.assignments.iter().map(|&index| &survey.assignments[index]));
        let shown = Vec::from_iter((0..assignments.len()).filter(|&at| is_shown[stretch.assignments[at]]));
        let first_like =
            |at: usize| shown.iter().copied().find(|&it| assignments[it].is_same_as(assignments[at]));
        let distinct = shown.iter().copied().filter(|&at| first_like(at) == Some(at));
        let (wide, narrow): (Vec<_>, Vec<_>) = distinct.partition(|&at| assignments[at].kind.is_wide());

        let has_narrow_batch = !narrow.is_empty() || (stretch.is_counted && wide.is_empty());
        let wide_batch = (!wide.is_empty()).then_some((wide, Timing::Folded, false));
        let wanted =
            has_narrow_batch.then_some((narrow, way.timing, way.is_in_table)).into_iter().chain(wide_batch);

        let (mut batches, mut values) = (Vec::new(), vec![0; assignments.len()]);
        for (positions, timing, is_in_table) in wanted {
            let (first_record, mut members) = (self.layout.records, Vec::new());
            self.layout.records += positions.len().max(1);
            for (position, record) in positions.into_iter().zip(first_record..) {
                let value = Value {
                    kind: assignments[position].kind,
                    lanes: assignments[position].lanes,
                    record,
                    counter: if is_in_table { record } else { first_record },
                    column: self.layout.columns,
                    is_weighted: timing == Timing::Folded,
                };
                self.layout.columns += value.columns();
                values[position] = self.values.len();
                self.values.push(value);
                members.push((position, value));
            }
            batches.push(Batch { counter: first_record, members, timing, is_in_table });
        }

        let mut followed = Vec::new();
        for &position in &shown {
            let (place, name) = (assignments[position].place.clone(), assignments[position].name.clone());
            followed.push((position, self.sites.len()));
            self.sites.push(Site { place, name, value: values[first_like(position).unwrap_or(position)] });
        }
        let Stretch { before, condition, .. } = *stretch;
        Hook {
            before,
            condition,
            arguments: stretch.assignments.clone(),
            batches,
            followed,
            captured: Vec::new(),
        }
    }
}
