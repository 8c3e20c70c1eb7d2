//! What a program has to show, known without a device.

use field_diagnostic::Diagnostic;
use field_spirv::code::Code;
use field_spirv::{Id, Module, Op, Result};

use crate::plan::{Method, Options, Plan};
use crate::rewrite::rewrite_all;
use crate::survey::{self, Survey};
use crate::{Kind, Selection, Sources, Spot};

/// A program's stages, surveyed so that a selection can be checked before there is a device.
pub struct Overview<'a> {
    surveys: Vec<Survey<'a>>,
    sources: &'a Sources,
}

impl<'a> Overview<'a> {
    /// Looks through the stages of one pipeline.
    pub fn new(stages: impl IntoIterator<Item = &'a Module>, sources: &'a Sources) -> Result<Self> {
        let surveys = stages.into_iter().map(|module| Survey::new(module, sources));
        Ok(Self { surveys: surveys.collect::<Result<_>>()?, sources })
    }

    /// The lines of a file that have a value, in order.
    pub fn lines_with_values(&self, file: &str) -> Vec<u32> {
        let own = self.surveys.iter().flat_map(|it| &it.assignments).filter(|it| *it.place.file == *file);
        let mut lines = Vec::from_iter(own.flat_map(|it| it.labels(self.sources)).map(|label| label.line));
        lines.sort_unstable();
        lines.dedup();
        lines
    }

    /// Whether a line has a value, a branch or a loop.
    pub fn has_figures(&self, spot: &Spot) -> Result<bool> {
        let plan = self.plan(&Selection::nothing().line(spot.clone()))?;
        Ok(!(plan.sites.is_empty() && plan.branches.is_empty() && plan.loops.is_empty()))
    }

    /// The type of the value at a spot, if its line has any.
    ///
    /// # Errors
    /// If the line has several and the spot names none of them.
    pub fn kind_at(&self, spot: &Spot) -> Result<Option<Kind>> {
        let mut kind = None;
        for survey in &self.surveys {
            kind =
                kind.or(survey.value_at(spot, self.sources)?.first().map(|&it| survey.assignments[it].kind));
        }
        Ok(kind)
    }

    /// Fails if the selection has more numbers in this program than [the limit](crate::Inspector::MAX_NUMBERS).
    pub fn check(&self, selection: &Selection) -> Result<()> {
        self.plan(selection).map(drop)
    }

    /// The stages as an inspector would rewrite them, for a validator or a compiler. They cannot run.
    #[doc(hidden)]
    pub fn preview(&self, selection: &Selection, method: Method) -> Result<Vec<Vec<u32>>> {
        let options = Options { method, has_wide_atomics: true };
        let (plan, stages) = Plan::new(&self.surveys, self.sources, selection, options)?;
        let (rewritten, _) = rewrite_all(&self.surveys, &plan, &stages)?;
        Ok(rewritten.iter().map(Module::words_without_lines).collect())
    }

    fn plan(&self, selection: &Selection) -> Result<Plan> {
        let options = Options { method: Method::Pages, has_wide_atomics: true };
        Ok(Plan::new(&self.surveys, self.sources, selection, options)?.0)
    }
}

/// The error for SPIR-V that does not say which lines it comes from.
pub fn without_lines() -> Diagnostic {
    Diagnostic::error(
        "it is SPIR-V with no lines, so it cannot be inspected; compile it with them, as `glslangValidator -g` does",
    )
}

/// Has a stage call a function with the value at a spot, each time that it is assigned. A stage without it stays as it is.
///
/// `splice` adds that function to the module, for the type that it names in GLSL, and returns its id.
#[doc(hidden)]
pub fn tap(
    module: &mut Module,
    sources: &Sources,
    spot: &Spot,
    splice: impl FnOnce(&mut Module, &str) -> Result<Id>,
) -> Result<()> {
    let survey = Survey::new(module, sources)?;
    let found = Vec::from_iter(survey.value_at(spot, sources)?.into_iter().map(|it| &survey.assignments[it]));
    let Some(first) = found.first() else { return Ok(()) };
    let (scalar, vector) = match first.kind {
        Kind::Float => ("float", "vec"),
        Kind::Int => ("int", "ivec"),
        Kind::Uint | Kind::Bool => ("uint", "uvec"),
        _ => {
            return Err(survey::at(
                spot,
                format_args!("`{}` has 64 bits, and a probe takes 32; inspect it", first.name),
            ));
        }
    };
    let mut spliced = module.clone();
    let function = splice(
        &mut spliced,
        &if first.lanes == 1 { scalar.into() } else { format!("{vector}{}", first.lanes) },
    )?;

    let (code, shader) = (Code::new(spliced), &survey.shader);
    for (at, instruction) in shader.functions.iter().flat_map(|function| shader.code_of(function)) {
        for assignment in found.iter().filter(|assignment| assignment.at == at) {
            code.op(Op::FunctionCall, code.void(), &[function, assignment.fetch(&code).0]);
        }
        code.copy(instruction);
    }
    *module = code.finish(&Vec::from_iter(shader.functions.iter().map(|function| function.id)))?;
    Ok(())
}
