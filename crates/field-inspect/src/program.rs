//! A program with the code that inspects it.

use std::fmt;
use std::sync::Arc;

use ash::vk::{ShaderStageFlags, SubgroupFeatureFlags};
use field_core::{Device, Diagnostic, Error, Recorder, Result};
use field_spirv::spirv::ExecutionModel;
use field_spirv::{Module, Specialization};

use crate::layout::ADDRESS_IDS;
use crate::plan::{Method, Options, Plan};
use crate::recording::Recording;
use crate::rewrite::{refusal, rewrite_all};
use crate::survey::Survey;
use crate::{InspectedPass, Inspector, Sources};

/// Shaders that record their lines, for a pipeline that you make yourself. Keep it as long as you record that pipeline.
pub struct InspectedProgram {
    name: Arc<str>,
    modules: Vec<Module>,
    /// `None` if no line of it is selected.
    recording: Option<Arc<Recording>>,
}

impl InspectedProgram {
    pub(crate) fn new(
        inspector: &Inspector,
        name: &str,
        stages: &[&Module],
        sources: Sources,
    ) -> Result<Self> {
        let named = |why: Diagnostic| Error::Shader(Error::from(why).to_diagnostics(name));
        let (selection, device) = (inspector.selection(), inspector.device());
        let surveys = stages.iter().map(|module| Survey::new(module, &sources));
        let surveys = surveys.collect::<Result<Vec<_>, _>>().map_err(named)?;
        if selection.is_everything && !surveys.iter().any(|survey| survey.shader.has_lines()) {
            return Err(named(crate::without_lines()));
        }
        let options = Options {
            method: inspector.method().unwrap_or(if device.properties().is_cpu() {
                Method::Pages
            } else {
                Method::Mixed
            }),
            has_wide_atomics: ["shaderInt64", "shaderBufferInt64Atomics"]
                .iter()
                .all(|it| device.has_feature(it)),
        };
        let (plan, stage_plans) = Plan::new(&surveys, &sources, &selection, options).map_err(named)?;

        let mut hooked = surveys.iter().zip(&stage_plans).filter(|(_, stage)| !stage.hooks.is_empty());
        hooked.try_for_each(|(survey, _)| check_stage(survey.shader.model, device)).map_err(named)?;
        let (modules, rows) = rewrite_all(&surveys, &plan, &stage_plans).map_err(named)?;
        let has_hooks = stage_plans.iter().any(|stage| !stage.hooks.is_empty());
        let recording = has_hooks.then(|| Recording::new(inspector, plan, &rows, sources)).transpose()?;
        let mut program = Self { name: name.into(), modules, recording };

        let mut address = Specialization::default();
        program.constants().into_iter().for_each(|(id, half)| address.set(id, half));
        let changed =
            program.modules.iter_mut().zip(&stage_plans).filter(|(_, stage)| !stage.hooks.is_empty());
        changed.into_iter().try_for_each(|(module, _)| address.apply(module)).map_err(named)?;
        Ok(program)
    }

    /// The SPIR-V to make the pipeline from, in the order in which the stages were given. It has no new descriptor, push
    /// constant or constant to set.
    pub fn stages(&self) -> Vec<Vec<u32>> {
        self.modules.iter().map(Module::words_without_lines).collect()
    }

    /// The same with their lines, for a guard. That must be given the [`constants`](Self::constants) too.
    #[doc(hidden)]
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// The specialization constants that hold the address of its memory, as pairs of an id and a value. The stages have
    /// these values already.
    pub fn constants(&self) -> Vec<(u32, u32)> {
        let halves =
            self.recording.iter().map(|it| it.address()).flat_map(|it| [it as u32, (it >> 32) as u32]);
        ADDRESS_IDS.into_iter().zip(halves).collect()
    }

    /// Gets ready for a dispatch or a draw in the recorder's step. Call it outside a render pass and before binding the
    /// pipeline, and call [`Recorder::barrier`] after it.
    pub fn before_pass(&self, recorder: &Recorder, pass: InspectedPass) -> Result<()> {
        self.recording.as_ref().map_or(Ok(()), |recording| recording.before_pass(recorder, pass))
    }

    /// Gives it the texts of an edit that left the code as it was.
    #[doc(hidden)]
    pub fn set_sources(&self, sources: Sources) {
        self.recording.iter().for_each(|recording| recording.set_sources(sources.clone()));
    }
}

fn check_stage(model: Option<ExecutionModel>, device: &Device) -> field_spirv::Result<()> {
    let feature = match model {
        Some(ExecutionModel::Vertex) => "vertexPipelineStoresAndAtomics",
        Some(ExecutionModel::Fragment) => "fragmentStoresAndAtomics",
        _ => {
            let (operations, compute) =
                (SubgroupFeatureFlags::BALLOT | SubgroupFeatureFlags::SHUFFLE, ShaderStageFlags::COMPUTE);
            return device.require_subgroups(operations, compute, "an inspector").map_err(refusal);
        }
    };
    let lack = || refusal(format_args!("the device's feature {feature} is not enabled"));
    device.has_feature(feature).then_some(()).ok_or_else(lack)
}

impl fmt::Debug for InspectedProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InspectedProgram").field("name", &self.name).finish_non_exhaustive()
    }
}
