//! Splices the helpers of `shaders/field-guard/` into a stage.

use field_spirv::spirv::ExecutionModel;
use field_spirv::{EmbeddedHelpers, Module, Result};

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

static CHECKS: EmbeddedHelpers = EmbeddedHelpers::new(include_bytes!("../../generated/checks.comp.spv"));
static DISPATCH: EmbeddedHelpers = EmbeddedHelpers::new(include_bytes!("../../generated/dispatch.comp.spv"));
static VERTEX: EmbeddedHelpers = EmbeddedHelpers::new(include_bytes!("../../generated/invocation.vert.spv"));
static FRAGMENT: EmbeddedHelpers =
    EmbeddedHelpers::new(include_bytes!("../../generated/invocation.frag.spv"));

pub(super) fn splice(module: &Module, options: Options<'_>, shader: &Shader<'_>) -> Result<Module> {
    let (own, own_names): (&EmbeddedHelpers, &[&str]) = match shader.model {
        Some(ExecutionModel::GLCompute) => {
            (&DISPATCH, if options.races { &FOR_RACES } else { &[INVOCATION] })
        }
        Some(ExecutionModel::Vertex) => (&VERTEX, &[INVOCATION]),
        Some(ExecutionModel::Fragment) => (&FRAGMENT, &[INVOCATION]),
        _ => return Err(refusal("it is not a compute, vertex or fragment shader")),
    };
    let names = [&ALWAYS[..], if options.origins { &FOR_ORIGINS } else { &[] }].concat();
    let mut module = module.clone();
    for (library, names) in [(&CHECKS, &names[..]), (own, own_names)] {
        module.splice(library.fit_for(&module)?, names)?;
    }
    Ok(module)
}
