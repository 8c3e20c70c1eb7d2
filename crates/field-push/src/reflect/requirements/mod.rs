//! What a module asks of a device, after Vulkan's rules for SPIR-V. What no device takes is an error.

mod code;
mod declarations;

use ash::vk;
use field_core::{Error, Result};
use rspirv::spirv::Op;

use super::capability::{Capability, Need};
use field_spirv::analysis::Constants;
use field_spirv::analysis::Parsed;
use field_spirv::analysis::TypeGraph;

/// Something that a shader uses and that not every device has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    cause: String,
    need: Need,
}

impl Requirement {
    /// What the shader uses: a capability, an extension, an execution mode or an operation.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// What that asks of the device.
    pub fn need(&self) -> Need {
        self.need
    }
}

/// One entry point of a module.
pub(super) struct ParsedEntryPoint<'a> {
    pub(super) module: &'a Parsed,
    pub(super) graph: &'a TypeGraph,
    pub(super) constants: &'a Constants,
    pub(super) stage: vk::ShaderStageFlags,
    pub(super) entry: u32,
}

#[derive(Default)]
struct Found(Vec<Requirement>);

impl Found {
    fn add(&mut self, cause: impl ToString, need: Need) {
        if need != Need::Nothing && self.0.iter().all(|known| known.need != need) {
            self.0.push(Requirement { cause: cause.to_string(), need });
        }
    }
}

impl ParsedEntryPoint<'_> {
    pub(super) fn requirements(&self, capabilities: &[Capability]) -> Result<Vec<Requirement>> {
        let mut found = Found::default();
        // From the most telling cause to the least, since each need keeps only its first.
        code::read(self, &mut found)?;
        declarations::modes(self, &mut found)?;
        declarations::capabilities(capabilities, &mut found)?;
        declarations::extensions(self.module, &mut found);
        Ok(found.0)
    }

    /// With several entry points, an instruction may belong to another stage.
    fn is_only(&self, stages: vk::ShaderStageFlags) -> bool {
        stages.contains(self.stage) && self.module.all(Op::EntryPoint).nth(1).is_none()
    }
}

fn forbidden(what: impl std::fmt::Display, remedy: &str) -> Error {
    Error::shader(format!("{what}, which Vulkan does not allow; {remedy}"))
}
