//! From a slot's text to its GLSL and its numbers.

use std::sync::Arc;

use field_glsl::Source;
use stacksl::{Externals, Glsl, Program};

use crate::edit::Edit;
use crate::{Diagnostic, Language, Report, Severity};

/// Each slot has this many vec4s of the shader's buffer of numbers.
pub(crate) const TABLE_LEN: usize = 64;
/// The ids of the constants that hold the low and the high half of that buffer's address.
pub(crate) const ADDRESS_IDS: [u32; 2] = [900, 901];

const NUMBERS_GLSL: &str = include_str!("../generated/numbers.glsl");

/// An edit as the GLSL compiler takes it.
#[derive(Debug)]
pub(crate) struct Lowered {
    pub(crate) edit: Arc<Edit>,
    pub(crate) code: Source,
    pub(crate) stack: Option<Glsl>,
    pub(crate) report: Report,
}

/// Lowers an edit of slot number `index` of a shader.
pub(crate) fn lower(
    edit: &Arc<Edit>,
    name: &str,
    index: usize,
    block: &Externals,
) -> Result<Lowered, Report> {
    let file = edit.origin.name();
    let refuse = |why: &dyn std::fmt::Display| Report::about(edit, [Diagnostic::error(file, why)]);
    if let Some(fault) = &edit.fault {
        return Err(refuse(fault));
    }
    if edit.language == Language::Glsl || edit.text.is_empty() || edit.is_empty_file {
        let code = edit.origin.with_text(&*edit.text);
        let why = format_args!(
            "the file is empty, so the slot `{name}` returns zero; if that is meant, leave a comment in it"
        );
        let report = Report::about(
            edit,
            edit.is_empty_file.then(|| Diagnostic::about_file(Severity::Warning, file, why)),
        );
        return Ok(Lowered { edit: edit.clone(), code, stack: None, report });
    }
    let report = |report: &stacksl::Report| {
        Report::about(edit, report.diagnostics().iter().map(|found| Diagnostic::from_stacksl(found, file)))
    };
    let program = Program::compile(&edit.text, block).map_err(|refusal| report(&refusal))?;
    let read = |entry| format!("fieldSlot_number({})", index * TABLE_LEN + entry);
    let glsl = program.to_glsl_with_knobs(name, TABLE_LEN, read).map_err(|error| refuse(&error))?;
    let code = Source::text(format!("the GLSL of slot \"{name}\""), [preamble(&glsl), glsl.text()].concat());
    Ok(Lowered { edit: edit.clone(), code, stack: Some(glsl), report: report(program.report()) })
}

fn preamble(glsl: &Glsl) -> &'static str {
    if glsl.knob_table().is_empty() { "" } else { NUMBERS_GLSL }
}

impl Lowered {
    /// Whether a pipeline made for one runs the other, given its numbers.
    pub(crate) fn same_code(&self, other: &Self) -> bool {
        // The same GLSL may include files that have changed since.
        self.edit.serial == other.edit.serial || self.stack.is_some() && self.code == other.code
    }

    pub(crate) fn table(&self) -> &[[f32; 4]] {
        self.stack.as_ref().map_or(&[], Glsl::knob_table)
    }

    pub(crate) fn is_subject_of(&self, found: &field_glsl::Diagnostic) -> bool {
        found.file() == self.code.name()
    }

    /// Carries a message of glslang's back to the user's line or word.
    pub(crate) fn explain(&self, found: &field_glsl::Diagnostic) -> Diagnostic {
        if !self.is_subject_of(found) {
            return Diagnostic::from_glsl(found, None);
        }
        let Some(glsl) = &self.stack else { return Diagnostic::from_glsl(found, Some(&self.edit.text)) };
        let line = found.line().and_then(|line| line.checked_sub(preamble(glsl).lines().count()));
        match line.and_then(|line| glsl.span_of_line(line)) {
            Some(span) => Diagnostic::from_word(found, &self.edit, span),
            None => Diagnostic::from_glsl(found, None),
        }
    }
}
