//! Execution modes that turn what most drivers do anyway into a promise.

use std::collections::{HashMap, HashSet};

use field_spirv::spirv::{Capability, ExecutionMode, ExecutionModel};
use field_spirv::{Instruction, Module, Op, string_words};

use crate::Device;

const MODEL_COMPUTE: u32 = ExecutionModel::GLCompute as u32;
const MODE_PRESERVE_NAN: u32 = ExecutionMode::SignedZeroInfNanPreserve as u32;
const MODE_MAXIMALLY_RECONVERGES: u32 = ExecutionMode::MaximallyReconvergesKHR as u32;
const CAPABILITY_PRESERVE_NAN: u32 = Capability::SignedZeroInfNanPreserve as u32;
/// A module with this capability says for itself which fast math is allowed.
const CAPABILITY_FLOAT_CONTROLS_2: u32 = Capability::FloatControls2 as u32;
const SUBGROUP_CAPABILITIES: std::ops::RangeInclusive<u32> =
    Capability::GroupNonUniform as u32..=Capability::GroupNonUniformQuad as u32;

impl Device {
    /// The module to give to `vkCreateShaderModule` in place of `words`, which are valid SPIR-V.
    ///
    /// Fieldstate does this for every pipeline that it makes. It adds two execution modes:
    /// - If the feature `shaderMaximalReconvergence` is enabled, a compute shader with subgroup operations, such as
    ///   one that records into a probe or stats, gets `MaximallyReconvergesKHR`. Lanes that part at a branch are
    ///   then sure to meet again after it.
    /// - A driver that translates to Metal uses fast math, which may never give a NaN. There, a shader gets
    ///   `SignedZeroInfNanPreserve` for each width of float that the driver supports it for.
    pub fn adapt_spirv(&self, words: &[u32]) -> Vec<u32> {
        let (can_reconverge, properties) =
            (self.has_feature("shaderMaximalReconvergence"), self.properties());
        let has_work = can_reconverge || properties.is_portability;
        let Some(mut module) = has_work.then(|| Module::new(words).ok()).flatten() else {
            return words.to_vec();
        };
        if can_reconverge {
            reconverge(&mut module);
        }
        if properties.is_portability {
            preserve_nan(&mut module, |bits| {
                properties.has(&format!("shaderSignedZeroInfNanPreserveFloat{bits}"))
            });
        }
        module.words()
    }
}

fn reconverge(module: &mut Module) {
    let has_subgroups = module.all(Op::Capability).flatten().any(|it| SUBGROUP_CAPABILITIES.contains(it));
    if !has_subgroups || !joins_only_at_merges(module) {
        return;
    }
    for (_, entry) in entry_points(module).into_iter().filter(|&(model, _)| model == MODEL_COMPUTE) {
        add_mode(module, "SPV_KHR_maximal_reconvergence", &[entry, MODE_MAXIMALLY_RECONVERGES]);
    }
}

fn preserve_nan(module: &mut Module, is_supported: impl Fn(u32) -> bool) {
    if module.all(Op::Capability).any(|capability| capability == [CAPABILITY_FLOAT_CONTROLS_2]) {
        return;
    }
    let widths: Vec<u32> = module.all(Op::TypeFloat).filter_map(|float| float.get(1).copied()).collect();
    for bits in widths.into_iter().filter(|&bits| is_supported(bits)) {
        module.declare(Instruction::new(Op::Capability, &[CAPABILITY_PRESERVE_NAN]));
        for (_, entry) in entry_points(module) {
            add_mode(module, "SPV_KHR_float_controls", &[entry, MODE_PRESERVE_NAN, bits]);
        }
    }
}

/// The execution model and the function of each.
fn entry_points(module: &Module) -> Vec<(u32, u32)> {
    module.all(Op::EntryPoint).filter_map(|entry| Some((*entry.first()?, *entry.get(1)?))).collect()
}

fn add_mode(module: &mut Module, extension: &str, operands: &[u32]) {
    module.declare(Instruction::new(Op::Extension, &string_words(extension)));
    module.declare(Instruction::new(Op::ExecutionMode, operands));
}

/// Maximal reconvergence is valid only if paths join at the blocks that are declared for that, and no branch has
/// the same target twice. glslang's code is like that, but an optimiser's need not be.
fn joins_only_at_merges(module: &Module) -> bool {
    let labels: HashSet<u32> = module.all(Op::Label).flatten().copied().collect();
    let (mut arrivals, mut may_join, mut block) = (HashMap::<u32, u32>::new(), HashSet::new(), 0);
    for instruction in &module.instructions {
        let mut arrive = |target| *arrivals.entry(target).or_default() += 1;
        match instruction.parts() {
            (Some(Op::Label), &[label]) => block = label,
            (Some(Op::LoopMerge), &[merge, continuing, ..]) => may_join.extend([block, merge, continuing]),
            (Some(Op::SelectionMerge), &[merge, ..]) => may_join.extend([merge]),
            (Some(Op::Branch), &[target]) => arrive(target),
            (Some(Op::BranchConditional), &[_, yes, no, ..]) if yes == no => return false,
            (Some(Op::BranchConditional), &[_, yes, no, ..]) => [yes, no].into_iter().for_each(arrive),
            (Some(Op::Switch), &[_, default, ref cases @ ..]) => {
                // A case is a number of one or two words, and then a label.
                let targets = |words: usize| cases.iter().skip(words - 1).step_by(words).copied();
                let is_narrow = cases.len() % 2 == 0 && targets(2).all(|target| labels.contains(&target));
                may_join.extend(targets(if is_narrow { 2 } else { 3 }).chain([default]));
            }
            _ => {}
        }
    }
    arrivals.into_iter().all(|(label, count)| count == 1 || may_join.contains(&label))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAIN: u32 = 1;
    const BALLOT: u32 = 64;

    fn module(model: u32, capability: u32, rest: &[(Op, &[u32])]) -> Module {
        let mut module = Module::new(&[0x0723_0203, 0x0001_0500, 0, 99, 0]).unwrap();
        let start = [(Op::Capability, &[capability][..]), (Op::EntryPoint, &[model, MAIN, 0])];
        module
            .instructions
            .extend(start.iter().chain(rest).map(|(opcode, it)| Instruction::new(*opcode, it)));
        module
    }

    fn modes(module: &Module) -> Vec<&[u32]> {
        module.all(Op::ExecutionMode).collect()
    }

    fn reconverges(mut module: Module) -> bool {
        reconverge(&mut module);
        reconverge(&mut module);
        modes(&module) == [[MAIN, MODE_MAXIMALLY_RECONVERGES]] && module.all(Op::Extension).count() == 1
    }

    #[test]
    fn compute_shaders_with_subgroups_reconverge_where_that_is_valid() {
        let diamond = |merge: u32| {
            let code: [(Op, &[u32]); 8] = [
                (Op::Label, &[10]),
                (Op::SelectionMerge, &[merge, 0]),
                (Op::BranchConditional, &[2, 11, 12]),
                (Op::Label, &[11]),
                (Op::Branch, &[13]),
                (Op::Label, &[12]),
                (Op::Branch, &[13]),
                (Op::Label, &[13]),
            ];
            module(MODEL_COMPUTE, BALLOT, &code)
        };
        assert!(reconverges(diamond(13)));
        assert!(!reconverges(diamond(14)), "the paths join before the merge block");
        assert!(!reconverges(module(MODEL_COMPUTE, BALLOT, &[(Op::BranchConditional, &[2, 11, 11])])));
        assert!(!reconverges(module(MODEL_COMPUTE, 1, &[])), "it has no subgroup operations");
        assert!(!reconverges(module(4, BALLOT, &[])), "it is a fragment shader");
    }

    #[test]
    fn nan_is_preserved_for_the_widths_that_are_used_and_supported() {
        let floats: [(Op, &[u32]); 2] = [(Op::TypeFloat, &[2, 32]), (Op::TypeFloat, &[3, 64])];
        let mut plain = module(MODEL_COMPUTE, 1, &floats);
        preserve_nan(&mut plain, |bits| bits != 64);
        assert_eq!(modes(&plain), [[MAIN, MODE_PRESERVE_NAN, 32]]);
        let mut own_rules = module(MODEL_COMPUTE, CAPABILITY_FLOAT_CONTROLS_2, &floats);
        preserve_nan(&mut own_rules, |_| true);
        assert!(modes(&own_rules).is_empty());
    }
}
