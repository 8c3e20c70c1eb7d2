//! `fieldstate new`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use field_scene::built_in::{self, SCENE_FILE};

use crate::terminal;

pub(crate) fn run(dir: &Path, from: &str) -> Result<()> {
    let scene = built_in::find(from)?;
    let mut paths = scene.files.iter().map(|(name, _)| dir.join(name));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        bail!("{} already exists, so nothing was written: choose another folder", taken.display());
    }
    fs::create_dir_all(dir).with_context(|| format!("cannot make the folder {}", dir.display()))?;
    for (name, text) in scene.files {
        let path = dir.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let file = dir.join(SCENE_FILE).display().to_string();
    let file = shlex::try_quote(&file)?;
    terminal::say(format_args!("Wrote the {from} scene. Run it with: fieldstate run {file}"));
    Ok(())
}
