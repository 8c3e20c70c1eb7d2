//! `fieldstate check`.

use std::path::Path;

use anyhow::Result;

use crate::runner::Plan;
use crate::scene::Scene;
use crate::terminal;

pub(crate) fn run(scene: &Path) -> Result<()> {
    let plan = Plan::new(Scene::load(scene, None)?.into(), super::compiler()?, None)?;
    for buffer in &plan.scene.buffers {
        buffer.read_init(|_| Ok(()))?.iter().for_each(terminal::say);
    }
    plan.warnings.iter().for_each(terminal::say);
    terminal::result("ok")
}
