//! Finds where SPIR-V indexes push constants by a value that may differ between invocations.
//!
//! A value *varies* unless it provably does not. It varies if it comes from an invocation's own inputs or from memory
//! that shaders write, if it is computed from one that varies, or if it was set on paths that invocations chose
//! differently and those paths have met again.
//!
//! This relies on the order in which glslang writes blocks: a construct's blocks lie between its header and its merge.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{BuiltIn, Op, StorageClass, Word};

/// Inputs that are the same throughout a workgroup, which is as far as Vulkan asks an index to be uniform.
const UNIFORM_INPUTS: [BuiltIn; 3] = [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups, BuiltIn::NumSubgroups];

/// The values that vary at one point of a function. A pointer is listed if its address or what it holds may vary.
type Varying = HashSet<Word>;

/// The names of the functions that use such an index.
pub(crate) fn functions_with_varying_push_index(words: &[u32]) -> BTreeSet<String> {
    let module = rspirv::dr::load_words(words).expect("valid SPIR-V");
    let mut analysis = Analysis::new(&module);
    for entry in &module.entry_points {
        analysis.call(entry.operands[1].unwrap_id_ref(), Vec::new());
    }
    let name = |function| {
        let names = module.debug_names.iter().filter(|name| name.class.opcode == Op::Name);
        let name = names.into_iter().find(|name| ids(name).next() == Some(function));
        let signature = name.map_or("unnamed", |name| name.operands[1].unwrap_literal_string());
        signature.split('(').next().unwrap_or_default().to_owned()
    };
    analysis.offenders.into_iter().map(name).collect()
}

struct Analysis<'a> {
    module: &'a Module,
    definitions: HashMap<Word, &'a Instruction>,
    varying_globals: Varying,
    /// Whether a function's result varies, by which of its arguments do.
    results: HashMap<(Word, Vec<bool>), bool>,
    offenders: HashSet<Word>,
}

impl<'a> Analysis<'a> {
    fn new(module: &'a Module) -> Self {
        let is_uniform_input = |variable| {
            module.annotations.iter().any(|annotation| match annotation.operands[..] {
                [Operand::IdRef(id), _, Operand::BuiltIn(input)] => {
                    id == variable && UNIFORM_INPUTS.contains(&input)
                }
                _ => false,
            })
        };
        let varies = |global: &&Instruction| match (global.class.opcode, global.operands.first()) {
            (Op::Variable, Some(Operand::StorageClass(StorageClass::PushConstant))) => false,
            (Op::Variable, _) => !global.result_id.is_some_and(is_uniform_input),
            (opcode, _) => opcode == Op::Undef,
        };
        Self {
            module,
            definitions: module.all_inst_iter().filter_map(|it| Some((it.result_id?, it))).collect(),
            varying_globals: module
                .types_global_values
                .iter()
                .filter(varies)
                .flat_map(|it| it.result_id)
                .collect(),
            results: HashMap::new(),
            offenders: HashSet::new(),
        }
    }

    /// Follows a call, and returns whether its result varies. SPIR-V has no recursion.
    fn call(&mut self, id: Word, arguments_vary: Vec<bool>) -> bool {
        let key = (id, arguments_vary);
        if let Some(&varies) = self.results.get(&key) {
            return varies;
        }
        let function = self.module.functions.iter().find(|function| function.def_id() == Some(id)).unwrap();
        let parameters = function.parameters.iter().zip(&key.1).filter(|(_, varies)| **varies);
        let varies =
            self.follow(function, parameters.flat_map(|(parameter, _)| parameter.result_id).collect());
        self.results.insert(key, varies);
        varies
    }

    /// Spreads what varies through a function's blocks until nothing changes.
    fn follow(&mut self, function: &Function, parameters: Varying) -> bool {
        let flow = Flow::new(function);
        let mut at_start = vec![Varying::new(); function.blocks.len()];
        at_start[0] = &parameters | &self.varying_globals;
        let mut result_varies = false;
        let mut pending: BTreeSet<_> = (0..at_start.len()).collect();
        while let Some(block) = pending.pop_first() {
            let mut varying = at_start[block].clone();
            let (last, body) = function.blocks[block].instructions.split_last().unwrap();
            for instruction in body {
                if self.has_varying_push_index(instruction, &varying) {
                    self.offenders.extend(function.def_id());
                }
                self.execute(instruction, &mut varying);
            }
            let mut spread = |to: usize, values: &Varying| {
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
                    let inside = || function.blocks[first..parted.end].iter().flat_map(|it| &it.instructions);
                    result_varies |= inside().any(|it| it.class.opcode == Op::ReturnValue);
                    let set = inside().flat_map(|it| self.written(it).into_iter().chain(it.result_id));
                    // A label stands for the path that was taken, which is what a phi chooses by.
                    let paths = function.blocks[parted.clone()].iter().flat_map(|block| block.label_id());
                    spread(parted.end, &set.chain(paths).collect());
                }
            }
        }
        result_varies
    }

    fn has_varying_push_index(&self, instruction: &Instruction, varying: &Varying) -> bool {
        is_access_chain(instruction)
            && instruction.result_id.and_then(|pointer| self.storage(pointer))
                == Some(StorageClass::PushConstant)
            && ids(instruction).any(|id| varying.contains(&id))
    }

    fn execute(&mut self, instruction: &Instruction, varying: &mut Varying) {
        let operands: Vec<_> = ids(instruction).collect();
        let each_varies: Vec<_> = operands
            .iter()
            .map(|&id| varying.contains(&id) || varying.contains(&self.variable_of(id)))
            .collect();
        let any_varies = each_varies.contains(&true);
        let mut set = |id, varies| if varies { varying.insert(id) } else { varying.remove(&id) };
        let opcode = instruction.class.opcode;
        for variable in self.written(instruction) {
            // Only a store to a whole variable makes it forget what it held.
            let is_whole = opcode == Op::Store && operands[0] == variable;
            set(variable, if is_whole { each_varies[1] } else { opcode != Op::Store || any_varies });
        }
        let Some(result) = instruction.result_id else { return };
        let varies = match opcode {
            Op::FunctionCall => self.call(operands[0], each_varies[1..].to_vec()),
            Op::Load => any_varies || self.storage(operands[0]) == Some(StorageClass::PhysicalStorageBuffer),
            _ => any_varies || !depends_only_on_operands(instruction),
        };
        set(result, varies);
    }

    /// The local variables that an instruction may write. A function may write any that it is given.
    fn written(&self, instruction: &Instruction) -> Vec<Word> {
        if instruction.class.opcode == Op::Load || is_access_chain(instruction) {
            return Vec::new();
        }
        let locals = ids(instruction).filter(|&id| self.storage(id) == Some(StorageClass::Function));
        locals.map(|pointer| self.variable_of(pointer)).collect()
    }

    /// The variable that a pointer leads into. Anything else stands for itself.
    fn variable_of(&self, id: Word) -> Word {
        match self.definitions.get(&id) {
            Some(chain) if is_access_chain(chain) => self.variable_of(chain.operands[0].unwrap_id_ref()),
            _ => id,
        }
    }

    fn storage(&self, pointer: Word) -> Option<StorageClass> {
        match self.definitions.get(&self.definitions.get(&pointer)?.result_type?)?.operands.first()? {
            Operand::StorageClass(class) => Some(*class),
            _ => None,
        }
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
    fn new(function: &Function) -> Self {
        let positions: HashMap<_, _> =
            function.blocks.iter().flat_map(|block| block.label_id()).zip(0..).collect();
        let labels = |it| ids(it).filter_map(|id| positions.get(&id).copied()).collect::<Vec<usize>>();
        let mut flow =
            Self { successors: Vec::new(), headers: HashMap::new(), selection_merges: HashMap::new() };
        for (position, block) in function.blocks.iter().enumerate() {
            flow.successors.push(labels(block.instructions.last().unwrap()));
            for merge in &block.instructions {
                if matches!(merge.class.opcode, Op::SelectionMerge | Op::LoopMerge) {
                    assert!(labels(merge).iter().all(|&end| end > position), "the blocks are out of order");
                    flow.headers.extend(labels(merge).into_iter().map(|end| (end, position)));
                }
                if merge.class.opcode == Op::SelectionMerge {
                    flow.selection_merges.insert(position, labels(merge)[0]);
                }
            }
        }
        flow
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
        || matches!(opcode, Op::Variable | Op::Phi | Op::ExtInst | Op::CopyLogical)
        || is_access_chain(instruction)
}
