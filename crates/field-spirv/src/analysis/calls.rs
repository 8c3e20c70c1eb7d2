//! Bounds how often one invocation can call a function.

use std::collections::{HashMap, HashSet};

use rspirv::dr::Operand;
use spirv::{Decoration, Op};

use super::constants::Constants;
use super::loops::{CountedLoop, FunctionCode};
use super::parsed::{Parsed, is_atomic, word};

/// How often one invocation can reach a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Calls {
    /// No path from the entry point calls it.
    Never,
    /// No path calls it more often than this.
    AtMost(u32),
    /// A call is inside a loop whose length is not known, so there is no bound.
    Unbounded,
}

/// Counts saturate here.
const UNBOUNDED: u32 = u32::MAX;
/// Loops nested deeper are not counted, which bounds our own recursion.
const DEEPEST_LOOP: u32 = 8;

#[derive(Clone, Debug, Default)]
struct Caller {
    name: String,
    /// For each basic block, the functions that it calls and the blocks that can follow it.
    callees: Vec<Vec<usize>>,
    successors: Vec<Vec<usize>>,
    loops: Vec<CountedLoop>,
    /// The `constant_id` of each specialization constant that it uses, alone or as the start of a vector.
    constant_ids: HashSet<u32>,
    /// Whether it has an atomic that combines values, as recording into any instrument does.
    tallies: bool,
}

#[derive(Clone, Debug)]
pub struct CallGraph {
    /// The entry point is first.
    functions: Vec<Caller>,
}

impl CallGraph {
    /// `None` if `entry` is not a function with a body.
    pub fn new(module: &Parsed, constants: &Constants, entry: u32) -> Option<Self> {
        let integers = module.all(Op::TypeInt).filter(|ty| word(ty, 0) == Some(32));
        let integers: HashSet<u32> = integers.filter_map(|ty| ty.result_id).collect();
        let mut indices = HashMap::from([(entry, 0)]);
        for id in module.all(Op::Function).filter_map(|function| function.result_id) {
            let next = indices.len();
            indices.entry(id).or_insert(next);
        }
        let constant_id = |id| module.decoration((id, None), Decoration::SpecId);
        let scalars =
            module.all(Op::SpecConstant).filter_map(|i| Some((i.result_id?, constant_id(i.result_id?)?)));
        let vectors = module
            .all(Op::SpecConstantComposite)
            .filter_map(|i| Some((i.result_id?, constant_id(word(i, 0)?)?)));
        let specialized: HashMap<u32, u32> = scalars.chain(vectors).collect();
        let mut functions = vec![Caller::default(); indices.len()];
        for body in module.instructions.split_inclusive(|i| i.class.opcode == Op::FunctionEnd) {
            let Some(id) = body.iter().find(|i| i.class.opcode == Op::Function).and_then(|i| i.result_id)
            else {
                continue;
            };
            if body.last()?.class.opcode != Op::FunctionEnd {
                return None;
            }
            let labels = body.iter().filter(|i| i.class.opcode == Op::Label).filter_map(|i| i.result_id);
            let labels: HashMap<u32, usize> = labels.zip(0..).collect();
            let mut function = Caller { name: module.function_name(id).to_owned(), ..Caller::default() };
            let blocks: Vec<_> = body.split(|i| i.class.opcode == Op::Label).skip(1).collect();
            for block in &blocks {
                let used = block.iter().flat_map(|i| &i.operands).filter_map(Operand::id_ref_any);
                function.constant_ids.extend(used.filter_map(|id| specialized.get(&id)));
                function.tallies |= block.iter().map(|i| i.class.opcode).any(|op| {
                    is_atomic(op) && !matches!(op, Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange)
                });
                let calls = block.iter().filter(|i| i.class.opcode == Op::FunctionCall);
                function.callees.push(calls.filter_map(|i| indices.get(&word(i, 0)?).copied()).collect());
                let targets = block
                    .iter()
                    .filter(|i| matches!(i.class.opcode, Op::Branch | Op::BranchConditional | Op::Switch))
                    .flat_map(|i| &i.operands)
                    .filter_map(
                        |operand| if let Operand::IdRef(id) = operand { labels.get(id) } else { None },
                    );
                function.successors.push(targets.copied().collect());
            }
            let successors = &function.successors;
            function.loops =
                FunctionCode { blocks: &blocks, labels: &labels, successors, constants, integers: &integers }
                    .counted_loops();
            functions[indices[&id]] = function;
        }
        (!functions[0].callees.is_empty()).then_some(Self { functions })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().map(|function| function.name.as_str())
    }

    /// As compiled, only an instrument's own functions use its address, and each that the shader calls to record
    /// goes on to the counted one. Inlining breaks one rule or the other.
    pub fn hides_calls(&self, instrument: &str, counted: &str, address_id: u32) -> bool {
        let is_own = |function: &Caller| function.name.starts_with(instrument);
        let tallies = self.reaching(|index| self.functions[index].tallies);
        let records =
            |index: usize| tallies[index] && self.functions[index].constant_ids.contains(&address_id);
        let leads_to_record = self.reaching(records);
        let leads_to_count = self.reaching(|index| self.functions[index].name == counted);
        let is_uncounted = |&callee: &usize| {
            is_own(&self.functions[callee]) && leads_to_record[callee] && !leads_to_count[callee]
        };
        let mut others = self.functions.iter().enumerate().filter(|(_, function)| !is_own(function));
        !self.functions.iter().any(is_own)
            || others.any(|(index, function)| {
                records(index) || function.callees.iter().flatten().any(is_uncounted)
            })
    }

    /// For each function that the entry point can reach, whether it is a goal or leads to one.
    fn reaching(&self, is_goal: impl Fn(usize) -> bool) -> Vec<bool> {
        let edges = self.edges();
        let mut reaches = vec![false; edges.len()];
        for group in components(&edges, 0) {
            let leads = |&i: &usize| is_goal(i) || edges[i].iter().any(|&callee| reaches[callee]);
            let any = group.iter().any(leads);
            group.into_iter().for_each(|index| reaches[index] = any);
        }
        reaches
    }

    fn edges(&self) -> Vec<Vec<usize>> {
        self.functions.iter().map(|function| function.callees.concat()).collect()
    }

    pub fn calls(&self, name: &str) -> Calls {
        let edges = self.edges();
        // For each function, the calls to `name` that one call to it makes, itself included.
        let mut counts = vec![0; edges.len()];
        for group in components(&edges, 0) {
            let named = |index: &usize| self.functions[*index].name == name;
            if is_cycle(&group, &edges) {
                let reaches =
                    group.iter().any(|i| named(i) || edges[*i].iter().any(|callee| counts[*callee] > 0));
                group.iter().for_each(|index| counts[*index] = if reaches { UNBOUNDED } else { 0 });
            } else {
                let index = group[0];
                counts[index] = self.functions[index].calls(&counts).saturating_add(named(&index).into());
            }
        }
        match counts[0] {
            0 => Calls::Never,
            UNBOUNDED => Calls::Unbounded,
            count => Calls::AtMost(count),
        }
    }
}

impl Caller {
    /// `counts` has the calls that one call to each function makes.
    fn calls(&self, counts: &[u32]) -> u32 {
        let sum = |callees: &Vec<usize>| {
            callees.iter().fold(0u32, |sum, callee| sum.saturating_add(counts[*callee]))
        };
        let by_block: Vec<u32> = self.callees.iter().map(sum).collect();
        self.busiest_path(&self.successors, 0, &by_block, 0)
    }

    fn busiest_path(&self, edges: &[Vec<usize>], start: usize, by_block: &[u32], depth: u32) -> u32 {
        let mut from_here = vec![0u32; edges.len()];
        for group in components(edges, start) {
            let mut own = group.iter().fold(0u32, |sum, block| sum.saturating_add(by_block[*block]));
            if own > 0 && is_cycle(&group, edges) {
                own = self.whole_loop(&group, by_block, depth).unwrap_or(UNBOUNDED);
            }
            let after = group.iter().flat_map(|block| &edges[*block]).map(|next| from_here[*next]).max();
            group.iter().for_each(|block| from_here[*block] = own.saturating_add(after.unwrap_or(0)));
        }
        from_here.get(start).copied().unwrap_or(0)
    }

    /// The calls in all the trips round a cycle of blocks, if it is a counted loop.
    fn whole_loop(&self, cycle: &[usize], by_block: &[u32], depth: u32) -> Option<u32> {
        let inside: HashSet<usize> = cycle.iter().copied().collect();
        let found =
            self.loops.iter().find(|it| inside.contains(&it.header) && !inside.contains(&it.before))?;
        if depth == DEEPEST_LOOP || inside.contains(&0) || inside.contains(&found.exit) {
            return None;
        }
        // One trip is the cycle cut open at its header.
        let mut trip = vec![Vec::new(); self.successors.len()];
        for (from, successors) in self.successors.iter().enumerate() {
            for &to in successors.iter().filter(|to| inside.contains(to)) {
                if to != found.header && inside.contains(&from) {
                    trip[from].push(to);
                } else if to != found.header || (from != found.before && from != found.latch) {
                    return None;
                }
            }
        }
        // A loop of no trips still counts one, so that `Never` keeps its meaning.
        Some(self.busiest_path(&trip, found.header, by_block, depth + 1).saturating_mul(found.trips.max(1)))
    }
}

fn is_cycle(group: &[usize], edges: &[Vec<usize>]) -> bool {
    group.len() > 1 || edges[group[0]].contains(&group[0])
}

/// The strongly connected components that `start` reaches, each after all those that it leads to. This is
/// Kosaraju's algorithm, with explicit stacks so that no module can overflow ours.
fn components(edges: &[Vec<usize>], start: usize) -> Vec<Vec<usize>> {
    if edges.is_empty() {
        return Vec::new();
    }
    let mut unassigned = vec![false; edges.len()];
    let mut predecessors = vec![Vec::new(); edges.len()];
    let (mut finished, mut stack) = (Vec::new(), vec![(start, edges[start].iter())]);
    unassigned[start] = true;
    while let Some((node, rest)) = stack.last_mut() {
        let Some(&next) = rest.next() else {
            finished.push(*node);
            stack.pop();
            continue;
        };
        predecessors[next].push(*node);
        if !std::mem::replace(&mut unassigned[next], true) {
            stack.push((next, edges[next].iter()));
        }
    }
    let mut groups = Vec::new();
    for root in finished.into_iter().rev() {
        let (mut group, mut pending) = (Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            if std::mem::take(&mut unassigned[node]) {
                group.push(node);
                pending.extend(&predecessors[node]);
            }
        }
        if !group.is_empty() {
            groups.push(group);
        }
    }
    groups.reverse();
    groups
}
