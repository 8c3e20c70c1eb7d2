//! Helpers that a crate carries as bytes.

use std::sync::OnceLock;

use spirv::{Capability, MemoryModel, Op};

use crate::{Helpers, Instruction, Module, Result};

/// Helpers in SPIR-V that are indexed at their first use. They have only plain accesses and relaxed atomics, which mean
/// the same under GLSL's memory model and under Vulkan's, so they can join a shader of either.
#[derive(Debug)]
pub struct EmbeddedHelpers {
    bytes: &'static [u8],
    by_model: [OnceLock<Result<Helpers>>; 2],
}

impl EmbeddedHelpers {
    /// The helpers in these bytes, as `include_bytes!` gives them.
    pub const fn new(bytes: &'static [u8]) -> Self {
        Self { bytes, by_model: [OnceLock::new(), OnceLock::new()] }
    }

    /// The helpers under the memory model of this shader.
    pub fn fit_for(&self, shader: &Module) -> Result<&Helpers> {
        let has_vulkan_model = shader.has_vulkan_memory_model();
        let loaded = self.by_model[usize::from(has_vulkan_model)].get_or_init(|| self.load(has_vulkan_model));
        loaded.as_ref().map_err(Clone::clone)
    }

    fn load(&self, has_vulkan_model: bool) -> Result<Helpers> {
        let words = self.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let mut module = Module::new(&Vec::from_iter(words))?;
        if has_vulkan_model {
            for model in module.instructions.iter_mut().filter(|it| it.is(Op::MemoryModel)) {
                model.operands[1] = MemoryModel::Vulkan as u32;
            }
            module.declare(Instruction::new(
                Op::Capability,
                &[Capability::VulkanMemoryModelDeviceScope as u32],
            ));
        }
        Helpers::new(module)
    }
}
