//! `fieldstate check`.

use std::path::Path;

use anyhow::Result;

use crate::{notices, terminal};

pub(crate) fn run(scene: &Path, settings: &[(String, String)]) -> Result<()> {
    let mut scene = super::loader(settings)?.load(scene)?;
    scene.check_init_files()?;
    notices::show_remarks(scene.take_notices());
    terminal::result("ok")
}
