//! An image and a sampler must be joined in the block that samples them, and a check may have split that block.

use std::collections::HashMap;

use field_spirv::{Id, Instruction, Module, Op};

/// Joins them once more before each use that has come to lie in another block.
pub(super) fn rejoin(module: &mut Module) {
    if module.all(Op::SampledImage).next().is_none() {
        return;
    }
    let (mut joins, mut block, mut copies) = (HashMap::<Id, (Id, Instruction)>::new(), 0, Vec::new());
    for mut instruction in std::mem::take(&mut module.instructions) {
        match instruction.parts() {
            (Some(Op::Label), &[label]) => block = label,
            (Some(Op::SampledImage), &[_, id, ..]) => drop(joins.insert(id, (block, instruction.clone()))),
            (Some(op), &[_, _, joined, ..]) if takes_sampled_image(op) => {
                if let Some((_, join)) = joins.get(&joined).filter(|(its_block, _)| *its_block != block) {
                    let (mut copy, id) = (join.clone(), module.fresh_id());
                    (copy.operands[1], instruction.operands[2]) = (id, id);
                    module.instructions.push(copy);
                    copies.push((joined, id));
                }
            }
            _ => {}
        }
        module.instructions.push(instruction);
    }
    let decorations = copies.into_iter().flat_map(|(original, copy)| {
        let its = module.all(Op::Decorate).filter(move |it| it[0] == original);
        its.map(move |it| Instruction::new(Op::Decorate, &[&[copy], &it[1..]].concat()))
    });
    let decorations: Vec<_> = decorations.collect();
    module.declare_all(decorations);
}

fn takes_sampled_image(op: Op) -> bool {
    let ranges = [
        (Op::ImageSampleImplicitLod, Op::ImageSampleProjDrefExplicitLod),
        (Op::ImageGather, Op::ImageDrefGather),
        (Op::ImageSparseSampleImplicitLod, Op::ImageSparseDrefGather),
    ];
    matches!(op, Op::Image | Op::ImageQueryLod)
        || ranges.iter().any(|&(first, last)| (first as u32..=last as u32).contains(&(op as u32)))
}
