//! A guard's faults as diagnostics.

use std::path::Path;

use field_scene::{Fault, Loader};
use lsp_types::Diagnostic;

use crate::diagnostics::{convert_at, line_of};
use crate::documents::FileId;
use crate::position::Lines;

/// It follows its line through edits that the run has not taken, and is `None` once that line has been edited.
pub(super) fn place(fault: &Fault, scene: &Path, loader: &Loader) -> Option<(FileId, Diagnostic)> {
    let mut fault = fault.clone();
    let names = Vec::from_iter(fault.lines_mut().map(|line| line.file.clone()));
    let text_of = |name: &String| loader.text_of(Some(Path::new(name)).filter(|path| path.is_absolute())?);
    let texts = names.iter().map(|name| Some((name.as_str().into(), text_of(name)?))).collect();
    if let Some(texts) = texts {
        fault = fault.found_in(&texts)?;
    }
    let mut found = fault.to_diagnostic();
    let (file, text) = match text_of(&fault.at.file) {
        Some(text) => (FileId::of(&fault.at.file), text),
        None => {
            found = found.with_note(format_args!("it happens at {}", fault.at)).on_line(1);
            (FileId::of(scene), loader.text_of(scene)?)
        }
    };
    let lines = Lines::new(&text);
    Some((file, convert_at(&found, &lines, line_of(&found, &lines))))
}
