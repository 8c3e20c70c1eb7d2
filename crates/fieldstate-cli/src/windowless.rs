//! Takes the place of `windowed` in a build without the feature `window`.

use anyhow::Result;
use field_frame::Gpu;
use field_scene::{Simulation, Unsaved};

use crate::args::Run;
use crate::output::{Journal, Record};
use crate::terminal;

pub(crate) fn run(
    _: &mut Simulation,
    _: &mut Gpu,
    _: &Run,
    _: &Unsaved,
    _: &mut Journal<'_>,
) -> Result<Option<(Record, Result<()>)>> {
    terminal::say("This command was built without its `window` feature, so this run is headless.");
    Ok(None)
}
