//! SPIR-V files from other compilers. A driver trusts what it is given, so `spirv-val` sees each one first.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use field_spirv::spirv::{ExecutionModel, MAGIC_NUMBER};
use field_spirv::{Module, choose_entry_point, invalid};

use crate::{Diagnostic, Stage, Survey};

const VALIDATOR: &str = "spirv-val";

/// `text` is a file as [`Source`](crate::Source) reads it: each byte as two hexadecimal digits.
fn module_of(text: &str) -> Result<Module, Diagnostic> {
    let (words, []) = text.as_bytes().as_chunks::<8>() else {
        return Err(invalid(format_args!("it has {} bytes, which are not whole words", text.len() / 2)));
    };
    let word = |digits: &[u8; 8]| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let mut words: Vec<u32> =
        words.iter().map(word).collect::<Option<_>>().ok_or_else(|| invalid("it is text"))?;
    if words.first() != Some(&MAGIC_NUMBER) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    Module::new(&words)
}

pub(crate) fn survey(text: &str, stage: Stage) -> Result<Survey, Diagnostic> {
    let module = module_of(text)?;
    let entry_points = module.entry_points(model(stage)).into_iter().map(|(_, name)| name).collect();
    Ok(Survey { entry_points, constants: module.constants() })
}

pub(crate) fn load(text: &str, stage: Stage, entry: Option<&str>) -> Result<Module, Diagnostic> {
    let mut module = module_of(text)?;
    validate(&module)?;
    module.remove_debug_instructions();
    keep_entry_point(&mut module, stage, entry).map(|()| module)
}

pub(crate) fn keep_entry_point(
    module: &mut Module,
    stage: Stage,
    entry: Option<&str>,
) -> Result<(), Diagnostic> {
    let entries = module.entry_points(model(stage));
    let names: Vec<_> = entries.iter().map(|(_, name)| name.as_str()).collect();
    module.keep_entry_point(entries[choose_entry_point(&names, entry, stage.name())?].0)
}

fn model(stage: Stage) -> ExecutionModel {
    match stage {
        Stage::Compute => ExecutionModel::GLCompute,
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::Fragment => ExecutionModel::Fragment,
    }
}

fn validate(module: &Module) -> Result<(), Diagnostic> {
    let bytes: Vec<u8> = module.words().into_iter().flat_map(u32::to_ne_bytes).collect();
    let run = || -> io::Result<_> {
        let mut command = Command::new(VALIDATOR);
        command.args(["--target-env", "vulkan1.3", "--scalar-block-layout", "-"]);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // It reads all of its input before it writes anything.
        child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?.write_all(&bytes)?;
        child.wait_with_output()
    };
    let output = run().map_err(|error| {
        Diagnostic::error(format_args!("SPIR-V must be validated, but `{VALIDATOR}` cannot be run: {error}"))
            .with_note("install SPIRV-Tools, as the package `spirv-tools` or with the Vulkan SDK")
    })?;
    if output.status.success() {
        return Ok(());
    }
    let report = String::from_utf8_lossy(&output.stderr);
    let mut lines = report.lines().map(str::trim).filter(|line| !line.is_empty()).take(8);
    let why =
        lines.next().map_or_else(|| output.status.to_string(), |it| it.trim_start_matches("error: ").into());
    Err(lines.fold(invalid(why), Diagnostic::with_note))
}
