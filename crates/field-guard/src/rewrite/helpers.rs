//! Splices the helpers of `shaders/field-guard/` into a stage.

use std::sync::LazyLock;

use field_spirv::spirv::{Capability, ExecutionModel, MemoryModel};
use field_spirv::{Helpers, Instruction, Module, Op, Result};

use super::shader::Shader;
use super::{Options, refusal};

const ALWAYS: [&str; 11] = [
    "fieldGuardReport",
    "fieldGuardParameter",
    "fieldGuardLowestBit",
    "fieldGuardLoopsAreCut",
    "fieldGuardReachIn",
    "fieldGuardReachInAny",
    "fieldGuardAligned",
    "fieldGuardBefore",
    "fieldGuardLength",
    "fieldGuardBeginPrint",
    "fieldGuardPrintWord",
];
const FOR_ORIGINS: [&str; 5] = [
    "fieldGuardTag",
    "fieldGuardBirth",
    "fieldGuardKeepOperands",
    "fieldGuardOriginDetails",
    "fieldGuardReportOperands",
];
const INVOCATION: &str = "fieldGuardInvocation";
const FOR_RACES: [&str; 5] =
    [INVOCATION, "fieldGuardWorkgroup", "fieldGuardPassBarrier", "fieldGuardVisit", "fieldGuardVisitAll"];

/// Under GLSL's memory model, and under Vulkan's.
type Library = [LazyLock<Result<Helpers>>; 2];

macro_rules! library {
    ($file:literal) => {{
        const BYTES: &[u8] = include_bytes!(concat!("../../generated/", $file, ".spv"));
        [LazyLock::new(|| load(BYTES, false)), LazyLock::new(|| load(BYTES, true))]
    }};
}

static CHECKS: Library = library!("checks.comp");
static DISPATCH: Library = library!("dispatch.comp");
static VERTEX: Library = library!("invocation.vert");
static FRAGMENT: Library = library!("invocation.frag");

/// The helpers have only plain accesses and relaxed atomics, which mean the same under both models.
fn load(bytes: &[u8], has_vulkan_model: bool) -> Result<Helpers> {
    let mut module = Module::new(&bytemuck::pod_collect_to_vec(bytes))?;
    if has_vulkan_model {
        for model in module.instructions.iter_mut().filter(|it| it.is(Op::MemoryModel)) {
            model.operands[1] = MemoryModel::Vulkan as u32;
        }
        module.declare(Instruction::new(Op::Capability, &[Capability::VulkanMemoryModelDeviceScope as u32]));
    }
    Helpers::new(module)
}

pub(super) fn splice(module: &Module, options: Options<'_>, shader: &Shader<'_>) -> Result<Module> {
    let (own, own_names): (&Library, &[&str]) = match shader.model {
        Some(ExecutionModel::GLCompute) => {
            (&DISPATCH, if options.races { &FOR_RACES } else { &[INVOCATION] })
        }
        Some(ExecutionModel::Vertex) => (&VERTEX, &[INVOCATION]),
        Some(ExecutionModel::Fragment) => (&FRAGMENT, &[INVOCATION]),
        _ => return Err(refusal("it is not a compute, vertex or fragment shader")),
    };
    let has_vulkan_model =
        module.all(Op::MemoryModel).any(|it| it.get(1) == Some(&(MemoryModel::Vulkan as u32)));
    let names = [&ALWAYS[..], if options.origins { &FOR_ORIGINS } else { &[] }].concat();
    let mut module = module.clone();
    for (library, names) in [(&CHECKS, &names[..]), (own, own_names)] {
        module.splice(library[usize::from(has_vulkan_model)].as_ref().map_err(Clone::clone)?, names)?;
    }
    Ok(module)
}
