//! A program's inspector, and the part of its selection that the pipeline was made for.

use field_core::Result;
use field_inspect::{InspectedProgram, Inspector, Selection, Sources};
use field_program::{Prepared, PreparedStage};

/// `None` if nothing of the program is selected, so that it runs as it does without an inspector.
pub(crate) fn apply(
    inspector: &Inspector,
    prepared: &Prepared,
    sources: &Sources,
) -> Result<Option<InspectedProgram>> {
    if own_part(inspector, prepared).is_empty() {
        return Ok(None);
    }
    let stages = Vec::from_iter(prepared.stages().iter().map(PreparedStage::module));
    inspector.program_of_modules(prepared.name(), &stages, sources.clone()).map(Some)
}

pub(crate) fn own_part(inspector: &Inspector, prepared: &Prepared) -> Selection {
    let has_file = |file: &str| {
        prepared.stages().iter().any(|stage| stage.module().files().iter().any(|it| **it == *file))
    };
    inspector.selection().within(has_file)
}

/// The texts that an inspector needs of these modules.
#[cfg(feature = "glsl")]
pub fn sources_of(modules: &field_slot::Modules) -> Sources {
    Sources { texts: modules.texts(), words: modules.words_of_slots() }
}
