//! `fieldstate check`.

use std::path::Path;

use anyhow::Result;
use field_scene::Loader;

use crate::{notices, terminal};

pub(crate) fn run(scene: &Path, settings: &[(String, String)], loader: Loader) -> Result<()> {
    let mut scene = super::with_settings(loader, settings).load(scene)?;
    scene.check_init_files()?;
    notices::show_remarks(scene.take_notices());
    terminal::result("ok")
}
