//! Cuts a stage into stretches: runs of code, perhaps over several blocks, of which all runs equally often. Only those
//! that some figure needs are counted.

use std::collections::{BTreeMap, HashMap, HashSet};

use field_spirv::{Id, Place};

use super::Count;
use super::calls::{Calls, Heat};

use crate::layout::MOST_PASSED;
use crate::survey::{Flow, Survey};

/// A stretch holds its values in registers until its end, so it ends once it has this many numbers. In a long shader,
/// it matters more that there are few of them.
const MOST_NUMBERS: u32 = 44;
const MOST_NUMBERS_IF_LONG: u32 = 128;
const LONG: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Stretch {
    /// The index of the instruction at which it has ended.
    pub(super) before: usize,
    /// With one, it stands for one way out of a branch, and has no code.
    pub(super) condition: Option<Id>,
    pub(super) assignments: Vec<usize>,
    pub(super) heat: Heat,
    pub(super) is_counted: bool,
}

/// Here a count lists stretches.
#[derive(Default)]
pub(super) struct Cut {
    pub(super) stretches: Vec<Stretch>,
    pub(super) lines: Vec<(Place, Count)>,
    pub(super) branches: Vec<(Place, [Count; 2])>,
    pub(super) loops: Vec<(Place, [Count; 2])>,
    /// The stretch that every invocation begins with, if it is needed.
    pub(super) whole: Option<usize>,
}

/// Cuts one function.
struct Cutter<'a> {
    survey: &'a Survey<'a>,
    flow: &'a Flow<'a>,
    cut: &'a mut Cut,
    /// By block, the stretches that it begins and ends in.
    ends: Vec<Option<[usize; 2]>>,
    /// By the index of each instruction that can run.
    stretch_of: BTreeMap<usize, usize>,
    /// For the first stretch of a loop, its header.
    headers: HashMap<usize, usize>,
}

impl Stretch {
    /// Whether one invocation can run it more than once.
    pub(super) fn repeats(&self) -> bool {
        self.heat.depth > 0 || self.heat.copies > 1
    }
}

impl Cut {
    /// `keeps_order` ends a stretch before each call that has values of its own.
    pub(super) fn new(
        survey: &Survey<'_>,
        is_wanted: &dyn Fn(usize) -> bool,
        is_selected: &dyn Fn(&Place) -> bool,
        keeps_order: bool,
    ) -> Self {
        let shader = &survey.shader;
        let mut wanted = HashMap::<usize, Vec<usize>>::new();
        for (index, assignment) in
            survey.assignments.iter().enumerate().filter(|&(index, _)| is_wanted(index))
        {
            wanted.entry(assignment.at).or_default().push(index);
        }
        let flows = Vec::from_iter(shader.functions.iter().map(|function| Flow::new(shader, function)));
        let calls = Calls::new(shader, &flows, &wanted.keys().copied().collect());

        let (mut cut, mut of_expressions, mut start) = (Self::default(), Vec::new(), None);
        for (function, flow) in shader.functions.iter().zip(&flows) {
            start = start.or((function.id == shader.entry).then_some(cut.stretches.len()));
            let (ends, stretch_of, headers) =
                (vec![None; flow.blocks.len()], BTreeMap::new(), HashMap::new());
            let mut cutter = Cutter { survey, flow, cut: &mut cut, ends, stretch_of, headers };
            cutter.cut_blocks(function.id, &wanted, &calls, keeps_order);
            cutter.count_lines(is_selected);
            cutter.count_branches(is_selected, &mut of_expressions);
            cutter.count_loops(is_selected);
        }
        cut.branches.append(&mut of_expressions);
        let has_folded_values = cut.stretches.iter().any(|it| it.repeats() && !it.assignments.is_empty());
        cut.whole = start.filter(|_| has_folded_values);
        cut.whole.into_iter().for_each(|whole| cut.stretches[whole].is_counted = true);
        cut
    }
}

impl Cutter<'_> {
    fn cut_blocks(
        &mut self,
        function: Id,
        wanted: &HashMap<usize, Vec<usize>>,
        calls: &Calls,
        keeps_order: bool,
    ) {
        let (flow, code) = (self.flow, &self.survey.shader.module.instructions);
        let most_numbers = if wanted.len() > LONG { MOST_NUMBERS_IF_LONG } else { MOST_NUMBERS };
        let reachable = || (0..flow.blocks.len()).filter(|&block| flow.blocks[block].is_reachable);
        let sequels: HashSet<_> = reachable().filter_map(|block| flow.sequel(block)).collect();
        for leader in reachable().filter(|block| !sequels.contains(block)) {
            let heat = calls.heat_of(function).within(flow.blocks[leader].depth);
            let (mut open, mut numbers) = (self.open(heat), 0);
            self.headers.extend((!flow.blocks[leader].loop_blocks.is_empty()).then_some((open, leader)));
            for index in std::iter::successors(Some(leader), |&block| flow.sequel(block)) {
                let (block, first) = (&flow.blocks[index], open);
                for (at, instruction) in code.iter().enumerate().take(block.end + 1).skip(block.body.start) {
                    let own = wanted.get(&at).map_or(&[][..], Vec::as_slice);
                    let is_within_body = at < block.body.end;
                    if keeps_order && calls.assigns_within(instruction) {
                        self.cut.stretches[open].before = at;
                        (open, numbers) = (self.open(heat), 0);
                    }
                    self.stretch_of.insert(at, open);
                    self.cut.stretches[open].assignments.extend(own);
                    numbers += own.iter().map(|&index| self.survey.assignments[index].lanes).sum::<u32>();
                    let is_full =
                        numbers >= most_numbers || self.cut.stretches[open].assignments.len() >= MOST_PASSED;
                    let may_end = calls.may_end_at(instruction);
                    if is_within_body && (may_end || is_full) {
                        self.cut.stretches[open].before = at + usize::from(!may_end);
                        (open, numbers) = (self.open(heat), 0);
                    }
                }
                self.cut.stretches[open].before = block.body.end;
                self.ends[index] = Some([first, open]);
            }
        }
    }

    fn open(&mut self, heat: Heat) -> usize {
        self.cut.stretches.push(Stretch { heat, ..Stretch::default() });
        self.cut.stretches.len() - 1
    }

    /// The top of a loop runs as often as the blocks that lead there, which saves a count in every trip.
    fn count(&mut self, stretch: usize) -> Count {
        let is_bare = self.cut.stretches[stretch].assignments.is_empty();
        let header = self.headers.get(&stretch).filter(|_| is_bare);
        let parts = header.and_then(|&header| self.arrivals(&self.flow.blocks[header].predecessors));
        let parts = parts.unwrap_or(vec![stretch]);
        parts.iter().for_each(|&part| self.cut.stretches[part].is_counted = true);
        parts
    }

    /// The stretches in which these blocks end, if each of them has only one way out.
    fn arrivals(&self, blocks: &[usize]) -> Option<Count> {
        let last = |&block: &usize| self.ends[block].filter(|_| self.flow.blocks[block].falls_through);
        blocks.iter().map(|block| Some(last(block)?[1])).collect()
    }

    /// A line runs as often as its first instruction.
    fn count_lines(&mut self, is_selected: &dyn Fn(&Place) -> bool) {
        let (shader, mut seen) = (&self.survey.shader, HashSet::new());
        for (at, stretch) in std::mem::take(&mut self.stretch_of) {
            if let Some(place) = shader.place(at).filter(|&place| seen.insert(place) && is_selected(place)) {
                let count = self.count(stretch);
                self.cut.lines.push((place.clone(), count));
            }
        }
    }

    fn count_branches(
        &mut self,
        is_selected: &dyn Fn(&Place) -> bool,
        of_expressions: &mut Vec<(Place, [Count; 2])>,
    ) {
        for (index, block) in self.flow.blocks.iter().enumerate() {
            let place = self.survey.shader.place(block.end).filter(|place| is_selected(place));
            let (Some(place), Some([_, last]), Some(is_statement)) =
                (place, self.ends[index], self.flow.shown_branch(index))
            else {
                continue;
            };
            let target =
                block.successors.first().filter(|&&yes| self.flow.blocks[yes].predecessors == [index]);
            let taken = target.and_then(|&yes| self.ends[yes]).map(|[first, _]| first).unwrap_or_else(|| {
                let way = self.open(self.cut.stretches[last].heat);
                (self.cut.stretches[way].before, self.cut.stretches[way].condition) =
                    (block.body.end, block.condition);
                way
            });
            let branch = (place.clone(), [self.count(last), self.count(taken)]);
            if is_statement { &mut self.cut.branches } else { &mut *of_expressions }.push(branch);
        }
    }

    fn count_loops(&mut self, is_selected: &dyn Fn(&Place) -> bool) {
        for (header, block) in
            self.flow.blocks.iter().enumerate().filter(|(_, it)| !it.loop_blocks.is_empty())
        {
            let place = self.survey.shader.place(block.body.end).filter(|place| is_selected(place));
            let outside = block.predecessors.iter().copied().filter(|from| !block.loop_blocks.contains(from));
            let (entries, trip) =
                (self.arrivals(&Vec::from_iter(outside)), self.ends[self.flow.trip_start(header)]);
            if let (Some(place), Some(entries), Some([trip, _])) = (place, entries, trip) {
                let counts =
                    [entries.into_iter().flat_map(|entry| self.count(entry)).collect(), self.count(trip)];
                self.cut.loops.push((place.clone(), counts));
            }
        }
    }
}
