//! Finds out before a run, not after it, that a file cannot be written.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use field_checkpoint::Output;
use field_frame::Gpu;
use field_scene::{Outline, Simulation};

use super::intervals::numbered;
use super::pipes;
use super::room::Room;
use crate::args::Run;

/// Endings that promise a format. A file with any other ending, or with none, can hold what it likes.
const FORMATS: &str = "png jpg jpeg gif bmp tif tiff webp avif exr hdr tga ppm svg mp4 m4v mov mkv webm avi mpg pdf html \
                       htm md json csv tsv txt xlsx npy npz mat h5 hdf5 nc vtk parquet zip gz zst";

/// A `.npy` header, and the least that a picture or a report takes.
const SMALL_FILE_BYTES: u64 = 128;

#[derive(Clone, Copy, PartialEq)]
enum OutputKind {
    Checkpoint,
    Array,
    Capture,
    /// An image as a PNG.
    Image,
    Picture,
    Report,
    Series,
    Video,
}

impl OutputKind {
    /// Its option, and the endings of its format. A checkpoint goes by any name, and ffmpeg judges a video's.
    fn format(self) -> Option<(&'static str, &'static [&'static str])> {
        match self {
            Self::Checkpoint | Self::Image | Self::Video => None,
            Self::Array => Some(("--save", &["npy"])),
            Self::Capture => Some(("--capture", &["npy", "png"])),
            Self::Picture => Some(("--png", &["png"])),
            Self::Series => Some(("--series", &["csv", "txt"])),
            Self::Report => Some(("--report", &["html", "htm"])),
        }
    }
}

/// An output whose name is sound.
pub(super) struct PlannedOutput {
    path: PathBuf,
    output: Output,
    bytes: u64,
    /// Whether the file that it replaces gives up its room.
    frees_old: bool,
}

pub(super) fn check_names(options: &Run, scene: &Outline) -> Result<Vec<PlannedOutput>> {
    // In the order of writing.
    let mut outputs = Vec::from_iter(
        options.checkpoint.iter().map(|to| (to, OutputKind::Checkpoint, scene.checkpoint_bytes())),
    );
    for (name, path) in &options.save {
        let bytes = scene.bytes_of(name).context("--save")?;
        outputs.push(match saves_png(scene, name, path) {
            true => (path, OutputKind::Image, SMALL_FILE_BYTES),
            false => (path, OutputKind::Array, SMALL_FILE_BYTES + bytes),
        });
    }
    outputs.extend(options.capture.iter().map(|(_, path)| (path, OutputKind::Capture, SMALL_FILE_BYTES)));
    outputs.extend(options.png.iter().map(|path| (path, OutputKind::Picture, SMALL_FILE_BYTES)));
    outputs.extend(options.report.iter().map(|path| (path, OutputKind::Report, SMALL_FILE_BYTES)));
    outputs.extend(options.series.iter().map(|path| (path, OutputKind::Series, SMALL_FILE_BYTES)));
    outputs.extend(options.video.iter().map(|path| (path, OutputKind::Video, SMALL_FILE_BYTES)));
    for (option, path) in [("--png", &options.png), ("--video", &options.video)] {
        ensure!(
            path.is_none() || scene.has_draws(),
            "{option}: {} has no [[draws]] into the picture, so there is none",
            scene.name()
        );
    }

    let sources = real_paths(scene.source_files().iter());
    // An output may replace an input of its own kind, to carry a state from run to run.
    let arrays = real_paths(scene.init_files());
    let resumed = real_paths(options.resume.iter());
    let (mut taken, mut planned) = (Vec::new(), Vec::new());
    for (path, kind, bytes) in outputs {
        // One file stands for all that are numbered.
        let (shown, path) = (path.display(), &numbered(path, 0));
        let output = Output::new(path).map_err(refused)?;
        // A pipe or a device takes any number of writes.
        if let Some(real) = output.file().map(Path::to_owned) {
            ensure!(
                !sources.contains(&real)
                    && (matches!(kind, OutputKind::Array | OutputKind::Image) || !arrays.contains(&real)),
                "{shown} is part of the scene, and would be overwritten"
            );
            ensure!(
                kind == OutputKind::Checkpoint || !resumed.contains(&real),
                "{shown} is the checkpoint to resume from, and would be overwritten"
            );
            ensure!(!taken.contains(&real), "{shown} is named for two outputs");
            taken.push(real);
        }
        if let Some(stream) = pipes::shared_stream(path, options.json || !options.quantiles.is_empty()) {
            bail!("{shown} is also {stream}, and the two would be mixed");
        }
        check_ending(path, kind)?;
        let is_resumed = output.file().is_some_and(|real| resumed.iter().any(|resumed| resumed == real));
        planned.push(PlannedOutput {
            path: path.clone(),
            output,
            bytes,
            frees_old: kind != OutputKind::Checkpoint || is_resumed,
        });
    }
    Ok(planned)
}

/// Whether `--save` writes this as a PNG, and not as an array.
pub(super) fn saves_png(scene: &Outline, name: &str, path: &Path) -> bool {
    scene.flat_image(name).is_ok()
        && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png"))
}

/// The contents of the file of a `--save`.
pub(super) fn save(
    simulation: &Simulation,
    gpu: &mut Gpu,
    name: &str,
    path: &Path,
    out: &mut dyn Write,
) -> field_scene::Result<()> {
    if saves_png(simulation.outline(), name, path) {
        simulation.export_png(gpu, name, out)
    } else {
        simulation.export_npy(gpu, name, out)
    }
}

pub(super) fn check_room(outputs: &[PlannedOutput]) -> Result<()> {
    let mut room = Room::default();
    for PlannedOutput { path, output, bytes, frees_old } in outputs {
        if let Some(real) = output.file() {
            room.take(real, *bytes, *frees_old)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        output.rehearse(*bytes).map_err(refused)?;
    }
    Ok(())
}

fn refused(error: field_checkpoint::Error) -> anyhow::Error {
    anyhow!("cannot write {error}")
}

fn check_ending(path: &Path, kind: OutputKind) -> Result<()> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if let Some((option, own)) = kind.format().filter(|_| FORMATS.split(' ').any(|format| format == ending)) {
        ensure!(
            own.contains(&&*ending),
            "{option} writes a .{} file and cannot write a .{ending} one, so {} would not be what its name says",
            own[0],
            path.display()
        );
    }
    Ok(())
}

fn real_paths(paths: impl Iterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    paths.filter_map(|path| path.as_ref().canonicalize().ok()).collect()
}
