//! Shaders in other languages than GLSL. They have no includes, properties or slots.

use field_spirv::{Constant, Module};

use crate::{Compiler, Diagnostic, Error, Expanded, ShaderLanguage, Stage, binary};

/// What must be chosen before a shader can be compiled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// Those of the stage that was asked about.
    pub entry_points: Vec<String>,
    /// For GLSL these are known only once it is compiled, and they all have defaults.
    pub constants: Vec<Constant>,
}

impl Expanded {
    /// Lists the entry points of a stage, and the constants that may need values.
    ///
    /// # Errors
    /// If WGSL or SPIR-V cannot be read.
    #[doc(hidden)]
    pub fn survey(&self, stage: Stage) -> Result<Survey, Error> {
        let survey = match self.language {
            ShaderLanguage::Glsl => Ok(Survey { entry_points: vec!["main".into()], constants: Vec::new() }),
            ShaderLanguage::Wgsl => wgsl::survey(&self.name, &self.foreign_text, stage),
            ShaderLanguage::SpirV => binary::survey(&self.foreign_text, stage),
        };
        survey.map_err(|fault| self.error_in_file(fault))
    }

    /// Also gives the constants that could be set.
    pub(crate) fn translate(&self, stage: Stage) -> Result<(Module, Vec<Constant>), Diagnostic> {
        if self.language == ShaderLanguage::Wgsl {
            return wgsl::compile(&self.name, &self.foreign_text, &self.compiler, stage);
        } else if let Some(name) = self.compiler.defines.keys().next() {
            return Err(Diagnostic::error(format_args!(
                "it is compiled already, so `{name}` cannot be defined"
            )));
        }
        let mut module = binary::load(&self.foreign_text, stage, self.compiler.entry_of(stage))?;
        let constants = self.compiler.specialize_module(&mut module)?;
        Ok((module, constants))
    }
}

#[cfg(feature = "wgsl")]
mod wgsl {
    use super::{Compiler, Constant, Diagnostic, Module, Stage, Survey};
    use crate::backend::with_large_stack;
    use crate::wgsl::Wgsl;

    pub(super) fn survey(name: &str, text: &str, stage: Stage) -> Result<Survey, Diagnostic> {
        with_large_stack("naga", || Wgsl { name, text }.survey(stage)).map_err(Diagnostic::error)?
    }

    pub(super) fn compile(
        name: &str,
        text: &str,
        compiler: &Compiler,
        stage: Stage,
    ) -> Result<(Module, Vec<Constant>), Diagnostic> {
        with_large_stack("naga", || Wgsl { name, text }.compile(compiler, stage))
            .map_err(Diagnostic::error)?
    }
}

#[cfg(not(feature = "wgsl"))]
mod wgsl {
    use super::{Compiler, Constant, Diagnostic, Module, Stage, Survey};

    const LEFT_OUT: &str = "it is WGSL, and this program was built without the feature `wgsl`";

    pub(super) fn survey(_: &str, _: &str, _: Stage) -> Result<Survey, Diagnostic> {
        Err(Diagnostic::error(LEFT_OUT))
    }

    pub(super) fn compile(
        _: &str,
        _: &str,
        _: &Compiler,
        _: Stage,
    ) -> Result<(Module, Vec<Constant>), Diagnostic> {
        Err(Diagnostic::error(LEFT_OUT))
    }
}
