//! Which descriptors, and which members of them, a shader's code mentions.

use std::collections::{HashMap, HashSet};

use field_spirv::analysis::{Constants, Parsed, word};
use rspirv::spirv::{Op, StorageClass};

/// A wrapper, and then a member.
const DEEPEST_PATH: usize = 2;

#[derive(Default)]
pub(super) struct Usage {
    mentioned: HashSet<u32>,
    /// A variable, and the indices that are known to lead to what is used in it.
    paths: HashSet<(u32, Vec<u32>)>,
}

impl Usage {
    pub(super) fn new(module: &Parsed, constants: &Constants) -> Self {
        use StorageClass::{StorageBuffer, Uniform, UniformConstant};
        let is_descriptor = |it: &&rspirv::dr::Instruction| {
            matches!(
                it.operands.first(),
                Some(rspirv::dr::Operand::StorageClass(StorageBuffer | Uniform | UniformConstant))
            )
        };
        let variables = module.all(Op::Variable).filter(is_descriptor).filter_map(|it| it.result_id);
        let mut pointers: HashMap<u32, (u32, Vec<u32>)> =
            variables.map(|id| (id, (id, Vec::new()))).collect();

        let mut usage = Self::default();
        for instruction in module.instructions.iter().skip_while(|it| it.class.opcode != Op::Function) {
            for id in instruction.operands.iter().filter_map(|operand| operand.id_ref_any()) {
                let Some((variable, mut path)) = pointers.get(&id).cloned() else { continue };
                usage.mentioned.insert(variable);
                let is_chain = matches!(instruction.class.opcode, Op::AccessChain | Op::InBoundsAccessChain);
                let indices = (1..).map_while(|operand| constants.number(word(instruction, operand)?));
                let known = path.len() + instruction.operands.len() - 1;
                path.extend(indices.take_while(|_| is_chain));
                match instruction
                    .result_id
                    .filter(|_| is_chain && path.len() == known && known < DEEPEST_PATH)
                {
                    Some(chain) => _ = pointers.insert(chain, (variable, path)),
                    None => _ = usage.paths.insert((variable, path.into_iter().take(DEEPEST_PATH).collect())),
                }
            }
        }
        usage
    }

    /// Whether the code mentions a variable, which Vulkan then wants a descriptor for.
    pub(super) fn has_variable(&self, variable: u32) -> bool {
        self.mentioned.contains(&variable)
    }

    /// Whether it may use the part of a variable at these indices.
    pub(super) fn has_part(&self, variable: u32, part: &[u32]) -> bool {
        self.paths.iter().any(|(its, path)| *its == variable && path.iter().zip(part).all(|(a, b)| a == b))
    }
}
