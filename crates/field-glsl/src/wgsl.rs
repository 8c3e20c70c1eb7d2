//! WGSL to SPIR-V, through naga.

use std::error::Error;

use field_diagnostic::Span;
use field_spirv::{Constant, ConstantType, Module, choose_entry_point};
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::back::{PipelineConstants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Expression, ScalarKind, ShaderStage, WithSpan};

use crate::error::about_file;
use crate::limits::{count_operators, too_many_operators};
use crate::{Compiler, Diagnostic, SpirvVersion, Stage, Survey, binary};

/// naga walks an expression by recursion, with larger frames than glslang's.
const MOST_OPERATORS: usize = 4_000;

/// One WGSL file. Its methods need a large stack.
pub(crate) struct Wgsl<'a> {
    pub(crate) name: &'a str,
    pub(crate) text: &'a str,
}

impl Wgsl<'_> {
    pub(crate) fn survey(&self, stage: Stage) -> Result<Survey, Diagnostic> {
        let module = self.parse()?;
        let entries = module.entry_points.iter().filter(|entry| entry.stage == naga_stage(stage));
        Ok(Survey {
            entry_points: entries.map(|it| it.name.clone()).collect(),
            constants: overrides(&module),
        })
    }

    /// Also gives its overrides, which the module no longer has.
    pub(crate) fn compile(
        &self,
        compiler: &Compiler,
        stage: Stage,
    ) -> Result<(Module, Vec<Constant>), Diagnostic> {
        if let Some(name) = compiler.defines.keys().next() {
            let why = format_args!(
                "WGSL has no macros, so `{name}` cannot be defined; set an `override` as a constant"
            );
            return Err(about_file(self.name, why));
        }
        let mut module = self.parse()?;
        keep_entry_point(&mut module, stage, compiler.entry_of(stage))?;
        let as_written = self.validate(&module)?;
        crate::wgsl_names::add_stores(&mut module, &as_written, self.text);
        let (info, declared) = (self.validate(&module)?, overrides(&module));
        let values = override_values(&declared, compiler)?;
        let (module, info) =
            process_overrides(&module, &info, None, &values).map_err(|error| match error {
                PipelineConstantError::ValidationError(error) => self.invalid(&error),
                PipelineConstantError::MissingValue(key) => about_file(
                    self.name,
                    format_args!("the override `{key}` has no default; set it as a constant"),
                ),
                other => about_file(self.name, other),
            })?;
        let words = spv::write_vec(&module, &info, &self.options(compiler), None);
        let mut module = Module::new(&words.map_err(|error| about_file(self.name, error))?)?;
        binary::keep_entry_point(&mut module, stage, None)?;
        Ok((module, declared))
    }

    fn parse(&self) -> Result<naga::Module, Diagnostic> {
        let mut operators = 0;
        for (number, line) in (1..).zip(self.text.lines()) {
            if count_operators(line.split("//").next().unwrap_or_default(), &mut operators) > MOST_OPERATORS {
                let error = about_file(self.name, too_many_operators(MOST_OPERATORS));
                return Err(error.at(self.text, Span::of_line(self.text, number)));
            }
        }
        naga::front::wgsl::parse_str(self.text).map_err(|error| {
            let placed = self.placed(error.message(), error.labels().next().map(|(span, _)| span));
            let labels = error.labels().map(|(_, label)| label).filter(|it| !error.message().contains(it));
            let placed = labels.chain(error.notes()).fold(placed, Diagnostic::with_note);
            let line = placed.line().and_then(|line| self.text.lines().nth(line - 1)).unwrap_or_default();
            match ["import ", "#", "@if"].iter().any(|start| line.trim_start().starts_with(start)) {
                true => placed.with_note("only plain WGSL is read; resolve imports and conditions first"),
                false => placed,
            }
        })
    }

    fn validate(&self, module: &naga::Module) -> Result<ModuleInfo, Diagnostic> {
        // What the device lacks is found later, from the SPIR-V.
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        validator.validate(module).map_err(|error| self.invalid(&error))
    }

    /// naga lists the function first and the fault last, both in its causes and in its spans.
    fn invalid(&self, error: &WithSpan<ValidationError>) -> Diagnostic {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn Error), |&cause| cause.source());
        let causes: Vec<_> = causes.map(ToString::to_string).collect();
        self.placed(&causes.join(": "), error.spans().last().map(|(span, _)| *span))
    }

    fn placed(&self, message: &str, span: Option<naga::Span>) -> Diagnostic {
        let error = about_file(self.name, message);
        let Some((span, range)) = span.and_then(|span| Some((span, span.to_range()?))) else { return error };
        let line = Span::of_line(self.text, span.location(self.text).line_number as usize);
        error.at(self.text, line.with_range(range.start..range.end.min(line.range().end).max(range.start)))
    }

    fn options(&self, compiler: &Compiler) -> spv::Options<'_> {
        let policy = match compiler.choices.leaves_bounds_to_guard {
            true => BoundsCheckPolicy::Unchecked,
            false => BoundsCheckPolicy::ReadZeroSkipWrite,
        };
        let minor = match compiler.version {
            SpirvVersion::V1_3 => 3,
            SpirvVersion::V1_4 => 4,
            SpirvVersion::V1_5 => 5,
            SpirvVersion::V1_6 => 6,
        };
        let usual = spv::Options::default();
        spv::Options {
            lang_version: (1, minor),
            flags: usual.flags | spv::WriterFlags::DEBUG | spv::WriterFlags::FORCE_POINT_SIZE,
            bounds_check_policies: BoundsCheckPolicies {
                index: policy,
                buffer: policy,
                image_load: policy,
                binding_array: policy,
            },
            force_loop_bounding: false,
            // Few devices have it, and naga would ask for it whenever a shader has `f16`.
            use_storage_input_output_16: false,
            // Older validators do not know WGSL by its number.
            debug_info: Some(spv::DebugInfo {
                source_code: self.text,
                file_name: self.name,
                language: spv::SourceLanguage::Unknown,
            }),
            ..usual
        }
    }
}

fn naga_stage(stage: Stage) -> ShaderStage {
    match stage {
        Stage::Compute => ShaderStage::Compute,
        Stage::Vertex => ShaderStage::Vertex,
        Stage::Fragment => ShaderStage::Fragment,
    }
}

fn keep_entry_point(module: &mut naga::Module, stage: Stage, wanted: Option<&str>) -> Result<(), Diagnostic> {
    module.entry_points.retain(|entry| entry.stage == naga_stage(stage));
    let names: Vec<_> = module.entry_points.iter().map(|entry| entry.name.as_str()).collect();
    let mut entry = module.entry_points.swap_remove(choose_entry_point(&names, wanted, stage.name())?);
    entry.name = "main".into();
    // naga drops the resources that nothing names, and one list of bindings should fit every entry point. So each is named by
    // an entry point of its own, which is taken out of the SPIR-V again.
    let resources = module.global_variables.iter().filter(|(_, variable)| variable.binding.is_some());
    let keepers = resources.map(|(handle, _)| {
        let (mut function, name) = (naga::Function::default(), format!("keeps{}", handle.index()));
        let mention = function.expressions.append(Expression::GlobalVariable(handle), naga::Span::UNDEFINED);
        function.named_expressions.insert(mention, name.clone());
        naga::EntryPoint {
            name,
            function,
            stage: ShaderStage::Compute,
            workgroup_size: [1; 3],
            workgroup_size_overrides: None,
            early_depth_test: None,
            mesh_info: None,
            task_payload: None,
            incoming_ray_payload: None,
        }
    });
    module.entry_points = std::iter::once(entry).chain(keepers).collect();
    Ok(())
}

fn overrides(module: &naga::Module) -> Vec<Constant> {
    let constant = |(_, declared): (_, &naga::Override)| {
        let scalar = module.types[declared.ty].inner.scalar()?;
        let bits = 8 * u32::from(scalar.width);
        let ty = match scalar.kind {
            ScalarKind::Bool => ConstantType::Bool,
            ScalarKind::Sint => ConstantType::Int(bits),
            ScalarKind::Uint => ConstantType::Uint(bits),
            _ => ConstantType::Float(bits),
        };
        let (name, id) = (declared.name.clone()?, declared.id.map(u32::from));
        Some(Constant { name, id, ty, has_default: declared.init.is_some() })
    };
    module.overrides.iter().filter_map(constant).collect()
}

fn override_values(declared: &[Constant], compiler: &Compiler) -> Result<PipelineConstants, Diagnostic> {
    let mut values = PipelineConstants::default();
    for constant in declared {
        let Some(value) = compiler.choices.constants.value_of(constant, declared)? else { continue };
        // naga would round it twice.
        let number = value.held_as(constant.ty);
        values.insert(constant.id.map_or_else(|| constant.name.clone(), |id| id.to_string()), number);
    }
    Ok(values)
}
