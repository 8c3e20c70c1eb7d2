//! `fieldstate check`.

use std::path::Path;

use anyhow::Result;

use crate::runner::Plan;
use crate::scene::Scene;
use crate::terminal;

pub(crate) fn run(scene: &Path) -> Result<()> {
    let plan = Plan::new(Scene::load(scene)?.into())?;
    for buffer in &plan.scene.buffers {
        buffer.initial_bytes()?;
    }
    plan.warnings.iter().for_each(terminal::say);
    terminal::result("ok")
}
