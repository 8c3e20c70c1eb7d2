//! `fieldstate check`.

use std::path::Path;

use anyhow::Result;

use crate::{notices, terminal};

pub(crate) fn run(scene: &Path) -> Result<()> {
    let mut scene = super::loader()?.load(scene)?;
    scene.check_init_files()?;
    notices::show_remarks(scene.take_notices());
    terminal::result("ok")
}
