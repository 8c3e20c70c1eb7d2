//! `fieldstate new`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use field_scene::Loader;
use field_scene::built_in::{self, SCENE_FILE};

use crate::terminal;

pub(crate) fn from_built_in(dir: &Path, name: &str) -> Result<()> {
    write(dir, built_in::find(name)?.files, &format!("the {name} scene"))
}

pub(crate) fn for_shader(dir: &Path, shader: &Path, loader: &Loader) -> Result<()> {
    let files = loader.draft(shader, dir)?;
    write(dir, &files, &format!("a scene for {}, with a comment on each guess", shader.display()))
}

fn write(dir: &Path, files: &[(impl AsRef<Path>, impl AsRef<[u8]>)], what: &str) -> Result<()> {
    let mut paths = files.iter().map(|(name, _)| dir.join(name));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        bail!("{} already exists, so nothing was written: choose another folder", taken.display());
    }
    fs::create_dir_all(dir).with_context(|| format!("cannot make the folder {}", dir.display()))?;
    for (name, contents) in files {
        let path = dir.join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let file = dir.join(SCENE_FILE).display().to_string();
    let file = shlex::try_quote(&file)?;
    terminal::say(format_args!("Wrote {what}. Run it with: fieldstate run {file}"));
    Ok(())
}
