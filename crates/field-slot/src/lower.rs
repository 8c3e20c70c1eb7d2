//! From a slot's text to its code and its numbers.

use std::sync::Arc;

use field_core::{Diagnostic, Diagnostics};
use field_glsl::{Compiler, Source};
use field_spirv::{FIRST_RESERVED_ID, Helpers, Module, Place};
use stacksl::{Externals, Glsl, Program};

use crate::Report;
use crate::edit::Edit;
use crate::stages::Unit;

/// Each slot has this many vec4s of the shader's buffer of numbers.
pub(crate) const TABLE_LEN: usize = 64;
/// The ids of the constants that hold the low and the high half of that buffer's address.
pub(crate) const ADDRESS_IDS: [u32; 2] = [FIRST_RESERVED_ID, FIRST_RESERVED_ID + 1];

const NUMBERS_GLSL: &str = include_str!("../generated/numbers.glsl");

/// An edit that has been checked against its shader.
#[derive(Debug)]
pub(crate) struct Lowered {
    pub(crate) edit: Arc<Edit>,
    /// `None` for GLSL, which is compiled as part of the shader, and for no text at all.
    pub(crate) stack: Option<StackCode>,
    pub(crate) report: Report,
}

/// A StackSL program as GLSL that is compiled on its own, out of reach of the shader's names and version.
#[derive(Debug)]
pub(crate) struct StackCode {
    pub(crate) glsl: Glsl,
    /// What the GLSL calls: the table of numbers, and a stub for each of `externals`.
    preamble: String,
    externals: Vec<String>,
}

/// Lowers an edit of slot number `index` of a shader with these stages.
pub(crate) fn lower(
    edit: &Arc<Edit>,
    name: &str,
    index: usize,
    units: &[Arc<Unit>],
) -> Result<Lowered, Report> {
    let file = edit.origin.name();
    if let Some(fault) = &edit.fault {
        return Err(Report::about(edit, [Diagnostic::error(fault).in_file(file)]));
    } else if !edit.is_stack_program() {
        let why = format_args!(
            "the file is empty, so the slot `{name}` returns zero; if that is meant, leave a comment in it"
        );
        let report = Report::about(edit, edit.is_empty_file.then(|| Diagnostic::warning(why).in_file(file)));
        return Ok(Lowered { edit: edit.clone(), stack: None, report });
    }
    let report = |report: &stacksl::Report| {
        Report::about(edit, report.diagnostics().iter().map(|found| found.clone().in_file(file)))
    };
    let compile = |block: &Externals| Program::compile(&edit.text, block).map_err(|refusal| report(&refusal));
    // Each stage that has the slot must have the members that it reads.
    let hosts = units.iter().filter(|unit| unit.has_slot(name) && edit.text.contains('?'));
    let blocks: Vec<_> = hosts.map(|unit| unit.push_members()).collect();
    let mut programs = blocks.iter().map(|block| compile(&block.externals)).collect::<Result<Vec<_>, _>>()?;
    let program = programs.pop().map_or_else(|| compile(&Externals::none()), Ok)?;

    let mut externals: Vec<String> = program.externals().map(str::to_owned).collect();
    externals.sort();
    externals.dedup();
    let number = |entry| format!("fieldSlot_number({})", index * TABLE_LEN + entry);
    let external = |path: &str| format!("{}()", reader(externals.partition_point(|known| **known < *path)));
    let glsl = program.to_glsl_apart(name, TABLE_LEN, number, external);
    let glsl = glsl.map_err(|error| Report::about(edit, [Diagnostic::error(error).in_file(file)]))?;
    let mut preamble = String::from(if glsl.knob_table().is_empty() { "" } else { NUMBERS_GLSL });
    for (number, path) in externals.iter().enumerate() {
        let ty = match blocks.last().and_then(|block| block.get(path)).map_or(1, |numbers| numbers.len) {
            1 => "float".to_owned(),
            len => format!("vec{len}"),
        };
        preamble += &format!("{ty} {}() {{ return {ty}(0.0); }}\n", reader(number));
    }
    Ok(Lowered {
        edit: edit.clone(),
        stack: Some(StackCode { glsl, preamble, externals }),
        report: report(program.report()),
    })
}

fn reader(external: usize) -> String {
    format!("fieldSlot_external{external}")
}

impl Lowered {
    /// Whether a pipeline made for one runs the other, given its numbers.
    pub(crate) fn same_code(&self, other: &Self) -> bool {
        // The same GLSL may include files that have changed since.
        let is_same_program = self.stack.as_ref().zip(other.stack.as_ref()).is_some_and(|(ours, theirs)| {
            (ours.glsl.text(), &ours.externals) == (theirs.glsl.text(), &theirs.externals)
        });
        self.edit.serial == other.edit.serial || is_same_program
    }

    pub(crate) fn table(&self) -> &[[f32; 4]] {
        self.stack.as_ref().map_or(&[], |stack| stack.glsl.knob_table())
    }

    /// For each line of its GLSL that comes from a word, that word's place.
    pub(crate) fn places(&self) -> impl Iterator<Item = Place> {
        let file = Arc::<str>::from(self.edit.origin.name());
        let words = self.stack.iter().flat_map(|StackCode { glsl, .. }| {
            (1..=glsl.text().lines().count()).filter_map(|line| glsl.span_of_line(line))
        });
        words.map(move |word| Place { file: file.clone(), line: word.line() as u32 })
    }

    /// Puts a StackSL program in the place of the blank function in `module`, which is `unit`'s.
    pub(crate) fn link(
        &self,
        name: &str,
        module: &mut Module,
        unit: &Unit,
        compiler: &Compiler,
    ) -> Result<(), Diagnostics> {
        let Some(stack) = &self.stack else { return Ok(()) };
        let blank = unit.compiled.blank_function(name).and_then(|id| module.function(id));
        let Some(mut blank) = blank else { return Ok(()) };
        // A macro may have given it another name.
        blank.signature = format!("{name}(vf4;");
        let source = Source::text(
            format!("the GLSL of slot \"{name}\""),
            [&stack.preamble, stack.glsl.text()].concat(),
        );
        let helpers = compiler.compile_helpers(&source, &unit.compiled);
        let mut helpers =
            helpers.map_err(|error| error.diagnostics().iter().cloned().collect::<Diagnostics>())?;
        let (file, first_line) = (Arc::<str>::from(self.edit.origin.name()), stack.preamble.lines().count());
        helpers.move_lines(|place| {
            let word = stack.glsl.span_of_line((place.line as usize).checked_sub(first_line)?)?;
            Some(Place { file: file.clone(), line: word.line() as u32 })
        });

        let spliced = module.link(&Helpers::new(helpers)?, &[blank])?;
        for (number, path) in stack.externals.iter().enumerate() {
            let numbers = unit.push_members().get(path);
            let numbers = numbers.ok_or_else(|| {
                Diagnostic::error(format_args!("`{path}` is not a push constant or a uniform"))
            })?;
            spliced
                .function(&reader(number))
                .map_or(Ok(()), |reader| numbers.define_reader(module, reader))?;
        }
        Ok(())
    }
}
