//! Finds where SPIR-V indexes push constants by a value that may differ between invocations.
//!
//! A value *varies* if it comes from an invocation's own inputs, from an atomic or from a subgroup operation, if it is
//! computed from one that varies or read from where one points, or if it was set on paths that invocations chose
//! differently and those paths have met again.
//!
//! This relies on the order in which glslang writes blocks: a construct's blocks lie between its header and its merge.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use rspirv::dr::{Instruction, Operand};
use spirv::{BuiltIn, Decoration, Op, StorageClass, Word};

use super::access::pointer_classes;
use super::{Parsed, word};

/// Inputs that are the same throughout a workgroup or a draw, which is as far as Vulkan asks an index to be uniform.
const UNIFORM_INPUTS: [BuiltIn; 7] = [
    BuiltIn::WorkgroupId,
    BuiltIn::NumWorkgroups,
    BuiltIn::NumSubgroups,
    BuiltIn::SubgroupSize,
    BuiltIn::DrawIndex,
    BuiltIn::BaseVertex,
    BuiltIn::BaseInstance,
];
/// Past either of these, what is left of a shader is not judged.
const DEEPEST_CALL: u32 = 64;
const MOST_WORK: usize = 20_000_000;

/// The values that vary at one point of a function. A pointer is listed if its address or what it holds may vary.
type VaryingValues = HashSet<Word>;

/// The ids of the access chains that have such an index.
pub fn varying_push_indices(module: &Parsed, entry: Word) -> BTreeSet<Word> {
    let mut analysis = Analysis::new(module);
    // A global that turns out to vary may have been read before.
    let mut known = None;
    while known.replace(analysis.varying_globals.len()) != Some(analysis.varying_globals.len()) {
        analysis.results.clear();
        analysis.call(entry, Vec::new());
    }
    analysis.offenders
}

struct FunctionBlocks<'a> {
    parameters: Vec<Word>,
    /// Each starts with its label.
    blocks: Vec<&'a [Instruction]>,
}

struct Analysis<'a> {
    functions: HashMap<Word, &'a [Instruction]>,
    definitions: HashMap<Word, &'a Instruction>,
    classes: HashMap<Word, StorageClass>,
    varying_globals: VaryingValues,
    /// Whether a function's result varies, by which of its arguments do.
    results: HashMap<(Word, Vec<bool>), bool>,
    offenders: BTreeSet<Word>,
    depth: u32,
    work: usize,
}

impl<'a> Analysis<'a> {
    fn new(module: &'a Parsed) -> Self {
        let classes = pointer_classes(module);
        let is_uniform = |variable| {
            let built_in = module.decoration((variable, None), Decoration::BuiltIn);
            UNIFORM_INPUTS.iter().any(|&input| built_in == Some(input as u32))
        };
        let variables = module.all(Op::Variable).filter_map(|it| it.result_id);
        let inputs = variables.filter(|variable| classes.get(variable) == Some(&StorageClass::Input));
        let functions = module.instructions.chunk_by(|_, next| next.class.opcode != Op::Function);
        Self {
            functions: functions.filter_map(|function| Some((function[0].result_id?, function))).collect(),
            definitions: module.instructions.iter().filter_map(|it| Some((it.result_id?, it))).collect(),
            varying_globals: inputs.filter(|&input| !is_uniform(input)).collect(),
            classes,
            results: HashMap::new(),
            offenders: BTreeSet::new(),
            depth: 0,
            work: 0,
        }
    }

    /// Follows a call, and returns whether its result varies.
    fn call(&mut self, id: Word, arguments_vary: Vec<bool>) -> bool {
        let key = (id, arguments_vary);
        if let Some(&varies) = self.results.get(&key) {
            return varies;
        }
        let Some([code @ .., _end]) = self.functions.get(&id).filter(|_| self.depth < DEEPEST_CALL) else {
            return false;
        };
        let mut parts = code.chunk_by(|_, next| next.class.opcode != Op::Label);
        let parameters = parts.next().into_iter().flatten().skip(1).filter_map(|it| it.result_id).collect();
        let function = FunctionBlocks { parameters, blocks: parts.collect() };
        let parameters = function.parameters.iter().zip(&key.1).filter(|(_, varies)| **varies);
        self.depth += 1;
        let varies =
            self.follow(&function, parameters.map(|(&parameter, _)| parameter).collect()) == Some(true);
        self.depth -= 1;
        self.results.insert(key, varies);
        varies
    }

    /// Spreads what varies through a function's blocks until nothing changes.
    fn follow(&mut self, function: &FunctionBlocks<'_>, parameters: VaryingValues) -> Option<bool> {
        let flow = Flow::new(function)?;
        let mut at_start = vec![VaryingValues::new(); function.blocks.len()];
        *at_start.first_mut()? = parameters;
        let mut result_varies = false;
        let mut pending: BTreeSet<_> = (0..at_start.len()).collect();
        while let Some(block) = pending.pop_first().filter(|_| self.work < MOST_WORK) {
            let mut varying = at_start[block].clone();
            let [_label, body @ .., last] = function.blocks[block] else { return None };
            self.work += 1 + body.len() + varying.len();
            for instruction in body {
                if self.is_push_chain(instruction) && ids(instruction).any(|id| varying.contains(&id)) {
                    self.offenders.extend(instruction.result_id);
                }
                self.execute(instruction, &mut varying);
            }
            let mut spread = |to: usize, values: &VaryingValues| {
                if !values.is_subset(&at_start[to]) {
                    at_start[to].extend(values);
                    pending.insert(to);
                }
            };
            flow.successors[block].iter().for_each(|&next| spread(next, &varying));
            if last.class.opcode != Op::Branch && ids(last).next().is_some_and(|id| varying.contains(&id)) {
                result_varies |= last.class.opcode == Op::ReturnValue;
                for parted in flow.parted_by(block) {
                    // The header of an `if` or a `switch` has run before they part.
                    let first = parted.start + usize::from(flow.selection_merges.contains_key(&parted.start));
                    let inside = || function.blocks[first..parted.end].iter().copied().flatten();
                    result_varies |= inside().any(|it| it.class.opcode == Op::ReturnValue);
                    self.work += inside().count();
                    let set = inside().flat_map(|it| self.written(it).into_iter().chain(it.result_id));
                    // A label stands for the path that was taken, which is what a phi chooses by.
                    let paths = function.blocks[parted.clone()].iter().flat_map(|block| block[0].result_id);
                    let set: VaryingValues = set.chain(paths).collect();
                    let is_global = |id: &&Word| self.classes.get(id) == Some(&StorageClass::Private);
                    self.varying_globals.extend(set.iter().filter(is_global).collect::<Vec<_>>());
                    spread(parted.end, &set);
                }
            }
        }
        Some(result_varies)
    }

    fn is_push_chain(&self, instruction: &Instruction) -> bool {
        is_access_chain(instruction)
            && instruction.result_id.and_then(|pointer| self.classes.get(&pointer))
                == Some(&StorageClass::PushConstant)
    }

    fn execute(&mut self, instruction: &Instruction, varying: &mut VaryingValues) {
        let (opcode, operands) = (instruction.class.opcode, Vec::from_iter(ids(instruction)));
        let varies = |&id: &Word| {
            let variable = self.variable_of(id);
            varying.contains(&id) || varying.contains(&variable) || self.varying_globals.contains(&variable)
        };
        let each_varies: Vec<_> = operands.iter().map(varies).collect();
        let any_varies = each_varies.contains(&true);
        let mut set = |id, varies| if varies { varying.insert(id) } else { varying.remove(&id) };
        for variable in self.written(instruction) {
            // Only a store to a whole variable makes it forget what it held.
            let holds_varying = match (opcode, &operands[..], &each_varies[..]) {
                (Op::Store, &[target, ..], &[_, value_varies, ..]) if target == variable => value_varies,
                _ => any_varies,
            };
            set(variable, holds_varying);
            if holds_varying && self.classes.get(&variable) == Some(&StorageClass::Private) {
                self.varying_globals.insert(variable);
            }
        }
        let Some(result) = instruction.result_id else { return };
        let varies = match (opcode, &operands[..]) {
            (Op::FunctionCall, &[function, ..]) => self.call(function, each_varies[1..].to_vec()),
            _ => any_varies || !depends_only_on_operands(instruction),
        };
        set(result, varies);
    }

    /// The invocation's own variables that an instruction may write. A function may write any that it is given.
    fn written(&self, instruction: &Instruction) -> Vec<Word> {
        if instruction.class.opcode == Op::Load || is_access_chain(instruction) {
            return Vec::new();
        }
        let is_own =
            |id: &Word| matches!(self.classes.get(id), Some(StorageClass::Function | StorageClass::Private));
        ids(instruction).filter(is_own).map(|pointer| self.variable_of(pointer)).collect()
    }

    /// The variable that a pointer leads into. Anything else stands for itself.
    fn variable_of(&self, id: Word) -> Word {
        let base = |id: &Word| word(self.definitions.get(id).filter(|it| is_access_chain(it))?, 0);
        std::iter::successors(Some(id), base).take(DEEPEST_CALL as usize).last().unwrap_or(id)
    }
}

/// A function's control flow, with blocks by their positions.
struct Flow {
    successors: Vec<Vec<usize>>,
    /// For each merge block and continue target, the header of its construct.
    headers: HashMap<usize, usize>,
    /// For each header of an `if` or a `switch`, its merge block.
    selection_merges: HashMap<usize, usize>,
}

impl Flow {
    /// `None` if the blocks are in another order.
    fn new(function: &FunctionBlocks<'_>) -> Option<Self> {
        let positions: HashMap<_, _> = function
            .blocks
            .iter()
            .zip(0..)
            .filter_map(|(block, at)| Some((block[0].result_id?, at)))
            .collect();
        let labels = |it| ids(it).filter_map(|id| positions.get(&id).copied()).collect::<Vec<usize>>();
        let mut flow =
            Self { successors: Vec::new(), headers: HashMap::new(), selection_merges: HashMap::new() };
        for (position, block) in function.blocks.iter().enumerate() {
            flow.successors.push(labels(block.last()?));
            for merge in
                block.iter().filter(|it| matches!(it.class.opcode, Op::SelectionMerge | Op::LoopMerge))
            {
                for end in labels(merge) {
                    flow.headers.insert(Some(end).filter(|&end| end > position)?, position);
                }
                if merge.class.opcode == Op::SelectionMerge {
                    flow.selection_merges.insert(position, *labels(merge).first()?);
                }
            }
        }
        Some(flow)
    }

    /// The runs of blocks in which invocations are apart if they branch differently at `block`. They meet at each
    /// run's end. Besides the branch's own construct, these are all that a `break` or a `continue` leaves.
    fn parted_by(&self, block: usize) -> Vec<Range<usize>> {
        let mut runs = Vec::from_iter(self.selection_merges.get(&block).map(|&merge| block..merge));
        let mut unsearched = Vec::from_iter(Some(runs.first().cloned().unwrap_or(block..block + 1)));
        while let Some(run) = unsearched.pop() {
            for &exit in self.successors[run.clone()].iter().flatten().filter(|&&to| to >= run.end) {
                let left = self.headers.get(&exit).map(|&header| header..exit);
                if let Some(left) = left.filter(|left| !runs.contains(left)) {
                    runs.push(left.clone());
                    unsearched.push(left);
                }
            }
        }
        runs
    }
}

fn ids(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

fn is_access_chain(instruction: &Instruction) -> bool {
    matches!(instruction.class.opcode, Op::AccessChain | Op::InBoundsAccessChain)
}

/// False for atomics, subgroup operations, images, derivatives and all that is not known here.
fn depends_only_on_operands(instruction: &Instruction) -> bool {
    let opcode = instruction.class.opcode;
    // The specification numbers its composite, conversion, arithmetic, logical and bit instructions in runs.
    let runs = [(Op::VectorExtractDynamic, Op::Transpose), (Op::ConvertFToU, Op::BitCount)];
    runs.into_iter().any(|(first, last)| (first as u32..=last as u32).contains(&(opcode as u32)))
        || matches!(
            opcode,
            Op::Variable | Op::Load | Op::ArrayLength | Op::Phi | Op::ExtInst | Op::CopyLogical
        )
        || is_access_chain(instruction)
}
