//! Finds out before a run, not after it, that a file cannot be written.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::args::Run;
use crate::runner::Plan;
use crate::scene::BufferSpec;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Array,
    Checkpoint,
    Other,
}

pub(crate) fn check(options: &Run, plan: &Plan) -> Result<()> {
    let scene = &plan.scene;
    for (buffer, _) in &options.save {
        scene.buffer_index(buffer).context("--save")?;
    }
    ensure!(
        options.png.is_none() || !scene.draws.is_empty(),
        "--png: {} has no [[draws]], so there is no picture",
        scene.name
    );

    let sources = real_paths(plan.included_files().chain(scene.source_files().map(Path::to_owned)));
    // An output may replace an input of its own kind, to carry a state from run to run.
    let arrays = real_paths(scene.buffers.iter().filter_map(BufferSpec::init_file));
    let resumed = real_paths(options.resume.iter());
    let outputs = (options.save.iter().map(|(_, path)| (path, Kind::Array)))
        .chain(options.png.iter().chain(&options.report).map(|path| (path, Kind::Other)))
        .chain(options.checkpoint.iter().map(|path| (path, Kind::Checkpoint)));
    let mut taken = Vec::new();
    for (path, kind) in outputs {
        let Some(real) = real_path(path).with_context(|| format!("cannot write {}", path.display()))? else {
            continue;
        };
        ensure!(
            !sources.contains(&real) && (kind == Kind::Array || !arrays.contains(&real)),
            "{} is part of the scene, and would be overwritten",
            path.display()
        );
        ensure!(
            kind == Kind::Checkpoint || !resumed.contains(&real),
            "{} is the checkpoint to resume from, and would be overwritten",
            path.display()
        );
        ensure!(!taken.contains(&real), "{} is named for two outputs", path.display());
        taken.push(real);
    }
    Ok(())
}

fn real_paths(paths: impl Iterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    paths.filter_map(|path| path.as_ref().canonicalize().ok()).collect()
}

/// `None` for a pipe or a device, which takes any number of writes.
fn real_path(path: &Path) -> Result<Option<PathBuf>> {
    if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
        bail!("it is a folder");
    } else if path.exists() && !path.is_file() {
        return Ok(None);
    }
    let whole = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let (folder, name) = whole.parent().zip(whole.file_name()).context("it has no file name")?;
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    tempfile::tempfile_in(folder)?;
    Ok(Some(folder.canonicalize()?.join(name)))
}
