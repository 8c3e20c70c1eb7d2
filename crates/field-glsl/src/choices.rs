//! The settings that pick one program out of a shader: its entry point and its constants.

use field_spirv::{Constant, ConstantValue, FIRST_RESERVED_ID, Module, Specialization, choose_entry_point};

use crate::line::{Line, LineKind, tokens};
use crate::{Compiled, Compiler, Diagnostic, Stage};

#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    entries: Vec<(Stage, String)>,
    pub(crate) constants: Specialization,
    pub(crate) leaves_bounds_to_guard: bool,
}

impl Compiler {
    /// Chooses a stage's entry point, which is otherwise `main`, or the only one. In GLSL it can be any function without
    /// parameters.
    pub fn entry(mut self, stage: Stage, name: impl Into<String>) -> Self {
        self.choices.entries.insert(0, (stage, name.into()));
        self
    }

    /// Sets a specialization constant or a WGSL override, by its name or its id.
    pub fn specialize(mut self, key: impl ToString, value: impl Into<ConstantValue>) -> Self {
        self.choices.constants.set(key, value);
        self
    }

    /// Leaves out the checks with which WGSL hides a bad index, so that a guard can report it.
    #[doc(hidden)]
    pub fn leave_bounds_to_guard(mut self) -> Self {
        self.choices.leaves_bounds_to_guard = true;
        self
    }

    /// Fails if a constant was set that none of a pipeline's stages has.
    #[doc(hidden)]
    pub fn check_constants<'a>(
        &self,
        stages: impl IntoIterator<Item = &'a Compiled>,
    ) -> Result<(), Diagnostic> {
        self.choices
            .constants
            .check_keys(&Vec::from_iter(stages.into_iter().flat_map(Compiled::constants).cloned()))
    }

    pub(crate) fn entry_of(&self, stage: Stage) -> Option<&str> {
        self.choices.entries.iter().find(|(its, _)| *its == stage).map(|(_, name)| name.as_str())
    }

    /// Returns the constants that are the user's to set.
    pub(crate) fn specialize_module(&self, module: &mut Module) -> Result<Vec<Constant>, Diagnostic> {
        self.choices.constants.apply(module)?;
        Ok(module.constants().into_iter().filter(|it| it.id < Some(FIRST_RESERVED_ID)).collect())
    }

    /// GLSL starts only at `main`, so another entry point is called from a new one.
    pub(crate) fn call_entry(&self, stage: Stage, lines: &mut Vec<Line>) -> Result<(), Diagnostic> {
        let Some(wanted) = self.entry_of(stage).filter(|&name| name != "main") else { return Ok(()) };
        let code = lines.iter().filter(|line| line.kind == LineKind::Code);
        let words: Vec<_> = code.flat_map(|line| tokens(&line.text).map(move |word| (word, line))).collect();
        let functions = words.array_windows().filter_map(|window| match window {
            [("void", _), (name, line), ("(", _), (")" | "void", _)] => Some((*name, &line.origin)),
            _ => None,
        });
        let (names, origins): (Vec<_>, Vec<_>) = functions.unzip();
        let origin = origins[choose_entry_point(&names, Some(wanted), stage.name())?].clone();
        lines.insert(1, origin.line(LineKind::Directive, "#define main fieldOtherMain"));
        lines.push(origin.line(LineKind::Directive, "#undef main"));
        lines.push(origin.line(LineKind::Code, format!("void main() {{ {wanted}(); }}")));
        Ok(())
    }
}
